/// Recognises our database, and updates it through ordered migrations on `PRAGMA user_version`.
struct Schema: Sendable {
  /// A database that must be left alone.
  enum Mismatch: CacheFault {
    case foreign
    case tooNew(version: Int)

    var reason: BreedError.Reason { .cacheIncompatible }

    var explanation: String {
      switch self {
      case .foreign: "that file is another program's database. Move it, or use another cache folder"
      case .tooNew(let version):
        "a newer version of Breeds wrote it (schema \(version)). Update, or use another cache folder"
      }
    }
  }

  /// "Brds" in ASCII.
  static let applicationID: Int = 0x4272_6473
  /// A breed takes about 2 KB, so the default pages would stay nearly half empty.
  static let pageSize: Int = 16_384
  /// Version 1 had no application id, and is recognised by these tables.
  private static let tablesOfVersion1: Set<String> = ["feed", "breed", "breed_order", "photo", "photo_data"]

  let migrations: [@Sendable (Database) throws -> Void]

  /// Whether these first bytes of a file are those of an SQLite database that no release of Breeds wrote.
  static func isForeign(header: Data) -> Bool {
    guard header.count == 100, header.starts(with: "SQLite format 3\0".utf8) else { return false }
    func number(_ range: Range<Int>) -> Int { header[range].reduce(0) { $0 << 8 | Int($1) } }
    let isVersion1 = number(68..<72) == 0 && number(60..<64) == 1 && number(16..<18) == pageSize
    return number(68..<72) != applicationID && !isVersion1
  }

  /// Reads the version, which is 0 for an empty file. Call it inside a transaction.
  func version(of database: Database) throws -> Int {
    let version = try database.integer("PRAGMA user_version")
    let id = try database.integer("PRAGMA application_id")
    if id != Self.applicationID {
      let tables = try Self.tables(in: database)
      if id == 0, version == 0, tables.isEmpty { return 0 }
      // One table may be missing from a damaged cache.
      guard id == 0, Self.tablesOfVersion1.subtracting(tables).count <= 1 else { throw Mismatch.foreign }
    }
    guard version > 0 else { throw SQLiteError.damaged("it has no schema version") }
    guard version <= migrations.count else { throw Mismatch.tooNew(version: version) }
    return version
  }

  /// Call it inside a write transaction, so that of several processes only one migrates.
  func migrate(_ database: Database) throws {
    let steps = try version(of: database)..<migrations.count
    guard !steps.isEmpty else { return }
    // A migration may remove keys from stored URLs, and they must not stay in the file's free pages.
    try database.erasingFreedPages {
      for step in steps {
        try migrations[step](database)
        try database.execute("PRAGMA user_version = \(step + 1); PRAGMA application_id = \(Self.applicationID)")
      }
    }
  }

  /// Whether the database has the tables and columns that its version should have.
  func describes(_ database: Database) throws -> Bool {
    let expected = try Database(path: nil, creates: true)
    for migration in migrations.prefix(try version(of: database)) { try migration(expected) }
    func columns(of table: String, in database: Database) throws -> [String?] {
      try database.rows("SELECT name FROM pragma_table_info(?)", [.text(table)]) { $0.text(0) }
    }
    return try Self.tables(in: expected).allSatisfy {
      try columns(of: $0, in: expected) == columns(of: $0, in: database)
    }
  }

  private static func tables(in database: Database) throws -> [String] {
    try database.rows("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')") { $0.text(0) ?? "" }
  }
}
