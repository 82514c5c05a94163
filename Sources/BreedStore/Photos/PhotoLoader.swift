import WebGroundwork

/// Says what is particular to photos, and leaves the rest to the reply store.
package struct PhotoLoader: Sendable {
  /// The reply of `images/ID`.
  private struct Lookup: Decodable {
    let url: String
  }

  private let backend: Backend
  private let cache: CacheStore
  private let feedSource: URL
  private let identity: (@Sendable (URL) -> URL)?
  private let memory = PhotoMemory()

  init(backend: Backend, cache: CacheStore, feedSource: URL, identity: (@Sendable (URL) -> URL)?) {
    self.backend = backend
    self.cache = cache
    self.feedSource = feedSource
    self.identity = identity
    cache.add(memory)
  }

  var generation: CacheGeneration { cache.generation(of: .photos) }

  /// How often the photos have been removed.
  package var removalCount: Int { generation.count }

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

  package func inMemory(_ source: PhotoSource) -> Data? { memory.photo(source) }

  package func cached(_ source: PhotoSource) async -> Data? {
    let generation = generation
    guard let data = await backend.replies.stored(source.key)?.body else { return nil }
    memory.keep(data, of: source, since: generation)
    return data
  }

  package func load(_ source: PhotoSource) async throws -> Data {
    let generation = generation
    let data = try await load(source, since: generation).body
    memory.keep(data, of: source, since: generation)
    return data
  }

  /// Loads the photo and waits for any revalidation. Returns why the photo is not in the cache, if it is not.
  func prefetch(_ source: PhotoSource, since generation: CacheGeneration) async throws -> BreedError? {
    guard generation.isCurrent else { return .cleared }
    do {
      let photo = try await load(source, since: generation)
      return try await (photo.revalidation?.value ?? photo).storageError
    } catch let error as BreedError {
      return error
    }
  }

  func resource(for source: PhotoSource, since generation: CacheGeneration) -> Resource {
    // Whatever went wrong, an old photo is better than none. It is not retried, as a list would ask again anyway. The
    // feed's secrets are never sent with it, but its link may repeat them.
    Resource(
      key: source.key, isPhoto: true, defaultLifetime: 86_400, staleWait: .seconds(1), allowsStale: { _ in true },
      request: {
        let link = source.isLookup ? try await lookUp(source.url, since: generation) : source.url
        return Request(
          credentials: Credentials(in: link, apiKey: nil).alsoHiding(backend.credentials), accept: "image/*",
          sizeLimit: .photo,
          retry: .off, deadline: backend.clock.deadline(backend.timeout, for: "The photo"))
      }, check: Self.check)
  }

  private func load(_ source: PhotoSource, since generation: CacheGeneration) async throws -> ReplyStore.Loaded {
    do {
      let photo = try await backend.replies.load(resource(for: source, since: generation), since: generation)
      if let breedKey = source.breedKey {
        try? await cache.recordPhotoKey(source.key, for: breedKey, since: generation)
      }
      return photo
    } catch let error as BreedError where error.meansPhotoIsGone {
      memory.remove(source)
      // The photo may have moved, so its link is looked up again the next time.
      if source.isLookup { await backend.replies.forget(backend.key(for: source.url), since: generation) }
      throw error
    }
  }

  private func lookUp(_ url: URL, since generation: CacheGeneration) async throws -> URL {
    let noLink = BreedError(.noPhoto, "\(url.serverName ?? "The server") gave no link to the photo.")
    do {
      let lookup: Lookup = try await backend.value(
        at: url, maxAge: .seconds(Int32.max), retry: .off, decoder: JSONDecoder(), since: generation)
      guard !lookup.url.isEmpty, let link = URL(link: lookup.url, relativeTo: url), link.isWebLink else { throw noLink }
      return link
    } catch let error as BreedError where error.reason == .malformedFeed {
      throw noLink
    }
  }

  @Sendable private static func check(_ reply: Reply) throws {
    let server = reply.url?.serverName ?? "the server"
    guard ImageFormat.isImage(reply.body) else { throw BreedError(.noPhoto, "What \(server) sent is not an image.") }
    // The connection has checked a stated length. One that counts packed bytes says nothing of the unpacked ones.
    let isLengthChecked = reply.header("Content-Length") != nil && reply.header("Content-Encoding") == nil
    guard isLengthChecked || ImageEnd.isReached(in: reply.body) else { throw BreedError.connectionLost(to: server) }
  }
}

extension BreedError {
  /// Whether asking for the same photo again would fail in the same way. A bucket answers 403 for a missing file.
  package var meansPhotoIsGone: Bool { [.notFound, .noPhoto, .tooLarge].contains(reason) || httpStatus == 403 }

  package static func noPhoto(of breed: Breed) -> BreedError {
    BreedError(.noPhoto, "The feed has no photo of \(breed.name.excerpt()).")
  }
}
