/// The state of a feed. Cached breeds stay available while it is loading and after it has failed.
public enum BreedState: Sendable, Equatable {
  /// The feed has never been synced.
  case idle
  /// A sync is under way.
  case loading(cached: BreedCatalog?)
  /// The feed has breeds.
  case loaded(BreedCatalog)
  /// The feed is valid and has no breeds.
  case empty(BreedCatalog)
  /// The last sync failed, or the cache cannot be read. The cache is unchanged.
  case failed(BreedError, cached: BreedCatalog?)

  /// The catalogue to show, fresh or cached.
  public var catalog: BreedCatalog? {
    switch self {
    case .idle: nil
    case .loading(let catalog), .failed(_, let catalog): catalog
    case .loaded(let catalog), .empty(let catalog): catalog
    }
  }

  /// The error, in the failed state.
  public var error: BreedError? {
    if case .failed(let error, _) = self { error } else { nil }
  }

  /// Whether a sync is under way.
  public var isLoading: Bool {
    if case .loading = self { true } else { false }
  }
}
