import TestSupport
import Testing

@testable import BreedFeatures
@testable import HTTPStubs

/// Servers that leave out a key with no value, or that give a field under another key than they take it.
@MainActor @Suite(.timeLimit(.minutes(2))) struct RecordKeyTests {
  struct Trip: Codable {
    struct Item: Codable { var id: String, note: String? }
    var items: [Item]?
    var tag: String?
    var text: String?
  }

  struct Tagged: Codable {
    var tags: [String]

    init(from decoder: any Decoder) throws {
      tags = try decoder.container(keyedBy: CodingKeys.self).decodeIfPresent([String].self, forKey: .tags) ?? []
    }
  }

  /// It reads `project` and writes `project_id`.
  struct Job: Codable {
    enum Other: CodingKey { case project }
    var text: String
    var projectID: Int

    init(from decoder: any Decoder) throws {
      let own = try decoder.container(keyedBy: CodingKeys.self)
      text = try own.decode(String.self, forKey: .text)
      projectID =
        try own.decodeIfPresent(Int.self, forKey: .projectID)
        ?? decoder.container(keyedBy: Other.self).decode(Int.self, forKey: .project)
    }
  }

  private let app: MemoApp
  private let first = Locked("")

  init() throws { app = try MemoApp() }

  /// Serves a first record with these fields, which no write changes, beside a second that has every key.
  @available(iOS 17, macOS 14, *)
  private func open<Record: Codable>(
    _ type: Record.Type, _ fields: String, updates: BreedRepository.Conventions.Updates = .changedFields
  ) async -> (BreedLibrary, BreedLibrary.Records<Record>) {
    first.withLock { $0 = fields }
    app.setNetwork { [first] request, _ in
      let json = "{'id': 1, \(first.value)}"
      let second = "{'id': 2, 'text': 'b', 'tag': 'x', 'tags': ['x'], 'project': 1}"
      return .quoted(request.url.path == "/memos" ? "[\(json), \(second)]" : json)
    }
    var conventions = BreedRepository.Conventions()
    conventions.updates = updates
    let library = app.launch(conventions)
    let list = library.records(of: type, at: "memos")
    await list.refresh()
    return (library, list)
  }

  private func editElsewhere(_ fields: String) {
    first.withLock { $0 = fields }
    app.wait(61)
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func aKeyAddedToAnotherElementIsAConflict(isLost: Bool) async throws {
    let (library, trips) = await open(Trip.self, "'items': [{'id': 'a'}, {'id': 'b'}]")
    try trips.update(trips.rows.at(0).id) { $0.items?[0].note = "mine" }
    if isLost {
      app.setNetwork { request, _ in
        request.method == "GET" ? .quoted("{'id': 1, 'items': [{'id': 'a'}, {'id': 'b'}]}") : .lostReply
      }
      await library.flush()
      app.setNetwork { [first] _, _ in .quoted("{'id': 1, \(first.value)}") }
    }
    editElsewhere("'items': [{'id': 'a'}, {'id': 'b', 'note': 'theirs'}]")
    await library.flush()
    #expect(trips.reasons == [.conflict, nil] && app.writes.count == (isLost ? 1 : 0))
  }

  @Test @available(iOS 17, macOS 14, *) func anIgnoredEditOfAMissingKeyIsNotSaved() async throws {
    let (library, trips) = await open(Trip.self, "'items': [{'id': 'a'}]")
    try trips.update(trips.rows.at(0).id) {
      $0.items?[0].note = "mine"
      $0.tag = "mine"
    }
    await library.flush()
    #expect(trips.reasons == [.notSaved, nil])
    #expect(try trips.rows.at(0).error?.message.contains(#""items", "tag""#) == true)
  }

  @Test @available(iOS 17, macOS 14, *) func aKeyThatHasGoneIsAConflict() async throws {
    let (library, trips) = await open(Trip.self, "'text': 'a', 'tag': 'old'")
    try trips.update(trips.rows.at(0).id) { $0.tag = "mine" }
    editElsewhere("'text': 'a'")
    await library.flush()
    #expect(trips.reasons == [.conflict, nil] && app.writes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func theTypesDefaultHasConflicts() async throws {
    let (library, list) = await open(Tagged.self, "'text': 'a'")
    try list.update(list.rows.at(0).id) { $0.tags.append("mine") }
    editElsewhere("'text': 'a', 'tags': ['theirs']")
    await library.flush()
    #expect(list.reasons == [.conflict, nil] && app.writes.isEmpty)
  }

  @Test(arguments: [(1, BreedError.Reason.notSaved), (3, .conflict)])
  @available(iOS 17, macOS 14, *) func aRelationIsComparedWithItsBareID(theirs: Int, reason: BreedError.Reason)
    async throws
  {
    let (library, jobs) = await open(Job.self, "'text': 'a', 'project': 1")
    try jobs.update(jobs.rows.at(0).id) { $0.projectID = 2 }
    editElsewhere("'text': 'a', 'project': \(theirs)")
    await library.flush()
    #expect(jobs.reasons == [reason, nil])
  }

  @Test(arguments: [BreedRepository.Conventions.Updates.put, .allFields])
  @available(iOS 17, macOS 14, *) func anUneditedRelationIsSentAsTheServerHasIt(
    updates: BreedRepository.Conventions.Updates
  ) async throws {
    let (library, jobs) = await open(Job.self, "'text': 'a', 'project': 1", updates: updates)
    try jobs.update(jobs.rows.at(0).id) { $0.text = "c" }
    editElsewhere("'text': 'a', 'project': 3")
    await library.flush()
    #expect(try app.writes.at(0).contains("'project_id':3"))
  }

  @Test @available(iOS 17, macOS 14, *) func aRefusedCreateDoesNotTakeARecordWithAnUnknownOwner() async throws {
    let (library, memos) = await app.open()
    try memos.create(Memo(text: "Room 1"))
    app.server.insert(["text": "Room 1", "booked_by": "bob"])
    app.answerNextWrite(with: .text("Already booked", status: 400))
    await library.flush()
    #expect(library.changes.map(\.error?.httpStatus) == [400])
  }

  @Test @available(iOS 17, macOS 14, *) func anEmbeddedObjectWithThePathsIDIsNotTheRecord() async throws {
    app.setNetwork { _, _ in .quoted("{'id': 3, 'text': 'bio', 'user': {'id': 7}}") }
    let profile = app.launch().record(of: Trip.self, at: "memos/7")
    await profile.refresh()
    #expect(profile.row?.value.text == "bio")
  }

  @Test @available(iOS 17, macOS 14, *) func anEmptyListIsReadAsAnEmptyDictionary() async throws {
    struct Settings: Codable { var tags: [String: String] }
    #expect(await open(Settings.self, "'tags': []").1.rows.map(\.value.tags) == [[:]])
  }

  @Test @available(iOS 17, macOS 14, *) func aFieldNamedOrderIsAFilter() async throws {
    struct Line: Codable { var text: String, order: Int }
    let library = app.launch()
    let lines = library.records(of: Line.self, at: "memos", query: ["order": "7"])
    try lines.create(Line(text: "Soup", order: 7))
    app.setNetwork { [server = app.server] request, serve in
      guard request.method == "POST" else { return request.query["order"] == nil ? nil : .json("[]") }
      _ = serve()
      server.update(id: 1, ["order": 8])
      return .lostReply
    }
    await app.settle(library)
    #expect(lines.reasons == [.unconfirmed] && app.texts == ["Soup"])
  }

  @Test @available(iOS 17, macOS 14, *) func anObjectThatAnUploadHasTurnedIntoTextsIsPutBack() async throws {
    let before = "'text': 'a', 'photo': null, 'settings': {'size': 3, 'public': false, 'blocked': []}"
    let (library, memos) = await open(Memo.self, before, updates: .put)
    try memos.update(memos.rows.at(0).id) { $0.photo = RecordFile(Data([1]), named: "p.jpg") }
    app.setNetwork { [first] request, _ in
      if request.isUpload {
        first.withLock { $0 = "'text': 'a', 'photo': '/p.jpg', 'settings': {'size': '3', 'public': '0'}" }
      }
      return .quoted("{'id': 1, \(first.value)}")
    }
    await library.flush()
    #expect(try app.writes.at(1).contains("'settings':{'blocked':[],'public':false,'size':3}"))
  }
}
