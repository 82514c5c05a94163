import WebGroundwork

#if canImport(FoundationNetworking)
  /// The rules of RFC 6265 that FoundationNetworking leaves out.
  extension HTTPCookie {
    /// Reads one `Set-Cookie` header. Foundation ignores `Max-Age`, with which a server expires a session.
    static func cookies(inHeader header: String, from url: URL) -> [HTTPCookie] {
      let parsed = cookies(withResponseHeaderFields: ["Set-Cookie": header], for: url)
      let attributes = header.lowercased().split(separator: ";").dropFirst().map { String($0).trimmed.keyAndValue }
      guard let seconds = attributes.last(where: { $0.key == "max-age" }).flatMap({ Int($0.value) }) else {
        return parsed
      }
      let expiry = seconds > 0 ? Date() + Duration.seconds(seconds).bounded.timeInterval : .distantPast
      return parsed.compactMap { cookie in
        var properties: [HTTPCookiePropertyKey: Any] = [
          .name: cookie.name, .value: cookie.value, .domain: cookie.domain, .path: cookie.path, .expires: expiry,
        ]
        if cookie.isSecure { properties[.secure] = "TRUE" }
        return HTTPCookie(properties: properties)
      }
    }

    /// Whether the cookie may be sent to `url`. The storage has already matched the host.
    func applies(to url: URL) -> Bool {
      let isOnPath = (url.path(percentEncoded: true) + "/").hasPrefix(path.hasSuffix("/") ? path : path + "/")
      return isOnPath && (url.isSecure || !isSecure) && (expiresDate ?? .distantFuture) > Date()
    }
  }
#endif
