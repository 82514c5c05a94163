import WebGroundwork

/// A time limit on the world's clock, which starts when the value is created.
package struct Deadline: Sendable {
  let now: @Sendable () -> Date
  private let limit: Duration
  /// When the limit is reached, counted from the creation of the first deadline.
  private var end: Duration
  /// What is being waited for, such as "The feed".
  private let subject: String
  private let elapsed: @Sendable () -> Duration
  private let sleepUntil: @Sendable (Duration) async throws -> Void

  package init(
    _ limit: Duration, for subject: String, on clock: some Clock<Duration>, now: @escaping @Sendable () -> Date
  ) {
    let start = clock.now
    self.limit = limit
    end = limit.bounded
    self.subject = subject
    self.now = now
    elapsed = { start.duration(to: clock.now) }
    sleepUntil = { try await clock.sleep(until: start.advanced(by: $0.bounded), tolerance: nil) }
  }

  /// Runs `work`. At the deadline it cancels the work and throws, without waiting for the work to notice.
  package func enforce<Value: Sendable>(_ work: @escaping @Sendable () async throws -> Value) async throws -> Value {
    let result = Promise<Value>()
    let worker = Task { await result.resolve(with: work) }
    let timer = Task {
      try await sleep()
      let message = "\(subject) did not arrive within the time limit of \(limit.inWords)."
      result.resolve(.failure(BreedError(.timedOut, message, isRetryable: true)))
    }
    defer {
      worker.cancel()
      timer.cancel()
    }
    return try await result.value
  }

  var remaining: Duration { end - elapsed() }

  /// A deadline on the same clock that is `wait` from now.
  func after(_ wait: Duration) -> Deadline {
    var later = self
    later.end = elapsed() + wait.bounded
    return later
  }

  /// The same limit, counted from now.
  package func restarted() -> Deadline { after(limit) }

  /// Suspends until the deadline.
  package func sleep() async throws {
    try await sleepUntil(end)
  }
}
