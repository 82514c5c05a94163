import BreedSupport

/// Reads the fields of one object. Null, blank and empty values are absent; what cannot be read is absent and noted.
struct FieldReader {
  private let container: KeyedDecodingContainer<FeedKey>
  private let path: String
  private(set) var problems: [FeedProblem] = []

  init(_ container: KeyedDecodingContainer<FeedKey>, path: String = "") {
    self.container = container
    self.path = path
  }

  mutating func text(_ key: FeedKey, acceptsNumber: Bool = true) -> String? {
    guard container.contains(key) else { return nil }
    if let text = try? container.decode(String.self, forKey: key) { return Self.clean(text) }
    if acceptsNumber, let number = try? container.decode(Double.self, forKey: key) {
      return (try? container.decode(Int.self, forKey: key)).map { String($0) } ?? String(number)
    }
    return drop(key, expected: "readable text")
  }

  mutating func integer(_ key: FeedKey) -> Int? {
    guard container.contains(key) else { return nil }
    if let number = try? container.decode(Int.self, forKey: key) { return number }
    if let text = (try? container.decode(String.self, forKey: key))?.trimmed {
      // Only zeros may follow the point, and fewer than three: "1.000" could as well be a thousand.
      let digits = [".0", ".00"].first(where: text.hasSuffix).map { text.dropLast($0.count) } ?? text[...]
      if let number = Int(digits) { return number }
    }
    return drop(key, expected: "a whole number")
  }

  mutating func link(_ key: FeedKey) -> URL? {
    guard container.contains(key) else { return nil }
    if let text = try? container.decode(String.self, forKey: key), let url = URL(string: text.trimmed.composed),
      url.isWebLink
    {
      return url
    }
    return drop(key, expected: "an http or https link")
  }

  /// Reads an array of text, or one text with commas between the items.
  mutating func list(_ key: FeedKey) -> [String] {
    guard container.contains(key) else { return [] }
    let items =
      (try? container.decode(String.self, forKey: key))?.unicodeScalars.split(separator: ",").map { String($0) }
      ?? (try? container.decode([String?].self, forKey: key))?.compactMap { $0 }
    return items?.compactMap(Self.clean) ?? drop(key, expected: "a list of names") ?? []
  }

  mutating func object<Value>(_ key: FeedKey, read: (inout FieldReader) -> Value?) -> Value? {
    guard container.contains(key) else { return nil }
    guard let nested = try? container.nestedContainer(keyedBy: FeedKey.self, forKey: key) else {
      return drop(key, expected: "an object")
    }
    var reader = FieldReader(nested, path: key.stringValue + ".")
    defer { problems += reader.problems }
    return read(&reader)
  }

  private mutating func drop<Value>(_ key: FeedKey, expected: String) -> Value? {
    let text = try? container.decode(String.self, forKey: key)
    let isAbsent =
      text?.trimmed.isEmpty == true || (try? container.decodeNil(forKey: key)) == true
      || (try? container.nestedContainer(keyedBy: AnyKey.self, forKey: key))?.allKeys.isEmpty == true
      || (try? container.nestedUnkeyedContainer(forKey: key))?.isAtEnd == true
    if !isAbsent { problems.append(.unreadable(field: path + key.stringValue, expected: expected, found: text)) }
    return nil
  }

  private static func clean(_ text: String) -> String? {
    let text = text.trimmed
    return text.isEmpty ? nil : text.composed
  }
}
