import BreedSupport

/// Says which fields a record's keys can fill, by the format or else by the usual spellings.
struct KeyTable: Sendable {
  /// One field's claim to one key.
  struct Claim: Sendable {
    let field: Breed.Field
    /// The keys that lead from this key's value to the field's.
    let rest: [String]
    /// Of a field's claims, the lowest is tried first.
    var rank: Int
    /// Whether the key may mean something else, as `image` and `id` may. A list or an object there stays a detail.
    let isTentative: Bool
    /// Whether the key is the field's own, spelled as in release 1.0.
    var isExact: Bool = false
    /// The key's position in the record.
    var member: Int = 0
  }

  /// What to do with a record that has these keys in this order, as most of a feed's records have.
  struct Plan {
    var keys: [String] = []
    /// For each field that has any, its claims in the order in which to try them. The name comes first.
    var claims: [[Claim]] = []
    /// By position, the keys under which members are kept as details, where that is not their own.
    var detailKeys: [Int: String] = [:]
  }

  /// By loose key, with the key as it is written in the format or in the table of fields.
  private var claims: [String: [(key: String, isReleased: Bool, claim: Claim)]] = [:]
  let format: BreedFeed.Format

  init(format: BreedFeed.Format) {
    self.format = format
    for field in Breed.Field.allCases {
      let released = format.fields[field].map { [$0] } ?? [field.rawValue] + field.fallbackKeys
      let paths = released + (format.fields[field] == nil ? field.otherKeys : [])
      for (position, path) in paths.enumerated() {
        let isTentative = position >= released.count || field == .sourceID && format.fields[field] == nil
        // A path with dots may also be one key, as in a table that was flattened.
        for keys in Set([path.split(separator: ".", omittingEmptySubsequences: false).map(String.init), [path]]) {
          let claim = Claim(field: field, rest: Array(keys.dropFirst()), rank: position * 2, isTentative: isTentative)
          claims[keys[0].looseKey, default: []].append((keys[0], position < released.count, claim))
        }
      }
    }
  }

  func plan(for keys: [String]) -> Plan {
    var plan = Plan(keys: keys)
    var claimsByField: [String: [Claim]] = [:]
    for (position, key) in keys.enumerated() {
      for claim in claims(to: key, at: position) { claimsByField[claim.field.rawValue, default: []].append(claim) }
      if case let detailKey = "feed_" + key, Breed.Field.topKeys.contains(key) {
        plan.detailKeys[position] = detailKey
      }
    }
    plan.claims = Breed.Field.allCases.compactMap { claimsByField[$0.rawValue]?.sorted { $0.rank < $1.rank } }
    return plan
  }

  /// The spellings of release 1.0 rank above every other, and an exact spelling above a loose one.
  private func claims(to key: String, at position: Int) -> [Claim] {
    (claims[key.looseKey] ?? []).map { entry in
      var claim = entry.claim
      claim.member = position
      claim.isExact = entry.isReleased && entry.key == key && format.fields[claim.field] == nil
      if entry.key != key { claim.rank += 1 }
      if entry.key != key || !entry.isReleased || key.utf8.contains(UInt8(ascii: ".")) { claim.rank += 100 }
      return claim
    }
  }
}
