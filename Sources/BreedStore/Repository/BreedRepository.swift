import BreedSupport

/// One feed's breeds: fetched, cached, and offered as a state that a view can render.
public actor BreedRepository {
  private let world: World
  private let feed: BreedFeed
  private let options: Options
  private let pipeline: RequestPipeline
  private let syncs = SharedWork<BreedFeed, BreedState>()
  private let readers = Broadcast<BreedState>()
  /// The last sync's error. It holds for as long as the cache has the edition that it had then.
  private var failure: (error: BreedError, edition: FeedHeader?)?
  nonisolated let cache: FeedCache
  nonisolated let photos: PhotoLoader

  /// Creates a repository. It does no I/O until it is asked for something.
  /// - Parameters:
  ///   - world: The session, URLs, clock and cache to use.
  ///   - feed: Which feed to read. Each feed has its own rows in the cache.
  ///   - options: Retries, the deadline and the photo cache's size.
  ///   - client: What sends requests, in place of a `URLSessionAPIClient` over the world's session.
  public init(world: World, feed: BreedFeed = .standard, options: Options = Options(), client: (any APIClient)? = nil) {
    let store = CacheStore(location: world.cache, lockTimeout: options.lockTimeout)
    self.world = world
    self.feed = feed
    self.options = options
    pipeline = RequestPipeline(
      client: client, session: world.lazySession, userAgent: options.userAgent, onEvent: options.onEvent)
    cache = FeedCache(store: store, source: feed.source(in: world.urls))
    photos = PhotoLoader(store: store, pipeline: pipeline, clock: world.clock, options: options)
  }

  /// Returns the current state, with anything that another repository has written to the cache. It never fetches.
  public func state() async -> BreedState {
    // A running sync has just read the cache and may be writing it. There is no need to queue behind that.
    if !(syncs.isRunning(feed) && cache.snapshot.isRead) { try? await cache.refresh() }
    return publish()
  }

  /// Returns a stream of the current state and every later one. It never fetches.
  ///
  /// A slow reader skips to the newest state. The stream ends when the repository is released.
  public func states() async -> AsyncStream<BreedState> {
    readers.stream(startingWith: await state())
  }

  /// Fetches the feed, stores what changed, and returns the resulting state: loaded, empty or failed.
  ///
  /// Overlapping calls share one request. A cancelled caller leaves at once; the last to leave cancels the request and
  /// restores the earlier state.
  /// - Parameter maximumAge: If the cache was synced less than this long ago, nothing is fetched.
  /// - Throws: `CancellationError`, and nothing else.
  @discardableResult
  public func sync(ifOlderThan maximumAge: Duration? = nil) async throws -> BreedState {
    try await syncUnlessFresh(maximumAge).state
  }

  package func syncUnlessFresh(_ maximumAge: Duration?) async throws -> (state: BreedState, didFetch: Bool) {
    try Task.checkCancellation()
    if let maximumAge, !syncs.isRunning(feed) {
      try await cache.refresh()
      if isFresh(within: maximumAge) {
        try await cache.markAsLatest()
        if !syncs.isRunning(feed) {
          failure = nil
          return (publish(evenIfUnchanged: true), false)
        }
      }
    }
    defer { publish() }
    return (try await syncs.join(feed, on: self) { try await self.runSync() }, true)
  }

  var syncCallerCount: Int { syncs.callerCount(feed) }

  private func isFresh(within maximumAge: Duration) -> Bool {
    let snapshot = cache.snapshot
    guard snapshot.error == nil, let syncedAt = snapshot.feed?.header.syncedAt else { return false }
    return world.clock.isRecent(syncedAt, within: maximumAge.timeInterval)
  }

  private func runSync() async throws -> BreedState {
    var error: BreedError?
    do {
      try await cache.refresh()
      publish()
      try await fetchAndStore()
    } catch let thrown as BreedError {
      error = thrown
      try await cache.refresh()
    }
    try Task.checkCancellation()
    failure = error.map { ($0, cache.snapshot.feed?.header) }
    // Closed before the state goes out, so that a reader who reacts to it starts a new sync.
    syncs.close(feed)
    return publish()
  }

  private func fetchAndStore() async throws {
    let snapshot = cache.snapshot
    if let error = snapshot.error { throw error }
    // The system's date, since it orders this request among those of other processes.
    let requestedAt = Date()
    let deadline = world.clock.deadline(options.timeout, for: "The feed")
    let reader = FeedReader(feed, in: world.urls, pipeline: pipeline, retry: options.retry, deadline: deadline)
    let fetched = try await reader.read(
      known: snapshot.feed.map {
        FeedContent(breeds: $0.catalog.breeds, warnings: $0.header.warnings, version: $0.header.version)
      })
    try await cache.save(FeedUpdate(fetched, base: snapshot.feed, requestedAt: requestedAt, syncedAt: world.clock.now))
  }

  @discardableResult
  private func publish(evenIfUnchanged: Bool = false) -> BreedState {
    let state = currentState
    readers.send(state, evenIfUnchanged: evenIfUnchanged)
    return state
  }

  private var currentState: BreedState {
    let snapshot = cache.snapshot
    let catalog = snapshot.feed?.catalog
    if syncs.isRunning(feed) { return .loading(cached: catalog) }
    if let failure, failure.edition == snapshot.feed?.header { return .failed(failure.error, cached: catalog) }
    if let error = snapshot.error { return .failed(error, cached: catalog) }
    return catalog.map { $0.breeds.isEmpty ? .empty($0) : .loaded($0) } ?? .idle
  }
}
