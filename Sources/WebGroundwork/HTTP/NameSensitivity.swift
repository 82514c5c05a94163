import Foundation

/// Classifies the name of a query item, a header, a form field or a JSON key by whether its value is secret.
///
/// A cached feed is found by its URL with these values hidden, and a hidden value cannot be restored. So a name may move
/// from `ordinary` to another case, since the cache applies today's rules to a URL that it does not find. It may never
/// move the other way or between the two.
package enum NameSensitivity: Sendable {
  case ordinary
  /// It may be a key, or it may select the reply. So it is hidden, and a short digest distinguishes its values.
  case ambiguous
  /// Hidden. Two requests that differ only in such values ask for the same thing.
  case credential

  /// The text that replaces a hidden value.
  package static let placeholder: String = "REDACTED"

  private static let credentialSuffixes: [String] = [
    "secret", "password", "passwd", "passphrase", "passcode", "pwd", "passwordconfirmation", "passwordconfirm",
    "signature", "jwt",
    "credential", "credentials", "authorization", "bearer", "hmac", "sessionid", "accesskeyid", "authcode",
    "accesscode",
    "codeverifier",
  ]
  /// Words that decide which kind of key or token a name means, as in `api_key` and `page_token`.
  private static let credentialWords: [String] = [
    "api", "access", "account", "app", "application", "auth", "bearer", "client", "consumer", "developer", "jwt",
    "licence", "license", "master", "private", "refresh", "sas", "secret", "security", "session", "subscription",
    "user",
  ]
  static let ordinaryWords: [String] = [
    "breed", "cache", "category", "continuation", "cursor", "end", "filter", "group", "lang", "language", "locale",
    "next", "order", "page", "pagination", "partition", "prev", "previous", "primary", "row", "search", "sort", "start",
  ]
  /// Substrings that make a name a credential wherever they occur in it.
  private static let credentialSubstrings: [String] = ["authentication", "cookie", "passw", "sessid", "csrf", "xsrf"]
  private static let ambiguousParts: [String] = ["secret", "signature", "session", "authorization", "credential"]

  package init(of name: String) {
    let name = name.lowercased()
    let letters = name.filter(\.isLetter)
    if let ending = ["key", "token", "auth", "sig"].first(where: letters.hasSuffix) {
      let start = letters.dropLast(ending.count)
      if start.isEmpty || Self.credentialWords.contains(where: start.hasSuffix) {
        self = .credential
      } else {
        self = Self.ordinaryWords.contains(where: start.hasSuffix) ? .ordinary : .ambiguous
      }
    } else if Self.credentialSuffixes.contains(where: letters.hasSuffix)
      || Self.credentialSubstrings.contains(where: letters.contains)
    {
      self = .credential
    } else {
      let hasAmbiguousWord = name.split { !$0.isLetter }.contains { word in
        ["auth", "jwt", "pwd", "sid", "sig"].contains(word) || word.hasSuffix("key") || word.hasSuffix("token")
      }
      let hasAmbiguousPart =
        ["appid", "pass", "sid"].contains(letters) || Self.ambiguousParts.contains(where: letters.contains)
      self = hasAmbiguousWord || hasAmbiguousPart ? .ambiguous : .ordinary
    }
  }

  /// Whether a cookie or a header is named like a person's login. An API key may be the whole app's, and a guest too has
  /// a token against forgery or a load balancer's cookie.
  package static func mayHoldLogin(_ name: String) -> Bool {
    let name = name.lowercased()
    let parts = ["sess", "sid", "auth", "token", "jwt", "login", "logged", "remember", "identity", ".cookies"]
    return name == "cookie"
      || (parts.contains(where: name.contains) && !["srf", "forgery"].contains(where: name.contains))
  }

  /// JSON is mostly data, in which `key`, `auth` or `cookie_recipe` mean other things. So only an unambiguous name is
  /// secret there.
  package init(ofJSONKey name: String) {
    let letters = name.lowercased().filter(\.isLetter)
    let sensitivity = NameSensitivity(of: name)
    let isToken = letters.hasSuffix("token") && sensitivity != .ordinary
    let isKey = letters.hasSuffix("key") && letters != "key" && sensitivity == .credential
    let hasCredentialSuffix = (Self.credentialSuffixes + ["signingkey"]).contains(where: letters.hasSuffix)
    self = isToken || isKey || hasCredentialSuffix ? .credential : .ordinary
  }
}
