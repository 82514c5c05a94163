/// Finds where JSON values begin and end, by their punctuation alone. It reads no value: `JSONDecoder` does that, from
/// the ranges found here, and is the judge of what is valid.
struct JSONScanner {
  /// The place of one value.
  struct Span: Sendable {
    enum Kind {
      case object, list, text, number, flag, null
    }

    let kind: Kind
    let range: Range<Int>
    /// How many lists and objects deep it goes; zero for any other value.
    var depth: Int = 0
    /// How many keys and values it holds, at most.
    var valueCount: Int = 0

    var isContainer: Bool { kind == .object || kind == .list }
  }

  struct Member: Sendable {
    let key: String
    /// The key as it is written, with its quotes.
    let keyRange: Range<Int>
    let value: Span
  }

  /// The text is not JSON. The offset is that of the value in which the trouble lies.
  struct Invalid: Error {
    var start: Int = 0
  }

  /// Comparing longer keys can take quadratic time, unless they are plain ASCII.
  private static let keyLimit: Int = 1024

  let bytes: UnsafeRawBufferPointer

  /// The values that follow each other at the top: one in a JSON document, several in JSON Lines.
  func topValues() throws -> [Span] {
    var spans: [Span] = []
    var offset = skipBlanks(from: 0)
    while offset < bytes.count {
      guard spans.count < FeedDecoder.breedLimit else { throw FeedDecoder.tooManyBreeds }
      if let last = spans.last, !bytes[last.range.upperBound..<offset].contains(where: { $0 == 0x0A || $0 == 0x0D }) {
        throw Invalid(start: last.range.lowerBound)
      }
      do { spans.append(try value(at: offset)) } catch is Invalid { throw Invalid(start: offset) }
      offset = skipBlanks(from: spans[spans.count - 1].range.upperBound)
    }
    return spans
  }

  /// The items of a list, or the first `limit` of them.
  func items(of list: Span, limit: Int = .max) throws -> [Span] {
    var items: [Span] = []
    try forEachPart(of: list) { start in
      items.append(try value(at: start))
      return items.count < limit ? items[items.count - 1].range.upperBound : nil
    }
    return items
  }

  /// The members of an object in their order, or the first `limit` of them.
  func members(of object: Span, limit: Int = .max) throws -> [Member] {
    var members: [Member] = []
    members.reserveCapacity(min(object.valueCount / 2, 64))
    try forEachPart(of: object) { start in
      let key = try value(at: start)
      let colon = skipBlanks(from: key.range.upperBound)
      guard key.kind == .text, bytes[colon] == UInt8(ascii: ":") else { throw Invalid() }
      let value = try value(at: skipBlanks(from: colon + 1))
      members.append(Member(key: try text(ofKey: key), keyRange: key.range, value: value))
      return members.count < limit ? value.range.upperBound : nil
    }
    return members
  }

  /// Whether the value is null, or a list, an object or a text with nothing in it.
  func isEmpty(_ span: Span) -> Bool {
    guard span.isContainer || span.kind == .text else { return span.kind == .null }
    return skipBlanks(from: span.range.lowerBound + 1) == span.range.upperBound - 1
  }

  /// Gives one value to `JSONDecoder`.
  func decode<Value: Decodable>(_ type: Value.Type, from span: Span) -> Value? {
    try? JSONDecoder().decode(type, from: Data(self[span.range]))
  }

  subscript(range: Range<Int>) -> UnsafeRawBufferPointer { UnsafeRawBufferPointer(rebasing: bytes[range]) }

  /// Calls `part` at the start of each item or member. It returns where that ends, or nil to stop.
  private func forEachPart(of container: Span, _ part: (Int) throws -> Int?) throws {
    let close = container.range.upperBound - 1
    guard bytes[close] == UInt8(ascii: container.kind == .list ? "]" : "}") else { throw Invalid() }
    var offset = skipBlanks(from: container.range.lowerBound + 1)
    while offset < close {
      guard let end = try part(offset) else { return }
      offset = skipBlanks(from: end)
      guard offset < close else { return }
      guard bytes[offset] == UInt8(ascii: ",") else { throw Invalid() }
      offset = skipBlanks(from: offset + 1)
    }
  }

