import BreedStore
import Observation

/// The app's breeds, which every screen reads.
@MainActor @Observable
public final class Library {
  /// What the screens render.
  public private(set) var state: BreedState = .idle
  let repository: BreedRepository

  /// Nothing is read until ``run()``.
  public init(world: World, feed: BreedFeed = .standard) {
    repository = BreedRepository(world: world, feed: feed)
  }

  /// A line for a banner, in the app's own words.
  public var notice: String? {
    switch state.error?.reason {
    case nil: state.catalog?.isSeed == true ? "These are a few breeds to start with." : nil
    case .offline?, .cellularDenied?, .hostNotFound?: "You are offline."
    case .diskFull?: "Your device is out of space."
    default: "The breeds could not be updated."
    }
  }

  /// For the root view's `.task`: shows what is cached at once, and keeps ``state`` current until it is cancelled.
  public func run() async {
    let states = await repository.states()
    async let _ = load()
    for await state in states { self.state = state }
  }

  /// For pull to refresh.
  public func refresh() async {
    _ = try? await repository.sync()
  }

  /// Stores the seed on a first launch, and fetches if the cache is more than an hour old.
  func load() async {
    if let seed = Bundle.module.url(forResource: "seed", withExtension: "json") {
      try? await repository.seed(from: seed)
    }
    _ = try? await repository.sync(ifOlderThan: .seconds(3600))
  }
}
