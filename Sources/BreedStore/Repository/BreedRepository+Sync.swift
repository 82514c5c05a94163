import WebGroundwork

extension BreedRepository {
  /// Who wants a sync, which decides how hard it tries.
  enum SyncMode: Sendable {
    /// The app, because the cache is old. It heeds a rate limit.
    case ifStale
    /// A person.
    case plain
    /// A person who distrusts the cache.
    case reload
  }

  struct SyncOutcome: Sendable {
    let mode: SyncMode
    let state: BreedState

    /// Whether a caller who joined this sync got all that a sync of its own would have given.
    func satisfies(_ wanted: SyncMode) -> Bool {
      switch wanted {
      case .ifStale: true
      case .plain: mode != .ifStale || state.error?.reason != .rateLimited
      case .reload: mode == .reload
      }
    }
  }

  /// Fetches the feed, stores what changed, and returns the resulting state: loaded, empty or failed.
  ///
  /// Overlapping calls share one request. A cancelled caller leaves at once; the last to leave cancels the request and
  /// restores the earlier state. A sync that is in flight during ``BreedCache/removeAll()`` or ``signOut()`` stores
  /// nothing, and ends as idle.
  /// - Parameter maximumAge: If the cache was synced less than this long ago, nothing is fetched. With an age, nothing is
  ///   sent during a server's `Retry-After` either.
  /// - Throws: `CancellationError`, and nothing else.
  @discardableResult
  public func sync(ifOlderThan maximumAge: Duration? = nil) async throws -> BreedState {
    try Task.checkCancellation()
    do { try pipeline.requireOpen() } catch { return .failed(error, cached: nil) }
    let generation = feedGeneration
    guard let maximumAge else { return try await joinSync(.plain, since: generation) }
    // Another caller may start a sync while the cache is being read, and then its result is the one to give.
    if !syncs.isRunning(generation.count), try await isFresh(within: maximumAge, since: generation),
      !syncs.isRunning(generation.count)
    {
      return publisher.syncEnded(since: generation)
    }
    return try await joinSync(.ifStale, since: generation)
  }

  /// Syncs as if nothing were cached: it sends no validators, believes a reply that removes most of the breeds, and writes
  /// every row anew. That mends a row which was damaged on the disk. A failure still keeps the cache.
  /// - Throws: `CancellationError`, and nothing else.
  @discardableResult
  public func reload() async throws -> BreedState {
    try Task.checkCancellation()
    do { try pipeline.requireOpen() } catch { return .failed(error, cached: nil) }
    return try await joinSync(.reload, since: feedGeneration)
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

  /// Load, fetch, save, publish.
  private func runSync(_ mode: SyncMode, since generation: CacheGeneration) async throws -> BreedState {
    var saved: FeedSnapshot?
    var failure: BreedError?
    do {
      let stored = try await load()
      try Task.checkCancellation()
      publisher.setSyncing(true, since: generation)
      let update = try await fetch(mode, over: stored, since: generation)
      saved = try await cacheStore.saveFeed(update, at: publisher.source, since: generation, author: publisher)
    } catch let error where error is BreedError || error is CacheGeneration.Outdated {
      failure = error as? BreedError
      // Another process may have changed the cache meanwhile.
      if publisher.isRead { _ = try? await load() }
    }
    guard !Task.isCancelled else {
      // The callers have left, but a commit that was made must still reach the streams.
      if let saved { publisher.take(saved) }
      throw CancellationError()
    }
    // Closed before the state goes out, so that a reader who reacts to it starts a new sync.
    syncs.close(generation.count)
    return publisher.syncEnded(saved: saved, error: failure, since: generation)
  }

  private func fetch(_ mode: SyncMode, over stored: StoredFeed?, since generation: CacheGeneration) async throws
    -> FeedUpdate
  {
    let requestedAt = Date()
    let substitute = world.substituteFeeds[publisher.source]
    let format = substitute == nil ? feed.format : BreedFeed.Format()
    var request = request(for: substitute.map { Credentials(in: $0, apiKey: nil) } ?? backend.credentials)
    request.isCurrent = { generation.isCurrent }
    request.ignoresRateLimit = mode != .ifStale
    // A seed may be the feed's first page alone, so an equal reply would not prove that the feed is unchanged.
    let known = mode == .reload || stored?.header.isSeed == true ? nil : stored?.content
    let content = try await FeedReader(request, format: format, stored: known, pipeline: pipeline).read()
    var update = FeedUpdate(content, syncedAt: world.clock.now, requestedAt: requestedAt, base: stored)
    update.needsCredentials = request.credentials.areInURL
    update.rewritesEveryRow = mode == .reload
    return update
  }

  func request(for credentials: Credentials) -> Request {
    Request(
      credentials: credentials, accept: "application/json", sizeLimit: .feed, retry: options.retry,
      deadline: world.clock.deadline(options.timeout, for: "The feed"))
  }

  /// Whether the cache needs no sync. If so, this feed becomes the one that was synced last.
  private func isFresh(within maximumAge: Duration, since generation: CacheGeneration) async throws -> Bool {
    let deadline = lockDeadline
    let header = try? await load()?.header
    try Task.checkCancellation()
    guard let header, !header.isSeed, header.version.isCurrent(for: feed.format),
      world.clock.isRecent(header.syncedAt, within: maximumAge.timeInterval)
    else { return false }
    try? await cacheStore.markFeedAsLatest(publisher.source, since: generation, until: deadline)
    try Task.checkCancellation()
    return true
  }
}
