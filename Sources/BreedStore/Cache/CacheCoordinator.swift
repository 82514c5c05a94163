import WebGroundwork

/// Something that happened to a cache, which the repositories that share it need to know.
enum CacheChange: Sendable {
  case saved(FeedSnapshot)
  /// The file was corrupt, and only these feeds could be kept.
  case repaired(kept: [StoredFeed], sequence: Int)
  /// A write may have changed the replies that overlap this endpoint.
  case invalidated(Endpoint)
  case removedPhotos
  /// The account's JSON and private photos are gone, and its feeds stay.
  case removedReplies(Account)
  case removedAccount(Account, sequence: Int)
  case removedAll(sequence: Int)
}

protocol CacheObserver: AnyObject, Sendable {
  /// Called on the cache's queue.
  func cacheChanged(_ change: CacheChange)
}

/// Serializes access to one cache within this process: all operations run on its queue, one at a time.
///
/// An operation never waits for a lock on the queue: it fails at once, and ``CacheStore`` tries it again. So a lock that
/// another process holds delays only the callers who choose to wait for it.
final class CacheCoordinator: @unchecked Sendable {
  /// The result of an operation, and the report of any repair that it made.
  struct Outcome<Value: Sendable>: Sendable {
    let result: Result<Value, any Error>
    let repair: String?
  }

  private struct WeakCoordinator {
    weak var coordinator: CacheCoordinator?
  }

  private static let coordinators = Locked<[String: WeakCoordinator]>([:])

  /// The same for every coordinator of one folder, and unique for a cache in memory.
  let id: String
  let generations = CacheGeneration.Counter()
  let invalidations = InvalidationLog()
  let recentUses = RecentUses()
  private let queue = DispatchQueue(label: "Breeds.cache")
  private let file: CacheDatabase
  private let pendingCount = Locked(0)
  private let observers = WeakList<any CacheObserver>()
  private var sequence: Int = 0

  /// Returns the coordinator of that folder's cache, or of a new cache in memory.
  static func of(_ location: CacheLocation) -> CacheCoordinator {
    guard let directory = location.directoryURL.map(CacheDirectory.init) else {
      return CacheCoordinator(CacheDatabase(directory: nil), holding: location.contents)
    }
    let key = directory.resolvedPath
    return coordinators.withLock { coordinators in
      let coordinator =
        coordinators[key]?.coordinator
        ?? CacheCoordinator(
          CacheDatabase(directory: directory, predecessor: location.predecessorURL.map(CacheDirectory.init)), id: key)
      coordinators = coordinators.filter { $0.value.coordinator != nil }
      coordinators[key] = WeakCoordinator(coordinator: coordinator)
      return coordinator
    }
  }

  init(_ file: CacheDatabase, id: String = UUID().uuidString, holding catalog: BreedCatalog? = nil) {
    self.id = id
    self.file = file
    guard let catalog else { return }
    let update = FeedUpdate(FeedContent(breeds: catalog.breeds, warnings: []), syncedAt: catalog.syncedAt)
    queue.async { [self] in _ = try? self.file.write { try FeedTable($0, source: catalog.source).apply(update) } }
  }

  /// Whether a new operation would have to queue.
  var isBusy: Bool { pendingCount.value > 0 }

  /// Tells `observer` of each change from now on, for as long as it lives.
  func add(_ observer: any CacheObserver) {
    observers.add(observer)
  }

  /// Runs `operation`. If the file is corrupt, it replaces the file and runs the operation once more.
  ///
  /// A brief operation, such as the read of one reply, takes less time than a change of thread and back. So it runs on
  /// the current thread if the queue is idle. That is never the main thread, and holds at most one thread of the pool.
  @concurrent func attempt<Value: Sendable>(
    isBrief: Bool = false, _ operation: @escaping @Sendable (CacheDatabase, Cancellation) throws -> Value
  ) async throws -> Outcome<Value> {
    let isIdle = pendingCount.withLock { exchange(&$0, with: $0 + 1) } == 0
    defer { pendingCount.withLock { $0 -= 1 } }
    let work: @Sendable (Cancellation) -> Outcome<Value> = { [self] cancellation in
      var repair: String?
      let result = Result {
        do {
          return try operation(file, cancellation)
        } catch let error as SQLiteError where file.isCorrupt(judgingBy: error) {
          if let (report, kept) = try file.replace(after: error) {
            repair = report
            announce(.repaired(kept: kept, sequence: nextSequence()))
          }
          return try operation(file, cancellation)
        }
      }
      return Outcome(result: result.mapError(file.explain), repair: repair)
    }
    return isBrief && isIdle ? queue.sync { work(Cancellation()) } : try await offload(to: queue, work)
  }

  /// Numbers an operation's result, because results may reach a repository out of order.
  func nextSequence() -> Int {
    dispatchPrecondition(condition: .onQueue(queue))
    sequence += 1
    return sequence
  }

  func announce(_ change: CacheChange, except author: (any CacheObserver)? = nil) {
    dispatchPrecondition(condition: .onQueue(queue))
    for observer in observers.all where observer !== author { observer.cacheChanged(change) }
  }
}
