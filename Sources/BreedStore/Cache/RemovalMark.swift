import WebGroundwork

/// Counts the times that a cache was emptied.
struct RemovalCounter: Sendable {
  fileprivate let count = Locked(0)

  var mark: RemovalMark { RemovalMark(count: count.value, counter: self) }

  func increment() {
    count.withLock { $0 += 1 }
  }
}

/// Taken as some work begins. Work that a removal has overtaken since may write nothing, or it would undo the removal.
struct RemovalMark: Sendable {
  /// Thrown in place of such a write.
  struct Overtaken: Error {}

  /// How many removals came before. Work is shared only between callers with the same count.
  let count: Int
  fileprivate let counter: RemovalCounter

  var isOvertaken: Bool { counter.count.value != count }
}
