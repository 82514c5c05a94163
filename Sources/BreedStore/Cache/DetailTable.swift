/// The SQL for breeds' details. Use it inside a transaction.
///
/// Details are stored as native SQLite values, so that reading them needs no parsing. Most of a real breed's details
/// are TheCatAPI's ratings and flags, which are columns of one row in `trait`. Any other detail is a row in `detail`.
struct DetailTable {
  /// The columns of `trait`. They are part of the schema, so they do not follow `Breed.Trait`.
  private static let traits: [String] = [
    "adaptability", "affection_level", "bidability", "cat_friendly", "child_friendly", "dog_friendly", "energy_level",
    "grooming", "health_issues", "intelligence", "shedding_level", "social_needs", "stranger_friendly", "vocalisation",
    "experimental", "hairless", "hypoallergenic", "indoor", "lap", "natural", "rare", "rex", "short_legs",
    "suppressed_tail",
  ]
  private static let columnsByTrait: [String: Int] = Dictionary(uniqueKeysWithValues: zip(traits, 1...))

  private let insertTraits: Statement
  private let insertDetail: Statement
  private let deletes: [Statement]

  init(_ database: Database) throws {
    insertTraits = try Statement(
      "INSERT INTO trait VALUES (?\(String(repeating: ", ?", count: Self.traits.count)))", in: database)
    insertDetail = try Statement("INSERT INTO detail VALUES (?, ?, ?)", in: database)
    deletes = try ["trait", "detail"].map { try Statement("DELETE FROM \($0) WHERE breed_id = ?", in: database) }
  }

  /// Reads the details of the breeds whose rows have these ids, in that order.
  static func details(of ids: [Int], in database: Database) throws -> [[String: Breed.Detail]] {
    var all: [[String: Breed.Detail]] = ids.map { _ in [:] }
    let positions = Dictionary(zip(ids, 0...)) { first, _ in first }
    func read(_ table: String, _ body: (Row, inout [String: Breed.Detail]) throws -> Void) throws {
      let select = try Statement("SELECT * FROM \(table) WHERE breed_id BETWEEN ? AND ?", in: database)
      try select.forEachRow([.integer(ids.min()), .integer(ids.max())]) { row in
        if let position = positions[row.integer(0) ?? 0] { try body(row, &all[position]) }
      }
    }
    try read("trait") { row, details in
      details.reserveCapacity(traits.count + 8)
      for (column, trait) in zip(Int32(1)..., traits) {
        if let integer = row.integer(column) { details[trait] = Breed.Detail(integer) }
      }
    }
    try read("detail") { row, details in details[row.text(1) ?? ""] = try detail(from: row.value(2)) }
    return all
  }

  func insert(_ details: [String: Breed.Detail], ofBreed id: Int) throws {
    var traitRow: [SQLValue] = [.integer(id)] + Self.traits.map { _ in .integer(nil) }
    var hasTraits = false
    for (key, detail) in details {
      if let integer = detail.integer, let column = Self.columnsByTrait[key] {
        traitRow[column] = .integer(integer)
        hasTraits = true
      } else {
        try insertDetail.run([.integer(id), .text(key), try Self.value(of: detail)])
      }
    }
    if hasTraits { try insertTraits.run(traitRow) }
  }

  func delete(ofBreed id: Int) throws {
    for delete in deletes { try delete.run([.integer(id)]) }
  }

  /// A value that has no SQLite type is stored as a blob of JSON.
  private static func value(of detail: Breed.Detail) throws -> SQLValue {
    if let integer = detail.integer { return .integer(integer) }
    if let text = detail.text { return .text(text) }
    if let real = detail.number, Breed.Detail(real) == detail { return .real(real) }
    return .blob(try JSONEncoder().encode(detail))
  }

  private static func detail(from value: SQLValue) throws -> Breed.Detail {
    switch value {
    case .integer(let integer): return integer.map(Breed.Detail.init) ?? .null
    case .long(let integer): return Breed.Detail(Int(clamping: integer))
    case .text(let text): return text.map(Breed.Detail.init) ?? .null
    case .real(let real): return Breed.Detail(real)
    case .blob(let json):
      guard let detail = try? JSONDecoder().decode(Breed.Detail.self, from: json) else {
        throw SQLiteError.damaged("a detail is unreadable")
      }
      return detail
    }
  }
}
