import TestSupport
import Testing

/// What a server does with one request, described once for both a stub and for a socket.
struct Answer: Sendable {
  var status = 200
  var headers: [String: String] = [:]
  var body = Data()
  var isCutOff = false
  var statesLength = true

  static let right = Answer(body: Data(feed("Right").utf8))
  static let cutOff = Answer(body: right.body, isCutOff: true)

  static func redirect(_ location: String, status: Int = 302) -> Answer {
    Answer(status: status, headers: ["Location": location])
  }

  var reply: Stubs.Reply {
    let whole = (statesLength ? Stubs.Reply.data(body, status: status) : .chunks([body])).headers(headers)
    return isCutOff ? whole.failing(afterBytes: 5) : whole
  }

  func send(on exchange: LoopbackServer.Exchange) {
    exchange.head(status, headers.map { "\($0): \($1)" } + (statesLength ? ["Content-Length: \(body.count)"] : []))
    exchange.send(isCutOff ? body.prefix(5) : body)
  }
}

/// A sync that starts at the first target, must ask for exactly these targets, and gets these answers.
struct Conversation: Sendable, CustomTestStringConvertible {
  let testDescription: String
  let steps: [(target: String, answer: Answer)]
  /// Nil if the feed should load.
  let reason: BreedError.Reason?

  init(_ name: String, _ steps: [(String, Answer)], fails reason: BreedError.Reason? = nil) {
    testDescription = name
    self.steps = steps
    self.reason = reason
  }
}

