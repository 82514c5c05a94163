import TestSupport
import Testing

@testable import BreedFeatures

/// What the engine concludes from a server that lags, reuses ids or drops a field. The model test draws such cases at
/// random, and each test here holds one of them.
@MainActor @Suite(.timeLimit(.minutes(2))) struct RecordDoubtTests {
  struct Memo: Codable, Equatable {
    var title: String
    var text: String = "-"
    var color: String?
  }

  /// An app whose server answers only what a test tells it to.
  @available(iOS 17, macOS 14, *) @MainActor final class App {
    let (stubs, clock) = (Stubs(), ManualClock())
    private let folder: Folder
    private(set) lazy var library: BreedLibrary = launch()

    init(listing records: String...) async throws {
      folder = try Folder()
      list(records)
      await memos.refresh()
    }

    var memos: BreedLibrary.Records<Memo> { library.records(of: Memo.self, at: "memos") }
    var writes: [String] { stubs.requests.filter { $0.method != "GET" }.map { "\($0.method) \($0.url.path)" } }

    func list(_ records: [String], age: Int = 0) {
      stubs.on(.get("/memos")).reply(.json("[\(records.joined(separator: ","))]").headers(["Age": "\(age)"]))
    }

    func flush(after seconds: Int...) async {
      for seconds in seconds {
        clock.advance(by: .seconds(seconds))
        await library.flush()
      }
    }

    func signOutAndIn() async throws {
      try await library.repository.signOut()
      library = launch()
    }

    private func launch() -> BreedLibrary {
      let world = World.test(stubs: stubs, clock: clock, cache: .directory(folder.url))
      return BreedLibrary(BreedRepository(world: world, feed: .standard.scoped(to: "ada"), options: .init(retry: .off)))
    }
  }

  nonisolated static func memo(_ id: Int, _ title: String, text: String = "-") -> String {
    #"{"id": \#(id), "title": "\#(title)", "text": "\#(text)", "color": null}"#
  }

  let first = memo(1, "a")
  let second = memo(2, "b")
  let lost = Stubs.Reply.error(.networkConnectionLost)

  // MARK: Updates, deletes and reads

  @Test @available(iOS 17, macOS 14, *) func aReadThatLagsBehindAnUpdateIsRecognisedAfterASignOut() async throws {
    let app = try await App(listing: first)
    try app.memos.update(app.memos.rows.at(0).id) { $0.title = "new" }
    try await app.signOutAndIn()
    app.stubs.on(.get("/memos/1")).reply(.json(first))
    app.stubs.on(.patch("/memos/1")).reply(.json(Self.memo(1, "new")))
    await app.flush(after: 0)
    #expect(app.memos.rows.map(\.value.title) == ["new"] && app.library.changes.isEmpty)
    await app.memos.refresh()
    #expect(app.memos.rows.map(\.value.title) == ["new"])
  }

  @Test @available(iOS 17, macOS 14, *) func anEditThatAListShowsWhileTheRecordIsReadIsAConflict() async throws {
    let app = try await App(listing: first)
    try app.memos.update(app.memos.rows.at(0).id) { $0.title = "mine" }
    app.list([Self.memo(1, "theirs")])
    let overtaken = Stubs.Reply.computed { [first] _ in
      await app.memos.refresh()
      return .json(first)
    }
    app.stubs.on(.get("/memos/1")).reply(overtaken, .json(Self.memo(1, "theirs")))
    await app.flush(after: 61)
    #expect(app.memos.rows.first?.error?.reason == .conflict && app.writes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aReadThatLagsDoesNotUndoWhatTheReplyShowsAsSaved() async throws {
    let app = try await App(listing: first)
    try app.memos.update(app.memos.rows.at(0).id) { ($0.title, $0.color) = ("new", "red") }
    app.stubs.on(.get("/memos/1")).reply(.json(first))
    app.stubs.on(.patch("/memos/1")).reply(.json(Self.memo(1, "new")))
    await app.flush(after: 0)
    let change = try app.library.changes.at(0)
    #expect(change.error?.reason == .notSaved && change.json == #"{"color":"red"}"#)
    try app.library.discard(change)
    #expect(app.memos.rows.map(\.value) == [Memo(title: "new")])
  }

  @Test @available(iOS 17, macOS 14, *) func anUpdateOfAMissingRecordIsNotSentWhileACreateMayHaveItsID() async throws {
    let app = try await App(listing: first, second)
    let row = try app.memos.rows.at(1).id
    app.list([first])
    app.stubs.on(.path("/memos/2")).reply(.status(404))
    app.stubs.on(.post("/memos")).reply(.error(.timedOut))
    try app.memos.update(row) { $0.title = "edited" }
    try app.memos.create(Memo(title: "new"))
    await app.flush(after: 61)
    try app.memos.retry(row)
    await app.flush(after: 1)
    #expect(app.writes == ["PATCH /memos/2", "POST /memos"] && app.memos.row(row)?.error?.reason == .notFound)
  }

  @Test @available(iOS 17, macOS 14, *) func aDeleteDoesNotSendTheConflictThatItDrops() async throws {
    let app = try await App(listing: first, second)
    let (row, other) = try (app.memos.rows.at(0).id, app.memos.rows.at(1).id)
    app.stubs.on(.any).reply(.status(204))
    app.stubs.on(.get("/memos/1")).reply(.json(Self.memo(1, "theirs")))
    try app.memos.update(row) { $0.title = "mine" }
    try app.memos.delete(other)
    try app.memos.update(row) { $0.text = "more" }
    await app.flush(after: 61)
    try app.memos.create(Memo(title: "new"))
    try app.memos.delete(row)
    #expect(app.library.changes.compactMap(\.json).allSatisfy { !$0.contains("mine") })
  }

  @Test @available(iOS 17, macOS 14, *) func aLostDeleteIsRepeatedWhileTheReadsLagBehindTheCreate() async throws {
    let app = try await App(listing: first)
    app.stubs.on(.post("/memos")).reply(.json(second, status: 201))
    app.stubs.on(.get("/memos/2")).reply(.status(404))
    app.stubs.on(.delete("/memos/2")).reply(lost, .status(204))
    let row = try app.memos.create(Memo(title: "b"))
    await app.flush(after: 0)
    try app.memos.delete(row)
    await app.flush(after: 0, 1)
    #expect(app.writes == ["POST /memos", "DELETE /memos/2", "DELETE /memos/2"] && app.library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func anEarlierReadDoesNotReplaceARecordThatALaterOneHasBrought() async throws {
    let app = try await App()
    let filtered = app.library.records(of: Memo.self, at: "memos", query: ["text": "-"])
    let overtaken = Stubs.Reply.computed { [first] _ in
      await filtered.refresh()
      return .json("[\(first)]")
    }
    app.stubs.on(.get("/memos")).reply(overtaken, .json("[\(Self.memo(1, "later"))]"))
    await app.memos.refresh()
    #expect((filtered.rows + app.memos.rows).map(\.value.title) == ["later", "later"])
  }

  // MARK: Creates

  @Test @available(iOS 17, macOS 14, *) func aLostCreateIsFoundOnANewPageIfTheListWasShorterThanOne() async throws {
    let app = try await App(listing: first)
    app.stubs.on(.post("/memos")).reply(lost)
    let pages = [nil: "\(first), \(second)", "1": "\(first), \(second)", "2": Self.memo(3, "new")]
    app.stubs.on(.get("/memos")).reply { .json("[\(pages[$0.query["page"]] ?? "")]") }
    let row = try app.memos.create(Memo(title: "new"))
    await app.flush(after: 0)
    #expect(app.memos.row(row)?.serverID == "3")
  }

  @Test @available(iOS 17, macOS 14, *) func aCachedListProvesAbsenceOnlyIfItWasMadeAfterTheWait() async throws {
    let app = try await App(listing: first)
    app.stubs.on(.post("/memos")).reply(.error(.timedOut))
    app.list([first], age: 45)
    try app.memos.create(Memo(title: "new"))
    await app.flush(after: 0, 61)
    #expect(app.writes.count == 1 && app.library.status.failedCount == 0)
    await app.flush(after: 45)
    #expect(app.writes.count == 2)
  }

  @Test @available(iOS 17, macOS 14, *) func aLateCreateIsFoundBesideAnotherDevicesRecordWithNoError() async throws {
    let app = try await App(listing: first)
    app.stubs.on(.post("/memos")).reply(.error(.timedOut))
    app.list([first, second])
    let row = try app.memos.create(Memo(title: "new"))
    await app.flush(after: 0)
    #expect(app.library.status.failedCount == 0)
    app.list([first, second, Self.memo(3, "new")])
    await app.flush(after: 61)
    #expect(app.memos.row(row)?.serverID == "3" && app.writes.count == 1)
  }

  enum OldRecord: CaseIterable {
    case hasLeftTheList, hasFailedUpdate
  }

  @Test(arguments: OldRecord.allCases) @available(iOS 17, macOS 14, *)
  func aLostCreateIsFoundUnderAReusedID(old: OldRecord) async throws {
    let app = try await App(listing: first, second)
    if old == .hasLeftTheList {
      app.list([first])
      await app.memos.refresh()
    } else {
      app.stubs.on(.patch("/memos/2")).reply(.status(404))
      try app.memos.update(app.memos.rows.at(1).id) { $0.text = "edited" }
    }
    app.stubs.on(.post("/memos")).reply(lost)
    app.list([first, Self.memo(2, "new")])
    let row = try app.memos.create(Memo(title: "new"))
    await app.flush(after: 0, 61)
    #expect(app.memos.row(row)?.serverID == "2" && app.writes.count { $0 == "POST /memos" } == 1)
  }

  @Test @available(iOS 17, macOS 14, *) func aCreateIsNotRepeatedWhenAnOldIDHasComeToLookLikeIt() async throws {
    let app = try await App(listing: first, second)
    app.stubs.on(.post("/memos")).reply(lost)
    app.list([first, Self.memo(2, "new", text: "edited elsewhere")])
    let row = try app.memos.create(Memo(title: "new", text: "typed"))
    await app.flush(after: 0, 61)
    #expect(app.memos.row(row)?.error?.reason == .unconfirmed && app.writes.count == 1)
  }

  @Test(arguments: [true, false]) @available(iOS 17, macOS 14, *)
  func aRecordThatLacksAFieldIsTheNewOneOnlyAfterASuccess(hasSucceeded: Bool) async throws {
    let app = try await App(listing: first)
    app.stubs.on(.post("/memos")).reply(hasSucceeded ? .json(#"{"message": "Saved"}"#) : lost)
    app.stubs.on(.path("/memos/2")).reply(.json(Self.memo(2, "new")))
    app.list([first, Self.memo(2, "new")])
    let row = try app.memos.create(Memo(title: "new", color: "red"))
    await app.flush(after: 0, 61)
    #expect(app.memos.row(row)?.error?.reason == (hasSucceeded ? .notSaved : .unconfirmed))
  }

  @Test @available(iOS 17, macOS 14, *) func aLostCreateThatHasLeftItsListIsFoundWhereItWasPosted() async throws {
    let app = try await App()
    let server = app.stubs.collection(at: "/memos", [Memo(title: "a")])
    let red = app.library.records(of: Memo.self, at: "memos", query: ["color": "red"])
    try red.update(red.create(Memo(title: "new", color: "red"))) { $0.color = "blue" }
    server.loseNextReply()
    await app.flush(after: 0, 61)
    #expect(try server.records(as: Memo.self).map(\.title) == ["a", "new"] && app.library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aReadThatLagsWithANullIsRecognisedAfterACreateWithNoRecord() async throws {
    let app = try await App(listing: first)
    app.stubs.on(.post("/memos")).reply(.json(#"{"id": 2}"#, status: 201))
    app.stubs.on(.path("/memos/2")).reply(.status(404))
    app.stubs.on(.patch("/memos/2")).reply(.status(204))
    let id = try app.memos.create(Memo(title: "b"))
    await app.flush(after: 0)
    try app.memos.update(id) { $0.color = "red" }
    await app.flush(after: 0)
    app.list([first, second])
    await app.memos.refresh()
    #expect(app.memos.row(id)?.value.color == "red" && app.library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func anUndoIsSentAfterAnUpdateThatArrivedUnseen() async throws {
    var conventions = BreedRepository.Conventions()
    (conventions.conflicts, conventions.updates) = (.overwrite, .allFields)
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open(conventions)
    try memos.rename("a", to: "b")
    app.answerNextWrite(with: .status(500), hasEffect: true)
    await library.flush()
    try memos.rename("b", to: "a")
    app.wait(61)
    await app.settle(library)
    #expect(app.texts == ["a"] && library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func anUndoOfAnUpdateThatNeverArrivedKeepsWhatTheListLeavesOut() async throws {
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open()
    app.server.update(id: 1, ["tag": "not in the list"])
    try memos.update(memos.id("a")) { $0.tag = "bad" }
    for status in [502, 422] {
      app.setNetwork { request, _ in
        request.method != "GET"
          ? .status(status) : request.url.path == "/memos" ? .quoted("[{'id': 1, 'text': 'a'}]") : nil
      }
      await library.flush()
    }
    app.setNetwork()
    try memos.update(memos.id("a")) { $0.tag = nil }
    await app.settle(library)
    #expect(app.memos.map(\.tag) == ["not in the list"] && library.changes.isEmpty)
  }
}
