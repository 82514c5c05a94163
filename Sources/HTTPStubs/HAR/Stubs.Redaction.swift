extension Stubs {
  /// Which headers, cookies, query values and body values a recording hides.
  ///
  /// ```swift
  /// let redaction = Stubs.Redaction.standard.adding("email").rewritingBodies { $0.replacing("Ada", with: "A.") }
  /// ```
  public struct Redaction: Sendable {
    /// What a name says about its value.
    enum Secrecy {
      case ordinary
      /// It may be a key, or it may choose the reply. So it is hidden, but only the same value matches it on replay.
      case doubtful
      case credential
    }

    /// Gets a name in lowercase, and whether it is a key in JSON.
    private let judge: @Sendable (String, Bool) -> Secrecy
    private(set) var rewriteBody: (@Sendable (String) -> String)?

    /// Hides the values whose name, given in lowercase, satisfies `isSecret`.
    public init(where isSecret: @escaping @Sendable (String) -> Bool) {
      judge = { name, _ in isSecret(name) ? .credential : .ordinary }
    }

    private init(judge: @escaping @Sendable (String, Bool) -> Secrecy, rewriteBody: (@Sendable (String) -> String)?) {
      self.judge = judge
      self.rewriteBody = rewriteBody
    }

    /// Hides cookies, passwords, and values with names like `Authorization`, `X-Api-Key` or `access_token`, but not
    /// those like `page_token` or `sort_key`.
    public static let standard: Redaction = Redaction(judge: standardSecrecy, rewriteBody: nil)

    /// Hides nothing.
    public static let off: Redaction = Redaction { _ in false }

    /// Also hides the values with these names, whatever their case.
    public func adding(_ names: String...) -> Redaction {
      let names = Set(names.map { $0.lowercased() })
      return Redaction(judge: { names.contains($0) ? .credential : judge($0, $1) }, rewriteBody: rewriteBody)
    }

    /// Also passes each text body, of a request or a reply, through `rewrite`, for secrets that no name points to.
    ///
    /// A cassette rewrites a request in the same way before it matches it. Requests that `rewrite` makes equal are
    /// repeats of one request.
    public func rewritingBodies(_ rewrite: @escaping @Sendable (String) -> String) -> Redaction {
      Redaction(judge: judge) { [rewriteBody] in rewrite(rewriteBody?($0) ?? $0) }
    }

    func secrecy(of name: String, inJSON: Bool = false) -> Secrecy { judge(name.lowercased(), inJSON) }

    private static let credentialEndings: [String] = [
      "password", "passwd", "passphrase", "passcode", "pwd", "secret", "authorization", "credential", "credentials",
      "jwt",
      "sessionid", "passwordconfirmation", "passwordconfirm", "codeverifier", "accesskeyid",
    ]
    private static let credentialWords: [String] = [
      "api", "access", "account", "app", "application", "auth", "client", "consumer", "developer", "license", "master",
      "private", "secret", "session", "signing", "subscription", "rapidapi",
    ]
    private static let ordinaryWords: [String] = [
      "cache", "category", "continuation", "cursor", "end", "filter", "foreign", "group", "idempotency", "lang",
      "language",
      "locale", "next", "order", "page", "pagination", "paging", "partition", "prev", "previous", "primary", "public",
      "row",
      "search", "sort", "start", "sync",
    ]

    /// JSON is mostly data that a replay needs, so there only a sure name counts.
    @Sendable private static func standardSecrecy(of name: String, inJSON: Bool) -> Secrecy {
      let letters = name.filter(\.isLetter)
      if credentialEndings.contains(where: letters.hasSuffix) { return .credential }
      if let ending = ["token", "key"].first(where: letters.hasSuffix) {
        let start = letters.dropLast(ending.count)
        if ordinaryWords.contains(where: start.hasSuffix) { return .ordinary }
        if ending == "token" || credentialWords.contains(where: start.hasSuffix) { return .credential }
        return inJSON ? .ordinary : start.isEmpty ? .credential : .doubtful
      }
      guard !inJSON else { return .ordinary }
      let words = name.split { !$0.isLetter && !$0.isNumber }
      let sure = ["authentication", "cookie", "passw", "secret", "sessid", "signature", "csrf", "xsrf"]
      if sure.contains(where: name.contains) || !Set(words).isDisjoint(with: ["auth", "jwt", "pwd", "sid", "sig"]) {
        return .credential
      }
      let mayBeSecret =
        ["session", "authorization", "credential"].contains(where: name.contains)
        || words.contains { $0.hasSuffix("key") || $0.hasSuffix("token") }
      return mayBeSecret ? .doubtful : .ordinary
    }
  }
}
