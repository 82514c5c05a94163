import WebGroundwork

/// Finds a property's key in one JSON object: the key that equals its name, or else another spelling of it.
final class KeyFinder {
  let object: KeyedDecodingContainer<AnyKey>
  private let keyType: any CodingKey.Type
  private let found: DecodingPass.FoundKeys
  /// The object's keys by the names that the app's key strategy gives them; nil if there is no strategy.
  private(set) var renamed: [String: String]?
  private(set) lazy var keys: [String] = object.allKeys.map(\.stringValue)

  init(in object: KeyedDecodingContainer<AnyKey>, keyedBy keyType: any CodingKey.Type, pass: DecodingPass) {
    self.object = object
    self.keyType = keyType
    found = pass.foundKeys(of: keyType)
    guard let rename = pass.rename, !keyType.isOfDictionary else { return }
    let path = object.codingPath
    renamed = Dictionary(keys.map { (rename(path + [AnyKey($0)]), $0) }, uniquingKeysWith: min)
  }

  func find(_ name: String) -> AnyKey? {
    let last = found.keys[name]
    guard let spelling = renamed == nil ? spelling(of: name, last: last) : renamed?[name] else { return nil }
    if last == nil, found.areProperties { found.keys[name] = spelling }
    return AnyKey(spelling)
  }

  /// The key that the property had in an earlier object. If this object has it, it is the right one.
  func guess(_ name: String) -> AnyKey? {
    guard renamed == nil, let last = found.keys[name], last == name || !object.contains(AnyKey(name)) else {
      return nil
    }
    return AnyKey(last)
  }

  func require(_ name: String) throws -> AnyKey {
    if let key = find(name) { return key }
    let context = DecodingError.Context(codingPath: object.codingPath, debugDescription: "The key is missing.")
    throw DecodingError.keyNotFound(missing(name), context)
  }

  /// A key that is missing is spelled as the others are, for the error.
  func missing(_ name: String) -> AnyKey {
    let snakeCased = name.snakeCased
    return AnyKey(keys.contains { $0 == snakeCased || $0.contains(where: \.isUppercase) } ? name : snakeCased)
  }

  /// `last` is the key that the property had in an earlier object. No property takes the exact key of another.
  private func spelling(of name: String, last: String?) -> String? {
    if object.contains(AnyKey(name)) { return name }
    if let last, object.contains(AnyKey(last)) { return last }
    let usual = name.snakeCased
    if object.contains(AnyKey(usual)), !keyType.declares(usual) { return usual }
    return keys.spelling(of: name) { keyType.declares($0) }
  }
}
