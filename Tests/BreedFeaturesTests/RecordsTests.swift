import TestSupport
import Testing

@testable import BreedFeatures
@testable import BreedStore

@MainActor @Suite(.timeLimit(.minutes(2))) struct RecordsTests {
  let gate = Stubs.Gate()
  let lost = Stubs.Reply.error(.networkConnectionLost)

  @Test @available(iOS 17, macOS 14, *) func changesMadeOfflineAreMergedAndSentAfterARestartWithNoScreenOpen()
    async throws
  {
    let backend = try NoteBackend("a", "b")
    let (library, notes) = await backend.open()
    backend.goOffline()
    let (first, new) = (try notes.rows.at(0).id, try notes.create(Note(text: "c")))
    await library.flush()
    try notes.update(new) { $0.text = "C" }
    try notes.update(first) { $0.cat = nil }
    try notes.update(first) { $0.text = "A" }
    try notes.delete(notes.rows.at(1).id)
    try notes.delete(notes.create(Note(text: "gone")))
    #expect(notes.texts == ["A", "C"] && notes.rows.allSatisfy(\.isPending))
    #expect(library.status == .init(isOffline: true, pendingCount: 3))
    backend.setNetwork()
    await backend.launch().flush()
    #expect(
      backend.writes == [
        #"POST /notes {"cat":7,"text":"C"}"#, #"PATCH /notes/1 {"cat":null,"text":"A"}"#, "DELETE /notes/2",
      ])
    let keys = backend.stubs.requests.compactMap { $0.header("Idempotency-Key") }
    #expect(keys.count == 2 && keys.first != keys.last)
    backend.goOffline()
    #expect(await backend.open().1.rows.map { [$0.serverID, $0.value.text] } == [["1", "A"], ["3", "C"]])
  }

  @Test @available(iOS 17, macOS 14, *) func theStatusIsNeverAheadOfTheRows() async throws {
    let backend = try NoteBackend()
    let ((library, notes), (_, elsewhere)) = await (backend.open(), backend.open())
    try elsewhere.create(Note(text: "a"))
    try await eventually {
      #expect(library.status.pendingCount == notes.rows.count)
      return notes.rows.count == 1
    }
  }

  @Test @available(iOS 17, macOS 14, *) func aFirstLaunchWithNoNetworkShowsWhatWasCreated() async throws {
    let backend = try NoteBackend("a")
    backend.goOffline()
    let (library, notes) = await backend.open()
    let id = try notes.create(Note(text: "b"))
    #expect(notes.texts == ["b"] && notes.error?.reason == .offline && notes.updatedAt == nil)
    backend.setNetwork()
    await library.flush()
    await notes.refresh()
    #expect(notes.texts == ["a", "b"] && notes.rows.last?.id == id && library.status == .init())
  }

  @Test @available(iOS 17, macOS 14, *) func anEditDuringThePostGetsItsIDAndAReadMeanwhileShowsNoSecondRow()
    async throws
  {
    let backend = try NoteBackend()
    backend.setNetwork { [gate] request, serve in request.method == "POST" ? serve().held(by: gate) : serve() }
    let (library, notes) = await backend.open()
    let id = try notes.create(Note(text: "first"))
    let flush = Task { await library.flush() }
    try await eventually { backend.texts == ["first"] }
    try notes.update(id) { $0.text = "second" }
    await notes.refresh()
    #expect(notes.rows.map(\.id) == [id] && notes.texts == ["second"])
    gate.open()
    await flush.value
    #expect(backend.writes.last == #"PATCH /notes/1 {"text":"second"}"#)
    #expect(notes.rows.map(\.id) == [id] && notes.texts == ["second"] && notes.isStale)
  }

  @Test(arguments: [false, true], [Stubs.Reply.error(.networkConnectionLost), .status(504)])
  @available(iOS 17, macOS 14, *)
  func aLossNeitherDropsNorDoublesARecordThatHasTwins(hasArrived: Bool, reply: Stubs.Reply) async throws {
    let backend = try NoteBackend("fed")
    let (library, notes) = await backend.open()
    try notes.create(Note(text: "fed"))
    await library.flush()
    backend.answerNextWrite(with: reply, hasEffect: hasArrived)
    try notes.create(Note(text: "fed"))
    for _ in 0..<2 { await library.flush() }
    #expect(backend.texts.count == (hasArrived ? 3 : 2), "The server gets ten seconds.")
    await backend.settle(library)
    #expect(backend.texts.count == 3 && notes.rows.map(\.serverID) == ["1", "2", "3"])
  }

  @Test(arguments: ["stranger", "query", "success", "unreadable"]) @available(iOS 17, macOS 14, *)
  func aCreateThatTheListCannotDecideWaitsForThePerson(doubt: String) async throws {
    let backend = try NoteBackend()
    let (library, notes) = await backend.open(query: doubt == "query" ? ["cat": "8"] : [:])
    backend.answerNextWrite(with: doubt == "success" ? .status(204) : lost, hasEffect: false)
    if doubt == "stranger" { backend.insert("other") }
    if doubt == "unreadable" { backend.stubs.on(.method("GET")).reply(.status(405)) }
    let id = try notes.create(Note(text: "a"))
    await backend.settle(library)
    try notes.update(id) { $0.text = "b" }
    await backend.settle(library)
    #expect(notes.rows.last?.error?.reason == .unconfirmed && backend.writes.isEmpty)
    try notes.retry(id)
    await library.flush()
    #expect(backend.texts.last == "b" && library.status == .init())
  }

  @Test(arguments: [
    Stubs.Reply.json(#"{"message": "SUCCESS", "id": 1}"#), .status(204), .json(#"{"data": {"id": "1"}}"#),
    .json(#"{"id": 1, "text": false}"#), .text("<html>"),
  ])
  @available(iOS 17, macOS 14, *) func anySuccessGivesTheRowItsID(reply: Stubs.Reply) async throws {
    let backend = try NoteBackend()
    let (library, notes) = await backend.open()
    backend.answerNextWrite(with: reply, hasEffect: true)
    try notes.create(Note(text: "a"))
    await library.flush()
    #expect(notes.rows.map { [$0.serverID, $0.value.text] } == [["1", "a"]] && backend.writes.count == 1)
  }

  @Test(arguments: [
    (#"{"a": " x ", "b": 1.5}"#, #"{"A": "x", "b": "1.50", "id": 3}"#, true),
    (#"{"a": "x", "secret": 1}"#, #"{"a": "x"}"#, true),
    (#"{"due_at": "2026-01-01T00:00:00.500Z"}"#, #"{"dueAt": "2026-01-01T01:00:00+01:00"}"#, true),
    (#"{"id": 0, "a": [{"b": 1}]}"#, #"{"id": 3, "a": [{"b": 1, "id": 9}]}"#, true),
    (#"{"a": "x"}"#, #"{"id": 3}"#, false),
    (#"{"a": "x", "b": 1}"#, #"{"a": "x", "b": 2}"#, false),
    (#"{"a": "2026-01-01T00:00:00Z"}"#, #"{"a": "2026-01-01T00:00:01Z"}"#, false),
  ])
  func aRecordIsKnownByTheSentKeysThatComeBack(sent: String, returned: String, isSame: Bool) throws {
    let fields = try [sent, returned].map { try #require(try JSON(parsing: Data($0.utf8)).object) }
    #expect((fields[0].filter { $0.key != "id" }.keysStored(in: fields[1])?.isEmpty == false) == isSame)
  }

  @Test(arguments: [400, 409], [true, false]) @available(iOS 17, macOS 14, *)
  func aRefusedCreateIsDoneIfTheListHasANewRecordWithItsValues(status: Int, isNew: Bool) async throws {
    let backend = isNew ? try NoteBackend() : try NoteBackend("a")
    let (library, notes) = await backend.open()
    let id = try notes.create(Note(text: "a"))
    if isNew { backend.insert("a") }
    backend.answerNextWrite(with: .text("Already exists.", status: status), hasEffect: false)
    await library.flush()
    #expect(notes.rows.last?.id == id && notes.rows.map { $0.error?.httpStatus } == (isNew ? [nil] : [nil, status]))
  }

  @Test(arguments: [
    (404, true, true), (410, false, false), (400, true, true), (400, false, false), (403, false, false),
  ])
  @available(iOS 17, macOS 14, *)
  func aRefusedDeleteIsDoneOrBringsItsRowBack(status: Int, hasLeft: Bool, isDone: Bool) async throws {
    let backend = try NoteBackend("a")
    let (library, notes) = await backend.open()
    let id = try notes.rows.at(0).id
    try notes.delete(id)
    backend.answerNextWrite(with: .status(status), hasEffect: hasLeft)
    await library.flush()
    #expect(notes.rows.map { $0.error?.httpStatus } == (isDone ? [] : [status]))
    guard !isDone else { return }
    try notes.discard(id)
    #expect(notes.rows.map(\.isPending) == [false] && library.status.failedCount == 0)
  }

  @Test @available(iOS 17, macOS 14, *) func aRefusalKeepsWhatWasTypedAndHoldsBackNoOtherRow() async throws {
    let backend = try NoteBackend("old")
    let (library, notes) = await backend.open()
    let (old, blank, other) = (
      try notes.rows.at(0).id, try notes.create(Note(text: "")), try notes.create(Note(text: ""))
    )
    try notes.update(old) { $0.text = "typed" }
    try notes.create(Note(text: "b"))
    backend.server.remove(id: 1)
    await library.flush()
    await notes.refresh()
    #expect(notes.rows.map { $0.error?.httpStatus } == [nil, 404, 422, 422] && notes.texts.contains("typed"))
    try notes.update(blank) { $0.text = "a" }
    try notes.delete(other)
    try notes.delete(old)
    await library.flush()
    #expect(backend.texts == ["b", "a"] && notes.texts == ["b", "a"] && library.status == .init())
  }

  @Test @available(iOS 17, macOS 14, *) func aChangeShowsInEveryListThatHasItsRecordAndANewRecordOnlyInItsOwn()
    async throws
  {
    let backend = try NoteBackend("a")
    let (library, notes) = await backend.open()
    let ofCat = library.records(of: Note.self, at: "cats/7/notes", itemPath: "notes", maxAge: .seconds(3600))
    await ofCat.refresh()
    try notes.update(notes.rows.at(0).id) { $0.text = "A" }
    try notes.create(Note(text: "b"))
    #expect(ofCat.texts == ["A"])
    await library.flush()
    #expect(ofCat.texts == ["A"] && ofCat.isStale)
    let view = Task { await ofCat.run() }
    try await eventually { ofCat.texts == ["A", "b"] && !ofCat.isStale }
    view.cancel()
  }

  @Test @available(iOS 17, macOS 14, *) func anExpiredLoginWaitsAndSaysSo() async throws {
    let backend = try NoteBackend("a")
    let (library, notes) = await backend.open()
    backend.setNetwork { _, _ in .status(401) }
    try notes.create(Note(text: "b"))
    await library.flush()
    await notes.refresh()
    #expect(notes.texts == ["a", "b"] && library.status == .init(needsSignIn: true, pendingCount: 1))
    backend.setNetwork()
    await library.flush()
    try await eventually { library.status == .init() }
  }

  @Test @available(iOS 17, macOS 14, *) func aChangeThatNoLongerDecodesIsStillSent() async throws {
    struct Newer: Codable { var title: String }
    let backend = try NoteBackend()
    try backend.launch().records(of: Note.self, at: "notes").create(Note(text: "a"))
    let library = backend.launch()
    let notes = library.records(of: Newer.self, at: "notes")
    #expect(notes.rows.isEmpty && notes.error?.message.contains("title is missing") == true)
    await library.flush()
    #expect(backend.texts == ["a"])
  }

  @Test @available(iOS 17, macOS 14, *) func badInputIsRefusedAndChangesNothing() async throws {
    let backend = try NoteBackend("a")
    let (library, notes) = await backend.open()
    let id = try notes.rows.at(0).id
    let calls: [(() throws -> Void, String)] = [
      ({ try library.records(of: Int.self, at: "a").create(1) }, "JSON object"),
      ({ try library.records(of: [String: Double].self, at: "a").create(["a": .nan]) }, "cannot be encoded"),
      ({ try library.records(of: Note.self, at: "cats/\("..")").create(Note(text: "a")) }, "another resource"),
      ({ try notes.create(Note(text: String(repeating: "a", count: 1 << 20))) }, "1 MiB"),
      ({ try notes.update("1") { $0.text = "b" } }, "no row"),
      ({ try library.records(of: Note.self, at: "a").delete(id) }, "no row"),
    ]
    for (call, cause) in calls {
      #expect(#expect(throws: BreedError.self) { try call() }?.message.contains(cause) == true)
    }
    #expect(notes.texts == ["a"] && library.status.pendingCount == 0)
  }

  @Test(arguments: [
    (#"[{"id": 1, "text": "b"}, {"text": "c"}]"#, ["b"], "idKey:"),
    (#"[{"id": 1, "text": "b"}, {"id": 2}]"#, ["b"], "record 2"),
    ("[" + (0...10_000).map { #"{"id": \#($0)}"# }.joined(separator: ",") + "]", ["a"], "10,000"),
  ])
  @available(iOS 17, macOS 14, *) func aRecordThatCannotBeShownIsNamed(json: String, texts: [String], cause: String)
    async throws
  {
    let backend = try NoteBackend("a")
    let notes = await backend.open().1
    backend.stubs.on(.any).reply(.json(json))
    await notes.refresh()
    #expect(notes.texts == texts && notes.error?.message.contains(cause) == true)
  }

  @Test @available(iOS 17, macOS 14, *) func anIDOfAnyTextIsOneSegmentBeforeTheLastSlash() async throws {
    let backend = try NoteBackend()
    backend.stubs.on(.any).reply(.json(#"[{"slug": "a/b?", "text": "a"}]"#))
    let library = backend.launch()
    let notes = library.records(of: Note.self, at: "notes/", query: ["cat": "7"], idKey: "slug")
    await notes.refresh()
    try notes.delete(notes.rows.at(0).id)
    await library.flush()
    #expect(backend.stubs.requests.last?.url == url("https://test.breeds.invalid/notes/a%2Fb%3F/"))
  }
}
