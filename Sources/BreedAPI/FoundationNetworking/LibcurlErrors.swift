import BreedSupport

#if canImport(FoundationNetworking)
  extension Platform {
    /// Reads libcurl's own words, since most of its failures arrive as `.unknown`. Returns nil if the code says enough.
    ///
    /// A lost connection has many wordings, in TLS, HTTP/2 and plain TCP. So the failures that are final are listed,
    /// and the rest count as a lost connection.
    static func explain(_ error: URLError, url: URL?) -> BreedError? {
      guard let detail = error.userInfo[NSLocalizedDescriptionKey] as? String else { return nil }
      let server = url?.serverName ?? "the server"
      if isProxySet, let failure = proxyFailure(error.code, text: detail.lowercased(), url: url) { return failure }
      guard error.code == .unknown else { return nil }
      // A host may be named "alerts" or "certificates".
      let text = detail.lowercased().replacingOccurrences(of: url?.host?.lowercased() ?? server, with: "")
      // Foundation stops a transfer in this way only for a header that it cannot parse.
      if text.contains("writing header") || text.contains("writing output") {
        return BreedError(.badReply, "\(server) sent a header that cannot be read.")
      }
      if text.contains("encoding") { return BreedError(.badReply, "The reply from \(server) is corrupt: \(detail)") }
      if ["certificate", "wrong version", "alert", "cipher", "unsupported protocol"].contains(where: text.contains) {
        return BreedError(.insecureConnection, "No secure connection to \(server) could be made: \(detail)")
      }
      if ["too large", "hex-length", "content-length", "out of memory"].contains(where: text.contains) {
        return BreedError(.badReply, "The reply from \(server) cannot be read: \(detail)")
      }
      return .connectionLost(to: server)
    }

    private static var isProxySet: Bool {
      ProcessInfo.processInfo.environment.keys.contains {
        ["http_proxy", "https_proxy", "all_proxy"].contains($0.lowercased())
      }
    }

    /// The text is never quoted, since libcurl repeats a proxy's URL with its password.
    private static func proxyFailure(_ code: URLError.Code, text: String, url: URL?) -> BreedError? {
      let advice = "Check the variables http_proxy, https_proxy and all_proxy."
      if code == .cannotConnectToHost, let proxy = unreachableProxy(in: text, url: url) {
        return BreedError(.proxyFailed, "Could not connect to the proxy \(proxy). \(advice)", isRetryable: true)
      }
      if text.contains("resolve proxy") {
        return BreedError(.proxyFailed, "Could not find the proxy. \(advice)", isRetryable: true)
      }
      if text.contains("unsupported proxy") {
        return BreedError(.proxyFailed, "The proxy's URL is unusable. \(advice)")
      }
      guard code == .unknown || code == .badServerResponse,
        ["proxy connect", "connect tunnel", "after connect", "socks"].contains(where: text.contains)
      else { return nil }
      let status = text.split { !$0.isNumber }.compactMap { Int($0) }.last { (400..<600).contains($0) }
      let message =
        "The proxy did not connect to \(url?.serverName ?? "the server")\(status.map { " (HTTP \($0))" } ?? "")."
      return BreedError(.proxyFailed, "\(message) \(advice)", isRetryable: status ?? 500 >= 500)
    }

    /// Older versions of libcurl say "connect to PROXY port N". Newer ones add "via PROXY" or "over proxy PROXY".
    static func unreachableProxy(in text: String, url: URL?) -> String? {
      let words = text.split(separator: " ").map(String.init)
      for lead in [["via"], ["over", "proxy"]] {
        if let end = words.firstRange(of: lead)?.upperBound, end < words.count { return words[end] }
      }
      guard let port = words.firstIndex(of: "port"), port > 0, port + 1 < words.count, let url else { return nil }
      let place = "\(words[port - 1]):\(words[port + 1].prefix(while: \.isNumber))"
      return url.origin.hasSuffix("://" + place.filter { $0 != "[" && $0 != "]" }) ? nil : place
    }
  }
#endif
