import TestSupport
import Testing

@Suite(.timeLimit(.minutes(2))) struct RetryTests {
  let harness: Harness

  init() throws {
    harness = try Harness()
  }

  /// The deadline is always the other sleeper.
  private func nextWait() async throws -> Duration { try await harness.clock.advanceToNextSleeper(of: 2) }

  @Test(
    arguments: [408, 429, 500, 502, 503, 504].map { Stubs.Reply.status($0) } + [
      .error(.networkConnectionLost), .error(.timedOut),
    ])
  func whatMayPassIsTriedThreeTimesWithGrowingWaits(reply: Stubs.Reply) async throws {
    harness.serve(reply)
    async let state = harness.repository(options: .init()).sync()
    #expect((.milliseconds(250) ... .milliseconds(500)).contains(try await nextWait()))
    #expect((.milliseconds(500) ... .seconds(1)).contains(try await nextWait()))
    #expect(try await state.error?.isRetryable == true)
    #expect(harness.stubs.requests.count == 3)
  }

  @Test(
    arguments: [400, 401, 404, 501].map { Stubs.Reply.status($0) } + [
      .text("{"), .error(.serverCertificateUntrusted), .error(.notConnectedToInternet),
    ])
  func anythingElseFailsAtOnce(reply: Stubs.Reply) async throws {
    harness.serve(reply)
    #expect(try await harness.repository(options: .init()).sync().error != nil)
    #expect(harness.stubs.requests.count == 1)
  }

  @Test func aPolicyCanBeChangedAndItsWaitsAreJitteredAndCapped() async throws {
    harness.stubs.on(.any).reply(Array(repeating: .status(503), count: 6) + [.breeds("Manx")])
    let policy = RetryPolicy(attempts: 7, initialDelay: .seconds(2), maximumDelay: .seconds(2))
    async let state = harness.repository(options: .init(retry: policy)).sync()
    var waits: Set<Duration> = []
    for _ in 0..<6 { waits.insert(try await nextWait()) }
    #expect(waits.count > 1)
    #expect(waits.allSatisfy { $0 >= .seconds(1) && $0 <= .seconds(2) })
    #expect(try await state.names == ["Manx"])
  }

  @Test(arguments: [
    ["Retry-After": "7"], ["Retry-After": "Thu, 01 Jan 2026 00:00:07 GMT"],
    ["Retry-After": "Thursday, 01-Jan-26 00:00:07 GMT"],
    ["Retry-After": "Thu Jan  1 00:00:07 2026"], ["Retry-After-Seconds": "7"],
    ["Retry-After": "Sat, 01 Jan 2000 00:00:07 GMT", "Date": "Sat, 01 Jan 2000 00:00:00 GMT"],
  ])
  func retryAfterIsHonoured(headers: [String: String]) async throws {
    harness.serve(.status(429, headers: headers), .breeds("Manx"))
    async let state = harness.repository(options: .init()).sync()
    #expect(try await nextWait() == .seconds(7))
    #expect(try await state.names == ["Manx"])
  }

  @Test(arguments: ["soon", "-5", "nan", "Sat, 01 Jan 2000 00:00:00 GMT"])
  func anUnusableRetryAfterFallsBackToTheBackOff(value: String) async throws {
    harness.serve(.status(503, headers: ["Retry-After": value, "Retry-After-Seconds": "9"]), .breeds("Manx"))
    async let state = harness.repository(options: .init()).sync()
    #expect(try await nextWait() <= .milliseconds(500))
    #expect(try await state.names == ["Manx"])
  }

  @Test(arguments: [("3600", "1 hour"), ("1e400", "days")])
  func aWaitPastTheDeadlineFailsAtOnceAndSaysWhenToComeBack(value: String, words: String) async throws {
    harness.serve(.status(429, headers: ["Retry-After": value]))
    let error = try #require(try await harness.repository(options: .init()).sync().error)
    #expect(error.httpStatus == 429)
    #expect(error.retryAfter ?? .zero >= .seconds(3600))
    #expect(error.message.contains(words))
    #expect(harness.stubs.requests.count == 1)
  }

  @Test func oneDeadlineCoversEveryAttempt() async throws {
    harness.serve(.status(503, headers: ["Retry-After": "20"]), .never)
    async let state = harness.repository(options: .init()).sync()
    #expect(try await nextWait() == .seconds(20))
    #expect(try await nextWait() == .seconds(10))
    #expect(try await state.error?.code == .timeout)
  }

  @Test func cancellationEndsAWait() async throws {
    harness.serve(.status(503))
    let repository = harness.repository(options: .init())
    let task = Task { try await repository.sync() }
    try await harness.clock.waitForSleepers(2)
    task.cancel()
    await #expect(throws: CancellationError.self) { try await task.value }
    #expect(await repository.state() == .idle)
  }

  @Test(arguments: [
    (URLError.Code.notConnectedToInternet, BreedError.Reason.offline), (.dataNotAllowed, .cellularDenied),
    (.cannotFindHost, .hostNotFound), (.cannotConnectToHost, .cannotConnect), (.networkConnectionLost, .connectionLost),
    (.serverCertificateHasBadDate, .insecureConnection), (.timedOut, .timedOut), (.zeroByteResource, .other),
  ])
  func aSessionsErrorHasAReason(code: URLError.Code, reason: BreedError.Reason) async throws {
    harness.serve(.error(code))
    #expect(try await harness.repository().sync().error?.reason == reason)
  }
}
