import WebGroundwork

/// Wraps Foundation's decoder, to read keys and values in the forms that backends send.
///
/// A key strategy cannot do that for keys, because it converts the JSON's keys without knowing the type's.
struct LooseDecoder: Decoder, SingleValueDecodingContainer {
  /// One call of a type's `init(from:)`.
  final class Attempt {
    let type: Any.Type
    let pass: DecodingPass
    /// Whether a value may be read as another kind, such as a text as a number.
    let converts: Bool
    /// Whether a value was refused that could have been converted.
    var couldConvert: Bool = false

    init(at type: Any.Type, in pass: DecodingPass, converts: Bool) {
      self.type = type
      self.pass = pass
      self.converts = converts
    }
  }

  let base: any Decoder
  let attempt: Attempt

  var codingPath: [any CodingKey] { base.codingPath }
  var userInfo: [CodingUserInfoKey: Any] { base.userInfo }

  func container<Key>(keyedBy type: Key.Type) throws -> KeyedDecodingContainer<Key> {
    let object = try base.container(keyedBy: AnyKey.self)
    attempt.pass.containerCount += 1
    return KeyedDecodingContainer(LooseObject(object, in: attempt))
  }

  func unkeyedContainer() throws -> any UnkeyedDecodingContainer {
    let list = try base.unkeyedContainer()
    attempt.pass.containerCount += 1
    return LooseList(base: list, attempt: attempt)
  }

  func singleValueContainer() -> any SingleValueDecodingContainer { self }

  func decodeNil() -> Bool { (try? base.singleValueContainer().decodeNil()) ?? false }

  func decode<Value: Decodable>(_ type: Value.Type) throws -> Value {
    // The casts below are slow, so they are made once for each type.
    if let converts = attempt.pass.convertsByType[ObjectIdentifier(type)] {
      return try initialize(type, converts: converts)
    }
    if let scalar = try scalar(type) { return scalar }
    if let optional = type as? any OptionalValue.Type, let value = try optional.read(from: self) as? Value {
      return value
    }
    attempt.pass.convertsByType[ObjectIdentifier(type)] = false
    return try initialize(type, converts: false)
  }

  /// Returns nil for `null`, and for an empty text if the type is not text.
  func decodeIfPresent<Value: Decodable>(_ type: Value.Type) throws -> Value? {
    guard !decodeNil() else { return nil }
    var isEmptyText: Bool { (try? base.singleValueContainer().decode(String.self))?.isEmpty == true }
    let containerCount = attempt.pass.containerCount
    let value: Value
    do {
      value = try decode(type)
    } catch {
      guard isEmptyText else { throw error }
      return nil
    }
    // Looking for a text where there is none costs a thrown error, so the common types are ruled out first.
    let isSettled =
      type == String.self || type == Int.self || type == Bool.self || type == Double.self || type == Date.self
      || type == JSON.self || type == Breed.Detail.self || attempt.pass.containerCount != containerCount
    // An enum may have a case for the empty text.
    return isSettled || !isEmptyText || value is any RawRepresentable ? value : nil
  }

  /// Calls the type's `init(from:)`. A type may try several kinds of value in turn, and must then get the kind that was
  /// sent. So values are converted only in a second call, after a call without conversions has failed.
  private func initialize<Value: Decodable>(_ type: Value.Type, converts: Bool) throws -> Value {
    let pass = attempt.pass
    let first = Attempt(at: type, in: pass, converts: converts)
    let containerCount = pass.containerCount
    do {
      return try Value(from: LooseDecoder(base: base, attempt: first))
    } catch  where first.couldConvert {
      // Without this, a type that contains itself would double the work at each level.
      if pass.containerCount != containerCount { pass.convertsByType[ObjectIdentifier(type)] = true }
      return try Value(from: LooseDecoder(base: base, attempt: Attempt(at: type, in: pass, converts: true)))
    } catch {
      // PHP writes an empty dictionary as `[]`.
      guard let empty = (type as? any DictionaryValue.Type)?.init() as? Value,
        (try? base.unkeyedContainer().isAtEnd) == true
      else { throw error }
      return empty
    }
  }
}

private protocol DictionaryValue {
  init()
}

extension Dictionary: DictionaryValue {}

private protocol OptionalValue {
  static func read(from decoder: LooseDecoder) throws -> Self
}

extension Optional: OptionalValue where Wrapped: Decodable {
  fileprivate static func read(from decoder: LooseDecoder) throws -> Wrapped? {
    try decoder.decodeIfPresent(Wrapped.self)
  }
}

private struct LooseList: UnkeyedDecodingContainer {
  var base: any UnkeyedDecodingContainer
  let attempt: LooseDecoder.Attempt

  var codingPath: [any CodingKey] { base.codingPath }
  var count: Int? { base.count }
  var isAtEnd: Bool { base.isAtEnd }
  var currentIndex: Int { base.currentIndex }

  mutating func decodeNil() throws -> Bool { try base.decodeNil() }

  mutating func decode<Value: Decodable>(_ type: Value.Type) throws -> Value { try next { try $0.decode(type) } }

  mutating func nestedContainer<Key>(keyedBy type: Key.Type) throws -> KeyedDecodingContainer<Key> {
    try next { try $0.container(keyedBy: type) }
  }

  mutating func nestedUnkeyedContainer() throws -> any UnkeyedDecodingContainer {
    try next { try $0.unkeyedContainer() }
  }

  mutating func superDecoder() throws -> any Decoder { try next { $0 } }

  /// As with Foundation's decoder, an item that fails stays the current one, so that it can be read as another type.
  private mutating func next<Value>(_ read: (LooseDecoder) throws -> Value) throws -> Value {
    var rest = base
    let value = try read(LooseDecoder(base: try rest.superDecoder(), attempt: attempt))
    base = rest
    return value
  }
}
