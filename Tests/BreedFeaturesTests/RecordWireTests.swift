import TestSupport
import Testing

@testable import BreedFeatures

/// The methods, headers and bodies that backends ask for.
@MainActor @Suite(.timeLimit(.minutes(2))) struct RecordWireTests {
  struct Chore: Codable {
    var dueOn: String
    var isDone: Bool
    var photo: RecordFile?
  }

  @Test(
    arguments: [
      ("none", "PATCH /memos/1 {'is_done':true}"), ("wrapper", "PATCH /memos/1 {'data':{'is_done':true}}"),
      ("put", "PUT /memos/1 {'due_on':'Monday','id':1,'is_done':true,'owner':'Ada'}"),
      ("putChangedFields", "PUT /memos/1 {'is_done':true}"),
      ("allFields", "PATCH /memos/1 {'due_on':'Monday','is_done':true}"),
      ("overwrite", "PATCH /memos/1 {'is_done':true}"), ("camelCase", "PATCH /memos/1 {'isDone':true}"),
    ], [false, true])
  @available(iOS 17, macOS 14, *) func aChangeIsSentByTheConventionsThatItWasMadeWith(
    row: (name: String, write: String), isOwn: Bool
  ) async throws {
    var conventions = BreedRepository.Conventions()
    conventions.wrapper = row.name == "wrapper" ? "data" : nil
    conventions.updates = .init(rawValue: row.name) ?? .changedFields
    conventions.conflicts = .init(rawValue: row.name) ?? .ask
    conventions.keys = .init(rawValue: row.name)
    let app = try MemoApp()
    let json = #"{"due_on": "Monday", "is_done": false, "owner": "Ada", "photo": "https://a.invalid/a.png"}"#
    app.server.insert(try JSON(parsing: Data(json.utf8)))
    let chores = app.launch(isOwn ? .init() : conventions).records(
      of: Chore.self, at: "memos", conventions: isOwn ? conventions : nil)
    await chores.refresh()
    try chores.update(chores.rows.at(0).id) { $0.isDone = true }
    app.wait(60)
    app.takeRequests()
    await app.launch().flush()
    #expect(Array(app.takeRequests().prefix { $0 != row.write }) == (row.name == "overwrite" ? [] : ["GET /memos/1"]))
    // The stub replaces the record, so a second PUT puts its link back.
    #expect(app.writes.first == row.write && app.writes.count == (row.name == "put" ? 2 : 1))
  }

  @Test(
    arguments: [(nil, "'IsDone':true,'dueOn'"), (.snakeCase, "'due_on'"), (.camelCase, "'isDone'")]
      as [(BreedRepository.Conventions.Keys?, String)])
  @available(iOS 17, macOS 14, *) func aCreateSpellsItsKeysAsRememberedOrByConvention(
    keys: BreedRepository.Conventions.Keys?, part: String
  ) async throws {
    let app = try MemoApp()
    app.setNetwork { _, _ in .quoted("[{'id': 1, 'dueOn': 'Monday', 'IsDone': false}]") }
    let chores = app.launch().records(of: Chore.self, at: "memos")
    await chores.refresh()
    app.setNetwork()
    var conventions = BreedRepository.Conventions()
    conventions.keys = keys
    let library = app.launch(conventions)
    try library.records(of: Chore.self, at: "memos").create(Chore(dueOn: "Friday", isDone: true))
    await library.flush()
    #expect(app.writes.map { $0.contains(part) } == [true])
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func forbiddenWaitsForASignInOnlyByConvention(meansSignIn: Bool) async throws {
    var conventions = BreedRepository.Conventions()
    conventions.forbiddenMeansSignIn = meansSignIn
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open(conventions)
    try memos.rename("a", to: "b")
    app.setNetwork { _, _ in .status(403) }
    await library.flush()
    #expect(library.status == (meansSignIn ? .init(needsSignIn: true, pendingCount: 1) : .init(failedCount: 1)))
  }

  @Test
  @available(iOS 17, macOS 14, *) func a405MakesThisKindOfRecordUsePutOverTheRecordAtItsOwnURL() async throws {
    let app = try MemoApp(["a", "b"])
    let (library, memos) = await app.open()
    app.server.update(id: 1, ["owner": "Ada"])
    app.setNetwork { request, _ in request.method == "PATCH" ? .status(405) : nil }
    try memos.rename("a", to: "x")
    await library.flush()
    let next = app.launch()
    try next.memos().rename("b", to: "y")
    await next.flush()
    #expect(
      app.writes == [
        "PATCH /memos/1 {'text':'x'}", "PUT /memos/1 {'id':1,'owner':'Ada','text':'x'}",
        "PUT /memos/2 {'id':2,'text':'y'}",
      ])
  }

  @Test(arguments: [405, 428, 412])
  @available(iOS 17, macOS 14, *) func aRefusalThatNothingMendsFailsAfterAFewRequests(status: Int) async throws {
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open()
    try memos.rename("a", to: "b")
    app.setNetwork { request, _ in request.method == "GET" ? nil : .status(status) }
    await app.settle(library)
    #expect(library.changes.map(\.error?.httpStatus) == [status] && app.writes.count <= 2)
  }

  @Test(arguments: [nil, "tag", "text"] as [String?], [false, true])
  @available(iOS 17, macOS 14, *) func a428LeadsToIfMatchAndA412ToAnotherRead(raced: String?, deletes: Bool)
    async throws
  {
    let (app, version) = (try MemoApp(["a"]), Locked(1))
    let (library, memos) = await app.open()
    try deletes ? memos.delete(memos.id("a")) : memos.rename("a", to: "b")
    app.setNetwork { [server = app.server] request, serve in
      guard request.method != "GET" else { return serve().headers(["ETag": "\"\(version.value)\""]) }
      guard let tag = request.header("If-Match") else { return .status(428) }
      if let raced, version.withLock({ exchange(&$0, with: 2) }) == 1 { server.update(id: 1, [raced: "theirs"]) }
      return tag == "\"\(version.value)\"" ? nil : .status(412)
    }
    await library.flush()
    let isConflict = raced == "text" && !deletes
    #expect(app.texts == (deletes ? [] : [isConflict ? "theirs" : "b"]))
    #expect(library.changes.map(\.error?.reason) == (isConflict ? [.conflict] : []))
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func aPutIsNeverLaidOverAListsExcerpt(isDeclared: Bool) async throws {
    var conventions = BreedRepository.Conventions()
    if isDeclared { conventions.updates = .put }
    let (app, isDown) = (try MemoApp(["A long text"]), Locked(true))
    app.setNetwork { request, _ in
      if request.url.path == "/memos" { return .quoted("[{'id': 1, 'text': 'A l'}]") }
      return request.method == "PATCH" ? .status(405) : request.method == "GET" && isDown.value ? .status(500) : nil
    }
    let (library, memos) = await app.open(conventions)
    try memos.update(memos.rows.at(0).id) { $0.tag = "b" }
    await library.flush()
    isDown.withLock { $0 = false }
    await app.settle(library)
    #expect(app.memos == [Memo(text: "A long text", tag: "b")])
  }

  @Test
  @available(iOS 17, macOS 14, *) func aKeyThatLeavesAnUnsentCreateIsNotSentAsNull() async throws {
    struct Game: Codable { var scores: [String: Int] }
    let app = try MemoApp()
    let library = app.launch()
    let games = library.records(of: Game.self, at: "memos")
    let id = try games.create(Game(scores: ["a": 1]))
    try games.update(id) { $0.scores["b"] = 2 }
    try games.update(id) { $0.scores["b"] = nil }
    await library.flush()
    #expect(app.writes == ["POST /memos {'scores':{'a':1}}"])
  }

  @Test
  @available(iOS 17, macOS 14, *) func anIDThatTheAppChoosesIsSentAgainOnceItsRecordIsGone() async throws {
    struct Page: Codable { var id, text: String }
    let app = try MemoApp()
    app.setNetwork { _, _ in .quoted("[{'id': 'about', 'text': 'old'}]") }
    let library = app.launch()
    let pages = library.records(of: Page.self, at: "memos")
    await pages.refresh()
    app.setNetwork()
    await pages.refresh()
    try pages.create(Page(id: "about", text: "new"))
    await library.flush()
    #expect(app.writes == ["POST /memos {'id':'about','text':'new'}"])
  }

  @Test(arguments: ["token", "share_token", "key", "invite_code"])
  @available(iOS 17, macOS 14, *) func aChangeGoesWithTheKeyInItsOwnListsLink(name: String) async throws {
    let app = try MemoApp()
    let library = app.launch()
    try library.records(of: Memo.self, at: .init(verbatim: "memos?\(name)=aaaaaaaaaa")).create(Memo(text: "a"))
    #expect(library.records(of: Memo.self, at: .init(verbatim: "memos?\(name)=bbbbbbbbbb")).rows.isEmpty)
    await library.flush()
    #expect(app.writes == ["POST /memos?\(name)=aaaaaaaaaa {'text':'a'}"])
  }

  @Test @available(iOS 17, macOS 14, *) func anEqualSetIsNoEdit() async throws {
    struct Tagged: Codable { var tagIDs: Set<Int>? }
    let app = try MemoApp()
    app.server.insert(["tag_ids": Array(1...30)])
    let library = app.launch()
    let list = library.records(of: Tagged.self, at: "memos")
    await list.refresh()
    try list.update(list.rows.at(0).id) { $0.tagIDs = Set(1...500).filter { $0 <= 30 } }
    #expect(library.changes.isEmpty)
    try list.update(list.rows.at(0).id) { $0.tagIDs?.remove(7) }
    await library.flush()
    #expect(try app.server.records(as: Tagged.self).map(\.tagIDs) == [Set(1...30).subtracting([7])])
  }

  @Test @available(iOS 17, macOS 14, *) func aSecondEditOfAListThatTheTypeCannotReadIsRefused() async throws {
    struct Tagged: Codable {
      var tags: [Int]?
      func encode(to encoder: any Encoder) throws { try ["tag_ids": tags ?? []].encode(to: encoder) }
    }
    let app = try MemoApp()
    app.server.insert(["tags": [1]])
    let list = app.launch().records(of: Tagged.self, at: "memos")
    await list.refresh()
    try list.update(list.rows.at(0).id) { $0.tags?.append(2) }
    let error = #expect(throws: BreedError.self) { try list.update(list.rows.at(0).id) { $0.tags?.append(3) } }
    #expect(error?.message.contains("tag_ids") == true)
  }

  @Test @available(iOS 17, macOS 14, *) func theKeysOfAnInnerTypeThatTakesAnyKeyAreSentAsTheyAre() async throws {
    struct Votes: Codable {
      func encode(to encoder: any Encoder) throws {
        var container = encoder.container(keyedBy: AnyKey.self)
        try container.encode(1, forKey: AnyKey("qX7bT"))
      }
    }
    struct Poll: Codable { var allVotes = Votes() }
    let app = try MemoApp()
    let library = app.launch()
    try library.records(of: Poll.self, at: "memos").create(Poll())
    await library.flush()
    #expect(app.writes == ["POST /memos {'all_votes':{'qX7bT':1}}"])
  }

  @Test(arguments: ["'createdAt': 'today'", "'__v': 0"], [false, true])
  @available(iOS 17, macOS 14, *) func keysThatAnEmptyBackendDropsAreSentAgainInItsStyle(sign: String, isUpdate: Bool)
    async throws
  {
    struct Recipe: Codable, Equatable {
      struct Part: Codable, Equatable { var name: String, isOptional: Bool? }
      var name = "Pie", prepTime: Int? = nil, parts: [Part] = []
    }
    let (app, recipe) = (try MemoApp(), Recipe(prepTime: 20, parts: [.init(name: "salt", isOptional: true)]))
    let record = Locked(try JSON(parsing: Data("{'id': 1, \(sign)}".replacing("'", with: "\"").utf8)).object ?? [:])
    app.setNetwork { request, _ in
      let known = request.text.replacing(/"\w+_\w+":\w+,?/, with: "").replacing(",}", with: "}")
      guard request.method != "GET" || request.url.path != "/memos" else { return .quoted("[]") }
      record.withLock { $0.merge((try? JSON(parsing: Data(known.utf8)))?.object ?? [:]) { $1 } }
      return .data(JSON.object(record.value).data)
    }
    let library = app.launch()
    let list = library.records(of: Recipe.self, at: "memos")
    let id = try list.create(isUpdate ? Recipe() : recipe)
    await library.flush()
    try list.update(id) { $0 = recipe }
    await library.flush()
    #expect(try JSONDecoder().decode(Recipe.self, from: JSON.object(record.value).data) == recipe)
    #expect(list.rows.map(\.value) == [recipe] && library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aFilterNamedKeyIsNoCredential() async throws {
    let app = try MemoApp()
    app.server.insert(["key": "welcome_message", "text": "See welcome_message"])
    #expect(await app.launch().readMemos(["key": "welcome_message"]).texts == ["See welcome_message"])
  }

  @Test @available(iOS 17, macOS 14, *) func repliesWithTheRecordAsItWasCauseNoErrorForAnUndoneEdit() async throws {
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open()
    app.setNetwork { [server = app.server] request, serve in
      guard request.method == "PATCH", let old = try? server.records(as: JSON.self).first else { return nil }
      _ = serve()
      return .data(old.data)
    }
    for (old, new) in [("a", "b"), ("b", "a")] {
      try memos.rename(old, to: new)
      await library.flush()
    }
    #expect(app.texts == ["a"] && memos.texts == ["a"] && library.changes.isEmpty)
  }

  @Test(arguments: [
    ("'open'", "'done'", "'open'", true), ("'doing'", "'done'", "'backlog'", true),
    ("'doing'", "null", "'backlog'", true),
    ("false", "true", "false", true), ("1", "2", "0", true), ("1", "2", "5", false),
    ("'a'", "'b & c'", "'b &amp; c'", false),
    ("'open'", "'done'", "", true), ("null", "'paid'", "'unpaid'", true), ("'08:00'", "'09:30'", "'09:30:00'", false),
  ])
  @available(iOS 17, macOS 14, *) func anEditThatWasMergedIntoACreateIsSentAgainIfThatIgnoresIt(
    first: String, edited: String, returned: String, isResent: Bool
  ) async throws {
    struct Item: Codable { var text = "a", state: JSON? }
    func value(_ text: String) throws -> JSON? {
      try text == "null" ? nil : JSON(parsing: Data(text.replacing("'", with: "\"").utf8))
    }
    let app = try MemoApp()
    let library = app.launch()
    let items = library.records(of: Item.self, at: "memos")
    try items.update(items.create(Item(state: value(first)))) { $0.state = try value(edited) }
    app.setNetwork { request, _ in
      guard request.method == "POST" else { return request.method == "GET" ? .status(405) : .status(204) }
      return .quoted(returned.isEmpty ? "{'id': 1}" : "{'id': 1, 'text': 'a', 'state': \(returned)}")
    }
    await library.flush()
    #expect(
      app.writes.dropFirst() == (isResent ? ["PATCH /memos/1 {'state':\(edited)}"] : [])
        && library.changes.map(\.error?.reason) == (returned == "5" ? [.conflict] : []))
  }

  @Test @available(iOS 17, macOS 14, *) func readOnlyKeysAreNotSentAlsoAfterARestart() async throws {
    let app = try MemoApp()
    app.server.insert(try JSON(parsing: Data(#"{"text": "a", "items": [{"id": 7, "n": 1}], "cat": {"id": 3}}"#.utf8)))
    var conventions = BreedRepository.Conventions()
    (conventions.updates, conventions.readOnlyKeys) = (.put, ["id", "items.id"])
    try await app.open(conventions).1.rename("a", to: "b")
    await app.launch().flush()
    #expect(app.writes == ["PUT /memos/1 {'cat':{'id':3},'items':[{'n':1}],'text':'b'}"])
  }

  @Test @available(iOS 17, macOS 14, *) func aCreateKeepsADictionarysKeysThatAreLikeAnotherRecords() async throws {
    struct Tally: Codable { var counts: [String: Int] }
    let app = try MemoApp()
    app.server.insert(Tally(counts: ["A": 5, "1": 3]))
    let library = app.launch()
    try library.records(of: Tally.self, at: "memos").create(Tally(counts: ["A-": 2, "-1": 9]))
    await library.flush()
    #expect(try app.server.records(as: Tally.self).last?.counts == ["A-": 2, "-1": 9])
  }

  @Test(arguments: ["'1.5'", "1.5"], ["2.25", "2.123456789012345678"])
  @available(iOS 17, macOS 14, *) func aLongNumberIsSentAsTheServerGivesItsField(given: String, new: String)
    async throws
  {
    struct Fund: Codable { var sum: Decimal }
    let app = try MemoApp()
    app.setNetwork { request, _ in request.method == "GET" ? .quoted("[{'id': 1, 'sum': \(given)}]") : .status(400) }
    let library = app.launch()
    let (funds, sum) = (library.records(of: Fund.self, at: "memos"), try #require(Decimal(string: new)))
    await funds.refresh()
    try funds.update(funds.rows.at(0).id) { $0.sum = sum }
    try funds.create(Fund(sum: sum))
    await library.flush()
    let sent = given != "1.5" && new != "2.25" ? "'\(new)'" : new
    #expect(app.writes == ["PATCH /memos/1 {'sum':\(sent)}", "POST /memos {'sum':\(sent)}"])
  }
}
