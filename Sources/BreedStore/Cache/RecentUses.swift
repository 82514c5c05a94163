import WebGroundwork

/// The keys of the stored replies that have been read since the last save. Recording each read on disk would cost a
/// transaction for every row that scrolls by, and the order of use matters only when a save has to evict something.
struct RecentUses: Sendable {
  private let times = Locked<[String: ContinuousClock.Instant]>([:])

  func add(_ key: String) {
    times.withLock { $0[key] = .now }
  }

  /// Returns the keys, most recently used last, and clears them.
  func take() -> [String] {
    times.withLock { exchange(&$0, with: [:]) }.sorted { $0.value < $1.value }.map(\.key)
  }
}
