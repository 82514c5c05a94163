/// A feed's own row.
struct FeedHeader: Sendable, Equatable {
  var id: Int
  var version: FeedVersion
  var syncedAt: Date
  var requestedAt: Date
  var changes: BreedCatalog.Changes
  var warnings: [String]

  func catalog(of breeds: [Breed], source: URL) -> BreedCatalog {
    BreedCatalog(breeds: breeds, source: source, syncedAt: syncedAt, changes: changes, warnings: warnings)
  }
}

/// A feed as the cache holds it.
struct StoredFeed: Sendable {
  var header: FeedHeader
  var catalog: BreedCatalog

  /// The same breeds, and any search index built on them, under a later header.
  func renewed(_ header: FeedHeader) -> StoredFeed {
    var catalog = catalog
    (catalog.syncedAt, catalog.changes, catalog.warnings) = (header.syncedAt, header.changes, header.warnings)
    return StoredFeed(header: header, catalog: catalog)
  }
}

/// What a sync wants the cache to hold.
struct FeedUpdate: Sendable {
  let version: FeedVersion
  let content: FeedContent
  /// The header that the cache had when the request was sent.
  let base: FeedHeader?
  let requestedAt: Date
  let syncedAt: Date

  init(_ fetched: FeedContent, base: StoredFeed?, requestedAt: Date, syncedAt: Date) {
    version = fetched.version
    content = fetched
    self.base = base?.header
    self.requestedAt = requestedAt
    self.syncedAt = syncedAt
  }

  init(_ seed: CacheLocation.Seed) {
    version = FeedVersion(digest: "", decoder: FeedDecoder.version, validators: Validators())
    content = FeedContent(breeds: seed.breeds, warnings: [])
    (base, requestedAt, syncedAt) = (nil, seed.syncedAt, seed.syncedAt)
  }
}
