import TestSupport
import Testing

@testable import BreedFeatures

/// Changes to records over a real connection.
@MainActor @Suite(.timeLimit(.minutes(2))) struct RecordSocketTests {
  let app: MemoApp

  init() throws { app = try MemoApp(["a", "b"]) }

  @available(iOS 17, macOS 14, *) private func launch(at server: LoopbackServer) -> BreedLibrary {
    var world = World.live(urls: URLSet(base: url(server.origin)), cache: .inMemory, userData: .inMemory)
    world.clock = WallClock(app.clock, start: Date())
    return BreedLibrary(BreedRepository(world: world, feed: .standard.scoped(to: "ada"), options: .init(retry: .off)))
  }

  @Test(arguments: ["close", "reset", "cut"], [false, true])
  @available(iOS 17, macOS 14, *) func eachWriteWhoseReplyIsLostHasItsEffectOnce(loss: String, hasEffect: Bool)
    async throws
  {
    let seen = Locked<Set<String>>(["GET"])
    let server = try LoopbackServer(serving: [app.server]) { exchange, serve in
      guard seen.withLock({ $0.insert(exchange.method).inserted }) else { return false }
      if hasEffect { serve() }
      if loss == "reset" { exchange.reset() }
      if loss == "cut" {
        exchange.send(hasEffect ? "HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{\"id\": 1" : "HTTP/1.")
      }
      return true
    }
    let library = launch(at: server)
    let memos = await library.readMemos()
    try memos.create(Memo(text: "c"))
    try memos.rename("a", to: "A")
    try memos.delete(memos.id("b"))
    for _ in 0..<2 { await app.settle(library) }
    #expect(app.texts == ["A", "c"] && memos.texts == app.texts && library.changes.isEmpty)
    #expect(server.requests.count { $0.method != "GET" } == (hasEffect ? 3 : 6))
  }

  @Test
  @available(iOS 17, macOS 14, *) func anUploadArrivesByteForByte() async throws {
    let server = try LoopbackServer(serving: [app.server])
    let (library, bytes) = (launch(at: server), Data("\r\n--\r\n".utf8) + Data((0..<70_000).map { UInt8($0 % 256) }))
    let memos = await library.readMemos()
    try memos.create(Memo(text: "c", photo: RecordFile(bytes, named: "tom 1.bin")))
    await library.flush()
    let link = try #require(memos.rows.last?.value.photo?.url)
    #expect(
      try await library.repository.send(URLRequest(url: link)).0 == bytes && link.lastPathComponent == "tom 1.bin")
  }

  @Test(arguments: [302, 303, 307])
  @available(iOS 17, macOS 14, *) func aChangeThatIsRedirectedToASignInPageWaits(status: Int) async throws {
    let isSignedIn = Locked(true)
    let server = try LoopbackServer(serving: [app.server]) { exchange, _ in
      guard !isSignedIn.value else { return false }
      if exchange.target == "/login" {
        exchange.reply(200, ["Content-Type: text/html"], text: "<!doctype html><title>Sign in</title>")
      } else {
        exchange.reply(status, ["Location: /login"])
      }
      return true
    }
    let library = launch(at: server)
    let memos = await library.readMemos()
    isSignedIn.withLock { $0 = false }
    try memos.create(Memo(text: "c"))
    try memos.rename("a", to: "A")
    await app.settle(library)
    await memos.refresh()
    #expect(library.status == .init(needsSignIn: true, pendingCount: 2) && memos.texts == ["A", "b", "c"])
    isSignedIn.withLock { $0 = true }
    await app.settle(library)
    #expect(app.texts == ["A", "b", "c"] && library.status == .init())
  }
}
