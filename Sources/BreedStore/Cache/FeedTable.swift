import WebGroundwork

/// The SQL for one feed's row. Use it inside a transaction.
struct FeedTable {
  private static let nextOrder: String = "(SELECT coalesce(max(sync_order), 0) + 1 FROM feed)"

  private let database: Database
  private let source: URL

  init(_ database: Database, source: URL) {
    self.database = database
    self.source = source
  }

  /// Every feed, most recently synced first.
  static func summaries(in database: Database) throws -> [BreedCache.Feed] {
    try database.rows(
      "SELECT source, breed_count, synced_at, is_seed, format, needs_credentials FROM feed ORDER BY sync_order DESC"
    ) { row in
      guard let stored = row.url(0) else { throw SQLiteError.damaged("a feed has no source") }
      let source = stored.withKeysHidden
      return BreedCache.Feed(
        source: source, breedCount: row.integer(1) ?? 0, syncedAt: row.date(2), isSeed: row.flag(3),
        format: try .init(stored: row.list(4)), needsCredentials: row.flag(5) || source != stored)
    }
  }

  static func sources(of account: Account, in database: Database) throws -> [URL] {
    try database.rows("SELECT source, backend FROM feed") { ($0.url(0), $0.text(1)) }.compactMap { source, backend in
      backend ?? source?.origin == account.origin && source?.feedScope == account.scope ? source : nil
    }
  }

  /// The feeds of a corrupt database that are still completely readable, most recently synced last.
  static func readableFeeds(in database: Database) -> [StoredFeed] {
    let summaries = (try? summaries(in: database)) ?? []
    return summaries.reversed().compactMap { try? FeedTable(database, source: $0.source).load() }
  }

  /// Reads the feed. Its breeds are taken from `known` if they have not changed.
  func load(known: StoredFeed? = nil) throws -> StoredFeed? {
    guard let header = try header() else { return nil }
    if let known, header.version.hasSameContent(as: known.header.version) {
      return StoredFeed(header: header, catalog: known.catalog)
    }
    return stored(try BreedTable(database, feedID: header.id).all(), under: header)
  }

  /// Nil if the feed is not stored.
  func breeds() throws -> BreedTable? {
    try header().map { BreedTable(database, feedID: $0.id) }
  }

  /// Writes the differences, and returns the feed as it is now stored.
  func apply(_ update: FeedUpdate) throws -> StoredFeed {
    if let owner = update.owner, try header()?.isVisible(to: owner) == false { try remove() }
    let current = try load(known: update.rewritesEveryRow ? nil : update.base)
    if update.isSeed, let current, !current.header.isSeed { return current }
    // Another repository sent its request after ours, and has already stored the reply.
    if let current, current.header != update.base?.header, current.header.requestedAt > update.requestedAt {
      return current
    }
    let content = update.content
    var header = StoredFeed.Header(
      id: try current?.header.id ?? database.integer("SELECT coalesce(max(id), 0) + 1 FROM feed"),
      version: content.version, syncedAt: update.syncedAt, requestedAt: update.requestedAt,
      changes: BreedCatalog.Changes(), warnings: content.warnings, hasUnreadPages: content.hasUnreadPages,
      isSeed: update.isSeed,
      needsCredentials: update.needsCredentials, owner: update.owner)
    if let current, !update.rewritesEveryRow, content.version.hasSameContent(as: current.header.version) {
      try save(header, breedCount: content.breeds.count)
      return StoredFeed(header: header, catalog: current.catalog)
    }
    func replaceBreeds() throws -> BreedCatalog.Changes {
      try BreedTable(database, feedID: header.id).replace(
        current?.catalog.breeds ?? [], with: content.breeds, rewritingAll: update.rewritesEveryRow)
    }
    // An earlier decoder may have left a credential in a link, which must not stay in the file's free pages.
    let hasOldRows = current.map { $0.header.version.decoder != FeedDecoder.version } ?? false
    header.changes = try hasOldRows ? database.erasingFreedPages(replaceBreeds) : replaceBreeds()
    try save(header, breedCount: content.breeds.count)
    return stored(content.breeds, under: header)
  }

  func remove() throws {
    guard let id = try header()?.id else { return }
    for table in ["trait", "detail"] {
      try database.run(
        "DELETE FROM \(table) WHERE breed_id IN (SELECT id FROM breed WHERE feed_id = ?)", [.integer(id)])
    }
    for table in ["breed", "breed_order"] { try database.run("DELETE FROM \(table) WHERE feed_id = ?", [.integer(id)]) }
    try database.run("DELETE FROM feed WHERE id = ?", [.integer(id)])
  }

  func markAsLatest() throws {
    try database.run("UPDATE feed SET sync_order = \(Self.nextOrder) WHERE source = ?", [.text(storedSource())])
  }

