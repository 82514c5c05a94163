/// The contents of the favourites' file, and the rule by which a favourite keeps its identity when the feed changes.
struct FavoriteList: UserData, Equatable {
  private enum CodingKeys: String, CodingKey {
    case version, breeds
    case feedNames = "feed_names"
    case formerNames = "former_names"
  }

  static let formatVersion: Int = 1
  static let name: String = "the favourites"

  private var version: Int = formatVersion
  private(set) var breeds: [Breed] = []
  /// The ids of the feed's breeds as last seen, sorted. They tell a renamed breed from one that took over a `sourceID`.
  private var feedNames: [Breed.ID]?
  /// The current id of each renamed favourite, by its former ids.
  private var formerNames: [Breed.ID: Breed.ID]?

  /// The ids that count as favourites, which include former ones.
  var ids: Set<Breed.ID> { Set(breeds.map(\.id)).union((formerNames ?? [:]).keys) }

  mutating func set(_ breed: Breed, isFavorite: Bool) {
    let id = formerNames?[breed.id] ?? breed.id
    let existing = breeds.first { $0.id == id }
    breeds.removeAll { $0.id == id }
    if isFavorite {
      breeds.append(id == breed.id ? breed : existing ?? breed)
    } else {
      formerNames = formerNames?.filter { $0.value != id }
    }
  }

  /// The favourites as `catalog` has them. One that it does not have stays the copy that it was.
  func breeds(asIn catalog: BreedCatalog) -> [Breed] {
    let missing = breeds.filter { catalog.breed(id: $0.id) == nil }
    return breeds.map { catalog.breed(id: $0.id) ?? renamed($0, in: catalog, missing: missing) ?? $0 }
  }

  /// Takes the favourites from `catalog`, and records its names for the next comparison.
  mutating func follow(_ catalog: BreedCatalog) {
    let current = breeds(asIn: catalog)
    var former = formerNames ?? [:]
    for (old, new) in zip(breeds.map(\.id), current.map(\.id)) where old != new {
      former = former.mapValues { $0 == old ? new : $0 }
      former[old] = new
    }
    former = former.filter { catalog.breed(id: $0.key) == nil }
    formerNames = former.isEmpty ? nil : former
    breeds = current

    // While a favourite is missing, no earlier name may be forgotten: its breed could come back with that favourite's id.
    let isComplete = !catalog.isSeed && current.allSatisfy { catalog.breed(id: $0.id) != nil }
    let names = Set(catalog.breeds.map(\.id)).union(isComplete ? [] : feedNames ?? [])
    feedNames = names.sorted()
  }

  /// The one breed that has the favourite's `sourceID`, if it was not in the feed before under its own name.
  private func renamed(_ favorite: Breed, in catalog: BreedCatalog, missing: [Breed]) -> Breed? {
    guard let sourceID = favorite.sourceID, missing.count(where: { $0.sourceID == sourceID }) == 1 else { return nil }
    let candidates = catalog.breeds.filter { $0.sourceID == sourceID }
    guard candidates.count == 1, let id = candidates.first?.id else { return nil }
    let isKnown = feedNames?.contains(id) == true || breeds.contains { $0.id == id }
    return isKnown ? nil : candidates.first
  }
}
