import TestSupport
import Testing

@testable import BreedStore

private func cat(_ name: String) -> Breed { Breed(name: name, photoURL: url("https://p.invalid/\(name)")) }

@Suite(.timeLimit(.minutes(2))) struct PhotoTests {
  let bench: Bench
  let manx = cat("manx")

  init() throws {
    bench = try Bench()
  }

  @Test(arguments: [
    ([:], 86_400), (["Cache-Control": "public, max-age=100", "Age": "40"], 60),
    (["Expires": "Thu, 01 Jan 2026 00:00:30 GMT"], 30),
    (["Expires": "Thu, 01 Jan 2026 00:00:30 GMT", "Age": "10, 99"], 20),
    (["Expires": "Sunday, 01-Jan-70 00:00:30 GMT", "Date": "Wed, 01 Jan 2070 00:00:00 GMT"], 30),
    (["Cache-Control": "max-age=\"7\", max-age=9, no-cache=\"x\"", "Expires": "0"], 7),
  ])
  func aPhotoIsCachedUntilItIsStaleAndThenRevalidated(headers: [String: String], lifetime: Int) async throws {
    bench.serve(.data(png()).headers(headers).headers(["ETag": "1"]), .status(304))
    for (step, requests) in [(0, 1), (lifetime - 1, 1), (1, 2)] {
      bench.clock.advance(by: .seconds(step))
      #expect(try await bench.repository(.standard.withAPIKey("k")).photo(for: manx) == png())
      #expect(bench.stubs.requests.count == requests)
    }
    #expect(bench.stubs.requests.map { $0.header("If-None-Match") } == [nil, "1"])
    #expect(bench.stubs.requests.allSatisfy { $0.header("x-api-key") == nil })
  }

  @Test(arguments: [Stubs.Reply.error(.notConnectedToInternet), .status(503), .text("<html>Sign in")])
  func aStalePhotoIsServedWhenRevalidationFails(reply: Stubs.Reply) async throws {
    bench.serve(.data(png(1)).headers(["Cache-Control": "no-cache"]), reply, .data(png(2)))
    for mark: UInt8 in [1, 1, 2] { #expect(try await bench.repository().photo(for: manx) == png(mark)) }
  }

  @Test(arguments: [Stubs.Reply.status(404), .data(png(2)).headers(["Cache-Control": "no-store"])])
  func aPhotoThatIsWithdrawnLeavesTheCache(reply: Stubs.Reply) async throws {
    bench.serve(.data(png(1)).headers(["Cache-Control": "max-age=0"]), reply, .error(.notConnectedToInternet))
    for _ in 0..<2 { _ = try? await bench.repository().photo(for: manx) }
    await #expect(throws: BreedError.self) { try await bench.repository().photo(for: manx) }
  }

  @Test(arguments: [
    (Stubs.Reply.data(png(), status: 500), BreedError.Code?.some(.httpStatus)),
    (.data(Data("<html>".utf8), contentType: "image/png"), .noPhoto),
    (.status(200), .noPhoto), (.data(png(size: 20 << 20 + 1)), .tooLarge),
    (.data(png()).headers(["Cache-Control": "No-Store"]), nil),
    (.data(png()).failing(afterBytes: 50), .transport),
  ])
  func whatIsNoStorablePhotoIsNeverCached(reply: Stubs.Reply, code: BreedError.Code?) async throws {
    bench.serve(reply)
    let result = await Task { try await bench.repository().photo(for: manx) }.result
    #expect(result.failureCode == code)
    #expect(bench.folder.names.isEmpty)
  }

  @Test(arguments: [Breed(name: "None"), Breed(name: "File", photoURL: URL(fileURLWithPath: "/etc/hosts"))])
  func aBreedWithNoWebLinkHasNoPhoto(breed: Breed) async {
    await #expect(throws: BreedError.self) { try await bench.repository().photo(for: breed) }
    #expect(bench.stubs.requests.isEmpty)
  }

  @Test func theLeastRecentlyUsedGoesFirst() async throws {
    bench.serve(.data(png(size: 100)))
    bench.stubs.on(.path("/huge")).reply(.data(png(size: 301)))
    let repository = bench.repository(options: .init(photoCacheLimit: 300))
    for name in ["a", "b", "c", "a", "d", "huge", "a", "c", "d", "b", "huge"] {
      _ = try await repository.photo(for: cat(name))
    }
    #expect(bench.stubs.requests.map(\.url.lastPathComponent) == ["a", "b", "c", "d", "huge", "b", "huge"])
    #expect(try bench.database().rows("SELECT sum(length(bytes)) FROM reply_body") { $0.integer(0) } == [300])
  }

  @Test func concurrentRequestsShareOneAndSurviveACancellation() async throws {
    let gate = Stubs.Gate()
    bench.serve(.data(png()).headers(["Cache-Control": "no-store"]).held(by: gate))
    let repository = bench.repository()
    let link = url("https://p.invalid/manx")
    let (photo, request) = (
      repository.photos.resource(for: repository.photos.source(at: link)), repository.backend.photoRequest(for: link)
    )
    let tasks = await repository.json.downloader.start(20) {
      try await $0.download(photo, with: request) { _ in }.reply.body
    }
    tasks[0].cancel()
    await #expect(throws: CancellationError.self) { try await tasks[0].value }
    gate.open()
    for task in tasks.dropFirst() { #expect(try await task.value == png()) }
    #expect(bench.stubs.requests.count == 1)
  }

  @Test func prefetchIsBoundedReportsProgressAndOutlivesABadPhoto() async throws {
    bench.serve(.data(png()).delayed(by: .seconds(1)))
    bench.stubs.on(.path("/3")).reply(.status(404).delayed(by: .seconds(1)))
    let (breeds, steps) = ((0..<6).map { cat("\($0)") } + [Breed(name: "None")], Locked<[Int]>([]))
    async let result = bench.repository().prefetchPhotos(for: breeds, concurrency: 2) { step in
      steps.withLock { $0.append(step.completed) }
    }
    for wave in 1...3 {
      for _ in 0..<2 { try await bench.stubs.nextRequest() }
      #expect(bench.stubs.requests.count == wave * 2)
      bench.clock.advance(by: .seconds(1))
    }
    #expect(try await result.total == 6)
    #expect(try await result.failures.mapValues(\.httpStatus) == ["3": 404])
    #expect(steps.value == Array(0...6))
  }

  @Test func aCacheThatCannotBeWrittenCostsOnlyTheCaching() async throws {
    bench.serve(.data(png()))
    try bench.database().execute("PRAGMA user_version = 99")
    #expect(try await bench.repository().photo(for: manx) == png())
    #expect(try await bench.repository().prefetchPhotos(for: [manx]).failures["manx"]?.code == .storage)
  }

  @Test(arguments: [
    ["Cache-Control": "max-age=99", "Vary": "Accept, *"], ["Expires": "Friday, 31-Dec-99 23:59:59 GMT"],
    ["Cache-Control": "max-age=-1"], ["Cache-Control": "max-age=9", "Age": "99999999999999999999999"],
  ])
  func aPhotoThatIsBornStaleIsAskedForAgain(headers: [String: String]) async throws {
    bench.serve(.data(png(1)).headers(headers), .data(png(2)))
    for mark: UInt8 in [1, 2] { #expect(try await bench.repository().photo(for: manx) == png(mark)) }
  }

  @Test(arguments: [("max-age=0", 1), ("max-age=0, stale-while-revalidate=60", 0)])
  func aStalePhotoWaitsASecondAtMostAndIsRenewedInTheBackground(rule: String, seconds: Int) async throws {
    let gate = Stubs.Gate()
    bench.serve(.data(png(1)).headers(["Cache-Control": rule]), .data(png(2)).held(by: gate))
    let repository = bench.repository()
    _ = try await repository.photo(for: manx)
    async let stale = repository.photo(for: manx)
    for _ in 0..<2 { try await bench.stubs.nextRequest() }
    bench.clock.advance(by: .seconds(seconds))
    #expect(try await stale == png(1))
    gate.open()
    try await eventually { await repository.cachedPhoto(for: manx) == png(2) }
    #expect(bench.stubs.requests.count == 2)
  }

  @Test func theCacheAloneIsReadWithNoRequest() async throws {
    bench.serve(.data(png()).headers(["Cache-Control": "no-cache"]))
    #expect(await bench.repository().cachedPhoto(for: manx) == nil)
    #expect(try await bench.repository().photo(at: url("https://p.invalid/manx")) == png())
    #expect(await bench.repository().cachedPhoto(for: manx) == png())
    #expect(bench.stubs.requests.count == 1)
  }

  @Test(arguments: [
    ("<svg xmlns='x'/>", true),
    ("\u{FEFF}<?xml version='1.0'?>\n<!-- a > b -->\n<!DOCTYPE svg [<!ENTITY a 'b'>]>\n<svg>", true),
    ("<!DOCTYPE html><html><svg></svg>", false), ("<?xml version='1.0'?><Error/>", false), ("<svgs>", false),
  ])
  func anSVGIsAnImageAndAPageThatHoldsOneIsNot(text: String, isImage: Bool) {
    #expect(ImageFormat.isImage(Data(text.utf8)) == isImage)
  }

  @Test func spaceThatPhotosGiveUpGoesBackToTheDisk() async throws {
    bench.serve(.breeds("Manx"), .data(png(size: 1 << 20)))
    let repository = bench.repository()
    try await repository.sync()
    try await repository.prefetchPhotos(for: (0..<5).map { cat("\($0)") })
    let cache = BreedCache(.directory(bench.folder.url))
    #expect(try await cache.usage().photoBytes == 5 << 20)
    _ = try await bench.repository(options: .init(photoCacheLimit: 1 << 20)).photo(for: cat("2"))
    let lowered = try await cache.usage()
    #expect(lowered.photoCount == 1)
    #expect(lowered.bytesOnDisk < 3 << 19)
    #expect(try await cache.removePhotos() >= 1 << 20)
    #expect(try Data(contentsOf: bench.file).count < 1 << 18)
    #expect(await bench.repository().state().names == ["Manx"])
  }

  @Test func readingWritesNothingAndA304RewritesNoBody() async throws {
    bench.serve(.data(png(size: 1 << 20)).headers(["ETag": "1"]))
    let repository = bench.repository()
    for name in ["a", "b"] { _ = try await repository.photo(for: cat(name)) }
    let before = try Data(contentsOf: bench.file)
    for name in ["a", "b", "a"] {
      _ = try await bench.repository().photo(for: cat(name))
      _ = await repository.cachedPhoto(for: cat(name))
    }
    #expect(try Data(contentsOf: bench.file) == before)

    try bench.database().execute("CREATE TRIGGER t BEFORE INSERT ON reply_body BEGIN SELECT raise(ABORT, 'no'); END")
    bench.serve(.status(304))
    bench.clock.advance(by: .seconds(86_400))
    for _ in 0..<2 { #expect(try await repository.prefetchPhotos(for: [cat("a")]).failures == [:]) }
    #expect(bench.stubs.requests.count == 3)
  }

  @Test func aPhotoTooLargeToKeepIsShownAndIsAmongAPrefetchsFailures() async throws {
    bench.serve(.data(png(size: 301)))
    let repository = bench.repository(options: .init(photoCacheLimit: 300))
    #expect(try await repository.photo(for: manx).count == 301)
    #expect(try await repository.prefetchPhotos(for: [manx]).failures.mapValues(\.reason) == ["manx": .tooLarge])
  }

  @Test func aKeyThatAPhotosLinkRepeatsReachesNoEventErrorOrRow() async throws {
    bench.serve(.json(#"{"message": "no s3cr3t-value"}"#, status: 403), .data(png()))
    let lines = Locked<[String]>([])
    var options = BreedRepository.Options()
    options.onEvent = { event in lines.withLock { $0.append("\(event) \(event.url?.absoluteString ?? "")") } }
    let repository = bench.repository(.standard.withAPIKey("s3cr3t-value"), options: options)
    let link = url("https://p.invalid/s3cr3t-value/a?t=s3cr3t-value")
    let error = await #expect(throws: BreedError.self) { try await repository.photo(at: link) }
    #expect(try await repository.photo(at: link) == png())
    #expect(lines.value.count == 4)
    #expect(lines.value.filter { $0.contains("s3cr3t") } == [])
    #expect(error?.message.hasSuffix("\"no REDACTED\".") == true)
    #expect(try !bench.cacheContains("s3cr3t"))
  }
}

extension Result {
  fileprivate var failureCode: BreedError.Code? {
    if case .failure(let error) = self { (error as? BreedError)?.code } else { nil }
  }
}
