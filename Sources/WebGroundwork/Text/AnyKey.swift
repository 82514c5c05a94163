import Foundation

/// A coding key that can be any text.
package struct AnyKey: CodingKey {
  package let stringValue: String
  package var intValue: Int? { nil }

  package init(_ text: String) {
    stringValue = text
  }

  package init(stringValue: String) {
    self.stringValue = stringValue
  }

  package init?(intValue: Int) { nil }
}

private let dictionaryKeyType: any CodingKey.Type = type(of: "".codingKey)

extension CodingKey {
  /// Whether these are the keys of a `Dictionary`, which are data, and not the names of properties.
  package static var isOfDictionary: Bool { self == dictionaryKeyType }

  /// Whether this type takes any text as a key.
  package static var isOpen: Bool { Self(stringValue: "\0") != nil }

  /// Whether this type has a fixed set of keys, and `key` is one of them.
  package static func declares(_ key: String) -> Bool { Self(stringValue: key) != nil && !isOpen }

  /// The key with this name, or the one that is written so in snake_case. No key type lists its names, so each word is
  /// also tried as an acronym, as in `webURL` and `imageIDs`.
  package static func key(spelled text: String) -> Self? {
    if let key = Self(stringValue: text) ?? Self(stringValue: text.camelCased) { return key }
    let words = text.split(separator: "_")
    guard let first = words.first, words.count <= 6 else { return nil }
    let names = words.dropFirst().reduce([String(first)]) { starts, word in
      let forms = [word.capitalized, word.uppercased(), word.dropLast().uppercased() + word.suffix(1)]
      return starts.flatMap { start in forms.map { start + $0 } }
    }
    return names.lazy.compactMap(Self.init(stringValue:)).first
  }
}

extension String {
  /// Whether this is a lowercase letter followed by letters and digits.
  package var isLowerCamelCase: Bool { first?.isLowercase == true && allSatisfy { $0.isLetter || $0.isNumber } }

  /// A property's name as a key in snake_case. Foundation would split a plural acronym, and make `image_i_ds` of
  /// `imageIDs`.
  package var snakeCased: String {
    let bytes = Array(utf8)
    func isUpper(_ index: Int) -> Bool { index < bytes.count && (0x41...0x5A).contains(bytes[index]) }
    func isLower(_ index: Int) -> Bool { index < bytes.count && (0x61...0x7A).contains(bytes[index]) }
    var result: [UInt8] = []
    result.reserveCapacity(bytes.count + 4)
    for (index, byte) in bytes.enumerated() {
      if isUpper(index), index > 0, bytes[index - 1] != UInt8(ascii: "_") {
        let isPlural = isLower(index + 1) && bytes[index + 1] == UInt8(ascii: "s") && !isLower(index + 2)
        if !isUpper(index - 1) || (isLower(index + 1) && !isPlural) { result.append(UInt8(ascii: "_")) }
      }
      result.append(isUpper(index) ? byte | 0x20 : byte)
    }
    return String(decoding: result, as: UTF8.self)
  }

  package var camelCased: String {
    split(separator: "_").enumerated().map { $0 == 0 ? $1.lowercased() : $1.capitalized }.joined()
  }
}
