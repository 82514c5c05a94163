/// A 128-bit digest that is the same in every process. It tells an unchanged body from a changed one; it is not
/// cryptographic, which is enough because a feed that forged a collision would only withhold its own update.
enum Digest {
  static func of(_ pages: [Data]) -> String {
    var (first, second): (UInt64, UInt64) = (0x243F_6A88_85A3_08D3, 0x1319_8A2E_0370_7344)
    func absorb(_ word: UInt64) {
      let one = (first ^ word).multipliedFullWidth(by: 0x9E37_79B9_7F4A_7C15)
      let two = (second &+ word).multipliedFullWidth(by: 0xB7E1_5162_8AED_2A6B)
      (first, second) = (one.high ^ one.low, two.high ^ two.low)
    }
    for page in pages {
      page.withUnsafeBytes { bytes in
        var offset = 0
        while offset + 8 <= bytes.count {
          absorb(bytes.loadUnaligned(fromByteOffset: offset, as: UInt64.self).littleEndian)
          offset += 8
        }
        for byte in bytes[offset...] { absorb(UInt64(byte)) }
        absorb(UInt64(bytes.count))
      }
    }
    return "\(String(first, radix: 16))-\(String(second, radix: 16))"
  }
}
