import WebGroundwork

/// A list as the store has it. One record that was read at its own URL is a list too.
package struct StoredList: Sendable {
  /// What the reads so far have found. It is stored as JSON, so a new key has to be optional. A number is a revision of
  /// the store, and a date is on the world's clock.
  struct State: Sendable, Equatable, Codable {
    /// When a page last arrived.
    var readAt: Date?
    /// When the last read of its first page began.
    var firstPageNumber: Int = -1
    /// When a read last reached its end, and when that read began.
    var completedAt: Date?
    var completedNumber: Int = -1
    /// When the store last had all of its records.
    var knownAt: Date?
    /// How many records it had then.
    var count: Int = 0
    /// How many requests a whole read takes, as far as is known.
    var requestCount: Int = 1
    /// Whether the list shifted or lagged during the last read, so that the next read has to go to the end.
    var isUnsettled: Bool = false
    /// Whether its stated total is not the number of its records here.
    var hasOtherTotal: Bool = false
    /// The stated total minus the number of stored records, as of the last page.
    var missingCount: Int?
    /// By when the server has finished a write of `send` whose outcome is unknown. A read before then may lack it.
    var settlesAt: Date?
    /// When a write below one of its records was done, which may have changed that record.
    var oldRowNumber: Int?
    var language: String?
    /// Why the server may have records that are not here.
    var problem: String?
    /// The paging that a probe has found, and when.
    var probedPaging: BreedFeed.Format.Paging.Rule?
    var probedPagingNumber: Int = -1
    var probedAt: Date?
    /// A digest of the ids that it had when it was last probed.
    var probedIDs: String?
    /// The most records that it has had.
    var longest: Int = 0
    /// Its length when it lacked a record that had been created.
    var cutLength: Int?

    /// Whether the server may give no more records than this. Servers cut a list at a round number.
    var mayBeCut: Bool { requestCount == 1 && count > 0 && count.isMultiple(of: 5) && count >= longest }
  }

  let id: Int
  let kind: Int
  /// The revision at which it was last invalidated, so that all of its pages have to be read again.
  var invalidated: Int = -1
  var openedAt: Date
  var state: State = State()

  /// Whether it has been invalidated since its last read began.
  func isInvalidated(isOnDemand: Bool) -> Bool { invalidated > lastRead(isOnDemand: isOnDemand) }

  /// Whether there has been a write below one of its records since then.
  func hasOldRow(isOnDemand: Bool) -> Bool { state.oldRowNumber ?? -1 > lastRead(isOnDemand: isOnDemand) }

  /// Whether it is invalidated or has an old row, so that its next read goes to the end and past caches.
  func isOutdated(isOnDemand: Bool) -> Bool {
    isInvalidated(isOnDemand: isOnDemand) || hasOldRow(isOnDemand: isOnDemand)
  }

  /// The revision at which its last whole read began, or for a list on demand, the last read of its first page.
  private func lastRead(isOnDemand: Bool) -> Int { isOnDemand ? state.firstPageNumber : state.completedNumber }
}

/// The SQL for lists.
extension RecordTables {
  func list(at address: RecordAddress) throws -> StoredList? {
    let sql = "SELECT id, kind, invalidated, opened_at, state FROM list WHERE key = ?"
    return try database.rows(sql, [.text(address.key)]) { row in
      StoredList(
        id: row.integer(0) ?? 0, kind: row.integer(1) ?? 0, invalidated: row.integer(2) ?? 0, openedAt: row.date(3),
        state: try row.json(4) ?? StoredList.State())
    }.first
  }

  func requireList(at address: RecordAddress, now: Date) throws -> StoredList {
    if let list = try list(at: address) { return list }
    let kind = try requireKind(at: address.kind).id
    let endpoint = address.url.map { Endpoint(url: $0, scope: nil).path } ?? ""
    try database.run(
      "INSERT INTO list VALUES (NULL, ?, ?, ?, ?, ?, -1, ?, ?)",
      [
        .text(address.key), .integer(kind), .text(address.segment == nil ? address.path : nil),
        .text(address.query.lowercasingUUIDs),
        .text(endpoint), .date(now), .json(StoredList.State()),
      ])
    return StoredList(id: database.lastRowID, kind: kind, openedAt: now)
  }

  func save(_ list: StoredList) throws {
    try database.run(
      "UPDATE list SET opened_at = ?, state = ? WHERE id = ?",
      [.date(list.openedAt), .json(list.state), .integer(list.id)])
  }

  func filters(ofListsAt path: String, kind: Int) throws -> [(list: Int, filter: ListFilter)] {
    try database.rows("SELECT id, filter FROM list WHERE path = ? AND kind = ?", [.text(path), .integer(kind)]) {
      ($0.integer(0) ?? 0, ListFilter(query: $0.text(1) ?? ""))
    }
  }

  func filter(ofList id: Int) throws -> ListFilter? {
    try database.rows("SELECT filter FROM list WHERE id = ? AND path IS NOT NULL", [.integer(id)]) {
      ListFilter(query: $0.text(0) ?? "")
    }.first
  }

