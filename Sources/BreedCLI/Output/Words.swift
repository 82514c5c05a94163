/// Amounts in words, the same in every locale.
enum Words {
  static func count(_ count: Int, _ noun: String) -> String {
    "\(count) \(noun)\(count == 1 ? "" : "s")"
  }

  static func size(_ bytes: Int) -> String {
    guard bytes >= 1 << 10 else { return count(bytes, "byte") }
    return bytes < 1 << 20 ? "\(bytes >> 10) KiB" : "\(Double(bytes * 10 >> 20) / 10) MiB"
  }
}
