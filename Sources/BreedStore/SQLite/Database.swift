#if canImport(SQLite3)
  import SQLite3
#else
  import CBreedSQLite
#endif

/// One SQLite connection, for one thread at a time.
final class Database {
  let handle: OpaquePointer

  /// Opens a file, or a private database in memory.
  init(path: String?, creates: Bool) throws {
    var opened: OpaquePointer?
    let flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (creates ? SQLITE_OPEN_CREATE : 0)
    let code = sqlite3_open_v2(path ?? ":memory:", &opened, flags, nil)
    guard code == SQLITE_OK, let opened else {
      defer { sqlite3_close_v2(opened) }
      throw SQLiteError(code: code, connection: opened)
    }
    handle = opened
  }

  deinit {
    sqlite3_close_v2(handle)
  }

  var lastRowID: Int { Int(sqlite3_last_insert_rowid(handle)) }

  /// Whether the file has been deleted or replaced since it was opened.
  var hasMoved: Bool {
    var moved: Int32 = 0
    return sqlite3_file_control(handle, "main", SQLITE_FCNTL_HAS_MOVED, &moved) == SQLITE_OK && moved != 0
  }

  func setLockTimeout(_ timeout: Duration) {
    sqlite3_busy_timeout(handle, Int32(clamping: Int(timeout / .milliseconds(1))))
  }

  /// Runs any number of statements that take no values.
  func execute(_ sql: String) throws {
    try check(sqlite3_exec(handle, sql, nil, nil, nil))
  }

  func run(_ sql: String, _ values: [SQLValue]) throws {
    try Statement(sql, in: self).run(values)
  }

  func rows<Value>(_ sql: String, _ values: [SQLValue] = [], read: (Row) throws -> Value) throws -> [Value] {
    try Statement(sql, in: self).rows(values, read: read)
  }

  /// Commits if `body` returns, and rolls back if anything throws.
  func transaction<Value>(writes: Bool, _ body: () throws -> Value) throws -> Value {
    // A read visits each page once, so a cache would only cost fresh memory. A write that outgrows it locks readers out.
    try execute(writes ? "PRAGMA cache_size = -2000; BEGIN IMMEDIATE" : "PRAGMA cache_size = -128; BEGIN")
    do {
      let value = try body()
      try execute("COMMIT")
      return value
    } catch {
      try? execute("ROLLBACK")
      throw error
    }
  }

  func check(_ code: Int32) throws {
    guard code == SQLITE_OK else { throw SQLiteError(code: code, connection: handle) }
  }
}
