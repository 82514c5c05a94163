extension Schema3 {
  /// Release 1.2's rules for storing a URL: which values are hidden, and how a photo's key is made.
  ///
  /// This is a deliberate copy of `Credentials`, `NameSensitivity`, `Digest` and `URL.storageKey`. Never edit it.
  struct URLRules {
    private enum Sensitivity {
      case ordinary, ambiguous, credential
    }

    private static let placeholder: String = "REDACTED"

    /// The URL without its password and its keys.
    private(set) var publicURL: URL
    private(set) var hadCredentials: Bool = false
    private var secrets: [String] = []

    init(_ url: URL) {
      publicURL = url
      guard !url.isFileURL, var parts = URLComponents(url: url, resolvingAgainstBaseURL: true) else { return }
      if parts.user != nil || parts.password != nil {
        hadCredentials = true
        secrets.append(Data("\(parts.user ?? ""):\(parts.password ?? "")".utf8).base64EncodedString())
        secrets.append((parts.password?.isEmpty == false ? parts.password : parts.user) ?? "")
      }
      parts.scheme = parts.scheme?.lowercased()
      parts.user = nil
      parts.password = nil
      parts.fragment = nil
      parts.percentEncodedQueryItems = parts.percentEncodedQueryItems?.map { hideValue(of: $0) }
      publicURL = parts.url ?? url
    }

    static func photoKey(of url: URL) -> String {
      let port = url.port ?? (url.scheme?.lowercased() == "https" ? 443 : 80)
      let origin = "\(url.scheme ?? "")://\(url.host ?? ""):\(port)".lowercased()
      let path = url.path(percentEncoded: true)
      return origin + "/" + String(digest(of: (path.isEmpty ? "/" : path) + "?" + (url.query ?? "")), radix: 16)
    }

    /// Removes the URL's secrets from a warning, which may quote one whole or cut short by an ellipsis.
    func redact(_ warning: String) -> String {
      var text = warning
      for secret in secrets.sorted(by: { $0.count > $1.count }) where secret.count > 2 {
        text = text.replacingOccurrences(of: secret, with: Self.placeholder)
        for length in (3..<secret.count).reversed() {
          text = text.replacingOccurrences(of: secret.prefix(length) + "…", with: Self.placeholder + "…")
        }
      }
      return text
    }

    private mutating func hideValue(of item: URLQueryItem) -> URLQueryItem {
      guard let escaped = item.value else { return item }
      let value = escaped.removingPercentEncoding ?? escaped
      let kind = Self.sensitivity(of: item.name.removingPercentEncoding ?? item.name)
      let isHidden = value.hasPrefix(Self.placeholder)
      hadCredentials = hadCredentials || isHidden || kind != .ordinary
      guard kind != .ordinary, !isHidden else { return item }
      if kind == .credential || value.utf8.count >= 8 { secrets += [value, escaped] }
      let suffix = kind == .credential ? "" : "-" + String(Self.digest(of: value) >> 32, radix: 16)
      return URLQueryItem(name: item.name, value: Self.placeholder + suffix)
    }

    private static func sensitivity(of name: String) -> Sensitivity {
      func words(_ text: String) -> [String] { text.split(whereSeparator: \.isWhitespace).map(String.init) }
      let name = name.lowercased()
      let letters = name.filter(\.isLetter)
      if let ending = words("key token auth sig").first(where: letters.hasSuffix) {
        let start = letters.dropLast(ending.count)
        let credentialWords = """
          api access account app application auth bearer client consumer developer jwt licence license master private
          refresh sas secret security session subscription user
          """
        let ordinaryWords = """
          breed cache category continuation cursor end filter group lang language locale next order page pagination
          partition prev previous primary row search sort start
          """
        if start.isEmpty || words(credentialWords).contains(where: start.hasSuffix) { return .credential }
        return words(ordinaryWords).contains(where: start.hasSuffix) ? .ordinary : .ambiguous
      }
      let credentialEndings = """
        secret password passwd passphrase passcode pwd passwordconfirmation passwordconfirm signature jwt credential
        credentials authorization bearer hmac sessionid accesskeyid authcode accesscode codeverifier
        """
      if words(credentialEndings).contains(where: letters.hasSuffix) { return .credential }
      if words("authentication cookie passw sessid csrf xsrf").contains(where: letters.contains) { return .credential }
      let hasAmbiguousWord = name.split { !$0.isLetter }.contains { word in
        words("auth jwt pwd sid sig").contains(String(word)) || word.hasSuffix("key") || word.hasSuffix("token")
      }
      let hasAmbiguousPart = words("secret signature session authorization credential").contains(
        where: letters.contains)
      return hasAmbiguousWord || hasAmbiguousPart || words("appid pass sid").contains(letters) ? .ambiguous : .ordinary
    }

    private static func digest(of text: String) -> UInt64 {
      var state: UInt64 = 0x243F_6A88_85A3_08D3
      func absorb(_ first: UInt64, _ second: UInt64) {
        let product = (first ^ 0xF937_FBB9_FD4A_FE15).multipliedFullWidth(by: second ^ state)
        state = (product.high ^ product.low) &+ 0xB7E1_5162_8AED_2A6B
      }
      func littleEndian(_ bytes: ArraySlice<UInt8>) -> UInt64 { bytes.reversed().reduce(0) { $0 << 8 | UInt64($1) } }
      var rest = ArraySlice(text.utf8)
      while rest.count >= 16 {
        absorb(littleEndian(rest.prefix(8)), littleEndian(rest.dropFirst(8).prefix(8)))
        rest = rest.dropFirst(16)
      }
      for byte in rest { absorb(UInt64(byte), 0) }
      absorb(UInt64(text.utf8.count), 0)
      return state
    }
  }
}
