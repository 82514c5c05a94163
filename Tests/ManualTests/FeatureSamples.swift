import BreedFeatures
import BreedFixtures
import TestSupport
import Testing

/// The samples of docs/testing.md, docs/backend.md and docs/accounts.md.
@MainActor @Suite(.timeLimit(.minutes(2))) struct FeatureSamples {
  struct Heart: Codable {
    let imageId: String
  }

  struct Made: Decodable {
    let id: Int
  }

  actor Account {
    let name = "ada"

    func header(replacing rejected: String?) -> String { rejected == nil ? "Bearer old" : "Bearer new" }
  }

  @Test @available(iOS 17, macOS 14, *) func fromLoadingToLoaded() async throws {
    let (stubs, gate) = (Stubs(), Stubs.Gate())
    stubs.on(.get("/breeds.json")).reply(.json(#"[{"name": "Manx"}]"#).held(by: gate))
    let library = BreedLibrary(BreedRepository(world: .test(stubs: stubs)))

    let refresh = Task { await library.refresh() }
    while !library.state.isLoading { try await Task.sleep(for: .milliseconds(1)) }
    gate.open()
    await refresh.value
    #expect(library.breeds.map(\.name) == ["Manx"])
  }

  @Test @available(iOS 17, macOS 14, *) func offlineAndBack() async throws {
    let stubs = Stubs.bundled()
    let library = BreedLibrary(BreedRepository(world: .test(stubs: stubs)))

    let outage = stubs.on(.any).reply(.error(.notConnectedToInternet))
    await library.refresh()
    #expect(library.state.error?.reason == .offline)

    outage.remove()
    await library.refreshIfStale()
    #expect(library.breeds.count == 14)
  }

  @Test func theBodyOfAWrite() async throws {
    let stubs = Stubs()
    stubs.on(.post("/favourites"), .jsonBody(#"{"image_id": "0XY"}"#)).reply(.json(#"{"id": 12}"#))
    let repository = BreedRepository(world: .test(stubs: stubs))

    try await repository.send(.post, "favourites", json: Heart(imageId: "0XY"))
    try stubs.verify()
  }

  @Test func retryingWithNoBackOff() async throws {
    let stubs = Stubs()
    stubs.on(.any).reply(.status(500), .json(#"[{"name": "Manx"}]"#))
    let repository = BreedRepository(world: .test(stubs: stubs), options: .init(retry: .immediate))
    #expect(try await repository.sync().error == nil)
  }

  @Test func readingAndWriting() async throws {
    let (stubs, heart) = (Stubs(), Heart(imageId: "0XY"))
    stubs.on(.get("/favourites")).reply(.json("[]"), .json(#"[{"image_id": "0XY"}]"#))
    stubs.on(.post("/favourites") || .delete("/favourites/12")).reply(.json(#"{"id": 12}"#))
    let repository = BreedRepository(world: .test(stubs: stubs))
    #expect(try await repository.value([Heart].self, at: "favourites", maxAge: .seconds(300)).isEmpty)

    let made = try await repository.send(.post, "favourites", json: heart, as: Made.self)
    let hearts = try await repository.fetch([Heart].self, at: "favourites", maxAge: .seconds(300))  // has the new one
    try await repository.send(.delete, "favourites/\(made.id)")
    #expect(hearts.value.map(\.imageId) == ["0XY"])
    try stubs.verify()
  }

  @Test func anAccount() async throws {
    let (stubs, account, key) = (Stubs.bundled(), Account(), "k3y-1")
    stubs.on(.header("Authorization", "Bearer old")).reply(.status(401))
    let world = World.test(stubs: stubs)

    var options = BreedRepository.Options()
    options.authorization = { rejected in await account.header(replacing: rejected) }
    options.language = "fr"
    let feed = BreedFeed.theCatAPI.withAPIKey(key).scoped(to: "\(account.name)/fr")
    let repository = BreedRepository(world: world, feed: feed, options: options)
    #expect(try await repository.sync().catalog?.breeds.count == 14)
  }
}
