import TestSupport
import Testing

@testable import BreedFeatures

/// Changes to records are sent in the order in which they were made.
@MainActor @Suite(.timeLimit(.minutes(2))) struct RecordOrderTests {
  /// A step is `+new`, `-old` or `old>new`.
  @Test(
    arguments: [
      ("a>x x>y", ["PATCH /memos/1 {'text':'y'}"]), ("a>x x>a", []),
      ("a>x -x", ["PATCH /memos/1 {'text':'x'}", "DELETE /memos/1"]),
      ("+x x>y", ["POST /memos {'text':'y'}"]), ("+x a>z x>y -y", ["PATCH /memos/1 {'text':'z'}"]),
      ("a>x -b x>b", ["PATCH /memos/1 {'text':'x'}", "DELETE /memos/2", "PATCH /memos/1 {'text':'b'}"]),
      ("+x -b x>b", ["POST /memos {'text':'x'}", "DELETE /memos/2", "PATCH /memos/3 {'text':'b'}"]),
      ("a>x +a -x", ["PATCH /memos/1 {'text':'x'}", "POST /memos {'text':'a'}", "DELETE /memos/1"]),
      ("a>x b>y x>a", ["PATCH /memos/1 {'text':'x'}", "PATCH /memos/2 {'text':'y'}", "PATCH /memos/1 {'text':'a'}"]),
    ] as [(String, [String])])
  @available(iOS 17, macOS 14, *) func aChangeIsMergedOnlyIntoTheLastOne(steps: String, writes: [String]) async throws {
    let app = try MemoApp(["a", "b"])
    let (library, memos) = await app.open()
    for step in steps.split(separator: " ") {
      let texts = step.split { !$0.isLetter }.map(String.init)
      switch step.first {
      case "+": try memos.create(Memo(text: texts[0]))
      case "-": try memos.delete(memos.id(texts[0]))
      default: try memos.rename(texts[0], to: texts[1])
      }
    }
    let shown = memos.texts
    await library.flush()
    #expect(app.writes == writes && app.texts == shown && memos.texts == shown && library.changes.isEmpty)
  }

  @Test
  @available(iOS 17, macOS 14, *) func twoWindowsEditsOfAnUnsentRecordAreBothKeptAndNoneRevivesIt() async throws {
    let app = try MemoApp(["a"])
    let ((library, one), (_, two)) = await (app.open(), app.open())
    let id = try one.create(Memo(text: "new"))
    let (row, old) = (try #require(one.row(id)), try one.rows.at(0))
    try two.update(id) { $0.tag = "red" }
    try one.update(row, to: Memo(text: "edited"))
    try two.delete(old.id)
    #expect(throws: BreedError.self) { try one.update(old, to: Memo(text: "revived")) }
    await library.flush()
    #expect(throws: BreedError.self) { try one.update(old, to: Memo(text: "revived")) }
    #expect(app.memos == [Memo(text: "edited", tag: "red")] && app.writes.count == 2)
  }

  @Test
  @available(iOS 17, macOS 14, *) func aLaterEditIsMergedIntoARefusedChangeWhichIsTriedOnceMore() async throws {
    let app = try MemoApp(["a"])
    app.server.validate { $0["text"] == "" ? ["text": ["Cannot be blank."]] : [:] }
    let (library, memos) = await app.open()
    let id = try memos.create(Memo(text: ""))
    try memos.rename("a", to: "b")
    try memos.update(id) { $0.text = "c" }
    await library.flush()
    #expect(app.texts == ["b", "c"] && library.changes.isEmpty && app.writes.count == 3)
  }

  @Test
  @available(iOS 17, macOS 14, *) func aDeleteDoesNotCancelACreateThatMayHaveArrived() async throws {
    for hasEffect in [false, true] {
      let app = try MemoApp(["a"])
      let (library, memos) = await app.open()
      let id = try memos.create(Memo(text: "b"))
      app.setNetwork { request, serve in
        if hasEffect { _ = serve() }
        return .lostReply
      }
      await library.flush()
      try memos.delete(id)
      app.setNetwork()
      await memos.refresh()
      #expect(memos.texts == ["a"])
      await app.settle(library)
      #expect(app.texts == ["a"] && memos.texts == ["a"] && library.changes.isEmpty)
    }
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func otherRecordsPassAChangeAfterItsThirdServerErrorWhileReadsWork(readsWork: Bool)
    async throws
  {
    let app = try MemoApp(["a", "b"])
    let (library, memos) = await app.open()
    try memos.rename("a", to: "x")
    try memos.rename("b", to: "y")
    try memos.delete(memos.id("x"))
    app.setNetwork { request, _ in
      (request.method == "GET" ? !readsWork : request.url.path == "/memos/1") ? .status(500) : nil
    }
    for count in 1...3 {
      await library.flush()
      #expect(app.texts == ["a", count == 3 && readsWork ? "y" : "b"])
    }
    #expect(!app.writes.contains("DELETE /memos/1"))
  }

  @Test
  @available(iOS 17, macOS 14, *) func aListThatKeepsChangingDoesNotHoldTheQueueForGood() async throws {
    let app = try MemoApp(count: 6, pageSize: 3)
    let (library, memos) = await app.open()
    try memos.create(Memo(text: "lost"))
    try memos.rename("1", to: "next")
    app.setNetwork { [server = app.server] request, _ in
      if request.query["page"] == "2" { server.insert(Memo(text: "more")) }
      return request.method == "POST" ? .lostReply : nil
    }
    await app.settle(library)
    #expect(app.texts.first == "next" && library.changes.map(\.error?.reason) == [.unconfirmed])
  }

  @Test(arguments: [("0", false), ("\"\"", false), ("1", false), ("\"mine\"", true), ("9", true)])
  @available(iOS 17, macOS 14, *) func aCreateLeavesOutAnIDThatIsAPlaceholderOrAKnownRecords(id: String, isSent: Bool)
    async throws
  {
    let app = try MemoApp(["a"])
    let library = app.launch()
    let list = library.records(of: [String: JSON].self, at: "memos")
    await list.refresh()
    try list.create(["id": JSON(parsing: Data(id.utf8)), "text": .text("b")])
    await library.flush()
    #expect(app.writes.map { $0.contains("'id'") } == [isSent] && app.texts == ["a", "b"] && list.rows.count == 2)
  }

  @Test
  @available(iOS 17, macOS 14, *) func theSizeLimitCountsWhatIsSentAndRefusesNoDelete() async throws {
    let long = String(repeating: "a", count: 1 << 20)
    let app = try MemoApp([long])
    let (library, memos) = await app.open()
    let id = try memos.rows.at(0).id
    #expect(#expect(throws: BreedError.self) { try memos.update(id) { $0.text += "b" } }?.reason == .tooLarge)
    try memos.update(id) { $0.tag = "b" }
    await library.flush()
    try memos.delete(id)
    await library.flush()
    #expect(app.writes == ["PATCH /memos/1 {'tag':'b'}", "DELETE /memos/1"])
  }

  @Test
  @available(iOS 17, macOS 14, *) func aListThatIsNestedTooDeepIsRefusedAndTheRowsStay() async throws {
    let app = try MemoApp(["a"])
    let (memos, deep) = (await app.open().1, String(repeating: "[", count: 400) + String(repeating: "]", count: 400))
    app.setNetwork { _, _ in .quoted("[{'id': 1, 'text': 'b', 'z': \(deep)}]") }
    await memos.refresh()
    #expect(memos.error?.reason == .tooLarge && memos.texts == ["a"])
  }

  @Test(arguments: ["cache", "sign-out", "90 days", "refused list"])
  @available(iOS 17, macOS 14, *) func theChangesAreSentInOrderAfterTheServersRecordsHaveGone(cause: String)
    async throws
  {
    let app = try MemoApp(["a", "b"])
    let (first, list) = await app.open()
    try list.delete(list.id("b"))
    try list.rename("a", to: "A")
    try list.create(Memo(text: list.id("A")))
    switch cause {
    case "cache": _ = try await BreedCache(.directory(app.folder.url)).removeAll()
    case "sign-out": try await first.repository.signOut()
    case "90 days": app.wait(91 * 86_400)
    default:
      app.setNetwork { _, _ in .status(403) }
      await list.refresh()
      app.setNetwork()
    }
    let library = app.launch()
    _ = await library.readMemos(["text": "none"])
    await library.flush()
    #expect(app.writes == ["DELETE /memos/2", "PATCH /memos/1 {'text':'A'}", "POST /memos {'text':1}"])
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func theLaterChangesFollowAnIDThatAnUpdateHasChanged(listLags: Bool) async throws {
    let (app, text) = (try MemoApp(), Locked("a"))
    app.setNetwork { request, _ in
      if request.method == "PATCH" { text.withLock { $0 = "b" } }
      let record = "{'text': '\(text.value)'}"
      return .quoted(request.url.path == "/memos" ? "[\(listLags ? "{'text': 'a'}" : record)]" : record)
    }
    let library = app.launch()
    let memos = library.records(of: Memo.self, at: "memos", idKey: "text")
    await memos.refresh()
    let id = try memos.id("a")
    try memos.rename("a", to: "b")
    await library.flush()
    await memos.refresh()
    #expect(memos.rows.map { [$0.id, $0.serverID] } == [[id, "b"]])
    try memos.delete(id)
    await library.flush()
    #expect(app.writes.last == "DELETE /memos/b")
  }

  @Test(arguments: [422, 500])
  @available(iOS 17, macOS 14, *) func aCorrectionIsSentAfterAnUpdateThatMayHaveArrivedHasFailed(status: Int)
    async throws
  {
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open()
    try memos.rename("a", to: "bad")
    app.answerNextWrite(with: .lostReply)
    await library.flush()
    app.setNetwork { request, _ in request.text.contains("bad") ? .status(status) : nil }
    for _ in 0..<12 where memos.reasons == [nil] {
      app.wait(420)
      await library.flush()
    }
    #expect(memos.rows.first?.error?.httpStatus == status)
    try memos.rename("bad", to: "good")
    await app.settle(library)
    #expect(app.texts == ["good"] && library.changes.isEmpty)
  }

  @Test(arguments: [401, 429])
  @available(iOS 17, macOS 14, *) func aListThatCannotBeReadHoldsNoCreate(status: Int) async throws {
    let app = try MemoApp()
    app.setNetwork { request, _ in request.method == "GET" ? .status(status) : nil }
    let library = app.launch()
    try library.memos().create(Memo(text: "a"))
    await app.settle(library)
    #expect(app.texts == ["a"] && library.changes.isEmpty)
  }

  @Test
  @available(iOS 17, macOS 14, *) func noMergeMakesABodyThatIsTooLarge() async throws {
    let (app, long) = (try MemoApp(), String(repeating: "a", count: 700_000))
    let (library, memos) = await app.open()
    try memos.update(memos.create(Memo(text: long))) { $0.tag = long }
    #expect(library.changes.count == 2)
  }

  @Test
  @available(iOS 17, macOS 14, *) func aDeleteIsNotDoneBecauseItsRecordHasLeftAFilteredList() async throws {
    let app = try MemoApp()
    for text in ["a", "b"] { app.server.insert(Memo(text: text, tag: "open")) }
    let library = app.launch()
    let open = await library.readMemos(["tag": "open"])
    app.server.update(id: 1, ["tag": "done"])
    app.setNetwork { request, _ in request.url.path == "/memos/1" ? .status(502) : nil }
    try open.delete(open.id("a"))
    await app.settle(library)
    app.setNetwork()
    await app.settle(library)
    #expect(app.texts == ["a", "b"] && library.changes.map(\.error?.reason) == [.unconfirmed])
  }

  @Test(arguments: [URLError.Code.timedOut, .networkConnectionLost], [false, true])
  @available(iOS 17, macOS 14, *) func aWriteThatIsNeverAnsweredIsPassedAndThenFails(
    code: URLError.Code, isCreate: Bool
  )
    async throws
  {
    let app = try MemoApp(["a", "b"])
    let (library, memos) = await app.open()
    if isCreate { try memos.create(Memo(text: "bad")) } else { try memos.rename("a", to: "bad") }
    try memos.rename("b", to: "good")
    app.setNetwork { request, _ in request.text.contains("bad") ? .error(code) : nil }
    for _ in 0..<3 { await app.settle(library) }
    #expect(app.texts == ["a", "good"] && library.changes.count == 1)
    for _ in 0..<4 {
      app.wait(1800)
      await app.settle(library)
    }
    #expect(library.changes.map(\.error?.reason) == [isCreate ? .unconfirmed : .serverError])
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func aRecordWhoseURLNeverAnswersIsPassed(isDetail: Bool) async throws {
    let app = try MemoApp(["a", "b"])
    let (library, memos) = await app.open()
    let one = library.record(of: Memo.self, at: "memos/1")
    if isDetail { try one.update { $0.text = "bad" } } else { try memos.rename("a", to: "bad") }
    try memos.rename("b", to: "good")
    app.setNetwork { request, _ in request.url.path == "/memos/1" ? .error(.timedOut) : nil }
    for _ in 0..<3 { await app.settle(library) }
    #expect(app.texts == ["a", "good"] && library.changes.count == 1)
  }

  @Test @available(iOS 17, macOS 14, *) func aWriteThatAlwaysGetsA408IsPassed() async throws {
    let app = try MemoApp(["a", "b"])
    let (library, memos) = await app.open()
    try memos.rename("a", to: "bad")
    try memos.rename("b", to: "good")
    app.setNetwork { request, _ in request.text.contains("bad") ? .status(408) : nil }
    for _ in 0..<3 { await app.settle(library) }
    #expect(app.texts == ["a", "good"] && library.status.pendingCount == 1)
  }

  @Test @available(iOS 17, macOS 14, *) func aCorrectionDoesNotWaitForARecordInAListBelowItsOwn() async throws {
    let app = try MemoApp()
    let (library, memos) = await app.open()
    app.server.validate { $0["text"] == "bad" ? ["text": ["No."]] : [:] }
    let parent = try memos.create(Memo(text: "bad"))
    let child = try library.memos(["search": parent]).create(Memo(text: "child"))
    await library.flush()
    try memos.update(parent) { $0 = Memo(text: "good", tag: child) }
    await app.settle(library)
    #expect(app.writes.last == "PATCH /memos/1 {'tag':2}" && library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aCreateWhoseListNeverAnswersIsPassed() async throws {
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open()
    try memos.create(Memo(text: "new"))
    try memos.rename("a", to: "b")
    app.setNetwork { request, _ in request.url.path == "/memos" ? .error(.timedOut) : nil }
    for _ in 0..<2 { await app.settle(library) }
    #expect(app.texts == ["b"] && library.status.pendingCount == 1)
  }

  @Test @available(iOS 17, macOS 14, *) func aDeleteOfOneRecordWhoseListNeverAnswersIsPassed() async throws {
    let app = try MemoApp(["a", "b"])
    let (library, memos) = await app.open()
    try library.record(of: Memo.self, at: "memos/1").delete()
    try memos.rename("b", to: "c")
    app.server.remove(id: 1)
    app.setNetwork { request, _ in request.url.path == "/memos" ? .error(.timedOut) : nil }
    await app.settle(library)
    #expect(app.texts == ["c"])
  }

  @Test(arguments: [0, 61])
  @available(iOS 17, macOS 14, *) func aKindOfRecordThatNeverAnswersIsPassed(age: Int) async throws {
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open()
    let others = app.stubs.collection(at: "/others", [Memo]())
    try memos.rename("a", to: "b")
    try library.records(of: Memo.self, at: "others").create(Memo(text: "other"))
    app.wait(age)
    app.setNetwork { request, _ in request.url.path.hasPrefix("/memos") ? .error(.timedOut) : nil }
    for _ in 0..<2 { await app.settle(library) }
    #expect(try others.records(as: Memo.self).count == 1 && library.status.pendingCount == 1)
  }
}
