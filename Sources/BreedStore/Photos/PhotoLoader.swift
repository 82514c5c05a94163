import BreedSupport

/// Gets photos from the cache or the network, by HTTP's rules of freshness.
actor PhotoLoader {
  struct Photo: Sendable {
    let data: Data
    /// Why it could not be kept. A caller who only wants to see the photo need not care.
    var storageError: BreedError?
    /// The revalidation of these stale bytes, if it is still under way.
    var revalidation: Promise<Photo>?
  }

  /// How long a stale photo waits for its revalidation.
  private static let revalidationWait: Duration = .seconds(1)

  private let access: CacheAccess
  private let pipeline: RequestPipeline
  private let clock: WallClock
  private let options: BreedRepository.Options
  private let loads = SharedWork<URL, Photo>()
  private var revalidations: [URL: Promise<Photo>] = [:]

  init(access: CacheAccess, pipeline: RequestPipeline, clock: WallClock, options: BreedRepository.Options) {
    self.access = access
    self.pipeline = pipeline
    self.clock = clock
    self.options = options
  }

  func load(_ url: URL) async throws -> Photo {
    try Task.checkCancellation()
    return try await loads.join(url, on: self) { try await self.resolve(url) }
  }

  /// Loads the photo and waits for any revalidation. Returns why the photo is not in the cache, if it is not.
  func prefetch(_ url: URL) async throws -> BreedError? {
    do {
      let photo = try await load(url)
      return try await (photo.revalidation?.value ?? photo).storageError
    } catch let error as BreedError {
      return error
    }
  }

  func cached(_ url: URL) async -> Data? {
    var access = access
    guard let photo = try? await access.read({ try PhotoTable($0).photo(at: url) }) else { return nil }
    await markAsUsed(url)
    return photo.data
  }

  func callerCount(for url: URL) -> Int { loads.callerCount(url) }

  private func resolve(_ url: URL) async throws -> Photo {
    defer { loads.close(url) }
    var access = access
    let cached = try? await access.read { try PhotoTable($0).photo(at: url) }
    try Task.checkCancellation()
    guard let cached else { return try await fetch(url, revalidating: nil, access: access) }
    var photo = Photo(data: cached.data)
    if !cached.freshness.isFresh(on: clock) {
      let wait = clock.deadline(Self.revalidationWait, for: "The photo")
      let revalidation = revalidations[url] ?? startRevalidating(cached, at: url, access: access)
      photo.revalidation = revalidation
      do {
        if !cached.freshness.allowsStaleUse(on: clock) {
          photo = try await wait.enforce { try await revalidation.value }
        }
      } catch let error as BreedError where error.reason == .timedOut {
        // The caller gets the cached bytes, and the revalidation goes on.
      }
    }
    await markAsUsed(url)
    return photo
  }

  /// The revalidation outlives its callers, and ends at the photo's deadline at the latest.
  private func startRevalidating(_ cached: StoredPhoto, at url: URL, access: CacheAccess) -> Promise<Photo> {
    let revalidation = Promise<Photo>()
    revalidations[url] = revalidation
    Task { await revalidation.resolve { try await self.revalidate(cached, at: url, access: access) } }
    return revalidation
  }

  /// Throws only if the photo is gone.
  private func revalidate(_ cached: StoredPhoto, at url: URL, access: CacheAccess) async throws -> Photo {
    defer { revalidations[url] = nil }
    do {
      return try await fetch(url, revalidating: cached, access: access)
    } catch let error as BreedError where error.reason == .notFound {
      _ = try await change(access) { try $0.remove(url) }
      throw error
    } catch {
      // Offline, or a sign-in page in the way: the stale photo is the best there is.
      return Photo(data: cached.data)
    }
  }

  private func fetch(_ url: URL, revalidating cached: StoredPhoto?, access: CacheAccess) async throws -> Photo {
    var request = Request(
      secrets: Secrets(in: url, apiKey: nil), accept: "image/*", sizeLimit: .photo, retry: .off,
      deadline: clock.deadline(options.timeout, for: "The photo"))
    request.validators = cached?.validators
    let reply = try await pipeline.send(request)
    let confirmed = reply.isNotModified ? cached : nil
    let data = confirmed?.data ?? reply.body
    guard ImageFormat.isImage(data) else {
      throw BreedError(.noPhoto, "What \(url.serverName ?? "the server") sent is not an image.")
    }
    guard let freshness = Freshness(of: reply, previous: confirmed?.freshness, now: clock.now) else {
      return Photo(data: data, storageError: cached == nil ? nil : try await change(access) { try $0.remove(url) })
    }
    let photo = StoredPhoto(
      data: data, validators: Validators(of: reply, to: request), freshness: freshness)
    let limit = options.photoCacheLimit
    return Photo(data: data, storageError: try await change(access) { try $0.save(photo, at: url, limit: limit) })
  }

  /// Also applies a limit that was lowered. Neither is worth waiting for a lock, or failing on a read-only cache.
  private func markAsUsed(_ url: URL) async {
    _ = try? await change(access.withoutWaiting) { [limit = options.photoCacheLimit] table in
      try table.markAsUsed(url)
      try table.shrink(to: limit)
    }
  }

  /// Returns the cache's error rather than throwing it.
  private func change(_ access: CacheAccess, _ body: @escaping @Sendable (PhotoTable) throws -> Void) async throws
    -> BreedError?
  {
    var access = access
    do {
      try await access.write { try body(PhotoTable($0)) }
      return nil
    } catch let error as BreedError {
      return error
    }
  }
}
