/// The cache's tables, as ordered migrations on `PRAGMA user_version`.
struct Schema {
  /// A file that a later release wrote.
  struct TooNew: Error {
    let version: Int
  }

  /// A released migration never changes. Append one, and freeze a dump of its result in the tests.
  static let current: Schema = Schema(migrations: [
    """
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
  ])

  let migrations: [String]

  /// Reads the file's version, refusing a newer one. Call it inside a transaction.
  func version(of database: Database) throws -> Int {
    let version = try database.rows("PRAGMA user_version") { $0.integer(0) ?? 0 }.first ?? 0
    guard version >= 0 else { throw SQLiteError.damaged("its schema version is negative") }
    guard version <= migrations.count else { throw TooNew(version: version) }
    return version
  }

  /// Call it inside a write transaction, so that of several processes only one migrates.
  func migrate(_ database: Database) throws {
    for step in try version(of: database)..<migrations.count {
      try database.execute(migrations[step])
      try database.execute("PRAGMA user_version = \(step + 1)")
    }
  }
}
