import TestSupport
import Testing

@testable import BreedStore

@Suite(.timeLimit(.minutes(2))) struct ConcurrencyTests {
  let harness: Harness
  let gate = Stubs.Gate()

  init() throws {
    harness = try Harness()
  }

  @Test func everyReaderSeesCachedBreedsAtOnceAndThroughLoadingAndFailure() async throws {
    harness.serve(.breeds("Manx"), .status(404).held(by: gate))
    let catalog = try #require(try await harness.repository().sync().catalog)
    let repository = harness.repository()
    var readers = [await repository.states().makeAsyncIterator(), await repository.states().makeAsyncIterator()]
    for index in 0..<2 { #expect(await readers[index].next() == .loaded(catalog)) }
    async let result = repository.sync()
    for index in 0..<2 { #expect(await readers[index].next() == .loading(cached: catalog)) }
    gate.open()
    let failed = try await result
    #expect(failed.error?.httpStatus == 404)
    #expect(failed.catalog == catalog)
    for index in 0..<2 { #expect(await readers[index].next() == failed) }
  }

  @Test func aSlowReaderGetsTheNewestStateAndA304EndsInOne() async throws {
    harness.serve(.breeds("Manx").headers(["ETag": "1"]), .status(304))
    let repository = harness.repository()
    var reader = await repository.states().makeAsyncIterator()
    for _ in 0..<2 {
      let state = try await repository.sync()
      #expect(await reader.next() == state)
      #expect(state.names == ["Manx"])
      #expect(!state.isLoading)
    }
  }

  @Test func aReleasedRepositoryEndsItsStreams() async throws {
    var seen: [BreedState] = []
    for await state in await harness.repository().states() { seen.append(state) }
    #expect(seen == [.idle])
  }

  @Test func aHundredCallersMakeOneRequest() async throws {
    harness.serve(.breeds("Manx").held(by: gate))
    let repository = harness.repository()
    let tasks = await repository.start(100) { try await $0.sync() }
    tasks[0].cancel()
    await #expect(throws: CancellationError.self) { try await tasks[0].value }
    gate.open()
    for task in tasks.dropFirst() { #expect(try await task.value.names == ["Manx"]) }
    #expect(harness.stubs.requests.count == 1)
  }

  @Test func cancellingTheLastCallerCancelsTheRequestAndRestoresTheState() async throws {
    harness.serve(.status(404), .never)
    let repository = harness.repository()
    let earlier = try await repository.sync()
    let task = Task { try await repository.sync() }
    for _ in 0..<2 { try await harness.stubs.nextRequest() }
    try await harness.clock.waitForSleepers(2)
    task.cancel()
    await #expect(throws: CancellationError.self) { try await task.value }
    #expect(await repository.state() == earlier)
    try await eventually { harness.clock.sleeperCount == 0 }
  }

  @Test func aCallerThatJoinsAsTheLastOneIsCancelledGetsAResult() async throws {
    harness.serve(.breeds("Manx"))
    let repository = BreedRepository(world: .test(stubs: harness.stubs))
    for round in 0..<300 {
      let leaver = Task { try await repository.sync() }
      for _ in 0..<round % 20 { await Task.yield() }
      leaver.cancel()
      let state = try await repository.sync()
      #expect(state.names == ["Manx"])
      #expect(state.error == nil)
      #expect(!state.isLoading)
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
    harness.serve(.breeds("Old").held(by: gate), .breeds("New"))
    let client = Deaf(base: URLSessionAPIClient(session: harness.stubs.session), answered: Locked(0))
    let repository = BreedRepository(world: .test(cache: .directory(harness.folder.url)), client: client)
    let first = Task { try await repository.sync() }
    try await harness.stubs.nextRequest()
    first.cancel()
    _ = await first.result
    try await repository.sync()
    gate.open()
    try await eventually { client.answered.value == 2 }
    #expect(await repository.state().names == ["New"])
  }

  @Test func aWriteThatIsCancelledBeforeItsCommitIsRolledBack() async throws {
    let access = CacheStore(coordinator: .of(.inMemory)) { _ in }
    let (started, mayEnd) = (Promise<Void>(), DispatchSemaphore(value: 0))
    let write = Task {
      try await access.write { database in
        try database.execute("CREATE TABLE t (x)")
        started.resolve(.success(()))
        mayEnd.wait()
      }
    }
    try await started.value
    write.cancel()
    mayEnd.signal()
    await #expect(throws: CancellationError.self) { try await write.value }
    #expect(try await access.read { try $0.integer("SELECT count(*) FROM sqlite_master") } == nil)
  }

  @Test func aSyncCancelledAsItCommitsLeavesItsStreamAgreeingWithTheDisk() async throws {
    harness.serve(.breeds("Manx"))
    let repository = harness.repository()
    var reader = await repository.states().makeAsyncIterator()
    let sync = Locked<Task<BreedState, any Error>?>(nil)
    let committed = Promise<Void>()
    // SQLite calls this between the last look at the cancellation and the commit. The hook holds the commit until the
    // caller has left.
    let hook = CommitHook {
      sync.value?.cancel()
      while repository.publisher.state.isLoading { sched_yield() }
      committed.resolve(.success(()))
    }
    let access = CacheStore(coordinator: .of(.directory(harness.folder.url))) { _ in }
    try await access.write { _ in }
    _ = try await access.read { hook.install(on: $0) }
    sync.withLock { $0 = Task { try await repository.sync() } }
    try await committed.value
    await #expect(throws: CancellationError.self) { try await sync.value?.value }
    while let state = await reader.next(), state.names != ["Manx"] {}
    #expect(repository.publisher.state == (await harness.repository().state()))
    withExtendedLifetime(hook) {}
  }

  @Test func repositoriesThatShareAFolderSeeEachOthersCommitsOnTheirStreams() async throws {
    harness.serve(.breeds("Manx"))
    let link = try Folder()
    try FileManager.default.createSymbolicLink(at: link["link"], withDestinationURL: harness.folder.url)
    let widget = BreedRepository(world: .test(cache: .directory(link["link"])))
    var reader = await widget.states().makeAsyncIterator()
    #expect(await reader.next() == .idle)
    let synced = try await harness.repository().sync()
    #expect(await reader.next() == synced)
    try await BreedCache(.directory(harness.folder.url)).removeAll()
    #expect(await reader.next() == .idle)
    withExtendedLifetime(widget) {}
  }

  @Test func twoRepositoriesOnOneCachePickUpEachOthersWrites() async throws {
    harness.serve(
      .breeds("Manx").headers(["ETag": "1"]), .status(500), .breeds("Van").headers(["ETag": "2"]), .status(304))
    let (app, widget) = (harness.repository(), harness.repository())
    try await app.sync()
    #expect(try await app.sync().error != nil)
    let written = try await widget.sync()
    #expect(await app.state() == written)
    #expect(try await app.sync().names == ["Van"])
    #expect(harness.stubs.requests.last?.header("If-None-Match") == "2")
  }

  @Test func anotherRepositorysLaterAnswerIsNotOverwritten() async throws {
    harness.serve(.breeds("Old").held(by: gate), .breeds("New"))
    async let slow = harness.repository().sync()
    try await harness.stubs.nextRequest()
    try await harness.repository().sync()
    gate.open()
    #expect(try await slow.names == ["New"])
  }
}
