import WebGroundwork

/// An ``APIClient`` over a `URLSession`, and the one that a repository uses by default.
///
/// Requests run on a session derived from the given one, with the same configuration and protocols but no `URLCache`.
/// Authentication challenges go to the given session's delegate; no other callback does. Bodies over 64 MiB are
/// refused, as is a redirect from HTTPS to HTTP, and a redirect to another origin loses its credentials. In a
/// repository, the session's headers that are named like credentials go only to the backend.
///
/// ```swift
/// let (body, response) = try await URLSessionAPIClient(session: session).load(URLRequest(url: url))
/// ```
public struct URLSessionAPIClient: APIClient {
  /// Whether the request goes to an origin that may have the session's credentials. It is a task-local value so that it
  /// passes through an app's client that wraps this one.
  @TaskLocal static var sendsSessionCredentials: Bool = true

  private let injected: @Sendable () -> URLSession
  private let derived = Lazy<DerivedSession>()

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
    let reply = try await Redirects.follow(request) { hop in
      try await send(hop, limit: SizeLimit.reply, isAtFirstOrigin: hop.url?.origin == request.url?.origin)
    }
    return (reply.body, reply.response)
  }

  /// Returns the first response, even a redirect. It aborts the request once the body exceeds `sizeLimit` bytes.
  /// - Throws: A `BreedError`, or `CancellationError`.
  public func loadOnce(_ request: URLRequest, sizeLimit: Int) async throws -> (Data, HTTPURLResponse) {
    let reply = try await send(request, limit: SizeLimit(subject: "reply", bytes: sizeLimit))
    return (reply.body, reply.response)
  }

  /// Whether the session's delegate may answer a challenge with a credential.
  var hasDelegate: Bool { session.injected.delegate != nil }

  var credentialHeaders: [String: String] { session.credentialHeaders }

  func cookies(for url: URL) -> [HTTPCookie] {
    session.injected.configuration.httpCookieStorage?.cookies(for: url) ?? []
  }

  func removeCookies(where isRemoved: (HTTPCookie) -> Bool) {
    session.injected.removeCookies(where: isRemoved)
  }

  private var session: DerivedSession { derived.value { DerivedSession(from: injected()) } }

  private func send(_ request: URLRequest, limit: SizeLimit, isAtFirstOrigin: Bool = true) async throws -> Reply {
    try Task.checkCancellation()
    guard request.url?.isWebLink == true else {
      throw BreedError(.invalidRequest, "Only http and https URLs with a host can be fetched.")
    }
    let derived = session
    var request = request
    for (name, value) in isAtFirstOrigin && Self.sendsSessionCredentials ? derived.credentialHeaders : [:]
    where request.value(forHTTPHeaderField: name) == nil {
      request.setValue(value, forHTTPHeaderField: name)
    }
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
