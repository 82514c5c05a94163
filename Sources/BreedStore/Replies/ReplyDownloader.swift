import WebGroundwork

/// Downloads or revalidates a photo or an app's JSON, and stores the reply. Concurrent callers share one download.
///
/// `ReplyLoader` decides when a download is needed, and what to return if it fails.
actor ReplyDownloader {
  /// A current reply.
  struct Download: Sendable {
    var reply: StoredReply
    /// Why it could not be stored. A caller that only wants the bytes can ignore this.
    var storageError: BreedError?
  }

  /// Throws if the body of a successful reply is not what was wanted. Such a reply is not stored.
  typealias Check = @Sendable (Data, Reply) throws -> Void

  /// Sends a request in place of the pipeline, as for a reply that is put together from pages.
  typealias Send = @Sendable (Request) async throws -> Reply

  nonisolated let photoQueue = PhotoQueue()
  nonisolated let cache: CacheStore
  nonisolated let pipeline: RequestPipeline
  nonisolated let clock: WallClock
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
  nonisolated func stored(_ resource: Resource) async -> StoredReply? {
    guard let reply = try? await cache.reply(of: resource) else { return nil }
    // The app may have lowered the limit since the cache was filled.
    if !hasAppliedLimit.withLock({ exchange(&$0, with: true) }) { try? await cache.shrinkReplies(to: limit) }
    return reply
  }

  /// - Throws: A `BreedError`, or `CancellationError`.
  func download(_ resource: Resource, with request: Request, by send: Send? = nil, check: @escaping Check) async throws
    -> Download
  {
    try Task.checkCancellation()
    // A read after a write joins no download from before it.
    var shared = resource
    shared.lastWrite = cache.invalidations.lastWrite(
      overlapping: Endpoint(url: request.url, scope: resource.owner.account.scope))
    return try await downloads.join(shared, on: self) { [shared] in
      try await self.run(shared, with: request, by: send, check: check)
    }
  }

  private func run(_ shared: Resource, with request: Request, by custom: Send?, check: Check) async throws -> Download {
    defer { downloads.close(shared) }
    try pipeline.requireOpen()
    var resource = shared
    resource.generation = await cache.noting(resource.generation)
    resource.lastWrite = cache.invalidations.count
    // Another download may have finished since the caller read the cache.
    let stored = resource.ignoresStored ? nil : try? await cache.reply(of: resource, until: .now)
    if let stored, resource.isFresh(stored, on: clock) { return Download(reply: stored) }

    var request = request
    request.validators = stored?.validators
    var (reply, requestedAt) = try await send(request, by: custom, photoKey: resource.photoKey)
    try pipeline.requireOpen()
    let policy = resource.policy
    let confirmed = reply.isNotModified ? stored : nil
    let body = confirmed?.body ?? (policy.isPhoto ? reply.body : reply.json)
    if let confirmed { reply = reply.updating(storedHeaders: confirmed.headers.fields) } else { try check(body, reply) }

    // A photo from release 1.2 has no stored headers, so only its lifetime shows that they limited it.
    let defaultLifetime = min(policy.defaultLifetime, confirmed?.freshness.lifetime ?? .infinity)
    let now = clock.now
    let freshness = Freshness(of: reply, defaultLifetime: defaultLifetime, now: now)
    let isPrivate = request.trace.value.hadCredentials || request.credentials.hasCredentials || reply.isPrivate
    let sharedKey = isPrivate ? nil : resource.sharedKey
    let new = StoredReply(
      key: sharedKey ?? resource.key, body: body,
      headers: StoredHeaders(
        of: reply, hiding: pipeline.credentials(of: request), keepsLocation: resource.keepsLocation),
      validators: Validators(of: reply, to: request),
      freshness: freshness ?? Freshness(date: now, lifetime: 0, staleWhileRevalidate: 0), receivedAt: now,
      requestedAt: requestedAt,
      endpoint: Endpoint(url: request.url, scope: sharedKey == nil ? resource.owner.account.scope : nil))
    let mayStore = freshness != nil && (policy.isPhoto || !request.credentials.scrubber.matches(json: new.body))
    return try await store(new, of: resource, over: stored, isConfirmed: confirmed != nil, mayStore: mayStore)
  }

  private func send(_ request: Request, by custom: Send?, photoKey: String?) async throws -> (
    reply: Reply, requestedAt: Date
  ) {
    let sendNow: @Sendable () async throws -> (Reply, Date) = { [pipeline] in
      let requestedAt = Date()
      var request = request
      // Time in the queue does not count against the deadline.
      request.deadline = request.deadline.restarted()
      return (try await (custom ?? pipeline.send)(request), requestedAt)
    }
    guard let photoKey else { return try await sendNow() }
    return try await photoQueue.withSlot(at: request.url, for: photoKey, sendNow)
  }

  private func store(
    _ new: StoredReply, of resource: Resource, over old: StoredReply?, isConfirmed: Bool, mayStore: Bool
  ) async throws -> Download {
    var download = Download(reply: new)
    do {
      if mayStore, new.body.count <= limit {
        download.reply.isInvalidated = try await cache.saveReply(
          new, of: resource, over: old, isConfirmed: isConfirmed, limit: limit)
      } else {
        try await cache.removeReply(of: resource)
        if mayStore {
          throw BreedError(.tooLarge, "It has \(new.body.count) bytes, and the cache may keep only \(limit).")
        }
      }
    } catch is CacheGeneration.Outdated {
      download.storageError = .cleared
    } catch let error as BreedError {
      download.storageError = error
    }
    if cache.hasWrite(overlapping: new.endpoint, since: resource) { download.reply.isInvalidated = true }
    return download
  }
}

extension BreedError {
  static let cleared: BreedError = BreedError(.cacheFailed, "The cache was cleared meanwhile.", isRetryable: true)
}
