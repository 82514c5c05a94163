import TestSupport
import Testing

@testable import BreedStore

/// Writes and removals that another process makes, over a socket.
@Suite(.runsPrograms, .timeLimit(.minutes(3))) struct CacheProcessTests {
  let folder: Folder
  let server: LoopbackServer
  /// A request to a path that ends in `slow` is answered when this is signalled.
  let mayReply = DispatchSemaphore(value: 0)
  let clock = ManualClock()
  let repository: BreedRepository

  init() throws {
    folder = try Folder()
    let count = Locked(0)
    server = try LoopbackServer { [mayReply] exchange in
      let before = count.value
      if exchange.target.hasSuffix("slow") { mayReply.wait() }
      if exchange.method == "POST" { count.withLock { $0 += 1 } }
      exchange.reply(text: exchange.target.hasPrefix("/breeds") ? feed("Manx") : "\(before)")
    }
    var world = World.live(urls: URLSet(base: url(server.origin)), cache: .directory(folder.url))
    world.clock = WallClock(clock, start: Date())
    repository = BreedRepository(world: world)
  }

  /// It may open few files. The descriptors that it inherits from other tests' sessions must not use those up.
  private func probe(_ action: String, _ path: String = "") throws -> Subprocess {
    let script = #"for number in {3..127}; do eval "exec $number>&-"; done; ulimit -n 128; exec "$@""#
    return try Subprocess(
      "exec bash -c '\(script)' bash \"$@\"",
      [Subprocess.product("CacheProbe"), folder.url.path, server.origin, action, path])
  }

  private func read(_ path: String) async throws -> BreedRepository.Fetched<Int> {
    try await repository.fetch(Int.self, at: .init(verbatim: path), maxAge: .seconds(3600))
  }

  @Test(arguments: [false, true]) func aReadInFlightDuringAnotherProcessWriteIsStale(hasCache: Bool) async throws {
    if hasCache { try await repository.sync() }
    async let old = read("votes/slow")
    try await eventually { server.requests.last?.target == "/votes/slow" }
    #expect(try await probe("post", "votes").result().status == 0)
    for _ in 0..<2 { mayReply.signal() }
    #expect(try await old.isStale)
    #expect(try await read("votes/slow").value == 1)
  }

  @Test(arguments: [false, true]) func aKilledWriteInvalidatesWhatWasReadWhileItWasInFlight(hasCache: Bool) async throws
  {
    if hasCache { _ = try await read("votes") }
    let writer = try probe("post", "votes/slow")
    try await eventually { server.requests.last?.method == "POST" }
    for _ in 0..<2 { #expect(try await read("votes").value == 0) }
    writer.send(SIGKILL)
    try #require(try await writer.result().status == -SIGKILL)
    mayReply.signal()
    try await eventually { try await repository.value(Int.self, at: "count") == 1 }
    let requestCount = server.requests.count
    for _ in 0..<2 { #expect(try await read("votes").value == 1) }
    #expect(server.requests.count == requestCount + 1)
  }

  @Test(arguments: [false, true]) func aWriteThatTheServerFinishesAfterItsSenderHasGoneIsSeen(isKilled: Bool)
    async throws
  {
    let writer = isKilled ? try probe("post", "votes/slow") : nil
    let own = Task { if !isKilled { try await repository.send(.post, "votes/slow") } }
    try await eventually { server.requests.last?.method == "POST" }
    writer?.send(SIGKILL)
    own.cancel()
    _ = (try await writer?.result(), await own.result)
    #expect(try await read("votes").value == 0)
    mayReply.signal()
    try await eventually { try await repository.value(Int.self, at: "count") == 1 }
    clock.advance(by: .seconds(60))
    #expect(try await read("votes").value == 1)
  }

  @Test func anotherProcessSeesEachWriteOfABatch() async throws {
    try await repository.cacheStore.batchingWrites {
      for count in 1...3 {
        try await repository.send(.post, "votes")
        #expect(try await probe("read", "votes").result().output.text == "\(count)\n")
      }
    }
    for _ in 0..<2 { #expect(try await probe("read", "votes").result().output.text == "3\n") }
    #expect(server.requests.count { $0.method == "GET" } == 4)
  }

  @Test(arguments: ["signOut", "removeAll"], [false, true])
  func aReadInFlightDuringAnotherProcessRemovalStoresNothing(action: String, isFeed: Bool) async throws {
    if action == "removeAll" { _ = try await read("votes") }
    let slow = BreedRepository(
      world: .live(cache: .directory(folder.url)), feed: .url(url(server.origin + "/breeds/slow")))
    let work = Task { if isFeed { try await slow.sync() } else { _ = try await read("votes/slow") } }
    try await eventually { server.requests.last?.target.hasSuffix("slow") == true }
    #expect(try await probe(action).result().status == 0)
    // This creates the file again.
    #expect(try await probe("post", "other").result().status == 0)
    for _ in 0..<2 { mayReply.signal() }
    try await work.value
    #expect(try await repository.cache.usage().feeds == [])
    #expect(try await read("votes/slow").value == 1)
  }

  @Test func aScopeThatIsNoLongerUsedGivesBackItsFileDescriptors() async throws {
    #expect(try await probe("scopes").result().status == 0)
    #expect(server.requests.count == 200)
  }
}
