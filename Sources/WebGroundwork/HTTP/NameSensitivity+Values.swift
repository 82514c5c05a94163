import Foundation

/// A key may have a name that says nothing, such as Azure's `code`. Then only the form of its value shows what it is.
extension NameSensitivity {
  /// Names that mean a key if their value is long and random, and something else if it is short, as in `code=EG`.
  private static let namesOfLongKeys: Set<String> = ["code", "k", "t", "tk", "tok", "pw", "access", "api"]
  /// The last words of names whose random values select the reply.
  private static let selectingWords: Set<String> = [
    "id", "ids", "uid", "uuid", "guid", "after", "before", "since", "until", "marker", "offset", "v", "version", "rev",
    "ref", "hash", "etag", "q", "query", "name", "slug", "file", "path",
  ]

  /// Classifies a query item or a form field. It is ambiguous if its name and its value together suggest a key.
  package init(of name: String, value: String) {
    self.init(of: name)
    guard self == .ordinary else { return }
    let isLongKey = Self.namesOfLongKeys.contains(name.lowercased()) && value.utf8.count >= 16 && value.looksRandom
    if isLongKey || (value.isJWT && !Self.selectsReply(name)) { self = .ambiguous }
  }

  /// Whether a value under an ordinary name is longer and more random than the usual ids, a UUID among them. It should
  /// not be shown, but a reply may repeat it as data.
  package static func mayBeKey(_ value: String, named name: String) -> Bool {
    let mixesCases = value.contains(where: \.isUppercase) && value.contains(where: \.isLowercase)
    return value.utf8.count >= (mixesCases ? 24 : 32) && value.looksRandom && UUID(uuidString: value) == nil
      && !selectsReply(name)
  }

  private static func selectsReply(_ name: String) -> Bool {
    let words = name.keyAsWords.split { !$0.isLetter }.map(String.init)
    return words.last.map(selectingWords.contains) == true || ordinaryWords.contains(where: words.contains)
  }
}

extension String {
  /// Whether it has the form of a JSON Web Token, whose first two parts are JSON objects in Base64.
  package var isJWT: Bool {
    hasPrefix("eyJ") && range(of: #"^eyJ[\w-]+\.eyJ[\w-]+\.[\w-]*$"#, options: .regularExpression) != nil
  }

  /// Whether it is hexadecimal, Base64 or the like. Words and dates change between digits, capitals and small letters
  /// far less often than random text does.
  fileprivate var looksRandom: Bool {
    guard allSatisfy({ $0.isASCII && ($0.isLetter || $0.isNumber || "-_+/=.~".contains($0)) }) else { return false }
    let characters = filter { $0.isLetter || $0.isNumber }
    let changes = zip(characters, characters.dropFirst()).count {
      $0.isNumber != $1.isNumber || ($0.isLowercase && $1.isUppercase)
    }
    let isHexadecimal = characters.allSatisfy(\.isHexDigit) && characters.contains(where: \.isLetter)
    return isHexadecimal || changes * 6 > count
  }
}
