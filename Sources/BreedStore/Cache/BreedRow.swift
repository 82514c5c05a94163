/// A breed as a row of the `breed` table.
enum BreedRow {
  static let columns: String = """
    name, known_for, popularity, photo_url, info_url, credit, license, description, alt_names, origin, temperament, \
    life_span, weight_metric, weight_imperial
    """
  static let placeholders: String = "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?"

  static func values(of breed: Breed) throws -> [SQLValue] {
    [
      .text(breed.name), .text(breed.knownFor), .integer(breed.popularity), .text(breed.photoURL?.absoluteString),
      .text(breed.infoURL?.absoluteString), .text(breed.credit), .text(breed.license?.code), .text(breed.description),
      try .list(breed.alternateNames), .text(breed.origin), .text(breed.temperament), .text(breed.lifeSpan),
      .text(breed.weight?.metric), .text(breed.weight?.imperial),
    ]
  }

  static func breed(from row: Row) throws -> Breed {
    guard let name = row.text(0) else { throw SQLiteError.damaged("a breed has no name") }
    let (metric, imperial) = (row.text(12), row.text(13))
    return Breed(
      name: name, knownFor: row.text(1), popularity: row.integer(2), photoURL: row.url(3), infoURL: row.url(4),
      credit: row.text(5), license: row.text(6).map(Breed.License.init), description: row.text(7),
      alternateNames: try row.list(8), origin: row.text(9), temperament: row.text(10), lifeSpan: row.text(11),
      weight: metric == nil && imperial == nil ? nil : Breed.Weight(metric: metric, imperial: imperial))
  }
}
