/// The SQL for one feed's breeds and their order. Use it inside a transaction.
struct BreedTable {
  private let database: Database
  private let feedID: Int

  init(_ database: Database, feedID: Int) {
    self.database = database
    self.feedID = feedID
  }

  /// The breeds in the feed's order.
  func all() throws -> [Breed] {
    guard let ids = try rowIDs() else { throw SQLiteError.damaged("a feed has no list of breeds") }
    let select = try Statement("SELECT \(BreedRow.columns) FROM breed WHERE id = ?", in: database)
    var breeds: [Breed] = []
    breeds.reserveCapacity(ids.count)
    for id in ids { try select.forEachRow([.integer(id)]) { breeds.append(try BreedRow.breed(from: $0)) } }
    guard breeds.count == ids.count else { throw SQLiteError.damaged("a breed is missing") }
    return breeds
  }

  func breed(withID id: Breed.ID) throws -> Breed? {
    let sql = "SELECT \(BreedRow.columns) FROM breed WHERE feed_id = ? AND key = ?"
    return try database.rows(sql, [.integer(feedID), .text(id)], read: BreedRow.breed).first
  }

  /// Turns the rows from `old`, which they must hold now, into `new`. A breed that is the same is not written.
  func replace(_ old: [Breed], with new: [Breed]) throws -> BreedCatalog.Changes {
    let oldIDs = try rowIDs()
    guard oldIDs?.count ?? 0 == old.count else { throw SQLiteError.damaged("a feed's list of breeds is incomplete") }
    let write = try Statement(
      "INSERT OR REPLACE INTO breed (\(BreedRow.columns), key, feed_id, id) VALUES (\(BreedRow.placeholders), ?, ?, ?)",
      in: database)
    var leftOver = Dictionary(old.indices.map { (old[$0].id, $0) }) { first, _ in first }
    var changes = BreedCatalog.Changes()
    var ids: [Int] = []
    for breed in new {
      let key = breed.id
      let position = leftOver.removeValue(forKey: key)
      let id = position.flatMap { oldIDs?[$0] }
      if position.map({ old[$0] != breed }) ?? true {
        try write.run(try BreedRow.values(of: breed) + [.text(key), .integer(feedID), .integer(id)])
        if id == nil { changes.added += 1 } else { changes.updated += 1 }
      }
      ids.append(id ?? database.lastRowID)
    }
    let delete = try Statement("DELETE FROM breed WHERE id = ?", in: database)
    for position in leftOver.values { try delete.run([.integer(oldIDs?[position])]) }
    changes.removed = leftOver.count
    if ids != oldIDs {
      let list = ids.map(String.init).joined(separator: ",")
      try database.run("INSERT OR REPLACE INTO breed_order VALUES (?, ?)", [.integer(feedID), .text(list)])
    }
    return changes
  }

  private func rowIDs() throws -> [Int]? {
    try database.rows("SELECT breed_ids FROM breed_order WHERE feed_id = ?", [.integer(feedID)]) { row in
      try (row.text(0) ?? "").utf8.split(separator: UInt8(ascii: ",")).map { digits in
        guard let id = Int(Substring(digits)) else { throw SQLiteError.damaged("a feed's order is unreadable") }
        return id
      }
    }.first
  }
}
