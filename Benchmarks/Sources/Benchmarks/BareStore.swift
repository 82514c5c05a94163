import Foundation

#if canImport(SQLite3)
  import SQLite3
#else
  import CBreedSQLite
#endif

/// The baseline: the least code that decodes a feed and keeps it, with SQLite's defaults and no checks.
final class BareStore {
  struct Record: Decodable {
    enum CodingKeys: String, CodingKey {
      case name, popularity, credit, license, description
      case knownFor = "known_for"
      case photoURL = "photo_url"
      case infoURL = "info_url"
    }

    let name: String
    let popularity: Int?
    let knownFor: String?
    let photoURL: URL?
    let infoURL: URL?
    let credit: String?
    let license: String?
    let description: String?
  }

  private struct Feed: Decodable {
    let breeds: [Record]
  }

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

  func importFeed(_ data: Data) throws {
    let records = try JSONDecoder().decode(Feed.self, from: data).breeds
    try execute(
      "BEGIN; CREATE TABLE breed (name PRIMARY KEY, known_for, photo, info, credit, license, description, popularity)")
    var insert: OpaquePointer?
    sqlite3_prepare_v2(database, "INSERT INTO breed VALUES (?, ?, ?, ?, ?, ?, ?, ?)", -1, &insert, nil)
    defer { sqlite3_finalize(insert) }
    for record in records {
      let texts = [
        record.name, record.knownFor, record.photoURL?.absoluteString, record.infoURL?.absoluteString, record.credit,
        record.license, record.description,
      ]
      for (offset, text) in texts.enumerated() {
        sqlite3_bind_text(insert, Int32(offset + 1), text, -1, unsafeBitCast(-1, to: sqlite3_destructor_type.self))
      }
      sqlite3_bind_int64(insert, 8, Int64(record.popularity ?? 0))
      try verify(sqlite3_step(insert) == SQLITE_DONE, "a row is inserted")
      sqlite3_reset(insert)
    }
    try execute("COMMIT")
  }

  /// Reads on a dispatch queue, as the core does. The allocator keeps memory by thread, and on the thread that has just
  /// decoded a feed the baseline alone would be spared its page faults.
  static func load(_ file: URL) async throws -> [Record] {
    try await withCheckedThrowingContinuation { continuation in
      DispatchQueue(label: "BareStore").async { continuation.resume(with: Result { try BareStore(file).records() }) }
    }
  }

  private func records() -> [Record] {
    rows("SELECT * FROM breed") { row in
      let text: (Int32) -> String? = { sqlite3_column_text(row, $0).map { String(cString: $0) } }
      return Record(
        name: text(0) ?? "", popularity: Int(sqlite3_column_int64(row, 7)), knownFor: text(1),
        photoURL: text(2).flatMap { URL(string: $0) }, infoURL: text(3).flatMap { URL(string: $0) }, credit: text(4),
        license: text(5), description: text(6))
    }
  }

  /// The number of rows of the `breed` table that `work` writes.
  func countingWrites(_ work: () async throws -> Void) async throws -> Int {
    let events = ["INSERT", "UPDATE", "DELETE"]
    try execute("CREATE TABLE audit (event)")
    for event in events {
      try execute("CREATE TRIGGER on_\(event) AFTER \(event) ON breed BEGIN INSERT INTO audit VALUES (1); END")
    }
    try await work()
    let count = rows("SELECT * FROM audit") { _ in }.count
    try execute(events.map { "DROP TRIGGER on_\($0);" }.joined() + "DROP TABLE audit")
    return count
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
