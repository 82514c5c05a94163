/// A feed's bytes as UTF-8, and the words for why they are not JSON.
struct FeedText {
  private static let marks: [(bytes: [UInt8], encoding: String.Encoding)] = [
    ([0xFF, 0xFE, 0, 0], .utf32LittleEndian), ([0, 0, 0xFE, 0xFF], .utf32BigEndian),
    ([0xFF, 0xFE], .utf16LittleEndian), ([0xFE, 0xFF], .utf16BigEndian),
  ]

  let utf8: Data

  init(_ bytes: Data) throws(BreedError) {
    var text = bytes
    if let encoding = Self.wideEncoding(of: bytes) {
      guard let string = String(data: bytes, encoding: encoding) else {
        throw Self.refusal("The feed starts like UTF-16 or UTF-32 but is not valid in that encoding. Save it as UTF-8.")
      }
      text = Data(string.utf8)
    }
    while text.starts(with: [0xEF, 0xBB, 0xBF]) { text = text.dropFirst(3) }
    utf8 = text
    if let cause = otherFormat { throw Self.refusal(cause) }
    if let offset = firstInvalidByte {
      throw Self.refusal(
        "The feed is in another encoding than UTF-8 or UTF-16, perhaps Latin-1: see \(place(offset)). Save it as UTF-8."
      )
    }
  }

  /// Says where the value at `start` stops being JSON. On Linux `JSONDecoder` keeps that to itself, so the older parser
  /// is asked.
  func syntaxError(from start: Int) -> String {
    if isTable { return "The feed is a CSV or TSV table, not JSON. Convert it to a JSON array of objects first." }
    var details: [String: Any] = [:]
    do { _ = try JSONSerialization.jsonObject(with: Data(utf8.dropFirst(start)), options: .fragmentsAllowed) } catch {
      details = (error as NSError).userInfo
    }
    let detail = (details[NSDebugDescriptionErrorKey] as? String ?? "").lowercased()
    if detail.contains("nested") { return "The feed's JSON is nested too deeply to be a list of breeds." }
    if detail.contains("end of file") { return "The feed is not valid JSON: it is cut off at \(place(utf8.count))." }
    let stated = detail.range(of: "character ", options: .backwards).flatMap {
      Int(detail[$0.upperBound...].prefix(while: \.isNumber))
    }
    guard let offset = (details["NSJSONSerializationErrorIndex"] as? Int ?? stated).map({ $0 + start }) else {
      return "The feed is not valid JSON."
    }
    let found = String(decoding: utf8.dropFirst(offset).prefix(4), as: UTF8.self).unicodeScalars.first
    return "The feed is not valid JSON at \(place(offset))" + (found.map { ": unexpected '\($0)'." } ?? ".")
  }

  /// The encoding, by its byte order mark or by the zero bytes around the ASCII character that JSON starts with.
  private static func wideEncoding(of bytes: Data) -> String.Encoding? {
    if let mark = marks.first(where: { bytes.starts(with: $0.bytes) }) { return mark.encoding }
    switch bytes.prefix(4).map({ $0 == 0 }) {
    case [false, true, true, true]: return .utf32LittleEndian
    case [true, true, true, false]: return .utf32BigEndian
    case [false, true, false, true]: return .utf16LittleEndian
    case [true, false, true, false]: return .utf16BigEndian
    default: return nil
    }
  }

  private var otherFormat: String? {
    let start = utf8.drop { $0 == 0x20 || (0x09...0x0D).contains($0) }
    if start.isEmpty { return "The feed is empty: it has no content at all, not even an empty list." }
    if start.starts(with: "<?xml".utf8) { return "The feed is an XML or HTML page, not JSON." }
    if start.starts(with: "<".utf8) { return "The feed is an HTML page, not JSON. It may be a sign-in or error page." }
    if start.starts(with: "```".utf8) || start.starts(with: "~~~".utf8) {
      return "The feed is wrapped in a Markdown code fence. Remove the fence lines."
    }
    if start.starts(with: [0x1F, 0x8B]) || start.starts(with: [0x50, 0x4B, 3, 4]) {
      return "The feed is compressed with gzip or zip, not JSON text. Unpack it first."
    }
    return nil
  }

  /// Whether the first line is a row of titles, by sharing a delimiter with the second or by being "name".
  private var isTable: Bool {
    let lines = String(decoding: utf8.prefix(1 << 16), as: UTF8.self).split(whereSeparator: \.isNewline)
    guard lines.count > 1, !lines[0].contains(where: { $0 == "{" || $0 == "[" }) else { return false }
    if ["name", "breed"].contains(lines[0].lowercased().filter(\.isLetter)) { return true }
    return ",;\t".contains { lines[0].contains($0) && lines[1].contains($0) }
  }

  private var firstInvalidByte: Int? {
    utf8.withUnsafeBytes { bytes in
      var offset = 0
      while offset < bytes.count {
        let block = UnsafeRawBufferPointer(rebasing: bytes[offset...].prefix(512))
        let end = offset + block.count
        if block.isASCII { offset = end }
        var iterator = bytes[offset...].makeIterator()
        var parser = Unicode.UTF8.ForwardParser()
        while offset < end {
          guard case .valid(let scalar) = parser.parseScalar(from: &iterator) else { return offset }
          offset += scalar.count
        }
      }
      return nil
    }
  }

  /// Counts characters, not bytes, and any kind of line end.
  private func place(_ offset: Int) -> String {
    var line = 1
    var column = 1
    var previous: UInt8 = 0
    utf8.prefix(offset).withUnsafeBytes { bytes in
      for byte in bytes {
        if byte == 0x0D || byte == 0x0A {
          if previous != 0x0D || byte != 0x0A { line += 1 }
          column = 1
        } else if !UTF8.isContinuation(byte) {
          column += 1
        }
        previous = byte
      }
    }
    return "line \(line), column \(column)"
  }

  private static func refusal(_ message: String) -> BreedError {
    BreedError(code: .malformedFeed, message: message)
  }
}
