/// The rules by which a client follows a redirect.
enum Redirect {
  static let statuses: Set<Int> = [301, 302, 303, 307, 308]

  /// Returns the next request, or nil if `response` does not lead anywhere.
  static func request(following response: HTTPURLResponse, to previous: Stubs.Request) -> URLRequest? {
    let status = response.statusCode
    guard statuses.contains(status), let location = response.value(forHTTPHeaderField: "Location"),
      let url = URL(escaping: location, relativeTo: previous.url)
    else { return nil }
    var request = previous.urlRequest
    request.url = url
    if status == 303 && previous.method != "HEAD" || status < 303 && previous.method == "POST" {
      request.httpMethod = "GET"
      request.httpBody = nil
      for name in ["Content-Type", "Content-Length"] { request.setValue(nil, forHTTPHeaderField: name) }
    }
    if !Address(url).hasSameOrigin(as: previous.address) { request.setValue(nil, forHTTPHeaderField: "Cookie") }
    return request
  }
}
