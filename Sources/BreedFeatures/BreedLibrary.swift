import Observation

/// What an app's screens show of one feed: its state, the list's rows, the photos and the favourites.
///
/// ```swift
/// let library = BreedLibrary(repository, favorites: try Favorites(file: file))
/// await library.run()
/// ```
@available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
@MainActor @Observable
public final class BreedLibrary {
  /// Where the breeds come from. Use it for the app's other requests.
  public let repository: BreedRepository
  /// The person's favourites.
  public let favorites: Favorites
  /// What is known of the feed.
  public private(set) var state: BreedState = .idle
  /// What the list shows. Bind a search field to its text.
  public var query: BreedCatalog.Query = BreedCatalog.Query()

  private let maxAge: Duration
  private let photos: PhotoRegistry
  /// The answer to the last query, since a view reads ``breeds`` each time that it is drawn.
  @ObservationIgnored private var answer: (query: BreedCatalog.Query, breeds: [Breed])?

  /// Creates a library. Nothing is read or fetched until ``run()``.
  /// - Parameters:
  ///   - repository: Where the breeds come from.
  ///   - favorites: By default, ones that are kept only in memory, as for a preview.
  ///   - maxAge: How old the cache may be before it counts as stale.
  public init(_ repository: BreedRepository, favorites: Favorites = Favorites(), maxAge: Duration = .seconds(3600)) {
    self.repository = repository
    self.favorites = favorites
    self.maxAge = maxAge
    photos = PhotoRegistry(loader: repository.photos)
  }

  /// The list's rows: the breeds that answer ``query``.
  public var breeds: [Breed] {
    // Read even if the answer is kept, or the view would not hear of the next state.
    let catalog = state.catalog
    if let answer, answer.query == query { return answer.breeds }
    let breeds = catalog?.breeds(matching: query) ?? []
    answer = (query, breeds)
    return breeds
  }

  /// The favourites in the order in which they were chosen, as the feed has them now, or else as it last had them.
  public var favoriteBreeds: [Breed] { favorites.breeds(asIn: state.catalog) }

  /// For the root view's `.task`: shows the cache at once, syncs if it is stale, and then shows every change until it is
  /// cancelled.
  public func run() async {
    let states = await repository.states()
    update()
    async let _: Void = refreshIfStale()
    for await _ in states { update() }
  }

  /// For pull to refresh. ``state`` is current when it returns, and photos that were gone are asked for again.
  public func refresh() async {
    photos.forgetFailures()
    _ = try? await repository.sync()
    update()
  }

  /// For a return to the foreground, or to the network. It sends nothing if the cache is fresh, or during a rate limit.
  public func refreshIfStale() async {
    _ = try? await repository.sync(ifOlderThan: maxAge)
    update()
  }

  /// Returns the model of a breed's photo. It is the same object for as long as a view holds it.
  public func photo(of breed: Breed) -> BreedPhoto {
    guard let source = repository.photos.source(of: breed) else { return BreedPhoto(error: .noPhoto(of: breed)) }
    return photos.photo(from: source)
  }

  /// Returns the model of any other image, as in a gallery.
  public func photo(at url: URL) -> BreedPhoto {
    photos.photo(from: repository.photos.source(at: url))
  }

  /// Takes the state from the repository, not from the stream, whose next value may be older than a sync's result.
  private func update() {
    let latest = repository.latestState
    guard latest != state else { return }
    if latest.catalog?.breeds != state.catalog?.breeds {
      answer = nil
      if let catalog = latest.catalog {
        favorites.follow(catalog)
        Task.detached(priority: .utility) { catalog.prepare() }
      }
    }
    state = latest
  }
}
