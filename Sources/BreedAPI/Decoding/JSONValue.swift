import BreedSupport

/// An object as `JSONDecoder` read it, with its members' places beside it. The places tell each value's type, which
/// spares trying one type after another.
struct JSONObject {
  fileprivate typealias Container = KeyedDecodingContainer<Key>

  fileprivate struct Key: CodingKey {
    let stringValue: String
    var intValue: Int? { nil }

    init(stringValue: String) {
      self.stringValue = stringValue
    }

    init?(intValue: Int) { nil }
  }

  /// Keeps each item's container, or nil if the item is no object.
  private struct Slice: Decodable {
    private struct Item: Decodable {
      let container: Container?

      init(from decoder: any Decoder) {
        container = try? decoder.container(keyedBy: Key.self)
      }
    }

    var containers: [Container?] = []

    init(from decoder: any Decoder) throws {
      var list = try decoder.unkeyedContainer()
      while !list.isAtEnd { containers.append(try list.decode(Item.self).container) }
    }
  }

  let members: [JSONScanner.Member]
  fileprivate let container: Container?
  fileprivate let scanner: JSONScanner

  /// Decodes the values as one list. Returns nil for each that is no object.
  static func decode(_ spans: [JSONScanner.Span], scanner: JSONScanner) throws -> [JSONObject?] {
    guard !spans.isEmpty else { return [] }
    var json = Data(capacity: spans.reduce(1) { $0 + $1.range.count + 1 })
    for span in spans {
      json.append(UInt8(ascii: json.isEmpty ? "[" : ","))
      json.append(contentsOf: scanner[span.range])
    }
    json.append(UInt8(ascii: "]"))
    guard let slice = try? JSONDecoder().decode(Slice.self, from: json), slice.containers.count == spans.count else {
      let culprit = spans.first { scanner.decode(AnyJSON.self, from: $0) == nil }
      throw JSONScanner.Invalid(start: culprit?.range.lowerBound ?? 0)
    }
    return zip(spans, slice.containers).map { span, container in
      guard let container, let members = try? scanner.members(of: span) else { return nil }
      return JSONObject(members: members, container: container, scanner: scanner)
    }
  }

  func value(of member: JSONScanner.Member) -> JSONValue {
    JSONValue(key: member.key, span: member.value, container: container, scanner: scanner)
  }
}

/// One value of a record, which can be read as what a field needs.
struct JSONValue {
  let key: String
  let span: JSONScanner.Span
  /// The object that has it under `key`. Without one, the value is decoded on its own.
  fileprivate let container: JSONObject.Container?
  fileprivate let scanner: JSONScanner

  var kind: JSONScanner.Span.Kind { span.kind }
  var start: Int { span.range.lowerBound }

  /// Whether it says nothing: null, blank text, or a list or an object with nothing in it.
  var isBlank: Bool {
    scanner.isEmpty(span) || string?.trimmed.isEmpty == true || span.depth <= 1 && parts?.isEmpty == true
  }

  var string: String? {
    guard kind == .text else { return nil }
    guard let container else { return decode(String.self) }
    return try? container.decode(String.self, forKey: JSONObject.Key(stringValue: key))
  }

  /// A text or a number, as text.
  var text: String? {
    guard kind == .number else { return string?.cleaned }
    guard let real = decode(Double.self) else { return nil }
    return decode(Int.self).map { String($0) } ?? decode(Breed.Detail.self)?.description ?? String(real)
  }

  var integer: Int? {
    if kind == .number { return decode(Int.self) }
    guard let text = string?.trimmed else { return nil }
    // Only zeros may follow the point, and fewer than three: "1.000" could as well be a thousand.
    return Int([".0", ".00"].first(where: text.hasSuffix).map { text.dropLast($0.count) } ?? text[...])
  }

  /// A list of texts, or one text with commas between the items; nil if there are none.
  var names: [String]? { parts.flatMap { $0.isEmpty ? nil : $0 } }

  /// Follows keys into objects, and numbers into lists.
  func value(at path: ArraySlice<String>) -> JSONValue? {
    guard let step = path.first else { return self }
    if kind == .list, let index = Int(step), (0..<Int.max).contains(index) {
      guard let item = try? scanner.items(of: span, limit: index + 1).dropFirst(index).first else { return nil }
      return JSONValue(key: step, span: item, container: nil, scanner: scanner).value(at: path.dropFirst())
    }
    guard kind == .object, let member = try? scanner.members(of: span).member(step) else { return nil }
    let nested = try? container?.nestedContainer(keyedBy: JSONObject.Key.self, forKey: JSONObject.Key(stringValue: key))
    return JSONValue(key: member.key, span: member.value, container: nested, scanner: scanner).value(
      at: path.dropFirst())
  }

  private var parts: [String]? {
    kind == .list ? decode([String?].self)?.compactMap { $0?.cleaned } : string?.items.map(\.composed)
  }

  private func decode<Value: Decodable>(_ type: Value.Type) -> Value? {
    guard let container else { return scanner.decode(type, from: span) }
    return try? container.decode(type, forKey: JSONObject.Key(stringValue: key))
  }
}

extension String {
  /// Trimmed and in NFC; nil if nothing is left.
  var cleaned: String? {
    let text = trimmed
    return text.isEmpty ? nil : text.composed
  }
}
