import WebGroundwork

/// A photo's bytes, and what decides whether they are still fresh.
package typealias LoadedPhoto = BreedRepository.Fetched<Data>

/// One repository's photos: where each comes from, the loader for it, and those that are in memory.
package struct Photos: Sendable {
  private let backend: Backend
  private let downloader: ReplyDownloader
  private let feedSource: URL
  private let options: BreedRepository.Options
  private let memory = PhotoMemory()

  private var cache: CacheStore { downloader.cache }

  init(backend: Backend, downloader: ReplyDownloader, feedSource: URL, options: BreedRepository.Options) {
    self.backend = backend
    self.downloader = downloader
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
    if source.identity != breed.photoURL {
      source.breedKey = PhotoSource.breedKeys(of: breed, inFeedAt: feedSource).first
    }
    return source
  }

  /// Nil if the photo's link has to be looked up.
  package func endpoint(of source: PhotoSource) -> Endpoint? {
    source.link.map { Endpoint(url: $0, scope: backend.account.scope) }
  }

  package func inMemory(_ source: PhotoSource) -> LoadedPhoto? {
    downloader.pipeline.isOpen ? memory.photo(source) : nil
  }

  /// Whether a photo that was loaded earlier still needs no request. That counts as a use, so that a photo on screen is
  /// not the next to be evicted.
  package func useIfFresh(_ photo: LoadedPhoto) -> Bool {
    guard photo.resource.generation.isCurrent, photo.resource.isFresh(photo.reply, on: backend.clock),
      !cache.hasWrite(overlapping: photo.endpoint, since: photo.resource)
    else { return false }
    cache.markReplyAsUsed(photo.reply.key)
    return true
  }

  /// Stores an image that the person has uploaded as the account's own photo at the server's link.
  func keep(_ bytes: Data, asPhotoAt link: URL) async {
    guard ImageFormat.isImage(bytes) else { return }
    let (loader, now) = (loader(for: source(at: link)), backend.clock.now)
    var resource = loader.resource
    resource.generation = await cache.noting(resource.generation)
    let reply = StoredReply(
      key: resource.key, body: bytes, headers: StoredHeaders(text: ""), validators: nil,
      freshness: Freshness(date: now, lifetime: resource.policy.defaultLifetime, staleWhileRevalidate: 0),
      receivedAt: now,
      requestedAt: Date(), endpoint: Endpoint(url: link, scope: backend.account.scope))
    guard downloader.pipeline.isOpen, bytes.count <= options.photoCacheLimit else { return }
    _ = try? await cache.saveReply(reply, of: resource, over: nil, isConfirmed: false, limit: options.photoCacheLimit)
    _ = await loader.cached()
  }

  /// Begins a load, in the cache's current generation. A prefetch waits behind other loads, and stays out of memory.
  package func loader(for source: PhotoSource, isPrefetch: Bool = false) -> ReplyLoader<Data> {
    let key = source.key
    let resource = Resource(
      key: PhotoSource.privateKey(key, scope: backend.account.scope), sharedKey: key, owner: backend.owner,
      policy: .photo, generation: cache.generation(of: .photos, .account(backend.account)),
      lastWrite: cache.invalidations.count, photoKey: key)
    return ReplyLoader(resource: resource, downloader: downloader, decode: PhotoDownload.image) { resource, check in
      let download = PhotoDownload(
        source: source, resource: resource, check: check, backend: backend, downloader: downloader)
      return try await isPrefetch ? download.run() : downloader.photoQueue.prioritizing(key, download.run)
    } onLoad: { photo in
      guard let photo else { return memory.remove(source) }
      if isPrefetch { memory.update(photo, of: source) } else { memory.keep(photo, of: source) }
      guard let breedKey = source.breedKey, photo.storageError == nil else { return }
      try? await cache.recordPhotoKey(key, for: breedKey, since: resource.generation)
    }
  }
}

extension ReplyLoader<Data> {
  /// Loads the photo into the cache. Returns the error if the cache has no usable photo afterwards.
  func prefetch() async throws -> BreedError? {
    try Task.checkCancellation()
    do { try downloader.pipeline.requireOpen() } catch { return error }
    guard resource.generation.isCurrent else { return .cleared }
    let cached = await cached()
    if cached?.isStale == false { return nil }
    do {
      return try await download().storageError
    } catch let error as BreedError {
      return cached == nil || isGone(after: error) ? error : nil
    }
  }
}
