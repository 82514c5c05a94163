import WebGroundwork

/// A copy of a breed that the person has chosen.
struct Favorite: Sendable, Equatable {
  var breed: Breed
  /// The key of the feed in which it was chosen; empty until that is known.
  var feed: String
  /// The ids that it had before it was renamed.
  var formerIDs: [Breed.ID] = []
}

/// The favourites, and the rule by which one keeps its identity when its feed changes.
package struct FavoriteList: Sendable, Equatable {
  var favorites: [Favorite] = []
  /// The ids of each feed's breeds as last seen, sorted. They tell a renamed breed from one that took over a
  /// `sourceID`.
  var feedNames: [String: [Breed.ID]] = [:]

  package static let empty: FavoriteList = FavoriteList()

  package var breeds: [Breed] { favorites.map(\.breed) }

  /// The ids that count as favourites, which include former ones.
  package var ids: Set<Breed.ID> { Set(favorites.flatMap { [$0.breed.id] + $0.formerIDs }) }

  /// `source` is that of the feed on screen, if there is one.
  package mutating func set(_ breed: Breed, isFavorite: Bool, inFeedAt source: URL?) {
    let index = favorites.firstIndex { $0.breed.id == breed.id || $0.formerIDs.contains(breed.id) }
    if isFavorite, index == nil { favorites.append(Favorite(breed: breed, feed: source?.storageKey ?? "")) }
    if !isFavorite, let index { favorites.remove(at: index) }
  }

  /// Updates the favourites of this feed from `catalog`, and records the catalog's ids for the next comparison. The
  /// favourites of other feeds are left alone, since these ids say nothing about them.
  package mutating func follow(_ catalog: BreedCatalog) {
    let feed = catalog.source.storageKey
    let own = favorites.indices.filter { [feed, ""].contains(favorites[$0].feed) }
    let knownIDs = Set((feedNames[feed] ?? []) + (feedNames[""] ?? []))
    let missing = own.map { favorites[$0].breed }.filter { Self.same(as: $0, in: catalog, known: knownIDs) == nil }
    let takenIDs = knownIDs.union(breeds.map(\.id))
    var isComplete = !catalog.isSeed
    for index in own {
      var old = favorites[index]
      let new =
        Self.same(as: old.breed, in: catalog, known: knownIDs)
        ?? Self.renamed(old.breed, in: catalog, missing: missing, unless: takenIDs)
      let formerIDs = (old.formerIDs + (new == nil ? [] : [old.breed.id])).filter { catalog.breed(id: $0) == nil }
      // The favourite has left the feed, and another breed with the same name now has its id.
      if new == nil, catalog.breed(id: old.breed.id) != nil { old.breed.isNamesake = true }
      favorites[index] = Favorite(breed: new ?? old.breed, feed: new == nil ? old.feed : feed, formerIDs: formerIDs)
      if new == nil { isComplete = false }
    }
    // While a favourite is missing, no earlier name may be forgotten: its breed could come back with that favourite's
    // id.
    feedNames[feed] = Set(catalog.breeds.map(\.id)).union(isComplete ? [] : knownIDs).sorted()
    if !favorites.contains(where: \.feed.isEmpty) { feedNames[""] = nil }
  }

  /// The breed with the favourite's name, unless that is known to be a namesake. Namesakes swap ids if the feed
  /// reorders them.
  private static func same(as favorite: Breed, in catalog: BreedCatalog, known: Set<Breed.ID>) -> Breed? {
    func namesakeID(of breed: Breed) -> Breed.ID {
      var breed = breed
      breed.isNamesake = true
      return breed.id
    }
    if let later = catalog.breed(id: namesakeID(of: favorite)) { return later }
    guard let first = catalog.breed(id: favorite.nameID) else { return nil }
    let isOther = favorite.isNamesake || known.contains(namesakeID(of: first))
    return first.sourceID == favorite.sourceID || !isOther ? first : nil
  }

  /// The one breed that has the favourite's `sourceID`, if it was not in the feed before under its own name.
  private static func renamed(
    _ favorite: Breed, in catalog: BreedCatalog, missing: [Breed], unless takenIDs: Set<Breed.ID>
  )
    -> Breed?
  {
    guard let sourceID = favorite.sourceID, missing.count(where: { $0.sourceID == sourceID }) == 1 else { return nil }
    let candidates = catalog.breeds.filter { $0.sourceID == sourceID }
    return candidates.count == 1 ? candidates.first { !takenIDs.contains($0.id) } : nil
  }
}
