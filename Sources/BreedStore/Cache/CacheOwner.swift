import BreedSupport

/// The one owner of a cache in this process. It runs operations on its queue, one at a time, and announces what they
/// find and commit.
///
/// An operation never waits for a lock on the queue: it fails at once, and ``CacheAccess`` tries it again. So a lock
/// that another process holds delays only the callers who choose to wait for it.
final class CacheOwner: @unchecked Sendable {
  /// What an operation came to, and any repair that it had to make on the way.
  struct Outcome<Value: Sendable>: Sendable {
    let result: Result<Value, any Error>
    let repair: String?
  }

  private struct Weak<Object: AnyObject> {
    weak var object: Object?
  }

  private static let owners = Locked<[String: Weak<CacheOwner>]>([:])

  private let queue = DispatchQueue(label: "Breeds.cache")
  private let file: CacheFile
  private let pendingCount = Locked(0)
  private let observers = Locked<[Weak<StatePublisher>]>([])

  /// Returns the owner of that folder's cache, or a new cache in memory.
  static func of(_ location: CacheLocation) -> CacheOwner {
    guard let directory = location.directoryURL.map(CacheDirectory.init) else {
      return CacheOwner(CacheFile(directory: nil), holding: location.contents)
    }
    let key = directory.resolvedPath
    return owners.withLock { owners in
      let owner = owners[key]?.object ?? CacheOwner(CacheFile(directory: directory))
      owners = owners.filter { $0.value.object != nil }
      owners[key] = Weak(object: owner)
      return owner
    }
  }

  init(_ file: CacheFile, holding catalog: BreedCatalog? = nil) {
    self.file = file
    guard let catalog else { return }
    let update = FeedUpdate(FeedContent(breeds: catalog.breeds, warnings: []), syncedAt: catalog.syncedAt)
    queue.async { [self] in _ = try? self.file.write { try FeedTable($0, source: catalog.source).apply(update) } }
  }

  /// Whether a new operation would have to queue.
  var isBusy: Bool { pendingCount.value > 0 }

  /// Tells `observer` of its feed from now on, for as long as it lives.
  func add(_ observer: StatePublisher) {
    observers.withLock { $0 = $0.filter { $0.object != nil } + [Weak(object: observer)] }
  }

  /// Runs `operation` once, and once more on a new file if it meets corruption.
  func attempt<Value: Sendable>(_ operation: @escaping @Sendable (CacheFile, Cancellation) throws -> Value) async throws
    -> Outcome<Value>
  {
    pendingCount.withLock { $0 += 1 }
    defer { pendingCount.withLock { $0 -= 1 } }
    return try await offload(to: queue) { [self] cancellation in
      var repair: String?
      let result = Result {
        do {
          return try operation(file, cancellation)
        } catch let error as SQLiteError where file.isCorrupt(judgingBy: error) {
          repair = try file.replace(after: error)
          announceEveryFeed()
          return try operation(file, cancellation)
        }
      }
      return Outcome(result: result.mapError(file.explain), repair: repair)
    }
  }

  /// Call it from an operation, so that an older announcement never follows a newer one.
  func announce(_ feed: StoredFeed?, at source: URL) {
    for observer in currentObservers where observer.source == source { observer.cacheHolds(feed) }
  }

  /// Call it from an operation.
  func announceRemoval() {
    for observer in currentObservers { observer.cacheWasRemoved() }
  }

  private var currentObservers: [StatePublisher] { observers.value.compactMap(\.object) }

  private func announceEveryFeed() {
    for source in Set(currentObservers.map(\.source)) {
      announce(try? file.read { try FeedTable($0, source: source).load() }, at: source)
    }
  }
}

/// One caller's use of a cache. Its waits for a lock can be cancelled, and take at most the lock time-out in all.
struct CacheAccess: Sendable {
  static let standardLockTimeout: Duration = .seconds(10)

  let owner: CacheOwner
  /// How much longer this caller will wait for locks.
  var patience: Duration = standardLockTimeout
  let onRepair: @Sendable (String) -> Void

  /// The same access, for work that is not worth waiting for a lock.
  var withoutWaiting: CacheAccess { CacheAccess(owner: owner, patience: .zero, onRepair: onRepair) }

  /// Runs `body` on one consistent view. Returns nil, and creates nothing, if there is no cache yet.
  mutating func read<Value: Sendable>(_ body: @escaping @Sendable (Database) throws -> Value?) async throws -> Value? {
    try await perform { file, _ in try file.read(body) }
  }

  /// Runs `body` in one transaction, which is rolled back if the task is cancelled before the commit.
  mutating func write(_ body: @escaping @Sendable (Database) throws -> Void) async throws {
    try await perform { file, cancellation in
      try file.write(unless: cancellation, body)
      try? file.compact(always: false)
    }
  }

  /// Reads a feed and announces it. Its breeds are taken from `known` if they are the same edition.
  mutating func loadFeed(at source: URL, known: StoredFeed?) async throws {
    try await perform { [owner] file, _ in
      owner.announce(try file.read { try FeedTable($0, source: source).load(known: known) }, at: source)
    }
  }

  /// Stores a feed and announces the commit, whether or not the caller is still there to hear of it.
  mutating func saveFeed(_ update: FeedUpdate, at source: URL) async throws {
    try await perform { [owner] file, cancellation in
      owner.announce(
        try file.write(unless: cancellation) { try FeedTable($0, source: source).apply(update) }, at: source)
    }
  }

  /// - Throws: A `BreedError`, or `CancellationError`.
  mutating func perform<Value: Sendable>(_ operation: @escaping @Sendable (CacheFile, Cancellation) throws -> Value)
    async throws -> Value
  {
    while true {
      let start = ContinuousClock.now
      let outcome = try await owner.attempt(operation)
      if let repair = outcome.repair { onRepair(repair) }
      do {
        return try outcome.result.get()
      } catch let error as BreedError where error.reason == .cacheLocked && patience > .zero {
        // On the system's clock, since the lock's holder runs on it. Waits of random length keep rivals out of step.
        try await Task.sleep(for: min(.milliseconds(Int.random(in: 2...20)), patience))
        patience -= .now - start
      }
    }
  }
}
