import BreedFeatures
import BreedFixtures
import TestSupport
import Testing

/// The samples of docs/records.md, docs/changes.md, docs/related-records.md and docs/testing.md.
@MainActor @Suite(.timeLimit(.minutes(2))) struct RecordSamples {
  struct Note: Codable { var text: String }

  let stubs = Stubs()

  @available(iOS 17, macOS 14, *) private func launch() -> BreedLibrary {
    BreedLibrary(BreedRepository(world: .test(stubs: stubs), feed: .off))
  }

  @Test @available(iOS 17, macOS 14, *) func aNoteIsSentOnceInSpiteOfALostReply() async throws {
    let stubs = Stubs()
    let server = stubs.collection(at: "/notes", [Note(text: "Shy")])
    let library = BreedLibrary(BreedRepository(world: .test(stubs: stubs), feed: .off))
    let notes = library.records(of: Note.self, at: "notes/")
    await notes.refresh()

    let outage = stubs.on(.any).reply(.error(.notConnectedToInternet))
    let id = try notes.create(Note(text: "Bold"))
    await library.flush()
    #expect(notes.row(id)?.isPending == true)

    outage.remove()
    server.loseNextReply()
    await library.flush()
    #expect(notes.row(id)?.serverID == "2")
    #expect(try server.records(as: Note.self).map(\.text) == ["Shy", "Bold"])

    try notes.update(id) { $0.text = "Calm" }
    server.update(id: 2, ["text": "Wild"])  // another device
    await notes.refresh()
    await library.flush()
    #expect(notes.row(id)?.error?.reason == .conflict)
    #expect(notes.row(id)?.serverValue?.text == "Wild")
  }

  @Test @available(iOS 17, macOS 14, *) func aListOnDemand() async {
    stubs.collection(at: "/notes", (1...5).map { Note(text: "Note \($0)") }, pageSize: 2)
    let library = launch()

    let notes = library.records(of: Note.self, at: "notes/", loading: .onDemand)
    await notes.refresh()  // the first page
    if notes.hasMore { await notes.loadMore() }  // the second
    #expect(notes.rows.count == 4 && notes.hasMore && !notes.isComplete)
  }

  @Test @available(iOS 17, macOS 14, *) func filteredLists() async throws {
    struct Chore: Codable { var isDone: Bool }
    stubs.collection(at: "/chores", [Chore(isDone: false)])
    let library = launch()

    let open = library.records(of: Chore.self, at: "chores/", query: ["is_done": "false"])
    let done = library.records(of: Chore.self, at: "chores/", query: ["is_done": "true"])
    await open.refresh()
    try open.update(open.rows[0].id) { $0.isDone = true }  // moves to `done` at once, also offline
    #expect(open.rows.isEmpty && done.rows.count == 1)
  }

  @Test @available(iOS 17, macOS 14, *) func aForm() async throws {
    let server = stubs.collection(at: "/notes", [Note(text: "Shy")])
    let library = launch()
    let notes = library.records(of: Note.self, at: "notes/")
    await notes.refresh()
    var row = try notes.rows.at(0)

    var draft = row.value  // when the form opens; keep `row` too
    draft.text = "Bold"
    try notes.update(row, to: draft)  // when the person saves
    await library.flush()
    #expect(try server.records(as: Note.self).map(\.text) == ["Bold"])

    for text in ["Calm", "Shy"] {
      draft.text = text
      row = try notes.update(row, to: draft)
    }
    await library.flush()
    #expect(try server.records(as: Note.self).map(\.text) == ["Shy"])
  }

  @Test @available(iOS 17, macOS 14, *) func everyUnsentChange() async throws {
    stubs.collection(at: "/notes").validate { _ in ["text": ["Cannot be blank."]] }
    let library = launch()
    try library.records(of: Note.self, at: "notes/").create(Note(text: ""))
    await library.flush()
    #expect(library.status.failedCount == 1)

    for change in library.changes where change.error != nil {
      try library.discard(change)  // or library.retry(change)
    }
    #expect(library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func relatedRecords() async throws {
    let (server, jpeg) = (stubs.collection(at: "/cats"), Data([0xFF, 0xD8, 0xFF, 0xD9]))
    stubs.collection(at: "/notes")
    let library = launch()

    nonisolated struct Cat: Codable {
      var name: String
      var photo: RecordFile?
    }
    nonisolated struct Note: Codable {
      var cat: RecordReference
      var text: String
    }

    let cats = library.records(of: Cat.self, at: "cats/")
    let tom = try cats.create(Cat(name: "Tom", photo: RecordFile(jpeg, named: "tom.jpg")))
    let notes = library.records(of: Note.self, at: "notes/", query: ["cat": tom])
    try notes.create(Note(cat: RecordReference(tom), text: "Shy"))  // waits for Tom's id
    let name = cats.row(notes.rows[0].value.cat)?.value.name  // "Tom"
    await library.flush()
    #expect(name == "Tom" && notes.rows.map(\.value.cat.serverID) == ["1"])

    let cat = library.record(of: Cat.self, at: "cats/\(tom)/")  // or "cats/7/", or "me/"
    try cat.update { $0.name = "Thomas" }
    await library.flush()
    #expect(try server.records(as: Cat.self).map { [$0.name, $0.photo?.name] } == [["Thomas", "tom.jpg"]])
  }

  @Test @available(iOS 17, macOS 14, *) func conventionsOfOneList() async throws {
    struct Cat: Codable { var name: String }
    stubs.on(.get("/cats")).reply(.json("[]"))
    stubs.on(.post("/cats"), .jsonBody(#"{"cat": {"name": "Tom"}}"#)).reply(.json(#"{"id": 1, "name": "Tom"}"#))
    let library = launch()

    var conventions = BreedRepository.Conventions()
    conventions.wrapper = "cat"
    let cats = library.records(of: Cat.self, at: "cats", conventions: conventions)
    try cats.create(Cat(name: "Tom"))
    await library.flush()
    try stubs.verify()
  }
}
