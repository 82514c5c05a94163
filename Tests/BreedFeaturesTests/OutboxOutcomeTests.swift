import TestSupport
import Testing

@testable import BreedFeatures
@testable import BreedStore

/// What each way for an attempt to end does to its action. A flush makes one attempt at the first action.
@MainActor @Suite(.timeLimit(.minutes(2))) struct OutboxOutcomeTests {
  private struct OwnError: Error {}

  let stubs = Stubs()
  let clock = ManualClock()
  let repository: BreedRepository
  var writes: [String] { stubs.requests.filter { $0.method != "GET" }.map(\.text) }

  init() {
    stubs.on(.any).reply(.json("[]"))
    repository = BreedRepository(world: .test(stubs: stubs, clock: clock))
  }

  /// An outbox with the actions 1 and 2.
  @available(iOS 17, macOS 14, *) private func outbox(_ perform: (@MainActor (Int) async throws -> Void)? = nil) throws
    -> BreedLibrary.Outbox<Int>
  {
    let outbox = try BreedLibrary(repository).outbox(
      of: Int.self, named: "votes", perform: perform ?? { try await repository.send(.post, "votes", json: $0) })
    for action in [1, 2] { try outbox.add(action) }
    return outbox
  }

  @available(iOS 17, macOS 14, *) private func flush(
    _ outbox: BreedLibrary.Outbox<Int>, times: Int = 3, every wait: Duration = .seconds(60)
  ) async {
    for _ in 0..<times {
      await outbox.runner.flush()
      clock.advance(by: wait)
    }
  }

  @Test(arguments: [
    Stubs.Reply.error(.notConnectedToInternet), .error(.cannotConnectToHost), .error(.serverCertificateUntrusted),
    .status(401),
    .status(429), .status(503, headers: ["Retry-After": "5"]), .status(511),
  ])
  @available(iOS 17, macOS 14, *) func aPostThatWasTurnedAwayWaitsForAsLongAsItTakes(reply: Stubs.Reply) async throws {
    let (outage, outbox) = (stubs.on(.method("POST")).reply(reply), try outbox())
    await flush(outbox, times: 12, every: .seconds(3600))
    #expect(outbox.pending == [1, 2] && outbox.error != nil)
    outage.remove()
    await flush(outbox)
    #expect(writes.suffix(3) == ["1", "1", "2"] && outbox.failed.isEmpty && outbox.error == nil)
  }

  @Test(arguments: [false, true]) @available(iOS 17, macOS 14, *) func a404EndsOnlyADeleteThatMayHaveArrived(
    isOfProxy: Bool
  ) async throws {
    let isFirst = Locked(true)
    stubs.on(.method("DELETE")).reply { _ in
      isFirst.withLock { exchange(&$0, with: false) }
        ? .lostReply : isOfProxy ? .text("not found", status: 404) : .status(404)
    }
    let outbox = try outbox { try await repository.send(.delete, "votes/\($0)") }
    await flush(outbox)
    #expect(outbox.pending.isEmpty && outbox.failed.map(\.action) == (isOfProxy ? [1, 2] : [2]))
  }

  @Test(arguments: [false, true]) @available(iOS 17, macOS 14, *) func anActionNeverActsOnAGuestsReply(isCached: Bool)
    async throws
  {
    let token = Locked("ada")
    var options = BreedRepository.Options(baseURL: URL(string: "https://a.invalid/"))
    options.authorization = { rejected in
      if rejected != nil { token.withLock { $0 = "" } }
      return "Bearer " + token.value
    }
    let repository = BreedRepository(
      world: .test(stubs: stubs, clock: clock), feed: .off.scoped(to: "ada"), options: options)
    _ = try await repository.value([Int].self, at: "votes")
    stubs.on(.header("Authorization", "Bearer ada")).reply(isCached ? .json("[7]") : .status(401))
    let seen = Locked<[[Int]]>([])
    let outbox = try BreedLibrary(repository).outbox(of: Int.self, named: "votes") { _ in
      let votes = try await repository.value([Int].self, at: "votes", maxAge: isCached ? .seconds(3600) : nil)
      seen.withLock { $0.append(votes) }
    }
    try outbox.add(1)
    await flush(outbox)
    #expect(seen.value == (isCached ? [[7]] : []) && outbox.pending == (isCached ? [] : [1]))
  }

  @Test(arguments: [
    (Stubs.Reply.status(403), BreedError.Reason.unauthorized), (.status(409), .unexpectedStatus),
    (.redirect(to: "/a/", status: 301), .badRedirect), (.error(.networkConnectionLost), .unconfirmed),
    (.error(.timedOut), .unconfirmed), (.status(500), .unconfirmed), (.status(522), .unconfirmed),
    (.status(503), .unconfirmed), (.text("<html>"), .unconfirmed), (.json(#"{"success": false}"#), .unexpectedStatus),
  ])
  @available(iOS 17, macOS 14, *) func aPostThatIsRefusedOrMayHaveArrivedFailsAloneUntilItIsRetried(
    reply: Stubs.Reply, reason: BreedError.Reason
  ) async throws {
    stubs.on(.method("POST")).reply(reply, .status(201))
    let outbox = try outbox()
    await flush(outbox)
    #expect(writes == ["1", "2"] && outbox.failed.map(\.error.reason) == [reason])
    try outbox.retry(try outbox.failed.at(0).id)
    await flush(outbox)
    #expect(writes == ["1", "2", "1"] && outbox.failed.isEmpty)
  }

  @Test(arguments: [(9, 3600, false), (30, 60, false), (10, 400, true)], [BreedRepository.Method.put, .post])
  @available(iOS 17, macOS 14, *)
  func anEndpointThatAlwaysFailsCostsItsActionAfterTenTimesAndAnHour(
    run: (times: Int, seconds: Int, fails: Bool), method: BreedRepository.Method
  ) async throws {
    stubs.on(.path("/votes/1")).reply(.status(500))
    let outbox = try outbox { try await repository.send(method, "votes/\($0)") }
    await flush(outbox, times: run.times, every: .seconds(run.seconds))
    #expect(outbox.failed.map(\.action) == (run.fails ? [1] : []) && outbox.pending == (run.fails ? [] : [1, 2]))
    #expect(outbox.failed.allSatisfy { $0.error.reason == (method == .put ? .serverError : .unconfirmed) })
  }

  @Test @available(iOS 17, macOS 14, *) func anOutageOfAnyLengthCostsOneAction() async throws {
    let (outage, outbox) = (stubs.on(.any).reply(.status(522)), try outbox())
    await flush(outbox, times: 40, every: .seconds(3600))
    outage.remove()
    await flush(outbox)
    #expect(writes == ["1", "2"] && outbox.failed.map(\.action) == [1])
  }

  @Test(arguments: [("votes", true), ("other", false)]) @available(iOS 17, macOS 14, *)
  func aPostIsRepeatedOnlyAfterAReadThatCouldShowIt(path: String, isRepeated: Bool) async throws {
    stubs.on(.method("POST")).reply(.error(.networkConnectionLost), .status(201))
    let outbox = try outbox { vote in
      _ = try await repository.value([Int].self, at: "\(path)", maxAge: .seconds(3600))
      try await repository.send(.post, "votes", json: vote)
    }
    await flush(outbox, times: 1)
    // A screen reloads the list, so the cache is fresh again. That is not the action's own read.
    _ = try await repository.value([Int].self, at: "votes")
    let count = stubs.requests.count
    await flush(outbox)
    #expect(writes == (isRepeated ? ["1", "1", "2"] : ["1", "2"]))
    #expect(try stubs.requests.at(count).method == "GET")
  }

  @Test(arguments: [true, false]) @available(iOS 17, macOS 14, *)
  func aPostIsRepeatedWithTheSameKeyAndWaitsWhileItIsStillRunning(isSame: Bool) async throws {
    stubs.on(.jsonBody("1")).reply(.error(.timedOut), .status(409), .status(201))
    let outbox = try outbox {
      try await repository.send(.post, "votes", headers: ["Idempotency-Key": isSame ? "k\($0)" : "\(UUID())"], json: $0)
    }
    await flush(outbox)
    #expect(writes == (isSame ? ["1", "1", "1", "2"] : ["1", "2"]) && outbox.failed.count == (isSame ? 0 : 1))
  }

  @Test @available(iOS 17, macOS 14, *) func aPostThatSucceededBeforeItsActionFailedIsNotRepeated() async throws {
    stubs.on(.put("/total")).reply(.error(.notConnectedToInternet), .status(204))
    let outbox = try outbox { vote in
      try await repository.send(.post, "votes", json: vote)
      try await repository.send(.put, "total", json: 0)
    }
    await flush(outbox)
    #expect(writes == ["1", "0", "2", "0"] && outbox.failed.map(\.error.reason) == [.unconfirmed])
  }

  @Test @available(iOS 17, macOS 14, *) func aReadThatFailsInsideAnActionThrows() async throws {
    _ = try await repository.value([Int].self, at: "votes")
    stubs.on(.any).reply(.error(.cannotConnectToHost))
    let outbox = try outbox { _ in _ = try await repository.value([Int].self, at: "votes") }
    await flush(outbox)
    #expect(outbox.pending == [1, 2])
  }

  @Test @available(iOS 17, macOS 14, *) func anErrorOfTheAppFailsItsActionAndOneOfItsLoginDoesNot() async throws {
    let other = BreedRepository(world: .test(), options: .init(authorization: { _ in throw OwnError() }))
    let outbox = try outbox { if $0 == 1 { throw OwnError() } else { try await other.send(.post, "votes") } }
    await flush(outbox)
    #expect(outbox.pending == [2] && outbox.failed.map { $0.error.underlyingError is OwnError } == [true])
    try outbox.discard(try outbox.failed.at(0).id)
    #expect(outbox.failed.isEmpty && outbox.pending == [2])
  }

  @Test @available(iOS 17, macOS 14, *) func aSenderThatHasLostItsClaimSendsNothing() async throws {
    let (hasBegun, mayGoOn) = (Promise<Void>(), Promise<Void>())
    let slow = try outbox { vote in
      hasBegun.resolve(.success(()))
      try await mayGoOn.value
      try await repository.send(.post, "votes", json: -vote)
    }
    let first = Task { await slow.runner.flush() }
    try await hasBegun.value
    try slow.runner.sender.queue.edit(requiresSignIn: false) { $0.header.claim($0.header.inFlight, for: UUID()) }
    mayGoOn.resolve(.success(()))
    await first.value
    #expect(writes == [] && slow.pending == [1, 2])
  }

  @Test(arguments: [BreedRepository.Method.post, .put])
  @available(iOS 17, macOS 14, *) func aWriteThatHasTimedOutGetsAMinuteToTakeEffect(method: BreedRepository.Method)
    async throws
  {
    stubs.on(.method(method.rawValue)).reply(.status(504), .status(204))
    let outbox = try outbox {
      try await repository.send(.get, "votes")
      try await repository.send(method, "votes", json: $0)
    }
    await flush(outbox, times: 3, every: .seconds(20))
    #expect(writes == (method == .put ? ["1", "1"] : ["1"]))
    await flush(outbox, times: 1)
    #expect(writes == ["1", "1", "2"] && outbox.failed.isEmpty)
  }

  @Test(arguments: ["/login", "/votes/7", "/dashboard"])
  @available(iOS 17, macOS 14, *) func aSeeOtherThatCannotBeFollowedCountsOnlyNearItsWrite(target: String) async throws
  {
    stubs.on(.post("/votes")).reply(.redirect(to: target, status: 303), .status(204))
    stubs.on(.get(target)).reply(target == "/dashboard" ? .status(406) : .error(.networkConnectionLost))
    let outbox = try outbox()
    await flush(outbox)
    #expect(writes == ["1", "2"] && outbox.failed.map(\.error.reason) == (target == "/votes/7" ? [] : [.unconfirmed]))
  }

  @Test @available(iOS 17, macOS 14, *) func aSecondWriteWithAnotherKeyIsSentAfterTheFirstIsRepeated() async throws {
    stubs.on(.post("/votes")).reply(.status(204), .error(.notConnectedToInternet), .status(204))
    let outbox = try outbox { action in
      for part in ["a", "b"] {
        try await repository.send(.post, "votes", headers: ["Idempotency-Key": "\(action)\(part)"], json: action)
      }
    }
    await flush(outbox)
    #expect(outbox.pending.isEmpty && outbox.failed.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func anActionWaitsForTheUnsettledWriteOfTheOneThatItReplaces() async throws {
    stubs.on(.post("/votes")).reply(.status(524), .status(204))
    let outbox = try BreedLibrary(repository).outbox(of: Int.self, named: "votes") {
      try await repository.send(.post, "votes", json: $0)
    }
    for vote in [1, -1] {
      try outbox.add(vote, replacing: "cat")
      await flush(outbox, times: 1, every: .seconds(30))
    }
    #expect(writes == ["1"])
    await flush(outbox, times: 1)
    #expect(writes == ["1", "-1"] && outbox.failed.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aWriteThatWasCancelledSettlesAlsoForAnotherLibrary() async throws {
    let gate = Stubs.Gate()
    stubs.on(.post("/votes")).reply(Stubs.Reply.status(204).held(by: gate), .status(204))
    let perform: @MainActor (Int) async throws -> Void = {
      try await repository.send(.get, "votes")
      try await repository.send(.post, "votes", json: $0)
    }
    let first = try outbox(perform)
    let screen = Task { await first.runner.flush() }
    try await eventually { writes == ["1"] }
    screen.cancel()
    await screen.value
    let second = try BreedLibrary(repository).outbox(of: Int.self, named: "votes", perform: perform)
    await flush(second, times: 1)
    #expect(writes == ["1"])
    await flush(second, times: 1)
    #expect(writes == ["1", "1", "2"])
  }

  @Test @available(iOS 17, macOS 14, *) func aReplyThatACacheMadeBeforeAWriteAllowsNoRepeat() async throws {
    stubs.on(.post("/votes")).reply(.error(.networkConnectionLost), .status(204))
    let cache = stubs.on(.get("/votes")).reply(Stubs.Reply.json("[]").headers(["Age": "600"]))
    let outbox = try outbox {
      _ = try await repository.value([Int].self, at: "votes")
      try await repository.send(.post, "votes", json: $0)
    }
    await flush(outbox)
    #expect(writes == ["1"])
    cache.remove()
    await flush(outbox)
    #expect(writes == ["1", "1", "2"])
  }

  @Test @available(iOS 17, macOS 14, *) func anActionThatNoSuccessEndsFails() async throws {
    let (outbox, count) = (try outbox(), Locked(0))
    let sender = QueueSender(outbox.runner.sender.queue, clock: repository.clock, cache: repository.downloader.cache) {
      _, _ in
      count.withLock { $0 += 1 }
      return { _, _ in }
    } tidy: { _, _ in
    }
    _ = try await sender.sendAll(isFlush: true)
    await flush(outbox)
    #expect(count.value == 40 && outbox.failed.map(\.error.reason) == [.notSaved, .notSaved])
  }

  @Test @available(iOS 17, macOS 14, *) func aRetryAfterALaterRefusalDoesNotRepeatAPostUnasked() async throws {
    let refusal = stubs.on(.method("PATCH")).reply(.status(409))
    let outbox = try outbox { vote in
      try await repository.send(.post, "votes", json: vote)
      if vote == 1 { try await repository.send(.patch, "cats/7", json: 0) }
    }
    await flush(outbox)
    refusal.remove()
    try outbox.retryFailed()
    await flush(outbox)
    #expect(writes == ["1", "0", "2"] && outbox.failed.map(\.error.reason) == [.unconfirmed])
    try outbox.retryFailed()
    await flush(outbox)
    #expect(writes == ["1", "0", "2", "1", "0"] && outbox.failed.isEmpty)
  }
}
