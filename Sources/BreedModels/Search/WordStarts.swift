/// A bit for the first four letters of each word of a text, which spares a search most of its scanning.
struct WordStarts: Sendable {
  private var bits: [UInt64] = Array(repeating: 0, count: 64)

  init(_ folded: FoldedText) {
    var window: UInt64 = 0
    for byte in folded.text.utf8 {
      window = window << 8 | UInt64(byte)
      guard window >> 32 & 0xFF == 0x20 else { continue }
      let bit = Self.bit(for: window)
      bits[bit / 64] |= 1 << UInt64(bit % 64)
    }
  }

  /// False only if no word starts with `needle`, which is a space and then a word.
  func mayContain(_ needle: String) -> Bool {
    guard needle.utf8.count > 4 else { return true }
    let bit = Self.bit(for: needle.utf8.prefix(5).reduce(0) { $0 << 8 | UInt64($1) })
    return bits[bit / 64] >> UInt64(bit % 64) & 1 == 1
  }

  /// Spreads the window's last four bytes over 4,096 bits.
  private static func bit(for window: UInt64) -> Int {
    Int((UInt32(truncatingIfNeeded: window) &* 2_654_435_761) >> 20)
  }
}
