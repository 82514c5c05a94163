import BreedSupport

/// Works out one feed's state from what the cache announces and what its syncs do, and sends each change to the streams.
final class StatePublisher: Sendable {
  /// How far a sync has come.
  enum Phase {
    case resting
    case fetching
    /// Streams are not told of the commit here, but of the sync's end, which follows at once.
    case storing
  }

  private struct Facts {
    var isRead: Bool = false
    var feed: StoredFeed?
    /// Why the last read failed. `feed` is then what the one before it found.
    var readError: BreedError?
    var phase: Phase = .resting
    /// The last sync's error. It holds for as long as the cache has the edition that it had then.
    var failure: (error: BreedError, edition: StoredFeed.Header?)?
    /// Repairs of the cache, and whether a successful sync has listed them among its warnings yet.
    var repairs: (reports: [String], areListed: Bool) = ([], false)
    var published: BreedState?

    /// A seed is no edition, so storing one does not hide that a sync has failed.
    var syncedEdition: StoredFeed.Header? { feed?.header.isSeed == false ? feed?.header : nil }

    var state: BreedState {
      var catalog = feed?.catalog
      if !repairs.reports.isEmpty { catalog?.warnings.insert(contentsOf: repairs.reports, at: 0) }
      if phase != .resting { return .loading(cached: catalog) }
      if let failure, failure.edition == syncedEdition { return .failed(failure.error, cached: catalog) }
      if let readError { return .failed(readError, cached: catalog) }
      guard let catalog else { return .idle }
      return catalog.breeds.isEmpty ? .empty(catalog) : .loaded(catalog)
    }
  }

  let source: URL
  private let facts = Locked(Facts())
  /// Under a lock of their own: a task that is being cancelled removes its stream while others wait to resume it.
  private let streams = Locked<[UUID: AsyncStream<BreedState>.Continuation]>([:])

  init(source: URL) {
    self.source = source
  }

  deinit {
    for stream in streams.value.values { stream.finish() }
  }

  var state: BreedState { facts.value.state }
  /// Whether the cache has been read, so that the state can be given from memory.
  var isRead: Bool { facts.value.isRead }
  var feed: StoredFeed? { facts.value.feed }
  var readError: BreedError? { facts.value.readError }
  var streamCount: Int { streams.value.count }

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

  func cacheHolds(_ feed: StoredFeed?) {
    update { facts in
      facts.isRead = true
      facts.readError = nil
      // The same edition is not taken again, since its catalogue may have built a search index.
      if feed?.header != facts.feed?.header { facts.feed = feed }
    }
  }

  func cacheWasRemoved() {
    update { $0 = Facts(isRead: true, phase: $0.phase, published: $0.published) }
  }

  func cacheFailed(with error: BreedError) {
    update { $0.readError = error }
  }

  func cacheWasRepaired(_ report: String) {
    update { $0.repairs = (($0.repairs.areListed ? [] : $0.repairs.reports) + [report], false) }
  }

  func syncEntered(_ phase: Phase) {
    update { $0.phase = phase }
  }

  /// Returns the resulting state. Streams get it even if it is the same as before, since it answers a call.
  func syncEnded(with error: BreedError?) -> BreedState {
    update { facts in
      facts.phase = .resting
      facts.failure = error.map { ($0, facts.syncedEdition) }
      if error == nil { facts.repairs = (facts.repairs.areListed ? [] : facts.repairs.reports, true) }
      facts.published = nil
    }
  }

  @discardableResult
  private func update(_ change: (inout Facts) -> Void) -> BreedState {
    facts.withLock { facts in
      change(&facts)
      let state = facts.state
      guard facts.phase != .storing, state != facts.published else { return state }
      facts.published = state
      for stream in streams.value.values { stream.yield(state) }
      return state
    }
  }
}
