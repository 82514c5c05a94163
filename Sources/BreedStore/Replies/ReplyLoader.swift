import WebGroundwork

/// Loads one photo or one piece of JSON, and decides by its policy whether the cached reply is fresh, stale or gone.
///
/// It has two steps, ``cached()`` and ``download()``. A screen shows the result of each, and ``fetch()`` returns the
/// last.
package struct ReplyLoader<Value: Sendable>: Sendable {
  package typealias Fetched = BreedRepository.Fetched<Value>

  var resource: Resource
  let downloader: ReplyDownloader
  /// Makes the value of a body, or throws if the body is not what was wanted. The reply is nil for a stored body.
  var decode: @Sendable (Data, Reply?) throws -> Value
  /// Builds the request, and has the downloader send it.
  let transfer: @Sendable (Resource, @escaping ReplyDownloader.Check) async throws -> ReplyDownloader.Download
  /// Called with each value that is loaded, and with nil when it is gone.
  var onLoad: (@Sendable (Fetched?) async -> Void)?

  private var clock: WallClock { downloader.clock }

  /// Returns the stored value, fresh or stale. It is nil if the JSON was stored for another type.
  package func cached() async -> Fetched? { await value(of: stored()) }

  /// Returns the current value, from the network unless the stored one is fresh. If the failure means that the stored
  /// one is gone, it is removed.
  /// - Throws: A `BreedError`, or `CancellationError`.
  package func download() async throws -> Fetched {
    do {
      var resource = resource
      var fetched = try await download(resource)
      if fetched == nil {
        // The server confirmed JSON that was stored for another type, as by an earlier version of the app.
        resource.ignoresStored = true
        fetched = try await download(resource)
      }
      guard let fetched else { throw BreedError.cleared }
      await onLoad?(fetched)
      return fetched
    } catch let error as BreedError where isGone(after: error) {
      await onLoad?(nil)
      // In a task of its own, because a screen may close as soon as it has the refusal.
      await Task { try? await downloader.cache.removeReply(of: resource) }.value
      throw error
    }
  }

  package func isGone(after error: BreedError) -> Bool { resource.policy.isGone(after: error) }

  /// Returns the stored value if it is fresh, or else downloads it. If that fails, a stale value is better than none.
  /// - Throws: A `BreedError`, or `CancellationError`.
  package func fetch() async throws -> Fetched {
    try Task.checkCancellation()
    try downloader.pipeline.requireOpen()
    guard let stored = await stored() else { return try await download() }
    if resource.allowsUse(of: stored, on: clock), let cached = await value(of: stored) {
      if cached.isStale { Task { try await download() } }
      return cached
    }
    do {
      // After a write, the caller expects what was written, however long that takes.
      guard let wait = resource.policy.staleWait, !stored.isInvalidated else { return try await download() }
      return try await download(waitingAtMost: wait)
    } catch let error as BreedError where resource.policy.returnsStale(after: error) {
      guard var cached = await cached() else { throw error }
      if cached.isStale { cached.error = error }
      return cached
    }
  }

  /// After the wait, the download continues in the background.
  private func download(waitingAtMost wait: Duration) async throws -> Fetched {
    let deadline = clock.deadline(wait, for: "The revalidation")
    let revalidation = Task { try await download() }
    defer { if Task.isCancelled { revalidation.cancel() } }
    return try await deadline.enforce { try await revalidation.value }
  }

  /// Returns nil if the stored body is still current and does not decode.
  private func download(_ resource: Resource) async throws -> Fetched? {
    // The download decodes the reply to check it, and the caller that started it need not decode it again.
    let checked = Locked<Value?>(nil)
    let download = try await transfer(resource) { body, reply in
      let value = try decode(body, reply)
      checked.withLock { $0 = value }
    }
    guard let value = checked.value ?? (try? decode(download.reply.body, nil)) else { return nil }
    var fetched = Fetched(value, from: download.reply, of: resource, isStale: download.reply.isInvalidated)
    fetched.storageError = download.storageError
    return fetched
  }

  private func stored() async -> StoredReply? {
    guard downloader.pipeline.isOpen else { return nil }
    let stored = await downloader.stored(resource)
    return resource.generation.isCurrent ? stored : nil
  }

  private func value(of stored: StoredReply?) async -> Fetched? {
    guard let stored, let value = try? decode(stored.body, nil) else { return nil }
    let fetched = Fetched(value, from: stored, of: resource, isStale: !resource.isFresh(stored, on: clock))
    await onLoad?(fetched)
    return fetched
  }
}
