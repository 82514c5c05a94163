import BreedSupport

/// Gets photos from the cache or the network, by HTTP's rules of freshness.
actor PhotoLoader {
  struct Photo: Sendable {
    let data: Data
    /// Why it could not be kept. A caller who only wants to see the photo need not care.
    var storageError: BreedError?
  }

  private let access: CacheAccess
  private let pipeline: RequestPipeline
  private let clock: WallClock
  private let options: BreedRepository.Options
  private let loads = SharedWork<URL, Photo>()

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

  func callerCount(for url: URL) -> Int { loads.callerCount(url) }

  private func resolve(_ url: URL) async throws -> Photo {
    defer { loads.close(url) }
    var access = access
    let cached = try? await access.read { try PhotoTable($0).photo(at: url) }
    try Task.checkCancellation()
    guard let cached else { return try await fetch(url, revalidating: nil, access: access) }
    if !clock.isRecent(cached.fetchedAt, within: cached.lifetime) {
      do {
        return try await fetch(url, revalidating: cached, access: access)
      } catch let error as BreedError where error.httpStatus == 404 || error.httpStatus == 410 {
        _ = try await change(access) { try $0.remove(url) }
        throw error
      } catch is BreedError {
        // Offline, or a sign-in page in the way: the stale photo is the best there is.
      }
    }
    // Recency is not worth waiting for a lock, nor failing on a read-only cache.
    access.patience = .zero
    try? await access.write { try PhotoTable($0).markAsUsed(url) }
    return Photo(data: cached.data)
  }

  private func fetch(_ url: URL, revalidating cached: StoredPhoto?, access: CacheAccess) async throws -> Photo {
    let reply = try await pipeline.send(
      RequestPipeline.Request(
        url: url, accept: "image/*", validators: cached?.validators ?? Validators(),
        sizeLimit: SizeLimit(subject: "photo", mebibytes: 20), retry: .off,
        deadline: clock.deadline(options.timeout, for: "The photo")))
    let confirmed = reply.isNotModified ? cached : nil
    guard confirmed != nil || ImageFormat.isImage(reply.body) else {
      throw BreedError(code: .noPhoto, message: "What \(url.serverName ?? "the server") sent is not an image.")
    }
    let rules = CacheControl(reply, now: clock.now)
    let photo = StoredPhoto(
      data: confirmed?.data ?? reply.body, validators: reply.validators(updating: confirmed?.validators),
      fetchedAt: clock.now, lifetime: rules.lifetime ?? confirmed?.lifetime ?? CacheControl.defaultLifetime)
    if rules.forbidsStorage {
      return Photo(
        data: photo.data, storageError: cached == nil ? nil : try await change(access) { try $0.remove(url) })
    }
    let limit = options.photoCacheLimit
    return Photo(data: photo.data, storageError: try await change(access) { try $0.save(photo, at: url, limit: limit) })
  }

  /// Returns the cache's error rather than throwing it.
  private func change(_ access: CacheAccess, _ body: @escaping @Sendable (PhotoTable) throws -> Void) async throws
    -> BreedError?
  {
    do {
      var access = access
      try await access.write { try body(PhotoTable($0)) }
      return nil
    } catch let error as BreedError {
      return error
    }
  }
}
