import WebGroundwork

/// Scans a page's punctuation before it is parsed. It rejects input that would take the parser too much time or memory,
/// and finds where each value of JSON Lines ends. It does not decode values or check that the JSON is valid.
package struct JSONScanner {
  /// More values than 64 MiB of the densest real feed would have. `JSONDecoder` needs 24 bytes for each.
  private static let valueLimit: Int = 5_000_000
  /// The longest key. The parser hashes every key, and hashing a long run of combining accents takes quadratic time.
  private static let keyLimit: Int = 1024
  /// The deepest nesting of an app's JSON. Decoding recurses, and a thread may have a stack of only 512 KB.
  private static let depthLimit: Int = 64

  /// The ranges of the top-level values, if newlines separate them. An ordinary JSON document has one.
  private(set) var lines: [Range<Int>] = []

  /// Scans an app's JSON. `subject` is what an error calls it.
  @discardableResult
  package init(of json: Data, subject: String = "reply") throws(BreedError) {
    try self.init(of: json, subject: subject, depthLimit: Self.depthLimit)
  }

  /// Scans a feed, which may have any depth, because its parser leaves out a value that is too deep.
  init(ofFeed json: Data) throws(BreedError) {
    try self.init(of: json, subject: "feed", depthLimit: .max)
  }

  private init(of json: Data, subject: String, depthLimit: Int) throws(BreedError) {
    var bytes = Array(json).enumerated().makeIterator()
    var valueCount = 0
    var depth = 0
    var lineStart: Int?
    var isAfterLongText = false
    while let (offset, byte) = bytes.next() {
      switch Unicode.Scalar(byte) {
      case " ", "\t":
        continue
      case "\n", "\r":
        // After a zero byte, this is half of a UTF-16 code unit, which must not be split.
        guard depth == 0, let start = lineStart, json[json.startIndex + offset - 1] != 0 else { continue }
        lines.append(start..<offset)
        lineStart = nil
        continue
      case "\"": isAfterLongText = Self.skipText(&bytes)
      case "[", "{":
        depth += 1
        valueCount += 1
        guard depth <= depthLimit else {
          throw BreedError(.tooLarge, "The \(subject) is nested deeper than the limit of \(depthLimit) levels.")
        }
      case "]", "}": depth -= 1
      case ":" where isAfterLongText:
        throw BreedError(.tooLarge, "The \(subject) has a key that is longer than the limit of 1,024 bytes.")
      case ":", ",": valueCount += 1
      default: break
      }
      guard valueCount + lines.count <= Self.valueLimit else {
        throw BreedError(.tooLarge, "The \(subject) has more than the limit of 5,000,000 JSON values.")
      }
      lineStart = lineStart ?? offset
    }
    if let lineStart { lines.append(lineStart..<json.count) }
  }

  /// Advances past the closing quote, and returns whether the string is too long to be a key.
  private static func skipText(_ bytes: inout EnumeratedSequence<[UInt8]>.Iterator) -> Bool {
    var length = 0
    var isPlainASCII = true
    while let byte = bytes.next()?.element, byte != UInt8(ascii: "\"") {
      length += 1
      if byte == UInt8(ascii: "\\"), bytes.next() != nil { length += 1 }
      if byte == UInt8(ascii: "\\") || byte >= 0x80 { isPlainASCII = false }
    }
    return length > keyLimit && !isPlainASCII
  }
}

extension JSON {
  /// Returns nil if the bytes are not JSON, or are past the limits of ``JSONScanner``.
  package init?(withinLimits data: Data) {
    guard (try? JSONScanner(of: data)) != nil, let json = try? JSON(parsing: data) else { return nil }
    self = json
  }
}
