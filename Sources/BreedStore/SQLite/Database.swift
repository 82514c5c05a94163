#if canImport(SQLite3)
  import SQLite3
#else
  import CBreedSQLite
#endif

/// One SQLite connection, for one thread at a time. It never waits for a lock.
final class Database {
  /// `SQLITE_IOERR_DIR_FSYNC`, a macro that Swift does not import.
  private static let folderSyncFailure: Int32 = SQLITE_IOERR | 5 << 8

  let id: UUID = UUID()
  let handle: OpaquePointer
  /// The prepared statements that are not in use, by their SQL. Preparing one takes longer than a small read.
  var idleStatements: [String: OpaquePointer] = [:]
  /// Whether the last transaction was a write, which decides the size of the page cache.
  private var lastWrote: Bool?
  /// Nil in memory, and once ``restrictToOwner()`` has run.
  private var unrestrictedPath: String?

  /// Opens a file, or a private database in memory. A new file can be read only by its owner.
  init(path: String?, creates: Bool) throws {
    if let path, creates, case let new = open(path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0o600), new >= 0 {
      close(new)
    }
    var opened: OpaquePointer?
    let flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (creates ? SQLITE_OPEN_CREATE : 0)
    let code = sqlite3_open_v2(path ?? ":memory:", &opened, flags, nil)
    guard code == SQLITE_OK, let opened else {
      defer { sqlite3_close_v2(opened) }
      throw SQLiteError(code: code, connection: opened)
    }
    handle = opened
    unrestrictedPath = path
  }

  deinit {
    for statement in idleStatements.values { sqlite3_finalize(statement) }
    sqlite3_close_v2(handle)
  }

  var lastRowID: Int { Int(sqlite3_last_insert_rowid(handle)) }

  /// Whether the file has been deleted or replaced since it was opened.
  var hasMoved: Bool {
    var moved: Int32 = 0
    return sqlite3_file_control(handle, "main", SQLITE_FCNTL_HAS_MOVED, &moved) == SQLITE_OK && moved != 0
  }

  /// The counter in the file's header, which each commit changes. It is read through SQLite's own descriptor, with no lock.
  var changeCounter: UInt32? {
    var file: UnsafeMutablePointer<sqlite3_file>?
    var counter: UInt32 = 0
    guard sqlite3_file_control(handle, "main", SQLITE_FCNTL_FILE_POINTER, &file) == SQLITE_OK,
      file?.pointee.pMethods?.pointee.xRead(file, &counter, 4, 24) == SQLITE_OK
    else { return nil }
    return counter
  }

  /// Takes away others' access to a file that an earlier release created.
  func restrictToOwner() {
    if let path = unrestrictedPath.take() { chmod(path, 0o600) }
  }

  func copyInMemory() throws -> Database {
    let copy = try Database(path: nil, creates: true)
    try self.copy(to: copy)
    return copy
  }

  /// Overwrites the contents of `other` with this database.
  func copy(to other: Database) throws {
    let backup = sqlite3_backup_init(other.handle, "main", handle, "main")
    let code = sqlite3_backup_step(backup, -1)
    sqlite3_backup_finish(backup)
    guard code == SQLITE_DONE else { throw SQLiteError(code: code, connection: other.handle) }
  }

  /// Runs any number of statements that have no parameters.
  func execute(_ sql: String) throws {
    try check(sqlite3_exec(handle, sql, nil, nil, nil))
  }

  func run(_ sql: String, _ values: [SQLValue]) throws {
    try Statement(sql, in: self).run(values)
  }

  func rows<Value>(_ sql: String, _ values: [SQLValue] = [], read: (Row) throws -> Value) throws -> [Value] {
    try Statement(sql, in: self).rows(values, read: read)
  }

  func hasRow(_ sql: String, _ values: [SQLValue]) throws -> Bool {
    try !rows(sql, values) { _ in true }.isEmpty
  }

  /// The one number that `sql` selects; zero for NULL.
  func integer(_ sql: String) throws -> Int {
    try rows(sql) { $0.integer(0) ?? 0 }.first ?? 0
  }

  /// Adds a row, in place of any that has the same key.
  func insert(into table: String, _ row: KeyValuePairs<String, SQLValue>) throws {
    try run(Self.insertion(into: table, columns: row.map(\.key)), row.map(\.value))
  }

  static func insertion(into table: String, columns: [String]) -> String {
    let placeholders = columns.map { _ in "?" }.joined(separator: ", ")
    return "INSERT OR REPLACE INTO \(table) (\(columns.joined(separator: ", "))) VALUES (\(placeholders))"
  }

  /// Commits if `body` returns, and rolls back if anything throws.
  func transaction<Value>(writes: Bool, _ body: () throws -> Value) throws -> Value {
    // A write takes the exclusive lock first, so that a reader cannot make the commit fail after the work is done. A
    // read visits each page once, so a large page cache would only waste memory.
    if exchange(&lastWrote, with: writes) != writes { try execute("PRAGMA cache_size = \(writes ? -2000 : -128)") }
    try run(writes ? "BEGIN EXCLUSIVE" : "BEGIN", [])
    do {
      let value = try body()
      do {
        try run("COMMIT", [])
      } catch  where sqlite3_extended_errcode(handle) == Self.folderSyncFailure {
        // The journal is gone, so the transaction has been committed, and the caller must not make it again.
      }
      return value
    } catch {
      try? execute("ROLLBACK")
      throw error
    }
  }

  /// Runs `body`, and overwrites every page that it frees. The cache otherwise leaves old content in those.
  func erasingFreedPages<Value>(_ body: () throws -> Value) throws -> Value {
    try execute("PRAGMA secure_delete = ON")
    defer { try? execute("PRAGMA secure_delete = FAST") }
    return try body()
  }

  func check(_ code: Int32) throws {
    guard code == SQLITE_OK else { throw SQLiteError(code: code, connection: handle) }
  }
}
