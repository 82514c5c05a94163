import Foundation

/// Tells work on a dispatch queue that the task waiting for it was cancelled.
package struct Cancellation: Sendable {
  fileprivate let flag = Locked(false)

  package init() {}

  package var isCancelled: Bool { flag.value }

  package func check() throws {
    if isCancelled { throw CancellationError() }
  }
}

/// Runs work that blocks or takes long on `queue`, so that it holds no thread of the cooperative pool. The caller waits
/// for the work to return, even when cancelled, and so never misses its result.
package func offload<Value: Sendable>(
  to queue: DispatchQueue = DispatchQueue(label: "Breeds.work"),
  _ work: @escaping @Sendable (Cancellation) throws -> Value
) async throws -> Value {
  let cancellation = Cancellation()
  return try await withTaskCancellationHandler {
    try await withCheckedThrowingContinuation { continuation in
      queue.async { continuation.resume(with: Result { try work(cancellation) }) }
    }
  } onCancel: {
    cancellation.flag.withLock { $0 = true }
  }
}
