import WebGroundwork

/// How often a failed request is retried, and the back-off between attempts.
///
/// Only transient failures are retried: a lost or refused connection, a time-out, and the statuses 408, 429, 500, 502,
/// 503 and 504. A server's `Retry-After` replaces a shorter wait.
public struct RetryPolicy: Sendable, Hashable {
  /// The maximum number of attempts for one request, including the first.
  public var attempts: Int
  /// The upper bound of the first wait. It doubles after each attempt, and each wait is a random value between half the
  /// bound and the bound.
  public var initialDelay: Duration
  /// The largest value that the bound can reach.
  public var maximumDelay: Duration

  /// Creates a policy; by default, the standard one.
  public init(attempts: Int = 3, initialDelay: Duration = .milliseconds(500), maximumDelay: Duration = .seconds(8)) {
    self.attempts = attempts
    self.initialDelay = initialDelay
    self.maximumDelay = maximumDelay
  }

  /// Three attempts, with up to half a second and then up to a second between them.
  public static let standard: RetryPolicy = RetryPolicy()
  /// The standard attempts with no back-off, for tests. A server's `Retry-After` is still waited for.
  public static let immediate: RetryPolicy = RetryPolicy(initialDelay: .zero, maximumDelay: .zero)
  /// One attempt.
  public static let off: RetryPolicy = RetryPolicy(attempts: 1)

  /// The wait after attempt number `attempt` failed with `error`, or nil to give up.
  func delay(afterAttempt attempt: Int, error: BreedError) -> Duration? {
    // These failures do not end within seconds, and an offline app should report them at once.
    let isOffline = [.offline, .cellularDenied, .hostNotFound].contains(error.reason)
    guard attempt < attempts, error.isRetryable, !isOffline else { return nil }
    let ceiling = min(initialDelay.bounded * (1 << min(attempt - 1, 30)), maximumDelay.bounded)
    return max(ceiling * Double.random(in: 0.5...1), error.retryAfter?.bounded ?? .zero)
  }
}
