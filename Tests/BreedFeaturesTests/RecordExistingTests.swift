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

  @Test @available(iOS 17, macOS 14, *) func aCreateThatGetsAListedRecordKeepsThatRecordsEdit() async throws {
    let app = try MemoApp(["Work"])
    let (library, memos) = await app.open()
    let old = try memos.id("Work")
    try memos.create(Memo(text: "Work"))
    try memos.update(old) { $0.tag = "red" }
    app.answerNextWrite(with: .quoted("{'id': 1, 'text': 'Work'}"))
    await library.flush()
    #expect(app.memos == [Memo(text: "Work", tag: "red")] && memos.reasons == [nil])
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
}
