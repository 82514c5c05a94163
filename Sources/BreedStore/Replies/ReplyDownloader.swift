import WebGroundwork

/// Downloads or revalidates a photo or an app's JSON, and stores the reply. Concurrent callers share one download.
///
/// `PhotoLoader` and `JSONLoader` decide when a download is needed, and what to return if it fails.
actor ReplyDownloader {
  /// A current reply.
  struct Download: Sendable {
    let reply: StoredReply
    /// The status that came with the body; nil if the body is the one that was stored.
    let status: Int?
    /// Why it could not be stored. A caller that only wants the bytes can ignore this.
    var storageError: BreedError?
  }

  /// Throws if a successful reply is not what was wanted. Such a reply is not stored.
  typealias Check = @Sendable (Reply) throws -> Void

  nonisolated let photoQueue = PhotoQueue()
  private let cache: CacheStore
  nonisolated let pipeline: RequestPipeline
  private let clock: WallClock
  private let limit: Int
  private let downloads = SharedWork<Resource, Download>()
  private nonisolated let hasAppliedLimit = Locked(false)

  /// `limit` is the most bytes to keep.
  init(cache: CacheStore, pipeline: RequestPipeline, clock: WallClock, limit: Int) {
    self.cache = cache
    self.pipeline = pipeline
    self.clock = clock
    self.limit = limit
  }

  /// Returns the stored reply, fresh or stale. A cache that cannot be read has none.
  nonisolated func stored(_ key: String) async -> StoredReply? {
    guard let reply = try? await cache.reply(for: key) else { return nil }
    // The app may have lowered the limit since the cache was filled.
    if !hasAppliedLimit.withLock({ exchange(&$0, with: true) }) { try? await cache.shrinkReplies(to: limit) }
    return reply
  }

  /// - Throws: A `BreedError`, or `CancellationError`.
  func download(_ resource: Resource, with request: Request, check: @escaping Check) async throws -> Download {
    try Task.checkCancellation()
    return try await downloads.join(resource, on: self) { try await self.run(resource, with: request, check: check) }
  }

  private func run(_ resource: Resource, with request: Request, check: Check) async throws -> Download {
    defer { downloads.close(resource) }
    try pipeline.requireOpen()
    // Another download may have finished since the caller read the cache.
    let stored = resource.ignoresStored ? nil : try? await cache.reply(for: resource.key, until: .now)
    if let stored, resource.isFresh(stored, on: clock) { return Download(reply: stored, status: nil) }

    var request = request
    request.validators = stored?.validators
    var (reply, requestedAt) = try await send(request, photoKey: resource.photoKey)
    try pipeline.requireOpen()
    let confirmed = reply.isNotModified ? stored : nil
    if let confirmed { reply = reply.updating(storedHeaders: confirmed.headers.fields) } else { try check(reply) }
    let body = confirmed?.body ?? (resource.isPhoto ? reply.body : reply.json)

    // A photo from release 1.2 has no stored headers, so only its lifetime shows that they limited it.
    let defaultLifetime = min(resource.defaultLifetime, confirmed?.freshness.lifetime ?? .infinity)
    let now = clock.now
    let freshness = Freshness(of: reply, defaultLifetime: defaultLifetime, now: now)
    let new = StoredReply(
      body: body, headers: StoredHeaders(of: reply, hiding: pipeline.credentials(of: request)),
      validators: Validators(of: reply, to: request),
      freshness: freshness ?? Freshness(date: now, lifetime: 0, staleWhileRevalidate: 0), receivedAt: now,
      requestedAt: requestedAt, endpoint: resource.endpoint)
    let mayStore = freshness != nil && (resource.isPhoto || !request.credentials.scrubber.matches(json: new.body))
    var storageError: BreedError?
    do {
      try await store(new, of: resource, over: stored, isConfirmed: confirmed != nil, mayStore: mayStore)
    } catch is CacheGeneration.Outdated {
      storageError = .cleared
    } catch let error as BreedError {
      storageError = error
    }
    return Download(
      reply: cache.checkingForWrites(new, of: resource), status: confirmed == nil ? reply.status : nil,
      storageError: storageError)
  }

  private func send(_ request: Request, photoKey: String?) async throws -> (reply: Reply, requestedAt: Date) {
    let sendNow: @Sendable () async throws -> (Reply, Date) = { [pipeline] in
      let requestedAt = Date()
      var request = request
      // Time in the queue does not count against the deadline.
      request.deadline = request.deadline.restarted()
      return (try await pipeline.send(request), requestedAt)
    }
    guard let photoKey else { return try await sendNow() }
    return try await photoQueue.withSlot(at: request.url, for: photoKey, sendNow)
  }

  private func store(
    _ new: StoredReply, of resource: Resource, over old: StoredReply?, isConfirmed: Bool, mayStore: Bool
  )
    async throws
  {
    guard mayStore, new.body.count <= limit else {
      try await cache.removeReply(of: resource)
      guard mayStore else { return }
      throw BreedError(.tooLarge, "It has \(new.body.count) bytes, and the cache may keep only \(limit).")
    }
    if isConfirmed, let old { return try await cache.renewReply(old, as: new, of: resource) }
    try await cache.saveReply(new, of: resource, over: old, limit: limit)
  }
}

extension BreedError {
  static let cleared: BreedError = BreedError(.cacheFailed, "The cache was cleared meanwhile.", isRetryable: true)
}
