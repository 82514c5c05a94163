import WebGroundwork

extension Stubs {
  /// Which headers, cookies, query values and body values a recording hides.
  ///
  /// ```swift
  /// let redaction = Stubs.Redaction.standard.adding("email").rewritingBodies { $0.replacing("Ada", with: "A.") }
  /// ```
  public struct Redaction: Sendable {
    /// Classifies a lowercase name. The second argument says whether it is a JSON key.
    private let classify: @Sendable (String, Bool) -> NameSensitivity
    private(set) var rewriteBody: (@Sendable (String) -> String)?

    /// Hides the values whose name, given in lowercase, satisfies `isSecret`.
    public init(where isSecret: @escaping @Sendable (String) -> Bool) {
      classify = { name, _ in isSecret(name) ? .credential : .ordinary }
    }

    private init(
      classify: @escaping @Sendable (String, Bool) -> NameSensitivity, rewriteBody: (@Sendable (String) -> String)?
    ) {
      self.classify = classify
      self.rewriteBody = rewriteBody
    }

    /// Hides cookies, passwords, and values with names like `Authorization`, `X-Api-Key` or `access_token`, but not
    /// those like `page_token` or `sort_key`.
    public static let standard: Redaction = Redaction(
      classify: { $1 ? NameSensitivity(ofJSONKey: $0) : NameSensitivity(of: $0) }, rewriteBody: nil)

    /// Hides nothing.
    public static let off: Redaction = Redaction { _ in false }

    /// Also hides the values with these names, whatever their case.
    public func adding(_ names: String...) -> Redaction {
      let names = Set(names.map { $0.lowercased() })
      return Redaction(classify: { names.contains($0) ? .credential : classify($0, $1) }, rewriteBody: rewriteBody)
    }

    /// Also passes each text body, of a request or a reply, through `rewrite`, for secrets that cannot be found by
    /// name.
    ///
    /// A cassette rewrites a request in the same way before it matches it. Requests that `rewrite` makes equal are
    /// repeats of one request.
    public func rewritingBodies(_ rewrite: @escaping @Sendable (String) -> String) -> Redaction {
      Redaction(classify: classify) { [rewriteBody] in rewrite(rewriteBody?($0) ?? $0) }
    }

    func sensitivity(of name: String, inJSON: Bool = false) -> NameSensitivity { classify(name.lowercased(), inJSON) }
  }
}
