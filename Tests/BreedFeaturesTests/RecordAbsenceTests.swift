import TestSupport
import Testing

@testable import BreedFeatures

/// A record that a reply or a read lacks, or seems to have, decides a change only where that is evidence.
@MainActor @Suite(.timeLimit(.minutes(2))) struct RecordAbsenceTests {
  @Test(arguments: [Stubs.Reply.quoted("{'affected': 0}"), .quoted("null"), .status(204)])
  @available(iOS 17, macOS 14, *) func anUpdateOfADeletedRecordFailsInSpiteOfASuccess(reply: Stubs.Reply) async throws {
    let app = try MemoApp(["a", "other"])
    let (library, memos) = await app.open()
    try memos.rename("a", to: "typed")
    app.server.remove(id: 1)
    app.wait(60)
    app.answerNextWrite(with: reply)
    await library.flush()
    #expect(try memos.row(memos.id("typed"))?.error?.reason == .notFound)
  }

  @Test(arguments: [false, true], [false, true])
  @available(iOS 17, macOS 14, *) func aDeleteIsNotDoneWhileEveryPathIsMissing(isDetail: Bool, isInDoubt: Bool)
    async throws
  {
    let app = try MemoApp(["a", "other"])
    let (library, memos) = await app.open()
    if isDetail { try library.record(of: Memo.self, at: "memos/1").delete() } else { try memos.delete(memos.id("a")) }
    app.answerNextWrite(with: .status(502))
    if isInDoubt { await library.flush() }
    app.setNetwork { _, _ in .text("404 page not found", status: 404) }
    await app.settle(library)
    #expect(library.changes.map(\.error?.reason) == [.notFound])
  }

  @Test @available(iOS 17, macOS 14, *) func aLostCreateIsNotTakenForThePreviousOneThatAListShowsAlike() async throws {
    let app = try MemoApp(["other"])
    let (library, memos) = await app.open()
    try memos.create(Memo(text: "same", tag: "first"))
    await library.flush()
    let isLost = Locked(true)
    app.setNetwork { request, serve in
      guard request.method == "GET" else { return isLost.withLock { exchange(&$0, with: false) } ? .lostReply : nil }
      return .quoted("[{'id': 1, 'text': 'other'}, {'id': 2, 'text': 'same'}]")
    }
    try memos.create(Memo(text: "same", tag: "second"))
    await app.settle(library)
    #expect(app.memos.map(\.tag) == [nil, "first", "second"])
  }

  @Test @available(iOS 17, macOS 14, *) func aLostCreateIsNotTakenForAnOldRecordAfterItsListWasRefused() async throws {
    let app = try MemoApp(["fed"])
    let (library, memos) = await app.open()
    try memos.create(Memo(text: "fed"))
    app.setNetwork { _, _ in .status(502) }
    await library.flush()
    app.setNetwork { _, _ in .status(404) }
    await memos.refresh()
    app.setNetwork()
    await app.settle(library)
    #expect(library.changes.map(\.error?.reason) == [.unconfirmed])
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func aLostCreateThatHasLeftItsFilterIsNotRepeated(hasArrived: Bool) async throws {
    let app = try MemoApp(["other"])
    let library = app.launch()
    let open = await library.readMemos(["tag": "open"])
    try open.create(Memo(text: "new", tag: "open"))
    let isLost = Locked(true)
    app.setNetwork { [server = app.server] request, _ in
      guard request.method == "POST", isLost.withLock({ exchange(&$0, with: false) }) else { return nil }
      if hasArrived { server.insert(Memo(text: "new", tag: "done")) }
      return .lostReply
    }
    await app.settle(library)
    #expect(app.texts == ["other", "new"] && open.reasons == [hasArrived ? .unconfirmed : nil])
  }

  @Test(arguments: [422, 500], [false, true])
  @available(iOS 17, macOS 14, *) func aDeleteIsNotSentBeforeTheMoveOfARecordThatRefersToIt(status: Int, isInList: Bool)
    async throws
  {
    struct Remark: Codable { var home: Int, others: [Int] }
    let app = try MemoApp(["old", "new", "unrelated"])
    app.stubs.collection(at: "/remarks", [Remark(home: 1, others: [1])])
    let (library, memos) = await app.open()
    let remarks = library.records(of: Remark.self, at: "remarks")
    await remarks.refresh()
    try remarks.update(remarks.rows.at(0).id) { if isInList { $0.others = [2] } else { $0.home = 2 } }
    for text in ["old", "unrelated"] { try memos.delete(memos.id(text)) }
    let refusal = app.stubs.on(.patch("/remarks/1")).reply(.status(status))
    await app.settle(library)
    #expect(app.texts == ["old", "new"] && memos.reasons == (status == 422 ? [.invalidRequest, nil] : [nil]))
    refusal.remove()
    for change in library.changes { try library.retry(change) }
    await app.settle(library)
    #expect(
      app.writes.suffix(2).map { $0.prefix(14) } == ["PATCH /remarks", "DELETE /memos/"] && library.changes.isEmpty)
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func aRecordThatWasMovedDoesNotFailWithItsFirstUnsentParent(isSent: Bool) async throws
  {
    struct Remark: Codable { var memo: RecordReference }
    let app = try MemoApp(["other"])
    let server = app.stubs.collection(at: "/remarks")
    let (library, memos) = await app.open()
    let remarks = library.records(of: Remark.self, at: "remarks")
    let first = try memos.create(Memo(text: "first"))
    let id = try remarks.create(Remark(memo: RecordReference(isSent ? "1" : first)))
    if isSent {
      await library.flush()
    }
    let parents = try ["second", "third"].map { text in
      let parent = try memos.create(Memo(text: text))
      try remarks.update(id) { $0.memo = RecordReference(parent) }
      return parent
    }
    for parent in isSent ? [parents[0]] : [first, parents[0]] { try memos.delete(parent) }
    await library.flush()
    #expect(try server.records(as: Remark.self).map(\.memo) == [RecordReference(parents[1])] && library.changes.isEmpty)
  }

  @Test(arguments: ["", "'pagination': {'next': {'page': 2}},"])
  @available(iOS 17, macOS 14, *) func aCountOfOnePageIsNoTotal(metadata: String) async throws {
    let app = try MemoApp()
    app.setNetwork { request, _ in
      let page = request.query["page"].flatMap { Int($0) } ?? 1
      let items = (1...23).dropFirst((page - 1) * 10).prefix(10).map { "{'id': \($0), 'text': 'a'}" }
      return .quoted("{'count': \(items.count), \(page < 3 ? metadata : "") 'data': [\(items.joined(separator: ","))]}")
    }
    let memos = await app.open().1
    #expect(memos.rows.count == 23 && memos.isComplete && memos.error == nil)
  }

  @Test @available(iOS 17, macOS 14, *) func aListThatFillsItsOwnLimitDoesNotProveACreateAbsent() async throws {
    let app = try MemoApp(["a", "b"])
    app.setNetwork { request, serve in
      guard request.method == "POST" else { return .quoted("[{'id': 1, 'text': 'a'}, {'id': 2, 'text': 'b'}]") }
      _ = serve()
      return .lostReply
    }
    let library = app.launch()
    try await library.readMemos(["limit": "2"]).create(Memo(text: "c"))
    await app.settle(library)
    #expect(app.texts == ["a", "b", "c"] && library.changes.map(\.error?.reason) == [.unconfirmed])
  }

  @Test(arguments: [401, 422, 500])
  @available(iOS 17, macOS 14, *) func aLostCreateIsRepeatedIfTheServerNeedsTheListsFilter(status: Int) async throws {
    let app = try MemoApp()
    let library = app.launch()
    try await library.readMemos(["tag": "open"]).create(Memo(text: "new", tag: "open"))
    app.answerNextWrite(with: .lostReply)
    await library.flush()
    app.setNetwork { request, _ in request.method == "GET" && request.query["tag"] == nil ? .status(status) : nil }
    await app.settle(library)
    #expect(app.texts == ["new"] && library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aRecordWithNoURLOfItsOwnIsLookedForOutsideItsFilter() async throws {
    let app = try MemoApp()
    app.server.insert(Memo(text: "a", tag: "open"))
    app.setNetwork { request, _ in request.method == "GET" && request.url.path != "/memos" ? .status(405) : nil }
    let library = app.launch()
    try await library.readMemos(["tag": "open"]).rename("a", to: "mine")
    app.server.update(id: 1, ["text": "theirs", "tag": "done"])
    app.wait(60)
    await library.flush()
    #expect(library.changes.map(\.error?.reason) == [.conflict] && app.writes.isEmpty)
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func aDeleteDoesNotReachANewRecordWithItsID(isReused: Bool) async throws {
    let app = try MemoApp()
    app.server.insert(["text": "old", "created_at": "2026-01-01T00:00:00Z"])
    let (library, memos) = await app.open()
    try memos.delete(memos.id("old"))
    if isReused { app.server.update(id: 1, ["text": "new", "created_at": "2026-02-01T00:00:00Z"]) }
    app.wait(60)
    await library.flush()
    #expect(app.texts == (isReused ? ["new"] : []) && library.changes.isEmpty)
  }

  @Test(arguments: ["create", "delete"])
  @available(iOS 17, macOS 14, *) func aGuestsReadsDecideNothing(kind: String) async throws {
    let app = try MemoApp(["public", "private"])
    app.answerNextWrite(with: .status(204, headers: ["Set-Cookie": "login=ada-1234; Max-Age=9999"]))
    try await app.launch().repository.send(.post, "login")
    let (library, memos) = await app.open()
    if kind == "create" { try memos.create(Memo(text: "new")) } else { try memos.delete(memos.id("private")) }
    let isFirst = Locked(true)
    app.setNetwork { request, serve in
      guard request.method != "GET" else {
        let visible = "[{'id': 1, 'text': 'public'}\(kind == "create" ? ", {'id': 2, 'text': 'private'}" : "")]"
        return request.url.path == "/memos" ? .quoted(visible) : .status(404)
      }
      guard isFirst.withLock({ exchange(&$0, with: false) }) else { return .status(401) }
      if kind == "create" { _ = serve() }
      return .lostReply
    }
    await app.settle(library)
    app.setNetwork()
    await app.settle(library)
    #expect(app.texts == (kind == "create" ? ["public", "private", "new"] : ["public"]) && library.changes.isEmpty)
  }

  @Test(arguments: [BreedRepository.Conventions.Updates.put, .putChangedFields])
  @available(iOS 17, macOS 14, *) func aPutDoesNotCreateADeletedRecordOfALongListAgain(
    updates: BreedRepository.Conventions.Updates
  ) async throws {
    let app = try MemoApp(["a"] + (1...9).map(String.init), pageSize: 2)
    var conventions = BreedRepository.Conventions()
    conventions.updates = updates
    let (library, memos) = await app.open(conventions)
    try memos.rename("a", to: "typed")
    app.server.remove(id: 1)
    app.wait(60)
    await library.flush()
    #expect(app.writes.isEmpty && library.changes.map(\.error?.reason) == [.notFound])
  }

  @Test @available(iOS 17, macOS 14, *) func aRelationThatAReplyHasNotLoadedStays() async throws {
    struct Tagged: Codable { var text: String, tags: [String] }
    let app = try MemoApp()
    app.server.insert(Tagged(text: "a", tags: ["x"]))
    let library = app.launch()
    let list = library.records(of: Tagged.self, at: "memos")
    await list.refresh()
    try list.update(list.rows.at(0).id) { $0.text = "b" }
    app.answerNextWrite(with: .quoted("{'id': 1, 'text': 'b', 'tags': []}"), hasEffect: true)
    await library.flush()
    try list.update(list.rows.at(0).id) { $0.tags.append("y") }
    await library.flush()
    #expect(try app.server.records(as: Tagged.self).map(\.tags) == [["x", "y"]])
  }

  @Test(arguments: [Stubs.Reply.lostReply, .status(502)])
  @available(iOS 17, macOS 14, *) func anUndoIsSentAfterAnUpdateThatMayHaveArrived(reply: Stubs.Reply) async throws {
    let app = try MemoApp()
    app.server.insert(Memo(text: "a", tag: "red"))
    let (library, memos) = await app.open()
    try memos.update(memos.id("a")) { $0.tag = nil }
    app.answerNextWrite(with: reply, hasEffect: true)
    await library.flush()
    try memos.update(memos.id("a")) { $0.tag = "red" }
    // This server leaves out a key that has no value.
    app.setNetwork { request, _ in request.method == "GET" ? .quoted("{'id': 1, 'text': 'a'}") : nil }
    app.wait(60)
    await app.settle(library)
    #expect(app.memos == [Memo(text: "a", tag: "red")] && library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aListThatFillsItsOwnLimitDoesNotProveADelete() async throws {
    let app = try MemoApp(["a", "newer"])
    let library = app.launch()
    let memos = await library.readMemos(["limit": "1"])
    try memos.delete(memos.id("a"))
    app.setNetwork { request, _ in
      request.url.path == "/memos"
        ? .quoted("[{'id': 2, 'text': 'newer'}]") : .status(request.method == "GET" ? 405 : 400)
    }
    await library.flush()
    #expect(library.changes.map(\.error?.httpStatus) == [400])
  }

  @Test @available(iOS 17, macOS 14, *) func childrenThatNoReadShowsAreNotAddedTwice() async throws {
    struct Order: Codable { var text: String, itemsAttributes: [[String: String]]? }
    let app = try MemoApp(["a"])
    let library = app.launch()
    let orders = library.records(of: Order.self, at: "memos")
    await orders.refresh()
    try orders.update(orders.rows.at(0).id) { $0.itemsAttributes = [["name": "Jam"]] }
    app.answerNextWrite(with: .lostReply)
    await app.settle(library)
    #expect(app.writes.count == 1 && orders.reasons == [.unconfirmed])
    try orders.retry(orders.rows.at(0).id)
    await library.flush()
    #expect(app.writes.count == 2 && library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aDeleteWithA400FailsIfOnlyTheListLacksItsRecord() async throws {
    let app = try MemoApp(["archived", "other"])
    let (library, memos) = await app.open()
    try memos.delete(memos.id("archived"))
    app.setNetwork { request, _ in
      request.method == "DELETE"
        ? .status(400) : request.url.path == "/memos" ? .quoted("[{'id': 2, 'text': 'other'}]") : nil
    }
    await library.flush()
    #expect(library.changes.map(\.error?.httpStatus) == [400])
  }

  @Test @available(iOS 17, macOS 14, *) func aLostDeleteIsRepeatedIfItsRecordMayHaveLeftAFullList() async throws {
    let app = try MemoApp((1...5).map(String.init))
    let (library, memos) = await app.open()
    try memos.delete(memos.id("1"))
    app.answerNextWrite(with: .lostReply)
    await library.flush()
    app.server.insert(Memo(text: "6"))
    app.setNetwork { [server = app.server] request, _ in
      guard request.method == "GET" else { return nil }
      let newest = JSON.list(((try? server.records(as: JSON.self)) ?? []).suffix(5))
      return request.url.path == "/memos" ? .data(newest.data) : .status(404)
    }
    await app.settle(library)
    #expect(app.texts == ["2", "3", "4", "5", "6"] && library.changes.isEmpty)
  }

  @Test(arguments: ["offset", "from"])
  @available(iOS 17, macOS 14, *) func aListWithATotalThatIgnoresPagesIsProbed(name: String) async throws {
    let app = try MemoApp()
    app.setNetwork { request, _ in
      let ids = (1...7).dropFirst(request.query[name].flatMap { Int($0) } ?? 0).prefix(3)
      return .quoted("{'count': 7, 'items': [\(ids.map { "{'id': \($0), 'text': 'a'}" }.joined(separator: ","))]}")
    }
    let memos = await app.open().1
    let isKnown = name == "offset"
    #expect(memos.rows.count == (isKnown ? 7 : 3) && memos.isComplete == isKnown && (memos.error == nil) == isKnown)
  }

  @Test(arguments: [4, 5])
  @available(iOS 17, macOS 14, *) func refusedProbesDoNotShowThatARoundListHasEnded(count: Int) async throws {
    let (app, isFirst) = (try MemoApp((1...count).map(String.init)), Locked(true))
    app.setNetwork { [server = app.server] request, serve in
      guard request.method == "GET" else {
        guard isFirst.withLock({ exchange(&$0, with: false) }) else { return nil }
        if count == 5 { _ = serve() }
        return .lostReply
      }
      let all = (try? server.records(as: JSON.self)) ?? []
      return request.query.isEmpty ? .data(JSON.list(Array(all.prefix(5))).data) : .status(400)
    }
    let (library, memos) = await app.open()
    try memos.create(Memo(text: "new"))
    await app.settle(library)
    #expect(app.texts.count { $0 == "new" } == 1)
    #expect(library.changes.map(\.error?.reason) == (count == 5 ? [.unconfirmed] : []))
  }

  @Test @available(iOS 17, macOS 14, *) func aChangeIsSentInTheLanguageInWhichItWasMade() async throws {
    let app = try MemoApp(["Hello"])
    try await app.launch(language: "fr").readMemos().rename("Hello", to: "Bonjour")
    app.wait(61)
    await app.launch(language: "en").flush()
    #expect(app.stubs.requests.map { $0.header("Accept-Language") } == ["fr", "fr", "fr"] && app.texts == ["Bonjour"])
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func aCachedListWithNoAgeProvesNoAbsence(hasExpiry: Bool) async throws {
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open()
    try memos.create(Memo(text: "b"))
    app.setNetwork { request, serve in
      guard request.method == "GET" else {
        _ = serve()
        return .lostReply
      }
      let list = Stubs.Reply.quoted("[{'id': 1, 'text': 'a'}]")
      guard hasExpiry else { return request.query.isEmpty ? list : nil }
      return list.headers([
        "Cache-Control": "max-age=900", "Date": "Sat, 02 Jan 2027 10:14:00 GMT",
        "Expires": "Sat, 02 Jan 2027 10:15:00 GMT",
      ])
    }
    await app.settle(library)
    #expect(app.texts == ["a", "b"] && memos.reasons == [nil, .unconfirmed])
  }

  @Test @available(iOS 17, macOS 14, *) func aDeleteIsSentAgainIfTheBackendComesBackAfterItsListWasMissing()
    async throws
  {
    let app = try MemoApp(["a", "other"])
    let (library, memos) = await app.open()
    try memos.delete(memos.id("a"))
    let count = Locked(0)
    app.setNetwork { _, _ in
      count.withLock { exchange(&$0, with: $0 + 1) } < 2 ? .quoted("{'message': 'no route'}", status: 404) : nil
    }
    await app.settle(library)
    #expect(app.texts == ["other"] && library.changes.isEmpty)
  }
}
