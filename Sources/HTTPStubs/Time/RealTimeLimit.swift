/// Returns the result of `wait`, or nil if `limit` passes first on the system's clock, or the task is cancelled.
func withRealTimeLimit<Value: Sendable>(_ limit: Duration, _ wait: @escaping @Sendable () async throws -> Value) async
  -> Value?
{
  await withTaskGroup(of: Value?.self) { group in
    group.addTask { try? await wait() }
    group.addTask {
      try? await Task.sleep(for: min(limit, .seconds(1_000_000_000)))
      return nil
    }
    let first = await group.next() ?? nil
    group.cancelAll()
    // A result that came just as the time ran out is not lost.
    return await group.reduce(first) { $0 ?? $1 }
  }
}
