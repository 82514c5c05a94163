import WebGroundwork

/// The SQL for the server's records, the writes to them, and the files of changes. Use it inside a transaction.
struct RecordTables {
  /// The records below one URL, and what replies have shown about the requests that they need.
  struct Kind: Sendable {
    let id: Int
    /// The revision of the last write to one of them, or to a record below one.
    var lastWrite: Int = 0
    var needsPut: Bool = false
    var needsETag: Bool = false
  }

  /// What identifies a record. Its values are in its copies.
  struct Identity: Sendable {
    let row: RowID
    let kind: Int
    /// The end of its URL; nil once it is gone.
    var segment: String?
    /// What a reference to it sends.
    var serverID: JSON?
    /// Whether this queue created it.
    var isOwn: Bool = false
    /// The revision at which its values last changed.
    var changed: Int = 0
    /// Until when an update that may have arrived can still take effect.
    var settlesAt: Date?
  }

  /// Selects the kinds whose URLs end in `?1`, such as the notes below each cat.
  static let similarKinds: String =
    "SELECT id FROM kind WHERE substr(url, -length(?1)) = ?1"

  let database: Database

  init(_ database: Database) {
    self.database = database
  }

  // MARK: Settings

  var settings: SettingTable { SettingTable(database) }

  func keySpellings() throws -> [String: String] {
    Dictionary(try database.rows("SELECT * FROM key_spelling") { ($0.text(0) ?? "", $0.text(1) ?? "") }) { $1 }
  }

  func save(keySpellings: [String: String]) throws {
    for (property, key) in keySpellings {
      try database.run("INSERT OR REPLACE INTO key_spelling VALUES (?, ?)", [.text(property), .text(key)])
    }
  }

  // MARK: Records

  func kind(at url: String) throws -> Kind? {
    try database.rows("SELECT id, last_write, needs_put, needs_etag FROM kind WHERE url = ?", [.text(url)]) {
      Kind(id: $0.integer(0) ?? 0, lastWrite: $0.integer(1) ?? 0, needsPut: $0.flag(2), needsETag: $0.flag(3))
    }.first
  }

  func requireKind(at url: String) throws -> Kind {
    if let kind = try kind(at: url) { return kind }
    try database.run("INSERT INTO kind (url) VALUES (?)", [.text(url)])
    return Kind(id: database.lastRowID)
  }

  func noteWrite(toKind id: Int, at revision: Int) throws {
    try database.run("UPDATE kind SET last_write = ? WHERE id = ?", [.integer(revision), .integer(id)])
  }

  /// Notes a write for the kinds with this path, whatever their query.
  func noteWrite(toKindsAt path: String, at revision: Int) throws {
    let sql = "UPDATE kind SET last_write = ?1 WHERE url = ?2 OR url BETWEEN ?2 || '?' AND ?2 || '@'"
    try database.run(sql, [.integer(revision), .text(path)])
  }

  /// Stores that this kind of record needs PUT or `If-Match`. Call it after a write has succeeded in that way.
  func saveMethods(of kind: Kind) throws {
    guard kind.needsPut || kind.needsETag else { return }
    try database.run(
      "UPDATE kind SET needs_put = ?, needs_etag = ? WHERE id = ?",
      [.flag(kind.needsPut), .flag(kind.needsETag), .integer(kind.id)])
  }

  /// The highest of the server's numeric ids among the rows up to this one.
  func highestNumber(ofKind kind: Int, upTo row: RowID) throws -> Int {
    let sql =
      "SELECT max(CAST(segment AS INTEGER)) FROM record WHERE kind = ? AND row <= ? AND segment NOT GLOB '*[^0-9]*'"
    return try database.rows(sql, [.integer(kind), .row(row)]) { $0.integer(0) ?? 0 }.first ?? 0
  }

  /// The highest id that has been given to a row.
  func lastRow() throws -> RowID { try settings.long(.lastRow).map(RowID.init) ?? .randomStart() }

  func newRow() throws -> RowID {
    let row = RowID(try lastRow().number + 1)
    try settings.set(.lastRow, to: .row(row))
    return row
  }

  func identity(of row: RowID) throws -> Identity? { try identities(where: "row = ?", [.row(row)]).first }

  func identity(kind: Int, segment: String) throws -> Identity? {
    try identities(where: "kind = ? AND segment = ?", [.integer(kind), .segment(segment)]).first
  }

  /// The records with this id, of this kind or of one whose URL has the same last segment.
  func identities(likeKind url: String, segment: String) throws -> [Identity] {
    try identities(where: "kind IN (\(Self.similarKinds)) AND segment = ?2", [.end(ofKind: url), .segment(segment)])
  }

  /// Whether a record that came after this row has one of these fields, with the same value.
  func hasRecord(ofKind kind: Int, after row: RowID, withAnyOf values: RecordFields) throws -> Bool {
    let sql = """
      SELECT 1 FROM copy JOIN record USING (row), json_each(?) AS old
      WHERE kind = ? AND row > ? AND json_extract(CAST(copy.json AS TEXT), old.fullkey) = old.value LIMIT 1
      """
    return try database.hasRow(sql, [.json(values), .integer(kind), .row(row)])
  }

  func save(_ record: Identity) throws {
    let id: SQLValue = record.serverID.map { .text($0.text.map { "\"" + $0 } ?? $0.scalarText) } ?? .text(nil)
    try database.run(
      "INSERT OR REPLACE INTO record VALUES (?, ?, ?, ?, ?, ?, ?)",
      [
        .row(record.row), .integer(record.kind), .segment(record.segment), id, .flag(record.isOwn),
        .integer(record.changed),
        record.settlesAt.map(SQLValue.date) ?? .text(nil),
      ])
  }

