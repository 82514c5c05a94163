import WebGroundwork

/// Gets replies from the cache or the network, by HTTP's rules of freshness. Callers who want the same one share the work.
actor ReplyStore {
  struct Loaded: Sendable {
    let body: Data
    /// Why it could not be kept. A caller who only wants the bytes need not care.
    var storageError: BreedError?
    /// The revalidation of these stale bytes, if it is still under way.
    var revalidation: Promise<Loaded>?
  }

  /// One load. Two are equal if they can be shared.
  private struct Job: Hashable, Sendable {
    let resource: Resource
    let generation: CacheGeneration

    static func == (lhs: Job, rhs: Job) -> Bool {
      lhs.identity == rhs.identity
    }

    private var identity: (String, String, TimeInterval?, Bool, Int) {
      (resource.key, resource.purpose, resource.maxAge, resource.ignoresStored, generation.count)
    }

    func hash(into hasher: inout Hasher) { hasher.combine(resource.key) }
  }

  private let cache: CacheStore
  private let pipeline: RequestPipeline
  private let clock: WallClock
  private let limit: Int
  private let loads = SharedWork<Job, Loaded>()
  private var revalidations: [Job: Promise<Loaded>] = [:]
  private nonisolated let hasAppliedLimit = Locked(false)

  /// `limit` is the most bytes to keep.
  init(cache: CacheStore, pipeline: RequestPipeline, clock: WallClock, limit: Int) {
    self.cache = cache
    self.pipeline = pipeline
    self.clock = clock
    self.limit = limit
  }

  /// Most loads end at a fresh reply, and reading one costs less than the task that would share it.
  nonisolated func load(_ resource: Resource, since generation: CacheGeneration) async throws -> Loaded {
    try Task.checkCancellation()
    if hasAppliedLimit.value, let stored = await stored(for: resource),
      resource.freshness(of: stored).isFresh(on: clock)
    {
      return Loaded(body: stored.body)
    }
    return try await joinLoad(of: resource, since: generation)
  }

  func joinLoad(of resource: Resource, since generation: CacheGeneration) async throws -> Loaded {
    try Task.checkCancellation()
    let job = Job(resource: resource, generation: generation)
    return try await loads.join(job, on: self) { try await self.run(job) }
  }

  /// The stored reply, fresh or stale. A cache that cannot be read has none.
  nonisolated func stored(_ key: String) async -> StoredReply? {
    try? await cache.reply(for: key)
  }

  /// Removes a stored reply that has turned out to be useless.
  func forget(_ key: String, since generation: CacheGeneration) async {
    try? await cache.removeReply(for: key, since: generation)
  }

  private nonisolated func stored(for resource: Resource) async -> StoredReply? {
    resource.ignoresStored ? nil : await stored(resource.key)
  }

  private func run(_ job: Job) async throws -> Loaded {
    defer { loads.close(job) }
    let stored = await stored(for: job.resource)
    try Task.checkCancellation()
    guard let stored else { return try await fetch(job, revalidating: nil) }
    if !hasAppliedLimit.value { await applyLimit(job) }
    let freshness = job.resource.freshness(of: stored)
    guard !freshness.isFresh(on: clock) else { return Loaded(body: stored.body) }

    let wait = job.resource.staleWait.map { clock.deadline($0, for: "The revalidation") }
    let revalidation = revalidations[job] ?? startRevalidating(stored, for: job)
    let stale = Loaded(body: stored.body, revalidation: revalidation)
    guard !freshness.allowsStaleUse(on: clock) else { return stale }
    guard let wait else { return try await revalidation.value }
    do {
      return try await wait.enforce { try await revalidation.value }
    } catch let error as BreedError where error.reason == .timedOut {
      return stale
    }
  }

  /// The revalidation outlives its callers, and ends at its request's deadline at the latest.
  private func startRevalidating(_ stored: StoredReply, for job: Job) -> Promise<Loaded> {
    let revalidation = Promise<Loaded>()
    revalidations[job] = revalidation
    Task { await revalidation.resolve { try await self.revalidate(stored, for: job) } }
    return revalidation
  }

  private func revalidate(_ stored: StoredReply, for job: Job) async throws -> Loaded {
    defer { revalidations[job] = nil }
    do {
      return try await fetch(job, revalidating: stored)
    } catch let error as BreedError where error.reason == .notFound {
      _ = try await write { try await cache.removeReply(for: job.resource.key, since: job.generation) }
      throw error
    } catch let error as BreedError where job.resource.allowsStale(error) {
      return Loaded(body: stored.body)
    }
  }

  private func fetch(_ job: Job, revalidating stored: StoredReply?) async throws -> Loaded {
    let resource = job.resource
    var request = try await resource.request()
    request.validators = stored?.validators
    let reply = try await pipeline.send(request)
    let confirmed = reply.isNotModified ? stored : nil
    if confirmed == nil { try resource.check(reply) }
    let body = confirmed?.body ?? reply.body

    let freshness = Freshness(
      of: reply, previous: confirmed?.freshness, defaultLifetime: resource.defaultLifetime, now: clock.now)
    guard let freshness, body.count <= limit, resource.isPhoto || !request.credentials.scrubber.matches(json: body)
    else {
      let error =
        stored == nil ? nil : try await write { try await cache.removeReply(for: resource.key, since: job.generation) }
      return Loaded(body: body, storageError: freshness != nil && body.count > limit ? tooLargeToKeep(body) : error)
    }
    let new = StoredReply(body: body, validators: Validators(of: reply, to: request), freshness: freshness)
    let error = try await write {
      guard confirmed == nil else { return try await cache.renewReply(new, for: resource.key, since: job.generation) }
      try await cache.saveReply(
        new, for: resource.key, isPhoto: resource.isPhoto, limit: limit, since: job.generation, creates: stored == nil)
    }
    return Loaded(body: body, storageError: error)
  }

  private func tooLargeToKeep(_ body: Data) -> BreedError {
    BreedError(.tooLarge, "It has \(body.count) bytes, and the cache may keep only \(limit).")
  }

  /// An app may have lowered the limit since the cache was filled. That is not worth waiting for a lock.
  private func applyLimit(_ job: Job) async {
    hasAppliedLimit.withLock { $0 = true }
    try? await cache.shrinkReplies(to: limit)
  }

  /// Returns the cache's error rather than throwing it.
  private func write(_ change: () async throws -> Void) async throws -> BreedError? {
    do {
      try await change()
      return nil
    } catch is CacheGeneration.Outdated {
      return .cleared
    } catch let error as BreedError {
      return error
    }
  }
}

extension BreedError {
  static let cleared: BreedError = BreedError(.cacheFailed, "The cache was cleared meanwhile.", isRetryable: true)
}
