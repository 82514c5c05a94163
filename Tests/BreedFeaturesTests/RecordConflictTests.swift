import TestSupport
import Testing

@testable import BreedFeatures

/// An edit never overwrites another in silence.
@MainActor @Suite(.timeLimit(.minutes(2))) struct RecordConflictTests {
  struct Cat: Codable, Equatable {
    struct Care: Codable, Equatable { var food: String?, vet: String? }

    var care: Care
    var doses: [String: Int]
  }

  @Test(arguments: [(59, []), (60, ["GET /memos/1"])] as [(Int, [String])])
  @available(iOS 17, macOS 14, *) func anUpdateIsSentOnlyAgainstACopyUnderAMinuteOld(age: Int, reads: [String])
    async throws
  {
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open()
    try memos.rename("a", to: "b")
    app.wait(age)
    app.takeRequests()
    await library.flush()
    #expect(app.takeRequests() == reads + ["PATCH /memos/1 {'text':'b'}"])
  }

  @Test @available(iOS 17, macOS 14, *) func aRecentCopyThatLacksTheFieldHidesNoConflict() async throws {
    let app = try MemoApp(["a"])
    app.server.update(id: 1, ["tag": "red"])
    let (library, memos) = await app.open()
    try memos.update(memos.id("a")) { $0.tag = "mine" }
    app.server.update(id: 1, ["tag": "theirs"])
    app.setNetwork { request, _ in request.url.path == "/memos" ? .quoted("[{'id':1,'text':'a'}]") : nil }
    await memos.refresh()
    await library.flush()
    #expect(app.writes.isEmpty && memos.reasons == [.conflict])
  }

  @Test @available(iOS 17, macOS 14, *) func aRefusedEditFromTwoScreensStaysInItsList() async throws {
    let app = try MemoApp(["a"])
    let library = app.launch()
    let memos = await library.readMemos(["text": "a"])
    try library.record(of: Memo.self, at: "memos/1").update { $0.tag = "red" }
    try memos.rename("a", to: "b")
    app.setNetwork { request, _ in request.method == "PATCH" ? .status(400) : nil }
    await library.flush()
    #expect(memos.texts == ["b"] && memos.reasons == [.unexpectedStatus])
  }

  @Test @available(iOS 17, macOS 14, *) func anEditIsComparedAsItsOwnScreenRequires() async throws {
    let app = try MemoApp(["a"])
    app.server.update(id: 1, ["tag": "unseen"])
    app.setNetwork { request, _ in request.url.path == "/memos" ? .quoted("[{'id':1,'text':'a'}]") : nil }
    let (library, memos) = await app.open()
    try memos.rename("a", to: "b")
    try library.record(of: Memo.self, at: "memos/1").update { $0.tag = "mine" }
    await library.flush()
    #expect(app.memos == [Memo(text: "a", tag: "unseen")] && library.changes.map(\.error?.reason) == [.conflict])
  }

  @Test @available(iOS 17, macOS 14, *) func theServersSideOfAConflictFollowsItsOtherFields() async throws {
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open()
    try memos.rename("a", to: "mine")
    for edit in [["text": "theirs"], ["tag": "later"]] {
      app.server.update(id: 1, edit)
      await memos.refresh()
      await library.flush()
    }
    #expect(memos.rows.map(\.serverValue) == [Memo(text: "theirs", tag: "later")])
  }

  @Test @available(iOS 17, macOS 14, *) func aDiscardOfARowThatOnlyWaitsThrows() async throws {
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open()
    try memos.discard(memos.id("a"))
    try memos.rename("a", to: "b")
    #expect(#expect(throws: BreedError.self) { try memos.discard(memos.id("b")) }?.reason == .invalidRequest)
    #expect(library.changes.count == 1)
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func typingThatGoesOnDoesNotAnswerAConflict(isForm: Bool) async throws {
    let app = try MemoApp(["a", "other"])
    let (library, memos) = await app.open()
    app.server.update(id: 1, ["text": "theirs"])
    app.wait(3600)
    for (old, new) in [("a", "ab"), ("ab", "abc"), ("abc", "abcd")] {
      app.wait(4)
      if isForm { try memos.update(memos.rows.at(0), to: Memo(text: new)) } else { try memos.rename(old, to: new) }
      try memos.update(memos.id("other")) { $0.tag = new }
      await library.flush()
      #expect(app.texts == ["theirs", "other"] && memos.texts == [new, "other"] && memos.reasons == [.conflict, nil])
    }
    app.wait(5)
    try memos.rename("abcd", to: "both")
    await library.flush()
    #expect(app.texts == ["both", "other"] && library.changes.isEmpty)
  }

  @Test(arguments: ["retry", "update", "discard", "delete"], [false, true])
  @available(iOS 17, macOS 14, *) func aConflictKeepsBothValuesUntilThePersonChooses(choice: String, wasRead: Bool)
    async throws
  {
    let app = try MemoApp(["a"])
    let first = await app.open().1
    try first.rename("a", to: "mine")
    app.server.update(id: 1, ["text": "theirs", "tag": "red"])
    if wasRead { await first.refresh() } else { app.wait(3600) }
    await app.launch().flush()
    let library = app.launch()
    let (memos, row) = (library.memos(), try library.memos().rows.at(0))
    #expect(row.error?.reason == .conflict && row.error?.message.contains("text") == true && app.writes.isEmpty)
    #expect(row.value == Memo(text: "mine", tag: "red") && row.serverValue == Memo(text: "theirs", tag: "red"))
    switch choice {
    case "retry": try memos.retry(row.id)
    case "update": try memos.rename("mine", to: "both")
    case "discard": try memos.discard(row.id)
    default: try memos.delete(row.id)
    }
    await library.flush()
    let text = ["retry": "mine", "update": "both", "discard": "theirs"][choice]
    #expect(app.memos == text.map { [Memo(text: $0, tag: "red")] } ?? [] && memos.rows.map(\.value) == app.memos)
    #expect(library.changes.isEmpty && memos.rows.first?.serverValue == nil)
  }

  @Test(arguments: [404, 405], [false, true])
  @available(iOS 17, macOS 14, *) func aRecordWithNoURLOfItsOwnIsReadInItsListAndWithNeitherTheUpdateIsSent(
    status: Int, refusesList: Bool
  ) async throws {
    let app = try MemoApp(count: 5, pageSize: 2)
    let (library, memos) = await app.open()
    try memos.rename("3", to: "mine")
    app.server.update(id: 3, ["text": "theirs"])
    app.wait(60)
    app.setNetwork { request, _ in
      request.method == "GET" && (refusesList || request.url.path != "/memos") ? .status(status) : nil
    }
    await library.flush()
    #expect(library.changes.map(\.error?.reason) == (refusesList ? [] : [.conflict]))
    #expect(
      app.texts.contains(refusesList ? "mine" : "theirs")
        && !app.takeRequests().dropFirst(3).contains("GET /memos?page=3"))
  }

  @Test
  @available(iOS 17, macOS 14, *) func anUpdateThatTheServerAlreadyHasIsDone() async throws {
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open()
    try memos.rename("a", to: "b")
    app.server.update(id: 1, ["text": "b"])
    app.wait(60)
    await library.flush()
    #expect(app.writes.isEmpty && library.changes.isEmpty && memos.texts == ["b"])
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func onesOwnChangeIsNoConflictHoweverTheServerHasNormalisedIt(repliesWithRecord: Bool)
    async throws
  {
    let app = try MemoApp(["a", "other"])
    let (library, memos) = await app.open()
    try memos.rename("a", to: "b & c")
    try memos.rename("other", to: "between")
    try memos.rename("b & c", to: "d")
    app.setNetwork { [server = app.server] request, _ in
      guard request.text.contains("&") else { return nil }
      server.update(id: 1, ["text": "b &amp; c"])
      return repliesWithRecord ? .quoted("{'id': 1, 'text': 'b &amp; c'}") : .status(204)
    }
    await app.settle(library)
    #expect(app.texts == ["d", "between"] && library.changes.isEmpty)
  }

  @Test
  @available(iOS 17, macOS 14, *) func anUpdateWhoseReplyWasLostDoesNotUndoAnotherDevicesLaterOne() async throws {
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open()
    try memos.rename("a", to: "mine")
    app.setNetwork { [server = app.server] request, _ in
      guard request.method == "PATCH" else { return nil }
      server.update(id: 1, ["text": "theirs"])
      return .lostReply
    }
    await app.settle(library)
    #expect(app.writes.count == 1 && memos.reasons == [.conflict])
  }

  @Test
  @available(iOS 17, macOS 14, *) func theNextUpdateWaitsUntilOneThatTimedOutCanNoLongerLand() async throws {
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open()
    try memos.rename("a", to: "b")
    app.answerNextWrite(with: .error(.timedOut))
    await library.flush()
    try memos.rename("b", to: "c")
    for (wait, text) in [(0, "b"), (59, "b"), (1, "c")] {
      app.wait(wait)
      await library.flush()
      #expect(app.texts == [text] && memos.texts == ["c"])
    }
  }

  @Test
  @available(iOS 17, macOS 14, *) func fieldsInsideAnObjectCountOneByOneAndUnknownKeysStay() async throws {
    let app = try MemoApp()
    func json(_ text: String) throws -> JSON { try JSON(parsing: Data(text.replacing("'", with: "\"").utf8)) }
    app.server.insert(try json("{'care': {'food': 'fish', 'vet': 'Li', 'chip': 1}, 'doses': {'a': 1, 'b': 2}}"))
    let library = app.launch()
    let cats = library.records(of: Cat.self, at: "memos")
    await cats.refresh()
    try cats.update(cats.rows.at(0).id) { ($0.care.food, $0.doses["a"]) = (nil, nil) }
    app.server.update(id: 1, ["care": try json("{'food': 'fish', 'vet': 'Wu', 'chip': 2}")])
    await library.flush()
    await cats.refresh()
    #expect(app.writes == ["PATCH /memos/1 {'care':{'chip':2,'food':null,'vet':'Wu'},'doses':{'a':null,'b':2}}"])
    #expect(cats.rows.map(\.value) == [Cat(care: .init(vet: "Wu"), doses: ["b": 2])] && library.changes.isEmpty)
  }

  @Test
  @available(iOS 17, macOS 14, *) func aNestedFieldThatTheListLeavesOutHasNoConflict() async throws {
    struct Cat: Codable { var care: [String: String] }
    let app = try MemoApp()
    app.server.insert(Cat(care: ["food": "fish", "water": "tap"]))
    app.setNetwork { request, _ in request.url.path == "/memos" ? .quoted("[{'id': 1, 'care': {'food': 'fish'}}]") : nil
    }
    let library = app.launch()
    let cats = library.records(of: Cat.self, at: "memos")
    await cats.refresh()
    try cats.update(cats.rows.at(0).id) { $0.care["water"] = "rain" }
    await app.settle(library)
    #expect(try app.server.records(as: Cat.self).map(\.care) == [["food": "fish", "water": "rain"]])
  }

  @Test
  @available(iOS 17, macOS 14, *) func aTimeThatTheServerStoresWithNoOffsetIsNoConflict() async throws {
    let app = try MemoApp(["2027-01-01T08:00:00"])
    let (library, memos) = await app.open()
    try memos.update(memos.rows.at(0).id) { $0.text = "2027-01-15T09:30:00Z" }
    app.server.update(id: 1, ["text": "2027-01-15T09:30:00"])
    app.answerNextWrite(with: .lostReply)
    await app.settle(library)
    #expect(app.writes.count == 1 && library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func anUpdateWithAllFieldsKeepsAnotherDevicesRecentEdit() async throws {
    var conventions = BreedRepository.Conventions()
    conventions.updates = .allFields
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open(conventions)
    app.server.update(id: 1, ["text": "theirs"])
    try memos.update(memos.id("a")) { $0.tag = "x" }
    await library.flush()
    #expect(app.memos == [Memo(text: "theirs", tag: "x")])
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func aKeyThatTheServerLeavesOutWhileItIsUnsetCanHaveAConflict(wasRead: Bool)
    async throws
  {
    let app = try MemoApp(["a", "b"])
    if !wasRead { app.server.update(id: 2, ["tag": "other"]) }
    let (library, memos) = await app.open()
    try memos.update(memos.id("a")) { $0.tag = "mine" }
    app.server.update(id: 1, ["tag": "theirs"])
    if wasRead { await memos.refresh() } else { app.wait(60) }
    await library.flush()
    #expect(memos.reasons == [.conflict, nil] && app.writes.isEmpty)
    try memos.retry(memos.id("a"))
    await library.flush()
    #expect(app.memos.first?.tag == "mine" && library.changes.isEmpty)
  }

  @Test(arguments: ["set", "cleared", "set after another edit", "sent with all fields"])
  @available(iOS 17, macOS 14, *) func aFieldThatOnlyTheListsQueryAsksForIsNotOverwritten(edit: String) async throws {
    let (app, tag) = (try MemoApp(), Locked("old"))
    app.setNetwork { request, _ in
      let text = app.writes.isEmpty ? "a" : "b"
      let record = "{'id': 1, 'text': '\(text)'\(request.query["populate"] == nil ? "" : ", 'tag': '\(tag.value)'")}"
      return request.method != "GET" ? .status(204) : .quoted(request.url.path == "/memos" ? "[\(record)]" : record)
    }
    var conventions = BreedRepository.Conventions()
    if edit == "sent with all fields" { conventions.updates = .allFields }
    let (library, plain) = await app.open(conventions)
    let memos = await library.readMemos(["populate": "tag"])
    let id = try memos.id("a")
    if edit == "set after another edit" { try plain.rename("a", to: "b") }
    try memos.update(id) {
      if conventions.updates == .allFields { $0.text = "b" } else { $0.tag = edit == "cleared" ? nil : "mine" }
    }
    tag.withLock { $0 = "theirs" }
    app.wait(60)
    await library.flush()
    #expect(app.writes.allSatisfy { !$0.contains("'tag'") || $0.contains("theirs") })
    #expect(memos.reasons == [conventions.updates == .allFields ? nil : .conflict])
  }

  @Test @available(iOS 17, macOS 14, *) func aNewKeyInAnObjectKeepsAnotherDevicesEditsOfIt() async throws {
    struct Quiz: Codable { var answers: [String: Int] }
    let app = try MemoApp()
    app.server.insert(Quiz(answers: ["a": 1]))
    let library = app.launch()
    let list = library.records(of: Quiz.self, at: "memos")
    await list.refresh()
    try list.update(list.rows.at(0).id) { $0.answers["b"] = 2 }
    app.server.update(id: 1, ["answers": ["a": 9, "c": 3]])
    await library.flush()
    #expect(try app.server.records(as: Quiz.self).map(\.answers) == [["a": 9, "b": 2, "c": 3]])
  }

  @Test @available(iOS 17, macOS 14, *) func aReplyDoesNotUndoWhatAReadHasShownWhileItWasOnItsWay() async throws {
    let (app, gate) = (try MemoApp(), Stubs.Gate())
    app.server.insert(Memo(text: "a", tag: "old"))
    let (library, memos) = await app.open()
    try memos.rename("a", to: "b")
    app.setNetwork { request, serve in request.method == "PATCH" ? serve().held(by: gate) : nil }
    let flush = Task { await library.flush() }
    try await eventually { app.texts == ["b"] }
    app.server.update(id: 1, ["tag": "theirs"])
    await memos.refresh()
    gate.open()
    await flush.value
    #expect(memos.rows.map(\.value) == [Memo(text: "b", tag: "theirs")])
  }

  @Test(arguments: ["", ", 'tags': [{'id': 1}, {'id': 3}]"], [false, true])
  @available(iOS 17, macOS 14, *) func aFieldThatItsOwnURLGivesInAnotherFormIsComparedInTheList(
    own: String, isDetail: Bool
  )
    async throws
  {
    struct Tagged: Codable { var tags: [Int] }
    let app = try MemoApp()
    app.server.insert(Tagged(tags: [1]))
    app.setNetwork { request, _ in request.url.path == "/memos/1" ? .quoted("{'id': 1, 'text': 'a'\(own)}") : nil }
    let library = app.launch()
    let list = library.records(of: Tagged.self, at: "memos")
    await list.refresh()
    let one = library.record(of: Tagged.self, at: "memos/1")
    if isDetail {
      try one.update { $0.tags.append(2) }
    } else {
      try list.update(list.rows.at(0).id) { $0.tags.append(2) }
    }
    app.server.update(id: 1, ["tags": [1, 3]])
    app.wait(60)
    await library.flush()
    #expect(list.rows.map(\.serverValue?.tags) == [[1, 3]] && app.writes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aQueryThatNarrowsAnObjectErasesNoneOfItsKeys() async throws {
    struct Quiz: Codable { var answers: [String: Int] }
    let app = try MemoApp()
    app.server.insert(Quiz(answers: ["a": 1, "b": 2]))
    app.setNetwork { request, _ in request.query["fields"] == nil ? nil : .quoted("{'id': 1, 'answers': {'a': 1}}") }
    let library = app.launch()
    let quiz = library.record(of: Quiz.self, at: "memos/1", query: ["fields": "id,answers.a"])
    await quiz.refresh()
    try quiz.update { $0.answers["a"] = 9 }
    await library.flush()
    #expect(try app.server.records(as: Quiz.self).map(\.answers) == [["a": 9, "b": 2]])
  }

  @Test(arguments: ["null", #"{"id": 2, "note": "-", "street": "Office"}"#], [false, true])
  @available(iOS 17, macOS 14, *) func anEditInsideAnObjectThatIsGoneOrReplacedIsAConflict(
    theirs: String, overwrites: Bool
  ) async throws {
    struct Order: Codable, Equatable {
      struct Address: Codable, Equatable { var id: Int, note: String, street = "Home" }
      var address: Address?
    }
    let app = try MemoApp()
    app.server.insert(Order(address: .init(id: 1, note: "-")))
    var conventions = BreedRepository.Conventions()
    conventions.conflicts = overwrites ? .overwrite : .ask
    let library = app.launch(conventions)
    let list = library.records(of: Order.self, at: "memos")
    await list.refresh()
    try list.update(list.rows.at(0).id) { $0.address?.note = "ring" }
    app.server.update(id: 1, ["address": try JSON(parsing: Data(theirs.utf8))])
    await library.flush()
    #expect(list.reasons == [overwrites ? nil : .conflict] && app.writes.count == (overwrites ? 1 : 0))
    #expect(list.rows.map(\.value.address) == [.init(id: 1, note: "ring")])
    try list.retry(list.rows.at(0).id)
    await library.flush()
    #expect(try app.server.records(as: Order.self) == [Order(address: .init(id: 1, note: "ring"))])
  }

  @Test @available(iOS 17, macOS 14, *) func anElementThatIsRemovedAndPutBackIsNoEdit() async throws {
    struct Plan: Codable {
      struct Step: Codable { var id: Int }
      var steps: [Step]
    }
    let app = try MemoApp()
    app.server.insert(["steps": [["id": 1, "hidden": 7], ["id": 2, "hidden": 8]]])
    let library = app.launch()
    let list = library.records(of: Plan.self, at: "memos")
    await list.refresh()
    try list.update(list.rows.at(0).id) { $0.steps.removeLast() }
    try list.update(list.rows.at(0).id) { $0.steps.append(.init(id: 2)) }
    #expect(library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func similarKeysAreAllSentIntoAnObjectThatOnlyHasANewID() async throws {
    struct Grid: Codable { var cells: [String: Int] }
    let app = try MemoApp()
    app.server.insert(Grid(cells: ["id": 1, "0-0": 5]))
    let library = app.launch()
    let list = library.records(of: Grid.self, at: "memos")
    await list.refresh()
    try list.update(list.rows.at(0).id) { ($0.cells["1-12"], $0.cells["11-2"]) = (6, 7) }
    app.server.update(id: 1, ["cells": ["id": 2, "0-0": 5]])
    await library.flush()
    #expect(try app.server.records(as: Grid.self).map(\.cells) == [["id": 2, "0-0": 5, "1-12": 6, "11-2": 7]])
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func aKeyThatNoRecordHadCanHaveAConflict(isNested: Bool) async throws {
    struct Quiz: Codable { var title: String? = nil, answers: [String: Int] }
    let app = try MemoApp()
    app.server.insert(Quiz(answers: ["a": 1]))
    let library = app.launch()
    let list = library.records(of: Quiz.self, at: "memos")
    await list.refresh()
    try list.update(list.rows.at(0).id) { if isNested { $0.answers["b"] = 2 } else { $0.title = "mine" } }
    app.server.update(id: 1, ["title": "theirs", "answers": ["a": 1, "b": 9]])
    app.wait(60)
    await library.flush()
    #expect(list.reasons == [.conflict] && app.writes.isEmpty)
  }

  @Test(arguments: ["the form's next save", "another field"])
  @available(iOS 17, macOS 14, *) func onlyAnEditThatAnswersAConflictEndsIt(edit: String) async throws {
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open()
    let row = try memos.update(memos.rows.at(0), to: Memo(text: "m"))
    app.server.update(id: 1, ["text": "theirs"])
    app.wait(60)
    await library.flush()
    let draft = edit == "another field" ? Memo(text: "m", tag: "x") : Memo(text: "mine")
    try memos.update(edit == "another field" ? memos.rows.at(0) : row, to: draft)
    await library.flush()
    #expect(memos.reasons == [.conflict] && memos.rows.map(\.value) == [draft] && app.writes.isEmpty)
    try memos.retry(row.id)
    await library.flush()
    #expect(app.memos == [draft] && library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aCachedReadDoesNotMakeAnUpdateNeedless() async throws {
    let app = try MemoApp(["off"])
    let (library, memos) = await app.open()
    try memos.rename("off", to: "on")
    await library.flush()
    app.wait(170)
    app.setNetwork { request, _ in
      request.method == "GET" ? .json(#"{"id": 1, "text": "off"}"#).headers(["Age": "30"]) : nil
    }
    try memos.rename("on", to: "off")
    await library.flush()
    #expect(app.texts == ["off"] && library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aRecordsURLThatRedirectsToAWebPageIsNoSignIn() async throws {
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open()
    app.setNetwork { request, _ in
      guard request.url.path != "/" else { return .signInPage }
      return request.method == "GET" && request.url.path == "/memos/1" ? .status(302, headers: ["Location": "/"]) : nil
    }
    try memos.rename("a", to: "b")
    app.wait(60)
    await library.flush()
    #expect(app.texts == ["b"] && !library.status.needsSignIn)
  }

  @Test @available(iOS 17, macOS 14, *) func anEditOfOneFieldDoesNotEndAConflictInTwo() async throws {
    let app = try MemoApp()
    app.server.insert(Memo(text: "a", tag: "a"))
    let (library, memos) = await app.open()
    try memos.update(memos.id("a")) { $0 = Memo(text: "mine", tag: "mine") }
    app.server.update(id: 1, ["text": "theirs", "tag": "theirs"])
    await memos.refresh()
    await library.flush()
    try memos.rename("mine", to: "both")
    await library.flush()
    #expect(memos.reasons == [.conflict] && app.writes.isEmpty)
  }

  @Test(arguments: [0, 90])
  @available(iOS 17, macOS 14, *) func aStaleReadDoesNotPutBackAFieldThatWasSaved(age: Int) async throws {
    struct Quiz: Codable { var answers: [String: Int] }
    let app = try MemoApp()
    app.server.insert(Quiz(answers: ["a": 1, "b": 1]))
    app.setNetwork { request, _ in
      guard request.method == "GET", request.url.path == "/memos/1" else { return nil }
      return Stubs.Reply.quoted("{'id': 1, 'answers': {'a': 1, 'b': 1}}").headers(["Age": "\(age)"])
    }
    let library = app.launch()
    let list = library.records(of: Quiz.self, at: "memos")
    for key in ["a", "b"] {
      await list.refresh()
      app.wait(age)
      try list.update(list.rows.at(0).id) { $0.answers[key] = 2 }
      await library.flush()
    }
    app.setNetwork()
    await app.settle(library)
    #expect(try app.server.records(as: Quiz.self).map(\.answers) == [["a": 2, "b": 2]])
  }

  @Test(arguments: ["theirs", ""], [false, true])
  @available(iOS 17, macOS 14, *) func aCreateThatIsFoundByItsIDDoesNotUndoLaterEdits(theirs: String, editsAgain: Bool)
    async throws
  {
    struct Draft: Codable { var id = "d1a2b3c4d5e6f7a8", text: String }
    let app = try MemoApp()
    let library = app.launch()
    let drafts = library.records(of: Draft.self, at: "memos")
    await drafts.refresh()
    let id = try drafts.create(Draft(text: "first"))
    try drafts.update(id) { $0.text = "typed" }
    app.answerNextWrite(with: .lostReply)
    await library.flush()
    if editsAgain { try drafts.update(id) { $0.text = "again" } }
    app.setNetwork { request, _ in
      let record = "{'id': 'd1a2b3c4d5e6f7a8', 'text': '\(theirs)'}"
      return .quoted(request.url.path == "/memos" ? "[\(record)]" : record)
    }
    await app.settle(library)
    #expect(app.writes.count == 1 && drafts.reasons == [editsAgain ? .conflict : nil])
  }

  @Test @available(iOS 17, macOS 14, *) func aRecordWithNoURLOfItsOwnIsFoundHoweverFarItHasMoved() async throws {
    let app = try MemoApp(count: 9, pageSize: 2)
    let (library, memos) = await app.open()
    try memos.rename("1", to: "mine")
    app.wait(60)
    app.setNetwork { request, _ in
      guard request.url.path == "/memos" else { return .status(404) }
      let page = request.query["page"].flatMap { Int($0) } ?? 1
      let record = page == 4 ? "{'id': 1, 'text': 'theirs'}" : "{'id': \(20 + page), 'text': 'new'}"
      return .quoted("{'page': \(page), 'total_pages': 4, 'items': [\(record)]}")
    }
    await library.flush()
    #expect(library.changes.map(\.error?.reason) == [.conflict])
  }

  @Test @available(iOS 17, macOS 14, *) func aCacheThatIgnoresNoCacheHidesNoConflict() async throws {
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open()
    try memos.rename("a", to: "mine")
    app.server.update(id: 1, ["text": "theirs"])
    app.wait(600)
    app.setNetwork { request, _ in
      request.query.isEmpty ? Stubs.Reply.quoted("{'id': 1, 'text': 'a'}").headers(["Age": "600"]) : nil
    }
    await library.flush()
    #expect(memos.reasons == [.conflict] && app.writes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aNewElementDoesNotTakeTheKeysOfOneThatHadItsValues() async throws {
    struct Workout: Codable { var sets: [[String: Int]] }
    struct Seen: Codable {
      struct Item: Codable { var reps: Int, weight = 50 }
      var sets: [Item]
    }
    let app = try MemoApp()
    app.server.insert(Workout(sets: [["id": 5, "reps": 10, "weight": 50]]))
    let library = app.launch()
    let list = library.records(of: Seen.self, at: "memos")
    await list.refresh()
    try list.update(list.rows.at(0).id) { $0.sets[0].reps = 8 }
    try list.update(list.rows.at(0).id) { $0.sets.append(.init(reps: 10)) }
    await library.flush()
    #expect(try app.server.records(as: Workout.self).flatMap(\.sets).map { $0["id"] } == [5, nil])
  }

  @Test(arguments: [BreedRepository.Conventions.Updates.put, .allFields, .changedFields])
  @available(iOS 17, macOS 14, *) func allFieldsAreNotSentFromACachesOldCopy(
    updates: BreedRepository.Conventions.Updates
  ) async throws {
    let app = try MemoApp()
    app.server.insert(Memo(text: "a", tag: "old"))
    var conventions = BreedRepository.Conventions()
    conventions.updates = updates
    let (library, memos) = await app.open(conventions)
    try memos.rename("a", to: "mine")
    app.server.update(id: 1, ["tag": "theirs"])
    app.wait(600)
    app.setNetwork { request, _ in
      request.method == "GET" ? Stubs.Reply.quoted("{'id': 1, 'text': 'a', 'tag': 'old'}").headers(["Age": "600"]) : nil
    }
    await library.flush()
    #expect(app.writes.isEmpty && library.status.pendingCount == 1)
    app.setNetwork()
    await library.flush()
    #expect(app.memos == [Memo(text: "mine", tag: "theirs")])
  }

  @Test @available(iOS 17, macOS 14, *) func anEditOfATextThatItsListHasCutWithNoSignIsAConflict() async throws {
    let whole = String(repeating: "word ", count: 40)
    let app = try MemoApp([whole])
    app.setNetwork { request, _ in
      request.url.path == "/memos" ? .quoted("[{'id': 1, 'text': '\(whole.prefix(49))'}]") : nil
    }
    let (library, memos) = await app.open()
    try memos.update(memos.rows.at(0).id) { $0.text += "!" }
    await library.flush()
    #expect(app.texts == [whole] && memos.reasons == [.conflict])
  }

  @Test(arguments: ["[]", "null", "['tea']"])
  @available(iOS 17, macOS 14, *) func anEditOfAnArrayThatItsListGivesInPartIsAConflict(listed: String) async throws {
    struct Order: Codable { var items: [String]? }
    let app = try MemoApp()
    app.server.insert(Order(items: ["tea", "milk"]))
    app.setNetwork { request, _ in request.url.path == "/memos" ? .quoted("[{'id': 1, 'items': \(listed)}]") : nil }
    let library = app.launch()
    let orders = library.records(of: Order.self, at: "memos")
    await orders.refresh()
    try orders.update(orders.rows.at(0).id) { $0.items = ($0.items ?? []) + ["jam"] }
    await library.flush()
    #expect(app.writes.isEmpty && orders.reasons == [.conflict])
  }

  /// Edits the one record, whose field `rule` another device then changes.
  @available(iOS 17, macOS 14, *) private func edit<Rule: Codable & Sendable>(
    _ old: String, to new: Rule, whileServerHas theirs: String
  ) async throws -> (MemoApp, [BreedError.Reason?]) {
    let (app, rule) = (try MemoApp(), Locked(old))
    app.setNetwork { request, _ in
      let json = "{'id': 1, 'text': 'a'\(rule.value.isEmpty ? "" : ", 'rule': " + rule.value)}"
      return .quoted(request.url.path == "/memos" ? "[\(json)]" : json)
    }
    let library = app.launch()
    let chores = library.records(of: RuledChore<Rule>.self, at: "memos")
    await chores.refresh()
    try chores.update(chores.rows.at(0).id) { $0.rule = new }
    rule.withLock { $0 = theirs }
    app.wait(61)
    await library.flush()
    return (app, chores.reasons)
  }

  @Test(arguments: ["{'Weekly': {'day': 3}}", ""])
  @available(iOS 17, macOS 14, *) func aFieldThatHasAnotherCaseOrHasGoneIsAConflict(theirs: String) async throws {
    let (app, reasons) = try await edit("'Never'", to: "Daily", whileServerHas: theirs)
    #expect(app.writes.isEmpty && reasons == [.conflict])
  }

  @Test @available(iOS 17, macOS 14, *) func aDictionaryThatWasAnEmptyListKeepsAnotherDevicesEntry() async throws {
    let (app, _) = try await edit("[]", to: ["color": "red"], whileServerHas: "{'vet': 'Lee'}")
    #expect(app.writes.first == "PATCH /memos/1 {'rule':{'color':'red','vet':'Lee'}}")
  }

  @Test(arguments: [
    ("''", "['theirs']"), ("'https://a.invalid/?sig=1 buy milk'", "'https://a.invalid/?sig=1 buy jam'"),
  ])
  @available(iOS 17, macOS 14, *) func aBlankTextOrOneAfterALinkStillHasConflicts(old: String, theirs: String)
    async throws
  {
    let (app, reasons) = try await edit(old, to: "mine", whileServerHas: theirs)
    #expect(app.writes.isEmpty && reasons == [.conflict])
  }

  @Test @available(iOS 17, macOS 14, *) func aLinksNewSignatureIsNoConflict() async throws {
    let link = "'https://files.invalid/a.jpg?X-Amz-Signature="
    let (app, _) = try await edit("[\(link)1']", to: ["b"], whileServerHas: "[\(link)2']")
    #expect(app.writes.first == "PATCH /memos/1 {'rule':['b']}")
  }

  @Test @available(iOS 17, macOS 14, *) func anObjectThatIsFilledInConflictsWithAFullerOne() async throws {
    struct Trip: Codable { var address: [String: String]? }
    let app = try MemoApp(["a"])
    let library = app.launch()
    let trips = library.records(of: Trip.self, at: "memos")
    await trips.refresh()
    try trips.update(trips.rows.at(0).id) { $0.address = ["city": "Paris"] }
    app.server.update(id: 1, ["address": ["city": "Paris", "street": "Rue Cler"]])
    await app.settle(library)
    #expect(trips.reasons == [.conflict] && app.writes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func anElementIsNotTakenForOneThatLacksAnOptionalField() async throws {
    struct Line: Codable { var product: String, note: String? }
    struct Order: Codable { var lines: [Line] }
    let app = try MemoApp()
    app.server.insert(["lines": [["product": "Latte", "by": "a"], ["product": "Latte", "note": "Oat", "by": "b"]]])
    let library = app.launch()
    let orders = library.records(of: Order.self, at: "memos")
    await orders.refresh()
    try orders.update(orders.rows.at(0).id) { $0.lines.removeFirst() }
    await library.flush()
    #expect(app.writes == ["PATCH /memos/1 {'lines':[{'by':'b','note':'Oat','product':'Latte'}]}"])
  }

  @Test(arguments: [0, 1, 2])
  @available(iOS 17, macOS 14, *) func equalElementsKeepTheirOwnUnknownKeys(edited: Int) async throws {
    struct Round: Codable { var reps: Int, kg: Int }
    struct Workout: Codable { var rounds: [Round] }
    let rounds = (0..<3).map { ["reps": 10, "kg": 50, "coach": $0] }
    let app = try MemoApp()
    app.server.insert(["rounds": rounds])
    let library = app.launch()
    let workouts = library.records(of: Workout.self, at: "memos")
    await workouts.refresh()
    try workouts.update(workouts.rows.at(0).id) { $0.rounds[edited].reps = 8 }
    await library.flush()
    var expected = rounds
    expected[edited]["reps"] = 8
    let sent = try JSONDecoder().decode(
      [String: [[String: Int]]].self, from: #require(app.stubs.requests.last { $0.method == "PATCH" }).body)
    #expect(sent == ["rounds": expected])
  }

  @Test(arguments: [Memo(text: "Bob"), Memo(text: "bob\n"), Memo(text: "bob", tag: "new")])
  @available(iOS 17, macOS 14, *) func anEditThatTheOldRecordResemblesIsKeptAfterAReplyWithThat(new: Memo) async throws
  {
    let app = try MemoApp(["bob"])
    let (library, memos) = await app.open()
    app.answerNextWrite(with: .quoted("{'id': 1, 'text': 'bob'}"), hasEffect: true)
    try memos.update(memos.id("bob")) { $0 = new }
    await library.flush()
    #expect(memos.rows.map(\.value) == [new])
  }

  @Test @available(iOS 17, macOS 14, *) func aReadThatLagsDoesNotReplaceAReplyWithANormalisedText() async throws {
    let app = try MemoApp(["bob"])
    let (library, memos) = await app.open()
    app.setNetwork { request, _ in
      .quoted(
        request.method == "GET" ? "{'id': 1, 'text': 'bob', 'tag': null}" : "{'id': 1, 'text': 'bob', 'tag': 'new'}")
    }
    try memos.update(memos.id("bob")) { ($0.text, $0.tag) = ("Bob", "new") }
    await library.flush()
    #expect(memos.rows.map(\.value) == [Memo(text: "bob", tag: "new")] && library.changes.isEmpty)
  }
}

private struct RuledChore<Rule: Codable & Sendable>: Codable { var rule: Rule? }
