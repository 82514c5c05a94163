import WebGroundwork

/// The way into a cache: values in, values out. Every call throws a `BreedError` or `CancellationError`.
struct CacheStore: Sendable {
  typealias LockDeadline = ContinuousClock.Instant

  static let standardLockTimeout: Duration = .seconds(10)

  let coordinator: CacheCoordinator
  var lockTimeout: Duration = standardLockTimeout
  let onRepair: @Sendable (String) -> Void

  /// Runs `body` on one consistent view. Returns nil, and creates nothing, if there is no cache yet.
  func read<Value: Sendable>(
    until deadline: LockDeadline? = nil, _ body: @escaping @Sendable (Database) throws -> Value?
  ) async throws -> Value? {
    try await perform(until: deadline) { file, _ in try file.read(body) }
  }

  /// Runs `body` in one transaction, which is rolled back if the task is cancelled before the commit.
  ///
  /// Another process's removal shows only in the missing file. So work that has read something from the cache passes
  /// false for `creates`.
  /// - Throws: Also `CacheGeneration.Outdated`.
  func write(
    since generation: CacheGeneration, creates: Bool, until deadline: LockDeadline? = nil,
    _ body: @escaping @Sendable (Database) throws -> Void
  ) async throws {
    try await perform(until: deadline) { file, cancellation in
      try file.requireNoRemoval(since: generation, needsFile: !creates)
      try file.write(unless: cancellation, body)
      try? file.compact(always: false)
    }
  }

  /// Reads a feed. Its breeds are taken from `known` if the cache still has the same ones.
  func loadFeed(at source: URL, known: StoredFeed?, until deadline: LockDeadline?) async throws -> FeedSnapshot {
    try await perform(until: deadline) { file, _ in
      let feed = try file.read { try FeedTable($0, source: source).load(known: known) }
      return FeedSnapshot(source: source, feed: feed, sequence: coordinator.nextSequence())
    }
  }

  /// Stores a feed, and announces the commit to every observer but its author.
  /// - Throws: Also `CacheGeneration.Outdated`.
  func saveFeed(_ update: FeedUpdate, at source: URL, since generation: CacheGeneration, author: any CacheObserver)
    async throws
    -> FeedSnapshot
  {
    try await perform { file, cancellation in
      try file.requireNoRemoval(since: generation, needsFile: update.base != nil)
      let feed = try file.write(unless: cancellation) { try FeedTable($0, source: source).apply(update) }
      let snapshot = FeedSnapshot(source: source, feed: feed, sequence: coordinator.nextSequence())
      coordinator.announce(.saved(snapshot), except: author)
      return snapshot
    }
  }

  /// Runs `operation`, and tries it again for as long as another process holds a lock, up to the deadline. That is on
  /// the system's clock, since the lock's holder runs on it, and is by default the lock time-out from now.
  func perform<Value: Sendable>(
    until deadline: LockDeadline? = nil, _ operation: @escaping @Sendable (CacheDatabase, Cancellation) throws -> Value
  ) async throws -> Value {
    let deadline = deadline ?? .now + lockTimeout
    while true {
      let outcome = try await coordinator.attempt(operation)
      if let repair = outcome.repair { onRepair(repair) }
      do {
        return try outcome.result.get()
      } catch let error as BreedError where error.reason == .cacheLocked && .now < deadline {
        // Waits of random length keep rivals out of step.
        try await Task.sleep(for: .milliseconds(Int.random(in: 2...20)))
      }
    }
  }
}

extension CacheDatabase {
  fileprivate func requireNoRemoval(since generation: CacheGeneration, needsFile: Bool) throws {
    if !generation.isCurrent { throw CacheGeneration.Outdated() }
    if needsFile, try !exists() { throw CacheGeneration.Outdated() }
  }
}
