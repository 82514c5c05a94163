import TestSupport
import Testing

@testable import BreedFeatures
@testable import HTTPStubs

/// Whether a record on the server is the one that a change has made or is meant for.
@MainActor @Suite(.timeLimit(.minutes(2))) struct RecordMatchTests {
  @Test(arguments: [7, 8], [true, false])
  @available(iOS 17, macOS 14, *) func aCreateDoesNotTakeAnotherPersonsRecord(owner: Int, isRefused: Bool) async throws
  {
    let app = try MemoApp()
    let (library, memos) = await app.open()
    app.setNetwork { [server = app.server] request, _ in
      guard request.method == "POST" else { return nil }
      server.insert(["text": JSON.text("nine"), "user_id": .number("7")])
      return .quoted("{'id': 1, 'text': 'nine', 'user_id': 7}", status: 201)
    }
    try memos.create(Memo(text: "nine"))
    await library.flush()
    try memos.create(Memo(text: "ten"))
    app.server.insert(["text": JSON.text("ten"), "user_id": .number("\(owner)")])
    app.answerNextWrite(with: isRefused ? .text("Must be unique.", status: 400) : .lostReply)
    await app.settle(library)
    #expect(library.changes.map(\.error?.reason) == (owner == 7 ? [] : [isRefused ? .unexpectedStatus : .unconfirmed]))
  }

  @Test(arguments: ["mine", "theirs", "theirs, with no URL"])
  @available(iOS 17, macOS 14, *) func aSummaryAloneDoesNotMatchALostCreate(found: String) async throws {
    let app = try MemoApp()
    let (library, memos) = await app.open()
    try memos.create(Memo(text: "mine", tag: "7"))
    app.setNetwork { [server = app.server] request, _ in
      guard request.method == "GET" else {
        server.insert(Memo(text: found, tag: "7"))
        return .lostReply
      }
      guard request.url.path == "/memos" else { return found.hasSuffix("URL") ? .status(404) : nil }
      return app.writes.isEmpty ? nil : .quoted("[{'id': 1, 'tag': '7'}]")
    }
    await app.settle(library)
    #expect(library.changes.map(\.error?.reason) == (found == "mine" ? [] : [.unconfirmed]) && app.writes.count == 1)
  }

  @Test @available(iOS 17, macOS 14, *) func aCreateThatKeepsFailingIsNotRepeatedForLong() async throws {
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open()
    try memos.create(Memo(text: "awaits approval"))
    app.setNetwork { request, _ in request.method == "POST" ? .status(500) : nil }
    for _ in 0..<5 { await app.settle(library) }
    #expect(app.writes.count == 3 && library.changes.map(\.error?.reason) == [.unconfirmed])
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func aRenameWithALostReplyIsFoundAtItsNewID(isDeleted: Bool) async throws {
    struct Page: Codable { var slug: String, text: String }
    let (app, slug) = (try MemoApp(), Locked<String?>("a"))
    app.setNetwork { request, _ in
      let json = slug.value.map { "{'slug': '\($0)', 'text': 'Home'}" } ?? ""
      guard request.url.path != "/memos" else { return .quoted("[\(json)]") }
      guard request.url.lastPathComponent == slug.value else { return .status(404) }
      guard request.method != "GET" else { return .quoted(json) }
      slug.withLock { $0 = request.method == "PATCH" ? "b" : nil }
      return request.method == "PATCH" ? .lostReply : .status(204)
    }
    let library = app.launch()
    let pages = library.records(of: Page.self, at: "memos", idKey: "slug")
    await pages.refresh()
    let id = try pages.rows.at(0).id
    try pages.update(id) { $0.slug = "b" }
    await library.flush()
    if isDeleted { try pages.delete(id) }
    await app.settle(library)
    #expect(slug.value == (isDeleted ? nil : "b") && library.changes.isEmpty)
    #expect(pages.rows.map(\.id) == (isDeleted ? [] : [id]))
  }

  @Test @available(iOS 17, macOS 14, *) func anEditedTimeOfCreationIsNoReusedID() async throws {
    let app = try MemoApp()
    app.server.insert(["text": "scan", "created": "2019-01-01T00:00:00Z"])
    let (library, memos) = await app.open()
    try memos.delete(memos.id("scan"))
    app.server.update(id: 1, ["text": "invoice", "created": "2020-01-01T00:00:00Z"])
    app.wait(60)
    await library.flush()
    #expect(app.texts.isEmpty && library.changes.isEmpty)
  }

  @Test(arguments: [true, false])
  @available(iOS 17, macOS 14, *) func aDeletesMissingListCountsOnlyIfAPathAboveItAnswers(isDown: Bool) async throws {
    let app = try MemoApp(["a"])
    app.setNetwork { request, _ in request.url.path == "/cats/7/memos" ? .quoted("[{'id': 1, 'text': 'a'}]") : nil }
    let library = app.launch()
    let memos = library.records(of: Memo.self, at: "cats/7/memos", itemPath: "memos")
    await memos.refresh()
    try memos.delete(memos.id("a"))
    app.setNetwork { request, _ in request.url.path == "/cats" && !isDown ? .json("[]") : .status(404) }
    await app.settle(library)
    #expect(library.status.pendingCount == (isDown ? 1 : 0) && library.status.failedCount == 0)
    app.setNetwork()
    await library.flush()
    #expect(app.texts.isEmpty == isDown)
  }

  @Test(arguments: ["2026-01-01", "9B0C1F2E-7A34-4C5D-8E6F-0123456789AB"])
  @available(iOS 17, macOS 14, *) func aChosenIDDecidesAloneOnlyIfItIsRandom(id: String) async throws {
    struct Entry: Codable { var id: String, text: String }
    let app = try MemoApp()
    let library = app.launch()
    try library.records(of: Entry.self, at: "memos").create(Entry(id: id, text: "My long entry"))
    app.setNetwork { request, _ in
      request.method == "POST"
        ? .lostReply : .quoted(app.writes.isEmpty ? "[]" : "[{'id': '\(id)', 'text': 'My long entry too'}]")
    }
    await app.settle(library)
    #expect(library.changes.map(\.error?.reason) == (id.count == 10 ? [.unconfirmed] : []))
  }

  @Test @available(iOS 17, macOS 14, *) func anOldRecordThatWasOnlyEditedIsNoLostCreate() async throws {
    let app = try MemoApp()
    app.server.insert(Memo(text: "Milk", tag: "1"))
    let (library, memos) = await app.open()
    try memos.create(Memo(text: "Milk", tag: "0"))
    app.setNetwork { [server = app.server] request, _ in
      guard request.method == "POST" else { return nil }
      server.update(id: 1, ["tag": "0"])
      return .lostReply
    }
    await app.settle(library)
    #expect(library.changes.map(\.error?.reason) == [.unconfirmed])
  }

  @Test @available(iOS 17, macOS 14, *) func anEditAfterALostCreateConflictsWithAFieldThatWasFilledIn() async throws {
    let app = try MemoApp()
    let (library, memos) = await app.open()
    let id = try memos.create(Memo(text: "a"))
    app.setNetwork { request, serve in
      if request.method == "POST" { _ = serve() }
      return .lostReply
    }
    await library.flush()
    app.server.update(id: 1, ["tag": "theirs"])
    try memos.update(id) { $0.tag = "mine" }
    app.setNetwork()
    await app.settle(library)
    #expect(memos.reasons == [.conflict] && app.memos.map(\.tag) == ["theirs"])
  }

  @Test(arguments: ["moved", "times out", "signs in"])
  @available(iOS 17, macOS 14, *) func theListWithoutItsFilterDecidesALostCreateAndNeverHoldsIt(list: String)
    async throws
  {
    let app = try MemoApp()
    let library = app.launch()
    try library.memos(["text": "new"]).create(Memo(text: "new"))
    app.setNetwork { [server = app.server] request, _ in
      guard request.method == "POST" else {
        guard request.url.path == "/memos" else { return .signInPage }
        return request.query["text"] != nil
          ? nil : ["times out": .error(.timedOut), "signs in": .status(302, headers: ["Location": "/"])][list]
      }
      guard app.writes.count == 1 else { return nil }
      if list == "moved" { server.insert(Memo(text: "approved")) }
      return .lostReply
    }
    await app.settle(library)
    #expect(library.changes.map(\.error?.reason) == (list == "signs in" ? [] : [.unconfirmed]))
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func aChangeAtANameDoesNotReachThatNamesNextRecord(isDelete: Bool) async throws {
    let (app, id) = (try MemoApp(), Locked(1))
    app.setNetwork { request, _ in
      request.method == "DELETE" ? .status(204) : .quoted("{'id': \(id.value), 'text': 'shift'}")
    }
    let library = app.launch()
    let current = library.record(of: Memo.self, at: "memos/current")
    await current.refresh()
    let opened = try #require(current.row)
    if isDelete { try current.delete() }
    id.withLock { $0 = 2 }
    if !isDelete {
      await current.refresh()
      try current.update(opened, to: Memo(text: "shift", tag: "Monday"))
    }
    await library.flush()
    #expect(app.writes.isEmpty && current.row?.error?.reason == .conflict)
    try current.retry()
    await library.flush()
    #expect(app.writes.count == 1)
  }

  @Test(arguments: ["edited", "unreadable"])
  @available(iOS 17, macOS 14, *) func aDeleteSparesTheNextRecordWithItsID(doubt: String) async throws {
    let app = try MemoApp()
    app.server.insert(["text": "old", "created_at": "2026-01-01T00:00:00Z"])
    let (library, memos) = await app.open()
    let id = try memos.id("old")
    if doubt == "edited" { try memos.rename("old", to: "older") }
    await library.flush()
    try memos.delete(id)
    app.server.update(id: 1, ["text": "new", "created_at": "2026-02-01T00:00:00Z"])
    app.wait(61)
    app.setNetwork { request, _ in request.method == "GET" && doubt == "unreadable" ? .status(502) : nil }
    await library.flush()
    app.setNetwork()
    await library.flush()
    #expect(app.texts == ["new"] && library.changes.isEmpty)
  }

  @Test(arguments: ["retried", "merged"])
  @available(iOS 17, macOS 14, *) func anEditAtANameStaysWithItsRecord(then: String) async throws {
    let (app, record) = (try MemoApp(), Locked("'id': 1, 'text': 'a'"))
    app.setNetwork { _, _ in .quoted("{\(record.value)}") }
    let library = app.launch()
    let current = library.record(of: Memo.self, at: "memos/current")
    await current.refresh()
    try current.update { $0.text = "mine" }
    record.withLock { $0 = "'id': 1, 'text': 'b'" }
    if then == "retried" { await library.flush() }
    record.withLock { $0 = "'id': 2, 'text': 'b'" }
    await current.refresh()
    try then == "retried" ? current.retry() : current.delete()
    await library.flush()
    #expect(app.writes.isEmpty && library.changes.first?.error?.reason == .conflict)
  }

  @Test @available(iOS 17, macOS 14, *) func aRetriedUpdateDoesNotReachACreateThatHasGotItsID() async throws {
    let app = try MemoApp(["old"])
    let (library, memos) = await app.open()
    let id = try memos.id("old")
    try memos.rename("old", to: "edited")
    try memos.create(Memo(text: "new"))
    app.setNetwork { request, _ in
      request.url.path == "/memos/1" ? .status(404) : request.method == "POST" ? .status(204) : .json("[]")
    }
    await library.flush()
    try memos.retry(id)
    await library.flush()
    #expect(app.writes.count { $0.hasPrefix("PATCH") } == 1)
  }

  @Test @available(iOS 17, macOS 14, *) func anotherPersonsRecordIsRecognisedByAnOwnOneInAnotherList() async throws {
    let app = try MemoApp()
    let library = app.launch()
    try library.memos(["tag": "x"]).create(Memo(text: "Hello", tag: "x"))
    app.answerNextWrite(with: .quoted("{'id': 9, 'text': 'Hello', 'tag': 'x', 'author': 2}", status: 201))
    await library.flush()
    let memos = await library.readMemos(["tag": "y"])
    try memos.create(Memo(text: "Thanks", tag: "y"))
    app.server.insert(["text": "Thanks", "tag": "y", "author": "3"])
    app.answerNextWrite(with: .lostReply)
    await app.settle(library)
    #expect(library.changes.map(\.error?.reason) == [.unconfirmed])
  }

  @Test @available(iOS 17, macOS 14, *) func aRecordThatGivesItsFileUnderAnotherKeyNeedsATypedText() async throws {
    let app = try MemoApp()
    let (library, memos) = await app.open()
    try memos.create(Memo(text: "", photo: RecordFile(Data("mine".utf8), named: "a.txt")))
    app.server.insert(["text": "", "source_url": "/theirs.png"])
    app.answerNextWrite(with: .lostReply)
    await app.settle(library)
    #expect(library.changes.map(\.error?.reason) == [.unconfirmed] && app.writes.count == 1)
  }
}
