import TestSupport
import Testing

@testable import BreedFeatures

/// Changes to records beside an outbox, and beside the models of related paths.
@MainActor @Suite(.timeLimit(.minutes(2))) struct RecordNeighbourTests {
  typealias Remark = RecordReferenceTests.Remark

  let app: MemoApp
  let remarks: Stubs.RecordCollection

  init() throws {
    app = try MemoApp(["old"])
    remarks = app.stubs.collection(at: "/remarks")
  }

  @Test(arguments: ["edit", "child", "sent child", "waiting", "unrelated", "later edit"])
  @available(iOS 17, macOS 14, *) func anOutboxFollowsTheEarlierChangesThatNameItsRow(change: String) async throws {
    let (library, memos) = await app.open()
    let (id, repository) = (try memos.id("old"), library.repository)
    app.stubs.on(.post("/memos/1/submit")).reply(.status(204))
    let outbox = try library.outbox(of: RecordReference.self, named: "submit") {
      try await repository.send(.post, "memos/\($0)/submit")
    }
    if change == "edit" { try memos.rename("old", to: "new") }
    if change == "child" {
      try library.records(of: Remark.self, at: "remarks").create(Remark(memo: RecordReference(id)))
    }
    remarks.insert(Remark(memo: RecordReference(change == "sent child" ? "1" : "7")))
    let list = library.records(of: Remark.self, at: "remarks")
    await list.refresh()
    if ["sent child", "waiting", "unrelated"].contains(change) {
      try list.update(list.rows.at(0).id) { $0.text = "new" }
    }
    app.stubs.on(.patch("/remarks/1")).reply(change == "waiting" ? .status(429) : .status(422))
    try outbox.add(RecordReference(id), replacing: "key")
    try outbox.add(outbox.pending.at(0), replacing: "key")
    if change == "later edit" { try memos.rename("old", to: "new") }
    app.stubs.on(.patch("/memos/1")).reply(.status(422))
    if change == "child" { app.stubs.on(.post("/remarks")).reply(.status(422)) }
    await app.settle(library)
    #expect(outbox.pending.isEmpty == ["unrelated", "later edit"].contains(change))
    try library.discard(library.changes.at(0))
    await app.settle(library)
    #expect(app.writes.count { $0.contains("submit") } == 1 && outbox.pending.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func anOutboxGoesOnAsSoonAsItsRecordIsSent() async throws {
    let (library, memos) = await app.open()
    let outbox = try library.outbox(of: String.self, named: "remarks") { [repository = library.repository] in
      try await repository.send(.post, "remarks", json: Remark(memo: RecordReference($0)))
    }
    try outbox.add(memos.create(Memo(text: "new")))
    let screen = Task { await outbox.run() }
    defer { screen.cancel() }
    try await eventually { outbox.loop.lastError != nil }
    await library.recordQueue.runner.flush()
    try await eventually { outbox.pending.isEmpty }
    #expect(app.writes.last == "POST /remarks {'memo':2,'text':'on it'}")
  }

  @Test @available(iOS 17, macOS 14, *) func aValueOfANestedListIsStaleAfterALostReply() async throws {
    let library = app.launch()
    app.stubs.on(.get("/cats/7/memos")).reply(.quoted("[{'id': 1, 'text': 'old'}]"))
    let memos = library.records(of: Memo.self, at: "cats/7/memos", itemPath: "memos")
    let value = library.value([Memo].self, at: "cats/7/memos", maxAge: .seconds(600))
    await memos.refresh()
    await value.refresh()
    try memos.rename("old", to: "new")
    app.answerNextWrite(with: .lostReply, hasEffect: true)
    await library.flush()
    try await eventually { value.isStale }
  }

  @Test(arguments: [("memos/1", true), ("memos/1/like", true), ("memos/2", false)])
  @available(iOS 17, macOS 14, *) func aWriteToARecordsOwnPathInvalidatesItsNestedList(path: String, isStale: Bool)
    async throws
  {
    let library = app.launch()
    app.stubs.on(.get("/cats/7/memos")).reply(.quoted("[{'id': 1, 'text': 'old'}]"))
    let memos = library.records(of: Memo.self, at: "cats/7/memos", itemPath: "memos")
    await memos.refresh()
    await library.repository.invalidate(.init(verbatim: path))
    try library.recordQueue.catchUp()
    #expect(memos.isStale == isStale)
  }

  @Test @available(iOS 17, macOS 14, *) func anActionsReferenceOutlastsItsRecord() async throws {
    let (library, memos) = await app.open()
    let outbox = try library.outbox(of: Remark.self, named: "remarks") { [repository = library.repository] in
      try await repository.send(.post, "remarks", json: $0)
    }
    try outbox.add(Remark(memo: RecordReference(memos.id("old"))))
    try memos.delete(memos.id("old"))
    await library.flush()
    #expect(app.writes == ["DELETE /memos/1", "POST /remarks {'memo':1,'text':'on it'}"])
  }

  @Test @available(iOS 17, macOS 14, *) func anActionDoesNotWaitForTheFirstReadOfAnotherList() async throws {
    let (library, gate) = (app.launch(), Stubs.Gate())
    let outbox = try library.outbox(of: Remark.self, named: "remarks") { [repository = library.repository] in
      try await repository.send(.post, "remarks", json: $0)
    }
    app.setNetwork { $1().held(by: gate) }
    let refresh = Task { await library.memos().refresh() }
    try await eventually { app.stubs.requests.count == 1 }
    try outbox.add(Remark())
    await library.flush()
    #expect(outbox.pending.isEmpty && app.writes.count == 1)
    gate.open()
    await refresh.value
  }

  @Test @available(iOS 17, macOS 14, *) func aRetriedActionFollowsTheChangesMadeSinceItFailed() async throws {
    let (library, memos) = await app.open()
    let outbox = try library.outbox(of: String.self, named: "submit") { [repository = library.repository] in
      try await repository.send(.post, "memos/\($0)/submit")
    }
    app.stubs.on(.post("/memos/1/submit")).reply(.status(422))
    try outbox.add(memos.id("old"))
    await library.flush()
    try memos.rename("old", to: "new")
    try outbox.retryFailed()
    await outbox.runner.flush()
    await library.flush()
    #expect(app.writes == ["POST /memos/1/submit", "PATCH /memos/1 {'text':'new'}", "POST /memos/1/submit"])
  }

  @Test(arguments: [1, 10])
  @available(iOS 17, macOS 14, *) func aWriteBelowARecordMakesItsListStale(pageSize: Int) async throws {
    let app = try MemoApp(count: 2, pageSize: pageSize)
    let library = app.launch()
    let memos = library.records(of: Memo.self, at: "memos", maxAge: .seconds(600))
    await memos.refresh()
    _ = app.stubs.collection(at: "/memos/2/remarks")
    try library.records(of: Remark.self, at: "memos/2/remarks").create(Remark())
    app.server.update(id: 2, ["text": "1 remark"])
    await library.flush()
    #expect(memos.isStale)
    try await memos.show()
    #expect(memos.texts == ["1", "1 remark"] && !memos.isStale)
  }

  @Test @available(iOS 17, macOS 14, *) func aValueBelowAnUnsentRecordSeesLaterWrites() async throws {
    let (library, memos) = await app.open()
    let id = try memos.create(Memo(text: "new"))
    let value = library.value([Remark].self, at: "memos/\(id)/remarks", maxAge: .seconds(600))
    _ = app.stubs.collection(at: "/memos/2/remarks")
    await library.flush()
    await value.refresh()
    #expect(value.value == [] && !value.isStale)
    try await library.repository.send(.post, "memos/2/remarks", json: Remark())
    try await eventually { value.isStale }
  }
}