  /// The lists at, above or below a path, by the rule of `Endpoint.overlaps`.
  func lists(overlapping endpoint: Endpoint) throws -> [Int] {
    let sql = "SELECT id FROM list WHERE instr(endpoint, ?1) = 1 OR instr(?1, endpoint) = 1"
    return try database.rows(sql, [.text(endpoint.path)]) { $0.integer(0) ?? 0 }
  }

  /// The lists that have the record at this URL, or one above it. Their own paths may be elsewhere, as with an `itemPath`.
  func lists(withRecordAtOrAbove url: URL) throws -> [Int] {
    let segments = url.absoluteString.prefix { $0 != "?" }.split(separator: "/", omittingEmptySubsequences: false)
    return try segments.indices.dropFirst(3).flatMap { index -> [Int] in
      guard let kind = try kind(at: segments[..<index].joined(separator: "/").lowercasingUUIDs),
        let record = try identity(kind: kind.id, segment: segments[index].removingPercentEncoding ?? "")
      else { return [] }
      return try copies(of: record.row).map(\.list)
    }
  }

  /// The lists that belong to a record, as `cats/7/notes` and `notes?cat_id=7` do to `cats/7`.
  func lists(below record: Identity) throws -> [StoredList] {
    let kinds = try database.rows("SELECT url FROM kind WHERE id = ?", [.integer(record.kind)]) { $0.text(0) ?? "" }
    guard let segment = record.segment?.asSegment.lowercasingUUIDs, let path = kinds.first?.prefix(while: { $0 != "?" })
    else {
      return []
    }
    let names = String(path.split(separator: "/").last ?? "").singulars.flatMap { [$0, $0 + "id"] }
    let sql = """
      SELECT id, kind, opened_at, instr(path, ?1) = 1, filter FROM list WHERE instr(path, ?1) = 1 OR instr(filter, ?2)
      """
    return try database.rows(sql, [.text("\(path)/\(segment)/"), .text(segment)]) { row -> StoredList? in
      let isNamed = (row.text(4) ?? "").split(separator: "&").map { String($0).keyAndValue }.contains { name, value in
        names.contains(name.looseKey) && [segment, "eq." + segment].contains(value)
      }
      guard row.flag(3) || isNamed else { return nil }
      return StoredList(id: row.integer(0) ?? 0, kind: row.integer(1) ?? 0, openedAt: row.date(2))
    }.compactMap { $0 }
  }

  /// The lists of such records that have this id in their path, as `cats/7/notes` has 7.
  func lists(likeKind url: String, belowID id: String) throws -> [Int] {
    let sql = "SELECT id FROM list WHERE kind IN (\(Self.similarKinds)) AND instr(path, ?2)"
    return try database.rows(sql, [.end(ofKind: url), .segment("/\(id.asSegment)/")]) { $0.integer(0) ?? 0 }
  }

  func invalidate(list: Int, at revision: Int, settlingAt date: Date? = nil) throws {
    try database.run("UPDATE list SET invalidated = ? WHERE id = ?", [.integer(revision), .integer(list)])
    guard let date else { return }
    try database.run(
      "UPDATE list SET state = json_set(state, '$.settlesAt', ?) WHERE id = ?", [.date(date), .integer(list)])
  }

  func noteOldRow(inList list: Int, at revision: Int) throws {
    try database.run(
      "UPDATE list SET state = json_set(state, '$.oldRowNumber', ?) WHERE id = ?", [.integer(revision), .integer(list)])
  }

  /// The order that the server gave. It may name rows that have left, and lacks those that the server has not placed.
  /// Returns nil if it has not changed since `revision`.
  func order(ofList id: Int, since revision: Int = -1) throws -> [RowID]? {
    let sql = "SELECT rows FROM list_order WHERE list = ? AND changed > ?"
    return try database.rows(sql, [.integer(id), .integer(revision)]) { row in
      row.data(0).withUnsafeBytes { bytes in
        (0..<bytes.count / 8).map { RowID(bytes.loadUnaligned(fromByteOffset: $0 * 8, as: Int64.self).littleEndian) }
      }
    }.first
  }

  func save(order: [RowID], ofList id: Int, at revision: Int) throws {
    let bytes = order.map { $0.number.littleEndian }.withUnsafeBytes { Data($0) }
    try database.run(
      "INSERT OR REPLACE INTO list_order VALUES (?, ?, coalesce(?, x''))",
      [.integer(id), .integer(revision), .blob(bytes)])
  }

  /// Removes the lists that were last opened before `date`, and what has left a list before then.
  func removeLists(openedBefore date: Date) throws {
    let old = "IN (SELECT id FROM list WHERE opened_at < ?1)"
    try database.run("DELETE FROM copy WHERE list \(old) OR (json IS NULL AND read_at < ?1)", [.date(date)])
    try database.run("DELETE FROM list_order WHERE list \(old)", [.date(date)])
    try database.run("DELETE FROM list WHERE opened_at < ?1", [.date(date)])
  }
}
