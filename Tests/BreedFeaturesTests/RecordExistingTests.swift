import TestSupport
import Testing

@testable import BreedFeatures
@testable import HTTPStubs

/// Changes that meet a record which the server already has, or keeps.
@MainActor @Suite(.timeLimit(.minutes(2))) struct RecordExistingTests {
  struct Entry: Codable { var id: String, text: String }

  @Test @available(iOS 17, macOS 14, *) func aCreateThatGetsAnotherDevicesRecordIsAConflict() async throws {
    let app = try MemoApp()
    let library = app.launch()
    let entries = library.records(of: Entry.self, at: "memos")
    try entries.create(Entry(id: "2027-01-15", text: "mine"))
    app.setNetwork { request, _ in
      .quoted(request.method == "GET" && request.url.path == "/memos" ? "[]" : "{'id': '2027-01-15', 'text': 'theirs'}")
    }
    await library.flush()
    let row = try entries.rows.at(0)
    #expect(entries.reasons == [.conflict] && row.value.text == "mine" && row.serverValue?.text == "theirs")
  }

  @Test(arguments: [200, 201]) @available(iOS 17, macOS 14, *) func aCreateThatGetsAListedRecordKeepsThatRecordsEdit(
    status: Int
  ) async throws {
    let app = try MemoApp(["Work"])
    let (library, memos) = await app.open()
    let old = try memos.id("Work")
    try memos.create(Memo(text: "Work"))
    try memos.update(old) { $0.tag = "red" }
    app.answerNextWrite(with: .quoted("{'id': 1, 'text': 'Work'}", status: status))
    await library.flush()
    #expect(app.memos == [Memo(text: "Work", tag: "red")] && memos.reasons == [nil])
  }

  @Test @available(iOS 17, macOS 14, *) func aFieldThatIsClearedInANewRowStaysInTheRecordThatWasThere() async throws {
    let app = try MemoApp(["milk"])
    app.server.update(id: 1, ["tag": "theirs"])
    let (library, memos) = await app.open()
    try memos.update(memos.create(Memo(text: "milk", tag: "mine"))) { $0.tag = nil }
    app.answerNextWrite(with: .quoted("{'id': 1, 'text': 'milk', 'tag': 'theirs'}"))
    await library.flush()
    #expect(app.memos == [Memo(text: "milk", tag: "theirs")] && memos.reasons == [.conflict])
  }

  @Test @available(iOS 17, macOS 14, *) func aListedRecordThatHasChangedSinceIsAConflictForACreateToo() async throws {
    let app = try MemoApp(["milk"])
    app.server.update(id: 1, ["tag": "two"])
    let (library, memos) = await app.open()
    app.server.update(id: 1, ["tag": "three"])
    let id = try memos.create(Memo(text: "milk", tag: "five"))
    app.answerNextWrite(with: .quoted("{'id': 1, 'text': 'milk', 'tag': 'three'}"))
    await library.flush()
    #expect(memos.row(id)?.value.tag == "five" && memos.reasons == [.conflict])
  }

  @Test(arguments: ["2001-01-01T00:00:00Z", "2001-01-01"])
  @available(iOS 17, macOS 14, *) func aNewRowThatIsDeletedInFlightLeavesAnOlderRecordThatItsListHides(time: String)
    async throws
  {
    let (app, gate) = (try MemoApp(), Stubs.Gate())
    let (library, memos) = await app.open()
    let id = try memos.create(Memo(text: "Work"))
    app.answerNextWrite(with: .quoted("{'id': 1, 'text': 'Work', 'created_at': '\(time)'}").held(by: gate))
    let flush = Task { await library.flush() }
    try await eventually { app.writes.count == 1 }
    try memos.delete(id)
    gate.open()
    await flush.value
    #expect(app.writes.count == 1 && library.changes.isEmpty)
  }

  @Test(arguments: [nil, ""], [false, true])
  @available(iOS 17, macOS 14, *) func aLaterEditOfABlankRowDoesNotOverwriteTheRecordThatWasThere(
    blank: String?, isSent: Bool
  ) async throws {
    let app = try MemoApp(["Monday"])
    app.server.update(id: 1, ["tag": "theirs"])
    let (library, memos) = await app.open()
    let row = try #require(memos.row(memos.create(Memo(text: "Monday", tag: blank))))
    try memos.create(Memo(text: "Tuesday"))
    app.answerNextWrite(with: .quoted("{'id': 1, 'text': 'Monday', 'tag': 'theirs'}", status: 201))
    if isSent { await library.flush() }
    try memos.update(row, to: Memo(text: "Monday", tag: "mine"))
    await library.flush()
    #expect(app.memos.first?.tag == "theirs" && memos.row(row.id)?.error?.reason == .conflict)
  }

  @Test(arguments: [200, 400])
  @available(iOS 17, macOS 14, *) func aNewRowThatIsDeletedInFlightLeavesTheRecordThatWasThere(status: Int) async throws
  {
    let (app, gate) = (try MemoApp(status == 200 ? ["Work"] : []), Stubs.Gate())
    let (library, memos) = await app.open()
    let id = try memos.create(Memo(text: "Work"))
    if status == 400 { app.server.insert(Memo(text: "Work")) }
    let body = status == 200 ? "{'id': 1, 'text': 'Work'}" : "{'text': ['It already exists.']}"
    app.answerNextWrite(with: .quoted(body, status: status).held(by: gate))
    let flush = Task { await library.flush() }
    try await eventually { app.writes.count == 1 }
    try memos.delete(id)
    gate.open()
    await flush.value
    await app.settle(library)
    #expect(app.texts == ["Work"] && memos.texts == ["Work"] && library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aNewRowThatIsDeletedAfterALostReplyLeavesTheRecordThatWasThere()
    async throws
  {
    let app = try MemoApp(["Work"])
    let (library, memos) = await app.open()
    let id = try memos.create(Memo(text: "Work"))
    app.answerNextWrite(with: .lostReply)
    await library.flush()
    try memos.delete(id)
    app.answerNextWrite(with: .quoted("{'id': 1, 'text': 'Work'}"))
    await app.settle(library)
    #expect(app.texts == ["Work"] && app.writes.count == 2 && library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aDeletedCreateThatGetsAReusedIDWithA200IsDeleted() async throws {
    let (app, gate) = (try MemoApp(["old"]), Stubs.Gate())
    app.server.update(id: 1, ["created_at": "2020-01-01T00:00:00Z"])
    let (library, memos) = await app.open()
    let id = try memos.create(Memo(text: "new"))
    app.server.update(id: 1, ["text": "new"])
    app.answerNextWrite(with: .quoted("{'id': 1, 'text': 'new', 'created_at': '2020-01-02T00:00:00Z'}").held(by: gate))
    let flush = Task { await library.flush() }
    try await eventually { app.writes.count == 1 }
    try memos.delete(id)
    gate.open()
    await flush.value
    #expect(app.texts.isEmpty && library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aFileThatAMultipartCreateHasDroppedIsUploadedAgain() async throws {
    let app = try MemoApp()
    let (library, memos) = await app.open()
    try memos.create(Memo(text: "a", photo: RecordFile(png(), named: "a.png")))
    app.setNetwork { [server = app.server] request, _ in
      guard request.method == "POST" else { return nil }
      guard request.isUpload else { return .quoted("{'photo': ['Required.']}", status: 422) }
      server.insert(Memo(text: "a"))
      return .quoted("{'id': 1, 'text': 'a', 'photo': null}", status: 201)
    }
    await app.settle(library)
    #expect(app.memos.map(\.photo?.name) == ["a.png"] && library.changes.isEmpty)
  }

  @Test(arguments: [["page": "2"], ["page[size]": "1"]])
  @available(iOS 17, macOS 14, *) func aPartOfAListCannotShowThatACreateIsMissing(query: [String: String]) async throws
  {
    let app = try MemoApp()
    let library = app.launch()
    app.setNetwork { request, _ in
      request.method == "GET"
        ? .quoted(
          query["page"] == nil ? "[{'id': 1, 'text': 'old'}]" : "{'results': [{'id': 1, 'text': 'old'}], 'next': null}")
        : .lostReply
    }
    let memos = await library.readMemos(query)
    try memos.create(Memo(text: "a"))
    await app.settle(library)
    #expect(app.writes.count == 1 && memos.reasons == [nil, .unconfirmed])
  }

  @Test @available(iOS 17, macOS 14, *) func aCreateThatGetsA408IsLookedFor() async throws {
    let app = try MemoApp()
    let (library, memos) = await app.open()
    try memos.create(Memo(text: "a"))
    app.answerNextWrite(with: .status(408), hasEffect: true)
    await app.settle(library)
    #expect(app.texts == ["a"] && library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aCreateThatIsRefusedForItsStockDoesNotTakeAnEarlierOrder() async throws {
    let app = try MemoApp(["Tea"])
    let library = app.launch()
    try library.memos().create(Memo(text: "Tea"))
    app.answerNextWrite(with: .quoted("{'text': ['Out of stock.']}", status: 400))
    await library.flush()
    #expect(library.changes.map(\.error?.httpStatus) == [400])
  }

  @Test @available(iOS 17, macOS 14, *) func aChangeBelowARecordFollowsItsNewID() async throws {
    let app = try MemoApp()
    app.setNetwork { request, _ in
      guard request.method == "GET" else { return .status(204) }
      return .quoted(request.url.path == "/memos" ? "[{'id': 'old', 'text': 'a'}]" : "[{'id': 1, 'text': 'b'}]")
    }
    var conventions = BreedRepository.Conventions()
    conventions.conflicts = .overwrite
    let library = app.launch(conventions)
    let entries = library.records(of: Entry.self, at: "memos")
    await entries.refresh()
    let tasks = library.records(of: Memo.self, at: "memos/\(try entries.rows.at(0).id)/tasks")
    await tasks.refresh()
    try entries.update(entries.rows.at(0).id) { $0.id = "new" }
    try tasks.delete(tasks.id("b"))
    await library.flush()
    #expect(app.writes == ["PATCH /memos/old {'id':'new'}", "DELETE /memos/new/tasks/1"] && library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func anotherDevicesChangeOfCaseStaysInAList() async throws {
    struct Trip: Codable { var stops: [String] }
    let app = try MemoApp()
    app.server.insert(Trip(stops: ["paris"]))
    let library = app.launch()
    let trips = library.records(of: Trip.self, at: "memos")
    await trips.refresh()
    try trips.update(trips.rows.at(0).id) { $0.stops.append("Rome") }
    app.server.update(id: 1, ["stops": ["Paris"]])
    app.wait(61)
    await library.flush()
    #expect(try app.server.records(as: Trip.self).map(\.stops) == [["Paris", "Rome"]])
  }

  @Test @available(iOS 17, macOS 14, *) func aCopyOfAnUnsentRecordIsSentWithoutItsID() async throws {
    let app = try MemoApp()
    let library = app.launch()
    let (entries, id) = (library.records(of: Entry.self, at: "memos"), UUID().uuidString)
    for text in ["first", "copy"] { try entries.create(Entry(id: id, text: text)) }
    await library.flush()
    #expect(app.writes.map { $0.contains(id) } == [true, false] && app.texts == ["first", "copy"])
  }

  @Test @available(iOS 17, macOS 14, *) func anEditOutlastsADeleteThatIsDiscarded() async throws {
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open()
    try memos.rename("a", to: "b")
    try memos.delete(memos.id("b"))
    try library.discard(#require(library.changes.last))
    await library.flush()
    #expect(app.texts == ["b"] && memos.texts == ["b"])
  }

  @Test @available(iOS 17, macOS 14, *) func aRecordThatIsForbiddenHoldsBackNoOther() async throws {
    let app = try MemoApp(["a", "b"])
    var conventions = BreedRepository.Conventions()
    conventions.forbiddenMeansSignIn = true
    let (library, memos) = await app.open(conventions)
    for text in ["a", "b"] { try memos.rename(text, to: text + "!") }
    app.answerNextWrite(with: .status(403))
    await library.flush()
    #expect(app.texts == ["a", "b!"] && library.status.needsSignIn && library.status.pendingCount == 1)
  }

  @Test(arguments: ["memos", "cats/2/memos"])
  @available(iOS 17, macOS 14, *) func aCopyOfARecordThatHasLeftItsListIsSentWithoutItsID(path: String) async throws {
    struct Chore: Codable { var id: Int, text: String }
    let app = try MemoApp(["open"])
    let library = app.launch()
    let open = library.records(of: Chore.self, at: "memos", query: ["text": "open"])
    await open.refresh()
    let row = try open.rows.at(0)
    try open.update(row.id) { $0.text = "done" }
    await library.flush()
    try library.records(of: Chore.self, at: .init(verbatim: path)).create(row.value)
    await library.flush()
    #expect(app.writes.last == "POST /\(path) {'text':'open'}")
  }

  @Test @available(iOS 17, macOS 14, *) func aDeleteFailsIfItsRecordHasGotAnotherSlug() async throws {
    let app = try MemoApp()
    let slug = Locked("old")
    app.setNetwork { request, _ in
      request.url.path == "/memos"
        ? .quoted("[{'id': 1, 'slug': '\(slug.value)', 'text': 'a'}]") : .quoted("{'detail': 'No.'}", status: 404)
    }
    let library = app.launch()
    let memos = library.records(of: Memo.self, at: "memos", idKey: "slug")
    await memos.refresh()
    try memos.delete(memos.id("a"))
    slug.withLock { $0 = "new" }
    await library.flush()
    #expect(library.changes.map(\.error?.reason) == [.notFound])
  }

  @Test @available(iOS 17, macOS 14, *) func aRecordThatGetsA401HoldsBackNoOther() async throws {
    let app = try MemoApp(["a", "b"])
    let (library, memos) = await app.open()
    for text in ["a", "b"] { try memos.rename(text, to: text + "!") }
    app.setNetwork { request, _ in request.method == "PATCH" && request.url.path == "/memos/1" ? .status(401) : nil }
    await library.flush()
    #expect(app.texts == ["a", "b!"] && library.status.needsSignIn && library.status.pendingCount == 1)
  }

  @Test @available(iOS 17, macOS 14, *) func aDeleteThatIsRedirectedToTheHomePageHoldsBackNoOther() async throws {
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open()
    try memos.delete(memos.id("a"))
    try memos.create(Memo(text: "later"))
    app.setNetwork { request, _ in
      request.method == "DELETE" ? .redirect(to: "/", status: 303) : request.url.path == "/" ? .signInPage : nil
    }
    await library.flush()
    #expect(app.texts == ["a", "later"] && library.status.pendingCount == 1)
  }

  @Test @available(iOS 17, macOS 14, *) func aWriteThatIsRedirectedToHTTPFails() async throws {
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open()
    try memos.rename("a", to: "b")
    app.wait(61)
    app.setNetwork { request, _ in
      request.url.path == "/memos/1" ? .redirect(to: "http://test.breeds.invalid/memos/1", status: 307) : nil
    }
    await library.flush()
    #expect(memos.reasons == [.badRedirect])
  }

  @Test @available(iOS 17, macOS 14, *) func aCreateThatGetsA302IsNotRepeatedAfterItsListFailed() async throws {
    let app = try MemoApp()
    let (library, memos) = await app.open()
    try memos.create(Memo(text: "once"))
    app.setNetwork { request, serve in
      guard request.method == "POST" else { return .error(.notConnectedToInternet) }
      _ = serve()
      return .redirect(to: "/memos/1", status: 302)
    }
    await library.flush()
    app.setNetwork()
    await app.settle(library)
    #expect(app.texts == ["once"] && library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func anAmountThatNoRecordGivesBackIsNotAddedTwice() async throws {
    struct Item: Codable { var restock: Int? }
    let app = try MemoApp(["a"])
    let library = app.launch()
    let items = library.records(of: Item.self, at: "memos")
    await items.refresh()
    try items.update(items.rows.at(0).id) { $0.restock = 5 }
    app.answerNextWrite(with: .lostReply)
    await app.settle(library)
    #expect(app.writes.count == 1 && items.reasons == [.unconfirmed])
  }

  @Test @available(iOS 17, macOS 14, *) func aCopyLeavesOutBothSpellingsOfItsID() async throws {
    struct Doc: Codable {
      var mongoID: String?
      var id: String?
      var text: String

      enum CodingKeys: String, CodingKey {
        case mongoID = "_id"
        case id, text
      }
    }
    let (app, id) = (try MemoApp(), "64b7f0c2a1d3e4f5a6b7c8d9")
    app.setNetwork { request, _ in
      request.method == "GET"
        ? .quoted("[{'_id': '\(id)', 'id': '\(id)', 'text': 'a'}]")
        : .quoted("{'_id': 'b', 'id': 'b', 'text': 'a'}", status: 201)
    }
    let library = app.launch()
    let docs = library.records(of: Doc.self, at: "memos", idKey: "_id")
    await docs.refresh()
    try docs.create(docs.rows.at(0).value)
    await library.flush()
    #expect(app.writes == ["POST /memos {'text':'a'}"] && library.changes.isEmpty && docs.rows.count == 2)
  }

  @Test(arguments: [500, 503], [true, false])
  @available(iOS 17, macOS 14, *) func aBrokenListHoldsBackNoOtherKind(status: Int, isOutage: Bool) async throws {
    let app = try MemoApp()
    let (library, memos) = await app.open()
    try library.records(of: Memo.self, at: "broken").create(Memo(text: "first"))
    try memos.create(Memo(text: "later"))
    app.setNetwork { request, _ in
      request.url.path == "/broken" || (isOutage && request.url.path == "/memos") ? .status(status) : nil
    }
    await app.settle(library)
    #expect(app.texts == (isOutage ? [] : ["later"]) && app.writes.contains { $0.contains("later") } != isOutage)
    #expect(library.status.pendingCount == (isOutage ? 2 : 1))
  }
}
