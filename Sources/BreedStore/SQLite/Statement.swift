#if canImport(SQLite3)
  import SQLite3
#else
  import CBreedSQLite
#endif

/// A value of one of SQLite's types. Nil is NULL.
enum SQLValue {
  case integer(Int?)
  /// For a number that may not fit in the 32-bit `Int` of watchOS.
  case long(Int64)
  case real(Double)
  case text(String?)
  case blob(Data)

  /// Seconds since 2001, which is how `Date` counts, so that a date comes back exactly.
  static func date(_ date: Date) -> SQLValue { .real(date.timeIntervalSinceReferenceDate) }

  static func flag(_ flag: Bool) -> SQLValue { .integer(flag ? 1 : 0) }

  static func utf8(_ text: Data?) -> SQLValue { .text(text.map { String(decoding: $0, as: UTF8.self) }) }

  static func json(_ value: (some Encodable)?) throws -> SQLValue { .utf8(try value.map(JSONEncoder().encode)) }

  /// A JSON array, or NULL if it would be empty.
  static func list(_ items: [String]) throws -> SQLValue { try .json(items.isEmpty ? nil : items) }
}

/// A reusable prepared statement.
final class Statement {
  private let database: Database
  private let sql: String
  private var handle: OpaquePointer?

  init(_ sql: String, in database: Database) throws {
    self.database = database
    self.sql = sql
    handle = database.idleStatements.removeValue(forKey: sql)
    if handle == nil { try database.check(sqlite3_prepare_v2(database.handle, sql, -1, &handle, nil)) }
  }

  deinit {
    guard let handle else { return }
    sqlite3_clear_bindings(handle)
    sqlite3_finalize(database.idleStatements.updateValue(handle, forKey: sql))
  }

  func run(_ values: [SQLValue]) throws {
    try forEachRow(values) { _ in }
  }

  func rows<Value>(_ values: [SQLValue], read: (Row) throws -> Value) throws -> [Value] {
    var rows: [Value] = []
    try forEachRow(values) { rows.append(try read($0)) }
    return rows
  }

  func forEachRow(_ values: [SQLValue], _ body: (Row) throws -> Void) throws {
    defer { sqlite3_reset(handle) }
    for (offset, value) in values.enumerated() { try database.check(bind(value, at: Int32(offset + 1))) }
    while case let code = sqlite3_step(handle), code != SQLITE_DONE {
      if code != SQLITE_ROW { try database.check(code) }
      try body(Row(handle: handle))
    }
  }

  private func bind(_ value: SQLValue, at index: Int32) -> Int32 {
    // SQLITE_TRANSIENT, a macro that Swift does not import: SQLite takes its own copy.
    let copy = unsafeBitCast(-1, to: sqlite3_destructor_type.self)
    switch value {
    case .integer(let number?):
      return sqlite3_bind_int64(handle, index, Int64(number))
    case .long(let number):
      return sqlite3_bind_int64(handle, index, number)
    case .real(let number):
      return sqlite3_bind_double(handle, index, number)
    case .text(var text?):
      // The length is passed so that an embedded NUL survives. An empty string may have a null pointer, which would
      // bind NULL.
      guard !text.isEmpty else { return sqlite3_bind_text(handle, index, "", 0, copy) }
      return text.withUTF8 { bytes in
        bytes.withMemoryRebound(to: CChar.self) {
          sqlite3_bind_text(handle, index, $0.baseAddress, Int32(clamping: $0.count), copy)
        }
      }
    case .blob(let data):
      return data.withUnsafeBytes { sqlite3_bind_blob(handle, index, $0.baseAddress, Int32(clamping: $0.count), copy) }
    case .integer(nil), .text(nil):
      return sqlite3_bind_null(handle, index)
    }
  }
}

/// The current row of a statement. It is valid only until the statement moves on.
struct Row {
  fileprivate let handle: OpaquePointer?

  func isNull(_ column: Int32) -> Bool { sqlite3_column_type(handle, column) == SQLITE_NULL }

  /// The value, with the type that it was stored with.
  func value(_ column: Int32) -> SQLValue {
    switch sqlite3_column_type(handle, column) {
    case SQLITE_INTEGER: .integer(integer(column))
    case SQLITE_FLOAT: .real(real(column))
    case SQLITE_BLOB: .blob(data(column))
    default: .text(text(column))
    }
  }

  func integer(_ column: Int32) -> Int? {
    isNull(column) ? nil : Int(clamping: sqlite3_column_int64(handle, column))
  }

  func long(_ column: Int32) -> Int64 { sqlite3_column_int64(handle, column) }

  func flag(_ column: Int32) -> Bool { sqlite3_column_int(handle, column) != 0 }

  func real(_ column: Int32) -> Double { sqlite3_column_double(handle, column) }

  func date(_ column: Int32) -> Date { Date(timeIntervalSinceReferenceDate: real(column)) }

  func text(_ column: Int32) -> String? {
    guard let start = sqlite3_column_text(handle, column) else { return nil }
    let bytes = UnsafeBufferPointer(start: start, count: Int(sqlite3_column_bytes(handle, column)))
    return String(decoding: bytes, as: UTF8.self)
  }

  func url(_ column: Int32) -> URL? { text(column).flatMap { URL(string: $0) } }

  func json<Value: Decodable>(_ column: Int32) throws -> Value? {
    guard !isNull(column) else { return nil }
    guard let value = try? JSONDecoder().decode(Value.self, from: data(column)) else {
      throw SQLiteError.damaged("a row is unreadable")
    }
    return value
  }

  func list(_ column: Int32) throws -> [String] { try json(column) ?? [] }

  func optionalData(_ column: Int32) -> Data? { isNull(column) ? nil : data(column) }

  func data(_ column: Int32) -> Data {
    sqlite3_column_blob(handle, column).map { Data(bytes: $0, count: Int(sqlite3_column_bytes(handle, column))) }
      ?? Data()
  }
}
