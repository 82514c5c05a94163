import BreedSupport

/// The world's clock, as seen from the moment at which some work began.
package struct Stopwatch: Sendable {
  package let now: @Sendable () -> Date
  let elapsed: @Sendable () -> Duration
  let sleepUntil: @Sendable (Duration) async throws -> Void

  package init(_ clock: some Clock<Duration>, now: @escaping @Sendable () -> Date) {
    let start = clock.now
    self.now = now
    elapsed = { start.duration(to: clock.now) }
    sleepUntil = { try await clock.sleep(until: start.advanced(by: $0.bounded), tolerance: nil) }
  }

  /// Runs `work`, or throws a time-out once the watch shows `deadline`, without waiting for `work` to notice.
  package func run<Value: Sendable>(
    until deadline: Duration, subject: String, _ work: @escaping @Sendable () async throws -> Value
  ) async throws -> Value {
    let result = Promise<Value>()
    let worker = Task { await result.resolve(with: work) }
    let timer = Task {
      try await sleepUntil(deadline)
      let message = "\(subject) did not arrive within the time limit of \(deadline.inWords)."
      result.resolve(.failure(BreedError(code: .timeout, message: message, isRetryable: true)))
    }
    defer {
      worker.cancel()
      timer.cancel()
    }
    return try await result.value
  }
}
