import TestSupport
import Testing

@testable import BreedFeatures
@testable import BreedStore

/// The store of a person's own data: where it is, whose it is, and what it opens.
@MainActor @Suite(.timeLimit(.minutes(2))) struct UserStoreTests {
  private struct Note: Codable, Equatable {
    var text: String
  }

  let folder: Folder
  let stubs = Stubs()

  init() throws {
    folder = try Folder()
    stubs.on(.any).reply(.error(.notConnectedToInternet))
  }

  @available(iOS 17, macOS 14, *) private func launch(_ scope: String = "ada") -> BreedLibrary {
    var world = World.test(stubs: stubs)
    world.userData = .directory(folder.url)
    return BreedLibrary(BreedRepository(world: world, feed: .standard.scoped(to: scope)))
  }

  private func frozen(_ name: String) throws -> String {
    try Data(contentsOf: packageRoot.appendingPathComponent("Tests/BreedFeaturesTests/Formats/\(name)")).text
  }

  private func tables(in database: Database) throws -> [String?] {
    try database.rows("SELECT sql FROM sqlite_master ORDER BY name") { $0.text(0) }
  }

  private var adasFile: URL {
    folder["account-\(Account(origin: URLSet.test.standard.origin, scope: "ada").id).sqlite"]
  }

  @Test @available(iOS 17, macOS 14, *) func eachAccountKeepsItsOwnThroughASignOutUntilItIsRemoved() async throws {
    func contents(_ library: BreedLibrary) throws -> [Int] {
      [
        library.favoriteBreeds.count, try library.outbox(of: Int.self, named: "votes") { _ in }.pending.count,
        library.records(of: Note.self, at: "notes").rows.count, library.status.pendingCount,
      ]
    }
    let ada = launch()
    let additions: [() throws -> Void] = [
      { try ada.favorites.toggle(Breed(name: "\(UUID())")) },
      { try ada.outbox(of: Int.self, named: "votes") { _ in }.add(1) },
      { try ada.records(of: Note.self, at: "notes").create(Note(text: "a")) },
    ]
    for add in additions { try add() }
    try await ada.repository.cache.removeAll()
    try await launch().repository.signOut()
    for add in additions { #expect(#expect(throws: BreedError.self) { try add() }?.reason == .signedOut) }
    #expect(try [contents(launch("bob")), contents(launch())] == [[0, 0, 0, 0], [1, 1, 1, 2]])
    let back = launch()
    try back.removeUserData()
    #expect(try [contents(back), contents(launch())] == [[0, 0, 0, 0], [0, 0, 0, 0]])
  }

  @Test @available(iOS 17, macOS 14, *) func withNoScopeASignOutWaitsForUnsentChanges() async throws {
    let library = launch("")
    try library.outbox(of: Int.self, file: folder["outbox"]) { _ in }.add(1)
    let error = await #expect(throws: BreedError.self) { try await library.repository.signOut() }
    #expect(error?.message.contains("removeUserData()") == true && library.repository.isOpen)
    try library.removeUserData()
    try await library.repository.signOut()
  }

  @Test @available(iOS 17, macOS 14, *) func aWorldWithNoPlaceRefusesAndSaysSo() {
    let library = BreedLibrary(BreedRepository(world: World(session: stubs.session, urls: .test)))
    let errors = [
      #expect(throws: BreedError.self) { try library.favorites.toggle(.sample) },
      #expect(throws: BreedError.self) { try library.outbox(of: Int.self, named: "a") { _ in } },
      #expect(throws: BreedError.self) { try library.records(of: Note.self, at: "notes").create(Note(text: "a")) },
    ]
    #expect(errors.allSatisfy { $0?.message.contains("userData") == true })
  }

  @Test @available(iOS 17, macOS 14, *) func aScopeNamesNoPathAndItsFileIsPrivate() throws {
    let scopes = ["../up", "/etc/x", "a/b", "A/B", "\0", ".", String(repeating: "é", count: 999)]
    for scope in scopes { try launch(scope).favorites.toggle(.sample) }
    #expect(folder.names.count { $0.hasSuffix(".sqlite") } == scopes.count)
    for name in folder.names {
      #expect(try FileManager.default.attributesOfItem(atPath: folder[name].path)[.posixPermissions] as? Int == 0o600)
    }
  }

  @Test(arguments: ["empty", "cut", "page", "text", "newer", "foreign"]) @available(iOS 17, macOS 14, *)
  func aFileThatCannotBeReadIsNamedAndNeverChanged(fault: String) async throws {
    let draft = try Database(path: adasFile.path, creates: true)
    try draft.execute(frozen("user-data-1.sql"))
    if fault == "newer" { try draft.execute("PRAGMA user_version = 3") }
    if fault == "foreign" { try draft.execute("PRAGMA application_id = 7") }
    var bytes = try Data(contentsOf: adasFile)
    if fault == "page" { bytes.resetBytes(in: bytes.count - 4096..<bytes.count) }
    bytes = ["empty": Data(), "cut": bytes.prefix(5000), "text": Data("notes".utf8)][fault] ?? bytes
    try bytes.write(to: adasFile)
    let library = launch()
    let errors = [
      library.favorites.error, #expect(throws: BreedError.self) { try library.favorites.toggle(Breed(name: "Van")) },
      #expect(throws: BreedError.self) { try library.outbox(of: Int.self, named: "a") { _ in } },
      #expect(throws: BreedError.self) { try library.removeUserData() },
      await #expect(throws: BreedError.self) { try await library.repository.signOut() },
    ]
    #expect(errors.allSatisfy { $0?.message.contains(adasFile.lastPathComponent) == true })
    #expect(try Data(contentsOf: adasFile) == bytes && folder.names.count == 1 && !library.repository.isOpen)
  }

  @Test @available(iOS 17, macOS 14, *) func theDumpOfVersion1OpensWholeAndGetsTheCurrentTables() async throws {
    let dump = try Database(path: adasFile.path, creates: true)
    try dump.execute(frozen("user-data-1.sql"))
    let library = launch()
    #expect(try tables(in: dump) == tables(in: UserSchema.create(at: nil)))
    let outbox = try library.outbox(of: String.self, named: "votes") { _ in }
    #expect(library.favoriteBreeds.map(\.name) == ["Rumpy"] && library.favorites.contains(Breed(name: "Manx")))
    #expect(outbox.pending == ["waiting"] && outbox.failed.map(\.error.httpStatus) == [400])
    let notes = library.records(of: Note.self, at: "notes")
    await notes.refresh()
    #expect(notes.rows.map(\.value.text) == ["sent", "edited", "new"])
    let count = stubs.requests.count
    stubs.on(.any).reply(.json("[]"))
    stubs.on(.method("POST")).reply(.json(#"{"id": 9}"#))
    await library.flush()
    #expect(
      stubs.requests.dropFirst(count).filter { $0.method != "GET" }.map { "\($0.method) \($0.url.path) \($0.text)" }
        == [
          #"PATCH /notes/2 {"text":"edited"}"#, #"POST /notes {"text":"new"}"#,
        ])
    #expect(stubs.requests.first?.header("Cookie") == "id=ada")
  }

  @Test @available(iOS 17, macOS 14, *) func theDumpOfVersion2OpensWholeAndHasTheCurrentTables() async throws {
    struct Entry: Codable { var text: String, parent: RecordReference?, photo: RecordFile? }
    let dump = try Database(path: adasFile.path, creates: true)
    try dump.execute(frozen("user-data-2.sql"))
    _ = try folder.write(".\(adasFile.lastPathComponent).marker", "")
    let library = launch()
    #expect(try tables(in: dump) == tables(in: UserSchema.create(at: nil)))
    #expect(library.favoriteBreeds.map(\.name) == ["Manx"])
    #expect(try library.outbox(of: String.self, named: "votes") { _ in }.pending == ["waiting"])
    let rows = library.records(of: Entry.self, at: "memos").rows
    #expect(rows.map(\.value.text) == ["kept", "was sent", "mine", "was edited", "refused", "lost", "child"])
    #expect(rows.compactMap(\.serverValue?.text) == ["theirs"])
    #expect(try rows.at(4).error?.messages(for: "text") == ["No."])

    let texts = ["kept", "was sent", "theirs", "edited", "deleted", "lost"]
    let server = stubs.collection(at: "/memos", texts.map { Memo(text: $0) })
    await library.flush()
    let sent = try server.records(as: Entry.self)
    #expect(sent.map(\.text) == ["kept", "was sent", "theirs", "was edited", "lost", "child"])
    #expect(sent.last?.parent == RecordReference("6") && stubs.requests.contains { $0.text.contains("\r\nbytes\r\n") })
    #expect(library.changes.map(\.error?.reason) == [.conflict, .unexpectedStatus])
  }

  @Test @available(iOS 17, macOS 14, *) func theFavouritesOfEarlierReleasesAreConvertedWhole() async throws {
    let birman = Breed(
      name: "Sacré de Birmanie", sourceID: "sacr", photoURL: url("https://p.invalid/sacre.jpg"), lifeSpan: "14 - 15",
      weight: .init(metric: "3 - 7"), details: ["lap": .init(1)])
    let plain = try folder.write("plain", frozen("favorites-1.json"))
    let named = try folder.write("named", frozen("favorites-1-with-names.json"))
    for _ in 0..<2 {
      #expect(try Favorites(file: plain).breeds == [birman, Breed(name: "Manx")])
      #expect(try Favorites(file: named).contains(Breed(name: "Manx")))
    }
    #expect(try Data(contentsOf: plain).starts(with: "SQLite".utf8))
    // Van was in the feed before, so it does not take the favourite's place along with its id.
    stubs.on(.any).reply(.json(#"[{"id": 1, "name": "Van"}]"#))
    let library = BreedLibrary(launch().repository, favorites: try Favorites(file: named))
    await library.refresh()
    #expect(library.favoriteBreeds.map(\.name) == ["Rumpy"])
  }

  @Test @available(iOS 17, macOS 14, *) func anOutboxOfRelease13IsConvertedWholeForTheFirstAccountThatOpensIt() throws {
    let file = try folder.write("outbox.json", frozen("outbox-1.json"))
    #expect(throws: BreedError.self) { try Favorites(file: file) }
    #expect(try launch().outbox(of: String.self, file: file) { _ in }.pending == ["heart"])
    #expect(try launch("bob").outbox(of: String.self, file: file) { _ in }.pending == [])
    let outbox = try launch().outbox(of: String.self, file: file) { _ in }
    #expect(
      outbox.failed.map { "\($0.action) \($0.error.httpStatus ?? 0) \($0.error.body?.text ?? "")" } == [
        "refused 400 NO"
      ])
    try outbox.add("again", replacing: "abc")
    #expect(outbox.pending == ["again"])
  }

  @Test @available(iOS 17, macOS 14, *) func aConvertedActionKeepsEveryDigit() throws {
    struct Action: Codable, Equatable {
      var (long, unsigned, tiny, third, money) = (
        Int64.min, UInt64.max, 1.5e-300, 1.0 / 3, Decimal(string: "0.10000000000000000001")
      )
    }
    let action = try JSONEncoder().encode(Action()).text
    let file = try folder.write(
      "outbox.json", #"{"version": 1, "actions": [{"id": "\#(UUID())", "action": \#(action)}]}"#)
    #expect(try launch().outbox(of: Action.self, file: file) { _ in }.pending == [Action()])
  }
}
