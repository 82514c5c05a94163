import TestSupport
import Testing

/// The samples of docs/stubs.md.
@Suite(.timeLimit(.minutes(2))) struct StubSamples {
  let url = TestSupport.url("https://api.invalid/users/7")

  @Test func aFirstStub() async throws {
    let stubs = Stubs()
    stubs.on(.get("/users/{id}")).reply { request in
      .json(encoding: ["id": request.captures["id"]])
    }
    let (data, _) = try await stubs.session.data(from: url)
    #expect(data.text == #"{"id":"7"}"#)
  }

  @Test func aProvider() async throws {
    enum Offline: StubProvider {
      static func stub(for request: URLRequest) -> Stubs.Reply? { .error(.notConnectedToInternet) }
    }
    let session = URLSession.stubbed(with: Offline.self)
    await #expect(throws: URLError.self) { try await session.data(from: url) }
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
}
