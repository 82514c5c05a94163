/// Successive waits on a clock, each counted from the end of the one before.
///
/// Fixed deadlines make one large step of a manual clock equal to many small ones, however late the waiting task runs.
struct Timeline: Sendable {
  private let sleepUntil: @Sendable (Duration) async throws -> Void
  private let elapsed: @Sendable () -> Duration
  private var position: Duration = .zero

  init(_ clock: some Clock<Duration>) {
    let start = clock.now
    sleepUntil = { try await clock.sleep(until: start.advanced(by: $0), tolerance: nil) }
    elapsed = { start.duration(to: clock.now) }
  }

  /// Waits for `duration`, or throws `URLError.timedOut` after `timeout` if that is shorter.
  mutating func wait(_ duration: Duration, timeout: Duration) async throws {
    guard duration > .zero else { return }
    position += min(duration, timeout)
    try await sleepUntil(position)
    if duration > timeout { throw URLError(.timedOut) }
  }

  /// Waits for `gate` to open, or throws `URLError.timedOut` after `timeout`.
  mutating func wait(for gate: Stubs.Gate, timeout: Duration) async throws {
    try await withThrowingTaskGroup(of: Void.self) { [sleepUntil, position] group in
      group.addTask { try await gate.wait() }
      group.addTask {
        try await sleepUntil(position + timeout)
        throw URLError(.timedOut)
      }
      defer { group.cancelAll() }
      try await group.next()
    }
    position = elapsed()
  }
}
