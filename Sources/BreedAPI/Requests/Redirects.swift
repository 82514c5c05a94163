import BreedSupport

/// Follows redirects. URLSession is not left to do it: on Linux it misreads a relative `Location` and carries
/// credentials to any origin, and on Apple platforms it drops `Authorization` even within one.
enum Redirects {
  private static let limit: Int = 20
  private static let credentials: [String] = ["Authorization", "x-api-key", "Cookie"]

  /// Returns the first reply that is no redirect.
  static func follow(_ first: URLRequest, send: (URLRequest) async throws -> Reply) async throws -> Reply {
    var request = first
    var redirects: [Reply] = []
    for _ in 0...limit {
      var reply = try await send(request)
      guard let next = try next(after: request, reply: reply) else {
        reply.redirects = redirects
        reply.hadUnseenRedirect = reply.url?.storageKey != request.url?.storageKey
        return reply
      }
      redirects.append(Reply(body: Data(), response: reply.response))
      request = next
    }
    throw BreedError(.badRedirect, "\(first.url?.serverName ?? "The server") redirected too many times.")
  }

  private static func next(after request: URLRequest, reply: Reply) throws(BreedError) -> URLRequest? {
    guard [301, 302, 303, 307, 308].contains(reply.status), let location = reply.header("Location") else { return nil }
    guard let target = URL(link: location, relativeTo: reply.url), target.isWebLink else {
      throw BreedError(.badRedirect, "\(reply.serverName) redirected to something that is not an http or https URL.")
    }
    guard target.isSecure || reply.url?.isSecure != true else {
      throw BreedError(.insecureConnection, "\(reply.serverName) redirected from https to http, which is unsafe.")
    }
    var next = request
    next.url = target
    if target.origin != request.url?.origin {
      for name in credentials { next.setValue(nil, forHTTPHeaderField: name) }
    }
    if reply.status == 303 && request.httpMethod != "HEAD" || reply.status < 303 && request.httpMethod == "POST" {
      next.httpMethod = "GET"
      next.httpBody = nil
      next.httpBodyStream = nil
      for name in ["Content-Type", "Content-Length"] { next.setValue(nil, forHTTPHeaderField: name) }
    }
    guard next.httpBodyStream == nil else {
      throw BreedError(.badRedirect, "\(reply.serverName) redirected a request whose body cannot be sent again.")
    }
    return next
  }
}
