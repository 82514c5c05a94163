import TestSupport
import Testing

@Suite(.timeLimit(.minutes(2))) struct SeedTests {
  let harness: Harness
  let seed: URL

  init() throws {
    harness = try Harness()
    seed = try harness.folder.write("seed.json", feed("Seed"))
  }

  @Test func aSeedShowsOfflineIsNeverFreshAndIsReplacedByASync() async throws {
    harness.serve(.error(.notConnectedToInternet), .breeds("Seed"))
    try await harness.repository().seed(from: seed)
    let offline = try await harness.repository().sync(ifOlderThan: .seconds(900))
    #expect(offline.error?.reason == .offline)
    #expect(offline.names == ["Seed"])
    #expect(offline.catalog?.isSeed == true)
    #expect(try await harness.repository().sync(ifOlderThan: .seconds(900)).catalog?.isSeed == false)
    #expect(await harness.repository().state().catalog?.isSeed == false)
  }

  @Test func aSeedReplacesAnOlderSeedButNeverASyncEvenAnEmptyOne() async throws {
    harness.serve(.breeds())
    let repository = harness.repository()
    try await repository.seed(from: seed)
    try await repository.seed(from: try harness.folder.write("seed.json", feed("Newer")))
    #expect(await repository.state().names == ["Newer"])
    try await repository.sync()
    try await repository.seed(from: seed)
    #expect(await repository.state().names == [])
  }

  @Test func aSeedThatComesDuringASyncOrAfterItsFailureHidesNeither() async throws {
    let gate = Stubs.Gate()
    harness.serve(.status(404), .breeds("Synced").held(by: gate))
    let repository = harness.repository()
    try await repository.sync()
    try await repository.seed(from: seed)
    #expect(await repository.state().error?.reason == .notFound)
    async let synced = repository.sync()
    for _ in 0..<2 { try await harness.stubs.nextRequest() }
    try await harness.repository().seed(from: try harness.folder.write("seed.json", feed("Newer")))
    gate.open()
    #expect(try await synced.names == ["Synced"])
  }

  @Test func aSeedOfTheFirstPageIsNotMistakenForTheWholeFeed() async throws {
    let first = #"{"breeds": [{"name": "A"}], "next": "?page=2"}"#
    harness.serve(.json(first), .breeds("B"))
    try await harness.repository().seed(from: try harness.folder.write("seed.json", first))
    #expect(try await harness.repository().sync().names == ["A", "B"])
  }

  @Test(arguments: [#"{"felines": [{"title": "Manx"}]}"#, #"[{"name": "Manx"}]"#])
  func aMappedFeedTakesASavedReplyOrAListing(text: String) async throws {
    let repository = harness.repository(.standard.reading(.init(records: "felines", fields: [.name: "title"])))
    try await repository.seed(from: try harness.folder.write("seed.json", text))
    #expect(await repository.state().names == ["Manx"])
  }

  @Test func aBadSeedIsAClearErrorAndStoresNothing() async throws {
    let repository = harness.repository()
    for (file, reason) in [
      (try harness.folder.write("bad.json", "[{"), BreedError.Reason.malformedFeed),
      (harness.folder["none"], .unreadableFile),
      (url("https://a.invalid/"), .unreadableFile),
    ] {
      let error = await #expect(throws: BreedError.self) { try await repository.seed(from: file) }
      #expect(error?.reason == reason)
      #expect(error?.message.contains("seed") == true)
    }
    #expect(await repository.state() == .idle)
  }
}
