import Foundation

#if canImport(SQLite3)
  import SQLite3
#else
  import CBreedSQLite
#endif

/// The baseline: the least code that decodes a feed and keeps it, with SQLite's defaults and no checks.
final class BareStore {
  private var database: OpaquePointer?

  init(_ file: URL) throws {
    try verify(sqlite3_open(file.path, &database) == SQLITE_OK, "the database opens")
  }

  deinit {
    sqlite3_close(database)
  }

  func execute(_ sql: String) throws {
    try verify(sqlite3_exec(database, sql, nil, nil, nil) == SQLITE_OK, "SQLite runs \(sql)")
  }

  /// Adds a row to the table of ``queue(count:in:)``.
  func insert(_ bytes: Data) throws {
    var insert: OpaquePointer?
    sqlite3_prepare_v2(database, "INSERT INTO action (body) VALUES (?)", -1, &insert, nil)
    defer { sqlite3_finalize(insert) }
    try bytes.withUnsafeBytes { bytes in
      sqlite3_bind_blob(insert, 1, bytes.baseAddress, Int32(bytes.count), nil)
      try verify(sqlite3_step(insert) == SQLITE_DONE, "the bytes are inserted")
    }
  }

  func importFeed(_ data: Data) throws -> [BareRecord] {
    let records = try JSONDecoder().decode([BareRecord].self, from: data)
    let columns = (0..<BareRecord.textCount + BareRecord.integerCount).map { "c\($0)" }
    try execute("BEGIN; CREATE TABLE breed (\(columns.joined(separator: ", ")), PRIMARY KEY (c0))")
    var insert: OpaquePointer?
    sqlite3_prepare_v2(
      database, "INSERT INTO breed VALUES (\(columns.map { _ in "?" }.joined(separator: ", ")))", -1, &insert, nil)
    defer { sqlite3_finalize(insert) }
    for record in records {
      for (offset, text) in record.texts.enumerated() {
        sqlite3_bind_text(insert, Int32(offset + 1), text, -1, unsafeBitCast(-1, to: sqlite3_destructor_type.self))
      }
      for (offset, integer) in record.integers.enumerated() {
        sqlite3_bind_int64(insert, Int32(BareRecord.textCount + offset + 1), Int64(integer ?? 0))
      }
      try verify(sqlite3_step(insert) == SQLITE_DONE, "a row is inserted")
      sqlite3_reset(insert)
    }
    try execute("COMMIT")
    return records
  }

  /// Reads on a dispatch queue, as the core does. The allocator keeps memory by thread, and on the thread that has just
  /// decoded a feed the baseline alone would be spared its page faults.
  static func load(_ file: URL) async throws -> [BareRecord] {
    try await withCheckedThrowingContinuation { continuation in
      DispatchQueue(label: "BareStore").async { continuation.resume(with: Result { try BareStore(file).records() }) }
    }
  }

  private func records() -> [BareRecord] {
    rows("SELECT * FROM breed") { row in
      BareRecord(
        text: { sqlite3_column_text(row, $0).map { String(cString: $0) } },
        integer: { Int(sqlite3_column_int64(row, $0)) })
    }
  }

  private func rows<Value>(_ sql: String, read: (OpaquePointer?) -> Value) -> [Value] {
    var select: OpaquePointer?
    sqlite3_prepare_v2(database, sql, -1, &select, nil)
    defer { sqlite3_finalize(select) }
    var values: [Value] = []
    while sqlite3_step(select) == SQLITE_ROW { values.append(read(select)) }
    return values
  }
}
