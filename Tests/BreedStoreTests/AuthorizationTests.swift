import TestSupport
import Testing

private actor Account {
  private(set) var rejections: [String] = []

  func header(replacing rejected: String?) throws -> String {
    if let rejected { rejections.append(rejected) }
    return "Bearer t0ken-\(rejections.count)"
  }
}

@Suite(.timeLimit(.minutes(2))) struct AuthorizationTests {
  let bench: Bench
  private let account = Account()
  var options = BreedRepository.Options(retry: .off)

  init() throws {
    bench = try Bench()
    let account = account
    options.authorization = { rejected in try await account.header(replacing: rejected) }
  }

  @Test(arguments: Wire.kinds) func aRejectedHeaderIsRenewedOnce(kind: String) async throws {
    let wire = try Wire(kind) { $0.headers["authorization"] == "Bearer t0ken-2" ? .right : Answer(status: 401) }
    let repository = BreedRepository(world: wire.world, options: options)
    #expect(try await repository.sync().error?.reason == .unauthorized)
    #expect(try await repository.sync().names == ["Right"])
    #expect(wire.requests.map { $0.headers["authorization"]?.last } == ["0", "1", "1", "2"])
  }

  @Test func requestsThatWereRejectedTogetherShareTheRenewalEvenIfOneIsLate() async throws {
    let (early, late) = (Stubs.Gate(), Stubs.Gate())
    bench.stubs.on(.any).reply { .status(401).held(by: $0.url.path == "/late" ? late : early) }
    bench.stubs.on(.header("Authorization", "Bearer t0ken-1")).reply(.json("1"))
    let repository = bench.repository(options: options)
    let tasks = ["a", "b", "c", "late"].map { path in Task { try await repository.value(Int.self, at: path) } }
    try await eventually { bench.stubs.requests.count == 4 }
    early.open()
    for task in tasks.dropLast() { #expect(try await task.value == 1) }
    late.open()
    #expect(try await tasks[3].value == 1)
    #expect(await account.rejections == ["Bearer t0ken-0"])
  }

  @Test func noCredentialReachesAnotherOriginOrAPhoto() async throws {
    bench.serve(.status(401))
    bench.stubs.on(.path("/away")).reply(.status(302, headers: ["Location": "https://b.invalid/"]))
    let repository = bench.repository(.standard.withAPIKey("k3y-1"), options: options)
    _ = try? await repository.value(Int.self, at: "away")
    _ = try? await repository.value(Int.self, at: "//b.invalid/x")
    _ = try? await repository.send(URLRequest(url: url("http://test.breeds.invalid/")))
    _ = try? await repository.photo(at: url("https://test.breeds.invalid/a.png"))
    let credentials = bench.stubs.requests.map { $0.header("Authorization") ?? $0.header("x-api-key") }
    #expect(credentials == ["Bearer t0ken-0", nil, nil, nil, nil])
    #expect(await account.rejections == [])
  }

  @Test mutating func aTokenThatIsRepeatedReachesNeitherTheDiskNorAnEvent() async throws {
    bench.serve(
      .breeds(#"{"name": "Manx", "echo": "t0ken-0"}"#).headers(["ETag": "t0ken-0"]), .json(#""t0ken-0""#),
      .status(302, headers: ["Location": "/t0ken-0"]), .json(#"{"message": "bad t0ken-0"}"#, status: 403))
    let lines = Locked("")
    options.onEvent = { event in lines.withLock { $0 += "\(event) \(event.url?.absoluteString ?? "")" } }
    let repository = bench.repository(options: options)
    try await repository.sync()
    #expect(try await repository.value(String.self, at: "me") == "t0ken-0")
    #expect(try await repository.sync().error?.message.contains("bad REDACTED") == true)
    #expect(!lines.value.contains("t0ken"))
    #expect(try !bench.cacheContains("t0ken"))
  }

  @Test mutating func anErrorOfTheClosureIsTheUnderlyingError() async throws {
    struct SignedOut: Error {}
    for (thrown, reason) in [
      (SignedOut() as any Error, BreedError.Reason.unauthorized), (URLError(.notConnectedToInternet), .offline),
    ] {
      options.authorization = { _ in throw thrown }
      let error = try #require(try await bench.repository(options: options).sync().error)
      #expect(error.reason == reason)
      #expect((error.underlyingError is SignedOut) == (thrown is SignedOut))
      #expect(error.underlyingError != nil)
    }
    #expect(bench.stubs.requests.isEmpty)
  }

  @Test mutating func theClosureMayUseTheRepositoryAndARequestsOwnHeaderWins() async throws {
    bench.serve(.json("[]"))
    let box = Locked<BreedRepository?>(nil)
    options.authorization = { _ in try await box.value?.send(URLRequest(url: url("token"))).0.text ?? "" }
    let repository = bench.repository(options: options)
    box.withLock { $0 = repository }
    try await repository.sync()
    var request = URLRequest(url: url("own"))
    request.setValue("Mine", forHTTPHeaderField: "Authorization")
    try await repository.send(request)
    #expect(bench.stubs.requests.map { $0.header("Authorization") } == [nil, "[]", "Mine"])
    box.withLock { $0 = nil }
  }
}
