import BreedSupport

/// Gets photos from the cache or the network, by HTTP's rules of freshness.
actor PhotoLoader {
  struct Photo: Sendable {
    let data: Data
    /// Why it could not be kept. A caller who only wants to see the photo need not care.
    var storageError: BreedError?
  }

  private let store: CacheStore
  private let client: any APIClient
  private let clock: WallClock
  private let options: BreedRepository.Options
  private let loads = SharedWork<URL, Photo>()

  init(store: CacheStore, client: any APIClient, clock: WallClock, options: BreedRepository.Options) {
    self.store = store
    self.client = client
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
    let cached = try? await store.perform { try $0.read { try PhotoTable($0).photo(at: url) } }
    try Task.checkCancellation()
    guard let cached else { return try await fetch(url, revalidating: nil) }
    if !clock.isRecent(cached.fetchedAt, within: cached.lifetime) {
      do {
        return try await fetch(url, revalidating: cached)
      } catch let error as BreedError where error.httpStatus == 404 || error.httpStatus == 410 {
        _ = try await change { try $0.remove(url) }
        throw error
      } catch is BreedError {
        // Offline, or a sign-in page in the way: the stale photo is the best there is.
      }
    }
    // Recency is not worth waiting for a lock, nor failing on a read-only cache.
    try? await store.perform { try $0.write(waitsForLock: false) { try PhotoTable($0).markAsUsed(url) } }
    return Photo(data: cached.data)
  }

  private func fetch(_ url: URL, revalidating cached: StoredPhoto?) async throws -> Photo {
    var request = URLRequest(url: url)
    request.setValue("image/*", forHTTPHeaderField: "Accept")
    cached?.validators.add(to: &request)
    let (body, response) = try await clock.startStopwatch().run(until: options.timeout, subject: "The photo") {
      [request, client, log = ActivityLog(options.log)] in try await log.load(request, with: client, within: .photo)
    }
    let confirmed = response.statusCode == 304 ? cached : nil
    guard confirmed != nil || response.isSuccess else {
      throw BreedError(response: response, body: body, now: clock.now)
    }
    guard confirmed != nil || ImageFormat.isImage(body) else {
      throw BreedError(code: .noPhoto, message: "What \(url.serverName ?? "the server") sent is not an image.")
    }
    let rules = CacheControl(response, now: clock.now)
    let photo = StoredPhoto(
      data: confirmed?.data ?? body, validators: Validators(response, previous: confirmed?.validators),
      fetchedAt: clock.now, lifetime: rules.lifetime ?? confirmed?.lifetime ?? CacheControl.defaultLifetime)
    if rules.forbidsStorage {
      return Photo(data: photo.data, storageError: cached == nil ? nil : try await change { try $0.remove(url) })
    }
    let limit = options.photoCacheLimit
    return Photo(data: photo.data, storageError: try await change { try $0.save(photo, at: url, limit: limit) })
  }

  /// Returns the cache's error rather than throwing it.
  private func change(_ body: @escaping @Sendable (PhotoTable) throws -> Void) async throws -> BreedError? {
    do {
      try await store.perform { try $0.write { try body(PhotoTable($0)) } }
      return nil
    } catch let error as BreedError {
      return error
    }
  }
}
