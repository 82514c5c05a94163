import WebGroundwork

/// Fetches and caches one feed's breeds, and publishes them as a state that a view can render.
///
/// ```swift
/// let repository = BreedRepository(world: .live())
/// let state = try await repository.sync(ifOlderThan: .seconds(3600))
/// ```
public actor BreedRepository {
  let world: World
  let feed: BreedFeed
  nonisolated let options: Options
  nonisolated let pipeline: RequestPipeline
  nonisolated let cacheStore: CacheStore
  nonisolated let publisher: StatePublisher
  nonisolated let backend: Backend
  nonisolated let downloader: ReplyDownloader
  package nonisolated let photos: Photos
  package nonisolated let accountData: AccountData
  package nonisolated let records: RecordStore
  nonisolated let relay: ChangeRelay
  /// Its world, its cache and the folder of its own data. Repositories that share none of them are not one app's.
  nonisolated let places: Set<String>
  /// In-flight syncs, keyed by the cache's generation, so that no caller joins one from before a removal.
  let syncs = SharedWork<Int, SyncOutcome>()
  /// Whether a background read of the cache is queued for calls that were answered from memory.
  private var isRefreshQueued: Bool = false

  /// Creates a repository. It reads and fetches nothing until it is asked for something.
  /// - Parameters:
  ///   - world: The session, URLs, clock and cache to use.
  ///   - feed: Which feed to read. Each feed has its own rows in the cache.
  ///   - options: Retries, the deadline, the cache's size, authorization, headers and an event handler.
  ///   - client: What sends requests, in place of a `URLSessionAPIClient` over the world's session.
  public init(world: World, feed: BreedFeed = .standard, options: Options = Options(), client: (any APIClient)? = nil) {
    self.world = world
    self.feed = feed
    self.options = options
    backend = Backend(world: world, feed: feed, options: options)
    relay = ChangeRelay(for: backend.account)
    publisher = StatePublisher(source: feed.source(in: world.urls), owner: backend.owner) { [relay] in
      relay.announce(.state)
    }
    cacheStore = CacheStore(world.cache, lockTimeout: options.lockTimeout, clock: world.clock) {
      [weak publisher] report in
      publisher?.cacheWasRepaired(report)
      options.onEvent?(BreedEvent(kind: .repair, message: report))
    }
    accountData = AccountData(
      of: backend.account, at: world.userData, cacheFolder: world.cache.directoryURL,
      keyDigest: backend.keyDigest(in: world),
      formerAccounts: FormerAccount.all(for: backend, world: world, feed: feed, options: options)
    ) { options.onEvent?(BreedEvent(kind: .repair, message: $0)) }
    records = RecordStore(
      of: accountData, cacheID: cacheStore.id, cacheFolder: world.cache.directoryURL, clock: world.clock)
    places = Set(
      [world.id, cacheStore.id, world.userData?.directoryURL.map { CacheDirectory($0).resolvedPath }].compactMap { $0 })
    let usesSessionCookies = world.usesSessionCookies(for: backend.account)
    pipeline = RequestPipeline(
      client: client ?? URLSessionAPIClient(lazySession: { world.session }), backendOrigin: backend.account.origin,
      cookieJar: usesSessionCookies ? nil : AccountCookies(of: accountData, in: world, places: places),
      headers: ["User-Agent": options.userAgent, "Accept-Language": options.language].compactMapValues { $0 },
      reachability: Reachability { [relay] in relay.announce(.state) }, onEvent: options.onEvent)
    downloader = ReplyDownloader(
      cache: cacheStore, pipeline: pipeline, clock: world.clock, limit: options.photoCacheLimit)
    photos = Photos(backend: backend, downloader: downloader, feedSource: publisher.source, options: options)
    // The state is cleared before the models hear of it.
    cacheStore.add(publisher)
    cacheStore.add(relay)
    records.register()
    storeKeySpellings()
    if feed.isOff { publisher.close(as: .empty(BreedCatalog(breeds: [], source: source, syncedAt: clock.now))) }
    watchForSignOut()
    registerAccount()
  }

  /// The cache that this repository uses. For a cache in memory, this is the only way to reach it.
  public nonisolated var cache: BreedCache { BreedCache(cacheStore) }

  package nonisolated var source: URL { publisher.source }

  package nonisolated var reachability: Reachability.State { pipeline.reachability.state }

  /// False once it has signed out.
  package nonisolated var isOpen: Bool { pipeline.isOpen }

  package nonisolated var clock: WallClock { backend.clock }

  /// The state as it is in memory, which is never older than one that a stream or a sync gave.
  package nonisolated var latestState: BreedState { publisher.state }

  /// Tells `observer` of each change from now on. It is held weakly.
  package nonisolated func add(_ observer: any RepositoryObserver) { relay.observers.add(observer) }

  /// Returns the current state, with anything that another process has written to the cache. It never fetches.
  ///
  /// Once the cache has been read, this does not wait for it: while it is busy or locked, the answer is from memory.
  public func state() async -> BreedState {
    accountData.lookForSignOut()
    guard publisher.isRead, cacheStore.isBusy else { return await refresh() }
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
    // A separate task reads the cache even if the caller is cancelled, so that the stream starts with the cached state.
    _ = await Task { await state() }.value
    return publisher.stream()
  }

  nonisolated var generation: CacheGeneration { cacheStore.generation(of: .account(backend.account)) }

  /// Once the breeds are in memory, reads do not wait for another process's lock.
  var lockDeadline: CacheStore.LockDeadline? { publisher.isRead ? .now : nil }

  /// Reads the stored feed and publishes it. If the cache is locked, it returns the feed that is in memory.
  /// - Throws: A `BreedError`, or `CancellationError`.
  func load() async throws -> StoredFeed? {
    do {
      publisher.apply(try await cacheStore.loadFeed(at: publisher.source, known: publisher.feed, until: lockDeadline))
    } catch let error as BreedError {
      if publisher.isRead, error.reason == .cacheLocked { return publisher.feed }
      publisher.cacheFailed(with: error)
      throw error
    }
    return publisher.feed
  }

  @discardableResult
  private func refresh() async -> BreedState {
    do {
      _ = try await load()
    } catch is CancellationError {
      // Cancelled while waiting for a lock, with nothing in memory. The cache may have breeds, so `.idle` would be
      // wrong.
      let error = BreedError(.cacheLocked, "The cache is locked by another process.", isRetryable: true)
      return .failed(error, cached: nil)
    } catch {
      // The state has the error.
    }
    return publisher.state
  }
}