  /// The text under which the feed's row is stored. An earlier release may have kept a key in it, until the next sync.
  private func storedSource() throws -> String {
    guard source.query != nil else { return source.absoluteString }
    let stored = try database.rows("SELECT source FROM feed") { $0.url(0) }.compactMap { $0 }
    let earlier = stored.contains(source) ? nil : stored.first { $0.withKeysHidden == source }
    return (earlier ?? source).absoluteString
  }

  private func stored(_ breeds: [Breed], under header: StoredFeed.Header) -> StoredFeed {
    StoredFeed(header: header, catalog: BreedCatalog(breeds: breeds, source: source, syncedAt: header.syncedAt))
  }

  private func header() throws -> StoredFeed.Header? {
    let sql = """
      SELECT id, digest, decoder, etag, last_modified, synced_at, requested_at, added, updated, removed, warnings, format,
        is_seed, needs_credentials, validated_url, envelope, has_unread_pages, backend, key_digest, language
      FROM feed WHERE source = ?
      """
    return try database.rows(sql, [.text(storedSource())]) { row in
      let validators = Validators(urlKey: row.text(14), etag: row.text(3), lastModified: row.text(4))
      let owner = row.text(17).map {
        Owner(
          account: Account(origin: $0, scope: source.feedScope), keyDigest: row.text(18) ?? "", language: row.text(19))
      }
      return StoredFeed.Header(
        id: row.integer(0) ?? 0,
        version: FeedVersion(
          digest: row.text(1) ?? "", decoder: row.integer(2) ?? 0, format: try .init(stored: row.list(11)),
          validators: validators, envelope: Dictionary(try row.list(15).map(\.keyAndValue).map { ($1, $0) }) { $1 }),
        syncedAt: row.date(5), requestedAt: row.date(6),
        changes: .init(added: row.integer(7) ?? 0, updated: row.integer(8) ?? 0, removed: row.integer(9) ?? 0),
        warnings: try row.list(10), hasUnreadPages: row.flag(16), isSeed: row.flag(12), needsCredentials: row.flag(13),
        owner: owner)
    }.first
  }

  private func save(_ header: StoredFeed.Header, breedCount: Int) throws {
    let version = header.version
    try database.insert(
      into: "feed",
      [
        "id": .integer(header.id), "source": .text(source.absoluteString), "digest": .text(version.digest),
        "decoder": .integer(version.decoder), "etag": .text(version.validators?.etag),
        "last_modified": .text(version.validators?.lastModified), "validated_url": .text(version.validators?.urlKey),
        "synced_at": .date(header.syncedAt),
        "requested_at": .date(header.requestedAt), "breed_count": .integer(breedCount),
        "added": .integer(header.changes.added), "updated": .integer(header.changes.updated),
        "removed": .integer(header.changes.removed), "warnings": try .list(header.warnings),
        "format": try .list(version.format.stored),
        "envelope": try .list(version.envelope.map { "\($1)=\($0)" }.sorted()),
        "has_unread_pages": .flag(header.hasUnreadPages),
        "is_seed": .flag(header.isSeed), "needs_credentials": .flag(header.needsCredentials),
        "backend": .text(header.owner?.account.origin), "key_digest": .text(header.owner?.keyDigest),
        "language": .text(header.owner?.language),
        "sync_order": .integer(header.isSeed ? 0 : try database.integer("SELECT \(Self.nextOrder)")),
      ])
  }
}

extension BreedFeed.Format {
  /// `KEY=VALUE` for the records, the paging and each field.
  fileprivate var stored: [String] {
    var entries = (records.map { ["records=\($0)"] } ?? []) + fields.map { "\($0.rawValue)=\($1)" }.sorted()
    switch paging?.rule {
    case .number(let name): entries += ["paging=\(name)"]
    case .cursor(let name, let path): entries += ["paging=\(name)", "cursor=\(path)"]
    case .offset(let name): entries += ["paging_offset=\(name)"]
    case .firstPageOnly: entries += ["first_page_only=1"]
    case nil: break
    }
    return entries
  }

  fileprivate init(stored: [String]) {
    let values = Dictionary(stored.map(\.keyAndValue)) { $1 }
    self.init(records: values["records"])
    for field in Breed.Field.allCases { fields[field] = values[field.rawValue] }
    paging = values["paging"].map { name in values["cursor"].map { .byCursor(name, from: $0) } ?? .byNumber(name) }
    if let name = values["paging_offset"] { paging = .byOffset(name) }
    if values["first_page_only"] != nil { paging = .firstPageOnly }
  }
}

extension URL {
  /// A stored source with every value hidden that this release takes for a key.
  fileprivate var withKeysHidden: URL {
    guard query != nil, var parts = URLComponents(url: self, resolvingAgainstBaseURL: true) else { return self }
    parts.percentEncodedQuery = Credentials(in: self, apiKey: nil).publicURL.query(percentEncoded: true)
    return parts.url ?? self
  }
}
