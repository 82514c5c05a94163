import TestSupport
import Testing

@testable import BreedFeatures

/// One record shares the store with its lists.
@MainActor @Suite(.timeLimit(.minutes(2))) struct OneRecordTests {
  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func itOpensOfflineAndSharesItsChangesWithItsList(byRowID: Bool) async throws {
    let app = try MemoApp(["a", "b"])
    let first = await app.open().1
    let id = try first.id("a")
    try first.update(id) { $0.tag = "red" }
    app.goOffline()
    let library = app.launch()
    let memo = library.record(of: Memo.self, at: "memos/\(byRowID ? id : "1")")
    #expect(memo.row?.id == id && memo.row?.value == Memo(text: "a", tag: "red") && memo.row?.isPending == true)
    await memo.refresh()
    #expect(memo.error?.reason == .offline && memo.isStale)
    try memo.update { $0.text = "A" }
    #expect(library.memos().texts == ["A", "b"])
    app.setNetwork()
    await library.flush()
    try memo.delete()
    #expect(memo.row == nil && library.memos().texts == ["b"])
    #expect(throws: BreedError.self) { try memo.update { $0.text = "revived" } }
    await library.flush()
    #expect(app.writes == ["PATCH /memos/1 {'tag':'red','text':'A'}", "DELETE /memos/1"] && memo.row == nil)
  }

  @Test
  @available(iOS 17, macOS 14, *) func anUnsentRecordCanBeOpenedAndEditedByItsRowsID() async throws {
    let app = try MemoApp()
    let (library, memos) = await app.open()
    let id = try memos.create(Memo(text: "a"))
    let memo = library.record(of: Memo.self, at: "memos/\(id)")
    await memo.refresh()
    try memo.update { $0.tag = "red" }
    #expect(memo.error == nil && memo.row?.serverID == nil && app.takeRequests() == ["GET /memos"])
    await library.flush()
    #expect(memo.row?.serverID == "1" && app.writes == ["POST /memos {'tag':'red','text':'a'}"])
    app.server.update(id: 1, ["text": "theirs"])
    await memo.refresh()
    #expect(memo.row?.value.text == "theirs" && memos.texts == ["theirs"] && memo.row?.id == id)
  }

  @Test(arguments: [404, 403, 500])
  @available(iOS 17, macOS 14, *) func onlyA404RemovesItFromItsLists(status: Int) async throws {
    let app = try MemoApp(["a", "b"])
    let (library, memos) = await app.open()
    app.setNetwork { _, _ in .status(status) }
    let memo = library.record(of: Memo.self, at: "memos/1")
    await memo.refresh()
    #expect(memo.error?.httpStatus == status && memos.texts == (status == 404 ? ["b"] : ["a", "b"]))
    #expect(status != 404 || memo.row == nil)
  }

  @Test
  @available(iOS 17, macOS 14, *) func itsWholeTextIsEditedThoughItsListGivesAnExcerpt() async throws {
    let app = try MemoApp(["A long text"])
    app.setNetwork { request, _ in request.url.path == "/memos" ? .quoted("[{'id': 1, 'text': 'A l'}]") : nil }
    let library = app.launch()
    let memo = library.record(of: Memo.self, at: "memos/1")
    await memo.refresh()
    for _ in 0..<2 { _ = await library.readMemos() }
    try memo.update { $0.text += "!" }
    await library.flush()
    #expect(app.texts == ["A long text!"] && library.changes.isEmpty)
  }

  @Test(arguments: ["{'id': 7, 'text': 'TEXT'}", "{'text': 'TEXT'}", "{'data': {'id': 7, 'text': 'TEXT'}}"])
  @available(iOS 17, macOS 14, *) func aRecordWithNoListIsChangedAtItsOwnPath(form: String) async throws {
    let (app, text) = (try MemoApp(), Locked("Ada"))
    app.setNetwork { request, _ in
      guard request.url.path == "/me" else { return .status(404) }
      if let new = try? JSONDecoder().decode(Memo.self, from: request.body) { text.withLock { $0 = new.text } }
      return .quoted(form.replacing("TEXT", with: text.value))
    }
    let library = app.launch()
    let me = library.record(of: Memo.self, at: "me")
    #expect(me.row == nil)
    await me.refresh()
    for choice in ["discard", "retry"] {
      try me.update { $0.text = "mine" }
      text.withLock { $0 = "before the \(choice)" }
      app.wait(60)
      await library.flush()
      #expect(me.row?.error?.reason == .conflict && me.row?.serverValue?.text == text.value)
      try choice == "retry" ? me.retry() : me.discard()
      await library.flush()
      #expect(me.row?.value.text == text.value && library.changes.isEmpty)
    }
    #expect(app.writes == ["PATCH /me {'text':'mine'}"])
    #expect(app.launch().record(of: Memo.self, at: "me").row?.value.text == "mine")
  }

  @Test(arguments: ["memos/1", "memos/1/", "/memos/1?expand=all"])
  @available(iOS 17, macOS 14, *) func itsChangeMovesItBetweenFilteredLists(path: String) async throws {
    let app = try MemoApp()
    app.server.insert(Memo(text: "a", tag: "open"))
    let library = app.launch()
    let (open, done) = await (library.readMemos(["tag": "open"]), library.readMemos(["tag": "done"]))
    let memo = library.record(of: Memo.self, at: BreedRepository.Path(verbatim: path))
    try memo.update { $0.tag = "done" }
    for isSent in [false, true] {
      if isSent { await library.flush() }
      #expect(open.rows.isEmpty && done.texts == ["a"] && memo.row?.value.tag == "done")
    }
    #expect(app.memos == [Memo(text: "a", tag: "done")])
  }

  @Test
  @available(iOS 17, macOS 14, *) func a404KeepsWhatWasTypedAndANewRecordThatAReplicaLacks() async throws {
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open()
    try memos.create(Memo(text: "new"))
    await library.flush()
    try memos.rename("a", to: "typed")
    app.setNetwork { _, _ in .status(404) }
    for id in ["1", "2"] { await library.record(of: Memo.self, at: "memos/\(id)").refresh() }
    await library.flush()
    #expect(Set(memos.texts) == ["typed", "new"] && library.changes.map(\.error?.httpStatus) == [404])
  }

  @Test(arguments: ["settings", "days/2027-01-15", "months/2027-01"])
  @available(iOS 17, macOS 14, *) func aRecordWithANameIsReadAndWrittenUnderItsQuery(path: String) async throws {
    let app = try MemoApp()
    app.setNetwork { request, _ in
      request.method == "GET" ? .quoted("{'text': '\(request.query["team"] ?? "")'}") : .status(204)
    }
    let library = app.launch()
    let records = ["a", "b"].map { library.record(of: Memo.self, at: .init(verbatim: path), query: ["team": $0]) }
    for record in records { await record.refresh() }
    try records[1].update { $0.tag = "x" }
    #expect(records.map(\.row?.value) == [Memo(text: "a"), Memo(text: "b", tag: "x")])
    await library.flush()
    #expect(app.writes == ["PATCH /\(path)?team=b {'tag':'x'}"])
  }

  @Test(arguments: ["locale", "team"])
  @available(iOS 17, macOS 14, *) func editsUnderTwoQueriesAreSentToTwoURLs(name: String) async throws {
    let app = try MemoApp(["a"])
    let library = app.launch()
    let records = ["x", "y"].map { library.record(of: Memo.self, at: "memos/1", query: [name: $0]) }
    for record in records { await record.refresh() }
    try records[0].update { $0.text = "b" }
    try records[1].update { $0.tag = "c" }
    await library.flush()
    #expect(app.writes == ["PATCH /memos/1?\(name)=x {'text':'b'}", "PATCH /memos/1?\(name)=y {'tag':'c'}"])
  }

  @Test @available(iOS 17, macOS 14, *) func aPutHasTheFieldsThatTheQueryLeavesOut() async throws {
    var conventions = BreedRepository.Conventions()
    conventions.updates = .put
    let app = try MemoApp()
    app.server.insert(Memo(text: "a", tag: "kept"))
    app.setNetwork { request, _ in request.query["fields"] == nil ? nil : .quoted("{'id': 1, 'text': 'a'}") }
    let library = app.launch(conventions)
    let memo = library.record(of: Memo.self, at: "memos/1", query: ["fields": "id,text"])
    await memo.refresh()
    try memo.update { $0.text = "b" }
    await library.flush()
    #expect(app.memos == [Memo(text: "b", tag: "kept")])
  }

  @Test @available(iOS 17, macOS 14, *) func a404ThatLagsBehindTheCreateIsNoError() async throws {
    let app = try MemoApp()
    let (library, memos) = await app.open()
    let memo = library.record(of: Memo.self, at: "memos/\(try memos.create(Memo(text: "a")))")
    await library.flush()
    app.setNetwork { _, _ in .status(404) }
    await memo.refresh()
    #expect(memo.row?.value.text == "a" && memo.error == nil && memo.isStale)
    let screen = Task { await memo.run() }
    defer { screen.cancel() }
    try await eventually {
      app.wait(10)
      return memo.row == nil && memo.error?.reason == .notFound
    }
  }

  @Test @available(iOS 17, macOS 14, *) func anEmptyListBesideTheRecordDoesNotSayThatItIsGone() async throws {
    let app = try MemoApp()
    app.setNetwork { _, _ in .quoted("{'success':true,'result':{'id':1,'text':'a'},'errors':[]}") }
    let memo = app.launch().record(of: Memo.self, at: "memos/1")
    await memo.refresh()
    #expect(memo.row?.value.text == "a" && memo.error == nil)
  }

  @Test(arguments: ["{'status':'success','code':200,'items':[RECORD]}", "{'data':[RECORD]}"])
  @available(iOS 17, macOS 14, *) func anEnvelopeAroundAListIsNotTheRecord(envelope: String) async throws {
    struct Ticket: Codable, Equatable { var status: String? }
    let app = try MemoApp()
    app.setNetwork { request, _ in
      .quoted(envelope.replacing("RECORD", with: request.url.path == "/memos/1" ? "{'id':1,'status':'open'}" : ""))
    }
    let library = app.launch()
    let (one, missing) = (
      library.record(of: Ticket.self, at: "memos/1"), library.record(of: Ticket.self, at: "memos/2")
    )
    await one.refresh()
    await missing.refresh()
    #expect(one.row?.value == Ticket(status: "open") && missing.row == nil && missing.error?.reason == .notFound)
  }

  @Test @available(iOS 17, macOS 14, *) func aTranslationIsARecordOfItsOwn() async throws {
    let app = try MemoApp()
    app.setNetwork { request, _ in
      let record = "{'id': 1, 'text': '\(request.query["locale"] ?? "en")'}"
      return request.method != "GET" ? .status(204) : .quoted(request.url.path == "/memos" ? "[\(record)]" : record)
    }
    let library = app.launch()
    let (english, french) = await (library.readMemos(), library.readMemos(["locale": "fr"]))
    let one = library.record(of: Memo.self, at: "memos/\(try english.id("en"))", query: ["locale": "fr"])
    try one.update { $0.text = "oui" }
    #expect(english.texts == ["en"] && french.texts == ["oui"])
    try french.update(french.id("oui")) { $0.tag = "x" }
    await library.flush()
    #expect(app.writes == ["PATCH /memos/1?locale=fr {'tag':'x','text':'oui'}"])
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func itsDeleteFailsIfTheServerTreatsThePersonAsAGuest(isGuest: Bool) async throws {
    let app = try MemoApp(["a", "b"])
    let library = await app.open().0
    try library.record(of: Memo.self, at: "memos/1").delete()
    app.setNetwork { request, _ in request.url.path != "/memos" ? .status(404) : isGuest ? .json("[]") : nil }
    await library.flush()
    #expect(library.changes.map(\.error?.reason) == (isGuest ? [.notFound] : []))
  }

  @Test @available(iOS 17, macOS 14, *) func aNamedRecordIsChosenByAnItemThatWouldOrderAList() async throws {
    let app = try MemoApp()
    app.setNetwork { request, _ in
      .quoted(request.method == "GET" ? "{'text': '\(request.query["order"] ?? "")'}" : request.text)
    }
    let library = app.launch()
    let records = ["1", "2"].map { library.record(of: Memo.self, at: "shipping", query: ["order": $0]) }
    for record in records { await record.refresh() }
    for record in records { try record.update { $0.text += "!" } }
    await library.flush()
    #expect(app.writes == ["1", "2"].map { "PATCH /shipping?order=\($0) {'text':'\($0)!'}" })
  }
}
