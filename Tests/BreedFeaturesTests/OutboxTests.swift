import TestSupport
import Testing

@testable import BreedFeatures
@testable import BreedStore

@available(iOS 17, macOS 14, *)
extension Screen {
  fileprivate var file: URL { folder["mine/outbox.json"] }
  fileprivate var posts: [String] { stubs.requests.filter { $0.method == "POST" }.map(\.url.lastPathComponent) }

  /// An outbox whose actions are paths to POST to.
  fileprivate func outbox() throws -> BreedLibrary.Outbox<String> {
    try library.outbox(of: String.self, file: file) { try await library.repository.send(.post, .init(verbatim: $0)) }
  }

  /// What a new launch finds.
  fileprivate func reopenedOutbox() throws -> BreedLibrary.Outbox<String> {
    try BreedLibrary(BreedRepository(world: .test(), feed: .standard.scoped(to: "ada"))).outbox(
      of: String.self, file: file
    ) { _ in }
  }
}

@MainActor @Suite(.timeLimit(.minutes(2))) struct OutboxTests {
  let gate = Stubs.Gate()

  @Test(arguments: [
    Stubs.Reply.error(.notConnectedToInternet), .status(503, headers: ["Retry-After": "1"]), .status(401),
  ])
  @available(iOS 17, macOS 14, *)
  func aTransientFailureKeepsTheActionAtTheFront(failure: Stubs.Reply) async throws {
    let screen = try Screen()
    screen.stubs.on(.method("POST")).reply(failure, .status(201))
    let outbox = try screen.outbox()
    for action in ["a", "b"] { try outbox.add(action) }
    let root = Task { await outbox.run() }
    try await eventually { outbox.error != nil }
    #expect(try [outbox.pending, screen.reopenedOutbox().pending] == [["a", "b"], ["a", "b"]])
    if outbox.error?.isRetryable == true {
      screen.clock.advance(by: .seconds(1))
    } else {
      await screen.library.refreshIfStale()
    }
    try await eventually { outbox.pending.isEmpty }
    #expect(screen.posts == ["a", "a", "b"])
    #expect(try outbox.error == nil && screen.reopenedOutbox().pending.isEmpty)
    root.cancel()
  }

  @Test(arguments: [false, true]) @available(iOS 17, macOS 14, *)
  func anyOtherFailureIsSetAsideUntilItIsRetriedOrDiscarded(retries: Bool) async throws {
    let screen = try Screen()
    screen.stubs.on(.method("POST")).reply(.text("NO", status: 400), .status(201))
    let outbox = try screen.outbox()
    let root = Task { await outbox.run() }
    for action in ["a", "b"] { try outbox.add(action) }
    try await eventually { outbox.pending.isEmpty }
    for failed in [outbox.failed, try screen.reopenedOutbox().failed] {
      #expect(failed.map { [$0.action, $0.error.body?.text] } == [["a", "NO"]])
    }
    try retries ? outbox.retryFailed() : outbox.discardFailed()
    try await eventually { outbox.pending.isEmpty }
    #expect(outbox.failed.isEmpty)
    #expect(screen.posts == (retries ? ["a", "b", "a"] : ["a", "b"]))
    root.cancel()
  }

  @Test @available(iOS 17, macOS 14, *) func replacingDropsAWaitingActionButNotTheOneInFlight() async throws {
    let screen = try Screen()
    screen.stubs.on(.method("POST")).reply(.status(201).held(by: gate))
    let outbox = try screen.outbox()
    let root = Task { await outbox.run() }
    try outbox.add("first", replacing: "k")
    try await screen.stubs.nextRequest()
    for (action, key) in [("second", "k"), ("plain", nil), ("plain", nil), ("third", "k")] {
      try outbox.add(action, replacing: key)
    }
    await screen.library.refresh()
    #expect(outbox.pending == ["first", "plain", "plain", "third"])
    gate.open()
    try await eventually { outbox.pending.isEmpty }
    #expect(screen.posts == ["first", "plain", "plain", "third"])
    root.cancel()
  }

  @Test @available(iOS 17, macOS 14, *) func anActionStaysPendingUntilTheDataThatItChangedIsShown() async throws {
    let screen = try Screen()
    screen.stubs.on(.method("POST")).reply(.status(201))
    screen.stubs.on(.get("/hearts")).reply(.json("0"), .status(429, headers: ["Retry-After": "60"]), .json("1"))
    let (outbox, hearts) = (try screen.outbox(), screen.library.value(Int.self, at: "hearts"))
    let views = [Task { await outbox.run() }, Task { await hearts.run() }]
    try await eventually { hearts.value == 0 }
    try outbox.add("hearts")
    try await eventually { try hearts.error != nil && screen.reopenedOutbox().pending.isEmpty }
    #expect(outbox.pending == ["hearts"])
    screen.clock.advance(by: .seconds(60))
    try await eventually { outbox.pending.isEmpty }
    #expect(hearts.value == 1)
    for view in views { view.cancel() }
  }

  @Test @available(iOS 17, macOS 14, *) func aRetryThatNeedsNoWriteAlsoWaitsForTheData() async throws {
    let screen = try Screen()
    screen.stubs.on(.method("POST")).reply(.error(.networkConnectionLost))
    screen.stubs.on(.get("/hearts")).reply(.json("0"), .status(429, headers: ["Retry-After": "60"]), .json("1"))
    let hearts = screen.library.value(Int.self, at: "hearts")
    let outbox = try screen.library.outbox(of: String.self, file: screen.file) {
      if screen.posts.isEmpty { try await screen.library.repository.send(.post, .init(verbatim: $0)) }
    }
    let views = [Task { await outbox.run() }, Task { await hearts.run() }]
    try await eventually { hearts.value == 0 }
    try outbox.add("hearts")
    try await eventually { hearts.error != nil && outbox.error != nil }
    screen.clock.advance(by: .seconds(1))
    try await eventually { try screen.reopenedOutbox().pending.isEmpty }
    #expect(outbox.pending == ["hearts"])
    try await eventually { !hearts.isLoading }
    screen.clock.advance(by: .seconds(60))
    try await eventually { outbox.pending.isEmpty }
    #expect(hearts.value == 1)
    for view in views { view.cancel() }
  }

  @Test(arguments: ["cancel", "signOut", "removeAll"]) @available(iOS 17, macOS 14, *)
  func onlyRemoveAllDropsAnInterruptedAction(cause: String) async throws {
    let screen = try Screen()
    screen.stubs.on(.method("POST")).reply(.status(503).held(by: gate))
    let outbox = try screen.outbox()
    let root = Task { await outbox.run() }
    try outbox.add("a")
    try await screen.stubs.nextRequest()
    if cause == "removeAll" { try outbox.removeAll() }
    if cause == "signOut" {
      try await screen.library.repository.signOut()
      gate.open()
      try await eventually { outbox.error != nil }
      screen.clock.advance(by: .seconds(1))
      try await eventually { outbox.error?.reason == .signedOut }
    }
    root.cancel()
    await root.value
    #expect(try screen.reopenedOutbox().pending == (cause == "removeAll" ? [] : ["a"]))
    #expect(screen.posts == ["a"] && outbox.failed.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func anOutcomeThatCannotBeStoredDoesNotRunTheActionAgain() async throws {
    let screen = try Screen()
    screen.stubs.on(.method("POST")).reply(.status(201).held(by: gate))
    let outbox = try screen.outbox()
    let root = Task { await outbox.run() }
    try outbox.add("a")
    try await screen.stubs.nextRequest()
    let whole = try Data(contentsOf: screen.file)
    try Data("garbage".utf8).write(to: screen.file, options: .atomic)
    gate.open()
    try await eventually { outbox.error?.reason == .unreadableFile }
    #expect(throws: BreedError.self) { try outbox.add("b") }
    #expect(try Data(contentsOf: screen.file).text == "garbage")
    try whole.write(to: screen.file, options: .atomic)
    screen.clock.advance(by: .seconds(1))
    try await eventually { outbox.pending.isEmpty }
    #expect(screen.posts == ["a"] && outbox.failed.isEmpty)
    root.cancel()
  }

  @Test @available(iOS 17, macOS 14, *) func anActionThatCannotBeStoredIsRefused() throws {
    let screen = try Screen()
    let outbox = try screen.library.outbox(of: Double.self, file: screen.file) { _ in }
    #expect(#expect(throws: BreedError.self) { try outbox.add(.nan) }?.underlyingError is EncodingError)
    #expect(outbox.pending.isEmpty && screen.folder.names.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func anActionPastALimitIsRefused() throws {
    let outbox = try BreedLibrary(BreedRepository(world: .test())).outbox(of: String.self, named: "a") { _ in }
    #expect(
      #expect(throws: BreedError.self) { try outbox.add(String(repeating: "a", count: 1 << 20)) }?.reason == .tooLarge)
    try outbox.runner.sender.queue.edit(requiresSignIn: true) { editor in
      for _ in 1..<10_000 { try editor.append(QueuedAction(key: nil, body: Data(#""a""#.utf8))) }
    }
    for _ in 0..<2 { try outbox.add("last", replacing: "k") }
    #expect(#expect(throws: BreedError.self) { try outbox.add("more") }?.reason == .tooLarge)
    #expect(outbox.pending.count == 10_000)
  }

  @Test(arguments: [Stubs.Reply.status(422), .error(.notConnectedToInternet)]) @available(iOS 17, macOS 14, *)
  func anActionThatIsReplacedInFlightGoesHoweverItsAttemptEnds(reply: Stubs.Reply) async throws {
    let screen = try Screen()
    screen.stubs.on(.method("POST")).reply(reply.held(by: gate), .status(201))
    let outbox = try screen.outbox()
    let root = Task { await outbox.run() }
    try outbox.add("old", replacing: "k")
    try await screen.stubs.nextRequest()
    try outbox.add("new", replacing: "k")
    gate.open()
    try await eventually { outbox.pending.isEmpty }
    #expect(screen.posts == ["old", "new"] && outbox.failed.isEmpty)
    root.cancel()
  }

  @Test @available(iOS 17, macOS 14, *) func anActionThatNoLongerDecodesIsKeptAndBlocksNothing() async throws {
    let (screen, performed) = (try Screen(), Locked<[Int]>([]))
    try screen.library.outbox(of: String.self, named: "votes") { _ in }.add("poke")
    let outbox = try screen.library.outbox(of: Int.self, named: "votes") { vote in
      performed.withLock { $0.append(vote) }
    }
    try outbox.add(2)
    await screen.library.flush()
    #expect(performed.value == [2] && outbox.pending.isEmpty && outbox.unreadableCount == 1)
    try outbox.discardFailed()
    #expect(outbox.unreadableCount == 0 && screen.library.status.pendingCount == 0)
  }
}
