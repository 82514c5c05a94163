import TestSupport
import Testing

@testable import BreedFeatures
@testable import HTTPStubs

/// A PUT leaves out the links to files, and a server that replaces the whole record then clears them.
@MainActor @Suite(.timeLimit(.minutes(2))) struct RecordPutTests {
  struct Pet: Codable {
    var name: String
    var photo: RecordFile?
    var passport: RecordFile?
  }

  static let tom: [String: JSON] = [
    "id": .number("1"), "name": .text("Tom"), "photo": .text("/p.jpg"), "passport": .text("/p.pdf"),
    "tags": .list([.text("shy")]),
  ]

  let app: MemoApp
  let record = Locked(tom)

  init() throws { app = try MemoApp() }

  /// `put` gets the record and the body of a PUT, and returns its reply, or nil for the record.
  @available(iOS 17, macOS 14, *)
  private func open(
    conflicts: BreedRepository.Conventions.Conflicts = .ask,
    put: @escaping @Sendable (inout [String: JSON], [String: JSON]) -> Stubs.Reply?
  ) async -> (BreedLibrary, BreedLibrary.Records<Pet>) {
    app.setNetwork { [record] request, _ in
      guard !request.isUpload else { return .status(413) }
      let body = (try? JSON(parsing: Data(request.text.utf8)))?.object
      if let body, let reply = record.withLock({ put(&$0, body) }) { return reply }
      return .data((request.url.path == "/memos" ? JSON.list([.object(record.value)]) : .object(record.value)).data)
    }
    var conventions = BreedRepository.Conventions()
    (conventions.updates, conventions.conflicts) = (.put, conflicts)
    let library = app.launch(conventions)
    let pets = library.records(of: Pet.self, at: "memos")
    await pets.refresh()
    return (library, pets)
  }

  @Test(arguments: ["null", "omitted", "204", "old", "unloaded", "repair lost"], [true, false])
  @available(iOS 17, macOS 14, *) func linksThatAPutHasClearedArePutBack(reply: String, asks: Bool) async throws {
    let failsOnce = Locked(true)
    let (library, pets) = await open(conflicts: asks ? .ask : .overwrite) { record, body in
      let old = record
      if reply == "repair lost", old["photo"] == nil, failsOnce.withLock({ exchange(&$0, with: false) }) {
        return .lostReply
      }
      record =
        ["null", "old"].contains(reply) ? body.merging(["photo": .null, "passport": .null]) { own, _ in own } : body
      let given = ["old": old, "unloaded": record.merging(["tags": .list([])]) { $1 }][reply]
      return reply == "204" ? .status(204) : given.map { .data(JSON.object($0).data) }
    }
    try pets.update(pets.rows.at(0).id) { $0.name = "Max" }
    await app.settle(library)
    #expect(record.value == Self.tom.merging(["name": .text("Max")]) { $1 } && library.changes.isEmpty)
    #expect(pets.rows.map(\.value.photo?.name) == ["p.jpg"])
  }

  @Test @available(iOS 17, macOS 14, *) func aReplyFromBeforeTheWriteDoesNotHideAClearedLink() async throws {
    let (library, pets) = await open { record, body in .data(JSON.object(exchange(&record, with: body)).data) }
    try pets.update(pets.rows.at(0).id) { $0.name = "TOM" }
    await app.settle(library)
    #expect(record.value == Self.tom.merging(["name": .text("TOM")]) { $1 } && library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aLinkThatTheReplyShowsAsClearedIsPutBackAfterAFailedRead() async throws {
    let (library, pets) = await open { _, _ in nil }
    let failsRead = Locked(true)
    app.setNetwork { [record] request, _ in
      if let body = (try? JSON(parsing: Data(request.text.utf8)))?.object {
        record.withLock { $0 = body.merging(["photo": .null, "passport": .null]) { own, _ in own } }
      } else if record.value["photo"] == .null, failsRead.withLock({ exchange(&$0, with: false) }) {
        return .status(502)
      }
      return .data(JSON.object(record.value).data)
    }
    try pets.update(pets.rows.at(0).id) { $0.name = "Max" }
    await app.settle(library)
    #expect(record.value == Self.tom.merging(["name": .text("Max")]) { $1 } && library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aPutWithNoReplyIsNotRepeatedWhileItMayStillClearALink() async throws {
    let late = Locked<[String: JSON]?>(nil)
    let (library, pets) = await open { record, body in
      guard late.withLock({ exchange(&$0, with: $0 ?? body) }) != nil else { return .status(504) }
      record = body
      return nil
    }
    try pets.update(pets.rows.at(0).id) { $0.name = "Max" }
    for _ in 0..<2 {
      await library.flush()
      app.wait(15)
    }
    try record.withLock { $0 = try #require(late.value) }
    await app.settle(library)
    #expect(pets.reasons == [.unconfirmed] && app.writes.count == 1)
  }

  @Test @available(iOS 17, macOS 14, *) func aLinkIsPutBackAtOnceSoonAfterItWasSet() async throws {
    record.withLock { $0["photo"] = .null }
    let (library, pets) = await open { record, body in
      record = body.merging(["photo": .null, "passport": .null]) { own, _ in own }
      return nil
    }
    try pets.update(pets.rows.at(0).id) { $0.photo = $0.passport }
    await library.flush()
    try pets.update(pets.rows.at(0).id) { $0.name = "Max" }
    await library.flush()
    #expect(record.value == Self.tom.merging(["name": .text("Max"), "photo": .text("/p.pdf")]) { $1 })
    #expect(library.changes.isEmpty)
  }

  /// It reads `tags` and `kind`, and writes `tag_ids` and `kind_name`.
  struct Post: Codable {
    var name: String
    var tagIds: [Int]
    var kindName: String

    init(from decoder: any Decoder) throws {
      let fields = try JSON(from: decoder).object ?? [:]
      name = fields["name"]?.text ?? ""
      kindName = (fields["kind_name"] ?? fields["kind"]?.object?["name"])?.text ?? ""
      let ids = fields["tag_ids"]?.list ?? fields["tags"]?.list?.compactMap { $0.object?["tag_id"] }
      tagIds = ids?.compactMap { $0.scalarText.flatMap { Int($0) } } ?? []
    }
  }

  @Test(arguments: [true, false])
  @available(iOS 17, macOS 14, *) func aPutHasTheRelationsThatTheServerGivesUnderOtherKeys(editsThemFirst: Bool)
    async throws
  {
    let relations: @Sendable (String?, [JSON]) -> [String: JSON] = { kind, ids in
      let lines = ids.map { JSON.object(["id": .number("1" + ($0.scalarText ?? "")), "tag_id": $0]) }
      return ["kind": .object(["name": kind.map(JSON.text) ?? .null]), "tags": .list(lines)]
    }
    record.withLock { $0 = relations("old", [.number("3")]).merging(["id": .number("1"), "name": .text("a")]) { $1 } }
    let (library, _) = await open { record, body in
      record.merge(relations(body["kind_name"]?.text, body["tag_ids"]?.list ?? [])) { $1 }
      record["name"] = body["name"]
      return nil
    }
    let posts = library.records(of: Post.self, at: "memos")
    let id = try posts.rows.at(0).id
    if editsThemFirst { try posts.update(id) { ($0.kindName, $0.tagIds) = ("new", [3, 4]) } }
    // A change in between keeps the two edits from being merged.
    try posts.create(posts.rows.at(0).value)
    try posts.update(id) { $0.name = "b" }
    try library.discard(try #require(library.changes.first { $0.kind == .create }))
    await app.settle(library)
    let expected = editsThemFirst ? relations("new", [.number("3"), .number("4")]) : relations("old", [.number("3")])
    #expect(record.value == expected.merging(["id": .number("1"), "name": .text("b")]) { $1 })
    #expect(app.writes.count == (editsThemFirst ? 2 : 1) && library.changes.isEmpty)
  }

  @Test(arguments: [true, false])
  @available(iOS 17, macOS 14, *) func anOpenFormKeepsASentEditOfAListOfIDs(editsIDs: Bool) async throws {
    let tags: @Sendable ([JSON]) -> JSON = { .list($0.map { .object(["tag_id": $0]) }) }
    record.withLock { $0["tags"] = tags([.number("3")]) }
    let (library, _) = await open { record, body in
      (record["name"], record["tags"]) = (body["name"], tags(body["tag_ids"]?.list ?? []))
      return nil
    }
    let posts = library.records(of: Post.self, at: "memos")
    let row = try posts.rows.at(0)
    try posts.update(row.id) { $0.tagIds.append(5) }
    await library.flush()
    var draft = row.value
    if editsIDs { draft.tagIds.append(7) } else { draft.name = "Max" }
    #expect(((try? posts.update(row, to: draft)) == nil) == editsIDs)
    await library.flush()
    #expect(record.value["tags"] == tags([.number("3"), .number("5")]) && app.writes.count == (editsIDs ? 1 : 2))
  }

  @Test @available(iOS 17, macOS 14, *) func aTextIsRemovedFromAListThatTheServerHasRewrittenAndSorted() async throws {
    struct Book: Codable { var tags: [String] }
    let (library, _) = await open { record, body in
      let slugs = body["tags"]?.list?.compactMap { $0.text?.lowercased().replacing(" ", with: "-") } ?? []
      record["tags"] = .list(slugs.sorted().map(JSON.text))
      return nil
    }
    let books = library.records(of: Book.self, at: "memos")
    let row = try books.update(books.rows.at(0), to: Book(tags: ["Sci Fi", "Must Read"]))
    await library.flush()
    try books.update(row, to: Book(tags: ["Must Read"]))
    await library.flush()
    #expect(record.value["tags"] == .list([.text("must-read")]))
  }

  @Test @available(iOS 17, macOS 14, *) func aLinkIsPutBackAtTheRecordsNewSlug() async throws {
    record.withLock { $0["slug"] = .text("Tom") }
    app.setNetwork { [record] request, _ in
      guard request.url.path != "/memos" else { return .data(JSON.list([.object(record.value)]).data) }
      guard request.url.lastPathComponent == record.value["slug"]?.text else { return .quoted("{}", status: 404) }
      if let body = (try? JSON(parsing: Data(request.text.utf8)))?.object {
        record.withLock { $0 = body.merging(["slug": body["name"] ?? .null, "photo": body["photo"] ?? .null]) { $1 } }
      }
      return .data(JSON.object(record.value).data)
    }
    var conventions = BreedRepository.Conventions()
    conventions.updates = .put
    let library = app.launch(conventions)
    let pets = library.records(of: Pet.self, at: "memos", idKey: "slug")
    await pets.refresh()
    try pets.update(pets.rows.at(0).id) { $0.name = "Max" }
    await app.settle(library)
    #expect(record.value == Self.tom.merging(["name": .text("Max"), "slug": .text("Max")]) { $1 })
    #expect(library.changes.isEmpty && pets.rows.map(\.serverID) == ["Max"])
  }

  @Test @available(iOS 17, macOS 14, *) func removingOneFileKeepsTheOther() async throws {
    let (library, pets) = await open { record, body in
      record = body
      return nil
    }
    try pets.update(pets.rows.at(0).id) { $0.photo = nil }
    await library.flush()
    #expect(record.value == Self.tom.merging(["photo": .null]) { $1 } && library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aPutThatSetsOneLinkSendsTheOther() async throws {
    let (library, pets) = await open { record, body in
      record = body
      return nil
    }
    try pets.update(pets.rows.at(0).id) { $0.photo = $0.passport }
    await library.flush()
    #expect(record.value == Self.tom.merging(["photo": .text("/p.pdf")]) { $1 } && app.writes.count == 1)
  }

  @Test @available(iOS 17, macOS 14, *) func aSummaryWithNoLinksPutsNothingBack() async throws {
    let (library, pets) = await open { record, body in
      record["name"] = body["name"]
      return .data(JSON.object(body).data)
    }
    try pets.update(pets.rows.at(0).id) { $0.name = "Max" }
    await library.flush()
    #expect(app.writes == ["PUT /memos/1 {'id':1,'name':'Max','tags':['shy']}"] && library.changes.isEmpty)
  }

  @Test(arguments: [true, false], ["Max", "Tom"])
  @available(iOS 17, macOS 14, *) func thePersonDecidesOnALinkThatIsGoneAfterALostReply(retries: Bool, name: String)
    async throws
  {
    let isFirst = Locked(true)
    let (library, pets) = await open { record, body in
      record = body
      return isFirst.withLock { exchange(&$0, with: false) } ? .lostReply : nil
    }
    try pets.update(pets.rows.at(0).id) { $0.name = "Max" }
    await library.flush()
    record.withLock { $0["name"] = .text(name) }
    await app.settle(library)
    #expect(pets.reasons == [.unconfirmed] && app.writes.count == 1)
    try retries ? library.retry(library.changes.at(0)) : library.discard(library.changes.at(0))
    await app.settle(library)
    #expect(record.value["photo"] == (retries ? .text("/p.jpg") : nil) && library.changes.isEmpty)
    #expect(record.value["name"] == .text(retries ? "Max" : name))
  }

  @Test @available(iOS 17, macOS 14, *) func aRefusedUploadLeavesTheOldFile() async throws {
    let (library, pets) = await open { record, body in
      record = body
      return nil
    }
    try pets.update(pets.rows.at(0).id) { ($0.name, $0.photo) = ("Max", RecordFile(Data([1]), named: "new.jpg")) }
    await library.flush()
    try library.discard(library.changes.at(0))
    #expect(record.value == Self.tom.merging(["name": .text("Max")]) { $1 })
    #expect(pets.rows.map(\.value.photo?.name) == ["p.jpg"])
  }

  @Test @available(iOS 17, macOS 14, *) func linksArePutBackBeforeAConflictIsShown() async throws {
    let (library, pets) = await open { record, body in
      record = body.merging(["name": .text("Theirs")]) { $1 }
      return body["photo"] == nil ? .lostReply : nil
    }
    try pets.update(pets.rows.at(0).id) { $0.name = "Max" }
    await app.settle(library)
    try library.retry(library.changes.at(0))
    await app.settle(library)
    #expect(pets.reasons == [.conflict] && record.value == Self.tom.merging(["name": .text("Theirs")]) { $1 })
  }

  @Test @available(iOS 17, macOS 14, *) func aServerThatTakesNoLinkBackIsAnErrorThatNamesTheFile() async throws {
    let (library, pets) = await open { record, body in
      guard body["photo"] == nil else { return .status(400) }
      record = body
      return nil
    }
    try pets.update(pets.rows.at(0).id) { $0.name = "Max" }
    await app.settle(library)
    #expect(pets.reasons == [.notSaved] && library.changes.first?.error?.message.contains("photo") == true)
  }

  @Test @available(iOS 17, macOS 14, *) func aClearedLinkIsShownAndCanBeRemovedBeforeItIsPutBack() async throws {
    let isBusy = Locked(true)
    let (library, pets) = await open { record, body in
      if record["photo"] == nil, isBusy.value { return .status(503, headers: ["Retry-After": "1"]) }
      record = body
      return nil
    }
    try pets.update(pets.rows.at(0).id) { $0.name = "Max" }
    await library.flush()
    await pets.refresh()
    #expect(record.value["photo"] == nil && pets.rows.map(\.value.photo?.name) == ["p.jpg"])
    try pets.update(pets.rows.at(0).id) { $0.photo = nil }
    isBusy.withLock { $0 = false }
    await app.settle(library)
    #expect(record.value == Self.tom.merging(["name": .text("Max"), "photo": .null]) { $1 } && library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aProxysPageForTheRecordDoesNotMakeAPutOfItsSummary() async throws {
    var conventions = BreedRepository.Conventions()
    conventions.updates = .put
    let (app, isDown) = (try MemoApp(["a"]), Locked(true))
    app.server.update(id: 1, ["tag": "kept"])
    app.setNetwork { request, _ in
      guard request.url.path != "/memos" else { return .quoted("[{'id': 1, 'text': 'a'}]") }
      return isDown.withLock { exchange(&$0, with: false) } ? .text("no backend", status: 404) : nil
    }
    let (library, memos) = await app.open(conventions)
    try memos.rename("a", to: "b")
    await library.flush()
    #expect(app.writes == ["PUT /memos/1 {'id':1,'tag':'kept','text':'b'}"])
  }

  @Test @available(iOS 17, macOS 14, *) func aDeleteWaitsUntilAPutInDoubtCannotArrive() async throws {
    var conventions = BreedRepository.Conventions()
    conventions.updates = .put
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open(conventions)
    try memos.rename("a", to: "b")
    app.answerNextWrite(with: .status(504))
    await library.flush()
    try memos.delete(memos.id("b"))
    await library.flush()
    #expect(app.texts == ["b"])
    await app.settle(library)
    #expect(app.texts.isEmpty)
  }
}
