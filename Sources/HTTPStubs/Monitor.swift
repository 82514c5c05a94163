/// State behind a lock, with a way to await a condition on it.
final class Monitor<State>: @unchecked Sendable {
  private final class Waiter: @unchecked Sendable {
    /// Returns the action that resumes the waiter, once the state satisfies it.
    var attempt: (inout State) -> (() -> Void)? = { _ in nil }
    var cancel: () -> Void = {}
  }

  private let lock = NSLock()
  private var state: State
  private var waiters: [Waiter] = []

  init(_ state: State) {
    self.state = state
  }

  /// Runs `body` on the state, then resumes the waiters that it satisfied, oldest first.
  @discardableResult
  func update<Result>(_ body: (inout State) -> Result) -> Result {
    var resumptions: [() -> Void] = []
    let result = lock.withLock {
      let result = body(&state)
      waiters.removeAll { waiter in
        guard let resume = waiter.attempt(&state) else { return false }
        resumptions.append(resume)
        return true
      }
      return result
    }
    // Resuming takes the task's own lock, which a task being cancelled holds while it waits for ours.
    for resume in resumptions { resume() }
    return result
  }

  func read<Result>(_ body: (State) -> Result) -> Result {
    lock.withLock { body(state) }
  }

  /// Suspends until `probe` returns a value. Throws only on cancellation.
  func wait<Result: Sendable>(for probe: @escaping @Sendable (inout State) -> Result?) async throws -> Result {
    let waiter = Waiter()
    return try await withTaskCancellationHandler {
      try await withCheckedThrowingContinuation { continuation in
        let isCancelled = update { _ in
          guard !Task.isCancelled else { return true }
          waiter.attempt = { state in probe(&state).map { result in { continuation.resume(returning: result) } } }
          waiter.cancel = { continuation.resume(throwing: CancellationError()) }
          waiters.append(waiter)
          return false
        }
        if isCancelled { continuation.resume(throwing: CancellationError()) }
      }
    } onCancel: {
      let removed = lock.withLock { waiters.firstIndex { $0 === waiter }.map { waiters.remove(at: $0) } }
      removed?.cancel()
    }
  }

  func wait(until condition: @escaping @Sendable (State) -> Bool) async throws {
    try await wait(for: { condition($0) ? () : nil })
  }
}
