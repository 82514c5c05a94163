/// What to fetch, and the rules for fetching it.
package struct Request: Sendable {
  package var url: URL
  /// The media types to ask for.
  package var accept: String
  /// The credentials, which go to their own origin and nowhere else.
  package var secrets: Secrets
  package var sizeLimit: SizeLimit
  package var retry: RetryPolicy
  package var deadline: Deadline
  /// Those of the copy that the caller has. With them, a 304 counts as a success.
  package var validators: Validators?
  /// Whether to send it even while the server has asked to be left alone.
  package var ignoresRateLimit: Bool = false

  package init(secrets: Secrets, accept: String, sizeLimit: SizeLimit, retry: RetryPolicy, deadline: Deadline) {
    url = secrets.requestURL
    self.secrets = secrets
    self.accept = accept
    self.sizeLimit = sizeLimit
    self.retry = retry
    self.deadline = deadline
  }
}
