import WebGroundwork

/// Decodes a record so that a property finds its key in any case, with or without underscores. A key strategy does not
/// know the type's keys, so it would read `cat_id` as `catId`, and leave an optional `catID` nil.
struct RecordDecoder: Decoder, SingleValueDecodingContainer {
  private static let scalars: JSONDecoder = {
    let decoder = JSONDecoder()
    decoder.dateDecodingStrategy = .custom { decoder in
      if let date = Date(iso8601: try String(from: decoder)) { return date }
      throw DecodingError.dataCorrupted(.init(codingPath: [], debugDescription: "A date is not in ISO 8601."))
    }
    return decoder
  }()

  let json: JSON
  var codingPath: [any CodingKey] = []
  var userInfo: [CodingUserInfoKey: Any] { [:] }

  func container<Key>(keyedBy type: Key.Type) throws -> KeyedDecodingContainer<Key> {
    guard let members = json.object else { throw mismatch([String: Any].self) }
    return KeyedDecodingContainer(Members(members: members, codingPath: codingPath))
  }

  func unkeyedContainer() throws -> any UnkeyedDecodingContainer {
    guard let items = json.list else { throw mismatch([Any].self) }
    return Items(items: items, codingPath: codingPath)
  }

  func singleValueContainer() -> any SingleValueDecodingContainer { self }

  func decodeNil() -> Bool { json == .null }

  func decode<Value: Decodable>(_ type: Value.Type) throws -> Value {
    // A number's or a text's `init(from:)` would come back here without end.
    let isScalar = type is any LosslessStringConvertible.Type || (json.object == nil && json.list == nil)
    guard isScalar else { return try Value(from: self) }
    do { return try Self.scalars.decode(type, from: json.data) } catch { throw mismatch(type, cause: error) }
  }

  private func mismatch(_ type: Any.Type, cause: (any Error)? = nil) -> DecodingError {
    .typeMismatch(
      type, .init(codingPath: codingPath, debugDescription: "The value is not a \(type).", underlyingError: cause))
  }
}

private struct Members<Key: CodingKey>: KeyedDecodingContainerProtocol {
  let members: [String: JSON]
  let codingPath: [any CodingKey]

  var allKeys: [Key] { members.keys.compactMap(Key.key(spelled:)) }

  func contains(_ key: Key) -> Bool { members.spelling(of: key.stringValue) != nil }

  func decodeNil(forKey key: Key) throws -> Bool { try member(key).decodeNil() }

  func decode<Value: Decodable>(_ type: Value.Type, forKey key: Key) throws -> Value { try member(key).decode(type) }

  func nestedContainer<Nested>(keyedBy type: Nested.Type, forKey key: Key) throws -> KeyedDecodingContainer<Nested> {
    try member(key).container(keyedBy: type)
  }

  func nestedUnkeyedContainer(forKey key: Key) throws -> any UnkeyedDecodingContainer {
    try member(key).unkeyedContainer()
  }

  func superDecoder() throws -> any Decoder { try member(AnyKey("super")) }

  func superDecoder(forKey key: Key) throws -> any Decoder { try member(key) }

  private func member(_ key: any CodingKey) throws -> RecordDecoder {
    guard let json = members[anySpellingOf: key.stringValue] else {
      throw DecodingError.keyNotFound(
        key, .init(codingPath: codingPath, debugDescription: "The record has no such key."))
    }
    return RecordDecoder(json: json, codingPath: codingPath + [key])
  }
}

private struct Items: UnkeyedDecodingContainer {
  let items: [JSON]
  let codingPath: [any CodingKey]
  var currentIndex: Int = 0

  var count: Int? { items.count }
  var isAtEnd: Bool { currentIndex == items.count }

  mutating func decodeNil() throws -> Bool { try !isAtEnd && items[currentIndex] == .null && next().decodeNil() }

  mutating func decode<Value: Decodable>(_ type: Value.Type) throws -> Value { try next().decode(type) }

  mutating func nestedContainer<Key>(keyedBy type: Key.Type) throws -> KeyedDecodingContainer<Key> {
    try next().container(keyedBy: type)
  }

  mutating func nestedUnkeyedContainer() throws -> any UnkeyedDecodingContainer { try next().unkeyedContainer() }

  mutating func superDecoder() throws -> any Decoder { try next() }

  private mutating func next() throws -> RecordDecoder {
    guard !isAtEnd else {
      throw DecodingError.valueNotFound(
        Any.self, .init(codingPath: codingPath, debugDescription: "The list has ended."))
    }
    defer { currentIndex += 1 }
    return RecordDecoder(json: items[currentIndex], codingPath: codingPath + [AnyKey(String(currentIndex))])
  }
}
