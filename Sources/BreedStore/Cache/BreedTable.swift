/// The SQL for one feed's breeds and their order. Use it inside a transaction.
struct BreedTable {
  private static let properties: [Breed.Field.Property] = Breed.Field.allCases.map(\.property)
  /// A column for each field, named by its key.
  private static let columns: [String] =
    Breed.Field.allCases.map { $0 == .sourceID ? "source_id" : $0.rawValue.replacingOccurrences(of: ".", with: "_") }
  private static let select: String = "SELECT \(columns.joined(separator: ", ")), id FROM breed"

  private let database: Database
  private let feedID: Int

  init(_ database: Database, feedID: Int) {
    self.database = database
    self.feedID = feedID
  }

  /// The breeds in the feed's order.
  func all() throws -> [Breed] {
    guard let ids = try rowIDs() else { throw SQLiteError.damaged("a feed has no list of breeds") }
    // One pass in the order of the table. The plus sign keeps SQLite from going through the index instead.
    let found = try breeds(
      where: "id BETWEEN ? AND ? AND +feed_id = ?", [.integer(ids.min()), .integer(ids.max()), .integer(feedID)])
    guard found.ids != ids else { return found.breeds }
    let positions = Dictionary(zip(found.ids, 0...)) { first, _ in first }
    return try ids.map { id in
      guard let position = positions[id] else { throw SQLiteError.damaged("a breed is missing") }
      return found.breeds[position]
    }
  }

  func breed(withID id: Breed.ID) throws -> Breed? {
    try breeds(where: "feed_id = ? AND key = ?", [.integer(feedID), .text(id)]).breeds.first
  }

  /// Of several, the first in the feed's order.
  func breed(withSourceID sourceID: String) throws -> Breed? {
    let found = try breeds(where: "feed_id = ? AND source_id = ?", [.integer(feedID), .text(sourceID)])
    return try rowIDs()?.lazy.compactMap(found.ids.firstIndex).first.map { found.breeds[$0] }
  }

  /// Turns the rows from `old`, which they must hold now, into `new`. A breed that is the same is not written.
  func replace(_ old: [Breed], with new: [Breed], rewritingAll: Bool) throws -> BreedCatalog.Changes {
    let oldIDs = try rowIDs() ?? []
    guard oldIDs.count == old.count else { throw SQLiteError.damaged("a feed's list of breeds is incomplete") }
    let write = try Statement(
      Database.insertion(into: "breed", columns: Self.columns + ["key", "feed_id", "id"]), in: database)
    let details = try DetailTable(database)
    // Counted here, since SQLite would give out the id of a row that a renamed breed has just displaced.
    var lastID = try database.integer("SELECT max(id) FROM breed")
    if rewritingAll { try database.run("DELETE FROM breed WHERE feed_id = ?", [.integer(feedID)]) }
    var changes = BreedCatalog.Changes()
    var ids: [Int] = []
    for (breed, position) in zip(new, Self.positions(of: new, in: old)) {
      if position == nil { lastID += 1 }
      let id = position.map { oldIDs[$0] } ?? lastID
      ids.append(id)
      let isSame = position.map { old[$0] } == breed
      if isSame, !rewritingAll { continue }
      try write.run(try Self.values(of: breed) + [.text(breed.id), .integer(feedID), .integer(id)])
      try details.replace(ofBreed: id, with: breed.details)
      if position == nil { changes.added += 1 } else if !isSame { changes.updated += 1 }
    }
    let delete = try Statement("DELETE FROM breed WHERE id = ?", in: database)
    for id in Set(oldIDs).subtracting(ids) {
      try delete.run([.integer(id)])
      try details.replace(ofBreed: id, with: [:])
      changes.removed += 1
    }
    try database.insert(
      into: "breed_order",
      ["feed_id": .integer(feedID), "breed_ids": .text(ids.map(String.init).joined(separator: ","))])
    return changes
  }

  /// Where each new breed was before: under the same name and `sourceID`, else the same `sourceID`, else the same name.
  private static func positions(of new: [Breed], in old: [Breed]) -> [Int?] {
    var positions: [Int?] = new.indices.map {
      $0 < old.count && old[$0].name == new[$0].name && old[$0].sourceID == new[$0].sourceID ? $0 : nil
    }
    let keys: [(Breed) -> [String?]?] = [{ [$0.id, $0.sourceID] }, { $0.sourceID.map { [$0] } }, { [$0.id] }]
    for key in keys {
      let matched = Set(positions.lazy.compactMap { $0 })
      let unmatched = old.indices.filter { !matched.contains($0) }
      guard !unmatched.isEmpty else { break }
      var candidates = Dictionary(unmatched.compactMap { index in key(old[index]).map { ($0, index) } }) { first, _ in
        first
      }
      for index in new.indices where positions[index] == nil {
        positions[index] = key(new[index]).flatMap { candidates.removeValue(forKey: $0) }
      }
    }
    return positions
  }

  private func breeds(where condition: String, _ values: [SQLValue]) throws -> (breeds: [Breed], ids: [Int]) {
    var ids: [Int] = []
    var breeds = try database.rows("\(Self.select) WHERE \(condition)", values) { row in
      ids.append(row.integer(Int32(Self.columns.count)) ?? 0)
      return try Self.breed(from: row)
    }
    let details = try DetailTable.details(of: ids, in: database)
    for (position, id) in ids.enumerated() { breeds[position].details = details[id] ?? [:] }
    return (breeds, ids)
  }

  private func rowIDs() throws -> [Int]? {
    try database.rows("SELECT breed_ids FROM breed_order WHERE feed_id = ?", [.integer(feedID)]) { row in
      try (row.text(0) ?? "").utf8.split(separator: UInt8(ascii: ",")).map { digits in
        guard let id = Int(Substring(digits)) else { throw SQLiteError.damaged("a feed's order is unreadable") }
        return id
      }
    }.first
  }

  private static func values(of breed: Breed) throws -> [SQLValue] {
    try properties.map {
      switch $0 {
      case .text(let get, _): .text(get(breed))
      case .integer(let get, _): .integer(get(breed))
      case .link(let get, _): .text(get(breed)?.absoluteString)
      case .names(let get, _): try .list(get(breed))
      }
    }
  }

  private static func breed(from row: Row) throws -> Breed {
    var breed = Breed(name: "")
    for (column, kind) in zip(Int32(0)..., properties) where !row.isNull(column) {
      switch kind {
      case .text(_, let set): set(&breed, row.text(column))
      case .integer(_, let set): set(&breed, row.integer(column))
      case .link(_, let set): set(&breed, row.url(column))
      case .names(_, let set): set(&breed, try row.list(column))
      }
    }
    guard !breed.name.isEmpty else { throw SQLiteError.damaged("a breed has no name") }
    return breed
  }
}
