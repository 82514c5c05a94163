import TestSupport
import Testing

@testable import BreedFeatures

/// The objects and lists inside a record, when two screens or two devices change them.
@MainActor @Suite(.timeLimit(.minutes(2))) struct RecordInnerValueTests {
  struct Step: Codable, Equatable { var id: Int, text: String }
  struct Person: Codable, Equatable { var id: Int, name: String, phone: String }
  struct Place: Codable, Equatable { var street: String, city: String }
  enum Rhythm: Codable, Equatable {
    case weekly(day: Int)
    case monthly(date: Int)
  }
  struct Plan: Codable, Equatable {
    var isDone = false
    var steps: [Step] = []
    var meals: [Step?] = [nil, nil]
    var counts = [10, 10, 8]
    var marks: [String: Int]?
    var place: Place? = Place(street: "Main", city: "Rome")
    var rhythm = Rhythm.weekly(day: 1)
    var host = Person(id: 1, name: "Ann", phone: "111")
  }
  /// A step as the server has it.
  struct NotedStep: Codable, Equatable { var id: Int, text: String, note: String? }
  struct NotedPlan: Codable { var steps: [NotedStep] }

  let app: MemoApp
  let milk = NotedStep(id: 1, text: "milk", note: "cold")
  let eggs = NotedStep(id: 2, text: "eggs", note: "large")
  var stored: Plan? { try? app.server.records(as: Plan.self).first }
  var storedSteps: [NotedStep]? { try? app.server.records(as: NotedPlan.self).first?.steps }

  init() throws {
    app = try MemoApp()
    app.server.insert(Plan())
  }

  @available(iOS 17, macOS 14, *) func open(steps: [NotedStep] = []) async throws
    -> (BreedLibrary, BreedLibrary.Records<Plan>, BreedLibrary.Records<Plan>.Row)
  {
    app.server.update(id: 1, ["steps": steps])
    let library = app.launch()
    let plans = library.records(of: Plan.self, at: "memos")
    await plans.refresh()
    return (library, plans, try plans.rows.at(0))
  }

  @Test @available(iOS 17, macOS 14, *) func anObjectThatIsClearedAndSetAgainLosesItsOldFields() async throws {
    app.server.update(id: 1, ["marks": ["ann": 1]])
    let (library, plans, row) = try await open()
    try plans.update(row.id) { $0.marks = nil }
    try plans.update(row.id) { $0.marks = ["bob": 2] }
    app.setNetwork { [server = app.server] request, serve in
      guard request.method == "PATCH", !request.text.contains("null") else { return nil }
      server.update(id: 1, ["marks": ["ann": 1, "bob": 2]])
      return .status(204)
    }
    await library.flush()
    #expect(app.writes == ["PATCH /memos/1 {'marks':{'bob':2}}", "PATCH /memos/1 {'marks':{'ann':null,'bob':2}}"])
  }

  @Test @available(iOS 17, macOS 14, *) func aRetryClearsNoKeyOfAnotherDevicesObjectThatTheServerKeeps() async throws {
    let (library, plans, row) = try await open()
    try plans.update(row.id) { $0.marks = ["bob": 2] }
    app.server.update(id: 1, ["marks": ["ann": 1]])
    await app.settle(library)
    try plans.retry(row.id)
    app.setNetwork { [server = app.server] request, _ in
      guard request.method == "PATCH" else { return nil }
      server.update(id: 1, ["marks": ["ann": 1, "bob": 2]])
      return .status(204)
    }
    await library.flush()
    #expect(app.writes == ["PATCH /memos/1 {'marks':{'bob':2}}"] && library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func anObjectThatTheListGivesInPartIsReplacedWithNoConflict() async throws {
    let (library, plans, row) = try await open()
    app.server.update(id: 1, ["host": try JSON(parsing: Data(#"{"id":1,"name":"Ann","phone":"111","age":40}"#.utf8))])
    try plans.update(row.id) { $0.host = Person(id: 2, name: "Bob", phone: "222") }
    await library.flush()
    #expect(stored?.host.name == "Bob" && library.changes.isEmpty)
  }

  @Test(arguments: [nil, ["C": 2, "c": 2]])
  @available(iOS 17, macOS 14, *) func aSentEditHidesNoConflictInTheFieldsBesideIt(later: [String: Int]?) async throws {
    app.server.update(id: 1, ["marks": ["C": 1, "c": 1]])
    let (library, plans, row) = try await open()
    app.server.update(id: 1, ["marks": ["C": 1, "c": 50]])
    try plans.update(row.id) { $0.marks?["C"] = 2 }
    try plans.create(Plan())
    try plans.update(row.id) { $0.marks = later }
    await app.settle(library)
    #expect(stored?.marks == ["C": 2, "c": 50] && plans.reasons == [.conflict, nil])
  }

  @Test(arguments: ["cleared", "case", "other", "dictionary", "entry", "removed"], [false, true])
  @available(iOS 17, macOS 14, *) func aDraftThatLacksAChangeMadeElsewhereIsRefused(change: String, isSent: Bool)
    async throws
  {
    let (library, plans, row) = try await open()
    var (elsewhere, draft) = (row.value, row.value)
    switch change {
    case "cleared": (elsewhere.place, draft.place) = (nil, Place(street: "Main", city: "Oslo"))
    case "case": (elsewhere.rhythm, draft.rhythm) = (.monthly(date: 15), .weekly(day: 3))
    case "other": (elsewhere.host, draft.host.phone) = (Person(id: 2, name: "Bob", phone: "222"), "333")
    case "dictionary": (elsewhere.marks, draft.marks) = (["ann": 1], ["bob": 2])
    case "entry": (elsewhere.marks, draft.marks) = (["ann": 1, "bob": 0], ["ann": 0, "bob": 2])
    default: (elsewhere.counts, draft.counts) = ([10, 10], [10, 10, 10, 8])
    }
    try plans.update(row.id) { $0 = elsewhere }
    if isSent { await library.flush() }
    #expect(#expect(throws: BreedError.self) { try plans.update(row, to: draft) }?.reason == .conflict)
    await library.flush()
    #expect(stored == elsewhere && library.changes.isEmpty)
  }

  @Test(arguments: ["retry", "both", "theirs"])
  @available(iOS 17, macOS 14, *) func theAnswerToAConflictKeepsTheServersOwnKeys(answer: String) async throws {
    let (library, plans, row) = try await open(steps: [milk])
    try plans.update(row.id) { $0.steps[0].text = "cream" }
    let warm = NotedStep(id: 1, text: "milk", note: "warm")
    app.server.update(id: 1, ["steps": [warm, eggs]])
    await library.flush()
    let theirs = try #require(plans.row(row.id)?.serverValue).steps
    switch answer {
    case "retry": try plans.retry(row.id)
    case "both": try plans.update(row.id) { $0.steps.append(theirs[1]) }
    default: try plans.update(row.id) { $0.steps = theirs }
    }
    await library.flush()
    let cream = NotedStep(id: 1, text: "cream", note: "warm")
    #expect(storedSteps == ["retry": [cream], "both": [cream, eggs], "theirs": [warm, eggs]][answer])
    #expect(library.changes.isEmpty)
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func anAnswerKeepsTheKeysOfAnElementThatOnlyOneSideHas(isTheirs: Bool) async throws {
    let (library, plans, row) = try await open(steps: [milk, eggs])
    let (mine, theirs) = (Step(id: 2, text: "mine"), NotedStep(id: 2, text: "theirs", note: nil))
    try plans.update(row.id) { $0.steps = isTheirs ? [] : [mine] }
    app.server.update(id: 1, ["steps": isTheirs ? [theirs] : [milk]])
    await library.flush()
    let steps = try #require(plans.row(row.id)?.serverValue).steps
    try plans.update(row.id) { $0.steps += steps }
    await library.flush()
    #expect(storedSteps == (isTheirs ? [theirs] : [NotedStep(id: 2, text: "mine", note: "large"), milk]))
  }

  @Test @available(iOS 17, macOS 14, *) func anAnswerKeepsTheKeysOfElementsWithNoID() async throws {
    struct Item: Codable, Equatable { var text: String, isDone = false }
    struct Noted: Codable, Equatable { var text: String, isDone = false, note: String? }
    struct List<Element: Codable & Sendable>: Codable { var items: [Element] }
    let (milk, eggs) = (Noted(text: "milk", note: "cold"), Noted(text: "eggs", note: "large"))
    app.server.update(id: 1, ["items": [milk]])
    let library = app.launch()
    let lists = library.records(of: List<Item>.self, at: "memos")
    await lists.refresh()
    let id = try lists.rows.at(0).id
    try lists.update(id) { $0.items[0].text = "oat milk" }
    app.server.update(id: 1, ["items": [eggs, milk]])
    await library.flush()
    try lists.update(id) { $0.items += [Item(text: "tea"), Item(text: "eggs", isDone: true)] }
    await library.flush()
    let expected = [
      Noted(text: "oat milk", note: "cold"), Noted(text: "tea", note: nil),
      Noted(text: "eggs", isDone: true, note: "large"),
    ]
    #expect(try app.server.records(as: List<Noted>.self).map(\.items) == [expected])
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func anEditedElementThatIsRemovedAndBroughtBackKeepsItsKeys(isMerged: Bool)
    async throws
  {
    let (library, plans, row) = try await open(steps: [milk, eggs])
    try plans.update(row.id) { $0.steps[0].text = "cream" }
    try plans.update(row.id) { $0.steps.removeFirst() }
    if !isMerged { try plans.create(Plan()) }
    try plans.update(row.id) { $0.steps.insert(Step(id: 1, text: "cream"), at: 0) }
    await library.flush()
    #expect(storedSteps == [NotedStep(id: 1, text: "cream", note: "cold"), eggs] && library.changes.isEmpty)
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func aFormKeepsTheServersKeysInAListThatItHasSentBefore(hasConflict: Bool)
    async throws
  {
    var (library, plans, row) = try await open(steps: [milk, eggs])
    let (cream, egg) = (Step(id: 1, text: "cream"), Step(id: 2, text: "eggs"))
    row = try plans.update(row, to: Plan(steps: [cream, egg]))
    await library.flush()
    let small = NotedStep(id: 2, text: "eggs", note: hasConflict ? "small" : "large")
    app.server.update(id: 1, ["steps": [NotedStep(id: 1, text: "cream", note: "cold"), small]])
    row = try plans.update(row, to: Plan(steps: hasConflict ? [egg] : [cream]))
    if !hasConflict { try plans.update(row, to: Plan(steps: [egg])) }
    await library.flush()
    try plans.retry(row.id)
    await library.flush()
    #expect(storedSteps == [small] && library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aConflictInAnotherFieldDoesNotBringBackOldElements() async throws {
    let (library, plans, row) = try await open(steps: [milk, eggs])
    try plans.update(row.id) { $0.counts = [1] }
    app.server.update(id: 1, ["counts": [2]])
    await library.flush()
    let small = NotedStep(id: 2, text: "eggs", note: "small")
    app.server.update(id: 1, ["steps": [milk, small]])
    await plans.refresh()
    try plans.update(row.id) { $0.steps.removeFirst() }
    try plans.retry(row.id)
    await library.flush()
    #expect(storedSteps == [small] && library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aFormThatAddsWhatAnotherDeviceHasAddedSendsNothing() async throws {
    let (library, plans, row) = try await open()
    app.server.update(id: 1, ["steps": [Step(id: 1, text: "milk")]])
    await plans.refresh()
    try plans.update(row, to: Plan(steps: [Step(id: 1, text: "milk")]))
    await library.flush()
    #expect(app.writes.isEmpty && plans.rows.map(\.value.steps.count) == [1])
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func aNewElementsKeyGetsTheBackendsCapitals(hasSibling: Bool) async throws {
    struct Line: Codable { var count = 1, productID: Int? }
    struct Cart: Codable { var lines: [Line] }
    app.server.update(id: 1, ["lines": hasSibling ? [["count": 1, "productId": 4]] : []])
    app.setNetwork { [server = app.server] request, _ in
      guard request.text.contains("productID") else { return nil }
      server.update(id: 1, ["lines": [["count": 1, "productId": nil]]])
      return .status(204)
    }
    var conventions = BreedRepository.Conventions()
    conventions.keys = .camelCase
    let library = app.launch(conventions)
    let carts = library.records(of: Cart.self, at: "memos")
    await carts.refresh()
    try carts.update(carts.rows.at(0).id) { $0.lines.append(Line(productID: 9)) }
    await library.flush()
    #expect(app.writes.count == (hasSibling ? 1 : 2) && app.writes.last?.contains("'productId':9") == true)
  }

  @Test @available(iOS 17, macOS 14, *) func elementsThatComeBackSortedAndRespelledAreNotSentAgain() async throws {
    struct Line: Codable { var productID: Int }
    struct Cart: Codable { var name = "cart", lines: [Line] }
    var conventions = BreedRepository.Conventions()
    conventions.keys = .camelCase
    let library = app.launch(conventions)
    app.setNetwork { request, _ in
      .quoted(
        request.method == "GET" ? "[]" : "{'id': 1, 'name': 'cart', 'lines': [{'productId': 3}, {'productId': 9}]}")
    }
    try library.records(of: Cart.self, at: "carts").create(Cart(lines: [Line(productID: 9), Line(productID: 3)]))
    await library.flush()
    #expect(app.writes.count == 1 && library.changes.isEmpty)
  }

  @Test(arguments: [nil, BreedRepository.Conventions.Keys.snakeCase, .camelCase])
  @available(iOS 17, macOS 14, *) func aKeyWithOtherWordsIsNotRespelled(keys: BreedRepository.Conventions.Keys?)
    async throws
  {
    struct Comment: Codable { var userName: String, line1: String }
    struct Invite: Codable { var username: String, line1: String }
    var conventions = BreedRepository.Conventions()
    conventions.keys = keys
    let repository = app.launch(conventions).repository
    app.setNetwork { _, _ in
      .quoted(keys == .camelCase ? "{'userName': 'a', 'line1': ''}" : "{'user_name': 'a', 'line_1': ''}")
    }
    _ = try await repository.value(Comment.self, at: "comment")
    try await repository.send(.post, "invites", json: Invite(username: "bo", line1: ""))
    #expect(app.writes == ["POST /invites {'\(keys == .camelCase ? "line1" : "line_1")':'','username':'bo'}"])
  }

  @Test @available(iOS 17, macOS 14, *) func aListShowsTheUnsentEditsThatFitItsForm() async throws {
    struct Detail: Codable { var host: Int, steps: [Int], isDone: Bool }
    let (library, plans, row) = try await open(steps: [milk])
    app.setNetwork { _, _ in .quoted("{'id': 1, 'host': 1, 'steps': [1], 'is_done': false}") }
    let detail = library.record(of: Detail.self, at: "memos/1")
    await detail.refresh()
    try detail.update { $0 = Detail(host: 2, steps: [1, 2], isDone: true) }
    #expect(
      plans.row(row.id)?.value == Plan(isDone: true, steps: row.value.steps) && plans.row(row.id)?.isPending == true)
    #expect(throws: BreedError.self) { try plans.update(row.id) { $0.steps.append(Step(id: 3, text: "tea")) } }
  }

  @Test @available(iOS 17, macOS 14, *) func aFormIsNotSavedThroughAListOfOtherRecords() async throws {
    let (library, plans, row) = try await open()
    let unsent = try #require(plans.row(plans.create(Plan())))
    for row in [row, unsent] {
      #expect(throws: BreedError.unknownRow) {
        try library.records(of: Plan.self, at: "archive").update(row, to: Plan(isDone: true))
      }
    }
  }

  @Test @available(iOS 17, macOS 14, *) func aListThatStartsWithNullHasConflicts() async throws {
    let (library, plans, row) = try await open()
    try plans.update(row.id) { $0.meals[1] = Step(id: 1, text: "soup") }
    app.server.update(id: 1, ["meals": [Step(id: 2, text: "rice"), nil]])
    await library.flush()
    #expect(plans.reasons == [.conflict] && app.writes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aSaveOfWhatTheRecordHasByNowDoesNotCancelALaterEdit() async throws {
    let (library, plans, row) = try await open()
    app.server.update(id: 1, ["isDone": true])
    await plans.refresh()
    try plans.update(row, to: Plan(isDone: true))
    try plans.update(row.id) { $0.isDone = false }
    await library.flush()
    #expect(stored?.isDone == false)
  }

  @Test @available(iOS 17, macOS 14, *) func aFormClearsAnObjectThatItHasSetAndEdited() async throws {
    app.server.update(id: 1, ["place": nil as Place?])
    var (library, plans, row) = try await open()
    app.setNetwork { [server = app.server] request, serve in
      guard request.method == "PATCH", !request.text.contains("null") else { return nil }
      _ = serve()
      let city = try? server.records(as: Plan.self).first?.place?.city
      server.update(id: 1, ["place": ["street": "Main", "city": city, "country": "IT"]])
      return .status(204)
    }
    for city in ["Rom", "Rome", nil] {
      row = try plans.update(row, to: Plan(place: city.map { Place(street: "Main", city: $0) }))
      await library.flush()
    }
    #expect(stored == Plan(place: nil) && library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aReadReportsARecordThatAWriteHasLeftUndecodable() async throws {
    let (library, plans, row) = try await open()
    app.setNetwork { [server = app.server] request, serve in
      guard request.method == "PATCH" else { return nil }
      server.update(id: 1, ["place": ["city": "Oslo"]])
      return serve()
    }
    try plans.update(row.id) { $0.isDone = true }
    await library.flush()
    await plans.refresh()
    #expect(plans.rows.isEmpty && plans.error?.reason == .malformedFeed)
  }
}
