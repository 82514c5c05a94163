import TestSupport
import Testing

@testable import BreedStore

@Suite(.timeLimit(.minutes(2))) struct StorageTests {
  let harness: Harness

  init() throws {
    harness = try Harness()
  }

  @Test(arguments: 1...Schema.current.migrations.count)
  func everyReleasedSchemaOpensWhole(version: Int) async throws {
    try harness.restore(version: version)
    var korat = Breed(
      name: "Korat", knownFor: "silver tips", popularity: 3, photoURL: url("https://p.invalid/k.png"),
      infoURL: url("https://i.invalid/k"), credit: "Zoë", license: .init(code: "cc4"), description: "Blue.",
      alternateNames: ["Si-Sawat", "Maeo"], origin: "Thailand", temperament: "Calm", lifeSpan: "10 - 15",
      weight: .init(metric: "3 - 5", imperial: "7 - 11"))
    if version >= 2 {
      korat.sourceID = "kora"
      korat.details = ["lap": .init(1)]
      let other = try await harness.repository().cache.usage().feeds.last
      #expect(other?.format == .init(records: "a", fields: [.name: "t"]))
      #expect([other?.isSeed, other?.needsCredentials] == [true, true])
    }
    let expected = BreedCatalog(
      breeds: [Breed(name: "Van"), korat], source: URLSet.test.standard,
      syncedAt: Date(timeIntervalSince1970: 1_767_225_600),
      changes: .init(added: 1), warnings: ["Record 3: skipped."])
    #expect(await harness.repository().state() == .loaded(expected))
    #expect(await harness.repository(.empty).state().names == [])
    #expect(try await harness.repository().photo(for: korat) == png(size: 9))
    harness.serve(.breeds("Van", "Manx"))
    #expect(try await harness.repository().sync().catalog?.changes == .init(added: 1, removed: 1))
    #expect(harness.stubs.requests.map { $0.header("If-None-Match") } == [nil])
  }

  @Test(arguments: ["nonsense", "ALTER TABLE missing ADD b", "CREATE TABLE t (a)", "UPDATE t SET missing = 1"])
  func aMistakeInAMigrationIsAnErrorThatChangesNothing(mistake: String) async throws {
    func open(_ migrations: String...) -> CacheStore {
      let schema = Schema(migrations: migrations.map { sql in { @Sendable in try $0.execute(sql) } })
      return CacheStore(
        coordinator: CacheCoordinator(CacheDatabase(directory: CacheDirectory(harness.folder.url), schema: schema))
      ) {
        Issue.record("\($0)")
      }
    }
    let (first, second) = ("CREATE TABLE t (a)", "ALTER TABLE t ADD c DEFAULT 2")
    let (old, broken, new) = (open(first), open(first, second, mistake), open(first, second))
    try await old.write { try $0.execute("INSERT INTO t VALUES (1)") }
    let bytes = try Data(contentsOf: harness.file)
    let error = await #expect(throws: BreedError.self) { try await broken.read { _ in true } }
    #expect(error?.reason == .cacheFailed)
    #expect(try Data(contentsOf: harness.file) == bytes)
    #expect(try await new.read { try $0.integer("SELECT a + c FROM t") } == 3)
  }

  @Test func aFeedOfVersion1GainsItsDetailsThoughTheServerWouldSayUnchanged() async throws {
    try harness.restore(version: 1)
    harness.serve(.breeds(#"{"name": "Van", "lap": 1}"#))
    harness.stubs.on(.header("If-None-Match")).reply(.status(304))
    #expect(try await harness.repository().sync(ifOlderThan: .seconds(900)).catalog?.breeds.first?.has(.lap) == true)
  }

  @Test func theDetailsOfVersion2KeepTheirValues() async throws {
    try harness.restore(version: 2)
    let json = #"{"a": " e\u0301", "b": 2.5, "c": [true, {"d": null}], "e": 123456789012345678901234}"#
    try harness.database().run("UPDATE breed SET details = ? WHERE key = 'van'", [.text(json)])
    let details = try #require(await harness.repository().state().catalog?.breeds.first?.details)
    #expect(details.mapValues(\.description) == ["a": "é", "b": "2.5", "c": "true, ", "e": "123456789012345678901234"])
  }

  @Test func feedsThatVersion1StoredUnderAKeyAreFoundAndLoseTheKey() async throws {
    try harness.restore(version: 1)
    try harness.database().execute("UPDATE feed SET source = 'https://a.invalid/f?api_token=sesame-' || id")
    #expect(
      await harness.repository(.url(url("https://a.invalid/f?api_token=sesame-1"))).state().names == ["Van", "Korat"])
    #expect(try await harness.repository().cache.usage().feeds.map(\.breedCount) == [2, 0])
    #expect(try !harness.cacheContains("sesame"))
  }

  @Test(
    arguments: [
      "CREATE TABLE note (text); PRAGMA user_version = 1", "CREATE TABLE breed (name); CREATE TABLE photo (url)",
      "PRAGMA application_id = 7",
    ], [false, true])
  func anotherProgramsDatabaseIsLeftAloneEvenIfItIsDamaged(sql: String, isDamaged: Bool) async throws {
    try harness.database().execute(sql)
    let bytes = try Data(contentsOf: harness.file).prefix(isDamaged ? 101 : .max)
    try bytes.write(to: harness.file)
    harness.serve(.breeds("Manx"))
    #expect(try await harness.repository().sync().error?.reason == .cacheIncompatible)
    await #expect(throws: BreedError.self) { try await harness.repository().cache.removeAll() }
    #expect(try Data(contentsOf: harness.file) == bytes)
    #expect(harness.folder.names == ["breeds.sqlite"])
  }

  @Test func aCorruptPhotoLosesOnlyThePhotosAndIsReported() async throws {
    harness.serve(.breeds("Manx"), .data(png(7, size: 200_000)))
    let manx = Breed(name: "Manx", photoURL: url("https://p.invalid/manx"))
    try await harness.repository().sync()
    _ = try await harness.repository().photo(for: manx)
    var bytes = try Data(contentsOf: harness.file)
    // The middle of the photo, and the change counter, so that SQLite reads the file again.
    bytes.resetBytes(in: bytes.count - 4 * Schema.pageSize..<bytes.count - 3 * Schema.pageSize)
    bytes[24] = 1
    try bytes.write(to: harness.file)
    let events = Locked<[BreedEvent]>([])
    var options = BreedRepository.Options()
    options.onEvent = { event in events.withLock { $0.append(event) } }
    let repository = harness.repository(options: options)
    #expect(try await repository.photo(for: manx) == png(7, size: 200_000))
    #expect(events.value.map(\.kind) == [.repair, .request, .reply])
    #expect(await repository.state().catalog?.warnings == events.value.prefix(1).map(\.message))
    #expect(await harness.repository().state().names == ["Manx"])
  }

  @Test func aNewerSchemaIsRefusedUntouched() async throws {
    harness.serve(.breeds("Manx"))
    let repository = harness.repository()
    try await repository.sync()
    try harness.database().execute("PRAGMA user_version = 99")
    let bytes = try Data(contentsOf: harness.file)
    for state in [try await repository.sync(), await harness.repository().state()] {
      #expect(state.error?.code == .storage)
      #expect(state.error?.message.contains("newer version") == true)
    }
    #expect(try Data(contentsOf: harness.file) == bytes)
    #expect(harness.folder.names == ["breeds.sqlite"])
  }

  @Test(arguments: [
    "header", "rows", "truncated", "DROP TABLE breed", "DELETE FROM breed WHERE id = 9",
    "UPDATE feed SET warnings = '{'",
  ])
  func aCorruptFileIsMovedAsideAndRebuilt(damage: String) async throws {
    let records = (0..<100).map {
      "{\"name\": \"Cat \($0)\", \"description\": \"\(String(repeating: "x", count: 2000))\"}"
    }
    harness.serve(.json(feed(records)).headers(["ETag": "1"]))
    // The file is made in another folder. A repository may outlive its sync for a moment, and the next one in its folder
    // would share its connection, which has the undamaged pages in memory.
    let source = try Harness()
    source.serve(.json(feed(records)).headers(["ETag": "1"]))
    try await source.repository().sync()
    let bytes = try Data(contentsOf: source.file)
    try bytes.write(to: harness.file)
    switch damage {
    case "header": try (Data(count: 16) + bytes.dropFirst(16)).write(to: harness.file)
    case "rows": try (bytes.dropLast(65_536) + Data(repeating: 0xFF, count: 65_536)).write(to: harness.file)
    case "truncated": try bytes.prefix(bytes.count / 2).write(to: harness.file)
    default: try harness.database().execute(damage)
    }
    let damaged = try Data(contentsOf: harness.file)
    let catalog = try #require(try await harness.repository().sync().catalog)
    #expect(catalog.changes.added == 100)
    #expect(catalog.warnings.map { $0.contains("moved aside") } == [true])
    #expect(harness.stubs.requests.last?.header("If-None-Match") == nil)
    #expect(try harness.folder.names.dropFirst().map { try Data(contentsOf: harness.folder[$0]) } == [damaged])
  }

  @Test func aLockHeldTooLongIsAClearErrorAndLosesNothing() async throws {
    harness.serve(.breeds("Manx"), .breeds("Van"))
    try await harness.repository().sync()
    var options = BreedRepository.Options()
    options.lockTimeout = .zero
    let (repository, other) = (harness.repository(options: options), try harness.database())
    try other.execute("BEGIN IMMEDIATE")
    let state = try await repository.sync()
    #expect(state.error?.message.contains("locked") == true)
    #expect(state.error?.isRetryable == true)
    #expect(state.names == ["Manx"])
    try other.execute("ROLLBACK")
    #expect(try await repository.sync().names == ["Van"])
  }

  @Test func whetherThereIsACacheIsNotDecidedWhileAnotherProcessIsReplacingIt() throws {
    let directory = CacheDirectory(harness.folder.url)
    let error = try directory.withLock(exclusive: true) {
      #expect(throws: SQLiteError.self) { try CacheDatabase(directory: directory).read { _ in true } }
    }
    #expect(error?.reason == .cacheLocked)
  }

  /// The lock time-out is far past the test's own limit, so any wait for it would fail the test.
  @Test func stateInMemoryNeedsNoLockAndAWaitForOneCanBeCancelled() async throws {
    harness.serve(.breeds("Manx"), .breeds("Van"))
    var options = BreedRepository.Options()
    options.lockTimeout = .seconds(3600)
    let repository = harness.repository(options: options)
    let loaded = try await repository.sync()
    let other = try harness.database()
    try other.execute("BEGIN EXCLUSIVE")
    let sync = Task { try await repository.sync() }
    let photos = (0..<2).map { number in
      Task { try await repository.photo(for: Breed(name: "X", photoURL: url("https://p.invalid/\(number)"))) }
    }
    for _ in 0..<2 { try await harness.stubs.nextRequest() }
    #expect(await repository.state().names == ["Manx"])
    sync.cancel()
    await #expect(throws: CancellationError.self) { try await sync.value }
    #expect(await repository.state() == loaded)
    for photo in photos {
      photo.cancel()
      await #expect(throws: CancellationError.self) { try await photo.value }
    }
    withExtendedLifetime(other) {}
  }

  @Test func aCancelledTaskNeverGetsIdleForACacheWithBreeds() async throws {
    harness.serve(.breeds("Manx"))
    let loaded = try await harness.repository().sync()
    func stateInCancelledTask() async -> BreedState {
      await Task {
        withUnsafeCurrentTask { $0?.cancel() }
        return await harness.repository().state()
      }.value
    }
    #expect(await stateInCancelledTask() == loaded)
    let other = try harness.database()
    try other.execute("BEGIN EXCLUSIVE")
    #expect(await stateInCancelledTask().error?.reason == .cacheLocked)
    withExtendedLifetime(other) {}
  }

  @Test func aFullDiskIsAClearErrorAndLosesNothing() async throws {
    harness.serve(.breeds("Manx"), .json(feed((0..<2000).map { "Cat \($0)" })))
    let repository = harness.repository()
    try await repository.sync()
    let access = CacheStore(coordinator: .of(.directory(harness.folder.url))) { _ in }
    try await access.write { try $0.execute("PRAGMA max_page_count = 1") }
    #expect(try await repository.sync().error?.reason == .diskFull)
    #expect(await harness.repository().state().names == ["Manx"])
  }

  @Test func aFileInTheFoldersPlaceIsAClearError() async throws {
    let world = World.test(cache: .directory(try harness.folder.write("taken", "mine")))
    #expect(try await BreedRepository(world: world).sync().error?.message.contains("Not a directory") == true)
  }

  @Test(arguments: ["origin = 'Isle of Mud'", "key = 'minx'"])
  func aReloadRepairsADamagedRow(damage: String) async throws {
    harness.serve(.breeds(#"{"name": "Manx", "origin": "Isle of Man"}"#).headers(["ETag": "1"]))
    let repository = harness.repository()
    let source = try #require(try await repository.sync().catalog?.source)
    try harness.database().execute("UPDATE breed SET \(damage)")
    try await repository.reload()
    #expect(try await repository.cache.breed(id: "manx", from: source)?.origin == "Isle of Man")
    #expect(harness.stubs.requests.last?.header("If-None-Match") == nil)
  }

  @Test func aNewFolderIsPrivateAndAnOldOneKeepsItsPermissions() async throws {
    chmod(harness.folder.url.path, 0o750)
    for (folder, mode) in [(harness.folder["a/b"], 0o700), (harness.folder.url, 0o750)] {
      try await BreedRepository(world: .test(cache: .directory(folder))).sync()
      #expect(try FileManager.default.attributesOfItem(atPath: folder.path)[.posixPermissions] as? Int == mode)
    }
  }

  @Test func aValueThatRelease11LeftInAURLIsHiddenAndItsFeedIsStillFound() async throws {
    try harness.restore(version: 2)
    let address = "https://a.invalid/f?passcode=s3cr3t&shelter_token="
    let stored = address + "REDACTED-" + String(Digest.of("north") >> 32, radix: 16)
    try harness.database().run("UPDATE feed SET source = ? WHERE id = 1", [.text(stored)])
    #expect(await harness.repository(.url(url(address + "north"))).state().names?.isEmpty == false)
    #expect(try !harness.cacheContains("s3cr3t"))
  }

  @Test(arguments: [nil, 1]) func aMigrationLeavesItsConnectionWithFastSecureDelete(version: Int?) async throws {
    if let version { try harness.restore(version: version) }
    let cache = CacheStore(.directory(harness.folder.url)) { _ in }
    try await cache.write { _ in }
    #expect(try await cache.read { try $0.integer("PRAGMA secure_delete") } == 2)
  }

  /// If this fails, the live rules have changed, and stored URLs and keys need a new migration.
  @Test(arguments: [
    "https://a.invalid", "HTTP://me:pw@A.invalid:81/a%2Fb/a-path-of-more-than-32-bytes?x=%C3%A9#f",
    "https://a.invalid/f?api_key=1&sort_key=2&shelter_key=3&passcode=4&csrf=5&session_data=6&appid=7&flag",
  ])
  func theFrozenMigrationStoresURLsAsTheLiveCodeLooksThemUp(text: String) {
    #expect(Schema3.URLRules(url(text)).publicURL == Credentials(in: url(text), apiKey: nil).publicURL)
    #expect(Schema3.URLRules.photoKey(of: url(text)) == url(text).storageKey)
  }

  @Test func aMigrationRemovesAKeyFromWarnings() async throws {
    try harness.restore(version: 1)
    try harness.database().execute(
      """
      UPDATE feed SET source = 'https://a.invalid/f?api_token=sesame-1', warnings = '["sesame-1 or sesa…"]' WHERE id = 1
      """)
    let state = await harness.repository(.url(url("https://a.invalid/f?api_token=sesame-1"))).state()
    #expect(state.catalog?.warnings == ["REDACTED or REDACTED…"])
  }

  @Test func theJSONOfVersion3KeepsItsScopeAndOpensOffline() async throws {
    try harness.restore(version: 3)
    let key = "json \(url("https://test.breeds.invalid/me").storageKey) ada fr"
    try harness.database().execute(
      "INSERT INTO reply VALUES (2, '\(key)', 0, 1, 2, NULL, NULL, NULL, 788918400, 0, 0); INSERT INTO reply_body VALUES (2, X'37')"
    )
    let repository = harness.repository(.standard.scoped(to: "ada fr"))
    #expect(try await repository.value(Int.self, at: "me", maxAge: .seconds(60)) == 7)
    #expect(try harness.database().rows("SELECT scope FROM reply ORDER BY id") { $0.text(0) } == [nil, "ada fr"])
    #expect(harness.stubs.requests.isEmpty)
  }

  @Test func theJSONOfVersion4KeepsItsHeadersAndItsPath() async throws {
    try harness.restore(version: 4)
    harness.serve(.status(304))
    let repository = harness.repository(.standard.scoped(to: "ada"))
    for (written, requests) in [("images", 0), ("votes", 1)] {
      await repository.invalidate(.init(verbatim: written))
      let fetched = try await repository.fetch(Int.self, at: "votes/1", maxAge: .seconds(60))
      #expect(fetched.value == 7 && fetched.header("Pagination-Count") == "1")
      #expect(harness.stubs.requests.count == requests)
    }
  }
}
