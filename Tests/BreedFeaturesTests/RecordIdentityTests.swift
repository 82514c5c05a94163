import TestSupport
import Testing

@testable import BreedFeatures
@testable import HTTPStubs

/// A write reaches the record that the person meant, and only once.
@MainActor @Suite(.timeLimit(.minutes(2))) struct RecordIdentityTests {
  let app: MemoApp

  init() throws { app = try MemoApp() }

  @Test(arguments: ["id", "number"])
  @available(iOS 17, macOS 14, *) func aURLThatTakesAnotherKeyIsNotWrittenTo(idKey: String) async throws {
    let issues = (1...4).map { "{'id': \($0 + 1), 'number': \($0), 'text': 'B\($0)'}" }
    app.setNetwork { request, _ in
      guard let number = Int(request.url.lastPathComponent) else {
        return .quoted("[\(issues.joined(separator: ","))]")
      }
      return request.method == "GET"
        ? .quoted(issues[number - 1]) : .quoted(issues[number - 1].replacing("B", with: "new B"))
    }
    let library = app.launch()
    let memos = library.records(of: Memo.self, at: "memos", idKey: idKey)
    await memos.refresh()
    try memos.rename("B1", to: "new B1")
    try memos.delete(memos.id("B3"))
    await library.flush()
    #expect(app.writes == (idKey == "id" ? [] : ["PATCH /memos/1 {'text':'new B1'}", "DELETE /memos/3"]))
    #expect(
      library.changes.map { $0.error?.message.contains(#"idKey: "number""#) } == (idKey == "id" ? [true, true] : []))
  }

  @Test(arguments: ["edit", "delete", "file"])
  @available(iOS 17, macOS 14, *) func aHiddenCreateIsRepeatedWithItsKeyAndItsBody(change: String) async throws {
    let posts = Locked<[String]>([])
    app.setNetwork { request, _ in
      guard request.url.path == "/memos" else {
        return request.method == "DELETE" ? .status(204) : .quoted("{'id': 1, 'text': 'b'}")
      }
      guard request.method == "POST" else { return .quoted("[]") }
      guard change != "file" || request.isUpload else { return .quoted("{'photo': ['Required.']}", status: 400) }
      posts.withLock { $0.append((request.header("Idempotency-Key") ?? "") + request.text) }
      return posts.value.count == 1 ? .lostReply : .quoted("{'id': 1, 'text': 'a', 'photo': '/a.jpg'}", status: 201)
    }
    let (library, memos) = await app.open()
    let id = try memos.create(
      Memo(text: "a", photo: change == "file" ? RecordFile(Data("1".utf8), named: "a.jpg") : nil))
    await library.flush()
    if change == "edit" { try memos.rename("a", to: "b") }
    if change == "delete" { try memos.delete(id) }
    await app.settle(library)
    #expect(posts.value.count == 2 && Set(posts.value).count == 1 && library.changes.isEmpty)
    #expect(memos.texts == ["edit": ["b"], "file": ["a"]][change] ?? [])
  }

  @Test @available(iOS 17, macOS 14, *) func aCreateThatGoesOfflineDuringItsReplyIsNotRepeated() async throws {
    let (library, memos) = await app.open()
    try memos.create(Memo(text: "once"))
    app.setNetwork { request, serve in
      request.method == "POST" ? serve().failing(afterBytes: 5, with: URLError(.notConnectedToInternet)) : nil
    }
    await app.settle(library)
    #expect(app.texts == ["once"] && library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aRandomIDIsNeverTakenForAReusedOne() async throws {
    let (id, year) = (UUID().uuidString, Locked(2001))
    app.setNetwork { request, _ in
      let json = "{'id': '\(id)', 'text': 'a', 'rank': \(year.value), 'created': '\(year.value)-01-01T00:00:00Z'}"
      return request.method == "DELETE" ? .status(204) : .quoted(request.url.path == "/memos" ? "[\(json)]" : json)
    }
    let (library, memos) = await app.open()
    try memos.delete(memos.id("a"))
    year.withLock { $0 = 2099 }
    await memos.refresh()
    await library.flush()
    #expect(app.writes == ["DELETE /memos/\(id)"])
  }

  @Test @available(iOS 17, macOS 14, *) func aCreateThatAddsToAKnownRecordKeepsThatRecordsEdit() async throws {
    app.server.insert(["text": "a", "count": "1", "created_at": "2001-01-01T00:00:00Z"])
    let (library, memos) = await app.open()
    let old = try memos.id("a")
    try memos.create(Memo(text: "a"))
    try memos.update(old) { $0.tag = "gift" }
    app.setNetwork { [server = app.server] request, _ in
      guard request.method == "POST" else { return nil }
      server.update(id: 1, ["count": "2"])
      return .quoted("{'id': 1, 'text': 'a', 'count': '2', 'created_at': '2001-01-01T00:00:00Z'}", status: 201)
    }
    await app.settle(library)
    #expect(app.memos.map(\.tag) == ["gift"] && memos.rows.count == 1 && library.changes.isEmpty)
  }

  @Test(arguments: [true, false])
  @available(iOS 17, macOS 14, *) func aDeleteAfterALostCreateSparesARecordWithMoreValues(isTheirs: Bool) async throws {
    app.server.insert(["text": "old", "tag": nil, "slug": "old"])
    let (library, memos) = await app.open()
    let id = try memos.create(Memo(text: "Brakes"))
    app.answerNextWrite(with: .lostReply)
    await library.flush()
    try memos.delete(id)
    app.server.insert(["text": "Brakes", "tag": isTheirs ? "urgent" : nil, "slug": "brakes"])
    await app.settle(library)
    #expect(app.texts == (isTheirs ? ["old", "Brakes"] : ["old"]))
    #expect(library.changes.compactMap(\.error?.reason) == (isTheirs ? [.unconfirmed] : []))
  }

  @Test @available(iOS 17, macOS 14, *) func aLostCreateIsRepeatedUnderLitestarsQuery() async throws {
    struct Job: Codable { var text: String, bikeID: Int }
    app.setNetwork { request, _ in request.method == "GET" ? .quoted("[]") : .lostReply }
    let library = app.launch()
    let jobs = library.records(of: Job.self, at: "memos", query: ["bikeIdIn": "7", "sortOrder": "asc"])
    await jobs.refresh()
    try jobs.create(Job(text: "Brakes", bikeID: 7))
    await library.flush()
    app.setNetwork { request, _ in request.method == "GET" ? .quoted("[]") : nil }
    await app.settle(library)
    #expect(app.texts == ["Brakes"] && library.changes.isEmpty)
  }

  @Test(arguments: ["delete", "update", "refreshed"], [true, false])
  @available(iOS 17, macOS 14, *) func aReusedIDIsNoticedAfterASignOut(change: String, isReused: Bool) async throws {
    app.server.insert(["text": "a", "tag": "x", "created_at": "2001-01-01T00:00:00Z"])
    let (first, memos) = await app.open()
    try change == "update" ? memos.update(memos.id("a")) { $0.tag = "y" } : memos.delete(memos.id("a"))
    try await first.repository.signOut()
    app.server.update(id: 1, ["text": "new", "created_at": "\(isReused ? 2099 : 2001)-01-01T00:00:00Z"])
    let library = app.launch()
    if change == "refreshed" { _ = await library.readMemos() }
    await app.settle(library)
    #expect(app.writes.count == (isReused ? 0 : 1))
  }

  @Test(arguments: [true, false]) @available(iOS 17, macOS 14, *)
  func aReusedIDIsNoticedOutsideTheListsFilter(deletes: Bool) async throws {
    app.server.insert(["text": "a", "tag": "x", "created_at": "2001-01-01T00:00:00Z"])
    let library = app.launch()
    let memos = await library.readMemos(["tag": "x"])
    try deletes ? memos.delete(memos.id("a")) : memos.rename("a", to: "b")
    app.server.update(id: 1, ["tag": "y", "created_at": "2099-01-01T00:00:00Z"])
    await memos.refresh()
    await app.settle(library)
    #expect(app.writes.isEmpty && library.changes.map(\.error?.reason) == (deletes ? [] : [.notFound]))
  }

  @Test(arguments: [true, false]) @available(iOS 17, macOS 14, *)
  func aTimeOfCreationThatWasCorrectedIsNoReusedID(signsOut: Bool) async throws {
    app.server.insert(["text": "a", "created_at": "1990-03-01T00:00:00Z"])
    var (library, memos) = await app.open()
    try memos.delete(memos.id("a"))
    if signsOut {
      try await library.repository.signOut()
      library = app.launch()
    } else {
      app.setNetwork { _, _ in .json("[]") }
      await memos.refresh()
      app.setNetwork()
    }
    app.server.update(id: 1, ["created_at": "1990-04-01T00:00:00Z"])
    memos = await library.readMemos()
    await app.settle(library)
    #expect(app.writes == ["DELETE /memos/1"])
  }

  @Test @available(iOS 17, macOS 14, *) func aReusedSlugIsNoticedAfterASignOut() async throws {
    let year = Locked(2001)
    app.setNetwork { request, _ in
      let memo = "{'slug': 'shop', 'text': 'a', 'created_at': '\(year.value)-01-01T00:00:00Z'}"
      return .quoted(request.url.path == "/memos" ? "[\(memo)]" : memo)
    }
    let first = app.launch()
    let memos = first.records(of: Memo.self, at: "memos", idKey: "slug")
    await memos.refresh()
    try memos.delete(memos.id("a"))
    try await first.repository.signOut()
    year.withLock { $0 = 2099 }
    let library = app.launch()
    await app.settle(library)
    #expect(app.writes.isEmpty && library.changes.isEmpty)
  }

  @Test(arguments: [true, false])
  @available(iOS 17, macOS 14, *) func aResultBesideAnIDIsTheRecordOnlyWithItsColumns(hasColumns: Bool) async throws {
    let other = hasColumns ? "'show_columns': ['text']" : "'text': 'outer'"
    app.setNetwork { _, _ in .quoted("{'id': 1, 'result': {'text': 'inner'}, \(other)}") }
    let memo = app.launch().record(of: Memo.self, at: "memos/1")
    await memo.refresh()
    #expect(memo.row?.value.text == (hasColumns ? "inner" : "outer") && memo.row?.serverID == "1")
  }

  @Test(arguments: [7, 8])
  @available(iOS 17, macOS 14, *) func aLostCreateIsFoundWithItsRelationAsAnObject(trip: Int) async throws {
    struct Cost: Codable { var text: String, trip: JSON }
    let isPosted = Locked(false)
    app.setNetwork { request, _ in
      guard request.method == "GET" else {
        isPosted.withLock { $0 = true }
        return .lostReply
      }
      return .quoted(isPosted.value ? "[{'id': 1, 'text': 'Taxi', 'trip': {'id': \(trip), 'name': 'Rome'}}]" : "[]")
    }
    let library = app.launch()
    try library.records(of: Cost.self, at: "memos").create(Cost(text: "Taxi", trip: .number("7")))
    await app.settle(library)
    #expect(app.writes.count == 1 && library.changes.map(\.error?.reason) == (trip == 7 ? [] : [.unconfirmed]))
  }

  @Test @available(iOS 17, macOS 14, *) func aRequiredFileThatIsTooLargeSaysSo() async throws {
    let (library, memos) = await app.open()
    app.setNetwork { request, _ in
      request.method == "GET" ? nil : request.isUpload ? .status(413) : .quoted("{'photo': ['Required.']}", status: 400)
    }
    try memos.create(Memo(text: "a", photo: RecordFile(Data([1]), named: "a.jpg")))
    await library.flush()
    #expect(memos.rows.map(\.error?.httpStatus) == [413])
  }
}
