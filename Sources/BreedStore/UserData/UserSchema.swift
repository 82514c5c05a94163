/// Creates, checks and migrates the database of a ``UserStore``.
enum UserSchema {
  static var version: Int { migrations.count }
  /// "Brdu" in ASCII.
  private static let applicationID: Int = 0x4272_6475

  /// Creates a database in one transaction. It has no journal on disk, since it is not in use until it is renamed.
  static func create(at path: String?, fill: (Database) throws -> Void = { _ in }) throws -> Database {
    let database = try Database(path: path, creates: true)
    try database.execute("PRAGMA journal_mode = MEMORY; PRAGMA fullfsync = ON; PRAGMA auto_vacuum = INCREMENTAL")
    try database.transaction(writes: true) {
      try database.execute("PRAGMA application_id = \(applicationID)")
      try runMigrations(on: database)
      try fill(database)
    }
    return database
  }

  /// Throws if the database cannot be used, and migrates one of an earlier release in one transaction.
  static func prepare(_ database: Database) throws {
    guard try database.transaction(writes: false, { try checkedVersion(of: database) }) < version else { return }
    try database.transaction(writes: true) { try runMigrations(on: database) }
    // `auto_vacuum` applies to an existing file only after a `VACUUM`, and lets the file shrink after an upload. The
    // store works without it, so a failure is ignored.
    try? database.execute("PRAGMA auto_vacuum = INCREMENTAL; VACUUM")
  }

  /// It reads the version again, since another process may have migrated the file meanwhile.
  private static func runMigrations(on database: Database) throws {
    let found = try database.integer("PRAGMA user_version")
    guard found < version else { return }
    for migration in migrations[found...] { try migration(database) }
    try database.execute("PRAGMA user_version = \(version)")
  }

  /// Returns the file's version, after checking the tables that cannot be fetched again, so that damage is found before
  /// anything is written. Unless the file needs a migration, the bytes of files and the server's records are not
  /// checked, since reading them would slow every launch.
  private static func checkedVersion(of database: Database) throws -> Int {
    guard try database.integer("PRAGMA application_id") == applicationID else {
      throw UserStoreFile.Unusable(reason: .cacheIncompatible, explanation: "it is another kind of database")
    }
    let found = try database.integer("PRAGMA user_version")
    guard (1...version).contains(found) else {
      throw UserStoreFile.Unusable(
        reason: .cacheIncompatible, explanation: "a newer release of Breeds wrote it (version \(found))")
    }
    for part in found < version
      ? ["1"] : ["favorite", "feed_names", "cookie", "queue", "action", "sign_out", "setting"]
    {
      let report = try database.rows("PRAGMA quick_check(\(part))") { $0.text(0) ?? "" }
      guard report == ["ok"] else { throw SQLiteError.damaged(report.first ?? "") }
    }
    return found
  }
}
