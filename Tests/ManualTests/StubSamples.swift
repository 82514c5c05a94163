import HTTPStubsEverywhere
import HTTPStubsTesting
import TestSupport
import Testing

/// The samples of docs/stubs.md and docs/recording.md.
@Suite(.timeLimit(.minutes(2))) struct StubSamples {
  let url = TestSupport.url("https://api.invalid/users/7")

  @Test func aFirstStub() async throws {
    let stubs = Stubs()
    stubs.on(.get("/users/{id}")).reply { request in
      .json(encoding: ["id": request.captures["id"]])
    }
    let (data, _) = try await stubs.session.data(from: url)
    try stubs.verify()
    #expect(data.text == #"{"id":"7"}"#)
  }

  @Test func aProvider() async throws {
    enum Offline: StubProvider {
      static func stub(for request: URLRequest) -> Stubs.Reply? { .error(.notConnectedToInternet) }
    }
    let session = URLSession.stubbed(with: Offline.self)
    await #expect(throws: URLError.self) { try await session.data(from: url) }
  }

  @Test func aCollection() throws {
    struct Note: Codable { var text: String }
    let stubs = Stubs()
    let server = stubs.collection(at: "/notes", [Note(text: "Shy")], pageSize: 20)
    server.validate { fields in fields["text"] == "" ? ["text": ["Cannot be blank."]] : [:] }

    server.insert(Note(text: "Bold"))  // what another device does
    server.update(id: 1, ["text": "Calm"])
    server.remove(id: 2)
    #expect(try server.records(as: Note.self).map(\.text) == ["Calm"])
  }

  @Test func aTimeOut() async throws {
    let clock = ManualClock()
    let stubs = Stubs(clock: clock)
    stubs.on(.any).reply(.never)

    let call = Task { try await stubs.session.data(for: URLRequest(url: url, timeoutInterval: 30)) }
    try await stubs.nextRequest()
    clock.advance(by: .seconds(30))
    let error = await #expect(throws: URLError.self) { try await call.value }
    #expect(error?.code == .timedOut)
  }

  @Test func aHeldReply() async throws {
    let stubs = Stubs()
    let gate = Stubs.Gate()
    stubs.on(.any).reply(.text("done").held(by: gate))

    async let reply = stubs.session.data(from: url)
    try await stubs.nextRequest()  // in flight: check the spinner here
    gate.open()
    #expect(try await reply.0.text == "done")
  }

  @Test func recordAndReplay() async throws {
    let (server, folder) = (try LoopbackServer { $0.reply(text: "real") }, try Folder())
    let (url, file) = (server.url, folder["traffic.har"])
    let live = Stubs()
    let recorder = live.record()
    _ = try await live.session.data(from: url)
    try recorder.write(to: file)

    let offline = Stubs()
    try offline.replay(contentsOf: file)
    #expect(try await offline.session.data(from: url).0.text == "real")
    #expect(server.requests.count == 1)
  }

  @Test(.stubs) func loads() async throws {
    Stubs.current.on(.get("/users/7")).reply(.json("{}"))
    let (data, _) = try await Stubs.current.session.data(from: url)
    #expect(data == Data("{}".utf8))
  }

  // iOS has no exit tests.
  #if os(Linux) || os(macOS)
    @Test func aSessionThatNoScopeCanIntercept() async {
      await #expect(processExitsWith: .success) {
        struct SomeSDK {
          func fetch() async throws -> Data {
            try await URLSession(configuration: .default).data(from: TestSupport.url("https://sdk.invalid/")).0
          }
        }
        let stubs = Stubs()
        stubs.on(.any).reply(.text("caught"))
        let data = try await stubs.interceptingNewSessions { try await SomeSDK().fetch() }
        #expect(data.text == "caught")
      }
    }
  #endif

  @Test func aCassette() async throws {
    let (server, folder) = (try LoopbackServer { $0.reply(text: "real") }, try Folder())
    let (url, file) = (server.url, folder["cassettes/users.har"])
    for _ in 0..<2 {
      let stubs = Stubs()
      let cassette = try stubs.use(cassette: file, mode: .once)
      let (data, _) = try await stubs.session.data(from: url)
      try cassette.save()
      #expect(data.text == "real")
    }
    #expect(server.requests.count == 1)
  }

  @Test func aCassetteWithMatchingRules() async throws {
    let (server, folder, stubs) = (
      try LoopbackServer { $0.reply(text: #"{"email": "a@b", "name": "Ada"}"#) }, try Folder(), Stubs()
    )
    let file = folder["users.har"]
    let cassette = try stubs.use(
      cassette: file,
      matching: .init(ignoredQueryItems: ["ts"], ignoredBodyKeys: ["nonce"], headers: ["Accept-Language"]),
      redacting: .standard.adding("email").rewritingBodies { $0.replacingOccurrences(of: "Ada", with: "A.") }
    )
    _ = try await stubs.session.data(from: server.url)
    try cassette.save()
    #expect(try Data(contentsOf: file).text.contains(#"{\"email\": \"REDACTED\", \"name\": \"A.\"}"#))
  }
}
