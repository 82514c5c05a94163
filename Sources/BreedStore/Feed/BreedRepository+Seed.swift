extension BreedRepository {
  /// Stores the feed in `file`, so that a first launch has breeds to show with no network.
  ///
  /// Call it at every launch. It does nothing once this feed has been synced, and a changed seed replaces an older one.
  /// A seed is never fresh, and its catalogue's `isSeed` is true.
  ///
  /// ```swift
  /// try await repository.seed(from: bundledFile)
  /// ```
  /// - Parameter file: A saved reply of the feed, or the output of `breeds list --json`.
  /// - Throws: A `BreedError` if the file is no usable feed or the cache cannot be written; or `CancellationError`.
  public func seed(from file: URL) async throws {
    guard file.isFileURL else { throw BreedError(.unreadableFile, "A seed must be a file, not a web link.") }
    guard !feed.isOff else { throw BreedError(.invalidRequest, "The feed is `.off`, so it cannot have a seed.") }
    try pipeline.requireOpen()
    let generation = generation
    let stored = try await load()
    guard stored?.header.isSeed != false else { return }
    let content = try await readSeed(file)
    guard content.version != stored?.header.version else { return }
    var update = FeedUpdate(content, syncedAt: world.clock.now, base: stored)
    update.isSeed = true
    update.owner = backend.owner
    do {
      publisher.apply(try await cacheStore.saveFeed(update, at: publisher.source, since: generation, author: publisher))
    } catch is CacheGeneration.Outdated {
      // The cache was cleared after this call began, so the seed is not stored.
    }
  }

  /// A saved reply is decoded with the feed's format, and the output of `breeds list --json` with the default one.
  private func readSeed(_ file: URL) async throws -> FeedContent {
    func read(as format: BreedFeed.Format) async throws -> FeedContent {
      try await FeedReader(
        request(for: Credentials(in: file, apiKey: nil)), format: format, stored: nil, pipeline: pipeline
      ).read()
    }
    do {
      return try await read(as: feed.format)
    } catch let error as BreedError {
      if feed.format != BreedFeed.Format(), let listing = try? await read(as: BreedFeed.Format()) { return listing }
      throw error.reworded { "The seed cannot be used. \($0)" }
    }
  }
}
