import WebGroundwork

/// Derives one feed's state from the cache and the last sync's outcome, and sends it to the streams.
final class StatePublisher: CacheObserver {
  private struct Facts {
    /// The sequence number of the snapshot that `feed` came from; zero until the cache has been read.
    var sequence: Int = 0
    var feed: StoredFeed?
    /// Why the last read failed. `feed` is then the result of the last successful read.
    var readError: BreedError?
    var isSyncing: Bool = false
    var endedSyncCount: Int = 0
    /// The last sync's error, and the feed that was stored then. The error holds until some sync replaces that feed.
    var failure: (error: BreedError, stored: StoredFeed.Header?)?
    /// Repairs of the cache, and whether a successful sync has listed them among its warnings yet.
    var repairs: (reports: [String], areListed: Bool) = ([], false)
    var published: BreedState?
    /// The state for good, once the repository is closed.
    var finalState: BreedState?

    /// Nil for a seed. No sync stored the seed, so it must not clear a sync's error.
    var syncedHeader: StoredFeed.Header? { feed?.header.isSeed == false ? feed?.header : nil }

    var state: BreedState {
      if let finalState { return finalState }
      var catalog = feed?.catalog
      if !repairs.reports.isEmpty { catalog?.warnings.insert(contentsOf: repairs.reports, at: 0) }
      if isSyncing { return .loading(cached: catalog) }
      if let failure, failure.stored == syncedHeader { return .failed(failure.error, cached: catalog) }
      if let readError { return .failed(readError, cached: catalog) }
      guard let catalog else { return .idle }
      return catalog.breeds.isEmpty ? .empty(catalog) : .loaded(catalog)
    }

    mutating func apply(_ snapshot: FeedSnapshot, for owner: Owner) {
      guard snapshot.sequence > sequence else { return }
      sequence = snapshot.sequence
      readError = nil
      // An unchanged feed is kept, since its catalogue may have built a search index.
      let new = snapshot.feed?.header.isVisible(to: owner) == true ? snapshot.feed : nil
      if new?.header != feed?.header { feed = new }
    }
  }

  let source: URL
  private let onChange: @Sendable () -> Void
  private let owner: Owner
  private let facts = Locked(Facts())
  /// The streams have their own lock to avoid a deadlock: a task that is being cancelled removes its stream while other
  /// threads wait to resume that task.
  private let streams = Locked<[UUID: AsyncStream<BreedState>.Continuation]>([:])

  init(source: URL, owner: Owner, onChange: @escaping @Sendable () -> Void) {
    self.owner = owner
    self.onChange = onChange
    self.source = source
  }

  deinit {
    for stream in streams.value.values { stream.finish() }
  }

  var state: BreedState { facts.value.state }
  /// Whether the cache has been read, so that the state can be given from memory.
  var isRead: Bool { facts.value.sequence > 0 }
  var feed: StoredFeed? { facts.value.feed }
  var endedSyncCount: Int { facts.withLock { $0.endedSyncCount } }

  /// A stream of the current state and every later one, which keeps only the newest.
  func stream() -> AsyncStream<BreedState> {
    let (stream, continuation) = AsyncStream<BreedState>.makeStream(bufferingPolicy: .bufferingNewest(1))
    let id = UUID()
    continuation.onTermination = { [weak streams] _ in _ = streams?.withLock { $0.removeValue(forKey: id) } }
    facts.withLock { facts in
      streams.withLock { $0[id] = continuation }
      continuation.yield(facts.state)
    }
    return stream
  }

  func apply(_ snapshot: FeedSnapshot) {
    update { $0.apply(snapshot, for: owner) }
  }

  func cacheChanged(_ change: CacheChange) {
    switch change {
    case .saved(let snapshot) where snapshot.source == source:
      apply(snapshot)
    case .repaired(let kept, let sequence):
      apply(FeedSnapshot(source: source, feed: kept.first { $0.catalog.source == source }, sequence: sequence))
    case .removedAll(let sequence), .removedAccount(owner.account, let sequence):
      update { $0 = Facts(sequence: sequence, published: $0.published, finalState: $0.finalState) }
    case .removedReplies(owner.account):
      // A sync in flight will store nothing, and will not report its end.
      update { $0.isSyncing = false }
    case .saved, .removedAccount, .removedReplies, .invalidated, .removedPhotos:
      break
    }
  }

  func close(as state: BreedState) {
    update { $0.finalState = state }
  }

  func cacheFailed(with error: BreedError) {
    update { $0.readError = error }
  }

  func cacheWasRepaired(_ report: String) {
    update { $0.repairs = (($0.repairs.areListed ? [] : $0.repairs.reports) + [report], false) }
  }

  /// Ignored if the cache was cleared after the sync began. The same holds for ``syncEnded``.
  func setSyncing(_ isSyncing: Bool, since generation: CacheGeneration) {
    update { if generation.isCurrent { $0.isSyncing = isSyncing } }
  }

  /// Returns the resulting state. Streams receive it even if it is unchanged, since it is the result of a call.
  func syncEnded(saved: FeedSnapshot? = nil, error: BreedError? = nil, since generation: CacheGeneration) -> BreedState
  {
    let state = update { facts in
      guard generation.isCurrent else { return }
      if let saved { facts.apply(saved, for: owner) }
      facts.isSyncing = false
      facts.endedSyncCount += 1
      facts.failure = error.map { ($0, facts.syncedHeader) }
      if error == nil { facts.repairs = (facts.repairs.areListed ? [] : facts.repairs.reports, true) }
      facts.published = nil
    }
    return !generation.isCurrent ? .idle : state
  }

  @discardableResult
  private func update(_ change: (inout Facts) -> Void) -> BreedState {
    let (state, isNew) = facts.withLock { facts in
      change(&facts)
      let state = facts.state
      guard state != facts.published else { return (state, false) }
      facts.published = state
      for stream in streams.value.values { stream.yield(state) }
      return (state, true)
    }
    if isNew { onChange() }
    return state
  }
}
