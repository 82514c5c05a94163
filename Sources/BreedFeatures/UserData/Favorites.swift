import Observation

/// A person's favourite breeds. They are the person's own data, so they live in a file of their own and not in the cache.
///
/// A favourite is a copy of its breed, found again by its `sourceID` or else by its name. Use one file for each feed.
///
/// ```swift
/// let favorites = try Favorites(file: file)
/// try favorites.toggle(breed)
/// ```
@available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
@MainActor @Observable
public final class Favorites {
  /// The favourites in the order in which they were chosen, as they were last seen.
  public private(set) var breeds: [Breed] = []

  private let file: FavoritesFile?

  /// Reads the favourites in `file`, which need not exist yet. Keep it out of the caches folder, which the system empties.
  /// - Throws: A `BreedError` if the file cannot be read. It is then left as it is.
  public init(file: URL) throws {
    let file = FavoritesFile(url: file)
    self.file = file
    breeds = try file.read()
  }

  /// Creates favourites that are kept only in memory, as for a preview.
  public init() {
    file = nil
  }

  /// Returns whether the breed is a favourite, be it under an earlier name.
  public func contains(_ breed: Breed) -> Bool { breeds.contains(where: breed.isSameBreed) }

  /// Adds the breed, or removes it if it is a favourite.
  /// - Throws: A `BreedError` if the file cannot be read or written. Nothing has changed then.
  public func toggle(_ breed: Breed) throws {
    let isWanted = !contains(breed)
    try change { $0.filter { !breed.isSameBreed(as: $0) } + (isWanted ? [breed] : []) }
  }

  /// Removes every favourite and deletes the file, as on signing out.
  /// - Throws: A `BreedError` if the file cannot be deleted.
  public func removeAll() throws {
    try file?.delete()
    breeds = []
  }

  func breeds(asIn catalog: BreedCatalog?) -> [Breed] { Self.current(breeds, in: catalog) }

  /// Stores what a sync has changed in the favourites, so that a new name outlasts the cache too. If that fails, the older
  /// copies still find their breeds. A seed may be older than the copies.
  func follow(_ catalog: BreedCatalog) {
    guard !catalog.isSeed, breeds(asIn: catalog) != breeds else { return }
    try? change { Self.current($0, in: catalog) }
  }

  private static func current(_ saved: [Breed], in catalog: BreedCatalog?) -> [Breed] {
    let found = saved.map { breed in
      let byName = catalog?.breed(id: breed.id)
      // A feed may give one id to several breeds, so the name decides first among those.
      if let byName, byName.sourceID == breed.sourceID { return byName }
      return breed.sourceID.flatMap { catalog?.breed(sourceID: $0) } ?? byName ?? breed
    }
    var seen: Set<Breed.ID> = []
    return found.filter { seen.insert($0.id).inserted }
  }

  /// The file is read again first, since another scene may have changed it, or something may have damaged it.
  private func change(_ transform: ([Breed]) -> [Breed]) throws {
    let changed = transform(try file?.read() ?? breeds)
    try file?.write(changed)
    breeds = changed
  }
}

extension Breed {
  fileprivate func isSameBreed(as other: Breed) -> Bool {
    let hasSameSourceID = sourceID != nil && sourceID == other.sourceID
    return hasSameSourceID || id == other.id
  }
}
