import TestSupport
import Testing

@testable import BreedStore

/// What one account has fetched, and its credentials, reach nobody else.
@Suite(.timeLimit(.minutes(2))) struct PrivacyTests {
  let harness: Harness
  let offline = Stubs.Reply.error(.notConnectedToInternet)
  let avatar = url("https://test.breeds.invalid/me/avatar")
  let hour = Duration.seconds(3600)

  init() throws {
    harness = try Harness()
  }

  private func signedIn(_ name: String) -> BreedRepository {
    harness.repository(
      .standard.scoped(to: name), options: .init(retry: .off, authorization: { _ in "Bearer of-\(name)" }))
  }

  @Test(arguments: [BreedFeed.standard, .standard.scoped(to: "")]) func aTokenWithACacheOnDiskNeedsAScope(
    feed: BreedFeed
  )
    async throws
  {
    harness.serve(.breeds("Manx"))
    try await harness.repository(feed).sync()
    let repository = harness.repository(feed, options: .init(authorization: { _ in "Bearer abcdef" }))
    let errors = [
      await repository.state().error, try await repository.sync().error,
      await #expect(throws: BreedError.self) { try await repository.send(.post, "votes") },
      await #expect(throws: BreedError.self) { try await repository.photo(at: avatar) },
    ]
    #expect(errors.allSatisfy { $0?.reason == .invalidRequest && $0?.message.contains("scoped(to:)") == true })
    #expect(await repository.state().catalog == nil && harness.stubs.requests.count == 1)
  }

  @Test(arguments: ["header", "password", "query", "session"]) func anotherKeySeesNothing(place: String) async throws {
    func repository(_ key: String) -> BreedRepository {
      let address = ["password": "https://u:\(key)@a.invalid/b", "query": "https://a.invalid/b?api_key=\(key)"][place]
      let configuration = URLSessionConfiguration.ephemeral
      if place == "session" { configuration.httpAdditionalHeaders = ["X-Api-Key": key] }
      let session = URLSession(configuration: harness.stubs.add(to: configuration))
      return BreedRepository(
        world: World(session: session, urls: .test, cache: .directory(harness.folder.url)),
        feed: .url(url(address ?? "https://a.invalid/b")).withAPIKey(place == "header" ? key : nil))
    }
    harness.serve(.breeds("Manx"), .json("1"), offline)
    try await repository("key-of-ada").sync()
    _ = try await repository("key-of-ada").value(Int.self, at: "me")
    for (key, isOwn) in [("key-of-bob", false), ("key-of-ada", true)] {
      #expect(try await repository(key).sync(ifOlderThan: hour).names == (isOwn ? ["Manx"] : nil))
      #expect((try? await repository(key).value(Int.self, at: "me", maxAge: hour)) == (isOwn ? 1 : nil))
    }
    #expect(try await BreedCache(.directory(harness.folder.url)).usage().feeds.map(\.breedCount) == [1])
    #expect(try !harness.cacheContains("key-of"))
  }

  @Test func anotherBackendWithTheSameScopeIsAnotherAccount() async throws {
    harness.serve(.json("1"), offline)
    let (own, other) = (signedIn("ada"), harness.repository(.url(url("https://b.invalid/b")).scoped(to: "ada")))
    _ = try await own.value(Int.self, at: "me")
    #expect((try? await other.value(Int.self, at: "https://test.breeds.invalid/me")) == nil)
    try await other.signOut()
    #expect(try await own.value(Int.self, at: "me") == 1)
  }

  @Test func anotherLanguageIsStaleAndSendsNoValidators() async throws {
    harness.stubs.on(.any).reply { .breeds($0.header("Accept-Language") ?? "").headers(["ETag": "1"]) }
    harness.stubs.on(.header("If-None-Match")).reply(.status(304))
    for language in ["en", "de"] {
      let repository = harness.repository(options: .init(language: language))
      #expect(try await repository.sync(ifOlderThan: hour).names == [language])
      #expect(
        try await repository.value([String: [Breed]].self, at: "a", maxAge: hour)["breeds"]?.first?.name == language)
    }
  }

  @Test(arguments: ["public", "private", "cookie", "token", "signature", "client"])
  func onlyAnAnonymousPublicPhotoIsShared(kind: String) async throws {
    let photo = Stubs.Reply.data(png()).headers(kind == "private" ? ["Cache-Control": "private"] : [:])
    harness.stubs.on(.any).reply { kind == "token" && $0.header("Authorization") == nil ? .status(401) : photo }
    harness.stubs.on(.post("/login")).reply(.status(204, headers: ["Set-Cookie": "id=ada"]))
    let link = kind == "signature" ? url("\(avatar)?signature=abcdefgh") : avatar
    var options = BreedRepository.Options(authorization: { _ in "Bearer of-ada" })
    options.photoLink = { _ in link }
    let ada = BreedRepository(
      world: .test(stubs: harness.stubs, clock: harness.clock, cache: .directory(harness.folder.url)),
      feed: .standard.scoped(to: "ada"), options: options,
      client: kind == "client" ? Wrapper(base: URLSessionAPIClient(session: harness.stubs.session)) : nil)
    if kind == "cookie" { try await ada.send(.post, "login") }
    let breed = Breed(name: "Secretive")
    #expect(try await ada.photo(for: breed) == png())
    harness.serve(offline)
    #expect(try await signedIn("ada").photo(at: link) == png())
    #expect(try await ada.cache.photo(of: breed, from: ada.source) == png())
    #expect((try? await signedIn("bob").photo(at: link)) == (kind == "public" ? png() : nil))
    try await ada.signOut()
    #expect(try await ada.cache.usage().photoCount == (kind == "public" ? 1 : 0))
    #expect(try !harness.cacheContains("secretive"))
  }

  @Test func aPhotoAtAnotherOriginNeverGetsTheToken() async throws {
    harness.serve(.status(401))
    await #expect(throws: BreedError.self) { try await signedIn("ada").photo(at: url("https://p.invalid/a.png")) }
    #expect(harness.stubs.requests.map { $0.header("Authorization") } == [nil])
  }

  @Test(arguments: Wire.kinds) func aHeaderNamedLikeACredentialStaysAtItsOrigin(kind: String) async throws {
    let abroad = try LoopbackServer { $0.reply(body: png()) }
    let home = try LoopbackServer { $0.reply(302, ["Location: \(abroad.origin)/moved"]) }
    let (stubs, configuration) = (Stubs(), URLSessionConfiguration.ephemeral)
    stubs.on(.any).reply(.data(png()))
    stubs.on(.path("/home")).reply(.redirect(to: abroad.origin + "/moved"))
    configuration.httpAdditionalHeaders = ["X-Api-Key": "of-session", "X-Edition": "plus"]
    let session = URLSession(configuration: kind == "stub" ? stubs.add(to: configuration) : configuration)
    let repository = BreedRepository(world: World(session: session, urls: URLSet(base: url(home.origin))))
    try await repository.send(.get, "home", headers: ["X-Auth-Token": "of-request"])
    _ = try await repository.photo(at: url(abroad.origin + "/a.png"))
    let names = ["x-api-key", "x-auth-token", "x-edition"]
    let sent =
      stubs.requests.map { names.compactMap($0.header) }
      + (home.requests + abroad.requests).map { seen in names.compactMap { seen.headers[$0] } }
    #expect(sent == [["of-session", "of-request", "plus"], ["plus"], ["plus"]])
  }

  @Test func aFeedsKeyStaysAtItsOrigin() async throws {
    let vendor = try LoopbackServer { $0.reply(text: feed("Manx")) }
    let backend = try LoopbackServer { $0.reply(text: "1") }
    let repository = BreedRepository(
      world: .live(cache: .inMemory), feed: .url(url(vendor.origin + "/breeds")).withAPIKey("k3y-1"),
      options: .init(baseURL: url(backend.origin)))
    try await repository.sync()
    try await repository.send(.post, "notes")
    #expect((vendor.requests + backend.requests).map { $0.headers["x-api-key"] } == ["k3y-1", nil])
  }

  @Test(arguments: [BreedFeed.off, .standard, .url(URL(fileURLWithPath: "/breeds.json"))])
  func theKeyOfAFeedThatTakesNoneGoesToTheBackend(feed: BreedFeed) async throws {
    harness.serve(.json("1"))
    let repository = BreedRepository(
      world: World(session: harness.stubs.session, urls: .live), feed: feed.withAPIKey("k3y-1"),
      options: .init(baseURL: url("https://api.invalid/")))
    try await repository.send(.post, "notes")
    #expect(harness.stubs.requests.map { $0.header("x-api-key") } == ["k3y-1"])
  }

  @Test func theSampleFeedsServerGetsNoCredentialAndNoWrite() async throws {
    harness.serve(.json("[]"))
    let repository = BreedRepository(
      world: World(session: harness.stubs.session, urls: .live), feed: .standard.withAPIKey("k3y-1"),
      options: .init(authorization: { _ in "Bearer abcdef" }))
    try await repository.sync()
    try await repository.send(.get, "me", headers: ["X-Auth-Token": "own"])
    #expect(
      await #expect(throws: BreedError.self) { try await repository.send(.post, "votes") }?.reason == .invalidRequest)
    #expect(
      harness.stubs.requests.map { ["Authorization", "x-api-key", "X-Auth-Token"].compactMap($0.header) } == [[], []])
  }

  @Test(arguments: [false, true]) func onlyItsOwnerCanReadTheCache(isFromEarlierRelease: Bool) async throws {
    if isFromEarlierRelease {
      try harness.restore(version: 4)
      chmod(harness.file.path, 0o644)
    }
    harness.serve(.breeds("Manx"))
    try await harness.repository().sync()
    #expect(try FileManager.default.attributesOfItem(atPath: harness.file.path)[.posixPermissions] as? Int == 0o600)
  }

  @Test func aProgramsFolderStartsAsACopyOfTheSharedOneOnce() async throws {
    try harness.restore(version: 4)
    let shared = try Data(contentsOf: harness.file)
    let location = CacheLocation(directoryURL: harness.folder["own"], predecessorURL: harness.folder.url)
    #expect(try await BreedCache(location).usage().feeds.count == 2)
    try await BreedCache(location).removeAll()
    #expect(try await BreedCache(location).usage().feeds == [])
    #expect(try Data(contentsOf: harness.file) == shared)
    #expect(World.live().userData == .standard && World.live(cache: .inMemory).userData == nil)
  }
}
