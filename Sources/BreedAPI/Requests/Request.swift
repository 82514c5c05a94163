import WebGroundwork

/// What to fetch, and the rules for fetching it.
package struct Request: Sendable {
  package var url: URL
  /// The media types to ask for.
  package var accept: String
  /// The credentials, which go to their own origin and nowhere else.
  package var credentials: Credentials
  package var sizeLimit: SizeLimit
  package var retry: RetryPolicy
  package var deadline: Deadline
  /// Those of the copy that the caller has. With them, a 304 counts as a success.
  package var validators: Validators?
  /// An app's own request, whose method, headers and body are sent in place of a plain GET.
  package var original: URLRequest?
  /// Whether to send it even while the server has asked to be left alone.
  package var ignoresRateLimit: Bool = false

  /// Returns false once the cache has been cleared since the request began. The app may then have changed accounts, so
  /// the request is not sent again, nor with a token that it asks for afterwards.
  package var isCurrent: @Sendable () -> Bool = { true }
  /// Set by the pipeline once any attempt may have reached a server. Copies of the request share it.
  package let mayHaveArrived = Locked(false)

  package init(credentials: Credentials, accept: String, sizeLimit: SizeLimit, retry: RetryPolicy, deadline: Deadline) {
    url = credentials.requestURL
    self.credentials = credentials
    self.accept = accept
    self.sizeLimit = sizeLimit
    self.retry = retry
    self.deadline = deadline
  }

  /// An app's own request may have asked for a range or set a condition, so it takes any 206 or 304.
  func accepts(_ reply: Reply) -> Bool {
    if original != nil, reply.status == 206 || reply.isNotModified { return true }
    return reply.isNotModified ? validators?.belong(to: reply.url) == true : reply.isSuccess
  }
}
