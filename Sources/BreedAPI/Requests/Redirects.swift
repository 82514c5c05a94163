import WebGroundwork

/// Follows redirects. URLSession cannot be used for this: on Linux it misreads a relative `Location` and sends
/// credentials to any origin, and on Apple platforms it drops `Authorization` even within one origin.
enum Redirects {
  private static let credentialHeaders: [String] = ["Authorization", "x-api-key", "Cookie"]

  /// Returns the first reply that is not a redirect.
  static func follow(_ first: URLRequest, send: (URLRequest) async throws -> Reply) async throws -> Reply {
    var request = first
    var redirects: [Reply] = []
    for _ in 0...Redirect.limit {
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
    guard Redirect.statuses.contains(reply.status), let location = reply.header("Location"), let url = request.url
    else { return nil }
    let redirect = Redirect(
      status: reply.status, location: location, method: request.httpMethod ?? "GET", from: reply.url ?? url)
    guard let redirect, redirect.target.isWebLink else {
      throw BreedError(.badRedirect, "\(reply.serverName) redirected to something that is not an http or https URL.")
    }
    guard redirect.target.isSecure || reply.url?.isSecure != true else {
      throw BreedError(.insecureConnection, "\(reply.serverName) redirected from https to http, which is unsafe.")
    }
    var next = request
    next.url = redirect.target
    // A client may have followed some redirects itself, so the origin that counts is the request's, not the reply's.
    if redirect.target.origin != url.origin {
      for name in credentialHeaders { next.setValue(nil, forHTTPHeaderField: name) }
    }
    if redirect.becomesGet {
      next.httpMethod = "GET"
      next.httpBody = nil
      next.httpBodyStream = nil
      for name in Redirect.bodyHeaders { next.setValue(nil, forHTTPHeaderField: name) }
    }
    guard next.httpBodyStream == nil else {
      throw BreedError(.badRedirect, "\(reply.serverName) redirected a request whose body cannot be sent again.")
    }
    return next
  }
}
