import WebGroundwork

/// Follows redirects. URLSession cannot be used for this: on Linux it misreads a relative `Location` and sends
/// credentials to any origin, and on Apple platforms it drops `Authorization` even within one origin.
enum Redirects {
  /// Returns the first reply that is not a redirect.
  ///
  /// A 303 says that a write has succeeded, so it is returned itself if the GET that follows it fails. `onSeeOther`
  /// gets it before that GET.
  static func follow(
    _ first: URLRequest, onSeeOther: (Reply) -> Void = { _ in }, send: (URLRequest) async throws -> Reply
  ) async throws -> Reply {
    var request = first
    var redirects: [Reply] = []
    var seeOther: Reply?
    do {
      for _ in 0...Redirect.limit {
        var reply = try await send(request)
        if request.isWrite, reply.status == 303 {
          seeOther = Reply(body: Data(), response: reply.response)
          seeOther.map(onSeeOther)
        }
        guard let next = try next(after: request, reply: reply) else {
          reply.redirects = redirects
          reply.hadUnseenRedirect = reply.url?.storageKey != request.url?.storageKey
          seeOther?.targetStatus = reply.status
          return reply.isSuccess ? reply : seeOther ?? reply
        }
        redirects.append(Reply(body: Data(), response: reply.response))
        request = next
      }
      throw BreedError(.badRedirect, "\(first.url?.serverName ?? "The server") redirected too many times.")
    } catch {
      guard let seeOther else { throw error }
      return seeOther
    }
  }

  private static func next(after request: URLRequest, reply: Reply) throws(BreedError) -> URLRequest? {
    guard Redirect.statuses.contains(reply.status), let location = reply.header("Location"), let url = request.url
    else { return nil }
    let redirect = Redirect(
      status: reply.status, location: location, method: request.httpMethod ?? "GET", from: reply.url ?? url)
    guard let redirect, redirect.target.isWebLink else {
      throw BreedError(.badRedirect, "\(reply.serverName) redirected to something that is not an http or https URL.")
    }
    // A browser would continue with a GET, whose success would hide that nothing was stored.
    guard !request.isWrite || reply.status > 302 else {
      let target = Credentials(in: redirect.target, apiKey: nil).publicURL.absoluteString
      let message =
        "\(reply.serverName) redirected a \(request.httpMethod ?? "") to \(target). Send it to that address."
      throw BreedError(code: .httpStatus, reason: .badRedirect, message: message, httpStatus: reply.status)
    }
    guard redirect.target.isSecure || reply.url?.isSecure != true else {
      let message = "\(reply.serverName) redirected from https to http, which is unsafe."
      throw BreedError(code: .httpStatus, reason: .badRedirect, message: message, httpStatus: reply.status)
    }
    var next = request
    next.url = redirect.target
    // A client may have followed some redirects itself, so the origin that counts is the request's, not the reply's.
    if redirect.target.origin != url.origin { next.removeCredentialHeaders() }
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
