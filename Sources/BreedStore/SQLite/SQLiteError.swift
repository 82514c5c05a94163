import BreedSupport

#if canImport(SQLite3)
  import SQLite3
#else
  import CBreedSQLite
#endif

/// A failure of SQLite, or of the data in it.
struct SQLiteError: Error {
  /// For waits of our own that time out.
  static let locked: SQLiteError = SQLiteError(code: SQLITE_BUSY, message: "database is locked")

  let code: Int32
  let message: String
  private var systemError: Int32 = 0

  init(code: Int32, connection: OpaquePointer?) {
    self.init(code: code & 0xFF, message: String(cString: sqlite3_errmsg(connection)))
    systemError = sqlite3_system_errno(connection)
  }

  private init(code: Int32, message: String) {
    self.code = code
    self.message = message
  }

  /// For rows that SQLite can read but that contradict each other.
  static func damaged(_ message: String) -> SQLiteError {
    SQLiteError(code: SQLITE_CORRUPT, message: message)
  }

  /// Our statements fit our schema, so a complaint about the schema means a damaged file too.
  var isCorruption: Bool {
    let signs = ["no such table", "no such column", "has no column", "already exists", "unsupported file format"]
    return [SQLITE_CORRUPT, SQLITE_NOTADB].contains(code)
      || code == SQLITE_ERROR && signs.contains { message.contains($0) }
  }

  var isBusy: Bool { code == SQLITE_BUSY || code == SQLITE_LOCKED }

  /// The cause and the remedy, for a person.
  var explanation: String {
    if isBusy { return "it stayed locked by another process for too long. Try again when that has finished" }
    if code == SQLITE_FULL { return "the disk is full. Free some space and try again" }
    if code == SQLITE_READONLY { return "it is read-only. Check the permissions of the folder and the file" }
    let isSystemFault = (code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && systemError != 0
    let cause = isSystemFault ? "\(message) (\(SystemError(code: systemError)))" : message
    if code == SQLITE_CANTOPEN { return "\(cause). Check that the folder is not read-only, and its permissions" }
    return code == SQLITE_IOERR ? "\(cause). The disk may be full or failing" : cause
  }
}
