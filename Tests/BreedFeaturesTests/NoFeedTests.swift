import BreedFeatures
import TestSupport
import Testing

/// Apps that use only their own backend.
@MainActor @Suite(.timeLimit(.minutes(2))) struct NoFeedTests {
  struct Note: Codable { var text: String }

  let stubs = Stubs.bundled()
  let backend = url("https://api.invalid/")

  /// It has the live URLs, and its stubs answer every request.
  private var world: World { World(session: stubs.session, urls: .live, userData: .inMemory) }

  @Test(arguments: [BreedFeed.off, .off.scoped(to: "ada"), .standard]) @available(iOS 17, macOS 14, *)
  func anAppThatOnlyUsesRecordsAsksOnlyItsBackend(feed: BreedFeed) async throws {
    let server = stubs.collection(at: "/notes")
    let library = BreedLibrary(BreedRepository(world: world, feed: feed, options: .init(baseURL: backend)))
    let running = Task { await library.run() }
    try library.records(of: Note.self, at: "notes").create(Note(text: "Shy"))
    await library.refresh()
    await library.refreshIfStale()
    try await eventually { try library.status.pendingCount == 0 && server.records(as: Note.self).count == 1 }
    #expect(Set(stubs.requests.map(\.url.host)) == ["api.invalid"])
    running.cancel()
    await running.value
  }

  @Test(arguments: [false, true]) @available(iOS 17, macOS 14, *)
  func anAppWithABackendStillGetsTheSampleBreedsIfItReadsThem(readsFirst: Bool) async throws {
    let library = BreedLibrary(BreedRepository(world: world, options: .init(baseURL: backend)))
    if readsFirst { #expect(library.breeds == []) }
    await library.refresh()
    #expect(stubs.requests.count == (readsFirst ? 1 : 0))
    try await eventually { library.breeds.count == 14 }
    #expect(stubs.requests.count == 1)
  }

  @Test @available(iOS 17, macOS 14, *) func aFeedThatIsOffStaysEmpty() async throws {
    let library = BreedLibrary(BreedRepository(world: world, feed: .off, options: .init(baseURL: backend)))
    let (repository, state) = (library.repository, library.state)
    #expect(state.catalog.map(BreedState.empty) == state)
    try await repository.cache.removeAll()
    #expect(try await [repository.sync(), repository.reload(), repository.state()] == [state, state, state])
    let error = await #expect(throws: BreedError.self) { try await repository.seed(from: packageRoot) }
    #expect(error?.reason == .invalidRequest)
    #expect(stubs.requests.isEmpty)
  }

  @Test func withNoBaseURLAPathIsResolvedInATestWorldAndRefusedInALiveOne() async throws {
    stubs.collection(at: "/notes")
    try await BreedRepository(world: .test(stubs: stubs), feed: .off).send(.get, "notes")
    let error = await #expect(throws: BreedError.self) {
      try await BreedRepository(world: world, feed: .off).send(.get, "notes")
    }
    #expect(error?.message.contains("baseURL") == true)
    #expect(stubs.requests.count == 1)
  }

  @Test @available(iOS 17, macOS 14, *) func anAccountKeepsItsChangesWhenItsFeedIsTurnedOff() throws {
    let folder = try Folder()
    func launch(_ feed: BreedFeed) -> BreedLibrary {
      let world = World.test(stubs: stubs, cache: .directory(folder.url))
      return BreedLibrary(BreedRepository(world: world, feed: feed, options: .init(baseURL: backend)))
    }
    try launch(.standard.scoped(to: "ada")).records(of: Note.self, at: "notes").create(Note(text: "Shy"))
    #expect(["ada", "bob"].map { launch(.off.scoped(to: $0)).status.pendingCount } == [1, 0])
  }

  @Test @available(iOS 17, macOS 14, *) func aTokenWithOwnDataOnDiskNeedsAScope() async throws {
    let folder = try Folder()
    var world = world
    world.userData = .directory(folder.url)
    let options = BreedRepository.Options(baseURL: backend, authorization: { _ in "Bearer abcdef" })
    let library = BreedLibrary(BreedRepository(world: world, feed: .off, options: options))
    let calls: [@MainActor () async throws -> Void] = [
      { try library.records(of: Note.self, at: "notes").create(Note(text: "Shy")) },
      { try library.favorites.toggle(.sample) }, { try await library.repository.send(.get, "notes") },
    ]
    for call in calls {
      #expect(await #expect(throws: BreedError.self) { try await call() }?.message.contains("scoped(to:)") == true)
    }
    #expect(stubs.requests.isEmpty)
  }
}
