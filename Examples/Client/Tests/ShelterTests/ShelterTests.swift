import BreedFeatures
import BreedFixtures
import Testing

@testable import Shelter

/// The app of docs/records-app.md, used as its views use it.
@MainActor @Suite(.timeLimit(.minutes(2))) struct ShelterTests {
  struct StoredNote: Decodable, Equatable {
    let cat: Int
    let text: String
  }

  let stubs = Stubs()
  let cats: Stubs.RecordCollection
  let notes: Stubs.RecordCollection
  let library: BreedLibrary
  let jpeg = Data([0xFF, 0xD8, 0xFF, 0xE0, 1, 2, 3, 0xFF, 0xD9])

  init() async {
    cats = stubs.collection(at: "/api/cats", [Cat(name: "Kit"), Cat(name: "Luna")], pageSize: 1)
    cats.validate { $0["name"] == "" ? ["name": ["Cannot be blank."]] : [:] }
    notes = stubs.collection(at: "/api/notes")
    library = .shelter(in: .test(stubs: stubs), at: URL(string: "https://shelter.invalid/api/"))
    await library.cats.refresh()
  }

  private var storedNames: [String] { get throws { try cats.records(as: Cat.self).map(\.name) } }

  /// Opens the form of a cat, or of a new one, types a name and saves. Returns the row's id.
  @discardableResult
  private func save(_ name: String, of id: String? = nil) throws -> String {
    let editor = try id.map(editor) ?? CatEditor(in: library)
    editor.draft.name = name
    try editor.save()
    return try #require(id ?? library.cats.rows.last?.id)
  }

  private func editor(of id: String) throws -> CatEditor {
    let row = try #require(library.cat(id).row)
    return CatEditor(row, in: library)
  }

  @Test func aCatWithANoteAndAPhotoIsMadeOfflineAndSentLater() async throws {
    let outage = stubs.on(.any).reply(.error(.notConnectedToInternet))
    let tom = try save("Tom")
    try library.notes(about: tom).create(Note(cat: RecordReference(tom), text: "Shy"))
    try library.cat(tom).update { $0.photo = RecordFile(jpeg, named: "cat.jpg") }
    await library.flush()
    #expect(library.cats.rows.map(\.value.name) == ["Kit", "Luna", "Tom"])
    #expect(library.notes(about: tom).rows.map(\.value.text) == ["Shy"])
    #expect(try await photo(of: tom) == jpeg)

    outage.remove()
    await library.flush()
    #expect(library.changes.isEmpty)
    #expect(try notes.records(as: StoredNote.self) == [StoredNote(cat: 3, text: "Shy")])
    #expect(library.notes(about: tom).rows.map(\.value.cat) == [RecordReference(tom)])
    let link = try #require(try cats.records(as: Cat.self).last?.photo?.url)
    #expect(try await stubs.session.data(from: link).0 == jpeg)
    #expect(try await photo(of: tom) == jpeg)
  }

  private func photo(of id: String) async throws -> Data? {
    let photo = library.photo(of: try #require(library.cat(id).row?.value.photo))
    await photo.load()
    return photo.data
  }

  @Test func aRefusedCatShowsItsFieldErrorAndItsNoteWaitsForTheCorrection() async throws {
    let id = try save("")
    try library.notes(about: id).create(Note(cat: RecordReference(id), text: "Shy"))
    await library.flush()
    #expect(try editor(of: id).messages(for: "name") == ["Cannot be blank."])
    #expect(library.changes.map { $0.error != nil } == [true, false])

    try save("Tom", of: id)
    await library.flush()
    #expect(try storedNames == ["Kit", "Luna", "Tom"])
    #expect(try notes.records(as: StoredNote.self) == [StoredNote(cat: 3, text: "Shy")])
  }

  @Test(arguments: [(nil, "Kitty"), ("Kat", "Kat"), ("Kip", "Kip")] as [(String?, String)])
  func aConflictShowsBothNamesAndThePersonChooses(kept: String?, stored: String) async throws {
    let id = try #require(library.cats.row(serverID: "1")).id
    try save("Kat", of: id)
    cats.update(id: 1, ["name": "Kitty"])
    await library.cats.refresh()
    await library.flush()

    let editor = try editor(of: id)
    #expect(editor.draft.name == "Kat" && editor.theirs?.name == "Kitty")
    if let kept { editor.draft.name = kept }
    try kept == nil ? editor.useTheirs() : editor.keepMine()
    await library.flush()
    #expect(try storedNames == [stored, "Luna"])
    #expect(library.cats.row(id)?.value.name == stored && library.changes.isEmpty)
  }

  @Test func anOpenFormKeepsAnotherDevicesEditOfAnotherField() async throws {
    let editor = try editor(of: "1")
    cats.update(id: 1, ["isIndoor": false])
    await library.cats.refresh()
    editor.draft.name = "Kat"
    try editor.save()
    await library.flush()
    let kit = try #require(try cats.records(as: Cat.self).first)
    #expect(kit.name == "Kat" && !kit.isIndoor)
  }

  @Test func aDeepLinkOpensOfflineFromTheList() async {
    stubs.on(.any).reply(.error(.notConnectedToInternet))
    await library.cat("2").refresh()
    #expect(library.cat("2").row?.value.name == "Luna")
    #expect(library.cat("2").error?.reason == .offline)
  }

  @Test func aLostReplyMakesNoSecondCat() async throws {
    cats.loseNextReply()
    try save("Tom")
    await library.flush()
    #expect(try storedNames == ["Kit", "Luna", "Tom"])
    #expect(library.cats.rows.map(\.serverID) == ["1", "2", "3"])
  }
}
