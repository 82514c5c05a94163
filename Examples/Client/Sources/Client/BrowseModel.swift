import BreedStore
import Observation

/// Everything behind a list, a detail and a settings screen.
@MainActor @Observable
public final class BrowseModel {
  /// What the screens render.
  public private(set) var state: BreedState = .idle
  /// The text of the search field.
  public var query: String = ""
  /// The list's order.
  public var order: BreedCatalog.Order = .name

  private var repository: BreedRepository
  @ObservationIgnored private var observation: Task<Void, Never>?

  /// Shows what is cached at once, and fetches if that is more than an hour old.
  public init(world: World, feed: BreedFeed = .standard) {
    repository = BreedRepository(world: world, feed: feed)
    observe()
  }

  deinit {
    observation?.cancel()
  }

  /// The list's rows.
  public var breeds: [Breed] { state.catalog?.search(query, order: order) ?? [] }

  /// For pull to refresh.
  public func refresh() async {
    _ = try? await repository.sync()
  }

  /// For the settings screen: another feed, or the bundled world in place of the live one.
  public func switchTo(world: World, feed: BreedFeed) {
    repository = BreedRepository(world: world, feed: feed)
    state = .idle
    observe()
  }

  /// For the detail screen, which shows the breed's `credit` and `license` beside it.
  public func photo(for breed: Breed) async throws -> Data {
    try await repository.photo(for: breed)
  }

  private func observe() {
    observation?.cancel()
    observation = Task { [weak self, repository] in
      let states = await repository.states()
      async let _ = repository.sync(ifOlderThan: .seconds(3600))
      for await state in states where !Task.isCancelled { self?.state = state }
    }
  }
}
