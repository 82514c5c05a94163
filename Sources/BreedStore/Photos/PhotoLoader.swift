import WebGroundwork

/// Loads photos from memory, the cache or the network. It decides when a cached photo will do.
package struct PhotoLoader: Sendable {
  /// How long a caller waits for a revalidation before it gets the stale photo.
  private static let staleWait: Duration = .seconds(1)

  private let json: JSONLoader
  private let feedSource: URL
  private let options: BreedRepository.Options
  private let memory = PhotoMemory()

  private var cache: CacheStore { json.cache }
  private var downloader: ReplyDownloader { json.downloader }
  private var clock: WallClock { json.backend.clock }

  init(json: JSONLoader, feedSource: URL, options: BreedRepository.Options) {
    self.json = json
    self.feedSource = feedSource
    self.options = options
    cache.add(memory)
  }

  package func source(at url: URL) -> PhotoSource {
    PhotoSource(link: url, identity: options.photoIdentity?(url) ?? url)
  }

  package func source(of breed: Breed) -> PhotoSource? {
    let link = breed.photoURL ?? options.photoLink?(breed)
    if breed.photoURL == nil, var source = PhotoSource(of: breed, inFeedAt: feedSource) {
      source.link = link
      return source
    }
    guard var source = link.map(source(at:)) else { return nil }
    if source.identity != breed.photoURL { source.breedKey = PhotoSource.breedKey(of: breed, inFeedAt: feedSource) }
    return source
  }

  /// The photo's place in the cache, in the cache's current generation.
  func resource(for source: PhotoSource) -> Resource {
    Resource(key: source.key, endpoint: nil, generation: cache.generation(of: .photos), photoKey: source.key)
  }

  /// A repository that has signed out gives its screens no photo.
  package var isOpen: Bool { (try? downloader.pipeline.requireOpen()) != nil }

  package func inMemory(_ source: PhotoSource) -> LoadedPhoto? { memory.photo(source) }

  /// Returns the cached photo, fresh or stale.
  package func cached(_ source: PhotoSource) async -> LoadedPhoto? {
    let resource = resource(for: source)
    return await stored(source, resource).map { LoadedPhoto($0, of: resource) }
  }

  /// Whether the photo needs no request. That counts as a use, so that a photo on screen is not the next to be evicted.
  package func useIfFresh(_ photo: LoadedPhoto) -> Bool {
    guard photo.generation.isCurrent, photo.freshness.isFresh(on: clock) else { return false }
    cache.markReplyAsUsed(photo.key)
    return true
  }

  /// Downloads or revalidates the photo, ahead of any prefetch. It throws on any failure, even if a stale copy exists.
  package func download(_ source: PhotoSource) async throws -> LoadedPhoto {
    let resource = resource(for: source)
    let image = try await downloader.photoQueue.prioritizing(resource.key) { try await download(source, resource) }
    return LoadedPhoto(image.reply, of: resource)
  }

  /// Returns the cached photo if it is fresh, and otherwise downloads it. A stale photo is better than none, so it is
  /// returned if its revalidation is slow or fails, unless the photo is gone.
  package func load(_ source: PhotoSource) async throws -> Data {
    try Task.checkCancellation()
    try downloader.pipeline.requireOpen()
    let resource = resource(for: source)
    return try await downloader.photoQueue.prioritizing(resource.key) { try await load(source, resource) }
  }

  private func load(_ source: PhotoSource, _ resource: Resource) async throws -> Data {
    guard let stored = await stored(source, resource) else { return try await download(source, resource).reply.body }
    guard !stored.freshness.isFresh(on: clock) else { return stored.body }

    let wait = clock.deadline(Self.staleWait, for: "The revalidation")
    let revalidation = Task { try await download(source, resource) }
    guard !stored.freshness.allowsStaleUse(on: clock) else { return stored.body }
    do {
      return try await wait.enforce { try await revalidation.value.reply.body }
    } catch let error as BreedError where error.reason != .notFound {
      return stored.body
    } catch {
      revalidation.cancel()
      throw error
    }
  }

  /// Brings the photo into the cache. Returns why it is not there, if it is not.
  func prefetch(_ source: PhotoSource, _ resource: Resource) async throws -> BreedError? {
    try Task.checkCancellation()
    do { try downloader.pipeline.requireOpen() } catch { return error }
    guard resource.generation.isCurrent else { return .cleared }
    let stored = await downloader.stored(resource.key)
    if stored != nil { await recordKey(of: source, resource) }
    if stored?.freshness.isFresh(on: clock) == true { return nil }
    do {
      return try await download(source, resource, keepsInMemory: false).storageError
    } catch let error as BreedError {
      return stored == nil || error.reason == .notFound ? error : nil
    }
  }

  private func stored(_ source: PhotoSource, _ resource: Resource) async -> StoredReply? {
    guard let stored = await downloader.stored(resource.key) else { return nil }
    memory.keep(LoadedPhoto(stored, of: resource), of: source)
    await recordKey(of: source, resource)
    return stored
  }

  private func download(_ source: PhotoSource, _ resource: Resource, keepsInMemory: Bool = true) async throws
    -> ReplyDownloader.Download
  {
    do {
      let image = try await PhotoDownload(source: source, resource: resource, json: json).run()
      if keepsInMemory { memory.keep(LoadedPhoto(image.reply, of: resource), of: source) }
      await recordKey(of: source, resource)
      return image
    } catch let error as BreedError where error.reason == .notFound {
      memory.remove(source)
      try? await cache.removeReply(of: resource)
      throw error
    }
  }

  private func recordKey(of source: PhotoSource, _ resource: Resource) async {
    guard let breedKey = source.breedKey else { return }
    try? await cache.recordPhotoKey(resource.key, for: breedKey, since: resource.generation)
  }
}
