import TestSupport
import Testing

@testable import BreedStore

@Suite(.timeLimit(.minutes(2))) struct RateLimitTests {
  static let busy = Answer(status: 429, headers: ["Retry-After": "60"])

  @Test(arguments: Wire.kinds)
  func nothingButAPlainSyncIsSentUntilRetryAfterHasPassed(kind: String) async throws {
    let wire = try Wire(kind) {
      $0.target == "/old" ? Answer(headers: ["Cache-Control": "no-cache"], body: png()) : Self.busy
    }
    let repository = wire.repository()
    _ = try await repository.photo(at: wire["/old"])
    let breeds = (0..<67).map { Breed(name: "\($0)", photoURL: wire["/\($0)"]) }
    let report = try await repository.prefetchPhotos(for: breeds, concurrency: 1)
    #expect(report.failures.values.map(\.reason) == Array(repeating: .rateLimited, count: 67))
    wire.clock.advance(by: .seconds(59))
    #expect(try await repository.sync(ifOlderThan: .zero).error?.retryAfter == .seconds(1))
    #expect(try await repository.photo(at: wire["/old"]) == png())
    #expect(wire.requests.map(\.target) == ["/old", "/0"])

    wire.clock.advance(by: .seconds(1))
    for _ in 0..<5 { #expect(try await repository.sync(ifOlderThan: .zero).error?.reason == .rateLimited) }
    #expect(wire.requests.count == 3)
    #expect(try await repository.sync().error?.httpStatus == 429)
    #expect(wire.requests.count == 4)
  }

  @Test func aLimitHoldsOnlyForTheOriginThatSetItAndIsNotWaitedOut() async throws {
    let harness = try Harness()
    harness.serve(.data(png()))
    harness.stubs.on(.host("test.breeds.invalid")).reply(.status(503, headers: ["Retry-After": "5"]))
    harness.stubs.on(.path("/moved")).reply(.redirect(to: URLSet.test.standard.absoluteString))
    let repository = harness.repository(options: .init())
    for _ in 0..<2 { _ = try? await repository.photo(at: url("https://p.invalid/moved")) }
    #expect(try await repository.sync(ifOlderThan: .zero).error?.reason == .rateLimited)
    #expect(try await repository.photo(at: url("https://p.invalid/other")) == png())
    #expect(harness.stubs.requests.map(\.url.path) == ["/moved", "/breeds.json", "/moved", "/other"])
  }

  @Test func aReloadDuringASyncSendsItsOwnRequest() async throws {
    let (harness, gate) = (try Harness(), Stubs.Gate())
    harness.serve(.breeds("Manx").headers(["ETag": "1"]), .status(304).held(by: gate), .breeds("Van"))
    let repository = harness.repository()
    try await repository.sync()
    let sync = await repository.start(1) { try await $0.sync() }
    let reload = await repository.start(1) { try await $0.reload() }
    gate.open()
    #expect(try await sync[0].value.names == ["Manx"])
    #expect(try await reload[0].value.names == ["Van"])
    #expect(harness.stubs.requests.map { $0.header("If-None-Match") } == [nil, "1", nil])
  }

  @Test(arguments: [false, true]) func aSuccessEndsAPauseUnlessItWasRequestedBefore(isRequestedBefore: Bool)
    async throws
  {
    let (harness, gate) = (try Harness(), Stubs.Gate())
    harness.serve(.status(429, headers: ["Retry-After": "60"]), .data(png()))
    harness.stubs.on(.path("/breeds.json")).reply(.breeds("Manx").held(by: gate))
    let (repository, photo) = (harness.repository(), url("https://test.breeds.invalid/a.png"))
    let early = isRequestedBefore ? Task { try await repository.sync() } : nil
    if isRequestedBefore { try await harness.stubs.nextRequest() }
    _ = try? await repository.photo(at: photo)
    gate.open()
    #expect(try await (early ?? Task { try await repository.sync() }).value.names == ["Manx"])
    #expect((try? await repository.photo(at: photo)) == (isRequestedBefore ? nil : png()))
  }
}
