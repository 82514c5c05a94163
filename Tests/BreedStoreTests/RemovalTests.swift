import TestSupport
import Testing

@Suite(.timeLimit(.minutes(2))) struct RemovalTests {
  let harness: Harness
  let gate = Stubs.Gate()
  let manx = Breed(name: "Manx", photoURL: url("https://p.invalid/manx"))

  init() throws {
    harness = try Harness()
  }

  @Test(arguments: [Stubs.Reply.status(304), .breeds("Van"), .status(500)], [false, true])
  func aSyncInFlightDuringARemovalEndsIdleAndCreatesNoFile(reply: Stubs.Reply, isFirst: Bool) async throws {
    let repository = harness.repository()
    harness.serve(.breeds("Manx").headers(["ETag": "1"]))
    if !isFirst { try await repository.sync() }
    harness.serve(reply.held(by: gate))
    async let sync = repository.sync()
    for _ in 0..<(isFirst ? 1 : 2) { try await harness.stubs.nextRequest() }
    try await BreedCache(.directory(harness.folder.url)).removeAll()
    #expect(await repository.state() == .idle)
    gate.open()
    #expect(try await sync == .idle)
    #expect(await repository.state() == .idle)
    #expect(harness.folder.names == [])
  }

  @Test func aSyncAfterARemovalDoesNotJoinTheOneBeforeIt() async throws {
    harness.serve(.breeds("Ada's").held(by: gate), .breeds("Bo's"))
    let repository = harness.repository()
    async let before = repository.sync()
    try await harness.stubs.nextRequest()
    try await repository.cache.removeAll()
    #expect(try await repository.sync().names == ["Bo's"])
    gate.open()
    #expect(try await before == .idle)
    #expect(await repository.state().names == ["Bo's"])
  }

  @Test(.runsPrograms) func aSyncDoesNotBringBackAFileThatAnotherProcessDeleted() async throws {
    harness.serve(.breeds("Manx"), .breeds("Van").held(by: gate))
    let repository = harness.repository()
    try await repository.sync()
    async let sync = repository.sync()
    for _ in 0..<2 { try await harness.stubs.nextRequest() }
    _ = try await Subprocess(#""$1" clear --cache-dir "$2""#, [Subprocess.breeds, harness.folder.url.path]).result()
    gate.open()
    #expect(try await sync == .idle)
    #expect(harness.folder.names == [])
  }

  @Test(arguments: [false, true], [false, true])
  func aPhotoInFlightDuringARemovalIsNotStored(removesAll: Bool, isRevalidation: Bool) async throws {
    let repository = harness.repository()
    harness.serve(.data(png(1)).headers(["Cache-Control": "max-age=0, stale-while-revalidate=60"]))
    if isRevalidation { _ = try await repository.photo(for: manx) }
    harness.serve(.data(png(2)).held(by: gate))
    let later = Breed(name: "Van", photoURL: url("https://p.invalid/van"))
    async let report = repository.prefetchPhotos(for: [manx, later], concurrency: 1)
    for _ in 0..<(isRevalidation ? 2 : 1) { try await harness.stubs.nextRequest() }
    _ = try await removesAll ? repository.cache.removeAll() : repository.cache.removePhotos()
    gate.open()
    #expect(try await report.failures.keys.sorted() == ["manx", "van"])
    #expect(try await repository.cache.usage().photoCount == 0)
    #expect(harness.folder.names == (isRevalidation && !removesAll ? ["breeds.sqlite"] : []))
    #expect(try await repository.photo(for: manx) == png(2))
    #expect(try await repository.cache.usage().photoCount == 1)
  }

  @Test func removingPhotosDoesNotCancelASync() async throws {
    harness.serve(.breeds("Manx").held(by: gate))
    let repository = harness.repository()
    async let sync = repository.sync()
    try await harness.stubs.nextRequest()
    try await repository.cache.removePhotos()
    gate.open()
    #expect(try await sync.names == ["Manx"])
  }
}
