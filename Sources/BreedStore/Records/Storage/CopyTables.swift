import WebGroundwork

/// A record as one list has it.
struct RecordCopy: Sendable {
  let list: Int
  let row: RowID
  /// The revision at which it last changed.
  var changed: Int
  /// When the server last showed it, on the world's clock.
  var readAt: Date
  var json: Data
  /// The record as this list last gave it, if `json` has since been updated from another source; otherwise nil.
  var given: Data?
}

/// The SQL for the copies that lists have of records.
extension RecordTables {
  /// The copy that was read last comes first.
  func copies(of row: RowID) throws -> [RecordCopy] {
    try copies(where: "row = ? ORDER BY read_at DESC, changed DESC", [.row(row)])
  }

  /// The copy of this list comes first, and then the one that was read last.
  func copies(of row: RowID, startingWith address: RecordAddress) throws -> [RecordCopy] {
    let order = "list IS (SELECT id FROM list WHERE key = ?) DESC, read_at DESC, changed DESC"
    return try copies(where: "row = ? ORDER BY " + order, [.row(row), .text(address.key)])
  }

  func copy(of row: RowID, inList id: Int) throws -> RecordCopy? {
    try copies(where: "row = ? AND list = ?", [.row(row), .integer(id)]).first
  }

  /// The record of a list that changed last, which shows how the server spells its keys.
  func sample(ofList id: Int) throws -> RecordFields? {
    try copies(where: "list = ? ORDER BY changed DESC LIMIT 1", [.integer(id)]).first.map {
      try RecordFields(parsing: $0.given ?? $0.json)
    }
  }

  /// The latest record that this queue has created, which shows what the server calls the person. If this list has none,
  /// it is taken from another list of such records.
  func ownSample(for address: RecordAddress) throws -> RecordFields? {
    let condition = """
      row IN (SELECT row FROM record WHERE is_own AND kind IN (\(Self.similarKinds)))
      ORDER BY list IS (SELECT id FROM list WHERE key = ?2) DESC, row DESC LIMIT 1
      """
    return try copies(where: condition, [.end(ofKind: address.kind), .text(address.key)]).first.map {
      try RecordFields(parsing: $0.json)
    }
  }

  /// Whether the server has given this key for one of the list's latest records. A record that was created here may
  /// still have the keys that were sent. With `asNull`, only a `null` under that key counts.
  func hasGiven(key: String, inList id: Int, skippingOwn: Bool = false, asNull: Bool = false) throws -> Bool {
    let sql = """
      SELECT 1 FROM (
        SELECT row, json, given FROM copy WHERE list = ? AND json IS NOT NULL ORDER BY changed DESC LIMIT 500) AS latest
      WHERE instr(coalesce(given, json), ?) AND NOT (? AND (SELECT is_own FROM record WHERE row = latest.row)) LIMIT 1
      """
    let pattern = String(decoding: JSON.text(key).data, as: UTF8.self) + (asNull ? ":null" : ":")
    return try database.hasRow(sql, [.integer(id), .text(pattern), .flag(skippingOwn)])
  }

  /// The rows of a list, each with the revision at which its copy last changed.
  func members(ofList id: Int) throws -> [(row: RowID, changed: Int)] {
    try database.rows("SELECT row, changed FROM copy WHERE list = ? AND json IS NOT NULL", [.integer(id)]) {
      ($0.row(0), $0.integer(1) ?? 0)
    }
  }

  func count(ofList id: Int) throws -> Int {
    try database.rows("SELECT count(*) FROM copy WHERE list = ? AND json IS NOT NULL", [.integer(id)]) {
      $0.integer(0) ?? 0
    }.first ?? 0
  }

  /// The copies that have changed or left since `revision`.
  func entries(ofList id: Int, since revision: Int) throws -> [ListUpdate.Entry] {
    let sql = """
      SELECT row, json, given, server_id FROM copy JOIN record USING (row) WHERE list = ? AND copy.changed > ?
      """
    return try database.rows(sql, [.integer(id), .integer(revision)]) {
      ListUpdate.Entry(
        row: $0.row(0), json: $0.optionalData(1), given: $0.optionalData(2), serverID: $0.serverID(3)?.scalarText)
    }
  }

  func save(_ copy: RecordCopy) throws {
    try database.run(
      """
      INSERT INTO copy VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6)
      ON CONFLICT (row, list) DO UPDATE SET changed = ?3, read_at = ?4, json = ?5, given = ?6
      """,
      [
        .integer(copy.list), .row(copy.row), .integer(copy.changed), .date(copy.readAt), .utf8(copy.json),
        .utf8(copy.given),
      ])
  }

  func copiesByListKey(of row: RowID) throws -> [String: Data] {
    let sql = "SELECT key, json FROM copy JOIN list ON list.id = copy.list WHERE row = ? AND json IS NOT NULL"
    return Dictionary(try database.rows(sql, [.row(row)]) { ($0.text(0) ?? "", $0.data(1)) }) { $1 }
  }

  /// Notes only that the server has shown the copy again.
  func confirm(_ copy: RecordCopy, at date: Date) throws {
    try database.run(
      "UPDATE copy SET read_at = ? WHERE row = ? AND list = ?", [.date(date), .row(copy.row), .integer(copy.list)])
  }

  /// Removes a record from a list. The table's row stays, with no JSON, so that a model learns of the removal. Pass
  /// `fingerprint` for a record that seems deleted, so that a reuse of its id can be recognised.
  func remove(_ row: RowID, fromList id: Int, at revision: Int, now: Date, fingerprint: [String]? = nil) throws {
    try database.run(
      "UPDATE copy SET json = NULL, given = ?, changed = ?, read_at = ? WHERE row = ? AND list = ?",
      [.json(fingerprint), .integer(revision), .date(now), .row(row), .integer(id)])
  }

  /// The fingerprint of a record that has left a list with no filter, and when, unless a read has shown it since.
  func fingerprintIfAbsent(of row: RowID) throws -> (digests: [String], leftAt: Date)? {
    let sql = """
      SELECT given, read_at FROM copy AS gone WHERE row = ?1 AND json IS NULL AND given IS NOT NULL
        AND NOT EXISTS (SELECT 1 FROM copy WHERE row = ?1 AND json IS NOT NULL AND read_at > gone.read_at)
      """
    return try database.rows(sql, [.row(row)]) { (try $0.list(0), $0.date(1)) }.first
  }

  /// Whether the record has left this list, or any for nil, after this revision.
  func hasLeftList(_ row: RowID, _ list: Int? = nil, since revision: Int) throws -> Bool {
    let sql = "SELECT 1 FROM copy WHERE row = ? AND list = coalesce(?, list) AND json IS NULL AND changed > ? LIMIT 1"
    return try database.hasRow(sql, [.row(row), .integer(list), .integer(revision)])
  }

  private func copies(where condition: String, _ values: [SQLValue]) throws -> [RecordCopy] {
    let sql = "SELECT list, row, changed, read_at, json, given FROM copy WHERE json IS NOT NULL AND " + condition
    return try database.rows(sql, values) { row in
      RecordCopy(
        list: row.integer(0) ?? 0, row: row.row(1), changed: row.integer(2) ?? 0, readAt: row.date(3),
        json: row.data(4),
        given: row.optionalData(5))
    }
  }
}
