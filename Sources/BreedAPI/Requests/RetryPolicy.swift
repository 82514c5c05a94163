import WebGroundwork

/// How often, and after how long, a feed is asked again.
///
/// Only what may pass is retried: a lost or refused connection, a time-out, and the statuses 408, 429, 500, 502, 503
/// and 504. A server's `Retry-After` takes the place of a shorter wait.
public struct RetryPolicy: Sendable, Hashable {
  /// The most requests for one page, the first included.
  public var attempts: Int
  /// The longest first wait. It doubles each time, and each wait is drawn from the upper half of its range.
  public var initialDelay: Duration
  /// The point at which the doubling stops.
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
    // These do not pass within seconds, and an offline app should say so at once.
    let isOffline = [.offline, .cellularDenied, .hostNotFound].contains(error.reason)
    guard attempt < attempts, error.isRetryable, !isOffline else { return nil }
    let ceiling = min(initialDelay.bounded * (1 << min(attempt - 1, 30)), maximumDelay.bounded)
    return max(ceiling * Double.random(in: 0.5...1), error.retryAfter?.bounded ?? .zero)
  }
}
