import WebGroundwork

/// A JSON object, as ``LooseDecoder`` reads it.
struct LooseObject<Key: CodingKey>: KeyedDecodingContainerProtocol {
  private let finder: KeyFinder
  private let attempt: LooseDecoder.Attempt

  init(_ base: KeyedDecodingContainer<AnyKey>, in attempt: LooseDecoder.Attempt) {
    finder = KeyFinder(in: base, keyedBy: Key.self, pass: attempt.pass)
    self.attempt = attempt
  }

  private var base: KeyedDecodingContainer<AnyKey> { finder.object }

  var codingPath: [any CodingKey] { base.codingPath }

  /// A dictionary takes any key as it is. An enum with values finds its case here.
  var allKeys: [Key] {
    if let renamed = finder.renamed { return renamed.keys.compactMap(Key.init(stringValue:)) }
    // A server that merges objects stores the `null` with which a dictionary's key or an enum's case was removed.
    let set = finder.keys.filter { (try? base.decodeNil(forKey: AnyKey($0))) != true }
    let dropsNull =
      Key.isOfDictionary
      ? !(attempt.type is any DictionaryWithNulls.Type)
      : set.count == 1 && (try? base.nestedContainer(keyedBy: AnyKey.self, forKey: AnyKey(set[0]))) != nil
    return (dropsNull ? set : finder.keys).compactMap(Key.key(spelled:))
  }

  func contains(_ key: Key) -> Bool { find(key) != nil }

  func decodeNil(forKey key: Key) throws -> Bool { try base.decodeNil(forKey: require(key)) }

  func decode<Value: Decodable>(_ type: Value.Type, forKey key: Key) throws -> Value {
    try decoder(at: require(key)).decode(type)
  }

  // The most common types are read without the cost of a decoder for each value.
  func decode(_ type: String.Type, forKey key: Key) throws -> String {
    try required(key) { try base.decode(type, forKey: $0) }
  }

  func decode(_ type: Int.Type, forKey key: Key) throws -> Int {
    try required(key) { try base.decode(type, forKey: $0) }
  }

  func decode(_ type: Bool.Type, forKey key: Key) throws -> Bool {
    try required(key) { try base.decode(type, forKey: $0) }
  }

  func decode(_ type: Double.Type, forKey key: Key) throws -> Double {
    try required(key) { try base.decode(type, forKey: $0) }
  }

  func decodeIfPresent<Value: Decodable>(_ type: Value.Type, forKey key: Key) throws -> Value? {
    try optional(key)
  }

  // The standard library's versions of these would be chosen over the generic one.
  func decodeIfPresent(_ type: Bool.Type, forKey key: Key) throws -> Bool? { try optional(key) }
  func decodeIfPresent(_ type: Double.Type, forKey key: Key) throws -> Double? { try optional(key) }
  func decodeIfPresent(_ type: Float.Type, forKey key: Key) throws -> Float? { try optional(key) }
  func decodeIfPresent(_ type: Int.Type, forKey key: Key) throws -> Int? { try optional(key) }
  func decodeIfPresent(_ type: Int8.Type, forKey key: Key) throws -> Int8? { try optional(key) }
  func decodeIfPresent(_ type: Int16.Type, forKey key: Key) throws -> Int16? { try optional(key) }
  func decodeIfPresent(_ type: Int32.Type, forKey key: Key) throws -> Int32? { try optional(key) }
  func decodeIfPresent(_ type: Int64.Type, forKey key: Key) throws -> Int64? { try optional(key) }
  func decodeIfPresent(_ type: UInt.Type, forKey key: Key) throws -> UInt? { try optional(key) }
  func decodeIfPresent(_ type: UInt8.Type, forKey key: Key) throws -> UInt8? { try optional(key) }
  func decodeIfPresent(_ type: UInt16.Type, forKey key: Key) throws -> UInt16? { try optional(key) }
  func decodeIfPresent(_ type: UInt32.Type, forKey key: Key) throws -> UInt32? { try optional(key) }
  func decodeIfPresent(_ type: UInt64.Type, forKey key: Key) throws -> UInt64? { try optional(key) }
  func decodeIfPresent(_ type: String.Type, forKey key: Key) throws -> String? {
    guard let key = find(key), try !base.decodeNil(forKey: key) else { return nil }
    return try (try? base.decode(type, forKey: key)) ?? decoder(at: key).decode(type)
  }

  func nestedContainer<Nested>(keyedBy type: Nested.Type, forKey key: Key) throws -> KeyedDecodingContainer<Nested> {
    try decoder(at: require(key)).container(keyedBy: type)
  }

  func nestedUnkeyedContainer(forKey key: Key) throws -> any UnkeyedDecodingContainer {
    try decoder(at: require(key)).unkeyedContainer()
  }

  func superDecoder() throws -> any Decoder { LooseDecoder(base: try base.superDecoder(), attempt: attempt) }

  func superDecoder(forKey key: Key) throws -> any Decoder {
    try decoder(at: find(key) ?? finder.missing(key.stringValue))
  }

  private func decoder(at key: AnyKey) throws -> LooseDecoder {
    LooseDecoder(base: try base.superDecoder(forKey: key), attempt: attempt)
  }

  /// Tries `read` at the key that the property had in an earlier object, before it makes a decoder.
  private func required<Value: Decodable>(_ key: Key, read: (AnyKey) throws -> Value) throws -> Value {
    if let key = finder.guess(key.stringValue), let value = try? read(key) { return value }
    return try decoder(at: require(key)).decode(Value.self)
  }

  private func optional<Value: Decodable>(_ key: Key) throws -> Value? {
    guard let key = find(key), try !base.decodeNil(forKey: key) else { return nil }
    return try decoder(at: key).decodeIfPresent(Value.self)
  }

  private func find(_ key: Key) -> AnyKey? { finder.find(key.stringValue) }

  private func require(_ key: Key) throws -> AnyKey { try finder.require(key.stringValue) }
}

private protocol Nullable {}
extension Optional: Nullable {}
extension JSON: Nullable {}

/// A dictionary whose values can hold `null`, so that keys with a `null` are kept.
private protocol DictionaryWithNulls {}
extension Dictionary: DictionaryWithNulls where Value: Nullable {}
