/// The migration from schema 2 to schema 3.
///
/// It is frozen: it calls only the SQLite wrapper and its own copies of release 1.2's rules, so that an edit elsewhere
/// cannot change what it does.
enum Schema3 {
  private static let traits: [String] = [
    "adaptability", "affection_level", "bidability", "cat_friendly", "child_friendly", "dog_friendly", "energy_level",
    "grooming", "health_issues", "intelligence", "shedding_level", "social_needs", "stranger_friendly", "vocalisation",
    "experimental", "hairless", "hypoallergenic", "indoor", "lap", "natural", "rare", "rex", "short_legs",
    "suppressed_tail",
  ]

  @Sendable static func migrate(_ database: Database) throws {
    let traitColumns = traits.map { "\"\($0)\" INTEGER" }.joined(separator: ", ")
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
    try Statement("SELECT id, details FROM breed WHERE details NOT NULL", in: database).forEachRow([]) { row in
      guard case .object(let details)? = try? JSONDecoder().decode(Detail.self, from: row.data(1)) else { return }
      let id = SQLValue.integer(row.integer(0))
      for (key, detail) in details {
        if case .integer(let integer) = detail, traits.contains(key) {
          try database.run("INSERT OR IGNORE INTO trait (breed_id) VALUES (?)", [id])
          try database.run("UPDATE trait SET \"\(key)\" = ? WHERE breed_id = ?", [.integer(integer), id])
        } else {
          try database.run("INSERT INTO detail VALUES (?, ?, ?)", [id, .text(key), try detail.sqlValue()])
        }
      }
    }
    try database.execute("UPDATE breed SET details = NULL; UPDATE breed_order SET digests = NULL")
  }

  /// Version 2 did not know which URL had answered, and may have kept a fragment or a temporary redirect's target. So
  /// its photos lose their validators, and are downloaded again within a day.
  private static func movePhotosToReplies(_ database: Database) throws {
    let move = try Statement(
      """
      INSERT OR IGNORE INTO reply (id, key, is_photo, size, use_order, fetched_at, lifetime, stale_window)
      SELECT id, ?, 1, size, use_order, fetched_at, min(lifetime, 86400), stale_window FROM photo WHERE id = ?
      """, in: database)
    for (url, id) in try database.rows("SELECT url, id FROM photo", read: { ($0.url(0), $0.integer(1)) }) {
      try move.run([.text(url.map(URLRules.photoKey)), .integer(id)])
    }
    try database.execute("DROP TABLE photo; DELETE FROM reply_body WHERE id NOT IN (SELECT id FROM reply)")
  }

  /// Each earlier version knew fewer names for a key in a URL. Feeds that differed only in such a key now have one URL,
  /// which goes to the one that was synced last; the others stay in the cache, with their number as a fragment.
  static func hideSecretsInSources(_ database: Database) throws {
    let feeds = try database.rows("SELECT id, source, warnings FROM feed ORDER BY sync_order DESC") {
      (id: $0.integer(0) ?? 0, source: $0.url(1), warnings: try $0.list(2))
    }
    var taken: Set<URL> = []
    try database.execute("UPDATE feed SET source = id")
    for feed in feeds {
      guard let source = feed.source else { throw SQLiteError.damaged("a feed has no source") }
      let rules = URLRules(source)
      let url = rules.publicURL
      let fragment = taken.insert(url).inserted ? "" : "#\(feed.id)"
      try database.run(
        "UPDATE feed SET source = ?, warnings = ?, needs_credentials = needs_credentials OR ? WHERE id = ?",
        [
          .text(url.absoluteString + fragment), try .list(feed.warnings.map(rules.redact)),
          .flag(rules.hadCredentials),
          .integer(feed.id),
        ])
    }
  }
}
