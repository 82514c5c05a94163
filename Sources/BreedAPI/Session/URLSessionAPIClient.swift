import WebGroundwork

/// An ``APIClient`` over a `URLSession`, and the one that a repository uses by default.
///
/// Requests run on a session derived from the given one, with the same configuration and protocols but no `URLCache`.
/// Authentication challenges go to the given session's delegate; no other callback does. Bodies over 64 MiB are
/// refused, as is a redirect from HTTPS to HTTP, and a redirect to another origin loses its credentials. Headers in
/// `httpAdditionalHeaders` go everywhere, so keep keys out of them.
///
/// ```swift
/// let (body, response) = try await URLSessionAPIClient(session: session).load(URLRequest(url: url))
/// ```
public struct URLSessionAPIClient: APIClient {
  private let injected: @Sendable () -> URLSession
  private let derived = Locked<DerivedSession?>(nil)

  /// Creates a client. Nothing is set up until the first request.
  public init(session: URLSession) {
    self.init(lazySession: { session })
  }

  package init(lazySession: @escaping @Sendable () -> URLSession) {
    injected = lazySession
  }

  /// Follows any redirects, and returns the body and the response, whatever the status.
  /// - Throws: A `BreedError`, also for a reply that is not HTTP; or `CancellationError`.
  public func load(_ request: URLRequest) async throws -> (Data, HTTPURLResponse) {
    let reply = try await Redirects.follow(request) { try await send($0, limit: SizeLimit.reply) }
    return (reply.body, reply.response)
  }

  /// Returns the first response, even a redirect. It aborts the request once the body exceeds `sizeLimit` bytes.
  /// - Throws: A `BreedError`, or `CancellationError`.
  public func loadOnce(_ request: URLRequest, sizeLimit: Int) async throws -> (Data, HTTPURLResponse) {
    let reply = try await send(request, limit: SizeLimit(subject: "reply", bytes: sizeLimit))
    return (reply.body, reply.response)
  }

  /// The headers that the session itself adds to a request for `url`, which may be credentials.
  func sessionHeaders(for url: URL) -> [String: String] {
    let configuration = injected().configuration
    let headers = (configuration.httpAdditionalHeaders ?? [:]).map { ("\($0.key)", "\($0.value)") }
    let cookies = HTTPCookie.requestHeaderFields(with: configuration.httpCookieStorage?.cookies(for: url) ?? [])
    return cookies.merging(headers) { first, _ in first }
  }

  /// A live world replaces its session to drop the cookies, and the derived one must follow.
  private func currentSession() -> DerivedSession {
    let session = injected()
    return derived.withLock { derived in
      if let derived, derived.injected === session { return derived }
      let new = DerivedSession(from: session)
      derived = new
      return new
    }
  }

  private func send(_ request: URLRequest, limit: SizeLimit) async throws -> Reply {
    try Task.checkCancellation()
    guard request.url?.isWebLink == true else {
      throw BreedError(.invalidRequest, "Only http and https URLs with a host can be fetched.")
    }
    let derived = currentSession()
    var request = request
    var refused: Set<String> = []
    while true {
      let (reply, authorization) = try await derived.run(request, limit: limit, failures: refused.count)
      // Without this check, a delegate that offers the same password again would cause an endless loop.
      guard let authorization, request.httpBodyStream == nil, refused.insert(authorization).inserted else {
        return reply
      }
      request.setValue(authorization, forHTTPHeaderField: "Authorization")
    }
  }
}
