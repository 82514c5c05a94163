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
    /// Whether it also hides a value that has the form of a key, whatever its name.
    private(set) var readsValues: Bool = false
    private(set) var rewriteBody: (@Sendable (String) -> String)?

    /// Hides the values whose name, given in lowercase, satisfies `isSecret`.
    public init(where isSecret: @escaping @Sendable (String) -> Bool) {
      classify = { name, _ in isSecret(name) ? .credential : .ordinary }
    }

    private init(
      classify: @escaping @Sendable (String, Bool) -> NameSensitivity, readsValues: Bool,
      rewriteBody: (@Sendable (String) -> String)?
    ) {
      self.readsValues = readsValues
      self.classify = classify
      self.rewriteBody = rewriteBody
    }

    /// Hides cookies, passwords, and values with names like `Authorization`, `X-Api-Key` or `access_token`, but not
    /// those like `page_token` or `sort_key`. Under any name it hides a JWT, and a long random value in a URL or a form.
    public static let standard: Redaction = Redaction(
      classify: { $1 ? NameSensitivity(ofJSONKey: $0) : NameSensitivity(of: $0) }, readsValues: true, rewriteBody: nil)

    /// Hides nothing.
    public static let off: Redaction = Redaction { _ in false }

    /// Also hides the values with these names, whatever their case.
    public func adding(_ names: String...) -> Redaction {
      let names = Set(names.map { $0.lowercased() })
      return Redaction(
        classify: { names.contains($0) ? .credential : classify($0, $1) }, readsValues: readsValues,
        rewriteBody: rewriteBody)
    }

    /// Also passes each text body, of a request or a reply, through `rewrite`, for secrets that cannot be found by
    /// name.
    ///
    /// A cassette rewrites a request in the same way before it matches it. Requests that `rewrite` makes equal are
    /// repeats of one request.
    public func rewritingBodies(_ rewrite: @escaping @Sendable (String) -> String) -> Redaction {
      Redaction(classify: classify, readsValues: readsValues) { [rewriteBody] in rewrite(rewriteBody?($0) ?? $0) }
    }

    /// Classifies a query item or a form field.
    func sensitivity(of name: String, value: String) -> NameSensitivity {
      let named = sensitivity(of: name)
      guard named == .ordinary, readsValues else { return named }
      return NameSensitivity.mayBeKey(value, named: name) ? .ambiguous : NameSensitivity(of: name, value: value)
    }

    func sensitivity(of name: String, inJSON: Bool = false) -> NameSensitivity { classify(name.lowercased(), inJSON) }
  }
}
