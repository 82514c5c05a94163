/// The rules by which a client follows a redirect. The kit applies them itself: `wasRedirectedTo` crashes on Linux.
enum Redirect {
  static let statuses: Set<Int> = [301, 302, 303, 307, 308]

  /// Returns the next request, or nil if `response` does not lead anywhere.
  static func request(following response: HTTPURLResponse, to previous: Stubs.Request, cookies: HTTPCookieStorage?)
    -> URLRequest?
  {
    let status = response.statusCode
    guard statuses.contains(status), let location = response.value(forHTTPHeaderField: "Location"),
      let url = URL(string: location, relativeTo: previous.url)?.absoluteURL
    else { return nil }
    var request = previous.urlRequest
    request.url = url
    if status == 303 && previous.method != "HEAD" || status < 303 && previous.method == "POST" {
      request.httpMethod = "GET"
      request.httpBody = nil
      for name in ["Content-Type", "Content-Length"] { request.setValue(nil, forHTTPHeaderField: name) }
    }
    if !Address(url).hasSameOrigin(as: previous.address) { request.setValue(nil, forHTTPHeaderField: "Cookie") }
    if request.httpShouldHandleCookies, let stored = cookies?.cookies(for: url), !stored.isEmpty {
      request.setValue(HTTPCookie.requestHeaderFields(with: stored)["Cookie"], forHTTPHeaderField: "Cookie")
    }
    return request
  }
}
