import TestSupport
import Testing

@testable import BreedFeatures

/// A row's id names its record wherever it is used.
@MainActor @Suite(.timeLimit(.minutes(2))) struct RecordReferenceTests {
  struct Remark: Codable, Equatable {
    var memo: RecordReference?
    var text: String = "on it"
  }

  let app: MemoApp
  let remarks: Stubs.RecordCollection

  init() throws {
    app = try MemoApp(["old"])
    remarks = app.stubs.collection(at: "/remarks")
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func aReferenceIsSentAsTheServersIDWithItsType(isText: Bool) async throws {
    let (library, memos) = await app.open()
    let id = try memos.create(Memo(text: "new"))
    let (early, list) = (RecordReference(id), library.records(of: Remark.self, at: "remarks"))
    try list.create(Remark(memo: early, text: id))
    #expect(memos.row(early)?.id == id && early.serverID == nil)
    app.answerNextWrite(with: .quoted("{'id': \(isText ? "'2'" : "2"), 'text': 'new'}"))
    await app.launch().flush()
    #expect(app.writes.last == (isText ? "POST /remarks {'memo':'2','text':'2'}" : "POST /remarks {'memo':2,'text':2}"))
    await list.refresh()
    let read = try #require(list.rows.first?.value.memo)
    #expect(read == early && Set([read, early]).count == 1 && early.serverID == "2" && memos.row(read)?.id == id)
    #expect(try read != RecordReference(memos.id("old")))
  }

  @Test(arguments: ["correct", "discard", "delete"])
  @available(iOS 17, macOS 14, *) func aChangeWaitsForARefusedRecordAndHoldsBackNoOther(choice: String) async throws {
    app.server.validate { $0["text"] == "" ? ["text": ["Cannot be blank."]] : [:] }
    let (library, memos) = await app.open()
    let (id, list) = (try memos.create(Memo(text: "")), library.records(of: Remark.self, at: "remarks"))
    let child = try list.create(Remark(memo: RecordReference(id)))
    try list.create(Remark(memo: RecordReference(memos.id("old"))))
    await app.settle(library)
    #expect(app.writes.count == 2 && library.status == .init(pendingCount: 1, failedCount: 1))
    #expect(memos.row(id)?.error?.messages(for: "text") == ["Cannot be blank."])
    switch choice {
    case "correct": try memos.rename("", to: "new")
    case "discard": try memos.discard(id)
    default: try memos.delete(id)
    }
    await library.flush()
    #expect(try remarks.records(as: Remark.self).map(\.memo?.serverID) == (choice == "correct" ? ["1", "2"] : ["1"]))
    #expect(list.row(child)?.error?.message.contains("discarded or deleted") == (choice == "correct" ? nil : true))
    guard choice != "correct" else { return }
    try list.update(child) { $0.memo = nil }
    await library.flush()
    #expect(library.changes.isEmpty && !app.writes.contains { $0.contains(id) })
  }

  @Test
  @available(iOS 17, macOS 14, *) func recordsThatReferToThemselvesOrToALaterOneAreSent() async throws {
    let library = app.launch()
    let list = library.records(of: Remark.self, at: "remarks")
    let own = try list.create(Remark())
    try list.update(own) { $0.memo = RecordReference(own) }
    let first = try list.create(Remark())
    let second = try list.create(Remark(memo: RecordReference(first)))
    try list.update(first) { $0.memo = RecordReference(second) }
    await library.flush()
    #expect(try remarks.records(as: Remark.self).map(\.memo?.serverID) == ["1", "3", "2"] && library.changes.isEmpty)
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func aListBelowAnUnsentRecordWaitsAndIsThenTheListAtItsID(isInPath: Bool) async throws
  {
    let (library, memos) = await app.open()
    func list(of id: String) -> BreedLibrary.Records<Remark> {
      library.records(
        of: Remark.self, at: isInPath ? "memos/\(id)/remarks" : "remarks", query: isInPath ? [:] : ["memo": id],
        itemPath: "remarks")
    }
    app.stubs.on(.path("/memos/2/remarks")).reply {
      $0.method == "GET" ? .quoted("[]") : .quoted("{'id': 1, 'memo': 2, 'text': 'on it'}")
    }
    let id = try memos.create(Memo(text: "new"))
    app.takeRequests()
    await list(of: id).refresh()
    #expect(list(of: id).rows.isEmpty && list(of: id).error == nil && app.takeRequests().isEmpty)
    let child = try list(of: id).create(Remark(memo: RecordReference(id)))
    await library.flush()
    #expect([id, "2"].map { list(of: $0).rows.map(\.id) } == [[child], [child]] && library.changes.isEmpty)
    #expect(app.writes.last == "POST \(isInPath ? "/memos/2" : "")/remarks {'memo':2,'text':'on it'}")
  }

  @Test
  @available(iOS 17, macOS 14, *) func aRunningListBelowAnUnsentRecordIsReadOnceThatHasItsID() async throws {
    let (library, memos) = await app.open()
    let gate = Stubs.Gate()
    app.setNetwork { $1().held(by: gate) }
    remarks.insert(Remark(memo: RecordReference("2")))
    let list = library.records(of: Remark.self, at: "remarks", query: ["memo": try memos.create(Memo(text: "new"))])
    try await list.show {
      gate.open()
      try await eventually { list.rows.count == 1 }
    }
  }

  @Test
  @available(iOS 17, macOS 14, *) func fetchAndSendReplaceARowsIDAndAnOutboxWaitsForIt() async throws {
    let (library, memos) = await app.open()
    let (id, repository) = (try memos.create(Memo(text: "new")), library.repository)
    let outbox = try library.outbox(of: String.self, named: "remarks") {
      try await repository.send(.post, "remarks", query: ["of": "eq.\($0)"], json: Remark(memo: RecordReference($0)))
    }
    try outbox.add(id)
    let error = await #expect(throws: BreedError.self) { try await repository.fetch(Memo.self, at: "memos/\(id)") }
    #expect(error?.isRetryable == true)
    app.answerNextWrite(with: .status(422))
    await app.settle(library)
    #expect(outbox.pending == [id] && app.writes.count == 1)
    try memos.retry(id)
    await app.settle(library)
    #expect(app.writes.last == "POST /remarks?of=eq.2 {'memo':2,'text':'on it'}" && outbox.pending.isEmpty)
    _ = try await repository.fetch(Memo.self, at: "memos/\(id)")
    #expect(app.takeRequests().last == "GET /memos/2")
  }

  @Test
  @available(iOS 17, macOS 14, *) func anIDThatTheStoreDoesNotKnowIsRefusedAndNeverSent() async throws {
    let other = try MemoApp(["other"])
    let (otherLibrary, otherMemos) = await other.open()
    let (id, library) = (try otherMemos.id("other"), await app.open().0)
    let (list, repository) = (await library.readMemos(["tag": id]), library.repository)
    let errors = [
      list.error, #expect(throws: BreedError.self) { try library.memos().create(Memo(text: id)) },
      #expect(throws: BreedError.self) { try library.memos().rename("old", to: id) },
      await #expect(throws: BreedError.self) { try await repository.fetch(Memo.self, at: "memos/\(id)") },
      await #expect(throws: BreedError.self) { try await repository.send(.post, "memos", json: ["text": id]) },
    ]
    #expect(errors.allSatisfy { $0?.reason == .invalidRequest && $0?.isRetryable == false })
    #expect(app.takeRequests() == ["GET /memos"] && library.changes.isEmpty && otherLibrary.changes.isEmpty)
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func aReferenceInAListOrAPathFailsOnceItsRecordIsDeleted(isInPath: Bool) async throws
  {
    struct Label: Codable { var of: [RecordReference] }
    let (library, memos) = await app.open()
    let (old, refused) = (try memos.create(Memo(text: "parent")), try memos.create(Memo(text: "refused")))
    let labels = library.records(of: Label.self, at: isInPath ? "memos/\(old)/labels" : "labels")
    try labels.create(Label(of: ([refused] + (isInPath ? [] : [old])).map(RecordReference.init)))
    app.setNetwork { request, _ in request.text.contains("refused") ? .status(422) : nil }
    await library.flush()
    app.setNetwork()
    try memos.delete(old)
    await library.flush()
    try memos.retry(refused)
    await library.flush()
    #expect(library.changes.map(\.error?.reason) == [.invalidRequest] && !app.writes.contains { $0.contains("labels") })
  }

  @Test @available(iOS 17, macOS 14, *) func aDeleteWaitsForAFailedMoveOfOneElementOfAList() async throws {
    struct Order: Codable { var lines: [Remark] }
    let (library, memos) = await app.open()
    remarks.insert(try JSON(parsing: Data(#"{"lines": [{"memo": 1, "text": "a"}, {"memo": 1, "text": "b"}]}"#.utf8)))
    let orders = library.records(of: Order.self, at: "remarks")
    await orders.refresh()
    let new = try memos.create(Memo(text: "new"))
    try orders.update(orders.rows.at(0).id) { $0.lines[0] = Remark(memo: RecordReference(new), text: "1") }
    try memos.delete(memos.id("old"))
    app.answerNextWrite(with: .status(422))
    await library.flush()
    #expect(app.texts == ["old"] && memos.reasons == [.invalidRequest, .unexpectedStatus])
  }

  @Test(arguments: [1, 2])
  @available(iOS 17, macOS 14, *) func aRowWithTwoUnsentParentsStaysInItsListIfOneIsRefused(refused: Int) async throws {
    let (library, memos) = await app.open()
    let (first, second) = try (memos.create(Memo(text: "parent 1")), memos.create(Memo(text: "parent 2")))
    let list = library.records(of: Remark.self, at: "remarks", query: ["text": first, "memo": second])
    try list.create(Remark(memo: RecordReference(second), text: first))
    app.setNetwork { request, _ in request.text.contains("parent \(refused)") ? .status(422) : nil }
    await library.flush()
    #expect(list.rows.map(\.isPending) == [true] && app.texts.count == 2)
  }

  @Test @available(iOS 17, macOS 14, *) func aDeleteFailsWhenTheMoveBeforeItIsDiscarded() async throws {
    app.server.insert(Memo(text: "moved", tag: "1"))
    let (library, memos) = await app.open()
    try memos.update(memos.id("moved")) { $0.tag = "7" }
    try memos.delete(memos.id("old"))
    try library.discard(library.changes.at(0))
    await library.flush()
    #expect(app.writes.isEmpty && memos.reasons == [.invalidRequest, nil])
  }

  @Test @available(iOS 17, macOS 14, *) func aDeleteThatIsRetriedFollowsTheMovesMadeSinceItFailed() async throws {
    app.server.insert(Memo(text: "moved", tag: "1"))
    let (library, memos) = await app.open()
    try memos.delete(memos.id("old"))
    app.answerNextWrite(with: .status(409))
    await library.flush()
    try memos.update(memos.id("moved")) { $0.tag = "7" }
    try memos.retry(memos.id("old"))
    #expect(library.changes.map(\.kind) == [.update, .delete] && memos.texts == ["moved"])
    await library.flush()
    #expect(app.writes.dropFirst() == ["PATCH /memos/2 {'tag':'7'}", "DELETE /memos/1"] && library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aDeleteWaitsForAFailedMoveFromAWordThatNamesItsRecord() async throws {
    app.server.insert(Memo(text: "moved", tag: "memo:1"))
    let (library, memos) = await app.open()
    try memos.update(memos.id("moved")) { $0.tag = "memo:2" }
    try memos.delete(memos.id("old"))
    app.answerNextWrite(with: .status(422))
    await library.flush()
    #expect(app.texts == ["old", "moved"] && memos.reasons == [.invalidRequest, .unexpectedStatus])
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func aChangeWaitsForARecordWhoseReplyWasLost(hasEffect: Bool) async throws {
    let (library, memos) = await app.open()
    let id = try memos.create(Memo(text: "new", photo: RecordFile(png(), named: "a.png")))
    try library.records(of: Remark.self, at: "remarks").create(Remark(memo: RecordReference(id)))
    app.answerNextWrite(with: .lostReply, hasEffect: hasEffect)
    await app.settle(library)
    #expect(try remarks.records(as: Remark.self).map(\.memo?.serverID) == ["2"] && library.changes.isEmpty)
    #expect(app.memos.map(\.photo?.name) == [nil, "a.png"])
  }

  @Test
  @available(iOS 17, macOS 14, *) func aFilteredListOfAnUnsentRecordShowsWhatIsCreatedForItElsewhere() async throws {
    let (library, memos) = await app.open()
    let (id, all) = (try memos.create(Memo(text: "new")), library.records(of: Remark.self, at: "remarks"))
    let own = library.records(of: Remark.self, at: "remarks", query: ["memo": id])
    let child = try all.create(Remark(memo: RecordReference(id)))
    try all.create(Remark(memo: RecordReference(memos.id("old"))))
    #expect(own.rows.map(\.id) == [child])
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func aRefusedCreateThatRefersToItsOwnChildCanBeCorrected(inOneEdit: Bool) async throws
  {
    app.server.validate { $0["text"] == "bad" ? ["text": ["Is bad."]] : [:] }
    let (library, memos) = await app.open()
    let id = try memos.create(Memo(text: "bad"))
    let child = try library.records(of: Remark.self, at: "remarks").create(Remark(memo: RecordReference(id)))
    try memos.update(id) { ($0.text, $0.tag) = (inOneEdit ? "good" : "bad", child) }
    await library.flush()
    try memos.create(Memo(text: "between"))
    try memos.update(id) { $0.text = "good" }
    await app.settle(library)
    #expect(app.writes.contains { $0.hasSuffix("{'tag':1}") })
    #expect(library.changes.isEmpty && app.writes.contains("POST /memos {'text':'good'}"))
  }

  @Test(arguments: [
    ("multipart/form-data; boundary=b", "--b\r\nContent-Disposition: form-data; name=\"memo\"\r\n\r\nID\r\n--b--"),
    ("application/x-www-form-urlencoded", "memo=ID&other=memo%3AID&kept=a+b"), (nil, "memo=ID"),
  ])
  @available(iOS 17, macOS 14, *) func aFormGetsTheServersID(type: String?, body: String) async throws {
    let app = try MemoApp()
    let library = app.launch()
    let id = try library.memos().create(Memo(text: "a"))
    await library.flush()
    app.setNetwork { _, _ in .status(204) }
    var request = URLRequest(url: try #require(URL(string: "upload")))
    (request.httpMethod, request.httpBody) = ("POST", Data(body.replacing("ID", with: id).utf8))
    request.setValue(type, forHTTPHeaderField: "Content-Type")
    try await library.repository.send(request)
    #expect(app.stubs.requests.last?.text == body.replacing("ID", with: "1"))
  }

  @Test @available(iOS 17, macOS 14, *) func bytesWithNoTypeAreSentAsTheyAre() async throws {
    let app = try MemoApp()
    app.setNetwork { _, _ in .status(204) }
    var request = URLRequest(url: try #require(URL(string: "upload")))
    (request.httpMethod, request.httpBody) = ("PUT", Data([0xFF, 0xD8] + "a=row~".utf8 + [0x80]))
    try await app.launch().repository.send(request)
    #expect(app.stubs.requests.last?.body == request.httpBody)
  }

  @Test(arguments: [
    "memos/ID", "memos/ID/photo", "https://a.invalid/show?memo=ID&full=1", "see [a](/memos/ID).", "memo:ID", "ID,9",
  ])
  @available(iOS 17, macOS 14, *) func aTextThatNamesARowGetsTheServersID(link: String) async throws {
    let app = try MemoApp()
    let (library, memos) = await app.open()
    let id = try memos.create(Memo(text: "a"))
    try memos.create(Memo(text: "b", tag: link.replacing("ID", with: id)))
    await library.flush()
    #expect(app.memos.last?.tag == link.replacing("ID", with: "1"))
  }

  @Test(arguments: ["tomorrow~goodnight12", "row~goodnighteveryone"])
  @available(iOS 17, macOS 14, *) func aTextThatOnlyResemblesARowsIDStaysText(text: String) async throws {
    let app = try MemoApp()
    let (library, memos) = await app.open()
    try memos.create(Memo(text: text))
    await library.flush()
    #expect(app.texts == [text])
  }

  @Test @available(iOS 17, macOS 14, *) func aDictionarysNewKeyGetsTheServersID() async throws {
    struct Bill: Codable { var shares: [String: Int] }
    let app = try MemoApp(["Ann"])
    let stored = app.stubs.collection(at: "/bills", [Bill(shares: ["9": 1])])
    let (library, people) = await app.open()
    let bills = library.records(of: Bill.self, at: "bills")
    await bills.refresh()
    let (ann, bob) = try (people.id("Ann"), people.create(Memo(text: "Bob")))
    try bills.update(bills.rows.at(0).id) { ($0.shares[ann], $0.shares[bob]) = (10, 20) }
    await library.flush()
    #expect(try stored.records(as: Bill.self).map(\.shares) == [["9": 1, "1": 10, "2": 20]])
    try bills.update(bills.rows.at(0).id) { $0.shares = [ann: 10, bob: 15] }
    await library.flush()
    try bills.update(bills.rows.at(0).id) { $0.shares[ann] = 25 }
    await library.flush()
    #expect(bills.rows.map(\.value.shares) == [["1": 25, "2": 15]] && library.changes.isEmpty)
  }
}
