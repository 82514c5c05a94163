import WebGroundwork

/// The stored replies that have been read since the last save. Writing each read down would cost a transaction for every
/// row that scrolls by, and the order matters only when a save has to make room.
struct RecentUses: Sendable {
  private let times = Locked<[String: ContinuousClock.Instant]>([:])

  func add(_ key: String) {
    times.withLock { $0[key] = .now }
  }

  /// Returns the keys, the last used last, and forgets them.
  func take() -> [String] {
    times.withLock { exchange(&$0, with: [:]) }.sorted { $0.value < $1.value }.map(\.key)
  }
}
