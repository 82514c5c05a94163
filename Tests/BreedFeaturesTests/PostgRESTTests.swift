import BreedFeatures
import BreedFixtures
import TestSupport
import Testing
import WebGroundwork

/// A table at `/notes` that answers as PostgREST's documentation says. No real PostgREST has been run.
private struct Table {
  /// The server's `max-rows`.
  static let rowLimit = 4

  var rows: [[String: JSON]] = (1...10).map {
    ["id": .number("\($0)"), "cat": .number($0 <= 7 ? "7" : "8"), "text": .text("Note \($0)")]
  }
  /// Whether a policy lets the person read the rows, and change none.
  var isReadOnly = false
  var losesNextReply = false
  private var lastID = 10

  func texts(ofCat cat: String? = nil) -> [String] {
    rows.filter { cat == nil || $0["cat"]?.scalarText == cat }.compactMap { $0["text"]?.scalarText }
  }

  mutating func reply(to request: Stubs.Request) -> Stubs.Reply {
    let filters = request.query.filter { !["offset", "limit", "order", "select"].contains($0.key) }
    guard request.url.path == "/notes" else { return Self.error(404, "PGRST125", "Invalid path") }
    guard filters.allSatisfy({ ["id", "cat", "text"].contains($0.key) && $0.value.hasPrefix("eq.") }) else {
      return Self.error(400, "PGRST100", "Failed to parse filter")
    }
    // With no filter, a write changes every row.
    var found = rows.indices.filter { index in filters.allSatisfy { "eq.\(rows[index][$0]?.scalarText ?? "")" == $1 } }
    if request.method == "GET" {
      let offset = request.query["offset"].flatMap(Int.init) ?? 0
      let page = found.dropFirst(offset).prefix(Self.rowLimit).map { rows[$0] }
      let range = page.isEmpty ? "*" : "\(offset)-\(offset + page.count - 1)"
      return Self.list(page, status: 200, headers: ["Content-Range": range + "/*"])
    }
    if isReadOnly { found = [] }
    let fields = (try? JSON(parsing: request.body))?.object ?? [:]
    var written = found.map { rows[$0].merging(fields) { $1 } }
    switch request.method {
    case "POST":
      lastID += 1
      written = [fields.merging(["id": .number("\(lastID)")]) { $1 }]
      rows += written
    case "PATCH": for (index, row) in zip(found, written) { rows[index] = row }
    case "DELETE": for index in found.reversed() { rows.remove(at: index) }
    default: return Self.error(405, "PGRST105", "Filters must include all and only primary key columns")
    }
    if exchange(&losesNextReply, with: false) { return .error(.networkConnectionLost) }
    let isCreate = request.method == "POST"
    guard request.header("Prefer") == "return=representation" else { return .status(isCreate ? 201 : 204) }
    return Self.list(written, status: isCreate ? 201 : 200)
  }

  private static func list(_ rows: [[String: JSON]], status: Int, headers: [String: String] = [:]) -> Stubs.Reply {
    .json(JSON.list(rows.map(JSON.object)).data.text, status: status).headers(headers)
  }

