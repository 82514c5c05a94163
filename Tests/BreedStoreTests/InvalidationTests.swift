import TestSupport
import Testing

@testable import BreedStore

@Suite(.timeLimit(.minutes(2))) struct InvalidationTests {
  let harness: Harness
  let gate = Stubs.Gate()
  let hour = Duration.seconds(3600)

  init() throws {
    harness = try Harness()
    harness.serve(.json("1"))
  }

  /// Whether the stored JSON is stale, as a repository with no network sees it.
  private func isStale(_ path: String, feed: BreedFeed = .standard) async throws -> Bool {
    let offline = Stubs()
    offline.on(.any).reply(.error(.notConnectedToInternet))
    let world = World.test(stubs: offline, clock: harness.clock, cache: .directory(harness.folder.url))
    return try await BreedRepository(world: world, feed: feed).fetch(Int.self, at: .init(verbatim: path), maxAge: hour)
      .isStale
  }

  @Test(arguments: [
    ("favourites/12", true), ("favourites?sub_id=ada", true), ("favourites/12/image", true), ("/", true),
    ("f%61vourites/", true), ("favourites/1", false), ("favourites/123", false), ("favourites-old", false),
    ("images/search", false), ("https://other.invalid/favourites", false),
  ])
  func aWriteInvalidatesItsPathAndThoseAboveAndBelowAcrossARestart(path: String, isInvalidated: Bool) async throws {
    for feed in [BreedFeed.standard, .standard.scoped(to: "bob")] {
      _ = try await harness.repository(feed).value(Int.self, at: .init(verbatim: path))
    }
    try await harness.repository().send(.delete, "favourites/12", query: ["why": "x"])
    #expect(try await isStale(path) == isInvalidated)
    #expect(try await !isStale(path, feed: .standard.scoped(to: "bob")))
  }

  @Test(arguments: [false, true]) func aWriteInvalidatesItsUUIDInTheOtherCaseAndNoOtherUUID(readsUpper: Bool)
    async throws
  {
    let (upper, other) = ("E621E1F8-C36C-495A-93FC-0C247A3E6E5F", "0621E1F8-C36C-495A-93FC-0C247A3E6E5F")
    let (read, written) = readsUpper ? (upper, upper.lowercased()) : (upper.lowercased(), upper)
    for id in [read, other] { _ = try await harness.repository().value(Int.self, at: "cats/\(id)/notes") }
    try await harness.repository().send(.delete, "cats/\(written)")
    #expect(try await isStale("cats/\(read)/notes"))
    #expect(try await !isStale("cats/\(other)/notes"))
  }

  @Test(arguments: [
    ("POST", Stubs.Reply.status(400), true), ("PUT", .error(.networkConnectionLost), true),
    ("PATCH", .error(.timedOut), true), ("POST", .redirect(to: "https://down.invalid/", status: 303), true),
    ("POST", .error(.notConnectedToInternet), false), ("POST", .error(.cannotConnectToHost), false),
    ("GET", .status(200), false), ("HEAD", .status(200), false), ("OPTIONS", .status(200), false),
  ])
  func onlyAWriteThatMayHaveArrivedInvalidates(method: String, reply: Stubs.Reply, isInvalidated: Bool) async throws {
    _ = try await harness.repository().value(Int.self, at: "votes")
    harness.serve(reply)
    harness.stubs.on(.host("down.invalid")).reply(.error(.cannotConnectToHost))
    _ = try? await harness.repository().send(.init(rawValue: method), "votes")
    #expect(try await isStale("votes") == isInvalidated)
    #expect(try harness.database().integer("SELECT count(*) FROM pending_write WHERE process > 0") == 0)
  }

  @Test(arguments: [
    (Stubs.Reply.error(.timedOut), true), (.error(.networkConnectionLost), true), (.status(504), true),
    (.status(204), false), (.status(400), false), (.error(.cannotConnectToHost), false),
  ])
  func aWriteWithAnUnknownOutcomeInvalidatesOnceMoreAfterAMinute(reply: Stubs.Reply, isUnknown: Bool) async throws {
    harness.stubs.on(.method("POST")).reply(reply)
    _ = try? await harness.repository().send(.post, "votes")
    for path in ["votes", "other"] { _ = try await harness.repository().value(Int.self, at: .init(verbatim: path)) }
    harness.clock.advance(by: .seconds(59))
    #expect(try await !isStale("votes"))
    harness.clock.advance(by: .seconds(1))
    #expect(try await isStale("votes") == isUnknown)
    #expect(try await !isStale("other"))
    _ = try await harness.repository().value(Int.self, at: "votes")
    harness.clock.advance(by: .seconds(600))
    #expect(try await !isStale("votes"))
    #expect(try harness.database().integer("SELECT count(*) FROM pending_write") == 0)
  }

  @Test func aCancelledWriteInvalidatesAndSoDoesOneThatAKillCutShort() async throws {
    let repository = harness.repository()
    _ = try await repository.value(Int.self, at: "votes")
    harness.serve(.never)
    let write = Task { try await repository.send(.post, "votes") }
    try await eventually { harness.stubs.requests.count == 2 }
    harness.stubs.on(.method("GET")).reply(.json("1"))
    // Neither of these may take the write in flight for that of a process that died.
    for path in ["votes", "other"] { _ = try await repository.value(Int.self, at: .init(verbatim: path)) }
    let afterKill = try Harness()
    try FileManager.default.copyItem(at: harness.file, to: afterKill.file)
    afterKill.serve(.json("2"), .json("3"))
    for _ in 0..<2 { #expect(try await afterKill.repository().value(Int.self, at: "votes", maxAge: hour) == 2) }
    write.cancel()
    _ = await write.result
    #expect(try await isStale("votes"))
  }

  @Test(arguments: ["votes", "votes/1/x", "/"]) func aReadFromBeforeAWriteIsNotJoinedOrStoredAsFresh(path: String)
    async throws
  {
    harness.stubs.on(.method("GET")).reply(.json("1").held(by: gate), .json("2").held(by: gate))
    let repository = harness.repository()
    async let older = repository.fetch(Int.self, at: .init(verbatim: path), maxAge: hour)
    try await harness.stubs.nextRequest()
    try await repository.send(.delete, "votes/1")
    async let newer = repository.value(Int.self, at: .init(verbatim: path), maxAge: hour)
    try await eventually { harness.stubs.requests.count == 3 }
    gate.open()
    #expect(try await older.isStale)
    #expect(try await newer == 2)
    #expect(try await repository.value(Int.self, at: .init(verbatim: path), maxAge: hour) == 2)
    #expect(harness.stubs.requests.count == 3)
  }

  @Test func anOlderReadThatEndsAloneIsStoredAsStale() async throws {
    harness.serve(.json("1").held(by: gate))
    let repository = harness.repository()
    async let older = repository.value(Int.self, at: "votes")
    try await harness.stubs.nextRequest()
    await repository.invalidate("votes")
    gate.open()
    #expect(try await older == 1)
    #expect(try await isStale("votes"))
  }

  @Test func invalidatedJSONIsRevalidatedInSpiteOfStaleWhileRevalidate() async throws {
    harness.serve(
      .json("1").headers(["ETag": "1", "Cache-Control": "max-age=9, stale-while-revalidate=99"]), .status(304))
    let repository = harness.repository()
    _ = try await repository.value(Int.self, at: "votes")
    await repository.invalidate("votes")
    for _ in 0..<2 { #expect(try await !repository.fetch(Int.self, at: "votes").isStale) }
    #expect(harness.stubs.requests.map { $0.header("If-None-Match") } == [nil, "1"])
  }

  @Test func anInvalidationThatCannotBeStoredStillHolds() async throws {
    let repository = harness.repository()
    _ = try await repository.value(Int.self, at: "votes")
    try harness.database().execute("CREATE TRIGGER t BEFORE UPDATE ON reply BEGIN SELECT raise(ABORT, 'no'); END")
    try await repository.send(.post, "votes")
    #expect(try await isStale("votes"))
    try harness.database().execute("DROP TRIGGER t")
    _ = try await repository.value(Int.self, at: "other")
    #expect(try harness.database().integer("SELECT sum(is_invalidated) FROM reply") == 1)
  }

  @Test(arguments: [false, true]) func aWriteThatCannotBeNotedLeavesNothingFreshForTheNextLaunch(isKilled: Bool)
    async throws
  {
    let repository = harness.repository()
    for path in ["votes", "votes/1"] { _ = try await repository.value(Int.self, at: .init(verbatim: path)) }
    let refusals = ["INSERT ON pending_write", "UPDATE ON reply"].enumerated().map {
      "CREATE TRIGGER t\($0) BEFORE \($1) BEGIN SELECT raise(ABORT, 'full'); END;"
    }
    try harness.database().execute(refusals.joined())
    harness.serve(.status(204).held(by: gate))
    let write = Task { try await repository.send(.post, "votes") }
    try await eventually { harness.stubs.requests.count == 3 }
    if !isKilled {
      gate.open()
      _ = try await write.value
    }
    let next = try Harness()
    try FileManager.default.removeItem(at: next.folder.url)
    try FileManager.default.copyItem(at: harness.folder.url, to: next.folder.url)
    try next.database().execute("DROP TRIGGER t0; DROP TRIGGER t1")
    next.serve(.json("2"))
    for path in ["votes", "votes/1", "votes", "votes/1"] {
      #expect(try await next.repository().value(Int.self, at: .init(verbatim: path), maxAge: hour) == 2)
    }
    #expect(next.stubs.requests.count == 2)
    gate.open()
    _ = try await write.value
  }

  @Test func jsonWithNoOwnerBelongsToTheFirstKeyThatReadsAnyOfIt() async throws {
    for feed in [BreedFeed.standard, .standard.scoped(to: "other")] {
      for path in ["me", "votes"] { _ = try await harness.repository(feed).value(Int.self, at: .init(verbatim: path)) }
    }
    try harness.database().execute("UPDATE reply SET backend = NULL, key_digest = NULL")
    harness.serve(.error(.notConnectedToInternet))
    func read(_ path: BreedRepository.Path, key: String, scope: String = "") async -> Int? {
      try? await harness.repository(.standard.withAPIKey(key).scoped(to: scope)).value(Int.self, at: path)
    }
    #expect(await read("me", key: "of-ada") == 1)
    #expect(await [read("me", key: "of-bob"), read("votes", key: "of-bob")] == [nil, nil])
    #expect(await [read("votes", key: "of-ada"), read("me", key: "of-bob", scope: "other")] == [1, 1])
  }

  @Test func jsonFromRelease12IsInvalidatedByAnyWriteInItsScope() async throws {
    try harness.restore(version: 3)
    let key = "json \(url("https://test.breeds.invalid/me").storageKey) "
    try harness.database().execute(
      "INSERT INTO reply VALUES (2, '\(key)', 0, 1, 2, NULL, NULL, NULL, 788918400, 0, 0); INSERT INTO reply_body VALUES (2, X'37')"
    )
    try await harness.repository(.standard.scoped(to: "bob")).send(.post, "votes")
    #expect(try await !isStale("me"))
    try await harness.repository().send(.post, "votes")
    #expect(try await isStale("me"))
  }

  @Test func aPhotosLookupIsExempt() async throws {
    harness.stubs.on(.path("/images/a")).reply(.json(#"{"url": "a.png"}"#))
    harness.stubs.on(.fileExtension("png")).reply(.data(png()).headers(["Cache-Control": "no-store"]))
    let repository = harness.repository(.url(url("https://a.invalid/breeds")))
    var breed = Breed(name: "A")
    breed.details["reference_image_id"] = .init("a")
    for _ in 0..<2 {
      _ = try await repository.photo(for: breed)
      await repository.invalidate("images")
    }
    #expect(harness.stubs.requests.map(\.url.lastPathComponent) == ["a", "a.png", "a.png"])
  }
}