  /// Removes the records that no list has, and that no action names. The kinds in `kept` stay whole.
  func removeUnusedRecords(keeping kept: Set<Int>) throws {
    let bodies = try database.rows("SELECT coalesce(key, '') || body FROM action") { $0.text(0) ?? "" }
    let named = Set(bodies.flatMap(RowID.all))
    let unused = try database.rows("SELECT row, kind FROM record WHERE row NOT IN (SELECT row FROM copy)") {
      (row: $0.row(0), kind: $0.integer(1) ?? 0)
    }
    for (row, kind) in unused where !named.contains(row) && !kept.contains(kind) {
      try database.run("DELETE FROM record WHERE row = ?", [.row(row)])
    }
    try database.execute("DELETE FROM kind WHERE id NOT IN (SELECT kind FROM record UNION SELECT kind FROM list)")
    try database.execute("DELETE FROM write WHERE kind NOT IN (SELECT id FROM kind)")
  }

  private func identities(where condition: String, _ values: [SQLValue]) throws -> [Identity] {
    try database.rows("SELECT * FROM record WHERE " + condition, values) { row in
      let (segment, serverID) = (row.text(2), row.serverID(3))
      // A request has a UUID in the server's own case.
      return Identity(
        row: row.row(0), kind: row.integer(1) ?? 0,
        segment: serverID?.text?.isSameID(as: segment) == true ? serverID?.text : segment, serverID: serverID,
        isOwn: row.flag(4), changed: row.integer(5) ?? 0, settlesAt: row.isNull(6) ? nil : row.date(6))
    }
  }

  // MARK: Writes

  func write(kind: Int, segment: String) throws -> RecentWrite? {
    let sql = "SELECT number, ended_at, is_shown, effect FROM write WHERE kind = ? AND segment = ?"
    return try database.rows(sql, [.integer(kind), .segment(segment)]) { row in
      RecentWrite(
        number: row.integer(0) ?? 0, date: row.date(1), isShown: row.flag(2), effect: try row.json(3) ?? .init())
    }.first
  }

  func save(_ write: RecentWrite, kind: Int, segment: String) throws {
    try database.run(
      "INSERT OR REPLACE INTO write VALUES (?, ?, ?, ?, ?, ?)",
      [
        .integer(kind), .segment(segment), .integer(write.number), .date(write.date), .flag(write.isShown),
        .json(write.effect),
      ])
  }

  /// Notes that a whole read has lacked the records that were deleted from its list before it began. If no read
  /// has shown a record's create, this one may be from before that.
  func noteDeletesShown(by list: StoredList, since start: Int, at revision: Int) throws {
    try database.run(
      """
      UPDATE write SET is_shown = 1, effect = json_set(effect, '$.shownNumber', ?4)
      WHERE kind = ?1 AND is_shown = 0 AND number <= ?2 AND json_extract(effect, '$.isDelete')
        AND NOT json_extract(effect, '$.isCreate')
        AND EXISTS (SELECT 1 FROM json_each(effect, '$.joined') WHERE value = ?3)
      """, [.integer(list.kind), .integer(start), .integer(list.id), .integer(revision)])
  }

  /// Whether a read of this kind may still lag behind a write.
  func hasUnshownWrite(kind: Int, now: Date) throws -> Bool {
    let sql = "SELECT 1 FROM write WHERE kind = ? AND is_shown = 0 AND ended_at > ? AND ended_at <= ? LIMIT 1"
    return try database.hasRow(sql, [.integer(kind), .date(now - RecentWrite.lag), .date(now)])
  }

  // MARK: Files

  func bytes(of file: StoredFile) throws -> Data? {
    try database.rows("SELECT bytes FROM file WHERE id = ?", [.text(file.id)]) { $0.data(0) }.first
  }

  func has(_ file: StoredFile) throws -> Bool {
    try database.hasRow("SELECT 1 FROM file WHERE id = ?", [.text(file.id)])
  }

  func save(_ file: StoredFile, bytes: Data) throws {
    // An empty `Data` has no address, which SQLite would take for NULL.
    try database.run("INSERT OR IGNORE INTO file VALUES (?, coalesce(?, x''))", [.text(file.id), .blob(bytes)])
  }

  func remove(_ file: StoredFile) throws {
    try database.run("DELETE FROM file WHERE id = ?", [.text(file.id)])
    try database.execute("PRAGMA incremental_vacuum")
  }

  func removeAllFiles() throws { try database.execute("DELETE FROM file; PRAGMA incremental_vacuum") }
}

extension SQLValue {
  static func row(_ row: RowID) -> SQLValue { .long(row.number) }

  /// A record is found by the end of its URL, with a UUID in either case.
  static func segment(_ segment: String?) -> SQLValue { .text(segment?.lowercasingUUIDs) }

  /// The end of a kind's URL, from its last slash.
  static func end(ofKind url: String) -> SQLValue { .text(String(url[(url.lastIndex(of: "/") ?? url.startIndex)...])) }
}

extension Row {
  func row(_ column: Int32) -> RowID { RowID(long(column)) }

  /// A text is stored after a quotation mark, and a number as its digits.
  func serverID(_ column: Int32) -> JSON? {
    text(column).map {
      $0.utf8.first == UInt8(ascii: "\"") ? .text(String($0.unicodeScalars.dropFirst())) : .number($0)
    }
  }
}
