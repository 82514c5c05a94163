/// What the name of a query item says about its value.
enum QueryName {
  /// Hidden. Two URLs that differ only in such values are one feed.
  case credential
  /// It may be a key, or it may choose the feed. So it is hidden, and a short digest keeps its feeds apart.
  case doubtful
  case ordinary

  private static let sureEndings: [String] = [
    "secret", "password", "passwd", "passphrase", "pwd", "signature", "jwt", "credential", "credentials",
    "authorization", "bearer", "hmac", "sessionid", "accesskeyid", "authcode", "accesscode",
  ]
  private static let credentialWords: [String] = [
    "api", "access", "account", "app", "application", "auth", "bearer", "client", "consumer", "developer", "jwt",
    "licence", "license", "master", "private", "refresh", "sas", "secret", "security", "session", "subscription",
    "user",
  ]
  private static let ordinaryWords: [String] = [
    "breed", "cache", "category", "continuation", "cursor", "end", "filter", "group", "lang", "language", "locale",
    "next", "order", "page", "pagination", "partition", "prev", "previous", "primary", "row", "search", "sort", "start",
  ]

  init(_ name: String) {
    let letters = name.lowercased().filter(\.isLetter)
    guard let ending = ["key", "token", "auth", "sig"].first(where: letters.hasSuffix) else {
      self = Self.sureEndings.contains(where: letters.hasSuffix) ? .credential : .ordinary
      if ["appid", "pass", "session", "sid"].contains(letters) { self = .doubtful }
      return
    }
    let start = letters.dropLast(ending.count)
    if start.isEmpty || Self.credentialWords.contains(where: start.hasSuffix) {
      self = .credential
    } else {
      self = Self.ordinaryWords.contains(where: start.hasSuffix) ? .ordinary : .doubtful
    }
  }
}
