/// Runs work with the task-local values that were set where it was made.
///
/// A test framework finds the running test through such a value, and Foundation calls a stub from threads that have none.
/// The values cannot be read, only inherited. So a task that has inherited them waits here, and starts each piece of work.
final class TaskContext: Sendable {
  private let starts: AsyncStream<@Sendable () -> Void>.Continuation

  init() {
    let (stream, starts) = AsyncStream<@Sendable () -> Void>.makeStream()
    self.starts = starts
    Task { for await start in stream { start() } }
  }

  deinit {
    starts.finish()
  }

  func run<Value: Sendable>(_ work: @escaping @Sendable () async throws -> Value) async throws -> Value {
    let task = await withCheckedContinuation { started in
      starts.yield { started.resume(returning: Task { try await work() }) }
    }
    return try await withTaskCancellationHandler {
      try await task.value
    } onCancel: {
      task.cancel()
    }
  }
}
