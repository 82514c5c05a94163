import BreedFixtures
import Client
import Observation
import Testing

@MainActor @Suite(.timeLimit(.minutes(1))) final class AppTests {
  private var running: [Task<Void, Never>] = []
  private let file = FileManager.default.temporaryDirectory.appendingPathComponent("favourites-\(UUID()).json")

  deinit {
    for task in running { task.cancel() }
    try? FileManager.default.removeItem(at: file)
  }

  /// Starts the app as its root view would, and waits for its first sync to end.
  private func launch(_ world: World) async -> Library {
    let library = Library(world: world)
    running.append(Task { await library.run() })
    await library.wait { $0.error != nil || !$0.isLoading && $0.catalog?.isSeed == false }
    return library
  }

  @Test func aFirstLaunchWithNoNetworkShowsTheSeed() async {
    let library = await launch(.preview(.failed))
    #expect(BrowseModel(library).breeds.map(\.name) == ["Abyssinian", "Maine Coon", "Siamese"])
    #expect(library.notice == "You are offline.")
  }

  @Test(arguments: [(World.Preview.loaded, 14), (.stale, 14), (.empty, 0)])
  func theSeedNeverHidesWhatWasSynced(preview: World.Preview, rows: Int) async {
    #expect(BrowseModel(await launch(.preview(preview))).breeds.count == rows)
  }

  @Test func theListIsSearchedOrderedAndFiltered() async {
    let model = BrowseModel(await launch(.bundled()))
    model.order = .popularity
    #expect(model.breeds.prefix(2).map(\.name) == ["Abyssinian", "Burmese"])
    model.query = "russain"
    #expect(model.breeds.map(\.name) == ["Russian Blue"])
    model.query = "thailand"
    model.filter = [.hypoallergenic]
    #expect(model.breeds.map(\.name) == ["Siamese"])
  }

  @Test func aPhotoThatWasSeenIsShownOfflineUntilItIsRemoved() async throws {
    let stubs = Stubs.bundled()
    let image = Data("GIF89a".utf8)
    stubs.on(.fileExtension("jpg")).reply(
      .data(image).headers(["Cache-Control": "no-cache"]), .error(.notConnectedToInternet))
    let library = await launch(.test(stubs: stubs))
    let detail = DetailModel(.sample, in: library)
    #expect(detail.ratings.first { $0.trait == .dogFriendly }?.value == 4)
    for _ in 0..<2 {
      await detail.loadPhoto()
      #expect(detail.photo == image)
    }
    let settings = SettingsModel(library)
    try await settings.measure()
    #expect(settings.usage?.photoBytes == image.count)
    try await settings.removePhotos()
    #expect(settings.usage?.photoBytes == 0)
  }

  @Test func aFavouriteSurvivesARenameAClearedCacheAndARestart() async throws {
    let stubs = Stubs()
    stubs.on(.any).reply(
      .json(#"[{"id": "pixi", "name": "Pixie-bob"}]"#), .json(#"[{"id": "pixi", "name": "Pixie Bob"}]"#),
      .error(.notConnectedToInternet))
    let library = await launch(.test(stubs: stubs))
    try Favourites(file: file, in: library).toggle(try #require(library.state.catalog?.breeds.first))
    await library.refresh()
    await library.wait { $0.catalog?.changes.updated == 1 }
    let favourites = try Favourites(file: file, in: library)
    #expect(favourites.breeds.map(\.name) == ["Pixie Bob"])
    try await SettingsModel(library).clear()
    await library.wait { $0.catalog?.isSeed == true }
    #expect(favourites.breeds.map(\.sourceID) == ["pixi"])
    try favourites.toggle(favourites.breeds[0])
    #expect(try Favourites(file: file, in: library).breeds == [])
  }

  @Test func theBreedNearestToTheWishesComesFirst() async {
    let stubs = Stubs()
    stubs.on(.any).reply(
      .json(
        """
        [{"name": "Busy", "energy_level": 5, "weight": {"metric": "3 - 4"}}, {"name": "Unknown"},
         {"name": "Calm", "energy_level": 2, "weight": {"imperial": "12 - 20"}}]
        """))
    let model = MatchModel(await launch(.test(stubs: stubs)))
    model.wishes = [.energyLevel: 1]
    #expect(model.ranking.map(\.name) == ["Calm", "Busy", "Unknown"])
    model.heaviest = 5
    #expect(model.ranking.map(\.name) == ["Busy"])
  }

  @Test func aFeedIsChosenByItsName() throws {
    let defaults = try #require(UserDefaults(suiteName: "client-\(UUID())"))
    #expect(SettingsModel.feed(in: defaults) == .standard)
    defaults.register(defaults: ["feed": "with-more"])
    #expect(SettingsModel.feed(in: defaults) == .withMore)
  }
}

extension Library {
  /// Waits, as a view would, for a state that satisfies `condition`.
  fileprivate func wait(until condition: (BreedState) -> Bool) async {
    while !condition(state), !Task.isCancelled {
      let (changes, signal) = AsyncStream<Void>.makeStream()
      _ = withObservationTracking({ state }, onChange: { signal.finish() })
      for await _ in changes {}
    }
  }
}
