import WebGroundwork

#if canImport(FoundationNetworking)
  internal import CBreedCurl

  /// A request as it will be sent, with the session's settings applied in the same way as by Foundation's own protocol.
  struct CurlRequest {
    private static let language: String? = Locale.current.language.languageCode?.identifier

    let url: URL
    let method: String
    /// Nil for GET and HEAD.
    let body: Data?
    /// In libcurl's syntax: `Name:` removes a default header, and `Name;` sends an empty one.
    let headerLines: [String]
    /// How long the connection may be idle.
    let idleTimeout: Duration
    /// The session's own proxy. Without one, libcurl takes that of the environment.
    let proxy: CurlProxy?

    init(_ request: URLRequest, configuration: URLSessionConfiguration) throws(BreedError) {
      guard let url = request.url, Self.libcurlHost(of: url) == url.host else {
        throw BreedError(.invalidRequest, "The request's URL has no host that can be read in only one way.")
      }
      self.url = url
      proxy = try CurlProxy(for: url, in: configuration.connectionProxyDictionary)
      method = request.httpMethod ?? "GET"
      let content = try Self.body(of: request)
      body = method == "GET" || method == "HEAD" ? nil : content
      guard body != nil || content.isEmpty else { throw BreedError(.invalidRequest, "A \(method) cannot have a body.") }

      var lines = ["expect": "Expect:"]
      if method != "POST" { lines["content-type"] = "Content-Type:" }
      lines["accept-language"] = Self.language.map { "Accept-Language: \($0)" }
      let sessionHeaders = (configuration.httpAdditionalHeaders ?? [:]).map { ("\($0.key)", "\($0.value)") }
      for (name, value) in sessionHeaders + (request.allHTTPHeaderFields ?? [:]).map({ ($0.key, $0.value) }) {
        lines[name.lowercased()] = value.isEmpty ? "\(name);" : "\(name): \(value)"
      }
      headerLines = lines.values.sorted()
      guard !(headerLines + [method]).joined().utf8.contains(where: "\r\n\0".utf8.contains) else {
        throw BreedError(.invalidRequest, "The request has a line break in its method or in a header.")
      }

      // 60 is the default time-out of a request, so it means that none was set.
      let seconds = request.timeoutInterval == 60 ? configuration.timeoutIntervalForRequest : request.timeoutInterval
      idleTimeout = .seconds(seconds > 0 ? min(seconds, 86_400) : 60)
    }

    /// Foundation's parse of the host decided which credentials to send, so libcurl must parse the same host.
    private static func libcurlHost(of url: URL) -> String? {
      let parsed = curl_url()
      var host: UnsafeMutablePointer<CChar>?
      defer {
        curl_free(host)
        curl_url_cleanup(parsed)
      }
      guard curl_url_set(parsed, Int32(CURLUPART_URL), url.absoluteString, 0) == 0,
        curl_url_get(parsed, Int32(CURLUPART_HOST), &host, 0) == 0, let host
      else { return nil }
      return String(cString: host).filter { $0 != "[" && $0 != "]" }
    }

    private static func body(of request: URLRequest) throws(BreedError) -> Data {
      guard let stream = request.httpBodyStream else { return request.httpBody ?? Data() }
      guard let body = try? stream.readToEnd() else {
        throw BreedError(.invalidRequest, "The request's body could not be read from its stream.")
      }
      return body
    }
  }
#endif
