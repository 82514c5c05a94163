extension Stubs {
  /// Which headers, cookies, query values and form values a recording hides.
  public struct Redaction: Sendable {
    static let placeholder: String = "REDACTED"

    private let isSecret: @Sendable (String) -> Bool

    /// Hides the values whose name, given in lowercase, satisfies `isSecret`.
    public init(where isSecret: @escaping @Sendable (String) -> Bool) {
      self.isSecret = isSecret
    }

    /// Hides cookies, passwords in URLs, and values with names like `Authorization`, `X-Api-Key` or `access_token`.
    public static let standard: Redaction = Redaction { name in
      let fragments = [
        "authorization", "authentication", "cookie", "credential", "passw", "secret", "session", "signature", "csrf",
        "xsrf",
      ]
      let words = name.split { !$0.isLetter && !$0.isNumber }
      return fragments.contains { name.contains($0) }
        || words.contains { $0.hasSuffix("key") || $0.hasSuffix("token") }
        || words.contains { ["auth", "jwt", "pwd", "sid", "sig"].contains($0) }
    }

    /// Hides nothing.
    public static let off: Redaction = Redaction { _ in false }

    /// Also hides the values with these names, whatever their case.
    public func adding(_ names: String...) -> Redaction {
      let names = Set(names.map { $0.lowercased() })
      return Redaction { names.contains($0) || isSecret($0) }
    }

    func apply(to value: String, named name: String) -> String {
      isSecret(name.lowercased()) ? Self.placeholder : value
    }

    /// Keeps a cookie's name and attributes, so that a replay still sets it, and looks inside headers that hold URLs.
    func apply(toHeader name: String, value: String) -> String {
      let name = name.lowercased()
      guard isSecret(name) else { return value.contains("?") || value.contains("://") ? apply(toURL: value) : value }
      guard name == "cookie" || name == "set-cookie" else { return Self.placeholder }
      let pair = name == "cookie" ? #"((?:^|;)\s*[^=;]+=)[^;]*"# : #"((?:^|,)\s*[^=;,\s]+=)(?:[^;,]|,(?![^;,]*=))*"#
      guard value.contains("=") else { return Self.placeholder }
      return value.replacingOccurrences(of: pair, with: "$1" + Self.placeholder, options: .regularExpression)
    }

    /// Redacts the URL, or the URLs within a header.
    func apply(toURL text: String) -> String {
      let text =
        isSecret("password")
        ? text.replacingOccurrences(of: #"://[^/?#\s]*@"#, with: "://", options: .regularExpression) : text
      var result = ""
      var rest = text[...]
      while let mark = rest.firstIndex(where: { $0 == "?" || $0 == "#" }) {
        result += rest[...mark]
        rest = rest[mark...].dropFirst()
        let form = rest.prefix { !"#> ".contains($0) }
        result += apply(toForm: String(form))
        rest = rest[form.endIndex...]
      }
      return result + rest
    }

    func apply(toForm form: String) -> String {
      let pairs = form.split(separator: "&", omittingEmptySubsequences: false).map { pair in
        let name = String(pair.prefix { $0 != "=" })
        let isHidden = pair.contains("=") && isSecret((name.removingPercentEncoding ?? name).lowercased())
        return isHidden ? "\(name)=\(Self.placeholder)" : String(pair)
      }
      return pairs.joined(separator: "&")
    }
  }
}
