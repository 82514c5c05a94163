import TestSupport
import Testing

@testable import BreedFeatures

/// One record in several lists with different filters.
@MainActor @Suite(.timeLimit(.minutes(2))) struct RecordFilterTests {
  @Test
  @available(iOS 17, macOS 14, *) func aChangeMovesItsRowBetweenFilteredListsAndKeepsItsID() async throws {
    let app = try MemoApp()
    app.server.insert(Memo(text: "a", tag: "open"))
    let library = app.launch()
    let (open, done) = await (library.readMemos(["tag": "open"]), library.readMemos(["tag": "done"]))
    let (id, new) = (try open.id("a"), try open.create(Memo(text: "b", tag: "open")))
    for id in [id, new] { try open.update(id) { $0.tag = "done" } }
    for step in ["unsent", "sent", "read"] {
      if step == "sent" { await library.flush() }
      if step == "read" { for list in [open, done] { await list.refresh() } }
      let stored = app.launch().memos(["tag": "done"])
      #expect(open.rows.isEmpty && done.rows.map(\.id) == [id, new] && stored.rows.map(\.id) == [id, new], "\(step)")
    }
  }

  @Test
  @available(iOS 17, macOS 14, *) func aListWritesThroughOnlyWhatDiffersFromItsLastRead() async throws {
    let app = try MemoApp(["A long text"])
    let (library, whole) = await app.open()
    let short = library.records(of: Memo.self, at: "short", itemPath: "memos")
    for tag in ["a", "b"] {
      app.setNetwork { _, _ in .quoted("[{'id': 1, 'text': 'A l', 'tag': '\(tag)'}]") }
      await short.refresh()
    }
    #expect(whole.rows.map(\.value) == [Memo(text: "A long text", tag: "b")] && short.texts == ["A l"])
  }

  @Test @available(iOS 17, macOS 14, *) func aRowLeavesItsFilterAlsoIfAnotherListsReplyCameFirst() async throws {
    let (app, gate) = (try MemoApp(["a"]), Stubs.Gate())
    let (library, all) = await app.open()
    let filtered = await library.readMemos(["text": "a"])
    app.server.update(id: 1, ["text": "b"])
    app.setNetwork { request, serve in request.query.isEmpty ? nil : serve().held(by: gate) }
    let refresh = Task { await filtered.refresh() }
    try await eventually { app.stubs.requests.count == 3 }
    await all.refresh()
    gate.open()
    await refresh.value
    #expect(filtered.rows.isEmpty && all.texts == ["b"])
  }

  @Test(arguments: [["b"], ["a", "b"], []])
  @available(iOS 17, macOS 14, *) func aSlowReplyThatLagsUndoesNoWriteThatALaterReadHasShown(texts: [String])
    async throws
  {
    let (app, gate) = (try MemoApp(["a"]), Stubs.Gate())
    let (library, all) = await app.open()
    let sorted = await library.readMemos(["ordering": "text"])
    switch texts.count {
    case 0: try all.delete(all.id("a"))
    case 1: try all.rename("a", to: "b")
    default: try all.create(Memo(text: "b"))
    }
    await library.flush()
    app.setNetwork { request, _ in request.query.isEmpty ? nil : .quoted("[{'id': 1, 'text': 'a'}]").held(by: gate) }
    let refresh = Task { await sorted.refresh() }
    try await eventually { app.stubs.requests.last?.query.isEmpty == false }
    await all.refresh()
    gate.open()
    await refresh.value
    #expect(sorted.texts == texts && all.texts == texts && sorted.isStale)
  }

  @Test @available(iOS 17, macOS 14, *) func aRowJoinsAListWithTheFieldsThatItsOwnTypeLacks() async throws {
    struct Slim: Codable { var text: String }
    let app = try MemoApp(["a"])
    app.server.update(id: 1, ["tag": "red"])
    let library = app.launch()
    let (old, new) = (
      library.records(of: Slim.self, at: "memos"), await library.readMemos(["text": "b", "tag": "red"])
    )
    await old.refresh()
    try old.update(old.rows.at(0).id) { $0.text = "b" }
    #expect(new.rows.map(\.value) == [Memo(text: "b", tag: "red")])
    #expect(app.launch().memos(["text": "b", "tag": "red"]).texts == ["b"])
    let joined = library.memos(["text": "b"])
    #expect(joined.rows.map(\.value.tag) == ["red"])
    app.server.update(id: 1, ["tag": "blue"])
    await old.refresh()
    #expect(joined.rows.map(\.value.tag) == ["blue"] && new.rows.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aRowStaysOutOfItsFilterWhileItsUpdatesReplyIsLate() async throws {
    let (app, gate) = (try MemoApp(["a"]), Stubs.Gate())
    let library = app.launch()
    let filtered = await library.readMemos(["text": "a"])
    try filtered.rename("a", to: "b")
    app.setNetwork { request, serve in request.method == "GET" ? nil : serve().held(by: gate) }
    let flush = Task { await library.flush() }
    try await eventually { app.texts == ["b"] }
    await library.record(of: Memo.self, at: "memos/1").refresh()
    #expect(filtered.rows.isEmpty)
    gate.open()
    await flush.value
  }

  @Test @available(iOS 17, macOS 14, *) func aLateReplyDoesNotBringBackARecordThatIsGone() async throws {
    let (app, gate, isServed) = (try MemoApp(["a", "b"]), Stubs.Gate(), Locked(false))
    let (library, memos) = await app.open()
    app.setNetwork { request, serve in
      defer { isServed.withLock { $0 = true } }
      return request.url.path == "/memos" ? serve().held(by: gate) : nil
    }
    let refresh = Task { await memos.refresh() }
    try await eventually { isServed.value }
    app.server.remove(id: 1)
    await library.record(of: Memo.self, at: "memos/1").refresh()
    gate.open()
    await refresh.value
    #expect(memos.texts == ["b"])
  }

  @Test @available(iOS 17, macOS 14, *) func aRecordThatLeavesAListWithALimitIsNotTakenForDeleted() async throws {
    let app = try MemoApp(["Tom", "Kit"])
    let (library, memos) = await app.open()
    let id = try memos.id("Tom")
    for record in ["{'id': 1, 'text': 'Tom'}", "{'id': 2, 'text': 'Kit'}"] {
      app.setNetwork { _, _ in .quoted("[\(record)]") }
      app.wait(100)
      _ = await library.readMemos(["limit": "1"])
    }
    app.setNetwork()
    app.server.update(id: 1, ["text": "Thomas"])
    await memos.refresh()
    #expect(memos.row(id)?.value.text == "Thomas")
  }

  @Test(arguments: [["is_done": "false"], ["state": "open"]])
  @available(iOS 17, macOS 14, *) func aFormDoesNotBringARowBackIntoAFilterThatItHasLeft(query: [String: String])
    async throws
  {
    struct Chore: Codable { var text: String, isDone = true, state = "done" }
    let app = try MemoApp()
    app.server.insert(Chore(text: "a", isDone: false, state: "open"))
    let library = app.launch()
    let open = library.records(of: Chore.self, at: "memos", query: query)
    await open.refresh()
    let row = try open.update(open.rows.at(0), to: Chore(text: "a"))
    await library.flush()
    try open.update(row, to: Chore(text: "b"))
    #expect(open.rows.isEmpty)
    await library.flush()
    #expect(open.rows.isEmpty && app.texts == ["b"])
  }

  @Test(arguments: ["notes", nil])
  @available(iOS 17, macOS 14, *) func aMoveToAnotherParentMakesBothListsReadTheirLaterPages(itemPath: String?)
    async throws
  {
    struct Note: Codable { var cat: Int }
    let (app, cats) = (try MemoApp(), Locked([1: 7, 2: 7, 3: 8, 4: 8, 5: 7, 6: 9, 7: 9, 8: 9]))
    app.setNetwork { request, _ in
      if request.method == "PATCH" { cats.withLock { $0[5] = 8 } }
      guard request.url.lastPathComponent == "notes" else { return .quoted("{'id': 5, 'cat': \(cats.value[5] ?? 0)}") }
      let (cat, after) = (Int(request.url.pathComponents[2]) ?? 0, Int(request.query["cursor"] ?? "") ?? 0)
      let ids = cats.value.filter { $1 == cat && $0 > after }.keys.sorted()
      let next = ids.count > 1 ? "'\(request.url.path)?cursor=\(ids[0])'" : "null"
      return .quoted("{'next': \(next), 'results': [{'id': \(ids[0]), 'cat': \(cat)}]}")
    }
    let library = app.launch()
    let lists = [7, 8, 9].map {
      library.records(of: Note.self, at: "cats/\($0)/notes", itemPath: itemPath.map { .init(verbatim: $0) })
    }
    for list in lists { await list.refresh() }
    try lists[0].update(lists[0].rows.at(2).id) { $0.cat = 8 }
    await library.flush()
    app.takeRequests()
    for list in lists { try await list.show() }
    #expect(lists.map { $0.rows.compactMap(\.serverID) } == [["1", "2"], ["3", "4", "5"], ["6", "7", "8"]])
    #expect(app.takeRequests().count { $0.contains("/9/") } == 1)
  }

  @Test(arguments: ["expand", "search"], ["stored", "new", "sent"])
  @available(iOS 17, macOS 14, *) func aRowMovesBetweenListsThatShareAnItemForTheServer(item: String, state: String)
    async throws
  {
    let app = try MemoApp()
    app.server.insert(Memo(text: "a", tag: "open"))
    let library = app.launch()
    let open = await library.readMemos(["tag": "open", item: "a"])
    let (done, other) = await (
      library.readMemos(["tag": "done", item: "a"]), library.readMemos(["tag": "done", item: "b"])
    )
    let id = try state == "new" ? open.create(Memo(text: "ab", tag: "open")) : open.id("a")
    var row = try #require(open.row(id))
    for tag in ["done", "open"] {
      row = try open.update(row, to: Memo(text: row.value.text, tag: tag))
      if state == "stored" { try open.create(Memo(text: "between", tag: "open")) }
      if state == "sent" { await library.flush() }
      #expect([open, done, other].map { $0.row(id) != nil } == [tag == "open", tag == "done", false])
    }
  }

  @Test(arguments: [true, false])
  @available(iOS 17, macOS 14, *) func aDiscardMakesAListCheckARowThatTheServerHasTakenOut(isDeleted: Bool) async throws
  {
    let app = try MemoApp(count: 3, pageSize: 2)
    for id in 1...3 { app.server.update(id: id, ["tag": "open"]) }
    let library = app.launch()
    let memos = library.records(of: Memo.self, at: "memos", query: ["tag": "open"], maxAge: .seconds(600))
    await memos.refresh()
    if isDeleted { app.server.remove(id: 3) } else { app.server.update(id: 3, ["tag": "done"]) }
    app.wait(isDeleted ? 0 : 61)
    try memos.update(memos.id("3")) { $0.tag = "mine" }
    await library.flush()
    try memos.discard(memos.id("3"))
    #expect(memos.isStale)
    try await memos.show()
    #expect(memos.texts == ["1", "2"] && !memos.isStale)
  }

  @Test @available(iOS 17, macOS 14, *) func aNewRowJoinsTheListsWithItsPathsQuery() async throws {
    let library = try MemoApp().launch()
    let lists = [["tag": "open"], ["tag": "done"], [:]].map {
      library.records(of: Memo.self, at: "memos?team=a", query: $0)
    }
    let id = try lists[0].create(Memo(text: "a", tag: "open"))
    #expect(lists.map(\.rows.count) == [1, 0, 1])
    try lists[0].update(id) { $0.tag = "done" }
    #expect(lists.map(\.rows.count) == [0, 1, 1])
  }

  @Test @available(iOS 17, macOS 14, *) func aNewRowWithNoValueForAFilterIsOnlyWhereItWasMade() async throws {
    let library = try MemoApp().launch()
    let (tagged, both) = (library.memos(["tag": "x"]), library.memos(["tag": "x", "text": "a"]))
    try tagged.create(Memo(text: "a"))
    try tagged.update(tagged.create(Memo(text: "b", tag: "x"))) { $0.tag = nil }
    #expect(tagged.texts == ["a"] && both.rows.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func anUnsentEditStaysInAListWhoseFilterIsAWordForTheServer() async throws {
    let app = try MemoApp()
    app.setNetwork { _, _ in .quoted("[{'id': 1, 'text': 'a', 'tag': 'draft'}]") }
    let memos = await app.launch().readMemos(["tag": "any"])
    try memos.rename("a", to: "b")
    app.setNetwork { _, _ in .quoted("[]") }
    await memos.refresh()
    #expect(memos.texts == ["b"])
  }

  @Test @available(iOS 17, macOS 14, *) func aRowThatJoinsAListTakesNoExcerptFromAThirdOne() async throws {
    let app = try MemoApp(["a"])
    app.server.update(id: 1, ["tag": "a long text"])
    let library = app.launch()
    let (old, new) = await (library.readMemos(["text": "a"]), library.readMemos(["text": "b"]))
    try old.rename("a", to: "b")
    app.setNetwork { _, _ in .quoted("[{'id': 1, 'text': 'a', 'tag': 'a long...', 'rank': 0.123456789}]") }
    _ = await library.readMemos(["search": "a"])
    #expect(new.rows.map(\.value.tag) == ["a long text"])
    #expect(app.launch().memos(["text": "b"]).rows.map(\.value.tag) == ["a long text"])
  }
}
