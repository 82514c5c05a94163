import TestSupport
import Testing

@testable import BreedFeatures
@testable import HTTPStubs

/// A server that answers an update with no body, and that takes a relation as `status_id` and gives it as an object.
@MainActor @Suite(.timeLimit(.minutes(2))) struct RecordQuietServerTests {
  struct Issue: Codable {
    var text: String
    var statusID: Int?
    var notes: String?
    var itemsAttributes: [[String: String]]?
  }

  /// The id of the status of its one record. It ignores a write of 9.
  private let status = Locked(1)
  private let app: MemoApp

  init() throws {
    app = try MemoApp()
    app.setNetwork { [status] request, _ in
      let json = "{'id': 1, 'text': 'a', 'status': {'id': \(status.value)}}"
      guard request.method != "GET" else { return .quoted(request.url.path == "/memos" ? "[\(json)]" : json) }
      if let new = Int(request.text.filter(\.isNumber)), new != 9 { status.withLock { $0 = new } }
      return request.text.contains("notes") || request.method == "POST" ? .lostReply : .status(204)
    }
  }

  @available(iOS 17, macOS 14, *)
  private func edit(_ change: (inout Issue) -> Void) async throws -> (BreedLibrary, BreedLibrary.Records<Issue>) {
    let library = app.launch()
    let issues = library.records(of: Issue.self, at: "memos")
    await issues.refresh()
    try issues.update(issues.rows.at(0).id, change)
    return (library, issues)
  }

  @Test @available(iOS 17, macOS 14, *) func aSavedRelationMakesNoReadSeemOld() async throws {
    let (library, issues) = try await edit { $0.statusID = 2 }
    await library.flush()
    await issues.refresh()
    #expect(status.value == 2 && library.changes.isEmpty && !issues.isStale)
  }

  @Test(arguments: [BreedRepository.Conventions.Updates.changedFields, .allFields])
  @available(iOS 17, macOS 14, *) func eachNestedAttributeIsSentOnce(updates: BreedRepository.Conventions.Updates)
    async throws
  {
    var conventions = BreedRepository.Conventions()
    conventions.updates = updates
    let library = app.launch(conventions)
    let issues = library.records(of: Issue.self, at: "memos")
    await issues.refresh()
    var form = try issues.rows.at(0)
    var draft = form.value
    for name in ["Jam", "Tea", "Jam"] {
      draft.itemsAttributes = (draft.itemsAttributes ?? []) + [["name": name]]
      form = try issues.update(form, to: draft)
      await library.flush()
    }
    #expect(try issues.rows.at(0).value.itemsAttributes == nil)
    for name in ["Jam", "Oil"] {
      try issues.update(form.id) { $0.itemsAttributes = ($0.itemsAttributes ?? []) + [["name": name]] }
      await library.flush()
    }
    draft.text = "b"
    try issues.update(form, to: draft)
    await library.flush()
    #expect(
      app.writes.map { $0.matches(of: /Jam|Tea|Oil/).map(\.output).joined() } == [
        "Jam", "Tea", "Jam", "Jam", "Oil", "",
      ])
  }

  @Test @available(iOS 17, macOS 14, *) func aRelationHasConflicts() async throws {
    let (library, issues) = try await edit { $0.statusID = 2 }
    status.withLock { $0 = 3 }
    app.wait(61)
    await library.flush()
    #expect(issues.reasons == [.conflict] && app.writes.isEmpty)
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func anEditThatNoReadShowsForAMinuteIsNotSaved(isLagging: Bool) async throws {
    let (library, issues) = try await edit { $0.statusID = 9 }
    await library.flush()
    await library.flush()
    #expect(library.status.pendingCount == 1)
    if isLagging { status.withLock { $0 = 9 } }
    await app.settle(library)
    #expect(issues.reasons == [isLagging ? nil : .notSaved] && app.writes.count == 1)
  }

  @Test @available(iOS 17, macOS 14, *) func aTextThatTheRecordNeverGivesIsNotSentTwice() async throws {
    let (library, issues) = try await edit { $0.notes = "https://example.invalid/12" }
    await library.flush()
    let id = try issues.rows.at(0).id
    try issues.update(id) { $0.statusID = 2 }
    await app.settle(library)
    #expect(issues.reasons == [.unconfirmed] && app.writes.count == 1)
    try issues.retry(id)
    await library.flush()
    #expect(app.writes.count == 2)
  }

  @Test(arguments: [(7, true), (8, false)])
  @available(iOS 17, macOS 14, *) func aLostCreateIsComparedByItsRelation(id: Int, isDone: Bool) async throws {
    let library = app.launch()
    try library.records(of: Issue.self, at: "memos").create(Issue(text: "Call", statusID: 7))
    app.setNetwork { [app] request, _ in
      let list = app.writes.isEmpty ? "[]" : "[{'id': 1, 'text': 'Call', 'status': {'id': \(id)}}]"
      return request.method == "POST" ? .lostReply : .quoted(list)
    }
    await app.settle(library)
    #expect(library.changes.map(\.error?.reason) == (isDone ? [] : [.unconfirmed]))
  }

  @Test @available(iOS 17, macOS 14, *) func aRelationThatWasSentFollowsTheServersLaterOne() async throws {
    let (library, issues) = try await edit { $0.statusID = 2 }
    await library.flush()
    status.withLock { $0 = 3 }
    app.wait(61)
    await library.record(of: Issue.self, at: "memos/1").refresh()
    try issues.update(issues.rows.at(0).id) { $0.statusID = 2 }
    await library.flush()
    #expect(status.value == 2)
  }

  @Test @available(iOS 17, macOS 14, *) func aDeleteIsNotSentBeforeAMoveAwayFromItsRecord() async throws {
    let (library, _) = try await edit { $0.statusID = 2 }
    app.setNetwork { request, _ in request.method == "GET" ? .quoted("[{'id': 1, 'text': 'Open'}]") : .status(422) }
    let statuses = library.records(of: Memo.self, at: "statuses")
    await statuses.refresh()
    try statuses.delete(statuses.id("Open"))
    await library.flush()
    #expect(statuses.reasons == [.invalidRequest] && app.writes.count == 1)
  }

  @Test @available(iOS 17, macOS 14, *) func aCreatesRelationThatComesBackEmptyIsSentAgain() async throws {
    app.setNetwork { request, _ in
      request.url.path == "/memos" && request.method == "GET" ? nil : .quoted("{'id': 1, 'text': 'a', 'status': null}")
    }
    let library = app.launch()
    try library.records(of: Issue.self, at: "memos").create(Issue(text: "a", statusID: 7))
    await library.flush()
    #expect(library.changes.map(\.error?.reason) == [.notSaved])
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func aFileThatNoReadShowsWaitsAndCanBeRemoved(isShown: Bool) async throws {
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open()
    app.setNetwork { request, serve in
      guard request.method == "PATCH" else {
        return request.method == "POST" ? .status(405) : .quoted("{'id': 1, 'text': 'a', 'photo': null}")
      }
      _ = serve()
      return .status(204)
    }
    let id = try memos.id("a")
    try memos.update(id) { $0.photo = RecordFile(Data([1]), named: "a.jpg") }
    await library.flush()
    #expect(library.status.pendingCount == 1)
    if isShown { app.setNetwork() }
    await app.settle(library)
    #expect(memos.reasons == [isShown ? nil : .notSaved])
    try memos.retry(id)
    await app.settle(library)
    #expect(memos.reasons == [isShown ? nil : .notSaved])
    app.setNetwork()
    try memos.update(id) { $0.photo = nil }
    await app.settle(library)
    #expect(app.memos == [Memo(text: "a")] && library.changes.isEmpty)
  }

  @Test(arguments: ["old.jpg", "", "tag"])
  @available(iOS 17, macOS 14, *) func anIgnoredEditIsComparedWithTheServersOwnValue(old: String) async throws {
    let fields = old == "tag" ? "'tag': 'old'" : "'photo': '\(old)'"
    app.setNetwork { request, _ in
      guard request.method == "GET" else { return .status(request.method == "POST" ? 405 : 204) }
      return .quoted(request.url.path == "/memos" ? "[{'id': 1, 'text': 'a'}]" : "{'id': 1, 'text': 'a', \(fields)}")
    }
    let (library, memos) = await app.open()
    try memos.update(memos.id("a")) {
      if old == "tag" { $0.tag = "new" } else { $0.photo = RecordFile(Data([1]), named: "a.jpg") }
    }
    app.wait(61)
    await app.settle(library)
    #expect(memos.reasons == [.notSaved])
  }

  @Test @available(iOS 17, macOS 14, *) func anUploadIsNotUndoneInPlaceIfItsSecondRequestFails() async throws {
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open()
    app.setNetwork { request, serve in
      guard request.method == "PATCH" else { return app.writes.isEmpty ? nil : .error(.notConnectedToInternet) }
      _ = serve()
      return .status(204)
    }
    try memos.update(memos.id("a")) { $0.photo = RecordFile(Data([1]), named: "a.jpg") }
    await library.flush()
    try memos.update(memos.id("a")) { $0.photo = nil }
    app.setNetwork()
    await app.settle(library)
    #expect(app.memos == [Memo(text: "a")] && library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func anEditAfterAnAcceptedOneConflictsWithAnotherDevicesSimilarText()
    async throws
  {
    let app = try MemoApp(["Shopping"])
    let (library, memos) = await app.open()
    app.answerNextWrite(with: .status(202))
    try memos.rename("Shopping", to: "Buy milk")
    await library.flush()
    app.server.update(id: 1, ["text": "Buy milk and eggs"])
    try memos.rename("Buy milk", to: "Buy oat milk")
    await app.settle(library)
    #expect(memos.reasons == [.conflict] && app.texts == ["Buy milk and eggs"])
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func aDoubtfulCommentHidesNoUndoAndIsHiddenByNoConflict(isUndone: Bool) async throws {
    let (library, issues) = try await edit { ($0.statusID, $0.notes) = (2, "Done") }
    await library.flush()
    if !isUndone { status.withLock { $0 = 3 } }
    await app.settle(library)
    #expect(issues.reasons == [.unconfirmed])
    let id = try issues.rows.at(0).id
    if isUndone { try issues.update(id) { $0.statusID = 1 } }
    app.setNetwork { [status] request, _ in
      if let new = Int(request.text.filter(\.isNumber)) { status.withLock { $0 = new } }
      return .quoted("{'id': 1, 'text': 'a', 'status': {'id': \(status.value)}}")
    }
    try issues.retry(id)
    await app.settle(library)
    #expect(status.value == (isUndone ? 1 : 3) && issues.reasons == [isUndone ? nil : .conflict])
  }

  @Test(arguments: [[["name": "Tea"]], [], nil] as [[[String: String]]?])
  @available(iOS 17, macOS 14, *) func aNestedObjectThatWasSentCannotBeChanged(new: [[String: String]]?) async throws {
    let library = app.launch()
    let issues = library.records(of: Issue.self, at: "memos")
    await issues.refresh()
    var draft = try issues.rows.at(0).value
    draft.itemsAttributes = [["name": "Jam"]]
    let form = try issues.update(issues.rows.at(0), to: draft)
    await library.flush()
    draft.itemsAttributes = new
    try issues.update(form, to: draft)
    await library.flush()
    #expect(issues.reasons == [.unconfirmed] && app.writes.count == 1)
    try issues.retry(form.id)
    await library.flush()
    #expect(library.changes.isEmpty && app.writes.count == 1 + (new?.count ?? 0))
  }
}
