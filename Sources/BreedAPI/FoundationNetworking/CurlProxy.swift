import WebGroundwork

#if canImport(FoundationNetworking)
  /// The proxy that a session's `connectionProxyDictionary` sets for a request. FoundationNetworking never reads it.
  struct CurlProxy {
    private static let kinds: [String] = ["HTTP", "HTTPS", "SOCKS"]
    private static let userKey: String = "kCFProxyUsernameKey"
    private static let passwordKey: String = "kCFProxyPasswordKey"
    private static let exceptionsKey: String = "ExceptionsList"
    private static let knownKeys: Set<String> = Set(
      kinds.flatMap { [$0 + "Enable", $0 + "Proxy", $0 + "Port"] } + [userKey, passwordKey, exceptionsKey])

    let address: String
    let user: String?
    let password: String?
    /// The hosts that are reached directly, in the syntax of `no_proxy`.
    let exceptions: String

    /// Returns nil if the dictionary sets no proxy for the URL's scheme.
    /// - Throws: If it has a setting that cannot be applied, since the request might then go past the proxy.
    init?(for url: URL, in dictionary: [AnyHashable: Any]?) throws(BreedError) {
      // The stub kit keeps its own entries in this dictionary.
      let entries = (dictionary ?? [:]).map { ("\($0.key)", $0.value) }.filter { !$0.0.hasPrefix("HTTPStubs.") }
      let settings = Dictionary(entries) { first, _ in first }
      func text(_ key: String) -> String? { settings[key].map { "\($0)" } }
      func isOff(_ key: String) -> Bool { ["0", "false"].contains(text(key)) }
      if let unknown = settings.keys.filter({ !Self.knownKeys.contains($0) && !isOff($0) }).min() {
        throw Self.refusal("\"\(unknown.excerpt())\" is not supported on Linux")
      }
      let kind = [url.isSecure ? "HTTPS" : "HTTP", "SOCKS"].first { kind in
        (text(kind + "Proxy") ?? text(kind + "Enable")) != nil && !isOff(kind + "Enable")
      }
      guard let kind else { return nil }
      guard let host = text(kind + "Proxy")?.trimmed, !host.isEmpty, !host.contains("/"),
        let port = text(kind + "Port").flatMap({ UInt16($0) })
      else { throw Self.refusal("\"\(kind)Proxy\" must be a host, and \"\(kind)Port\" a port") }
      let isBareIPv6 = host.contains(":") && !host.hasPrefix("[")
      address = "\(kind == "SOCKS" ? "socks5h" : "http")://\(isBareIPv6 ? "[\(host)]" : host):\(port)"
      user = text(Self.userKey)
      password = text(Self.passwordKey)
      let hosts = settings[Self.exceptionsKey] as? [String] ?? []
      exceptions = hosts.map { $0.hasPrefix("*.") ? String($0.dropFirst()) : $0 }.joined(separator: ",")
    }

    private static func refusal(_ cause: String) -> BreedError {
      BreedError(.invalidRequest, "The session's `connectionProxyDictionary` cannot be used: \(cause).")
    }
  }
#endif
