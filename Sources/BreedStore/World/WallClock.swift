import WebGroundwork

/// A source of the current date, with a clock to sleep on.
public struct WallClock: Sendable {
  private let clock: any Clock<Duration>
  private let date: @Sendable () -> Date

  /// The system's date and time.
  public static let system: WallClock = WallClock(clock: ContinuousClock()) { Date() }

  /// Creates a wall clock that shows `start` now and moves with `clock`.
  public init(_ clock: some Clock<Duration>, start: Date) {
    let origin = clock.now
    self.init(clock: clock) { start.addingTimeInterval(origin.duration(to: clock.now).timeInterval) }
  }

  private init(clock: any Clock<Duration>, date: @escaping @Sendable () -> Date) {
    self.clock = clock
    self.date = date
  }

  /// The current date.
  public var now: Date { date() }

  /// Suspends for `duration`, or throws `CancellationError`.
  public func sleep(for duration: Duration) async throws {
    try await clock.sleep(for: duration.bounded)
  }

  /// Starts a time limit for `subject`, such as "The feed".
  package func deadline(_ limit: Duration, for subject: String) -> Deadline {
    let clock = clock
    return Deadline(limit, for: subject, on: clock, now: date)
  }

  /// Whether less than `lifetime` has passed since `date`. A date in the future is unreliable, so it is not recent.
  package func isRecent(_ date: Date, within lifetime: TimeInterval) -> Bool {
    now.isWithin(lifetime, after: date)
  }
}

extension Date {
  /// A date in the future is unreliable, since the clock has been set back, so nothing is within any time after it.
  func isWithin(_ interval: TimeInterval, after date: Date?) -> Bool {
    guard let age = date.map(timeIntervalSince) else { return false }
    return age >= 0 && age < interval
  }
}