  private func value(at start: Int) throws -> Span {
    switch bytes[start] {
    case UInt8(ascii: "{"): return try container(.object, at: start)
    case UInt8(ascii: "["): return try container(.list, at: start)
    case UInt8(ascii: "\""): return Span(kind: .text, range: start..<(try endOfText(at: start)))
    case UInt8(ascii: "n"): return Span(kind: .null, range: start..<endOfWord(at: start))
    case UInt8(ascii: "t"), UInt8(ascii: "f"): return Span(kind: .flag, range: start..<endOfWord(at: start))
    case UInt8(ascii: "-"), UInt8(ascii: "0")...UInt8(ascii: "9"):
      return Span(kind: .number, range: start..<endOfWord(at: start))
    default: throw Invalid()
    }
  }

  private func container(_ kind: Span.Kind, at start: Int) throws -> Span {
    var offset = start
    var depth = 0
    var deepest = 0
    var valueCount = 0
    var lastText = 0..<0
    while offset < bytes.count {
      switch bytes[offset] {
      case UInt8(ascii: "\""):
        lastText = offset..<(try endOfText(at: offset))
        offset = lastText.upperBound - 1
      case UInt8(ascii: "["), UInt8(ascii: "{"):
        depth += 1
        deepest = max(deepest, depth)
        valueCount += 1
      case UInt8(ascii: "]"), UInt8(ascii: "}"):
        depth -= 1
        if depth == 0 { return Span(kind: kind, range: start..<offset + 1, depth: deepest, valueCount: valueCount) }
      case UInt8(ascii: ":"):
        valueCount += 1
        if lastText.count > Self.keyLimit { try checkLongKey(exchange(&lastText, with: 0..<0)) }
      case UInt8(ascii: ","):
        valueCount += 1
      default:
        break
      }
      offset += 1
    }
    throw Invalid()
  }

  /// The offset after the quote that closes the text.
  private func endOfText(at start: Int) throws -> Int {
    var end = start + 1
    while let base = bytes.baseAddress, let quote = memchr(base + end, Int32(UInt8(ascii: "\"")), bytes.count - end) {
      end = base.distance(to: quote) + 1
      var backslashes = 0
      while bytes[end - 2 - backslashes] == UInt8(ascii: "\\") { backslashes += 1 }
      if backslashes.isMultiple(of: 2) { return end }
    }
    throw Invalid()
  }

  /// The end of a number, `true`, `false` or `null`.
  private func endOfWord(at start: Int) -> Int {
    func isInWord(_ byte: UInt8) -> Bool {
      (byte | 0x20) &- 0x61 < 26 || byte &- 0x30 < 10 || byte == 0x2B || byte == 0x2D || byte == 0x2E
    }
    var end = start + 1
    while end < bytes.count, isInWord(bytes[end]) { end += 1 }
    return end
  }

  private func skipBlanks(from start: Int) -> Int {
    var offset = start
    while offset < bytes.count, case let byte = bytes[offset],
      byte == 0x20 || byte == 0x0A || byte == 0x0D || byte == 0x09
    {
      offset += 1
    }
    return offset
  }

  private func text(ofKey key: Span) throws -> String {
    let inner = self[key.range.lowerBound + 1..<key.range.upperBound - 1]
    guard inner.contains(where: { $0 == UInt8(ascii: "\\") || $0 < 0x20 }) else {
      return String(decoding: inner, as: UTF8.self)
    }
    guard let text = decode(String.self, from: key) else { throw Invalid() }
    return text
  }

  private func checkLongKey(_ key: Range<Int>) throws {
    guard self[key].contains(where: { $0 >= 0x80 || $0 == UInt8(ascii: "\\") }) else { return }
    throw BreedError(.tooLarge, "The feed has a key that is longer than the limit of 1,024 bytes.")
  }
}
