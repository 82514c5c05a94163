import TestSupport
import Testing

@testable import BreedFeatures
@testable import HTTPStubs

/// Swift writes a UUID in upper case. A server gives it in lower case, or else as it was sent.
@MainActor @Suite(.timeLimit(.minutes(2))) struct RecordUUIDTests {
  struct Doc: Codable {
    var id: UUID
    var folder: UUID
    var text: String
  }

  nonisolated static let ids = ["a", "b", "c"].map { "\($0)1111111-2222-4333-8444-55555555555f" }

  let app: MemoApp

  init() throws { app = try MemoApp() }

  @available(iOS 17, macOS 14, *)
  private func open(id: String = ids[0]) async -> (BreedLibrary, BreedLibrary.Records<Doc>) {
    app.setNetwork { request, _ in
      let doc = "{'id': '\(id)', 'folder': '\(Self.ids[1])', 'text': 'January'}"
      guard request.method == "GET" else { return .status(request.method == "DELETE" ? 204 : 400) }
      return .quoted(request.url.path == "/memos" ? "[\(doc)]" : request.url.path.hasSuffix("s") ? "[{'id': 1}]" : doc)
    }
    let library = app.launch()
    let docs = library.records(of: Doc.self, at: "memos", query: ["folder": Self.ids[1].uppercased()])
    await docs.refresh()
    return (library, docs)
  }

  @Test @available(iOS 17, macOS 14, *) func aCopyIsCreatedWithoutItsOriginalsID() async throws {
    let (library, docs) = await open()
    try docs.create(docs.rows.at(0).value)
    await library.flush()
    #expect(app.writes == ["POST /memos {'folder':'\(Self.ids[1].uppercased())','text':'January'}"])
  }

  @Test @available(iOS 17, macOS 14, *) func aRowMovesBetweenFilters() async throws {
    let (library, docs) = await open()
    let folder = try #require(UUID(uuidString: Self.ids[2]))
    let others = [Self.ids[2], "\(folder)"].map { library.records(of: Doc.self, at: "memos", query: ["folder": $0]) }
    try docs.update(docs.rows.at(0).id) { $0.folder = folder }
    #expect(docs.rows.isEmpty && others.map(\.rows.count) == [1, 1])
  }

  @Test(arguments: [ids[0], ids[0].uppercased()], [true, false])
  @available(iOS 17, macOS 14, *) func oneRecordIsTheListsRow(id: String, isRead: Bool) async throws {
    let (library, docs) = await open(id: id)
    let row = try docs.rows.at(0)
    let doc = library.record(of: Doc.self, at: "memos/\(row.value.id)")
    if isRead { await doc.refresh() }
    try doc.update { $0.text = "February" }
    #expect(doc.row?.id == row.id && docs.row(RecordReference(row.value.id.uuidString))?.value.text == "February")
    try docs.delete(row.id)
    await app.settle(library)
    #expect(app.writes.last == "DELETE /memos/\(id)" && library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aDeleteEmptiesTheListsBelowItsRecord() async throws {
    let (library, docs) = await open()
    let row = try docs.rows.at(0)
    let lists = [
      library.records(of: JSON.self, at: "memos/\(row.value.id)/notes"),
      library.records(of: JSON.self, at: "notes", query: ["memo": "\(row.value.id)"]),
    ]
    for list in lists { await list.refresh() }
    #expect(lists.map(\.rows.count) == [1, 1])
    try docs.delete(row.id)
    await library.flush()
    #expect(lists.map(\.rows.count) == [0, 0])
  }

  @Test @available(iOS 17, macOS 14, *) func aCreateThatEchoesItsIDIsTheRecordThatIsReadLater() async throws {
    app.setNetwork { request, _ in
      guard request.method != "POST" else { return .json(request.text, status: 201) }
      let doc = "{'id': '\(Self.ids[0])', 'folder': '\(Self.ids[1])', 'text': 'January'}"
      return .quoted(request.url.path == "/memos" ? "[]" : doc)
    }
    let library = app.launch()
    let docs = library.records(of: Doc.self, at: "memos")
    let ids = try Self.ids.map { try #require(UUID(uuidString: $0)) }
    let row = try docs.create(Doc(id: ids[0], folder: ids[1], text: "January"))
    await library.flush()
    try docs.update(row) { $0.text = "Ignored" }
    await app.settle(library)
    #expect(docs.reasons == [.notSaved] && docs.rows.map(\.id) == [row])
  }

  @Test @available(iOS 17, macOS 14, *) func aWaitingChildFollowsANewSlugBelowAUUID() async throws {
    struct Page: Codable { var slug: String }
    app.setNetwork { request, _ in
      guard request.method == "GET" else { return .quoted("{'id': 1, 'slug': 'new', 'text': 'a'}") }
      return .quoted(request.url.path.hasSuffix("pages") ? "[{'slug': 'old'}]" : "[]")
    }
    let (library, folder) = (app.launch(), Self.ids[1].uppercased())
    let pages = library.records(of: Page.self, at: "folders/\(folder)/pages", idKey: "slug")
    await pages.refresh()
    let id = try pages.rows.at(0).id
    try pages.update(id) { $0.slug = "new" }
    try library.records(of: Memo.self, at: "folders/\(folder)/pages/\(id)/notes").create(Memo(text: "a"))
    await library.flush()
    #expect(app.writes.last == "POST /folders/\(folder)/pages/new/notes {'text':'a'}")
  }
}
