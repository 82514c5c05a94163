import WebGroundwork

/// Loads photos from memory, the cache or the network. A download has two steps: resolve the link, then load the image.
package struct PhotoLoader: Sendable {
  /// The reply of `images/ID`.
  private struct Lookup: Decodable {
    let url: String
  }

  /// How long a caller waits for a revalidation before it gets the stale photo.
  private static let staleWait: Duration = .seconds(1)

  private let json: JSONLoader
  private let feedSource: URL
  private let identity: (@Sendable (URL) -> URL)?
  private let memory = PhotoMemory()

  private var cache: CacheStore { json.cache }
  private var downloader: ReplyDownloader { json.downloader }
  private var clock: WallClock { json.backend.clock }

  init(json: JSONLoader, feedSource: URL, options: BreedRepository.Options) {
    self.json = json
    self.feedSource = feedSource
    identity = options.photoIdentity
    cache.add(memory)
  }

  /// How often the photos have been removed.
  package var removalCount: Int { cache.generation(of: .photos).count }

  package func source(at url: URL) -> PhotoSource {
    var source = PhotoSource(link: url)
    source.identity = identity?(url) ?? url
    return source
  }

  package func source(of breed: Breed) -> PhotoSource? {
    guard let link = breed.photoURL else { return PhotoSource(of: breed, inFeedAt: feedSource) }
    var source = source(at: link)
    if source.identity != link { source.breedKey = PhotoSource.breedKey(of: breed, inFeedAt: feedSource) }
    return source
  }

  /// The photo's place in the cache, in the cache's current generation.
  func resource(for source: PhotoSource) -> Resource {
    Resource(key: source.key, endpoint: nil, generation: cache.generation(of: .photos), photoKey: source.key)
  }

  package func inMemory(_ source: PhotoSource) -> Data? { memory.photo(source) }

  package func cached(_ source: PhotoSource) async -> Data? {
    await stored(source, resource(for: source))?.body
  }

  /// Returns the cached photo if it is fresh, and otherwise downloads it. A stale photo is better than none, so it is
  /// returned if its revalidation is slow or fails, unless the photo is gone.
  package func load(_ source: PhotoSource) async throws -> Data {
    try Task.checkCancellation()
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
    memory.keep(stored.body, of: source, since: resource.generation)
    await recordKey(of: source, resource)
    return stored
  }

  private func download(_ source: PhotoSource, _ resource: Resource, keepsInMemory: Bool = true) async throws
    -> ReplyDownloader.Download
  {
    do {
      let link = source.isLookup ? try await lookUp(source.url, for: resource) : source.url
      let image = try await downloader.download(resource, with: json.backend.photoRequest(for: link), check: Self.check)
      if keepsInMemory { memory.keep(image.reply.body, of: source, since: resource.generation) }
      await recordKey(of: source, resource)
      return image
    } catch let error as BreedError where error.meansPhotoIsGone {
      if error.reason == .notFound {
        memory.remove(source)
        try? await cache.removeReply(of: resource)
      }
      // The photo may have moved, so its link is looked up again the next time.
      if source.isLookup { try? await cache.removeReply(of: json.resource(at: source.url, maxAge: nil)) }
      throw error
    }
  }

  private func lookUp(_ url: URL, for photo: Resource) async throws -> URL {
    let noLink = BreedError(.noPhoto, "\(url.serverName ?? "The server") gave no link to the photo.")
    do {
      var resource = json.resource(at: url, maxAge: .seconds(Int32.max))
      resource.photoKey = photo.key
      let lookup: Lookup = try await json.value(of: resource, at: url, retry: .off, decoder: JSONDecoder())
      guard !lookup.url.isEmpty, let link = URL(link: lookup.url, relativeTo: url), link.isWebLink else { throw noLink }
      return link
    } catch let error as BreedError where error.reason == .malformedFeed {
      throw noLink
    }
  }

  private func recordKey(of source: PhotoSource, _ resource: Resource) async {
    guard let breedKey = source.breedKey else { return }
    try? await cache.recordPhotoKey(resource.key, for: breedKey, since: resource.generation)
  }

  @Sendable private static func check(_ reply: Reply) throws {
    let server = reply.url?.serverName ?? "the server"
    guard ImageFormat.isImage(reply.body) else { throw BreedError(.noPhoto, "What \(server) sent is not an image.") }
    // The connection has already checked a stated length, unless that length counts compressed bytes.
    let isLengthChecked = reply.header("Content-Length") != nil && reply.header("Content-Encoding") == nil
    guard isLengthChecked || ImageEnd.isReached(in: reply.body) else { throw BreedError.connectionLost(to: server) }
  }
}

extension BreedError {
  /// Whether requesting the same photo again would fail in the same way. A bucket answers 403 for a missing file.
  package var meansPhotoIsGone: Bool { [.notFound, .noPhoto, .tooLarge].contains(reason) || httpStatus == 403 }

  package static func noPhoto(of breed: Breed) -> BreedError {
    BreedError(.noPhoto, "The feed has no photo of \(breed.name.excerpt()).")
  }
}
