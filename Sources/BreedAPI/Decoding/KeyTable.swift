import BreedSupport

/// Says which fields a record's key can fill, by the format or else by the usual spellings.
struct KeyTable: Sendable {
  /// One field's claim to one key.
  struct Claim: Sendable {
    let field: Breed.Field
    /// The keys that lead from this key's value to the field's.
    let rest: [String]
    /// Of the claims that a record's keys meet, the lowest is tried first.
    var rank: Int
    /// Whether the key may mean something else, as `image` and `id` may. A list or an object there stays a detail.
    let isTentative: Bool
    /// Whether the key is the field's own, spelled as in release 1.0.
    var isExact: Bool = false
  }

  /// By loose key, with the key as it is written in the format or in the table of fields.
  private var claims: [String: [(key: String, isReleased: Bool, claim: Claim)]] = [:]
  let format: BreedFeed.Format

  init(format: BreedFeed.Format) {
    self.format = format
    for (number, field) in Breed.Field.allCases.enumerated() {
      let released = format.fields[field].map { [$0] } ?? [field.rawValue] + field.fallbackKeys
      let paths = released + (format.fields[field] == nil ? field.otherKeys : [])
      for (position, path) in paths.enumerated() {
        let isTentative = position >= released.count || field == .sourceID && format.fields[field] == nil
        // A path with dots may also be one key, as in a table that was flattened.
        for keys in Set([path.components(separatedBy: "."), [path]]) {
          let claim = Claim(
            field: field, rest: Array(keys.dropFirst()), rank: number * 100 + position * 2, isTentative: isTentative)
          claims[keys[0].looseKey, default: []].append((keys[0], position < released.count, claim))
        }
      }
    }
  }

  /// The spellings of release 1.0 rank above every other, and an exact spelling above a loose one.
  func claims(to key: String) -> [Claim] {
    (claims[key.looseKey] ?? []).map { entry in
      var claim = entry.claim
      claim.isExact = entry.isReleased && entry.key == key && format.fields[claim.field] == nil
      if entry.key != key { claim.rank += 1 }
      if entry.key != key || !entry.isReleased || key.contains(".") { claim.rank += 50 }
      return claim
    }
  }
}
