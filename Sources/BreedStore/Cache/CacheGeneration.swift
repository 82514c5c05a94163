import WebGroundwork

/// Counts the times that a cache was emptied.
struct GenerationCounter: Sendable {
  fileprivate let count = Locked(0)

  var generation: CacheGeneration { CacheGeneration(count: count.value, counter: self) }

  func increment() {
    count.withLock { $0 += 1 }
  }
}

/// Taken as some work begins. Work that a removal has overtaken since may write nothing, or it would undo the removal.
struct CacheGeneration: Sendable {
  /// Thrown in place of such a write.
  struct Outdated: Error {}

  /// How many removals came before. Work is shared only between callers with the same count.
  let count: Int
  fileprivate let counter: GenerationCounter

  var isCurrent: Bool { counter.count.value == count }
}
