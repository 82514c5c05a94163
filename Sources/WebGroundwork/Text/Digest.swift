import Foundation

/// A 64-bit digest that is the same in every process. It tells unchanged bytes from changed ones. It is not
/// cryptographic, which is enough because a feed that forged a collision would only withhold its own update.
package enum Digest {
  package static func of(_ text: String) -> UInt64 {
    var text = text
    return text.withUTF8 { of(UnsafeRawBufferPointer($0)) }
  }

  /// Pass the digest of what came before as `seed`, to digest several pieces as one.
  package static func of(_ data: Data, seed: UInt64 = 0) -> UInt64 {
    data.withUnsafeBytes { of($0, seed: seed) }
  }

  /// The digest that release 1.1 used for placeholders in cassettes. It is kept only to match those.
  package static func ofRelease11Cassette(_ text: String) -> UInt64 {
    text.utf8.reduce(0xCBF2_9CE4_8422_2325) { state, byte in
      let product = (state ^ UInt64(byte)).multipliedFullWidth(by: 0x9E37_79B9_7F4A_7C15)
      return product.high ^ product.low
    }
  }

  private static func of(_ bytes: UnsafeRawBufferPointer, seed: UInt64 = 0) -> UInt64 {
    var state = seed ^ 0x243F_6A88_85A3_08D3
    // The first constant has bytes that no UTF-8 text has, so that text cannot make a factor zero.
    func absorb(_ first: UInt64, _ second: UInt64) {
      let product = (first ^ 0xF937_FBB9_FD4A_FE15).multipliedFullWidth(by: second ^ state)
      state = (product.high ^ product.low) &+ 0xB7E1_5162_8AED_2A6B
    }
    func word(at offset: Int) -> UInt64 { bytes.loadUnaligned(fromByteOffset: offset, as: UInt64.self).littleEndian }
    var offset = 0
    while offset + 16 <= bytes.count {
      absorb(word(at: offset), word(at: offset + 8))
      offset += 16
    }
    for byte in bytes[offset...] { absorb(UInt64(byte), 0) }
    absorb(UInt64(bytes.count), 0)
    return state
  }
}
