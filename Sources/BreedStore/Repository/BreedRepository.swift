import BreedSupport

/// One feed's breeds: fetched, cached, and offered as a state that a view can render.
///
/// ```swift
/// let repository = BreedRepository(world: .live())
/// let state = try await repository.sync(ifOlderThan: .seconds(3600))
/// ```
public actor BreedRepository {
  private let world: World
  private let feed: BreedFeed
  private let options: Options
  private let pipeline: RequestPipeline
  private let syncs = SharedWork<BreedFeed, BreedState>()
  /// Whether a read is waiting its turn on behalf of calls that were answered from memory.
  private var isRefreshQueued: Bool = false
  /// Each call starts from a copy, with all of the lock time-out before it.
  private nonisolated let access: CacheAccess
  nonisolated let publisher: StatePublisher
  nonisolated let photos: PhotoLoader

  /// Creates a repository. It reads and fetches nothing until it is asked for something.
  /// - Parameters:
  ///   - world: The session, URLs, clock and cache to use.
  ///   - feed: Which feed to read. Each feed has its own rows in the cache.
  ///   - options: Retries, the deadline, the photo cache's size, the user agent and a watcher of events.
  ///   - client: What sends requests, in place of a `URLSessionAPIClient` over the world's session.
  public init(world: World, feed: BreedFeed = .standard, options: Options = Options(), client: (any APIClient)? = nil) {
    self.world = world
    self.feed = feed
    self.options = options
    pipeline = RequestPipeline(
      client: client ?? URLSessionAPIClient(lazySession: world.lazySession), userAgent: options.userAgent,
      onEvent: options.onEvent)
    publisher = StatePublisher(source: feed.source(in: world.urls))
    access = CacheAccess(owner: .of(world.cache), patience: options.lockTimeout) { [weak publisher] report in
      publisher?.cacheWasRepaired(report)
      options.onEvent?(BreedEvent(kind: .repair, message: report))
    }
    photos = PhotoLoader(access: access, pipeline: pipeline, clock: world.clock, options: options)
    access.owner.add(publisher)
  }

  /// The cache that this repository uses. For a cache in memory, this is the only way to reach it.
  public nonisolated var cache: BreedCache { BreedCache(access) }

  /// Returns the current state, with anything that another process has written to the cache. It never fetches.
  ///
  /// Once the cache has been read, this does not wait for it: while it is busy or locked, the answer is from memory.
  public func state() async -> BreedState {
    guard publisher.isRead, access.owner.isBusy else { return await refresh() }
    if !isRefreshQueued {
      isRefreshQueued = true
      Task {
        await refresh()
        isRefreshQueued = false
      }
    }
    return publisher.state
  }

  /// Returns a stream of the current state and every later one. It never fetches.
  ///
  /// A slow reader skips to the newest state. The stream ends when the repository is released.
  ///
  /// ```swift
  /// for await state in await repository.states() { render(state) }
  /// ```
  public func states() async -> AsyncStream<BreedState> {
    // In a task of its own, so that a cancelled caller's stream does not start with a cache that was never read.
    _ = await Task { await state() }.value
    return publisher.stream()
  }

  /// Fetches the feed, stores what changed, and returns the resulting state: loaded, empty or failed.
  ///
  /// Overlapping calls share one request. A cancelled caller leaves at once; the last to leave cancels the request and
  /// restores the earlier state.
  /// - Parameter maximumAge: If the cache was synced less than this long ago, nothing is fetched.
  /// - Throws: `CancellationError`, and nothing else.
  @discardableResult
  public func sync(ifOlderThan maximumAge: Duration? = nil) async throws -> BreedState {
    try Task.checkCancellation()
    var access = access
    if let maximumAge, !syncs.isRunning(feed), try await isFresh(within: maximumAge, &access), !syncs.isRunning(feed) {
      return publisher.syncEnded(with: nil)
    }
    defer { if !syncs.isRunning(feed) { publisher.syncEntered(.resting) } }
    return try await syncs.join(feed, on: self) { [access] in try await self.runSync(access) }
  }

  /// Stores the feed in `file`, so that a first launch has breeds to show with no network.
  ///
  /// Call it at every launch. It does nothing once this feed has been synced, and a changed seed replaces an older one.
  /// A seed is never fresh, and its catalogue's `isSeed` is true.
  ///
  /// ```swift
  /// try await repository.seed(from: bundledFile)
  /// ```
  /// - Parameter file: A saved reply of the feed, or the output of `breeds list --json`.
  /// - Throws: A `BreedError` if the file is no usable feed or the cache cannot be written; or `CancellationError`.
  public func seed(from file: URL) async throws {
    guard file.isFileURL else { throw BreedError(.unreadableFile, "A seed must be a file, not a web link.") }
    var access = access
    try await readCache(&access)
    if let error = publisher.readError { throw error }
    let base = publisher.feed
    guard base?.header.isSeed != false else { return }
    let content = try await readSeed(.url(file), known: base?.content)
    guard content.version != base?.header.version else { return }
    var update = FeedUpdate(content, syncedAt: world.clock.now, base: base)
    update.isSeed = true
    try await access.saveFeed(update, at: publisher.source)
  }

  var syncCallerCount: Int { syncs.callerCount(feed) }

  private func runSync(_ access: CacheAccess) async throws -> BreedState {
    var access = access
    var failure: BreedError?
    do {
      try await fetchAndStore(&access)
    } catch let error as BreedError {
      failure = error
      try await readCache(&access)
    }
    try Task.checkCancellation()
    // Closed before the state goes out, so that a reader who reacts to it starts a new sync.
    syncs.close(feed)
    return publisher.syncEnded(with: failure)
  }

  private func fetchAndStore(_ access: inout CacheAccess) async throws {
    try await readCache(&access)
    try enter(.fetching)
    if let error = publisher.readError { throw error }
    let base = publisher.feed
    let requestedAt = Date()
    // A seed may be the feed's first page alone, so it must not pass for the last edition.
    let content = try await reader(of: feed, known: base?.header.isSeed == true ? nil : base?.content).read()
    try enter(.storing)
    var update = FeedUpdate(content, syncedAt: world.clock.now, requestedAt: requestedAt, base: base)
    update.needsCredentials = feed.secrets(in: world.urls).areInURL
    try await access.saveFeed(update, at: publisher.source)
  }

  private func reader(of feed: BreedFeed, known: FeedContent?) -> FeedReader {
    let deadline = world.clock.deadline(options.timeout, for: "The feed")
    var request = Request(
      secrets: feed.secrets(in: world.urls), accept: "application/json", sizeLimit: .feed, retry: options.retry,
      deadline: deadline)
    request.ignoresRateLimit = true
    return FeedReader(request, format: feed.format, known: known, pipeline: pipeline)
  }

  /// A saved reply needs the feed's format, and a listing needs none.
  private func readSeed(_ seed: BreedFeed, known: FeedContent?) async throws -> FeedContent {
    do {
      return try await reader(of: seed.reading(feed.format), known: known).read()
    } catch let error as BreedError {
      if feed.format != BreedFeed.Format(), let listing = try? await reader(of: seed, known: known).read() {
        return listing
      }
      throw error.reworded { "The seed cannot be used. \($0)" }
    }
  }

  /// A cancelled sync has no say in the state any more.
  private func enter(_ phase: StatePublisher.Phase) throws {
    try Task.checkCancellation()
    publisher.syncEntered(phase)
  }

  /// Whether the cache needs no sync. If so, this feed becomes the one that was synced last.
  private func isFresh(within maximumAge: Duration, _ access: inout CacheAccess) async throws -> Bool {
    // With the breeds in memory, nothing here is worth waiting for a lock.
    let mayWait = !publisher.isRead
    try await readCache(&access)
    guard publisher.readError == nil, let header = publisher.feed?.header, !header.isSeed,
      header.version.isCurrent(for: feed.format),
      world.clock.isRecent(header.syncedAt, within: maximumAge.timeInterval)
    else { return false }
    let source = publisher.source
    var marking = mayWait ? access : access.withoutWaiting
    if let latest = try? await marking.read({ try FeedTable.summaries(in: $0).first }), latest.source != source {
      try? await marking.write { try FeedTable($0, source: source).markAsLatest() }
    }
    try Task.checkCancellation()
    return true
  }

  @discardableResult
  private func refresh() async -> BreedState {
    var access = access
    do {
      try await readCache(&access)
      return publisher.state
    } catch {
      // Cancelled behind a lock, with nothing in memory. The cache may well be full, so this is not `.idle`.
      return .failed(
        BreedError(.cacheLocked, "The cache is locked by another process.", isRetryable: true), cached: nil)
    }
  }

  /// Brings the publisher up to date. What is in memory is good enough not to wait for a lock.
  /// - Throws: `CancellationError`, if the task is cancelled while it waits.
  private func readCache(_ access: inout CacheAccess) async throws {
    let isRead = publisher.isRead
    do {
      if isRead {
        var impatient = access.withoutWaiting
        try await impatient.loadFeed(at: publisher.source, known: publisher.feed)
      } else {
        try await access.loadFeed(at: publisher.source, known: nil)
      }
    } catch let error as BreedError {
      if !isRead || error.reason != .cacheLocked { publisher.cacheFailed(with: error) }
    }
  }
}
