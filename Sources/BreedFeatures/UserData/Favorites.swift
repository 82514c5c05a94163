import Observation
import WebGroundwork

/// A person's favourite breeds. They are the person's own data, so they are not in the cache.
///
/// A favourite is a copy of its breed. While the feed has its name, it is that breed; ids only tell namesakes apart. In the feed in
/// which it was chosen, it follows its `sourceID` to a new name if one breed has that id, and that breed is new.
///
/// ```swift
/// try library.favorites.toggle(breed)
/// ```
@available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
@MainActor @Observable
public final class Favorites: UserStoreObserver {
  /// The favourites in the order in which they were chosen, as they were last seen.
  public private(set) var breeds: [Breed] = []
  /// Why the stored favourites could not be read, if they could not.
  public private(set) var error: BreedError?

  /// The feed of the library that shows them.
  @ObservationIgnored var source: URL?
  /// Kept apart from ``breeds``, so that ``contains(_:)`` takes constant time.
  private var ids: Set<Breed.ID> = []
  /// Nil if the world has no place for them.
  private let store: UserStore?
  /// Nil for favourites that are no account's.
  private let owner: AccountData?
  private let needsReload = Locked(false)
  @ObservationIgnored private var list: FavoriteList = .empty
  /// The last catalogue that a library has shown.
  @ObservationIgnored private var catalog: BreedCatalog?

  /// Opens the favourites in a file of your choice, in place of the account's own. It need not exist yet.
  /// - Throws: A `BreedError` if the file cannot be read. It is then left as it is.
  public convenience init(file: URL) throws {
    self.init(store: try .at(file, legacy: .favorites), owner: nil)
    if let error { throw error }
  }

  /// Creates favourites that are kept only in memory.
  public convenience init() {
    self.init(store: .inMemory(), owner: nil)
  }

  init(store: UserStore?, owner: AccountData?) {
    self.store = store
    self.owner = owner
    store?.favoriteObservers.add(self)
    reload()
  }

  /// Returns whether the breed is a favourite, also if it is a copy from before a rename.
  public func contains(_ breed: Breed) -> Bool { ids.contains(breed.id) }

  /// Adds the breed, or removes it if it is a favourite. The change is on the disk when this returns.
  /// - Throws: A `BreedError` if it cannot be stored, or the account has signed out. Nothing has changed then.
  public func toggle(_ breed: Breed) throws {
    let isFavorite = !contains(breed)
    try owner?.requireSignIn()
    try update { list in
      // Before the change, the stored favourites get their current names. After it, the feed's names are recorded.
      if let catalog { list.follow(catalog) }
      list.set(breed, isFavorite: isFavorite, inFeedAt: source)
      if let catalog { list.follow(catalog) }
    }
  }

  /// Removes every favourite.
  /// - Throws: A `BreedError` if the store cannot be written.
  public func removeAll() throws {
    guard try store?.favorites() ?? .empty != .empty else { return show(.empty) }
    try update { $0 = .empty }
  }

  package nonisolated func userStoreChanged() {
    // Changes that come before the read has begun share it.
    guard !needsReload.withLock({ exchange(&$0, with: true) }) else { return }
    Task { @MainActor in
      needsReload.withLock { $0 = false }
      reload()
    }
  }

  func breeds(asIn catalog: BreedCatalog?) -> [Breed] { breeds.map { catalog?.breed(id: $0.id) ?? $0 } }

  /// Takes in what another scene or process has changed.
  func reload() {
    owner?.prepare()
    owner?.lookForSignOut()
    guard owner?.isSignedOut != true else { return show(.empty) }
    do {
      var stored = try store?.favorites() ?? .empty
      if let catalog, !stored.breeds.isEmpty { stored.follow(catalog) }
      show(stored)
    } catch {
      self.error = error as? BreedError
    }
  }

  /// Stores what a sync has changed in the favourites, so that a new name survives the cache too. If that fails, the next
  /// change stores it. A seed may be older than the stored copies, so it does not cause a write.
  func follow(_ catalog: BreedCatalog) {
    self.catalog = catalog
    owner?.lookForSignOut()
    guard !list.breeds.isEmpty, owner?.isSignedOut != true else { return }
    var followed = list
    followed.follow(catalog)
    guard followed != list else { return }
    show(followed)
    if !catalog.isSeed { try? update { $0.follow(catalog) } }
  }

  private func update(_ change: (inout FavoriteList) -> Void) throws {
    guard let store = try owner?.requireStore() ?? store else { return }
    show(try store.updateFavorites(change))
  }

  private func show(_ new: FavoriteList) {
    list = new
    breeds = new.breeds
    ids = new.ids
    error = nil
  }
}
