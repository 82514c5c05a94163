/// Amounts in words, the same in every locale.
enum Words {
  static func count(_ count: Int, _ noun: String) -> String {
    "\(count) \(noun)\(count == 1 ? "" : "s")"
  }

  static func size(_ bytes: Int) -> String {
    guard bytes >= 1 << 10 else { return count(bytes, "byte") }
    guard bytes >= 1 << 20 else { return "\(bytes >> 10) KiB" }
    return "\((Double(bytes) / 1_048_576 * 10).rounded() / 10) MiB"
  }

  static func yesOrNo(_ flag: Bool) -> String { flag ? "yes" : "no" }
}
