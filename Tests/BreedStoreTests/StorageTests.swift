import TestSupport
import Testing

@testable import BreedStore

@Suite(.timeLimit(.minutes(2))) struct StorageTests {
  let bench: Bench

  init() throws {
    bench = try Bench()
  }

  @Test(arguments: 1...Schema.current.migrations.count)
  func everyReleasedSchemaOpensWhole(version: Int) async throws {
    let dump = packageRoot.appendingPathComponent("Tests/BreedStoreTests/Schemas/v\(version).sql")
    try bench.database().execute(try Data(contentsOf: dump).text)
    let korat = Breed(
      name: "Korat", knownFor: "silver tips", popularity: 3, photoURL: url("https://p.invalid/k.png"),
      infoURL: url("https://i.invalid/k"), credit: "Zoë", license: .init(code: "cc4"), description: "Blue.",
      alternateNames: ["Si-Sawat", "Maeo"], origin: "Thailand", temperament: "Calm", lifeSpan: "10 - 15",
      weight: .init(metric: "3 - 5", imperial: "7 - 11"))
    let expected = BreedCatalog(
      breeds: [Breed(name: "Van"), korat], source: URLSet.test.standard,
      syncedAt: Date(timeIntervalSince1970: 1_767_225_600),
      changes: .init(added: 1), warnings: ["Record 3: skipped."])
    #expect(await bench.repository().state() == .loaded(expected))
    #expect(await bench.repository(.empty).state().names == [])
    #expect(try await bench.repository().photo(for: korat) == png(size: 9))
    bench.serve(.breeds("Van", "Manx"))
    #expect(try await bench.repository().sync().catalog?.changes == .init(added: 1, removed: 1))
    #expect(bench.stubs.requests.map { $0.header("If-None-Match") } == ["\"v1\""])
  }

  @Test func migrationsRunInOrderAndAllOrNothing() throws {
    func open(_ migrations: String...) -> CacheFile {
      CacheFile(directory: CacheDirectory(bench.folder.url), lockTimeout: .zero, schema: Schema(migrations: migrations))
    }
    let (first, second) = ("CREATE TABLE t (a)", "ALTER TABLE t ADD b DEFAULT 2")
    try open(first).write { try $0.execute("INSERT INTO t VALUES (1)") }
    #expect(throws: BreedError.self) { try open(first, second, "nonsense").read { _ in true } }
    #expect(try open(first).read { try $0.rows("SELECT a FROM t") { $0.integer(0) } } == [1])
    #expect(try open(first, second).read { try $0.rows("SELECT a + b FROM t") { $0.integer(0) } } == [3])
  }

  @Test func aNewerSchemaIsRefusedUntouched() async throws {
    bench.serve(.breeds("Manx"))
    let repository = bench.repository()
    try await repository.sync()
    try bench.database().execute("PRAGMA user_version = 99")
    let bytes = try Data(contentsOf: bench.file)
    for state in [try await repository.sync(), await bench.repository().state()] {
      #expect(state.error?.code == .storage && state.error?.message.contains("newer version") == true)
    }
    #expect(try Data(contentsOf: bench.file) == bytes && bench.folder.names == ["breeds.sqlite"])
  }

  @Test(arguments: [
    "header", "rows", "truncated", "DROP TABLE breed", "DELETE FROM breed WHERE id = 9",
    "UPDATE feed SET warnings = '{'",
  ])
  func aCorruptFileIsMovedAsideAndRebuilt(damage: String) async throws {
    let records = (0..<100).map {
      "{\"name\": \"Cat \($0)\", \"description\": \"\(String(repeating: "x", count: 2000))\"}"
    }
    bench.serve(.json(feed(records)).headers(["ETag": "1"]))
    try await bench.repository().sync()
    let bytes = try Data(contentsOf: bench.file)
    switch damage {
    case "header": try (Data(count: 16) + bytes.dropFirst(16)).write(to: bench.file)
    case "rows": try (bytes.dropLast(65_536) + Data(repeating: 0xFF, count: 65_536)).write(to: bench.file)
    case "truncated": try bytes.prefix(bytes.count / 2).write(to: bench.file)
    default: try bench.database().execute(damage)
    }
    let damaged = try Data(contentsOf: bench.file)
    let catalog = try #require(try await bench.repository().sync().catalog)
    #expect(catalog.changes.added == 100 && catalog.warnings.map { $0.contains("moved aside") } == [true])
    #expect(bench.stubs.requests.last?.header("If-None-Match") == nil)
    #expect(try bench.folder.names.dropFirst().map { try Data(contentsOf: bench.folder[$0]) } == [damaged])
  }

  @Test func aLockHeldTooLongIsAClearErrorAndLosesNothing() async throws {
    bench.serve(.breeds("Manx"), .breeds("Van"))
    try await bench.repository().sync()
    var options = BreedRepository.Options()
    options.lockTimeout = .zero
    let (repository, other) = (bench.repository(options: options), try bench.database())
    try other.execute("BEGIN IMMEDIATE")
    let state = try await repository.sync()
    #expect(
      state.error?.message.contains("locked") == true && state.error?.isRetryable == true && state.names == ["Manx"])
    try other.execute("ROLLBACK")
    #expect(try await repository.sync().names == ["Van"])
  }

  @Test func whetherThereIsACacheIsNotDecidedWhileAnotherProcessIsReplacingIt() throws {
    let directory = CacheDirectory(bench.folder.url)
    let error = try directory.withLock(exclusive: true, timeout: .zero) {
      #expect(throws: BreedError.self) { try CacheFile(directory: directory, lockTimeout: .zero).read { _ in true } }
    }
    #expect(error?.message.contains("locked") == true)
  }

  @Test func aFullDiskIsAClearErrorAndLosesNothing() throws {
    let file = CacheFile(directory: CacheDirectory(bench.folder.url), lockTimeout: .zero)
    let photo: (Int) -> StoredPhoto = {
      StoredPhoto(data: png(size: $0), validators: Validators(), fetchedAt: Date(), lifetime: 1)
    }
    let link = url("https://p.invalid/")
    try file.write { try PhotoTable($0).save(photo(100), at: link, limit: .max) }
    try file.write { try $0.execute("PRAGMA max_page_count = 1") }
    let error = #expect(throws: BreedError.self) {
      try file.write { try PhotoTable($0).save(photo(1 << 20), at: link, limit: .max) }
    }
    #expect(error?.message.contains("disk is full") == true)
    #expect(try file.read { try PhotoTable($0).photo(at: link)?.data } == png())
  }

  @Test func aFileInTheFoldersPlaceIsAClearError() async throws {
    let world = World.test(cache: .directory(try bench.folder.write("taken", "mine")))
    #expect(try await BreedRepository(world: world).sync().error?.message.contains("Not a directory") == true)
  }
}
