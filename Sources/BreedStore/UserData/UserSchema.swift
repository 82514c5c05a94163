/// The tables of a ``UserStore``. A released version never changes: to change one, add a migration here and a dump to the
/// tests.
enum UserSchema {
  static let version: Int = 1
  /// "Brdu" in ASCII.
  private static let applicationID: Int = 0x4272_6475

  private static let version1: String = """
    CREATE TABLE favorite (
      position INTEGER PRIMARY KEY,
      breed TEXT NOT NULL,         -- JSON, as `Breed` encodes itself
      feed TEXT NOT NULL,          -- the key of the feed in which it was chosen; empty if that is not known
      former_ids TEXT              -- a JSON array
    );
    CREATE TABLE feed_names (      -- the ids of a feed's breeds, as last seen
      feed TEXT PRIMARY KEY,
      ids TEXT                     -- a JSON array
    ) WITHOUT ROWID;
    CREATE TABLE cookie (
      domain TEXT NOT NULL,
      path TEXT NOT NULL,
      name TEXT NOT NULL,
      value TEXT NOT NULL,
      is_secure INTEGER NOT NULL,
      expires_at REAL NOT NULL,    -- seconds since 2001, on the system's clock
      PRIMARY KEY (domain, path, name)
    ) WITHOUT ROWID;
    CREATE TABLE queue (
      account TEXT NOT NULL,       -- a digest of the backend's origin and the scope
      name TEXT NOT NULL,
      revision INTEGER NOT NULL,   -- changes with the queue's actions and its claim
      claim TEXT,                  -- JSON: who is sending which action, and until when
      PRIMARY KEY (account, name)
    ) WITHOUT ROWID;
    CREATE TABLE action (
      position INTEGER PRIMARY KEY,
      account TEXT NOT NULL,
      queue TEXT NOT NULL,
      id TEXT NOT NULL,
      key TEXT,
      is_done INTEGER NOT NULL,    -- the result of a change to a record, which is kept for older reads
      error TEXT,                  -- JSON, once it has failed
      progress TEXT,               -- JSON: what its attempts have done
      body TEXT NOT NULL           -- JSON
    );
    CREATE TABLE sign_out (
      account TEXT PRIMARY KEY,
      count INTEGER NOT NULL
    ) WITHOUT ROWID;
    """

  /// Creates a database in one transaction. It has no journal on disk, since it is not in use until it is renamed.
  static func create(at path: String?, fill: (Database) throws -> Void = { _ in }) throws -> Database {
    let database = try Database(path: path, creates: true)
    try database.execute("PRAGMA journal_mode = MEMORY; PRAGMA fullfsync = ON")
    try database.transaction(writes: true) {
      try database.execute(version1 + "PRAGMA user_version = \(version); PRAGMA application_id = \(applicationID)")
      try fill(database)
    }
    return database
  }

  /// Reads every page, so that damage is found before anything is written beside it.
  static func check(_ database: Database) throws {
    guard try database.integer("PRAGMA application_id") == applicationID else {
      throw UserStoreFile.Unusable(reason: .cacheIncompatible, explanation: "it is another kind of database")
    }
    let found = try database.integer("PRAGMA user_version")
    guard found == version else {
      throw UserStoreFile.Unusable(
        reason: .cacheIncompatible, explanation: "a newer release of Breeds wrote it (version \(found))")
    }
    let report = try database.rows("PRAGMA quick_check(1)") { $0.text(0) ?? "" }
    guard report == ["ok"] else { throw SQLiteError.damaged(report.joined()) }
  }
}
