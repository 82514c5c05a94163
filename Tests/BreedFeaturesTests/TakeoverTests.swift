import TestSupport
import Testing

@testable import BreedFeatures
@testable import BreedStore

/// A person's own data follows them to a scope, to a backend's new address, and out of a backup.
@MainActor @Suite(.timeLimit(.minutes(2))) struct TakeoverTests {
  let backend: NoteBackend
  let ada = BreedFeed.standard.scoped(to: "ada")

  init() throws {
    backend = try NoteBackend("a", "b")
  }

  @available(iOS 17, macOS 14, *)
  private func launch(at base: String, from former: String? = nil, as feed: BreedFeed? = nil) -> BreedLibrary {
    backend.launch(feed ?? ada) { ($0.baseURL, $0.formerBaseURL) = (url(base), former.map(url)) }
  }

  @available(iOS 17, macOS 14, *) private func adopt(as name: String, key: String? = nil) -> BreedLibrary {
    backend.launch((key.map(BreedFeed.standard.withAPIKey) ?? .standard).scoped(to: name)) {
      $0.adoptsUnscopedData = true
    }
  }

  /// Makes an update, a delete and a create, and returns the ids of the rows that are left.
  @available(iOS 17, macOS 14, *) @discardableResult private func change(_ library: BreedLibrary) async throws
    -> [String]
  {
    let notes = await library.readNotes()
    try notes.update(notes.rows.at(0).id) { $0.text = "edited" }
    try notes.delete(notes.rows.at(1).id)
    try notes.create(Note(text: "typed"))
    return notes.rows.map(\.id)
  }

  @Test(
    arguments: [
      ("https://old.invalid/", "https://new.invalid/"), ("https://old.invalid/v1", "https://new.invalid/api/"),
      ("https://a.invalid/v1/", "https://a.invalid/v2/"), ("https://a.invalid/", "https://a.invalid/v2/"),
      ("https://a.invalid/v1/", "https://a.invalid/"),
    ], [BreedFeed.standard.scoped(to: "ada"), .standard]) @available(iOS 17, macOS 14, *)
  func aMoveKeepsChangesFavouritesAndRowIDs(bases: (old: String, new: String), feed: BreedFeed) async throws {
    let before = launch(at: bases.old, as: feed)
    let ids = try await change(before)
    try before.favorites.toggle(.sample)
    let count = backend.stubs.requests.count
    #expect(launch(at: bases.new, from: bases.old, as: feed.scoped(to: "bob")).status.pendingCount == 0)
    #expect(launch(at: bases.new, from: bases.old, as: feed).status.pendingCount == 3)
    let after = launch(at: bases.new, from: bases.old, as: feed)
    #expect(await after.readNotes().rows.map(\.id) == ids && after.favorites.breeds.count == 1)
    await backend.settle(after)
    #expect(backend.texts == ["edited", "typed"] && launch(at: bases.old, as: feed).changes.isEmpty)
    #expect(backend.stubs.requests.dropFirst(count).allSatisfy { $0.url.absoluteString.hasPrefix(bases.new + "notes") })
  }

  @Test @available(iOS 17, macOS 14, *) func aCreateInDoubtIsNotTakenForAnOldRecordAfterAMove() async throws {
    let before = launch(at: "https://old.invalid/")
    try await before.readNotes().create(Note(text: "a"))
    backend.setNetwork { _, _ in .status(502) }
    await before.flush()
    backend.setNetwork()
    let after = launch(at: "https://new.invalid/", from: "https://old.invalid/")
    await backend.settle(after)
    #expect(after.changes.map(\.error?.reason) == [.unconfirmed])
  }

  @Test @available(iOS 17, macOS 14, *) func aRepositoryThatOnlySignsInAdoptsNothing() async throws {
    try backend.launch(.standard).notes.create(Note(text: "typed"))
    let world = World.test(stubs: backend.stubs, clock: backend.clock, cache: .directory(backend.folder.url))
    var options = BreedRepository.Options()
    options.adoptsUnscopedData = true
    let guest = BreedRepository(world: world, feed: .standard.scoped(to: "guest"), options: options)
    _ = try await guest.send(.post, "notes", json: Note(text: "token"), as: Note.self)
    #expect(adopt(as: "ada").status.pendingCount == 1)
  }

  @Test(arguments: [false, true], [false, true]) @available(iOS 17, macOS 14, *)
  func aWriteThatMayHaveArrivedIsNotRepeatedAfterAMove(hasUsedNewBase: Bool, usesFile: Bool) async throws {
    let (before, file) = (launch(at: "https://old.invalid/v1/"), usesFile ? backend.folder["outbox"] : nil)
    let (notes, outbox) = (await before.readNotes(), try before.drafts(in: file))
    try notes.create(Note(text: "typed"))
    try notes.update(notes.rows.at(0).id) { $0.text = "edited" }
    try outbox.add("draft")
    backend.setNetwork { request, serve in
      if request.method == "POST" { _ = serve() }
      return .error(request.method == "POST" ? .networkConnectionLost : .notConnectedToInternet)
    }
    await before.flush()
    backend.setNetwork()
    if hasUsedNewBase { _ = await launch(at: "https://new.invalid/").readNotes() }
    let after = launch(at: "https://new.invalid/", from: "https://old.invalid/v1/")
    let moved = try after.drafts(in: file)
    await backend.settle(after)
    #expect(backend.texts == ["edited", "b", "typed", "draft"] && moved.failed.map(\.error.reason) == [.unconfirmed])
    #expect(after.changes.map(\.error?.reason) == (hasUsedNewBase ? [.unconfirmed] : []))
  }

  @Test @available(iOS 17, macOS 14, *) func aMoveHappensOnceAndCanBeReversed() throws {
    let (v1, root) = ("https://a.invalid/v1/", "https://a.invalid/")
    try launch(at: root, from: v1).records(of: Note.self, at: "v1/notes").create(Note(text: "meant for v1"))
    #expect(launch(at: root, from: v1).changes.map(\.path) == ["/v1/notes"])
    let other = "https://b.invalid/"
    let counts = [(other, root), (root, other), (other, root)].map { launch(at: $0, from: $1).status.pendingCount }
    #expect(counts == [1, 1, 1])
  }

  @Test @available(iOS 17, macOS 14, *) func aFormerFileThatIsDamagedIsReportedAndLeftAsItIs() throws {
    let name = "account-\(Account(origin: "https://old.invalid:443", scope: "ada").id).sqlite"
    let (file, events) = (try backend.folder.write(name, "damaged"), Locked<[String]>([]))
    let library = backend.launch(ada) { options in
      (options.baseURL, options.formerBaseURL) = (url("https://new.invalid/"), url("https://old.invalid/"))
      options.onEvent = { event in events.withLock { $0.append(event.message) } }
    }
    try library.notes.create(Note(text: "new"))
    #expect(try events.value.map { $0.contains(name) } == [true] && Data(contentsOf: file).text == "damaged")
  }

  @Test @available(iOS 17, macOS 14, *) func onlyTheFirstScopeThatAsksAdoptsWhatHadNone() async throws {
    struct Cat: Codable { var photo: RecordFile? }
    let (guest, pets) = (backend.launch(.standard), backend.stubs.collection(at: "/pets"))
    try await change(guest)
    try guest.records(of: Cat.self, at: "pets").create(Cat(photo: RecordFile(png(), named: "tom.png")))
    try guest.favorites.toggle(.sample)
    try guest.drafts().add("draft")
    let libraries = [backend.launch(ada), adopt(as: "ada"), adopt(as: "bob"), backend.launch(.standard)]
    #expect(libraries.dropFirst().map(\.status.pendingCount) == [5, 0, 0])
    #expect(libraries.dropFirst().map(\.favorites.breeds.count) == [1, 0, 0] && libraries[3].notes.texts == [])
    await backend.settle(libraries[1])
    #expect(try backend.texts == ["edited", "typed"] && pets.records(as: Cat.self).map(\.photo?.name) == ["tom.png"])
    try libraries[3].notes.create(Note(text: "of a later guest"))
    #expect(["ada", "eve"].allSatisfy { !adopt(as: $0).notes.texts.contains("of a later guest") })
    #expect(libraries[3].status.pendingCount == 1)
  }

  @Test @available(iOS 17, macOS 14, *) func anAdoptionThatFindsNothingLeavesALaterGuestsDataAlone() throws {
    let file = backend.folder["outbox"]
    #expect(try adopt(as: "ada").drafts(in: file).pending.isEmpty)
    let guest = backend.launch(.standard)
    try guest.notes.create(Note(text: "typed"))
    try guest.drafts(in: file).add("draft")
    for library in [adopt(as: "bob"), adopt(as: "ada")] {
      #expect(try library.notes.texts.isEmpty && library.drafts(in: file).pending.isEmpty)
    }
  }

  @Test @available(iOS 17, macOS 14, *) func whatAnotherKeyMadeIsAdoptedAsWithheld() throws {
    for key in ["key-of-ada", "key-of-bob"] {
      try backend.launch(.standard.withAPIKey(key)).notes.create(Note(text: key))
    }
    let library = adopt(as: "ada", key: "key-of-ada")
    #expect(library.notes.texts == ["key-of-ada"] && library.status.failedCount == 1)
  }

  @Test @available(iOS 17, macOS 14, *) func theFirstBaseURLGetsTheFavouritesOnceAndNoChanges() throws {
    let (before, base) = (backend.launch(ada), "https://a.invalid/")
    try before.favorites.toggle(.sample)
    try before.notes.create(Note(text: "for the feed's server"))
    #expect(launch(at: base, as: .standard.scoped(to: "bob")).favorites.breeds == [])
    let after = launch(at: base)
    #expect(after.favorites.breeds == [.sample] && after.changes.isEmpty)
    try after.removeUserData()
    #expect(launch(at: base).favorites.breeds == [] && backend.launch(ada).favorites.breeds == [.sample])
  }

  @Test @available(iOS 17, macOS 14, *) func anOutboxsOwnFileGoesOnlyToTheScopeThatHasAdoptedTheRest() throws {
    let (guest, file) = (backend.launch(.standard), backend.folder["outbox"])
    try guest.notes.create(Note(text: "typed"))
    try guest.drafts(in: file).add("draft")
    #expect(adopt(as: "ada").status.pendingCount == 1)
    #expect(try ["bob", "ada"].map { try adopt(as: $0).drafts(in: file).pending } == [[], ["draft"]])
  }

  // MARK: Backups

  private func backUp() throws -> Folder {
    let backup = try Folder()
    for name in backend.folder.names where name.hasPrefix("account-") {
      try FileManager.default.copyItem(at: backend.folder[name], to: backup[name])
    }
    return backup
  }

  @Test(arguments: [true, false]) @available(iOS 17, macOS 14, *)
  func aRestoredFileSendsOnlyWhatHasNotArrived(hasArrived: Bool) async throws {
    let phone = backend.launch(ada)
    try await change(phone)
    let backup = try backUp()
    if hasArrived { await backend.settle(phone) }
    let restored = backend.launch(ada, data: backup.url)
    await backend.settle(restored)
    #expect(backend.texts == ["edited", "typed"] && backend.writes.count == 3 && restored.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aRetryOfARestoredFailureMakesNoDuplicate() async throws {
    let phone = backend.launch(ada)
    let drafts = try phone.drafts()
    try await phone.readNotes().create(Note(text: "typed"))
    backend.answerNextWrite(with: .status(402), hasEffect: false)
    await phone.flush()
    try drafts.add("draft")
    backend.answerNextWrite(with: .status(402), hasEffect: false)
    await phone.flush()
    let backup = try backUp()
    for library in [phone, backend.launch(ada, data: backup.url)] {
      let outbox = try library === phone ? drafts : library.drafts()
      #expect(library.status.failedCount == 2)
      try library.retry(library.changes.at(0))
      try outbox.retryFailed()
      await backend.settle(library)
      #expect(library.changes.isEmpty && outbox.failed.map(\.error.reason) == (library === phone ? [] : [.unconfirmed]))
    }
    #expect(backend.texts.sorted() == ["a", "b", "draft", "typed"])
  }

  @Test @available(iOS 17, macOS 14, *) func aRestoredFileSignsNobodyInAndRepeatsNoActionBlindly() async throws {
    backend.answerNextWrite(with: .status(204, headers: ["Set-Cookie": "id=ada; Max-Age=9999"]), hasEffect: false)
    let phone = backend.launch(ada)
    try await phone.repository.send(.post, "login")
    try phone.drafts().add("draft")
    let backup = try backUp()
    let restored = backend.launch(ada, data: backup.url)
    let outbox = try restored.drafts()
    try outbox.add("later")
    await backend.settle(restored)
    #expect(backend.texts == ["a", "b", "later"] && outbox.failed.map(\.error.reason) == [.unconfirmed])
    #expect(backend.stubs.requests.allSatisfy { $0.header("Cookie") == nil })
    _ = await phone.readNotes()
    #expect(backend.stubs.requests.last?.header("Cookie") == "id=ada")
    try outbox.retryFailed()
    await restored.flush()
    #expect(backend.texts.last == "draft" && backup.names.count == 2)
  }

  @Test(arguments: [true, false]) @available(iOS 17, macOS 14, *)
  func anOutboxInAFileOfItsOwnRepeatsNoRestoredActionBlindly(hadMarker: Bool) async throws {
    let (file, backup) = (backend.folder["outbox"], try Folder())
    let original = try backend.launch(ada).drafts(in: file)
    try original.add("draft")
    if !hadMarker { try original.runner.sender.queue.store.write { try $0.execute("DELETE FROM setting") } }
    try FileManager.default.copyItem(at: file, to: backup["outbox"])
    let library = backend.launch(ada)
    let outbox = try library.drafts(in: backup["outbox"])
    try outbox.add("later")
    await backend.settle(library)
    #expect(backend.texts.dropFirst(2) == (hadMarker ? ["later"] : ["draft", "later"]))
    #expect(outbox.failed.map(\.error.reason) == (hadMarker ? [.unconfirmed] : []))
    #expect(Set(backup.names) == ["outbox", ".outbox.marker"])
  }

  @Test @available(iOS 17, macOS 14, *) func aBackupThatIsCopiedBesideALaterMarkerRepeatsNoWrite() async throws {
    let phone = backend.launch(ada)
    func outbox(of library: BreedLibrary) throws -> BreedLibrary.Outbox<String> {
      try library.outbox(of: String.self, named: "text") {
        try await library.repository.send(.put, "notes/1", json: Note(text: $0))
      }
    }
    let original = try outbox(of: phone)
    try original.add("monday")
    let backup = try backUp()
    try original.add("friday")
    await phone.flush()
    for name in backend.folder.names where name.hasPrefix(".account-") {
      try FileManager.default.copyItem(at: backend.folder[name], to: backup[name])
    }
    let library = backend.launch(ada, data: backup.url)
    let restored = try outbox(of: library)
    await backend.settle(library)
    #expect(backend.texts.first == "friday" && restored.failed.map(\.error.reason) == [.unconfirmed])
  }

  /// That is what a kill between a file's creation and its marker's leaves, and what release 2.0 left.
  @Test @available(iOS 17, macOS 14, *) func aFileThatNeverHadAMarkerWasNotRestored() async throws {
    let phone = backend.launch(ada)
    try phone.drafts().add("draft")
    try phone.repository.accountData.requireStore().write { try $0.execute("DELETE FROM setting") }
    let copy = try backUp()
    let library = backend.launch(ada, data: copy.url)
    let outbox = try library.drafts()
    await library.flush()
    #expect(backend.texts.last == "draft" && outbox.failed.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aSignOutRemovesTheJSONOfTheFormerBackend() async throws {
    let old = "https://old.invalid/"
    _ = try await launch(at: old).repository.fetch([Note].self, at: "notes")
    backend.goOffline()
    #expect(try await !launch(at: old).repository.fetch([Note].self, at: "notes").value.isEmpty)
    try await launch(at: "https://new.invalid/", from: old).repository.signOut()
    await #expect(throws: BreedError.self) { try await launch(at: old).repository.fetch([Note].self, at: "notes") }
  }
}
