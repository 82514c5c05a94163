import Observation

/// A person's favourite breeds. They are the person's own data, so they live in a file of their own and not in the cache.
///
/// A favourite is a copy of its breed. While the feed has its name, it is that breed, whatever the ids. It follows its
/// `sourceID` to a new name only if one breed has that id, and that breed was not in the feed before. Use one file for
/// each feed.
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

  /// Kept apart from ``breeds``, so that ``contains(_:)`` takes constant time.
  private var ids: Set<Breed.ID> = []
  private let file: UserDataFile<FavoriteList>?
  @ObservationIgnored private var list: FavoriteList = FavoriteList()
  /// The last catalogue that a library has shown.
  @ObservationIgnored private var catalog: BreedCatalog?

  /// Reads the favourites in `file`, which need not exist yet. Keep it out of the caches folder, which the system empties.
  /// - Throws: A `BreedError` if the file cannot be read. It is then left as it is.
  public init(file: URL) throws {
    let file = UserDataFile<FavoriteList>(url: file)
    self.file = file
    show(try file.read())
  }

  /// Creates favourites that are kept only in memory, as for a preview.
  public init() {
    file = nil
  }

  /// Returns whether the breed is a favourite, also if it is a copy from before a rename.
  public func contains(_ breed: Breed) -> Bool { ids.contains(breed.id) }

  /// Adds the breed, or removes it if it is a favourite.
  /// - Throws: A `BreedError` if the file cannot be read or written. Nothing has changed then.
  public func toggle(_ breed: Breed) throws {
    let isFavorite = !contains(breed)
    try update { list in
      // Before the change, the file's favourites get their current names. After it, the feed's names are recorded.
      if let catalog { list.follow(catalog) }
      list.set(breed, isFavorite: isFavorite)
      if let catalog { list.follow(catalog) }
    }
  }

  /// Removes every favourite and deletes the file, as on signing out.
  /// - Throws: A `BreedError` if the file cannot be deleted.
  public func removeAll() throws {
    try file?.delete()
    show(FavoriteList())
  }

  func breeds(asIn catalog: BreedCatalog?) -> [Breed] { breeds.map { catalog?.breed(id: $0.id) ?? $0 } }

  /// Stores what a sync has changed in the favourites, so that a new name survives the cache too. If that fails, the next
  /// change stores it. A seed may be older than the stored copies, so it does not cause a write.
  func follow(_ catalog: BreedCatalog) {
    self.catalog = catalog
    guard !list.breeds.isEmpty else { return }
    var followed = list
    followed.follow(catalog)
    guard followed != list else { return }
    show(followed)
    if !catalog.isSeed { try? update { $0.follow(catalog) } }
  }

  /// The change is made to what the file holds now, since another scene or process may have changed it.
  private func update(_ change: (inout FavoriteList) -> Void) throws {
    if let file { return show(try file.update(change)) }
    var changed = list
    change(&changed)
    show(changed)
  }

  private func show(_ new: FavoriteList) {
    list = new
    breeds = new.breeds
    ids = new.ids
  }
}
