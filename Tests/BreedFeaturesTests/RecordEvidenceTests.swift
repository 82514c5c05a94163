import TestSupport
import Testing

@testable import BreedFeatures

/// A change is done only on evidence.
@MainActor @Suite(.timeLimit(.minutes(2))) struct RecordEvidenceTests {
  @available(iOS 17, macOS 14, *) private func make(_ kind: UnsentChange.Kind, in memos: BreedLibrary.Records<Memo>)
    throws
  {
    switch kind {
    case .create: try memos.create(Memo(text: "new"))
    case .update: try memos.rename("a", to: "new")
    case .delete: try memos.delete(memos.id("a"))
    }
  }

  nonisolated static let results: [UnsentChange.Kind: [String]] = [
    .create: ["a", "b", "new"], .update: ["new", "b"], .delete: ["b"],
  ]

  // MARK: Replies

  @Test(arguments: results.keys, [Stubs.Reply.signInPage, .status(503), .status(500), .lostReply, .error(.timedOut)])
  @available(iOS 17, macOS 14, *) func aWriteInDoubtHasItsEffectOnce(kind: UnsentChange.Kind, reply: Stubs.Reply)
    async throws
  {
    for hasEffect in [false, true] {
      let app = try MemoApp(["a", "b"])
      let (library, memos) = await app.open()
      try make(kind, in: memos)
      app.answerNextWrite(with: reply, hasEffect: hasEffect)
      await library.flush()
      #expect(memos.texts == Self.results[kind] && !library.status.needsSignIn)
      #expect(hasEffect || library.status.pendingCount == 1)
      let next = app.launch()
      await app.settle(next)
      #expect(app.texts == Self.results[kind] && next.memos().texts == app.texts && next.changes.isEmpty)
      #expect(app.writes.count == (hasEffect ? 1 : 2))
    }
  }

  @Test(arguments: results.keys, ["{'success': false, 'message': 'Locked'}", "{'error': 'Locked'}"])
  @available(iOS 17, macOS 14, *) func anErrorWithA200IsARefusalThatQuotesIt(kind: UnsentChange.Kind, json: String)
    async throws
  {
    let app = try MemoApp(["a", "b"])
    let (library, memos) = await app.open()
    try make(kind, in: memos)
    app.answerNextWrite(with: .quoted(json))
    await app.settle(library)
    #expect(memos.rows.compactMap(\.error).map { $0.message.contains("Locked") } == [true] && app.writes.count == 1)
    try library.retry(library.changes.at(0))
    await library.flush()
    #expect(app.texts == Self.results[kind] && library.changes.isEmpty)
  }

  @Test(arguments: [
    (Stubs.Reply.quoted("{'id': 1, 'text': 'NEW', 'tag': 'set'}"), Memo(text: "NEW", tag: "set")),
    (.quoted("{'memo': {'id': 1, 'text': 'NEW', 'tag': null}}"), Memo(text: "NEW")),
    (.quoted("{'id': 1, 'text': 'new'}"), Memo(text: "new", tag: "kept")),
    (.quoted("{'text': 'Updated'}"), Memo(text: "new", tag: "kept")),
    (.quoted("{'id': 2, 'text': 'other', 'tag': 'other'}"), Memo(text: "new", tag: "kept")),
    (.quoted("{'id': 1, 'text': 'a', 'tag': 'kept'}"), Memo(text: "new", tag: "kept")),
    (
      .quoted(
        "{'id': 1, 'text': 'x', 'tag': 'x', 'z': " + String(repeating: "[", count: 70)
          + String(repeating: "]", count: 70) + "}"), Memo(text: "new", tag: "kept")
    ),
    (.text("OK"), Memo(text: "new", tag: "kept")), (.status(204), Memo(text: "new", tag: "kept")),
  ])
  @available(iOS 17, macOS 14, *) func onlyTheRecordInAReplyIsLaidOverWhatWasSent(reply: Stubs.Reply, expected: Memo)
    async throws
  {
    let app = try MemoApp()
    app.server.insert(Memo(text: "a", tag: "kept"))
    let (library, memos) = await app.open()
    try memos.rename("a", to: "new")
    app.answerNextWrite(with: reply, hasEffect: true)
    await library.flush()
    #expect(memos.rows.map(\.value) == [expected] && library.changes.isEmpty)
  }

  @Test
  @available(iOS 17, macOS 14, *) func aFieldThatTheServerIgnoresIsNamedAndTheOthersAreSaved() async throws {
    let app = try MemoApp()
    app.server.insert(Memo(text: "a", tag: "fixed"))
    let (library, memos) = await app.open()
    let id = try memos.id("a")
    try memos.update(id) { $0 = Memo(text: "b", tag: "mine") }
    app.server.update(id: 1, ["text": "b"])
    app.answerNextWrite(with: .quoted("{'id': 1, 'text': 'b', 'tag': 'fixed'}"))
    await library.flush()
    let error = try #require(memos.row(id)?.error)
    #expect(error.reason == .notSaved && error.message.contains("tag") && !error.message.contains("text"))
    try memos.discard(id)
    #expect(memos.rows.map(\.value) == [Memo(text: "b", tag: "fixed")])
  }

  @Test(arguments: [
    Stubs.Reply.quoted("{'text': 'new', 'owner': {'id': 1}}", status: 201), .quoted("{'id': 1}", status: 202),
    .status(202, headers: ["Location": "/memos/1"]), .status(201, headers: ["Location": "/jobs/1"]),
    .status(201, headers: ["Location": "/memos/2"]), .status(303, headers: ["Location": "/memos/2"]),
    .status(303, headers: ["Location": "/memos"]),
  ])
  @available(iOS 17, macOS 14, *) func deletingANewRowDeletesItsOwnRecord(reply: Stubs.Reply) async throws {
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open()
    let id = try memos.create(Memo(text: "new"))
    app.answerNextWrite(with: reply, hasEffect: true)
    await library.flush()
    #expect(memos.row(id)?.serverID == "2")
    try memos.delete(id)
    await app.settle(library)
    #expect(app.texts == ["a"] && memos.texts == ["a"] && library.changes.isEmpty)
  }

  @Test
  @available(iOS 17, macOS 14, *) func aFieldThatACreateDroppedIsSentAsAnUpdate() async throws {
    let app = try MemoApp()
    let (library, memos) = await app.open()
    try memos.create(Memo(text: "a", tag: "b"))
    app.server.insert(Memo(text: "a"))
    app.answerNextWrite(with: .quoted("{'id': 1, 'text': 'a', 'tag': null}", status: 201))
    await library.flush()
    #expect(app.writes.last == "PATCH /memos/1 {'tag':'b'}" && memos.rows.map(\.value) == app.memos)
  }

  @Test(arguments: results.keys, [301, 302])
  @available(iOS 17, macOS 14, *) func aRedirectWaitsForASignInOnlyIfTheListEndsAtAWebPageToo(
    kind: UnsentChange.Kind, status: Int
  ) async throws {
    for isSignIn in [false, true] {
      let app = try MemoApp(["a", "b"])
      let (library, memos) = await app.open()
      try make(kind, in: memos)
      app.setNetwork { request, _ in
        guard request.url.path != "/login" else { return .signInPage }
        return isSignIn || request.method != "GET" ? .redirect(to: "/login", status: status) : nil
      }
      await app.settle(library)
      #expect(library.changes.map(\.error?.reason) == [isSignIn ? nil : .badRedirect])
      #expect(library.status.needsSignIn == isSignIn)
      app.setNetwork()
      try library.retry(library.changes.at(0))
      await app.settle(library)
      #expect(app.texts == Self.results[kind] && library.status == .init())
    }
  }

  @Test
  @available(iOS 17, macOS 14, *) func a503WaitsForAsLongAsItTakes() async throws {
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open()
    try memos.rename("a", to: "b")
    app.setNetwork { request, _ in request.method == "GET" ? nil : .status(503) }
    for _ in 0..<12 {
      await library.flush()
      app.wait(3600)
    }
    #expect(library.status == .init(pendingCount: 1))
  }

  // MARK: Deletes

  @Test(arguments: [400, 404, 410], ["kept", "gone", "all gone"])
  @available(iOS 17, macOS 14, *) func aRefusedDeleteIsDoneOnlyIfItsListHasLostThatRecordAlone(
    status: Int, state: String
  ) async throws {
    let app = try MemoApp(["a", "b"])
    let (library, memos) = await app.open()
    try memos.delete(memos.id("a"))
    for id in ["gone": [1], "all gone": [1, 2]][state] ?? [] { app.server.remove(id: id) }
    app.answerNextWrite(with: .status(status))
    await library.flush()
    #expect(library.changes.map(\.error?.httpStatus) == (state == "gone" ? [] : [status]))
    #expect(memos.texts.contains("a") == (state != "gone"))
  }

  @Test
  @available(iOS 17, macOS 14, *) func aDeleteThatMayHaveArrivedSparesARecordThatHasChanged() async throws {
    let app = try MemoApp(["a", "b"])
    let (library, memos) = await app.open()
    try memos.delete(memos.id("a"))
    app.setNetwork { [server = app.server] request, _ in
      guard request.method == "DELETE" else { return nil }
      server.update(id: 1, ["text": "another"])
      return .lostReply
    }
    await app.settle(library)
    #expect(app.writes.count == 1 && library.changes.map(\.error?.reason) == [.unconfirmed])
  }

  // MARK: Creates

  @Test(arguments: [(6, 59, 0), (6, 60, 3), (7, 60, 1)])
  @available(iOS 17, macOS 14, *) func aListThatIsOldIsReadBeforeAPostAndToItsEndOnlyIfItIsShort(
    count: Int, age: Int, readCount: Int
  ) async throws {
    let app = try MemoApp(count: count, pageSize: 2)
    let (library, memos) = await app.open()
    try memos.create(Memo(text: "new"))
    app.wait(age)
    app.takeRequests()
    await library.flush()
    #expect(app.takeRequests().map { $0.prefix(3) } == Array(repeating: "GET", count: readCount) + ["POS"])
  }

  @Test(arguments: [
    (Stubs.Reply.lostReply, 10), (.error(.timedOut), 60), (.status(502), 60), (.status(503), 60), (.signInPage, 60),
    (.status(503, headers: ["Retry-After": "5"]), 5),
  ])
  @available(iOS 17, macOS 14, *) func aCreateThatIsAbsentIsSentAgainOnceTheServerHasHadItsTime(
    reply: Stubs.Reply, seconds: Int
  ) async throws {
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open()
    try memos.create(Memo(text: "new"))
    app.answerNextWrite(with: reply)
    for (wait, count) in [(0, 1), (0, 1), (seconds - 1, 1), (1, 2)] {
      app.wait(wait)
      await library.flush()
      #expect(app.writes.count == count)
    }
    #expect(Set(app.stubs.requests.compactMap { $0.header("Idempotency-Key") }).count == 1)
  }

  @Test(arguments: ["page", "offset", "skip", "cached", "unreadable", "web page"])
  @available(iOS 17, macOS 14, *) func aListThatCannotProveAbsenceCausesNoSecondPost(doubt: String) async throws {
    let app = try MemoApp(["a", "b", "c"])
    app.cutList(at: 3, by: doubt)
    let (library, memos) = await app.open()
    try memos.create(Memo(text: "new"))
    app.server.loseNextReply()
    let substitutes: [String: Stubs.Reply] = [
      "cached": .quoted("[{'id': 1, 'text': 'a'}, {'id': 2, 'text': 'b'}, {'id': 3, 'text': 'c'}]").headers([
        "Age": "900"
      ]),
      "unreadable": .status(500), "web page": .signInPage,
    ]
    if let reply = substitutes[doubt] { app.setNetwork { request, _ in request.method == "GET" ? reply : nil } }
    await app.settle(library)
    #expect(app.texts == ["a", "b", "c", "new"])
    guard substitutes[doubt] != nil else { return }
    #expect(library.changes.map(\.error?.reason) == [doubt == "cached" ? .unconfirmed : nil])
    app.setNetwork()
    await memos.refresh()
    await library.flush()
    #expect(memos.texts == app.texts && library.changes.isEmpty)
  }

  @Test(arguments: [500, 700])
  @available(iOS 17, macOS 14, *) func readsLookForAnUnconfirmedCreateForTenMinutes(seconds: Int) async throws {
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open()
    let id = try memos.create(Memo(text: "new"))
    app.server.insert(Memo(text: "stranger"))
    app.answerNextWrite(with: .lostReply)
    for _ in 0..<2 {
      await library.flush()
      app.wait(10)
    }
    #expect(memos.row(id)?.error?.reason == .unconfirmed && memos.row(id)?.error?.message.contains("list") == true)
    app.wait(seconds)
    app.server.insert(Memo(text: "new"))
    await memos.refresh()
    await library.flush()
    #expect(memos.row(id)?.serverID == (seconds < 600 ? "3" : nil) && library.changes.isEmpty == (seconds < 600))
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func aLongListIsKnownWhileItsTotalIsTheStoresCount(hasGrown: Bool) async throws {
    let app = try MemoApp(count: 9, pageSize: 2)
    let (library, memos) = await app.open()
    app.wait(3600)
    if hasGrown { app.server.insert(Memo(text: "new")) }
    try memos.create(Memo(text: "new"))
    app.answerNextWrite(with: .lostReply, hasEffect: !hasGrown)
    await app.settle(library)
    #expect(library.changes.map(\.error?.reason) == (hasGrown ? [.unconfirmed] : []) && app.writes.count == 1)
  }

  // MARK: The unsent changes

  @Test
  @available(iOS 17, macOS 14, *) func everyUnsentChangeIsListedAndCanBeDiscardedWithNoListOpen() async throws {
    let app = try MemoApp(["a", "b"])
    let memos = await app.open().1
    try memos.delete(memos.id("b"))
    try memos.create(Memo(text: "c"))
    try memos.rename("a", to: "A")
    let library = app.launch()
    let ids = library.changes.map(\.id)
    #expect(
      library.changes.map { "\($0.kind) \($0.path) \($0.json ?? "")" } == [
        "delete /memos/2 ", #"create /memos {"text":"c"}"#, #"update /memos/1 {"text":"A"}"#,
      ])
    app.setNetwork { request, _ in request.method == "GET" ? nil : .status(422) }
    await library.flush()
    #expect(library.changes.map(\.id) == ids && library.status == .init(failedCount: 3))
    for change in library.changes + library.changes { try library.discard(change) }
    #expect(library.status == .init() && library.memos().texts == ["a", "b"])
  }

  @Test
  @available(iOS 17, macOS 14, *) func aChangeThatMayHaveArrivedCannotBeDiscardedUntilItHasFailed() async throws {
    let app = try MemoApp()
    let (library, memos) = await app.open()
    try memos.create(Memo(text: "a"))
    let change = try library.changes.at(0)
    app.answerNextWrite(with: .lostReply)
    await library.flush()
    #expect(throws: BreedError.self) { try library.discard(change) }
    #expect(memos.texts == ["a"])
  }

  @Test(arguments: [[true, true, true], [true, false, true], [false, true, false]], [false, true])
  @available(iOS 17, macOS 14, *) func equalCreatesWhoseRepliesAreLostEachMakeOneRecord(
    effects: [Bool], isOnDemand: Bool
  ) async throws {
    let (app, left) = (try MemoApp(["same"], pageSize: 2), Locked(effects))
    let library = app.launch()
    let memos = library.records(of: Memo.self, at: "memos", loading: isOnDemand ? .onDemand : .whole)
    await memos.refresh()
    let ids = try effects.map { _ in try memos.create(Memo(text: "same")) }
    app.setNetwork { request, serve in
      guard request.method == "POST", let hasEffect = left.withLock({ $0.popLast() }) else { return nil }
      if hasEffect { _ = serve() }
      return .lostReply
    }
    await app.settle(library)
    #expect(app.texts.count == 4 && ids.map { memos.row($0)?.serverID } == ["2", "3", "4"] && memos.rows.count == 4)
  }

  @Test(arguments: [Stubs.Reply.status(500), .status(403), .signInPage, .error(.timedOut)])
  @available(iOS 17, macOS 14, *) func aListThatCannotBeReadHoldsBackNoCreate(reply: Stubs.Reply) async throws {
    let app = try MemoApp()
    app.setNetwork { request, _ in request.method == "GET" ? reply : nil }
    let library = app.launch()
    try library.memos().create(Memo(text: "a"))
    await library.flush()
    #expect(app.texts == ["a"] && library.memos().rows.map(\.serverID) == ["1"])
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func aRefusedCreateIsNotTakenForARecordThatSharesOneField(isNew: Bool) async throws {
    let app = try MemoApp(isNew ? [] : ["a"])
    let (library, memos) = await app.open()
    let id = try memos.create(Memo(text: "a", tag: "typed"))
    if isNew { app.server.insert(Memo(text: "a")) }
    app.answerNextWrite(with: .text("Must be unique.", status: 400))
    await library.flush()
    #expect(memos.row(id)?.error?.httpStatus == 400)
    try memos.delete(id)
    await library.flush()
    #expect(app.texts == ["a"] && memos.texts == ["a"])
  }

  @Test(arguments: [false, true], ["new", "9"])
  @available(iOS 17, macOS 14, *) func theTotalDecidesALostCreateInALongListThatWasNeverRead(
    hasArrived: Bool, text: String
  ) async throws {
    let app = try MemoApp(count: 10, pageSize: 2)
    let library = app.launch()
    let id = try library.memos().create(Memo(text: text))
    app.answerNextWrite(with: .lostReply, hasEffect: hasArrived)
    await app.settle(library)
    // An old record with the same values, which the store did not have, leaves the outcome open.
    let isOpen = !hasArrived && text == "9"
    #expect(
      app.memos.count == (isOpen ? 10 : 11) && library.changes.map(\.error?.reason) == (isOpen ? [.unconfirmed] : []))
    #expect(library.memos().row(id)?.serverID == (isOpen ? nil : "11"))
  }

  @Test @available(iOS 17, macOS 14, *) func anOldTwinAndAnotherDevicesCreateDoNotConfirmALostOne() async throws {
    let app = try MemoApp(count: 10, pageSize: 2)
    let library = app.launch()
    try library.memos().create(Memo(text: "9"))
    app.setNetwork { [server = app.server] request, _ in
      guard request.method == "POST" else { return nil }
      server.insert(Memo(text: "theirs"))
      return .lostReply
    }
    await app.settle(library)
    #expect(library.changes.map(\.error?.reason) == [.unconfirmed])
  }

  @Test @available(iOS 17, macOS 14, *) func aLostDeleteIsDoneThoughItsListHasBeenEmptied() async throws {
    let app = try MemoApp(["a", "b"])
    let (library, memos) = await app.open()
    try memos.delete(memos.id("a"))
    app.server.remove(id: 2)
    app.answerNextWrite(with: .lostReply, hasEffect: true)
    await app.settle(library)
    #expect(app.memos.isEmpty && library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aRewrittenRecordIsNotCreatedAgainThoughTheTotalIsTheSame() async throws {
    let app = try MemoApp(count: 10, pageSize: 2)
    let library = app.launch()
    try library.memos().create(Memo(text: "a & b", tag: "red"))
    app.setNetwork { [server = app.server] request, _ in
      guard request.method == "POST" else { return nil }
      server.insert(Memo(text: "a &amp; b", tag: "#f00"))
      server.remove(id: 1)
      return .lostReply
    }
    await app.settle(library)
    #expect(library.changes.map(\.error?.reason) == [.unconfirmed] && app.writes.count == 1)
  }

  @Test @available(iOS 17, macOS 14, *) func aRefusedDeleteFailsThoughItsRecordHasLeftTheList() async throws {
    let app = try MemoApp()
    for text in ["a", "b"] { app.server.insert(Memo(text: text, tag: "draft")) }
    let library = app.launch()
    let memos = await library.readMemos(["tag": "draft"])
    app.server.update(id: 1, ["tag": "published"])
    try memos.delete(memos.id("a"))
    app.answerNextWrite(with: .text("Must be unique.", status: 400))
    await library.flush()
    #expect(library.changes.map(\.error?.httpStatus) == [400])
  }

  @Test @available(iOS 17, macOS 14, *) func aDeleteFailsIfAFilterInItsURLMayHideTheRecord() async throws {
    let app = try MemoApp()
    for text in ["a", "b"] { app.server.insert(Memo(text: text, tag: "x")) }
    let library = app.launch()
    let memos = library.records(of: Memo.self, at: "memos?tag=x")
    await memos.refresh()
    app.server.update(id: 1, ["tag": "y"])
    app.setNetwork { request, _ in request.url.path == "/memos/1" ? .status(404) : nil }
    try memos.delete(memos.id("a"))
    await library.flush()
    #expect(library.changes.map(\.error?.reason) == [.notFound])
  }

  @Test @available(iOS 17, macOS 14, *) func aCreateThatIsAnsweredWithItsParentDoesNotTakeThatID() async throws {
    let app = try MemoApp(["old"])
    let (library, memos) = await app.open()
    try memos.create(Memo(text: "new", tag: "x"))
    app.answerNextWrite(
      with: .quoted("{'id': 1, 'tag': 'x', 'memos': [{'id': 2, 'text': 'new', 'tag': 'x'}]}"), hasEffect: true)
    await app.settle(library)
    #expect(memos.rows.map(\.serverID) == ["1", "2"] && memos.texts == ["old", "new"])
  }

  @Test @available(iOS 17, macOS 14, *) func aRowFollowsASlugThatTheServerHasMadeAnew() async throws {
    let app = try MemoApp()
    app.setNetwork { request, _ in
      request.method == "GET" ? .quoted("[{'slug': 'a', 'text': 'A'}]") : .quoted("{'slug': 'b', 'text': 'B'}")
    }
    let library = app.launch()
    let memos = library.records(of: Memo.self, at: "memos", idKey: "slug")
    await memos.refresh()
    try memos.rename("A", to: "B")
    await library.flush()
    try memos.delete(memos.id("B"))
    await library.flush()
    #expect(app.writes == ["PATCH /memos/a {'text':'B'}", "DELETE /memos/b"])
  }

  @Test(arguments: ["password", "comment"], [false, true])
  @available(iOS 17, macOS 14, *) func aKeyThatTheServerNeverGivesIsSentOnce(key: String, isQueued: Bool) async throws {
    struct User: Codable { var text: String, password: String?, comment: String? }
    let app = try MemoApp(["a", "b"])
    var conventions = BreedRepository.Conventions()
    conventions.updates = .allFields
    let library = app.launch(conventions)
    let users = library.records(of: User.self, at: "memos")
    await users.refresh()
    app.setNetwork { request, _ in
      request.text.contains("once") ? .quoted("{'id': 1, 'text': 'a'}") : nil
    }
    let id = try users.rows.at(0).id
    try users.update(id) { if key == "password" { $0.password = "once" } else { $0.comment = "once" } }
    try users.update(users.rows.at(1).id) { $0.text = "between" }
    if !isQueued { await library.flush() }
    try users.update(id) { $0.text = "c" }
    await library.flush()
    #expect(app.writes.map { $0.contains("once") } == [true, false, false])
    #expect(users.rows.allSatisfy { $0.value.password == nil && $0.value.comment == nil && $0.error == nil })
  }

  @Test @available(iOS 17, macOS 14, *) func aNewRecordsPasswordIsNotKept() async throws {
    struct User: Codable { var text: String, password: String? }
    let app = try MemoApp()
    let library = app.launch()
    let users = library.records(of: User.self, at: "memos")
    try users.update(users.create(User(text: "a", password: "hunter"))) { $0.password = "hunter2" }
    app.answerNextWrite(with: .quoted("{'id': 1, 'text': 'a'}", status: 201))
    await library.flush()
    #expect(users.rows.map(\.value.password) == [nil] && library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aFlagAndANumberThatACreateHasIgnoredAreSentAgain() async throws {
    struct Task: Codable, Equatable { var text: String, done: Bool, hours: Int }
    let app = try MemoApp()
    let library = app.launch()
    let task = Task(text: "a", done: true, hours: 3)
    try library.records(of: Task.self, at: "memos").create(task)
    app.setNetwork { [server = app.server] request, _ in
      guard request.method == "POST" else { return nil }
      server.insert(Task(text: "a", done: false, hours: 0))
      return .quoted("{'id': 1, 'text': 'a', 'done': false, 'hours': 0}", status: 201)
    }
    await library.flush()
    #expect(try app.server.records(as: Task.self) == [task] && library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func childrenThatACreatesReplyLacksAreNotSentAgain() async throws {
    struct Order: Codable { var text: String, items: [[String: Int]]? }
    let app = try MemoApp()
    let library = app.launch()
    try library.records(of: Order.self, at: "memos").create(Order(text: "a", items: [["id": 0, "count": 2]]))
    app.setNetwork { [server = app.server] request, _ in
      guard request.method == "POST" else { return nil }
      server.insert(Order(text: "a", items: [["id": 7, "count": 2]]))
      return .quoted("{'id': 1, 'text': 'a', 'items': null}", status: 201)
    }
    await library.flush()
    #expect(app.writes.count == 1 && library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func anIDOfZeroInACreatesReplyIsNoID() async throws {
    let app = try MemoApp()
    let (library, memos) = await app.open()
    try memos.create(Memo(text: "a"))
    app.answerNextWrite(with: .quoted("{'id': 0, 'text': 'a'}", status: 201), hasEffect: true)
    await library.flush()
    await memos.refresh()
    #expect(memos.rows.map(\.serverID) == ["1"] && library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aLinkToAnUnsentRecordGetsItsID() async throws {
    let app = try MemoApp()
    let (library, memos) = await app.open()
    try memos.create(Memo(text: "b", tag: "/api/memos/\(try memos.create(Memo(text: "a")))/"))
    await library.flush()
    #expect(app.memos.map(\.tag) == [nil, "/api/memos/1/"])
  }
}
