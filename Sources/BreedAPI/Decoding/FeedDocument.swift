import WebGroundwork

/// One page of a feed, parsed as JSON or JSON Lines.
struct FeedDocument {
  private static let byteOrderMarks: [(bytes: [UInt8], encoding: String.Encoding)] = [
    ([0xEF, 0xBB, 0xBF], .utf8), ([0xFF, 0xFE, 0, 0], .utf32LittleEndian), ([0, 0, 0xFE, 0xFF], .utf32BigEndian),
    ([0xFF, 0xFE], .utf16LittleEndian), ([0xFE, 0xFF], .utf16BigEndian),
  ]
  private static let otherEncoding: BreedError = BreedError(
    .malformedFeed, "The feed is in another encoding than UTF-8, perhaps Latin-1, or is not text. Save it as UTF-8.")

  /// The bytes without their byte order mark.
  let json: Data
  /// The parsed value. For JSON Lines, it is a list with one item for each line.
  let root: JSONNode
  let isLines: Bool

  /// - Throws: A `BreedError`, or `CancellationError`.
  init(_ bytes: Data, unless cancellation: Cancellation) throws {
    json = try Self.withoutMark(bytes)
    let lines = try JSONScanner(ofFeed: json).lines
    let whole = try JSONTree.parse(json, unless: cancellation)
    isLines = whole == nil
    root = JSONNode(value: try whole ?? Self.parse(lines, of: json, unless: cancellation))
    guard root.value.isReadable || String(data: json, encoding: .utf8) != nil else { throw Self.otherEncoding }
  }

  private static func withoutMark(_ bytes: Data) throws(BreedError) -> Data {
    guard let byteOrderMark = byteOrderMarks.first(where: { bytes.starts(with: $0.bytes) }) else {
      // The scanner's offsets start at zero, but a slice's indices do not.
      return bytes.startIndex == 0 ? bytes : Data(bytes)
    }
    guard let text = String(data: bytes, encoding: byteOrderMark.encoding) else { throw otherEncoding }
    return Data(Substring(text.unicodeScalars.drop { $0 == "\u{FEFF}" }).utf8)
  }

  private static func parse(_ lines: [Range<Int>], of json: Data, unless cancellation: Cancellation) throws
    -> Breed.Detail
  {
    guard lines.count > 1, json[lines[0].lowerBound] == UInt8(ascii: "{") else { throw refusal(of: json) }
    guard lines.count <= FeedDecoder.breedLimit else { throw FeedDecoder.tooManyBreeds }
    let values = try lines.map { line in
      guard let value = try JSONTree.parse(json[line], unless: cancellation) else { throw refusal(of: json, at: line) }
      return value
    }
    return Breed.Detail(values)
  }

  private static func refusal(of json: Data, at line: Range<Int>? = nil) -> BreedError {
    let text = String(decoding: json.prefix(1 << 16), as: UTF8.self).trimmed
    func refusal(_ cause: String) -> BreedError { BreedError(.malformedFeed, "The feed \(cause).") }
    if text.isEmpty { return refusal("is empty: it has no content at all, not even an empty list") }
    if text.hasPrefix("<") { return refusal("is an HTML or XML page, not JSON. It may be a sign-in or error page") }
    // A truncated download may end inside a character, so an invalid last character does not show a wrong encoding.
    if text.unicodeScalars.dropLast().contains(where: { $0 == "\u{FFFD}" || $0 == "\0" }) { return otherEncoding }
    let fault = JSONFault(in: json, range: line)?.description ?? "is not valid JSON"
    return refusal("\(fault). It starts with \"\(text.excerpt(limit: 40))\"")
  }
}
