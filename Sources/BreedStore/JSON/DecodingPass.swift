import WebGroundwork

/// One decoding of JSON by ``LooseDecoder``, and what it has found so far. It runs on one thread.
final class DecodingPass: @unchecked Sendable {
  /// The JSON keys that were matched to the properties of one type.
  final class FoundKeys {
    /// False for a type that takes any key, as a dictionary does. Its keys are data, and are not kept.
    let areProperties: Bool
    /// By the name of the property.
    var keys: [String: String] = [:]

    init(areProperties: Bool) {
      self.areProperties = areProperties
    }
  }

  private struct Root<Value: Decodable>: Decodable {
    let value: Value

    init(from decoder: any Decoder) throws {
      let attempt = LooseDecoder.Attempt(at: Value.self, in: current ?? DecodingPass(with: nil), converts: true)
      value = try LooseDecoder(base: decoder, attempt: attempt).decode(Value.self)
    }
  }

  /// `userInfo` cannot carry the pass, since the decoder may be the app's, and is shared.
  @TaskLocal private static var current: DecodingPass?
  private static let standardDecoder: JSONDecoder = JSONDecoder()

  let hasOwnDates: Bool
  let assumesUTC: Bool
  /// The app's key strategy. It gives the name for the last key of a path.
  let rename: (([any CodingKey]) -> String)?
  /// How many objects and lists have been opened.
  var containerCount: Int = 0
  /// For each type that has been read through its `init(from:)`, whether its values have needed to be converted.
  var convertsByType: [ObjectIdentifier: Bool] = [:]
  private let decoder: JSONDecoder
  private var foundByType: [ObjectIdentifier: FoundKeys] = [:]
  private var foundInOrder: [FoundKeys] = []

  /// `own` is the app's decoder, if it has one.
  init(with own: JSONDecoder?, assumesUTC: Bool = false) {
    self.assumesUTC = assumesUTC
    hasOwnDates = own != nil
    rename = own?.keyDecodingStrategy.rename
    guard let own, rename != nil else {
      decoder = own ?? Self.standardDecoder
      return
    }
    // Foundation's own use of the strategy would hide how the backend spells its keys.
    decoder = JSONDecoder()
    decoder.dateDecodingStrategy = own.dateDecodingStrategy
    decoder.dataDecodingStrategy = own.dataDecodingStrategy
    decoder.nonConformingFloatDecodingStrategy = own.nonConformingFloatDecodingStrategy
    decoder.allowsJSON5 = own.allowsJSON5
    decoder.assumesTopLevelDictionary = own.assumesTopLevelDictionary
    decoder.userInfo = own.userInfo
  }

  /// The JSON key that was matched to each property name. If two types have different keys for one name, the type that
  /// was decoded first wins.
  var spellings: [String: String] {
    Dictionary(foundInOrder.flatMap(\.keys).filter { $0 == $1 || $0.isSpelling(of: $1) }) { first, _ in first }
  }

  func decode<Value: Decodable>(_ type: Value.Type, from json: Data) throws -> Value {
    try Self.$current.withValue(self) { try decoder.decode(Root<Value>.self, from: json).value }
  }

  func foundKeys(of type: any CodingKey.Type) -> FoundKeys {
    if let found = foundByType[ObjectIdentifier(type)] { return found }
    let found = FoundKeys(areProperties: !type.isOpen)
    foundByType[ObjectIdentifier(type)] = found
    foundInOrder.append(found)
    return found
  }
}

extension JSONDecoder.KeyDecodingStrategy {
  /// Nil if the strategy leaves the keys as they are.
  var rename: (([any CodingKey]) -> String)? {
    if case .custom(let convert) = self { return { convert($0).stringValue } }
    guard case .convertFromSnakeCase = self else { return nil }
    return { path in
      let key = path.last?.stringValue ?? ""
      guard key.split(separator: "_").count > 1 else { return key }
      return String(key.prefix { $0 == "_" }) + key.camelCased + String(key.reversed().prefix { $0 == "_" })
    }
  }
}
