import WebGroundwork

extension Schema {
  /// A released migration never changes. Append one, and freeze a dump of its result in the tests.
  static let current: Schema = Schema(migrations: [{ try $0.execute(version1) }, migrateToVersion2, migrateToVersion3])

  private static let version1: String = """
    CREATE TABLE feed (
      id INTEGER PRIMARY KEY,
      source TEXT NOT NULL UNIQUE,
      digest TEXT NOT NULL,
      decoder INTEGER NOT NULL,
      etag TEXT,
      last_modified TEXT,
      synced_at REAL NOT NULL,     -- seconds since 2001, on the world's clock
      requested_at REAL NOT NULL,  -- on the system's clock; decides between racing writers
      breed_count INTEGER NOT NULL,
      added INTEGER NOT NULL,
      updated INTEGER NOT NULL,
      removed INTEGER NOT NULL,
      warnings TEXT,               -- a JSON array
      sync_order INTEGER NOT NULL  -- highest for the feed that was synced last
    );
    CREATE TABLE breed (
      id INTEGER PRIMARY KEY,
      feed_id INTEGER NOT NULL,
      key TEXT NOT NULL,
      name TEXT NOT NULL,
      known_for TEXT,
      popularity INTEGER,
      photo_url TEXT,
      info_url TEXT,
      credit TEXT,
      license TEXT,
      alt_names TEXT,              -- a JSON array
      origin TEXT,
      temperament TEXT,
      life_span TEXT,
      weight_metric TEXT,
      weight_imperial TEXT,
      description TEXT,
      UNIQUE (feed_id, key)
    );
    CREATE TABLE breed_order (     -- apart, so that a breed added at the top rewrites no other
      feed_id INTEGER PRIMARY KEY,
      breed_ids TEXT NOT NULL      -- separated by commas
    );
    CREATE TABLE photo (
      id INTEGER PRIMARY KEY,
      url TEXT NOT NULL UNIQUE,
      etag TEXT,
      last_modified TEXT,
      fetched_at REAL NOT NULL,
      lifetime REAL NOT NULL,
      size INTEGER NOT NULL,
      use_order INTEGER NOT NULL UNIQUE
    );
    CREATE TABLE photo_data (      -- apart, so that marking a photo as used rewrites no image
      id INTEGER PRIMARY KEY,
      bytes BLOB NOT NULL
    );
    """

  @Sendable private static func migrateToVersion2(_ database: Database) throws {
    try database.execute(
      """
      ALTER TABLE breed ADD source_id TEXT;
      ALTER TABLE breed ADD details TEXT;       -- a JSON object
      ALTER TABLE breed_order ADD digests BLOB; -- of each breed's record, 8 bytes each
      ALTER TABLE feed ADD format TEXT;         -- a JSON array of KEY=PATH
      ALTER TABLE feed ADD is_seed INTEGER NOT NULL DEFAULT 0;
      ALTER TABLE feed ADD needs_credentials INTEGER NOT NULL DEFAULT 0;
      ALTER TABLE photo ADD stale_window REAL NOT NULL DEFAULT 0;
      """)
    try hideSecretsInSources(database)
  }

  @Sendable private static func migrateToVersion3(_ database: Database) throws {
    let traitColumns = DetailTable.traits.map { "\"\($0)\" INTEGER" }.joined(separator: ", ")
    try database.execute(
      """
      ALTER TABLE feed ADD validated_url TEXT;  -- the storage key of the URL that gave etag and last_modified
      ALTER TABLE feed ADD envelope TEXT;       -- what stood beside the list: a JSON array of DIGEST=PATH
      CREATE TABLE trait (breed_id INTEGER PRIMARY KEY, \(traitColumns));
      CREATE TABLE detail (
        breed_id INTEGER NOT NULL,
        key TEXT NOT NULL,
        value,                                  -- text, a number, or a blob of JSON
        PRIMARY KEY (breed_id, key)
      ) WITHOUT ROWID;
      CREATE TABLE reply (                      -- a photo, or an app's JSON
        id INTEGER PRIMARY KEY,
        key TEXT NOT NULL UNIQUE,
        is_photo INTEGER NOT NULL,
        size INTEGER NOT NULL,
        use_order INTEGER NOT NULL,
        validated_url TEXT,
        etag TEXT,
        last_modified TEXT,
        fetched_at REAL,
        lifetime REAL,
        stale_window REAL
      );
      ALTER TABLE photo_data RENAME TO reply_body;
      CREATE TABLE breed_photo (                -- for a photo whose key does not follow from its breed
        breed TEXT PRIMARY KEY,
        key TEXT NOT NULL
      );
      """)
    try movePhotosToReplies(database)
    try moveDetailsToRows(database)
    try hideSecretsInSources(database)
  }

  /// Version 2 kept a breed's details as the JSON in which they came. Its columns stay, empty, since SQLite before 3.35
  /// cannot drop one.
  private static func moveDetailsToRows(_ database: Database) throws {
    let table = try DetailTable(database)
    try Statement("SELECT id, details FROM breed WHERE details NOT NULL", in: database).forEachRow([]) { row in
      let details = try? JSONDecoder().decode(Breed.Detail.self, from: row.data(1))
      try table.insert(details?.tidied.object ?? [:], ofBreed: row.integer(0) ?? 0)
    }
    try database.execute("UPDATE breed SET details = NULL; UPDATE breed_order SET digests = NULL")
  }

  /// Version 2 did not know which URL had answered, and may have kept a fragment or a temporary redirect's target. So
  /// its photos lose their validators, and are fetched anew within a day.
  private static func movePhotosToReplies(_ database: Database) throws {
    let move = try Statement(
      """
      INSERT OR IGNORE INTO reply (id, key, is_photo, size, use_order, fetched_at, lifetime, stale_window)
      SELECT id, ?, 1, size, use_order, fetched_at, min(lifetime, 86400), stale_window FROM photo WHERE id = ?
      """, in: database)
    for (url, id) in try database.rows("SELECT url, id FROM photo", read: { ($0.url(0), $0.integer(1)) }) {
      try move.run([.text(url?.storageKey), .integer(id)])
    }
    try database.execute("DROP TABLE photo; DELETE FROM reply_body WHERE id NOT IN (SELECT id FROM reply)")
  }

  /// Each earlier version knew fewer names for a key in a URL. Feeds that differed only in such a key now have one URL,
  /// which goes to the one that was synced last; the others stay in the cache, with their number as a fragment.
  private static func hideSecretsInSources(_ database: Database) throws {
    try database.execute("PRAGMA secure_delete = ON")
    let feeds = try database.rows("SELECT id, source, warnings FROM feed ORDER BY sync_order DESC") {
      (id: $0.integer(0) ?? 0, source: $0.url(1), warnings: try $0.list(2))
    }
    var taken: Set<URL> = []
    try database.execute("UPDATE feed SET source = id")
    for feed in feeds {
      guard let source = feed.source else { throw SQLiteError.damaged("a feed has no source") }
      let credentials = Credentials(in: source, apiKey: nil)
      let url = source.isFileURL ? source : credentials.publicURL
      let fragment = taken.insert(url).inserted ? "" : "#\(feed.id)"
      try database.run(
        "UPDATE feed SET source = ?, warnings = ?, needs_credentials = needs_credentials OR ? WHERE id = ?",
        [
          .text(url.absoluteString + fragment), try .list(feed.warnings.map(credentials.redact)),
          .flag(credentials.areInURL),
          .integer(feed.id),
        ])
    }
  }
}
