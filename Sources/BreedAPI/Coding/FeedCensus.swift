/// Counts a feed's records and values before it is parsed.
///
/// `JSONDecoder` maps every value first, at 24 bytes each, so 64 MiB of `{},` would take most of a gigabyte before any
/// limit could be checked. This only counts punctuation outside strings, and leaves validity to the parser.
enum FeedCensus {
  /// More than 64 MiB of the densest real feed holds.
  private static let valueLimit: Int = 5_000_000

  static func checkLimits(of json: Data) throws(BreedError) {
    if let excess = json.withUnsafeBytes(excess) { throw excess }
  }

  private static func excess(in bytes: UnsafeRawBufferPointer) -> BreedError? {
    var (offset, depth, values, records) = (0, 0, 0, 1)
    var listDepth: Int?
    var lastString = bytes[0..<0]
    while offset < bytes.count {
      switch bytes[offset] {
      case UInt8(ascii: "\""):
        let end = endOfString(at: offset, in: bytes)
        (lastString, offset) = (bytes[offset + 1..<end], end)
      case UInt8(ascii: "["), UInt8(ascii: "{"):
        let isList =
          bytes[offset] == UInt8(ascii: "[") && (depth == 0 || depth == 1 && lastString.elementsEqual("breeds".utf8))
        (depth, values) = (depth + 1, values + 1)
        if isList, listDepth == nil { listDepth = depth }
      case UInt8(ascii: "]"), UInt8(ascii: "}"):
        if depth == listDepth { listDepth = nil }
        depth -= 1
      case UInt8(ascii: ","), UInt8(ascii: ":"):
        values += 1
        if depth == listDepth { records += 1 }
        if records > FeedDecoder.breedLimit { return FeedDecoder.tooManyBreeds }
        if values > valueLimit {
          return BreedError(code: .tooLarge, message: "The feed has more than the limit of 5,000,000 JSON values.")
        }
      default:
        break
      }
      offset += 1
    }
    return nil
  }

  /// The offset of the quote that closes the string, or the end of the bytes.
  private static func endOfString(at start: Int, in bytes: UnsafeRawBufferPointer) -> Int {
    var end = start + 1
    while let base = bytes.baseAddress, let quote = memchr(base + end, Int32(UInt8(ascii: "\"")), bytes.count - end) {
      end = base.distance(to: quote)
      var backslashes = 0
      while bytes[end - 1 - backslashes] == UInt8(ascii: "\\") { backslashes += 1 }
      if backslashes.isMultiple(of: 2) { return end }
      end += 1
    }
    return bytes.count
  }
}
