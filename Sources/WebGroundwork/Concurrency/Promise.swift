/// A result that is set once and awaited by any number of tasks. A waiting task throws at once when it is cancelled.
package final class Promise<Value: Sendable>: Sendable {
  private final class Ticket: Sendable {}

  private struct State {
    var result: Result<Value, any Error>?
    var waiters: [ObjectIdentifier: CheckedContinuation<Value, any Error>] = [:]
  }

  private let state = Locked(State())

  package init() {}

  /// Only the first result counts.
  package func resolve(_ result: Result<Value, any Error>) {
    let waiters = state.withLock { state in
      state.result = state.result ?? result
      defer { state.waiters = [:] }
      return state.waiters
    }
    for waiter in waiters.values { waiter.resume(with: result) }
  }

  package func resolve(with work: @Sendable () async throws -> Value) async {
    do { resolve(.success(try await work())) } catch { resolve(.failure(error)) }
  }

  package var value: Value {
    get async throws {
      let ticket = Ticket()
      return try await withTaskCancellationHandler {
        try await withCheckedThrowingContinuation { continuation in
          let known = state.withLock { state -> Result<Value, any Error>? in
            if Task.isCancelled { return .failure(CancellationError()) }
            if state.result == nil { state.waiters[ObjectIdentifier(ticket)] = continuation }
            return state.result
          }
          if let known { continuation.resume(with: known) }
        }
      } onCancel: {
        state.withLock { $0.waiters.removeValue(forKey: ObjectIdentifier(ticket)) }?
          .resume(throwing: CancellationError())
      }
    }
  }
}
