import TestSupport
import Testing

@testable import BreedStore

@Suite(.timeLimit(.minutes(2))) struct ConcurrencyTests {
  let bench: Bench
  let gate = Stubs.Gate()

  init() throws {
    bench = try Bench()
  }

  @Test func everyReaderSeesCachedBreedsAtOnceAndThroughLoadingAndFailure() async throws {
    bench.serve(.breeds("Manx"), .status(404).held(by: gate))
    let catalog = try #require(try await bench.repository().sync().catalog)
    let repository = bench.repository()
    var readers = [await repository.states().makeAsyncIterator(), await repository.states().makeAsyncIterator()]
    for index in 0..<2 { #expect(await readers[index].next() == .loaded(catalog)) }
    async let result = repository.sync()
    for index in 0..<2 { #expect(await readers[index].next() == .loading(cached: catalog)) }
    gate.open()
    let failed = try await result
    #expect(failed.error?.httpStatus == 404 && failed.catalog == catalog)
    for index in 0..<2 { #expect(await readers[index].next() == failed) }
  }

  @Test func aSlowReaderGetsTheNewestStateAndA304EndsInOne() async throws {
    bench.serve(.breeds("Manx").headers(["ETag": "1"]), .status(304))
    let repository = bench.repository()
    var reader = await repository.states().makeAsyncIterator()
    for _ in 0..<2 {
      let state = try await repository.sync()
      #expect(await reader.next() == state && state.names == ["Manx"] && !state.isLoading)
    }
  }

  @Test func aDroppedStreamUnregistersAndAReleasedRepositoryEndsItsStreams() async throws {
    let broadcast = Broadcast<Int>()
    var stream: AsyncStream<Int>? = broadcast.stream(startingWith: 1)
    #expect(stream != nil && broadcast.readerCount == 1)
    stream = nil
    #expect(broadcast.readerCount == 0)
    var seen: [BreedState] = []
    for await state in await bench.repository().states() { seen.append(state) }
    #expect(seen == [.idle])
  }

  @Test func aHundredCallersMakeOneRequest() async throws {
    bench.serve(.breeds("Manx").held(by: gate))
    let repository = bench.repository()
    let tasks = (0..<100).map { _ in Task { try await repository.sync() } }
    try await eventually { await repository.syncCallerCount == 100 }
    tasks[0].cancel()
    await #expect(throws: CancellationError.self) { try await tasks[0].value }
    gate.open()
    for task in tasks.dropFirst() { #expect(try await task.value.names == ["Manx"]) }
    #expect(bench.stubs.requests.count == 1)
  }

  @Test func theLastCallerToLeaveCancelsTheRequestAndRestoresTheState() async throws {
    bench.serve(.status(404), .never)
    let repository = bench.repository()
    let earlier = try await repository.sync()
    let task = Task { try await repository.sync() }
    for _ in 0..<2 { try await bench.stubs.nextRequest() }
    try await bench.clock.waitForSleepers(2)
    task.cancel()
    await #expect(throws: CancellationError.self) { try await task.value }
    #expect(await repository.state() == earlier)
    try await eventually { bench.clock.sleeperCount == 0 }
  }

  @Test func aCallerWhoJoinsAsTheLastOneLeavesGetsAnAnswer() async throws {
    bench.serve(.breeds("Manx"))
    let repository = BreedRepository(world: .test(stubs: bench.stubs))
    for round in 0..<300 {
      let leaver = Task { try await repository.sync() }
      for _ in 0..<round % 20 { await Task.yield() }
      leaver.cancel()
      let state = try await repository.sync()
      #expect(state.names == ["Manx"] && state.error == nil && !state.isLoading)
    }
  }

  @Test func anAbandonedReplyNeverOverwritesANewerOne() async throws {
    /// Ignores cancellation, and answers its first request late.
    struct Deaf: APIClient {
      let base: URLSessionAPIClient
      let answered: Locked<Int>

      func load(_ request: URLRequest) async throws -> (Data, HTTPURLResponse) {
        defer { answered.withLock { $0 += 1 } }
        return try await Task.detached { try await base.load(request) }.value
      }
    }
    bench.serve(.breeds("Old").held(by: gate), .breeds("New"))
    let client = Deaf(base: URLSessionAPIClient(session: bench.stubs.session), answered: Locked(0))
    let repository = BreedRepository(world: .test(cache: .directory(bench.folder.url)), client: client)
    let first = Task { try await repository.sync() }
    try await bench.stubs.nextRequest()
    first.cancel()
    _ = await first.result
    try await repository.sync()
    gate.open()
    try await eventually { client.answered.value == 2 }
    #expect(await repository.state().names == ["New"])
  }

  @Test func aWriteThatIsAbandonedBeforeItsCommitIsRolledBack() throws {
    let file = CacheFile(directory: nil, lockTimeout: .zero)
    try file.write { try $0.execute("CREATE TABLE t (x)") }
    file.isAbandoned = { true }
    #expect(throws: CancellationError.self) { try file.write { try $0.execute("INSERT INTO t VALUES (1)") } }
    #expect(try file.read { try $0.rows("SELECT x FROM t") { $0.integer(0) } } == [])
  }

  @Test func twoRepositoriesOnOneCachePickUpEachOthersWrites() async throws {
    bench.serve(
      .breeds("Manx").headers(["ETag": "1"]), .status(500), .breeds("Van").headers(["ETag": "2"]), .status(304))
    let (app, widget) = (bench.repository(), bench.repository())
    try await app.sync()
    #expect(try await app.sync().error != nil)
    let written = try await widget.sync()
    #expect(await app.state() == written)
    #expect(try await app.sync().names == ["Van"])
    #expect(bench.stubs.requests.last?.header("If-None-Match") == "2")
  }

  @Test func anotherRepositorysLaterAnswerIsNotOverwritten() async throws {
    bench.serve(.breeds("Old").held(by: gate), .breeds("New"))
    async let slow = bench.repository().sync()
    try await bench.stubs.nextRequest()
    try await bench.repository().sync()
    gate.open()
    #expect(try await slow.names == ["New"])
  }

  @Test func a304RestoresACacheThatWasClearedMeanwhile() async throws {
    bench.serve(.breeds("Manx").headers(["ETag": "1"]), .status(304).held(by: gate))
    let repository = bench.repository()
    try await repository.sync()
    async let second = repository.sync()
    for _ in 0..<2 { try await bench.stubs.nextRequest() }
    #expect(try await CacheInspector(.directory(bench.folder.url)) { _ in }.clear() > 0)
    gate.open()
    #expect(try await second.names == ["Manx"])
    #expect(await bench.repository().state().names == ["Manx"])
  }
}
