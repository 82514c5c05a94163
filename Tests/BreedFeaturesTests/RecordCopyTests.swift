import TestSupport
import Testing

@testable import BreedFeatures
@testable import HTTPStubs

/// One record that a list and its own URL give in different forms.
@MainActor struct RecordCopyTests {
  struct Basket: Codable, Equatable {
    struct Item: Codable, Equatable { var name: String }
    var text: String
    var items: [Item]?
  }

  @Test
  @available(iOS 17, macOS 14, *) func aListsSummaryIsNotWrittenOverTheOpenRecord() async throws {
    let app = try MemoApp()
    app.server.insert(try JSON(parsing: Data(#"{"text": "Shop\n\nmilk", "items": [{"name": "x", "size": 1}]}"#.utf8)))
    app.setNetwork { request, _ in
      request.url.path == "/memos" ? .quoted("[{'id': 1, 'text': 'Shop milk', 'items': [{'name': 'x'}]}]") : nil
    }
    let library = app.launch()
    let basket = library.record(of: Basket.self, at: "memos/1")
    await basket.refresh()
    _ = await library.readMemos()
    try basket.update {
      $0.text += "\ntea"
      $0.items?.append(.init(name: "y"))
    }
    await app.settle(library)
    #expect(
      app.writes == [#"PATCH /memos/1 {'items':[{'name':'x','size':1},{'name':'y'}],'text':'Shop\n\nmilk\ntea'}"#])
  }

  @Test
  @available(iOS 17, macOS 14, *) func aSecondEditOfAnArrayKeepsWhatTheServerAddedForTheFirst() async throws {
    let app = try MemoApp(["a", "b"])
    let library = app.launch()
    let baskets = library.records(of: Basket.self, at: "memos")
    await baskets.refresh()
    try baskets.update(baskets.rows.at(0).id) { $0.items = [.init(name: "x")] }
    try baskets.update(baskets.rows.at(1).id) { $0.text = "c" }
    try baskets.update(baskets.rows.at(0).id) { $0.items?.append(.init(name: "y")) }
    app.answerNextWrite(with: .quoted("{'id': 1, 'text': 'a', 'items': [{'id': 50, 'name': 'x'}]}"))
    await library.flush()
    #expect(app.writes.last == "PATCH /memos/1 {'items':[{'id':50,'name':'x'},{'name':'y'}]}")
  }

  @Test
  @available(iOS 17, macOS 14, *) func aListWithFewerKeysThanAReplyDoesNotLag() async throws {
    let app = try MemoApp()
    app.server.insert(Memo(text: "a", tag: "only in the record"))
    app.setNetwork { [server = app.server] request, _ in
      let text = (try? server.records(as: Memo.self).first?.text) ?? ""
      return request.url.path == "/memos" ? .quoted("[{'id': 1, 'text': '\(text)'}]") : nil
    }
    let (library, memos) = await app.open()
    try memos.rename("a", to: "b")
    await library.flush()
    await memos.refresh()
    #expect(!memos.isStale)
    app.server.update(id: 1, ["text": "c"])
    await memos.refresh()
    #expect(memos.texts == ["c"])
  }

  @Test
  @available(iOS 17, macOS 14, *) func anEditOfATextThatEndsInDotsReachesTheList() async throws {
    let app = try MemoApp(["Call the vet..."])
    let (library, memos) = await app.open()
    let memo = library.record(of: Memo.self, at: "memos/1")
    await memo.refresh()
    try memo.update { $0.text = "Call the vet on Monday" }
    await library.flush()
    #expect(memos.texts == ["Call the vet on Monday"])
  }

  @Test
  @available(iOS 17, macOS 14, *) func aNamedRecordIsAnotherOneUnderAnotherQuery() async throws {
    let app = try MemoApp()
    app.setNetwork { request, _ in .quoted("{'text': '\(request.query["cat"] ?? "")'}") }
    let library = app.launch()
    let records = ["1", "2"].map { library.record(of: Memo.self, at: "settings?cat=\($0)") }
    for record in records { await record.refresh() }
    #expect(records.map(\.row?.value.text) == ["1", "2"])
  }

  @Test
  @available(iOS 17, macOS 14, *) func anotherDevicesRecordWithAnOldIDIsANewRowWithoutTheOldOnesChanges() async throws {
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open()
    let old = try memos.id("a")
    try memos.update(old) { $0.tag = "about a" }
    app.setNetwork { request, _ in request.url.path == "/memos" ? .json("[]") : .status(404) }
    await library.flush()
    await memos.refresh()
    app.server.update(id: 1, ["text": "someone else's"])
    app.setNetwork()
    await memos.refresh()
    try memos.retry(old)
    await app.settle(library)
    #expect(try memos.id("someone else's") != old && app.memos == [Memo(text: "someone else's")])
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func aRecordWithAnotherTimeOfCreationGetsNoneOfTheOldOnesChanges(readsList: Bool)
    async throws
  {
    let app = try MemoApp(["a"])
    app.server.update(id: 1, ["created_at": "2026-05-01T10:00:00"])
    let (library, memos) = await app.open()
    let old = try memos.id("a")
    try memos.update(old) { $0.tag = "about a" }
    app.server.update(id: 1, ["text": "unrelated", "created_at": "2026-05-02T10:00:00"])
    app.wait(61)
    if readsList { await memos.refresh() }
    await app.settle(library)
    #expect(app.writes == [] && memos.row(old)?.error?.reason == .notFound)
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func aRecordThatWasOnlyHiddenFromItsListIsStillDeleted(hasCreationTime: Bool)
    async throws
  {
    let app = try MemoApp()
    app.server.insert(Memo(text: "a", tag: "open"))
    app.server.update(id: 1, [hasCreationTime ? "created_at" : "updated_at": "2026-05-01T10:00:00Z"])
    let (library, memos) = await app.open()
    try memos.delete(memos.id("a"))
    app.server.update(id: 1, ["tag": "archived", hasCreationTime ? "text" : "updated_at": "2026-05-02T10:00:00Z"])
    app.setNetwork { request, _ in request.url.path == "/memos" && request.query.isEmpty ? .json("[]") : nil }
    await memos.refresh()
    _ = await library.readMemos(["tag": "archived"])
    await app.settle(library)
    #expect(app.writes == ["DELETE /memos/1"])
  }

  @Test(arguments: [("memos/1/remarks", 0), ("remarks?memo_id=1", 0), ("remarks?memory=1", 1), ("memos/12/remarks", 1)])
  @available(iOS 17, macOS 14, *) func theListsBelowADeletedRecordAreEmptied(path: String, count: Int) async throws {
    let app = try MemoApp(["a"])
    app.setNetwork { request, _ in request.url.path.hasSuffix("remarks") ? .quoted("[{'id': 1, 'text': 'x'}]") : nil }
    let (library, memos) = await app.open()
    let remarks = library.records(of: Memo.self, at: .init(verbatim: path))
    await remarks.refresh()
    try memos.delete(memos.id("a"))
    await library.flush()
    #expect(remarks.rows.count == count && remarks.isComplete == (count > 0))
  }

  @Test(arguments: ["session_id", "session", "project_key"])
  @available(iOS 17, macOS 14, *) func anIDInAListsQueryStaysInItsRecords(name: String) async throws {
    let (app, id) = (try MemoApp(), UUID().uuidString)
    app.setNetwork { _, _ in .quoted("[{'id': '1', '\(name)': '\(id)'}]") }
    let list = app.launch().records(of: [String: String].self, at: "memos", query: [name: id])
    await list.refresh()
    #expect(list.rows.map { $0.value.values.contains(id) } == [true])
  }

  @Test(arguments: ["2026-05-01T10:00:00Z", "2026-05-03T10:00:00Z"])
  @available(iOS 17, macOS 14, *) func aRecordWhoseTimeOfCreationIsEditedIsStillDeleted(time: String) async throws {
    let app = try MemoApp(["a"])
    app.server.update(id: 1, ["created_at": "2026-05-02T10:00:00Z"])
    let (library, memos) = await app.open()
    try memos.delete(memos.id("a"))
    app.server.update(id: 1, ["created_at": time])
    await memos.refresh()
    await library.flush()
    #expect(app.texts == [])
  }

  @Test
  @available(iOS 17, macOS 14, *) func anElementDoesNotGetTheHiddenKeysOfOneThatWasRemoved() async throws {
    struct Shopping: Codable { var items: [Item] }
    struct Item: Codable { var name: String, isDone: Bool }
    let app = try MemoApp()
    let json = #"{"items": [{"id": 1, "name": "milk", "is_done": false}, {"id": 2, "name": "egg", "is_done": false}]}"#
    app.server.insert(try JSON(parsing: Data(json.utf8)))
    let library = app.launch()
    let lists = library.records(of: Shopping.self, at: "memos")
    await lists.refresh()
    try lists.update(lists.rows.at(0).id) { $0.items = [Item(name: "eggs", isDone: false)] }
    await library.flush()
    #expect(app.writes == ["PATCH /memos/1 {'items':[{'is_done':false,'name':'eggs'}]}"])
  }

  @Test
  @available(iOS 17, macOS 14, *) func aNewElementGetsNothingOfTheOneWhosePlaceItTakes() async throws {
    struct Shopping: Codable { var items: [Item] }
    struct Item: Codable { var id: Int?, name: String, count: Int }
    let app = try MemoApp()
    app.server.insert(try JSON(parsing: Data(#"{"items": [{"id": 1, "name": "milk", "count": 1, "by": "Ada"}]}"#.utf8)))
    let library = app.launch()
    let lists = library.records(of: Shopping.self, at: "memos")
    await lists.refresh()
    try lists.update(lists.rows.at(0).id) { $0.items = [Item(id: nil, name: "soap", count: 1)] }
    await library.flush()
    #expect(app.writes == ["PATCH /memos/1 {'items':[{'count':1,'name':'soap'}]}"])
  }

  @Test @available(iOS 17, macOS 14, *) func aQueryInThePathMayNumberItsRecordsSeparately() async throws {
    let app = try MemoApp()
    app.setNetwork { request, _ in
      request.method == "GET" ? .quoted("[{'id': 1, 'text': '\(request.query["workspace"] ?? "")'}]") : .status(204)
    }
    let library = app.launch()
    let paths: [BreedRepository.Path] = ["memos?workspace=a", "memos?workspace=b", "memos?workspace=a&ordering=id"]
    let lists = paths.map { library.records(of: Memo.self, at: $0) }
    for list in lists { await list.refresh() }
    try lists[0].update(lists[0].id("a")) { $0.tag = "x" }
    #expect(lists.map(\.rows.first?.value.tag) == ["x", nil, "x"])
    try lists[1].delete(lists[1].id("b"))
    await library.flush()
    #expect(app.writes == ["PATCH /memos/1?workspace=a {'tag':'x'}", "DELETE /memos/1?workspace=b"])
    #expect(lists.map(\.texts) == [["a"], [], ["a"]])
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func anArraysElementsKeepTheKeysThatTheListLeavesOut(isConflict: Bool) async throws {
    struct Recipe: Codable { var steps: [[String: String]] }
    let app = try MemoApp()
    app.server.insert(Recipe(steps: [["name": "mix", "how": "well"]]))
    app.setNetwork { request, _ in
      request.url.path == "/memos" ? .quoted("[{'id': 1, 'steps': [{'name': 'mix'}]}]") : nil
    }
    let library = app.launch()
    let recipes = library.records(of: Recipe.self, at: "memos")
    await recipes.refresh()
    let id = try recipes.rows.at(0).id
    try recipes.update(id) { $0.steps.append(["name": "bake"]) }
    if isConflict { app.server.update(id: 1, ["steps": [["name": "mix", "how": "well"], ["name": "fry"]]]) }
    await library.flush()
    #expect(recipes.reasons == [isConflict ? .conflict : nil])
    try recipes.retry(id)
    await library.flush()
    #expect(try app.server.records(as: Recipe.self).at(0).steps == [["name": "mix", "how": "well"], ["name": "bake"]])
  }

  @Test @available(iOS 17, macOS 14, *) func aRepliesMetadataChangesNoFieldAndMakesNoReadSeemOld() async throws {
    struct Job: Codable, Equatable { var text: String, status: String? }
    let app = try MemoApp()
    app.server.insert(["text": "a", "status": "open", "_links": "all", "_etag": "1", "_updated": "1"])
    app.setNetwork { request, serve in
      guard request.method == "PATCH" else { return nil }
      _ = serve()
      return .quoted("{'id': 1, '_links': 'self', '_etag': '1', '_updated': '1', '_status': 'OK'}")
    }
    let library = app.launch()
    let jobs = library.records(of: Job.self, at: "memos")
    await jobs.refresh()
    try jobs.update(jobs.rows.at(0).id) { $0.text = "b" }
    await library.flush()
    #expect(jobs.rows.map(\.value) == [Job(text: "b", status: "open")])
    app.server.update(id: 1, ["status": "done"])
    await jobs.refresh()
    #expect(jobs.rows.map(\.value) == [Job(text: "b", status: "done")] && !jobs.isStale)
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func aReadFromBeforeAWriteAndItsUndoDoesNotShowThem(isDelete: Bool) async throws {
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open()
    if isDelete { try memos.create(Memo(text: "b")) } else { try memos.rename("a", to: "b") }
    await library.flush()
    if isDelete { try memos.delete(memos.id("b")) } else { try memos.rename("b", to: "a") }
    await library.flush()
    await memos.refresh()
    let between = isDelete ? "[{'id': 1, 'text': 'a'}, {'id': 2, 'text': 'b'}]" : "[{'id': 1, 'text': 'b'}]"
    app.setNetwork { _, _ in .quoted(between) }
    await memos.refresh()
    #expect(memos.texts == ["a"])
  }
}
