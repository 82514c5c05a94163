struct StoredPhoto: Sendable {
  let data: Data
  let validators: Validators?
  let freshness: Freshness
}

/// The SQL for photos. They live in the database, so that they share its atomicity and no URL ever names a file.
struct PhotoTable {
  private static let nextUse: String = "(SELECT coalesce(max(use_order), 0) + 1 FROM photo)"

  private let database: Database

  init(_ database: Database) {
    self.database = database
  }

  func photo(at url: URL) throws -> StoredPhoto? {
    let sql = """
      SELECT bytes, etag, last_modified, fetched_at, lifetime, stale_window, validated_url
      FROM photo JOIN photo_data USING (id) WHERE url = ?
      """
    return try database.rows(sql, [.text(url.absoluteString)]) { row in
      StoredPhoto(
        data: row.data(0), validators: Validators(urlKey: row.text(6), etag: row.text(1), lastModified: row.text(2)),
        freshness: Freshness(date: row.date(3), lifetime: row.real(4), staleWhileRevalidate: row.real(5)))
    }.first
  }

  func markAsUsed(_ url: URL) throws {
    try database.run(
      "UPDATE photo SET use_order = \(Self.nextUse) WHERE url = ? AND use_order < \(Self.nextUse) - 1",
      [.text(url.absoluteString)])
  }

  /// Stores the photo if it fits in `limit` at all, after dropping the least recently used to make room.
  func save(_ photo: StoredPhoto, at url: URL, limit: Int) throws {
    try remove(url)
    guard photo.data.count <= limit else { return try shrink(to: limit) }
    try shrink(to: limit - photo.data.count)
    try database.insert(
      into: "photo",
      [
        "url": .text(url.absoluteString), "etag": .text(photo.validators?.etag),
        "last_modified": .text(photo.validators?.lastModified), "validated_url": .text(photo.validators?.urlKey),
        "fetched_at": .date(photo.freshness.date),
        "lifetime": .real(photo.freshness.lifetime), "stale_window": .real(photo.freshness.staleWhileRevalidate),
        "size": .integer(photo.data.count), "use_order": .integer(try database.integer("SELECT \(Self.nextUse)")),
      ])
    try database.run("INSERT INTO photo_data VALUES (?, ?)", [.integer(database.lastRowID), .blob(photo.data)])
  }

  func remove(_ url: URL) throws {
    try remove(where: "url = ?", .text(url.absoluteString))
  }

  func removeAll() throws {
    try database.execute("DELETE FROM photo_data; DELETE FROM photo")
  }

  func count() throws -> Int { try database.integer("SELECT count(*) FROM photo") }

  func byteCount() throws -> Int { try database.integer("SELECT sum(size) FROM photo") }

  /// Drops the least recently used photos until the rest fit in `limit`.
  func shrink(to limit: Int) throws {
    guard try byteCount() > limit else { return }
    let kept = "SELECT id, sum(size) OVER (ORDER BY use_order DESC) AS total FROM photo"
    try remove(where: "id IN (SELECT id FROM (\(kept)) WHERE total > ?)", .integer(limit))
  }

  private func remove(where condition: String, _ value: SQLValue) throws {
    try database.run("DELETE FROM photo_data WHERE id IN (SELECT id FROM photo WHERE \(condition))", [value])
    try database.run("DELETE FROM photo WHERE \(condition)", [value])
  }
}
