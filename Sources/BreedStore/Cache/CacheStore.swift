import WebGroundwork

/// The cache's interface: async methods that take and return values, and throw a `BreedError` or `CancellationError`.
///
/// The methods are in the extensions for feeds, replies, invalidation and removal. This file has the transactions that they share,
/// which code outside `Cache/` does not call.
struct CacheStore: Sendable {
  /// On the system's clock, because the process that holds the lock does not run on the world's.
  typealias LockDeadline = ContinuousClock.Instant

  static let standardLockTimeout: Duration = .seconds(10)

  let coordinator: CacheCoordinator
  var lockTimeout: Duration = standardLockTimeout
  var clock: WallClock = .system
  let onRepair: @Sendable (String) -> Void

  var id: String { coordinator.id }

  /// Whether a new operation would have to wait for another one in this process.
  var isBusy: Bool { coordinator.isBusy }

  /// Tells `observer` of every change that this process makes to the cache. The observer is held weakly.
  func add(_ observer: any CacheObserver) { coordinator.add(observer) }

  /// Take this when work begins, and pass it to the write that stores the work's result.
  func generation(of parts: CacheGeneration.Part...) -> CacheGeneration {
    CacheGeneration(of: parts, counter: coordinator.generations)
  }

  /// Runs `body` in a read transaction. Returns nil, and creates nothing, if there is no cache yet.
  func read<Value: Sendable>(
    until deadline: LockDeadline? = nil, _ body: @escaping @Sendable (Database) throws -> Value?
  ) async throws -> Value? {
    try await perform(until: deadline) { file, _ in try file.read(body) }
  }

  /// Runs `body` in a write transaction, which is rolled back if the task is cancelled before the commit.
  ///
  /// Work that has already read from the cache passes false for `creates`, so that a cache which another process has
  /// deleted is not recreated.
  /// - Throws: Also `CacheGeneration.Outdated`.
  func write(
    since generation: CacheGeneration, creates: Bool, until deadline: LockDeadline? = nil,
    _ body: @escaping @Sendable (Database) throws -> Void
  ) async throws {
    try await perform(until: deadline) { file, cancellation in
      try file.requireNoRemoval(since: generation, needsFile: !creates)
      try file.write(unless: cancellation, body)
    }
  }

  /// Runs `operation`, and retries it while another process holds a lock. The default deadline is `lockTimeout` from now.
  func perform<Value: Sendable>(
    until deadline: LockDeadline? = nil, isBrief: Bool = false,
    _ operation: @escaping @Sendable (CacheDatabase, Cancellation) throws -> Value
  ) async throws -> Value {
    let deadline = deadline ?? .now + lockTimeout
    while true {
      let outcome = try await coordinator.attempt(isBrief: isBrief, operation)
      if let repair = outcome.repair { onRepair(repair) }
      do {
        return try outcome.result.get()
      } catch let error as BreedError where error.reason == .cacheLocked && .now < deadline {
        // The wait is random, so that competing processes do not keep retrying at the same moment.
        try await Task.sleep(for: .milliseconds(Int.random(in: 2...20)))
      }
    }
  }
}

extension CacheStore {
  init(
    _ location: CacheLocation, lockTimeout: Duration = standardLockTimeout, clock: WallClock = .system,
    onRepair: @escaping @Sendable (String) -> Void
  ) {
    self.init(coordinator: .of(location), lockTimeout: lockTimeout, clock: clock, onRepair: onRepair)
  }
}

extension CacheDatabase {
  func requireNoRemoval(since generation: CacheGeneration, needsFile: Bool) throws {
    guard generation.isCurrent else { throw CacheGeneration.Outdated() }
    if needsFile || generation.stored?.file != nil, try !exists() { throw CacheGeneration.Outdated() }
  }
}

extension Database {
  /// Checks for a removal by another process. Call it in the transaction that saves.
  func requireNoRemoval(since generation: CacheGeneration) throws {
    guard let counts = generation.stored else { return }
    if try ChangeTable(self).hasRemoval(of: generation.parts, since: counts) { throw CacheGeneration.Outdated() }
  }
}
