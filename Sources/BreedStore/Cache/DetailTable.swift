/// The SQL for breeds' details. Each is a row with a value of SQLite's own types, so that a rating is read with no
/// parsing. Use it inside a transaction.
struct DetailTable {
  private let insert: Statement
  private let delete: Statement

  init(_ database: Database) throws {
    insert = try Statement("INSERT INTO detail VALUES (?, ?, ?)", in: database)
    delete = try Statement("DELETE FROM detail WHERE breed_id = ?", in: database)
  }

  /// Reads the details of the breeds whose rows have these ids, and perhaps of some between them.
  static func details(of ids: [Int], in database: Database) throws -> [Int: [String: Breed.Detail]] {
    var all: [Int: [String: Breed.Detail]] = [:]
    let select = try Statement("SELECT breed_id, key, value FROM detail WHERE breed_id BETWEEN ? AND ?", in: database)
    try select.forEachRow([.integer(ids.min()), .integer(ids.max())]) { row in
      all[row.integer(0) ?? 0, default: [:]][row.text(1) ?? ""] = try detail(from: row.value(2))
    }
    return all
  }

  func replace(ofBreed id: Int, with details: [String: Breed.Detail]) throws {
    try delete.run([.integer(id)])
    for (key, detail) in details { try insert.run([.integer(id), .text(key), try Self.value(of: detail)]) }
  }

  /// What SQLite has no type for is stored as a blob of JSON.
  private static func value(of detail: Breed.Detail) throws -> SQLValue {
    if let integer = detail.integer { return .integer(integer) }
    if let text = detail.text { return .text(text) }
    if let real = detail.number, Breed.Detail(real) == detail { return .real(real) }
    return .blob(try JSONEncoder().encode(detail))
  }

  private static func detail(from value: SQLValue) throws -> Breed.Detail {
    switch value {
    case .integer(let integer): return integer.map(Breed.Detail.init) ?? .null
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
