/// The SQL for stored replies. They live in the database, so that they share its atomicity and no URL ever names a file.
struct ReplyTable {
  private static let nextUse: String = "(SELECT coalesce(max(use_order), 0) + 1 FROM reply)"
  private static let unowned: String = "backend IS NULL AND NOT is_photo"

  private let database: Database

  init(_ database: Database) {
    self.database = database
  }

  /// Returns the owner's own reply, or else a photo that accounts share. JSON in another language is stale, and has no
  /// validators, since a server may give every language the same ones.
  func reply(of resource: Resource) throws -> StoredReply? {
    let sql = """
      SELECT bytes, validated_url, etag, last_modified, fetched_at, lifetime, stale_window, headers, received_at,
        requested_at, is_invalidated, scope, path, key, NOT is_photo AND language IS NOT ?5, \(Self.unowned)
      FROM reply JOIN reply_body USING (id)
      WHERE key = coalesce(
        (SELECT key FROM reply WHERE key = ?1 AND (backend IS NULL OR backend = ?3 AND key_digest = ?4)), ?2)
      """
    let owner = resource.owner
    let values: [String?] = [resource.key, resource.sharedKey, owner.account.origin, owner.keyDigest, owner.language]
    return try database.rows(sql, values.map(SQLValue.text)) { row in
      StoredReply(
        key: row.text(13) ?? "", body: row.data(0), headers: StoredHeaders(text: row.text(7) ?? ""),
        validators: row.flag(14) ? nil : Validators(urlKey: row.text(1), etag: row.text(2), lastModified: row.text(3)),
        freshness: Freshness(date: row.date(4), lifetime: row.real(5), staleWhileRevalidate: row.real(6)),
        receivedAt: row.date(8), requestedAt: row.date(9),
        endpoint: Endpoint(scope: row.text(11), path: row.text(12) ?? ""), isInvalidated: row.flag(10) || row.flag(14),
        isUnowned: row.flag(15))
    }.first
  }

  func body(of key: String) throws -> Data? {
    try database.rows("SELECT bytes FROM reply JOIN reply_body USING (id) WHERE key = ?", [.text(key)]) { $0.data(0) }
      .first
  }

  /// When the stored reply was requested; nil if there is none.
  func requestDate(of key: String) throws -> Date? {
    try database.rows("SELECT requested_at FROM reply WHERE key = ?", [.text(key)]) { $0.date(0) }.first
  }

  /// Stores a reply, after evicting others to keep all of them within `limit`.
  func save(_ reply: StoredReply, by owner: Owner, isPhoto: Bool, limit: Int) throws {
    try remove(reply.key)
    let size = reply.body.count
    try isPhoto ? shrink(to: limit, addingPhoto: size) : shrink(to: limit, addingJSON: size)
    try database.run(
      "INSERT INTO reply (key, is_photo, size, use_order) VALUES (?, ?, ?, \(Self.nextUse))",
      [.text(reply.key), .flag(isPhoto), .integer(size)])
    try database.run("INSERT INTO reply_body VALUES (?, ?)", [.integer(database.lastRowID), .blob(reply.body)])
    try updateMetadata(of: reply, by: owner)
  }

  /// Writes everything but the body.
  func updateMetadata(of reply: StoredReply, by owner: Owner) throws {
    let owner = reply.endpoint.scope == nil ? nil : owner
    try database.run(
      """
      UPDATE reply SET validated_url = ?, etag = ?, last_modified = ?, fetched_at = ?, lifetime = ?, stale_window = ?,
        headers = ?, received_at = ?, requested_at = ?, is_invalidated = ?, scope = ?, path = ?, backend = ?,
        key_digest = ?, language = ?
      WHERE key = ?
      """,
      [
        .text(reply.validators?.urlKey), .text(reply.validators?.etag), .text(reply.validators?.lastModified),
        .date(reply.freshness.date), .real(reply.freshness.lifetime), .real(reply.freshness.staleWhileRevalidate),
        .text(reply.headers.text), .date(reply.receivedAt), .date(reply.requestedAt), .flag(reply.isInvalidated),
        .text(reply.endpoint.scope), .text(reply.endpoint.path), .text(owner?.account.origin), .text(owner?.keyDigest),
        .text(owner?.language), .text(reply.key),
      ])
  }

