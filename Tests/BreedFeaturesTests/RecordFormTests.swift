import TestSupport
import Testing

@testable import BreedFeatures

/// A form sends what differs from the row with which it opened.
@MainActor @Suite(.timeLimit(.minutes(2))) struct RecordFormTests {
  @Test(arguments: [([0, 0, 0], [0, 0, 8], false), ([1, 0], [0, 1], false), ([0, 0, 0], [0, 0, 0, 8], true)])
  @available(iOS 17, macOS 14, *) func aDraftMustKeepAChangeToAListWhoseValuesRepeat(
    elsewhere: [Int], draft: [Int], isSaved: Bool
  ) async throws {
    struct Plan: Codable { var counts: [Int] }
    let app = try MemoApp()
    app.server.insert(Plan(counts: [0, 0]))
    let library = app.launch()
    let plans = library.records(of: Plan.self, at: "memos")
    await plans.refresh()
    let row = try plans.rows.at(0)
    try plans.update(row.id) { $0.counts = elsewhere }
    #expect(((try? plans.update(row, to: Plan(counts: draft))) != nil) == isSaved)
    await library.flush()
    #expect(try app.server.records(as: Plan.self).map(\.counts) == [isSaved ? draft : elsewhere])
  }

  @Test
  @available(iOS 17, macOS 14, *) func aFormSendsOnlyWhatDiffersAndConflictsWithWhatCameWhileItWasOpen() async throws {
    let app = try MemoApp(["a", "b"])
    let (library, memos) = await app.open()
    let rows = memos.rows
    app.server.update(id: 1, ["tag": "theirs"])
    app.server.update(id: 2, ["text": "theirs"])
    await memos.refresh()
    for row in rows { try memos.update(row, to: Memo(text: "typed")) }
    await library.flush()
    #expect(app.writes == ["PATCH /memos/1 {'text':'typed'}"] && memos.reasons == [nil, .conflict])
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func aFormThatIsSavedTwiceDoesNotConflictWithItself(isSentBetween: Bool) async throws
  {
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open()
    let row = try memos.rows.at(0)
    try memos.update(row, to: Memo(text: "b", tag: "x"))
    if isSentBetween { await library.flush() }
    try memos.update(row, to: Memo(text: "c", tag: "y"))
    await app.settle(library)
    #expect(app.memos == [Memo(text: "c", tag: "y")] && library.changes.isEmpty)
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func aFormKeepsWhatWasChangedElsewhereWhileItWasOpen(byAnotherForm: Bool) async throws
  {
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open()
    let row = try memos.rows.at(0)
    if byAnotherForm {
      try memos.update(row, to: Memo(text: "a", tag: "x"))
    } else {
      try memos.update(row.id) { $0.tag = "x" }
    }
    try memos.update(row, to: Memo(text: "b"))
    await app.settle(library)
    #expect(app.memos == [Memo(text: "b", tag: "x")])
  }

  @Test
  @available(iOS 17, macOS 14, *) func aFormsSecondSaveConflictsWithAnotherDevicesAddition() async throws {
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open()
    let row = try memos.rows.at(0)
    try memos.update(row, to: Memo(text: "Milk"))
    await library.flush()
    app.server.update(id: 1, ["text": "Milk and eggs"])
    await memos.refresh()
    try memos.update(row, to: Memo(text: "Oat milk"))
    await app.settle(library)
    #expect(app.texts == ["Milk and eggs"] && memos.reasons == [.conflict])
  }

  @Test
  @available(iOS 17, macOS 14, *) func aFormSetsBackAReferenceThatItHasSaved() async throws {
    struct Remark: Codable { var memo: RecordReference }
    let app = try MemoApp(["a", "b"])
    let server = app.stubs.collection(at: "/remarks", [["memo": 1]])
    let (library, memos) = await app.open()
    let remarks = library.records(of: Remark.self, at: "remarks")
    await remarks.refresh()
    var row = try remarks.rows.at(0)
    for draft in [Remark(memo: RecordReference(try memos.id("b"))), row.value] {
      row = try remarks.update(row, to: draft)
      await library.flush()
    }
    #expect(app.writes == ["PATCH /remarks/1 {'memo':2}", "PATCH /remarks/1 {'memo':1}"])
    #expect(try server.records(as: [String: Int].self).map { $0["memo"] } == [1])
    for text in ["b", "a", "b", "a", "b", "b"] {
      row = try remarks.update(row, to: Remark(memo: RecordReference(try memos.id(text))))
    }
    await library.flush()
    #expect(try server.records(as: [String: Int].self).map { $0["memo"] } == [2])
  }

  @Test
  @available(iOS 17, macOS 14, *) func aFormSetsBackAnArrayThatTheServerHasSorted() async throws {
    struct Tagged: Codable { var tags: [Int] }
    let app = try MemoApp()
    app.server.insert(Tagged(tags: [5]))
    let library = app.launch()
    let list = library.records(of: Tagged.self, at: "memos")
    await list.refresh()
    var row = try list.rows.at(0)
    app.answerNextWrite(with: .quoted("{'id': 1, 'tags': [2, 5]}"))
    for tags in [[5, 2], [5]] {
      row = try list.update(row, to: Tagged(tags: tags))
      await library.flush()
    }
    #expect(app.writes == ["PATCH /memos/1 {'tags':[5,2]}", "PATCH /memos/1 {'tags':[5]}"])
  }

  @Test(arguments: [[:], ["tag": "open"]])
  @available(iOS 17, macOS 14, *) func aFormThatSavesEachKeystrokeEndsWithItsLastDraft(query: [String: String])
    async throws
  {
    let app = try MemoApp()
    app.server.insert(Memo(text: "a", tag: "open"))
    let library = app.launch()
    let memos = await library.readMemos(query)
    var row = try memos.rows.at(0)
    for draft in [Memo(text: "a", tag: "done"), row.value, Memo(text: "ab", tag: "open"), row.value] {
      row = try memos.update(row, to: draft)
      await library.flush()
      #expect(app.memos == [draft] && library.changes.isEmpty)
    }
  }

  @Test
  @available(iOS 17, macOS 14, *) func aFormDoesNotSendAgainWhatAnotherDeviceHasSetBack() async throws {
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open()
    let row = try memos.update(memos.rows.at(0), to: Memo(text: "b"))
    await library.flush()
    app.server.update(id: 1, ["text": "a"])
    await memos.refresh()
    try memos.update(row, to: Memo(text: "b", tag: "x"))
    await library.flush()
    #expect(app.memos == [Memo(text: "a", tag: "x")])
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func aNewFormRepeatsAnEditThatWasUndone(isOnline: Bool) async throws {
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open()
    for text in ["b", "a", "b"] {
      try memos.update(memos.rows.at(0), to: Memo(text: text))
      if isOnline { await library.flush() }
    }
    await library.flush()
    #expect(app.texts == ["b"] && library.changes.isEmpty)
  }

  @Test(arguments: ["c", "refused"])
  @available(iOS 17, macOS 14, *) func aFormSavesItsDraftAfterADiscard(text: String) async throws {
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open()
    let row = try memos.rows.at(0)
    try memos.update(row, to: Memo(text: "b"))
    await library.flush()
    try memos.update(row, to: Memo(text: "refused"))
    app.answerNextWrite(with: .status(422))
    await library.flush()
    try memos.discard(row.id)
    try memos.update(row, to: Memo(text: text))
    await library.flush()
    #expect(app.texts == [text] && library.changes.isEmpty)
  }

  @Test
  @available(iOS 17, macOS 14, *) func aFormThatGivesUpAConflictKeepsTheOtherDevicesValue() async throws {
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open()
    let row = try memos.rows.at(0)
    try memos.update(row, to: Memo(text: "mine"))
    app.server.update(id: 1, ["text": "theirs"])
    await memos.refresh()
    await library.flush()
    try memos.discard(row.id)
    try memos.update(row, to: row.value)
    await library.flush()
    #expect(app.texts == ["theirs"] && library.changes.isEmpty)
  }

  @Test(arguments: [Memo(text: "a"), Memo(text: "c")], [false, true])
  @available(iOS 17, macOS 14, *) func aDraftThatLacksAnEarlierSaveFromItsRowIsRefused(draft: Memo, isSent: Bool)
    async throws
  {
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open()
    let row = try memos.rows.at(0)
    try memos.update(row, to: Memo(text: "b", tag: "x"))
    if isSent { await library.flush() }
    let error = #expect(throws: BreedError.self) { try memos.update(row, to: draft) }
    #expect(error?.reason == .conflict && error?.message.contains("\"tag\"") == true)
    await library.flush()
    #expect(app.memos == [Memo(text: "b", tag: "x")] && library.changes.isEmpty)
  }

  @Test(arguments: ["create", "update", "form"])
  @available(iOS 17, macOS 14, *) func aValueThatTheServerHasRewrittenWhileAFormWasOpenIsNoConflict(by call: String)
    async throws
  {
    let app = try MemoApp(call == "create" ? [] : ["a"])
    let (library, memos) = await app.open()
    if call == "create" { try memos.create(Memo(text: "b & c")) }
    if call == "update" { try memos.rename("a", to: "b & c") }
    var row = try memos.rows.at(0)
    if call == "form" { row = try memos.update(row, to: Memo(text: "b & c")) }
    app.answerNextWrite(with: .quoted("{'id': 1, 'text': 'b &amp; c'}"), hasEffect: true)
    await library.flush()
    app.server.update(id: 1, ["text": "b &amp; c"])
    await memos.refresh()
    try memos.update(row, to: Memo(text: "d"))
    await app.settle(library)
    #expect(app.texts == ["d"] && library.changes.isEmpty)
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func anotherWindowsEditOfTheSameFieldIsNoConflict(isSent: Bool) async throws {
    let app = try MemoApp(["a"])
    let ((library, one), (_, two)) = await (app.open(), app.open())
    let row = try one.rows.at(0)
    try two.rename("a", to: "b")
    if isSent { await library.flush() }
    try one.update(row, to: Memo(text: "c"))
    await app.settle(library)
    #expect(app.texts == ["c"] && library.changes.isEmpty)
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func aSecondSaveKeepsTheIDsThatTheServerGaveToElements(usesResult: Bool) async throws
  {
    struct Plan: Codable {
      struct Step: Codable { var name: String }
      var steps: [Step]

      init(_ names: String...) { steps = names.map(Step.init) }
    }
    let app = try MemoApp()
    app.server.insert(Plan())
    let library = app.launch()
    let plans = library.records(of: Plan.self, at: "memos")
    await plans.refresh()
    let row = try plans.rows.at(0)
    let saved = try plans.update(row, to: Plan("", "z", "a"))
    app.answerNextWrite(with: .quoted("{'id': 1, 'steps': [{'id': 9, 'name': 'a'}, {'id': 8, 'name': 'z'}]}"))
    await library.flush()
    try plans.update(usesResult ? saved : row, to: Plan("z", "a", "b"))
    await library.flush()
    #expect(app.writes.last == "PATCH /memos/1 {'steps':[{'id':8,'name':'z'},{'id':9,'name':'a'},{'name':'b'}]}")
  }

  @Test @available(iOS 17, macOS 14, *) func aListThatTheRowJoinsDoesNotShowTheFormsOldValues() async throws {
    let app = try MemoApp(["a", "other"])
    let (library, memos) = await app.open()
    let row = try memos.rows.at(0)
    try memos.rename("a", to: "b")
    try memos.rename("other", to: "between")
    try memos.update(row, to: Memo(text: "a", tag: "x"))
    app.setNetwork { request, _ in request.text.contains("between") ? .error(.notConnectedToInternet) : nil }
    await library.flush()
    #expect(library.memos(["tag": "x"]).texts == ["b"])
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func aDraftThatLacksAnAddedElementIsRefused(byAnotherForm: Bool) async throws {
    struct Tagged: Codable { var tags: [String] }
    let app = try MemoApp()
    app.server.insert(Tagged(tags: []))
    let library = app.launch()
    let list = library.records(of: Tagged.self, at: "memos")
    await list.refresh()
    try list.update(list.rows.at(0).id) { $0.tags = ["a"] }
    let (row, other) = (try list.rows.at(0), app.launch().records(of: Tagged.self, at: "memos"))
    if byAnotherForm {
      try list.update(row, to: Tagged(tags: ["a", "x"]))
    } else {
      try other.update(row.id) { $0.tags += ["x"] }
    }
    #expect(throws: BreedError.self) { try list.update(row, to: Tagged(tags: ["a", "y"])) }
    await library.flush()
    #expect(try app.server.records(as: Tagged.self).map(\.tags) == [["a", "x"]])
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func onlyAFormThatHasTheLastChangeOfAnArrayMayReplaceIt(isCurrent: Bool) async throws
  {
    struct Order: Codable {
      struct Line: Codable { var count: Int, total = 0 }
      var lines: [Line]
    }
    let app = try MemoApp()
    app.server.insert(Order(lines: [.init(count: 1)]))
    let library = app.launch()
    let orders = library.records(of: Order.self, at: "memos")
    await orders.refresh()
    var row = try orders.rows.at(0)
    let two = Order(lines: [.init(count: 2)])
    if isCurrent { row = try orders.update(row, to: two) } else { try orders.update(row.id) { $0 = two } }
    app.answerNextWrite(with: .quoted("{'id': 1, 'lines': [{'id': 9, 'count': 2, 'total': 20}]}"))
    await library.flush()
    let saved = try? orders.update(row, to: Order(lines: [.init(count: 3)]))
    await library.flush()
    #expect((saved != nil) == isCurrent && app.writes.count == (isCurrent ? 2 : 1))
    #expect(app.writes.last?.contains("'id':9") == isCurrent)
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func anEditInsideAClassIsSent(isForm: Bool) async throws {
    final class Place: Codable, @unchecked Sendable { var city = "Oslo" }
    struct Trip: Codable { var place: Place? = Place() }
    let app = try MemoApp()
    app.server.insert(Trip())
    let library = app.launch()
    let trips = library.records(of: Trip.self, at: "memos")
    await trips.refresh()
    let row = try trips.rows.at(0)
    if isForm { row.value.place?.city = "Rome" }
    if isForm { try trips.update(row, to: row.value) } else { try trips.update(row.id) { $0.place?.city = "Rome" } }
    await library.flush()
    #expect(app.writes == ["PATCH /memos/1 {'place':{'city':'Rome'}}"])
  }

  @Test(
    arguments: [
      ([1], [1, 2], [1, 2], true), ([1, 1], [1, 1, 8], [1, 1, 8, 6], true), ([1, 1], [1, 8], [1, 8, 1], true),
      ([1, 2], [1, 3], [1, 3, 4], true), ([1, 2], [1], [1, 2, 3], false), ([1, 2], [2, 1], [1, 2, 3], false),
      ([1, 2, 3], [2, 1, 3], [1, 3, 2], false),
    ], [true, false])
  @available(iOS 17, macOS 14, *) func aDraftReplacesAListThatWasChangedElsewhereIfItHasThatChange(
    lists: (opened: [Int], elsewhere: [Int], draft: [Int], isSaved: Bool), isSent: Bool
  ) async throws {
    struct Plan: Codable { var counts: [Int] }
    let app = try MemoApp()
    app.server.insert(Plan(counts: lists.opened))
    let library = app.launch()
    let plans = library.records(of: Plan.self, at: "memos")
    await plans.refresh()
    let row = try plans.rows.at(0)
    try plans.update(row.id) { $0.counts = lists.elsewhere }
    if isSent { await library.flush() }
    #expect(((try? plans.update(row, to: Plan(counts: lists.draft))) != nil) == lists.isSaved)
    await library.flush()
    #expect(try app.server.records(as: Plan.self).map(\.counts) == [lists.isSaved ? lists.draft : lists.elsewhere])
  }

  @Test @available(iOS 17, macOS 14, *) func aFormRemovesTheRightReferenceFromAListThatTheServerSorts() async throws {
    struct Post: Codable { var tags: [RecordReference] }
    let (app, tags) = (try MemoApp(["Ann", "Bob"]), Locked<[Int]>([]))
    app.setNetwork { request, _ in
      guard request.url.path.hasPrefix("/posts") else { return nil }
      if let sent = try? JSONDecoder().decode([String: [Int]].self, from: Data(request.text.utf8))["tags"] {
        tags.withLock { $0 = sent.sorted() }
      }
      let post = "{'id': 1, 'tags': \(tags.value)}"
      return .quoted(request.url.path == "/posts" ? "[\(post)]" : post)
    }
    let (library, people) = await app.open()
    let (ann, bob) = try (RecordReference(people.id("Ann")), RecordReference(people.id("Bob")))
    let posts = library.records(of: Post.self, at: "posts")
    await posts.refresh()
    var row = try posts.rows.at(0)
    for draft in [[bob], [bob, ann], [ann]] {
      row = try posts.update(row, to: Post(tags: draft))
      await library.flush()
    }
    #expect(tags.value == [1] && library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aDraftThatLacksAFieldOfAChangedElementIsRefused() async throws {
    struct Step: Codable { var text: String, note: String? = nil }
    struct Plan: Codable { var steps: [Step] }
    let app = try MemoApp()
    app.server.insert(Plan(steps: [Step(text: "a"), Step(text: "b")]))
    let plans = app.launch().records(of: Plan.self, at: "memos")
    await plans.refresh()
    let row = try plans.rows.at(0)
    try plans.update(row.id) { $0.steps = [Step(text: "a", note: "typed")] }
    #expect(throws: BreedError.self) { try plans.update(row, to: Plan(steps: [Step(text: "a")])) }
    #expect(plans.rows.flatMap(\.value.steps).map(\.note) == ["typed"])
  }

  @Test @available(iOS 17, macOS 14, *) func anElementThatTheServerHasEscapedKeepsItsPlace() async throws {
    struct Plan: Codable { var steps: [String] }
    let app = try MemoApp()
    app.server.insert(Plan(steps: []))
    let library = app.launch()
    let plans = library.records(of: Plan.self, at: "memos")
    await plans.refresh()
    let row = try plans.update(plans.rows.at(0), to: Plan(steps: ["Chop", "A & B", "Bake"]))
    app.setNetwork { [server = app.server] request, _ in
      server.update(id: 1, ["steps": ["Chop", "A &amp; B", "Bake"]])
      return request.method == "GET"
        ? .quoted("{'id': 1, 'steps': []}") : .quoted("{'id': 1, 'steps': ['Chop', 'A &amp; B', 'Bake']}")
    }
    await library.flush()
    app.setNetwork()
    try plans.update(row, to: Plan(steps: ["A & B", "Bake"]))
    await library.flush()
    #expect(try app.server.records(as: Plan.self).map(\.steps) == [["A & B", "Bake"]])
  }

  @Test @available(iOS 17, macOS 14, *) func aNewFormRemovesAReferenceThatWasRemovedAndAddedBefore() async throws {
    struct Post: Codable { var tags: [RecordReference] }
    let app = try MemoApp(["Ann"])
    let stored = app.stubs.collection(at: "/posts", [["tags": [1]]])
    let (library, people) = await app.open()
    let posts = library.records(of: Post.self, at: "posts")
    await posts.refresh()
    for tags in try [[], [RecordReference(people.id("Ann"))], []] {
      try posts.update(posts.rows.at(0), to: Post(tags: tags))
      await library.flush()
    }
    #expect(try stored.records(as: Post.self).map(\.tags) == [[]] && library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aDraftThatEditsARemovedElementIsRefused() async throws {
    struct Step: Codable { var id: Int, text: String }
    struct Plan: Codable { var steps: [Step] }
    let app = try MemoApp()
    app.server.insert(Plan(steps: [Step(id: 1, text: "a"), Step(id: 2, text: "b")]))
    let plans = app.launch().records(of: Plan.self, at: "memos")
    await plans.refresh()
    let row = try plans.rows.at(0)
    try plans.update(row.id) { $0.steps.removeLast() }
    var draft = row.value
    draft.steps[1].text = "edited"
    #expect(throws: BreedError.self) { try plans.update(row, to: draft) }
    #expect(plans.rows.flatMap(\.value.steps).map(\.id) == [1])
  }
}
