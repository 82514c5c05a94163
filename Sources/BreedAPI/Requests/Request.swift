import WebGroundwork

/// A request of the core: its URL, credentials, limits and retry policy.
package struct Request: Sendable {
  package struct Trace: Sendable {
    /// Whether any attempt may have reached a server.
    package var mayHaveArrived: Bool = false
    /// Whether the server may have known who asked. It is recorded only if `tracesCredentials` is set.
    package var hadCredentials: Bool = false
    /// The cookies that were set by a reply that was no failure, which may have been a redirect.
    package var setCookieNames: Set<String> = []
    /// The 303 with which the server accepted a write.
    var seeOther: Reply?
  }

  package var url: URL
  /// The value of the `Accept` header.
  package var accept: String
  /// The credentials, which are sent only to their own origin.
  package var credentials: Credentials
  package var sizeLimit: SizeLimit
  package var retry: RetryPolicy
  package var deadline: Deadline
  /// The validators of the caller's cached copy. With them, a 304 counts as a success.
  package var validators: Validators?
  /// An app's own request, whose method, headers and body are sent in place of a plain GET.
  package var original: URLRequest?
  /// Further headers, such as `Cache-Control`. Those of `original` win over them.
  package var headers: [String: String] = [:]
  /// Whether a 403 that is no rate limit means that the login has ended.
  package var forbiddenMeansSignIn: Bool = false
  /// Whether to send the request even during a server's `Retry-After`.
  package var ignoresRateLimit: Bool = false
  /// Whether it is for records or an outbox. Those wait for a sign-in, since a guest's reply would pass for the
  /// person's.
  package var waitsForSignIn: Bool = false
  package var tracesCredentials: Bool = false
  /// Called with the new URL before a redirected write is sent there.
  package var willRedirectWrite: (@Sendable (URL) async -> Void)?

  /// Returns false once the cache has been cleared since the request began. The app may then have changed accounts, so
  /// the request is not sent again, nor with a token that it asks for afterwards.
  package var isCurrent: @Sendable () -> Bool = { true }
  /// What the pipeline has seen of the request so far. Copies of the request share it.
  package let trace = Locked(Trace())

  package init(credentials: Credentials, accept: String, sizeLimit: SizeLimit, retry: RetryPolicy, deadline: Deadline) {
    url = credentials.requestURL
    self.credentials = credentials
    self.accept = accept
    self.sizeLimit = sizeLimit
    self.retry = retry
    self.deadline = deadline
  }

  /// An app's own request may have a range or a condition, so it accepts any 206 or 304.
  func accepts(_ reply: Reply) -> Bool {
    if original != nil, reply.status == 206 || reply.isNotModified || trace.value.seeOther != nil { return true }
    if reply.isPageOfList, accept.contains("json") { return true }
    return reply.isNotModified ? validators?.belong(to: reply.url) == true : reply.isSuccess
  }
}