  /// `keys` has the most recently used key last.
  func markAsUsed(_ keys: [String]) throws {
    let first = try database.integer("SELECT \(Self.nextUse)")
    let update = try Statement("UPDATE reply SET use_order = ? WHERE key = ?", in: database)
    for (order, key) in zip(first..., keys) { try update.run([.integer(order), .text(key)]) }
  }

  func remove(_ key: String) throws {
    try remove(where: "key = ?", [.text(key)])
  }

  /// A private photo from before schema 5 has no owner, so it goes with any account.
  func removeReplies(of account: Account) throws {
    try remove(where: "scope = ?1 AND coalesce(backend, ?2) = ?2", [.text(account.scope), .text(account.origin)])
    try remove(where: "scope IS NULL AND headers LIKE '%cache-control=%private%'", [])
  }

  func removePhotos() throws {
    try remove(where: "is_photo", [])
    try database.execute("DELETE FROM breed_photo")
  }

  /// Marks as stale the replies that overlap `endpoint`, by the rule of `Endpoint.overlaps`.
  func invalidate(_ endpoint: Endpoint) throws {
    try database.run(
      """
      UPDATE reply SET is_invalidated = 1
      WHERE NOT is_invalidated AND coalesce(scope, ?1) = ?1 AND (instr(path, ?2) = 1 OR instr(?2, path) = 1)
      """, [.text(endpoint.scope), .text(endpoint.path)])
  }

  func invalidateAll() throws {
    try database.execute("UPDATE reply SET is_invalidated = 1")
  }

  /// Gives the resource's owner its JSON from before schema 5, along with the rest of that scope's JSON from its backend.
  func claimUnowned(for resource: Resource) throws {
    let owner = resource.owner
    try database.run(
      """
      UPDATE reply SET backend = ?1, key_digest = ?2
      WHERE \(Self.unowned) AND (key = ?3 OR scope = ?4 AND instr(key, 'json ' || ?1 || '/') = 1)
      """, [owner.account.origin, owner.keyDigest, resource.key, owner.account.scope].map { .text($0) })
  }

  func photoKey(ofBreed breed: String) throws -> String? {
    try database.rows("SELECT key FROM breed_photo WHERE breed = ?", [.text(breed)]) { $0.text(0) ?? "" }.first
  }

  func setPhotoKey(_ key: String, ofBreed breed: String) throws {
    try database.insert(into: "breed_photo", ["breed": .text(breed), "key": .text(key)])
  }

  func removePhotoKeys(startingWith prefixes: [String]) throws {
    for prefix in prefixes { try database.run("DELETE FROM breed_photo WHERE instr(breed, ?) = 1", [.text(prefix)]) }
  }

  func photoCount() throws -> Int { try database.integer("SELECT count(*) FROM reply WHERE is_photo") }

  func photoBytes() throws -> Int { try database.integer("SELECT sum(size) FROM reply WHERE is_photo") }

  func byteCount() throws -> Int { try database.integer("SELECT sum(size) FROM reply") }

  /// Evicts the least recently used replies until the rest fit in `limit`, along with a new reply of the given size.
  ///
  /// JSON is what makes an app usable offline, so photos go first unless JSON holds more than a quarter of the limit.
  func shrink(to limit: Int, addingPhoto photoSize: Int = 0, addingJSON jsonSize: Int = 0) throws {
    guard try byteCount() + photoSize + jsonSize > limit else { return }
    let jsonLimit = min(max(limit / 4, try limit - photoBytes() - photoSize), limit - photoSize)
    try evict(where: "NOT is_photo", keeping: jsonLimit - jsonSize)
    try evict(where: "is_photo", keeping: try limit - (byteCount() - photoBytes()) - jsonSize - photoSize)
  }

  private func evict(where kind: String, keeping bytes: Int) throws {
    let totals = "SELECT id, sum(size) OVER (ORDER BY use_order DESC) AS total FROM reply WHERE \(kind)"
    try remove(where: "id IN (SELECT id FROM (\(totals)) WHERE total > ?)", [.integer(bytes)])
  }

  private func remove(where condition: String, _ values: [SQLValue]) throws {
    try database.run("DELETE FROM reply_body WHERE id IN (SELECT id FROM reply WHERE \(condition))", values)
    try database.run("DELETE FROM reply WHERE \(condition)", values)
  }
}