  private static func error(_ status: Int, _ code: String, _ message: String) -> Stubs.Reply {
    .json(#"{"code": "\#(code)", "details": null, "hint": null, "message": "\#(message)"}"#, status: status)
  }
}

@MainActor @Suite(.timeLimit(.minutes(2))) struct PostgRESTTests {
  private let stubs = Stubs()
  private let table = Locked(Table())

  init() {
    stubs.on(.any).reply { [table] request in table.withLock { $0.reply(to: request) } }
  }

  @available(iOS 17, macOS 14, *) private func launch(clock: ManualClock = ManualClock()) -> BreedLibrary {
    var options = BreedRepository.Options()
    options.conventions = .postgREST
    return BreedLibrary(BreedRepository(world: .test(stubs: stubs, clock: clock), feed: .off, options: options))
  }

  @available(iOS 17, macOS 14, *)
  private func notes(ofCat cat: Int = 7, in library: BreedLibrary) async -> BreedLibrary.Records<Note> {
    let notes = library.records(of: Note.self, at: "notes", query: ["cat": "eq.\(cat)"])
    await notes.refresh()
    return notes
  }

  /// Each write's method and query.
  private var writes: [String] {
    stubs.requests.filter { $0.method != "GET" }.map { "\($0.method) \($0.url.query ?? "")" }
  }

  @Test @available(iOS 17, macOS 14, *) func aFilteredListIsPagedByItsContentRange() async {
    let notes = await notes(in: launch())
    #expect(notes.texts == table.value.texts(ofCat: "7") && notes.rows.count == 7)
    #expect(notes.isComplete && notes.error == nil)
    #expect(stubs.requests.map { $0.query["offset"] } == [nil, "4", "7"])
  }

  @Test @available(iOS 17, macOS 14, *) func eachWriteNamesOneRowAndReadsItFromAnArray() async throws {
    let library = launch()
    let notes = await notes(in: library)
    let id = try notes.create(Note(text: "New"))
    try notes.update(notes.rows.at(0).id) { $0.text = "Changed" }
    try notes.delete(notes.rows.at(1).id)
    await library.flush()
    #expect(writes == ["POST ", "PATCH id=eq.1", "DELETE id=eq.2"])
    #expect(stubs.requests.allSatisfy { $0.method == "GET" || $0.header("Prefer") == "return=representation" })
    #expect(table.value.texts() == ["Changed"] + (3...10).map { "Note \($0)" } + ["New"])
    #expect(notes.row(id)?.serverID == "11" && library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aRowMovesBetweenFilteredListsBeforeItIsSent() async throws {
    let library = launch()
    let (first, second) = (await notes(in: library), await notes(ofCat: 8, in: library))
    try first.update(first.rows.at(0).id) { $0.cat = 8 }
    #expect(first.rows.count == 6 && second.texts.last == "Note 1")
  }

  @Test @available(iOS 17, macOS 14, *) func aLostReplyMakesNoDuplicate() async throws {
    let library = launch()
    let notes = await notes(in: library)
    table.withLock { $0.losesNextReply = true }
    let id = try notes.create(Note(text: "Lost"))
    await library.flush()
    #expect(writes == ["POST "] && notes.row(id)?.serverID == "11" && library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aWriteThatChangesNoRowFails() async throws {
    let library = launch()
    let notes = await notes(in: library)
    table.withLock { $0.isReadOnly = true }
    try notes.update(notes.rows.at(0).id) { $0.text = "Changed" }
    try notes.delete(notes.rows.at(1).id)
    await library.flush()
    #expect(notes.rows.prefix(3).map(\.error?.reason) == [.notFound, .notFound, nil])
    #expect(notes.texts.prefix(2) == ["Changed", "Note 2"])
  }

  @Test @available(iOS 17, macOS 14, *) func aDeleteOfARowThatIsGoneIsDone() async throws {
    let library = launch()
    let notes = await notes(in: library)
    table.withLock { _ = $0.rows.removeFirst() }
    try notes.delete(notes.rows.at(0).id)
    await library.flush()
    #expect(writes == ["DELETE id=eq.1"] && library.changes.isEmpty)
  }

  @Test(arguments: [("notes/3", [:]), ("notes?id=eq.3", [:]), ("notes", ["id": "eq.3"])])
  @available(iOS 17, macOS 14, *) func oneRecordIsNamedByItsFilterAndSharesTheStore(
    path: String, query: [String: String]
  ) async throws {
    let library = launch()
    let notes = await notes(in: library)
    let note = library.record(of: Note.self, at: .init(verbatim: path), query: query)
    #expect(note.row?.value.text == "Note 3")
    await note.refresh()
    try note.update { $0.text = "Changed" }
    await library.flush()
    #expect(writes == ["PATCH id=eq.3"] && notes.row(serverID: "3")?.value.text == "Changed")

    table.withLock { _ = $0.rows.remove(at: 2) }
    await note.refresh()
    #expect(note.row == nil && note.error?.reason == .notFound && notes.row(serverID: "3") == nil)
  }

  @Test(arguments: ["notes", "notes/3", "notes?id=eq.3", "notes?id=eq.", "notes?cat=eq.8", "notes?select=*"])
  @available(iOS 17, macOS 14, *) func noRecordAtAnyPathIsWrittenWithoutAFilterOnItsID(path: String) async throws {
    let library = launch()
    let note = library.record(of: Note.self, at: .init(verbatim: path))
    await note.refresh()
    try? note.update { $0.text = "Changed" }
    await library.flush()
    try? note.delete()
    await library.flush()
    let namesRow = ["notes/3", "notes?id=eq.3"].contains(path)
    #expect(writes == (namesRow ? ["PATCH id=eq.3", "DELETE id=eq.3"] : []))
    #expect(table.value.rows.count == (namesRow ? 9 : 10))
  }

  @Test(arguments: [JSON.null, .text(""), .text("1&cat=eq.7"), .text("1,2")])
  @available(iOS 17, macOS 14, *) func anOddIDNeverWidensAWrite(id: JSON) async throws {
    table.withLock { $0.rows[0]["id"] = id }
    let library = launch()
    let notes = await notes(in: library)
    let row = notes.rows.first { $0.value.text == "Note 1" }
    #expect((row == nil) == (id.scalarText ?? "").isEmpty)
    if let row { try notes.delete(row.id) }
    await library.flush()
    #expect(table.value.texts() == ((row == nil ? 1 : 2)...10).map { "Note \($0)" })
  }

  @Test(arguments: [true, false]) @available(iOS 17, macOS 14, *)
  func aKeyOfTwoColumnsNeedsTheOtherOneInThePath(isInPath: Bool) async throws {
    table.withLock {
      $0.rows = ["a", "b"].flatMap { text in ["7", "8"].map { ["cat": .number($0), "text": .text(text)] } }
    }
    struct Line: Codable { var cat: Int }
    let library = launch()
    let lines = [7, 8].map {
      library.records(
        of: Line.self, at: isInPath ? "notes?cat=eq.\($0)" : "notes", query: isInPath ? [:] : ["cat": "eq.\($0)"],
        idKey: "text")
    }
    for list in isInPath ? lines : [lines[0]] { await list.refresh() }
    try lines[0].delete(lines[0].rows.at(0).id)
    try lines[0].update(lines[0].rows.at(0).id) { $0.cat = 9 }
    await library.flush()
    #expect(table.value.texts(ofCat: "8") == ["a", "b"] && table.value.texts(ofCat: "9") == (isInPath ? ["b"] : []))
    #expect(library.changes.map(\.error?.reason) == (isInPath ? [] : [.invalidRequest, .invalidRequest]))
    #expect(!isInPath || lines[1].rows.map(\.value.cat) == [8, 8])
  }

  @Test @available(iOS 17, macOS 14, *) func aJoinTablesWriteHasBothReferences() async throws {
    stubs.on(.path("/lines")).reply(.json(#"[{"list_id": 1, "product_id": 3}]"#))
    let library = launch()
    let lines = library.records(of: JSON.self, at: "lines", query: ["list_id": "eq.1"], idKey: "product_id")
    await lines.refresh()
    try lines.delete(lines.rows.at(0).id)
    await library.flush()
    #expect(writes == ["DELETE list_id=eq.1&product_id=eq.3"])
  }

  @Test @available(iOS 17, macOS 14, *) func anItemPathSaysThatTheKeyIsUniqueAlone() async throws {
    stubs.on(.path("/tasks")).reply(.json(#"[{"project_id": 1, "task_id": 3}]"#))
    let library = launch()
    let tasks = library.records(
      of: JSON.self, at: "tasks", query: ["project_id": "eq.1"], itemPath: "tasks", idKey: "task_id")
    await tasks.refresh()
    #expect(library.record(of: JSON.self, at: "tasks/3", idKey: "task_id").row?.id == tasks.rows.first?.id)
    try tasks.delete(tasks.rows.at(0).id)
    await library.flush()
    #expect(writes == ["DELETE task_id=eq.3"])
  }

  @Test @available(iOS 17, macOS 14, *) func aJoinTablesRowThatHasGoneIsDeletedAndCanBeAddedAgain() async throws {
    let team = Locked("1")
    stubs.on(.path("/members")).reply { [stubs] request in
      let isMatch = request.query["team_id"].map { $0 == "eq.\(team.value)" } ?? true
      return .json(isMatch ? #"[{"team_id": \#(team.value), "member_id": 5, "seen": \#(stubs.requests.count)}]"# : "[]")
    }
    let library = launch()
    let members = library.records(of: JSON.self, at: "members", query: ["team_id": "eq.1"], idKey: "member_id")
    await members.refresh()
    try members.delete(members.rows.at(0).id)
    team.withLock { $0 = "2" }
    await library.flush()
    #expect(writes == ["DELETE team_id=eq.1&member_id=eq.5"] && library.changes.isEmpty)
    team.withLock { $0 = "1" }
    await members.refresh()
    team.withLock { $0 = "2" }
    await members.refresh()
    try members.create(.object(["team_id": .number("1"), "member_id": .number("5"), "role": .text("guest")]))
    await library.flush()
    #expect(stubs.requests.first { $0.method == "POST" }?.text == #"{"member_id":5,"role":"guest","team_id":1}"#)
  }

  @Test @available(iOS 17, macOS 14, *) func aJoinTableIsNeverReadWithoutItsOtherReference() async throws {
    stubs.on(.path("/lines")).reply { $0.method == "POST" ? .status(502) : .json("[]") }
    let clock = ManualClock()
    let library = launch(clock: clock)
    let lines = library.records(of: JSON.self, at: "lines", query: ["list_id": "eq.1"], idKey: "product_id")
    try lines.create(.object(["list_id": .number("1"), "product_id": .number("8")]))
    for _ in 0..<3 {
      await library.flush()
      clock.advance(by: .seconds(61))
    }
    #expect(writes.count > 1 && stubs.requests.allSatisfy { $0.query["list_id"] == "eq.1" })
  }
}
