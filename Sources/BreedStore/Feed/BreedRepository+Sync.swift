import WebGroundwork

extension BreedRepository {
  /// What started a sync, which decides whether it respects the rate limit and the cached data.
  enum SyncMode: Sendable {
    /// Automatic, because the cache is stale. It respects `Retry-After`.
    case ifStale
    /// User-initiated, so it ignores `Retry-After`.
    case plain
    /// User-initiated, so it ignores `Retry-After`. It also sends no validators, and rewrites every row.
    case reload
  }

  struct SyncOutcome: Sendable {
    let mode: SyncMode
    let state: BreedState

    /// Whether a sync in this mode also does everything that one in the mode `wanted` would do.
    func satisfies(_ wanted: SyncMode) -> Bool {
      switch wanted {
      case .ifStale: true
      case .plain: mode != .ifStale || state.error?.reason != .rateLimited
      case .reload: mode == .reload
      }
    }
  }

  package nonisolated var isFeedOff: Bool { feed.isOff }

  /// Whether the feed is the sample one in an app with a backend of its own, which may have no use for it.
  package nonisolated var hasSampleFeedBesideBackend: Bool {
    options.baseURL != nil && source.origin == URLSet.sampleOrigin
  }

  /// Fetches the feed, stores what changed, and returns the resulting state: loaded, empty or failed.
  ///
  /// Overlapping calls share one request. A cancelled call throws at once. Cancelling the last one cancels the request
  /// and restores the earlier state. A sync that is in flight during ``BreedCache/removeAll()`` or ``signOut()`` stores
  /// nothing, and ends as idle.
  /// - Parameter maximumAge: If the cache was synced less than this long ago, nothing is fetched. With an age, nothing is
  ///   sent during a server's `Retry-After` either.
  /// - Throws: `CancellationError`, and nothing else.
  @discardableResult
  public func sync(ifOlderThan maximumAge: Duration? = nil) async throws -> BreedState {
    try Task.checkCancellation()
    do { try pipeline.requireOpen() } catch { return .failed(error, cached: nil) }
    guard !feed.isOff else { return publisher.state }
    let generation = generation
    guard let maximumAge else { return try await joinSync(.plain, since: generation) }
    // Another caller may start a sync while the cache is being read. This call then returns that sync's result.
    let endedCount = publisher.endedSyncCount
    if !syncs.isRunning(generation.count), try await isFresh(within: maximumAge, since: generation),
      !syncs.isRunning(generation.count)
    {
      return endedCount == publisher.endedSyncCount ? publisher.syncEnded(since: generation) : publisher.state
    }
    return try await joinSync(.ifStale, since: generation)
  }

  /// Syncs as if nothing were cached: it sends no validators, accepts a reply that removes most of the breeds, and
  /// rewrites every row. That repairs a row which was damaged on the disk. A failure still keeps the cache.
  /// - Throws: `CancellationError`, and nothing else.
  @discardableResult
  public func reload() async throws -> BreedState {
    try Task.checkCancellation()
    do { try pipeline.requireOpen() } catch { return .failed(error, cached: nil) }
    return feed.isOff ? publisher.state : try await joinSync(.reload, since: generation)
  }

  private func joinSync(_ mode: SyncMode, since generation: CacheGeneration) async throws -> BreedState {
    defer { if !syncs.isRunning(generation.count) { publisher.setSyncing(false, since: generation) } }
    while true {
      let outcome = try await syncs.join(generation.count, on: self) {
        SyncOutcome(mode: mode, state: try await self.runSync(mode, since: generation))
      }
      if outcome.satisfies(mode) { return outcome.state }
    }
  }

  /// Runs the four steps of a sync: load the cache, fetch the feed, save it, and publish the state.
  private func runSync(_ mode: SyncMode, since generation: CacheGeneration) async throws -> BreedState {
    var saved: FeedSnapshot?
    var failure: BreedError?
    do {
      let stored = try await load()
      try Task.checkCancellation()
      publisher.setSyncing(true, since: generation)
      let generation = await cacheStore.noting(generation)
      let update = try await fetch(mode, over: stored, since: generation)
      saved = try await cacheStore.saveFeed(update, at: publisher.source, since: generation, author: publisher)
    } catch let error where error is BreedError || error is CacheGeneration.Outdated {
      failure = error as? BreedError
      // Another process may have changed the cache meanwhile.
      if publisher.isRead { _ = try? await load() }
    }
    guard !Task.isCancelled else {
      // Every caller has been cancelled, but the streams must still receive a save that was committed.
      if let saved { publisher.apply(saved) }
      throw CancellationError()
    }
    // Closed before the state is published, so that a subscriber that reacts to it starts a new sync.
    syncs.close(generation.count)
    return publisher.syncEnded(saved: saved, error: failure, since: generation)
  }

  private func fetch(_ mode: SyncMode, over stored: StoredFeed?, since generation: CacheGeneration) async throws
    -> FeedUpdate
  {
    let requestedAt = Date()
    let substitute = world.substituteFeeds[publisher.source]
    let format = substitute == nil ? feed.format : BreedFeed.Format()
    var request = request(for: substitute.map { Credentials(in: $0, apiKey: nil) } ?? backend.feedCredentials)
    request.isCurrent = { generation.isCurrent }
    request.forbiddenMeansSignIn = backend.forbiddenMeansSignIn(at: request.url)
    request.ignoresRateLimit = mode != .ifStale
    // A seed may be the feed's first page alone, so an equal reply would not prove that the feed is unchanged.
    var known = mode == .reload || stored?.header.isSeed == true ? nil : stored?.content
    if stored?.header.owner?.language != options.language { known?.version.validators = nil }
    let content = try await FeedReader(request, format: format, stored: known, pipeline: pipeline).read()
    var update = FeedUpdate(content, syncedAt: world.clock.now, requestedAt: requestedAt, base: stored)
    update.owner = backend.owner
    update.needsCredentials = request.credentials.areInURL
    update.rewritesEveryRow = mode == .reload
    return update
  }

  func request(for credentials: Credentials) -> Request {
    Request(
      credentials: credentials, accept: "application/json", sizeLimit: .feed, retry: options.retry,
      deadline: world.clock.deadline(options.timeout, for: "The feed"))
  }

  /// Whether the cache is fresh. If so, it also marks this feed as the most recently synced one.
  private func isFresh(within maximumAge: Duration, since generation: CacheGeneration) async throws -> Bool {
    let deadline = lockDeadline
    let header = try? await load()?.header
    try Task.checkCancellation()
    guard let header, !header.isSeed, header.version.isCurrent(for: feed.format),
      header.owner?.language == options.language,
      world.clock.isRecent(header.syncedAt, within: maximumAge.timeInterval)
    else { return false }
    try? await cacheStore.markFeedAsLatest(publisher.source, since: generation, until: deadline)
    try Task.checkCancellation()
    return true
  }
}
