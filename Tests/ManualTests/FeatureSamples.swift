import BreedFeatures
import BreedFixtures
import TestSupport
import Testing

/// The samples of the README, docs/testing.md, docs/backend.md and docs/accounts.md.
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
    let server = stubs.collection(at: "/favourites")
    let repository = BreedRepository(world: .test(stubs: stubs))
    #expect(try await repository.value([Heart].self, at: "favourites", maxAge: .seconds(300)).isEmpty)

    let made = try await repository.send(.post, "favourites", json: heart, as: Made.self)
    let hearts = try await repository.fetch([Heart].self, at: "favourites", maxAge: .seconds(300))  // has the new one
    try await repository.send(.delete, "favourites/\(made.id)")
    #expect(try hearts.value.map(\.imageId) == ["0XY"] && server.records(as: Heart.self).isEmpty)
  }

  @Test func anAccount() async throws {
    let (stubs, account) = (Stubs.bundled(), Account())
    stubs.on(.header("Authorization", "Bearer old")).reply(.status(401))
    let (world, backend, feedURL) = (
      World.test(stubs: stubs), url("https://a.invalid/"), url("https://a.invalid/breeds")
    )

    var options = BreedRepository.Options(baseURL: backend, language: "fr")
    options.authorization = { rejected in await account.header(replacing: rejected) }
    let repository = BreedRepository(world: world, feed: .url(feedURL).scoped(to: account.name), options: options)
    #expect(try await repository.sync().catalog?.breeds.count == 14)
    #expect(stubs.requests.map { $0.header("Authorization") } == ["Bearer old", "Bearer new"])
  }

  @Test @available(iOS 17, macOS 14, *) func anOutboxOfflineAndBack() async throws {
    struct Vote: Codable {
      let imageID: String
      let value: Int
    }
    let stubs = Stubs()
    let server = stubs.collection(at: "/votes")
    let repository = BreedRepository(world: .test(stubs: stubs, clock: ManualClock()))
    let library = BreedLibrary(repository)

    let outbox = try library.outbox(of: Vote.self, named: "votes") { vote in
      try await repository.send(.post, "votes", json: vote)
    }
    try outbox.add(Vote(imageID: "0XY", value: 1), replacing: "0XY")

    let outage = stubs.on(.any).reply(.error(.notConnectedToInternet))
    await library.flush()
    #expect(library.status.pendingCount == 1)

    outage.remove()
    await library.flush()
    #expect(outbox.pending.isEmpty)
    #expect(try server.records(as: Vote.self).map(\.imageID) == ["0XY"])
  }

  @Test @available(iOS 17, macOS 14, *) func records() async throws {
    let stubs = Stubs()
    let library = BreedLibrary(BreedRepository(world: .test(stubs: stubs)))

    nonisolated struct Note: Codable { var text: String }

    let notes = library.records(of: Note.self, at: "notes/")
    let id = try notes.create(Note(text: "Shy"))  // on the disk and on screen at once
    try notes.update(id) { $0.text = "Bold" }
    let texts = notes.rows.map(\.value.text)  // the server's list, with the unsent changes
    try notes.delete(id)
    await library.flush()  // a running library sends them by itself
    #expect(texts == ["Bold"] && notes.rows.isEmpty && stubs.requests.isEmpty)
  }
}