/// Redirects, retries and sizes, which must come out the same through a stub and over a socket.
@Suite(.timeLimit(.minutes(2))) struct WireTests {
  static let redirects = [
    ("/v2/latest", "breeds.json", "/v2/breeds.json"), ("/v2/cats", "/v2/cats/", "/v2/cats/"),
    ("/v2/cats?a=1", "?edition=2", "/v2/cats?edition=2"), ("/v2/old/cats", "../new.json", "/v2/new.json"),
    ("/cats", "/o/a%2Fb.json", "/o/a%2Fb.json"), ("/cats", "/a%20b c", "/a%20b%20c"),
  ].map { start, location, end in Conversation("to \(location)", [(start, .redirect(location)), (end, .right)]) }

  static let others = [
    Conversation(
      "two hops", [("/a", .redirect("x/b", status: 301)), ("/x/b", .redirect("c", status: 308)), ("/x/c", .right)]),
    Conversation("a loop", Array(repeating: ("/a", .redirect("/a")), count: 21), fails: .badRedirect),
    Conversation("to a file", [("/a", .redirect("file:///etc/hosts"))], fails: .badRedirect),
    Conversation("to nowhere", [("/a", Answer(status: 302))], fails: .unexpectedStatus),
    Conversation("busy, then well", [("/a", Answer(status: 503)), ("/a", Answer(status: 429)), ("/a", .right)]),
    Conversation("cut off, then well", [("/a", .cutOff), ("/a", .right)]),
    Conversation("always cut off", Array(repeating: ("/a", .cutOff), count: 3), fails: .connectionLost),
    Conversation("always busy", Array(repeating: ("/a", Answer(status: 500)), count: 3), fails: .serverError),
    Conversation("gone", [("/a", Answer(status: 410))], fails: .notFound),
    Conversation("forbidden", [("/a", Answer(status: 403))], fails: .unauthorized),
    Conversation("a long wait", [("/a", Answer(status: 429, headers: ["Retry-After": "99"]))], fails: .rateLimited),
    Conversation(
      "a retry starts over", [("/a", .redirect("/b")), ("/b", .cutOff), ("/a", .redirect("/c")), ("/c", .right)]),
    Conversation("too large", [("/a", Answer(body: Data(count: (64 << 20) + 1)))], fails: .tooLarge),
  ]

  @Test(arguments: redirects + others, ["stub", "socket"])
  func aSyncSendsTheExpectedRequestsAndGivesTheExpectedResult(conversation: Conversation, wire: String) async throws {
    let targets = Locked<[String]>([])
    let answer: @Sendable (String) -> Answer = { target in
      targets.withLock { seen in
        seen.append(target)
        return conversation.steps.dropFirst(seen.count - 1).first?.answer ?? Answer(status: 418)
      }
    }
    let server = try LoopbackServer { answer($0.target).send(on: $0) }
    let stubs = Stubs()
    stubs.on(.any).reply { answer(String($0.url.absoluteString.dropFirst(server.origin.count))).reply }
    var world = wire == "stub" ? World.test(stubs: stubs) : .live(cache: .inMemory)
    world.clock = WallClock(ManualClock(), start: Date())
    let repository = BreedRepository(
      world: world, feed: .url(url(server.origin + conversation.steps[0].target)),
      options: .init(retry: .immediate))
    let state = try await repository.sync()
    #expect(state.error?.reason == conversation.reason)
    #expect(state.names == (conversation.reason == nil ? ["Right"] : nil))
    #expect(targets.value == conversation.steps.map(\.target))
    #expect(server.requests.isEmpty == (wire == "stub"))
  }

  @Test func aSchemeInCapitalsIsTheSameFeed() async throws {
    let server = try LoopbackServer { Answer.right.send(on: $0) }
    let shouted = url(server.url.absoluteString.replacingOccurrences(of: "http", with: "HTTP"))
    let state = try await BreedRepository(world: .live(cache: .inMemory), feed: .url(shouted)).sync()
    #expect(state.catalog?.source == server.url)
    let client = URLSessionAPIClient(session: URLSession(configuration: .ephemeral))
    #expect(try await client.load(URLRequest(url: shouted)).0 == Answer.right.body)
  }

  @Test(
    arguments: [
      (nil, nil, "breeds/\(releaseVersion)"), ("Session/1", nil, "Session/1"), ("Session/1", "App/2 (x)", "App/2 (x)"),
    ] as [(String?, String?, String)])
  func requestsSayWhoIsAsking(session: String?, option: String?, sent: String) async throws {
    let server = try LoopbackServer { $0.target == "/end" ? $0.reply(body: png()) : $0.reply(302, ["Location: /end"]) }
    let configuration = URLSessionConfiguration.ephemeral
    configuration.httpAdditionalHeaders = session.map { ["user-agent": $0] }
    var options = BreedRepository.Options()
    options.userAgent = option
    let world = World(session: URLSession(configuration: configuration), urls: .test)
    let repository = BreedRepository(world: world, feed: .url(server.url), options: options)
    try await repository.sync()
    _ = try await repository.photo(for: Breed(name: "Manx", photoURL: server.url))
    #expect(server.requests.map { $0.headers["user-agent"] } == Array(repeating: sent, count: 4))
  }

  @Test func aUsedSessionIsFreedWithItsRepository() async throws {
    let server = try LoopbackServer { Answer.right.send(on: $0) }
    weak var released: URLSession?
    do {
      let world = World(session: URLSession(configuration: .ephemeral), urls: .test)
      released = world.session
      #expect(try await BreedRepository(world: world, feed: .url(server.url)).sync().names == ["Right"])
      world.session.finishTasksAndInvalidate()
    }
    try await eventually { released == nil }
  }

  @Test(arguments: [false, true])
  func theDefaultClientPassedByHandChangesNothing(isByHand: Bool) async throws {
    let server = try LoopbackServer { exchange in
      guard exchange.target == "/end" else { return exchange.reply(302, ["Location: /end"]) }
      exchange.head(200, ["Content-Length: \(21 << 20)"])
      exchange.waitForHangUp()
    }
    let (world, kinds) = (World.live(cache: .inMemory), Locked<[BreedEvent.Kind]>([]))
    var options = BreedRepository.Options()
    options.onEvent = { event in kinds.withLock { $0.append(event.kind) } }
    let client = isByHand ? URLSessionAPIClient(session: world.session) : nil
    let repository = BreedRepository(world: world, options: options, client: client)
    let error = await #expect(throws: BreedError.self) { try await repository.photo(at: server.url) }
    #expect(error?.message == "The photo is larger than the limit of 20 MiB.")
    #expect(kinds.value == [.request, .reply, .request, .failure])
  }

  @Test func aClientWithItsOwnLoadOnceLeavesRedirectsAndTheSizeLimitToTheRepository() async throws {
    struct Signing: APIClient {
      let base = URLSessionAPIClient(session: URLSession(configuration: .ephemeral))
      let limits = Locked<[Int]>([])

      func load(_ request: URLRequest) async throws -> (Data, HTTPURLResponse) { throw URLError(.unsupportedURL) }

      func loadOnce(_ request: URLRequest, sizeLimit: Int) async throws -> (Data, HTTPURLResponse) {
        limits.withLock { $0.append(sizeLimit) }
        var signed = request
        signed.setValue(request.url?.path, forHTTPHeaderField: "X-Signed")
        return try await base.loadOnce(signed, sizeLimit: sizeLimit)
      }
    }
    let wire = try Wire("socket") { $0.target == "/end" ? Answer(body: png()) : .redirect("/end", status: 301) }
    let client = Signing()
    for _ in 0..<2 { #expect(try await wire.repository(client: client).photo(at: wire["/start"]) == png()) }
    #expect(wire.requests.map { $0.headers["x-signed"] } == ["/start", "/end"])
    #expect(client.limits.value == [20 << 20, 20 << 20])
  }
}
