/// Runs work with the task-local values that were set where it was made.
///
/// A test framework finds the running test through a task-local value, but Foundation calls a stub from threads that
/// have none. Such values can only be inherited, not copied. So this keeps a task that has inherited them, and starts
/// each piece of work from it.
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
