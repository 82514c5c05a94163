/// The SQL for one feed's row. Use it inside a transaction.
struct FeedTable {
  private static let nextOrder: String = "(SELECT coalesce(max(sync_order), 0) + 1 FROM feed)"

  private let database: Database
  private let source: URL

  init(_ database: Database, source: URL) {
    self.database = database
    self.source = source
  }

  /// Every feed, the last synced first.
  static func summaries(in database: Database) throws -> [CacheInspector.Feed] {
    try database.rows("SELECT source, breed_count, synced_at FROM feed ORDER BY sync_order DESC") { row in
      guard let source = row.url(0) else { throw SQLiteError.damaged("a feed has no source") }
      return CacheInspector.Feed(source: source, count: row.integer(1) ?? 0, syncedAt: row.date(2))
    }
  }

  func header() throws -> FeedHeader? {
    let sql = """
      SELECT id, digest, decoder, etag, last_modified, synced_at, requested_at, added, updated, removed, warnings
      FROM feed WHERE source = ?
      """
    return try database.rows(sql, [.text(source.absoluteString)]) { row in
      let validators = Validators(etag: row.text(3), lastModified: row.text(4))
      return FeedHeader(
        id: row.integer(0) ?? 0,
        version: FeedVersion(digest: row.text(1) ?? "", decoder: row.integer(2) ?? 0, validators: validators),
        syncedAt: row.date(5), requestedAt: row.date(6),
        changes: .init(added: row.integer(7) ?? 0, updated: row.integer(8) ?? 0, removed: row.integer(9) ?? 0),
        warnings: try row.list(10))
    }.first
  }

  /// Reads the feed. Its breeds are taken from `known` if they are the same edition.
  func load(reusing known: StoredFeed?) throws -> StoredFeed? {
    guard let header = try header() else { return nil }
    if let known, header.version.hasSameContent(as: known.header.version) {
      return header == known.header ? known : known.renewed(header)
    }
    let breeds = try BreedTable(database, feedID: header.id).all()
    return StoredFeed(header: header, catalog: header.catalog(of: breeds, source: source))
  }

  /// Writes what differs, and returns the feed as it now stands.
  func apply(_ update: FeedUpdate, reusing known: StoredFeed?) throws -> StoredFeed {
    let current = try load(reusing: known)
    // Another repository asked later than we did and has already stored its answer.
    if let current, current.header != update.base, current.header.requestedAt > update.requestedAt { return current }
    var header = FeedHeader(
      id: try current?.header.id ?? nextID(), version: update.version, syncedAt: update.syncedAt,
      requestedAt: update.requestedAt, changes: BreedCatalog.Changes(), warnings: update.content.warnings)
    let breeds = update.content.breeds
    if let current, update.version.hasSameContent(as: current.header.version) {
      try save(header, breedCount: breeds.count)
      return current.renewed(header)
    }
    header.changes = try BreedTable(database, feedID: header.id).replace(current?.catalog.breeds ?? [], with: breeds)
    try save(header, breedCount: breeds.count)
    return StoredFeed(header: header, catalog: header.catalog(of: breeds, source: source))
  }

  func markAsLatest() throws {
    try database.run("UPDATE feed SET sync_order = \(Self.nextOrder) WHERE source = ?", [.text(source.absoluteString)])
  }

  private func nextID() throws -> Int {
    try database.rows("SELECT max(id) + 1 FROM feed") { $0.integer(0) ?? 1 }.first ?? 1
  }

  private func save(_ header: FeedHeader, breedCount: Int) throws {
    let (version, changes) = (header.version, header.changes)
    try database.run(
      """
      INSERT OR REPLACE INTO feed (id, source, digest, decoder, etag, last_modified, synced_at, requested_at,
        breed_count, added, updated, removed, warnings, sync_order)
      VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, \(Self.nextOrder))
      """,
      [
        .integer(header.id), .text(source.absoluteString), .text(version.digest), .integer(version.decoder),
        .text(version.validators.etag), .text(version.validators.lastModified), .date(header.syncedAt),
        .date(header.requestedAt), .integer(breedCount), .integer(changes.added), .integer(changes.updated),
        .integer(changes.removed), try .list(header.warnings),
      ])
  }
}
