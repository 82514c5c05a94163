import TestSupport
import Testing

@testable import BreedFeatures
@testable import BreedStore

/// The account's file and its records under real kills, races between processes, and a disk that cannot be written.
@MainActor @Suite(.runsPrograms, .timeLimit(.minutes(5))) struct RecordProcessTests {
  struct Remark: Codable { var text: String, memo: Int }

  /// What the probe prints for the file of ``writeVersion1()``.
  static let summary: String = "opening\n202 changes, 202 rows, 1 favourite\n"

  let app: MemoApp
  let remarks: Stubs.RecordCollection
  let server: LoopbackServer

  init() throws {
    app = try MemoApp()
    remarks = app.stubs.collection(at: "/remarks")
    server = try LoopbackServer(serving: [app.server, remarks])
  }

  private func probe(_ mode: String, _ name: String = "", count: Int = 0, script: String = "exec") throws -> Subprocess
  {
    let arguments = [
      mode, app.folder.url.path, name, "\(count)", server.origin, "\(app.clock.now.offset.timeInterval)",
    ]
    return try Subprocess(script + #" "$@""#, [Subprocess.product("FileProbe")] + arguments)
  }

  private func repository(_ userData: UserDataLocation? = nil) -> BreedRepository {
    var world = World.live(
      urls: URLSet(base: url(server.origin)), cache: .inMemory, userData: userData ?? .directory(app.folder.url))
    world.clock = WallClock(app.clock, start: Date() + app.clock.now.offset.timeInterval)
    return BreedRepository(world: world, feed: .standard.scoped(to: "ada"), options: .init(retry: .off))
  }

  /// Writes the frozen file of version 1, with 200 more creates, as the account of the server.
  private func writeVersion1() throws -> URL {
    let id = repository(.inMemory).accountData.accountID
    let frozen = try Data(contentsOf: packageRoot.appending(path: "Tests/BreedFeaturesTests/Formats/user-data-1.sql"))
      .text
    let more = """
      WITH RECURSIVE n(i) AS (SELECT 100 UNION ALL SELECT i + 1 FROM n WHERE i < 299)
      INSERT INTO action SELECT i, account, queue, substr(id, 1, 33) || i, 'row' || i, 0, NULL, NULL,
        json_set(body, '$.rowID', 'row' || i, '$.value.text', '' || i) FROM n, action WHERE position = 5;
      """
    let sql = frozen.replacing("ee758e040f56746-9e3fbf63d98992fb", with: id)
      .replacing("https://test.breeds.invalid/notes", with: server.origin + "/notes")
    let file = app.folder["account-\(id).sqlite"]
    try Database(path: file.path, creates: true).execute("BEGIN;\(sql)\(more)COMMIT")
    return file
  }

  @available(iOS 17, macOS 14, *) private func expectAllOfVersion1() throws {
    let library = BreedLibrary(repository())
    #expect(
      library.changes.map(\.json) == (["edited", "new"] + (100...299).map(String.init)).map { #"{"text":"\#($0)"}"# })
    #expect(library.records(of: Memo.self, at: "notes").rows.count == 202)
    #expect(try library.outbox(of: String.self, named: "votes") { _ in }.pending == ["waiting"])
  }

  @Test @available(iOS 17, macOS 14, *) func anUpdateStartsFromWhatAnotherProcessHasStored() async throws {
    let memos = BreedLibrary(repository()).memos()
    try memos.create(Memo(text: "own"))
    _ = try await probe("store", "other", count: 1).result()
    let other = try BreedLibrary(repository()).memos().rows.at(1)
    try memos.update(other.id) { $0.text += "!" }
    #expect(memos.texts == ["own", other.value.text + "!"])
  }

  @Test(arguments: [0, 1, 5, 15, 40, 80, 150, 300])
  @available(iOS 17, macOS 14, *) func aMigrationThatIsKilledLeavesTheOldFileOrTheWholeNewOne(milliseconds: Int)
    async throws
  {
    let (file, process) = (try writeVersion1(), try probe("open"))
    // The kill comes at an arbitrary point from the migration's first write on.
    try await eventually { access(file.path + "-journal", F_OK) == 0 || process.output == Self.summary }
    try await Task.sleep(for: .milliseconds(milliseconds))
    process.send(SIGKILL)
    _ = try await process.result()
    try expectAllOfVersion1()
  }

  @Test
  @available(iOS 17, macOS 14, *) func processesThatRaceThroughTheMigrationEachSeeAllOfIt() async throws {
    _ = try writeVersion1()
    for process in try (0..<3).map({ _ in try probe("open") }) {
      #expect(try await process.result().output.text == Self.summary)
    }
    try expectAllOfVersion1()
  }

  @Test(arguments: ["file", "folder", "full"])
  @available(iOS 17, macOS 14, *) func aFileOfVersion1ThatCannotBeWrittenIsStillRead(obstacle: String) async throws {
    let file = try writeVersion1()
    let old = try Data(contentsOf: file)
    if obstacle != "full" { chmod(obstacle == "file" ? file.path : app.folder.url.path, 0o555) }
    // Permissions bind root only once it has given up that capability.
    let asUser = getuid() == 0 ? "exec setpriv --bounding-set=-dac_override --inh-caps=-dac_override" : "exec"
    let process = try probe("open", script: obstacle == "full" ? "ulimit -f \(old.count / 512); exec" : asUser)
    #expect(try await process.result().output.text == Self.summary)
    #expect(try Data(contentsOf: file) == old)
  }

  @Test
  @available(iOS 17, macOS 14, *) func killsOfTwoSendersLoseNoRecordReferenceOrFileAndRepeatNone() async throws {
    var (random, added): (SeededGenerator, [String]) = (SeededGenerator(seed: 1), [])
    for round in 0..<8 {
      let goal = server.requests.count { $0.method != "GET" } + 1 + random.below(10)
      let processes = try ["a", "b"].map { try probe("relate", "\($0)\(round)", count: 2) }
      try await eventually { server.requests.count { $0.method != "GET" } >= goal }
      for process in processes {
        process.send(SIGKILL)
        added += try await process.result().output.text.components(separatedBy: "added ").dropFirst().map(\.trimmed)
      }
      let library = BreedLibrary(repository())
      await app.settle(library)
      try #require(library.changes.map { "\($0.json ?? "") \($0.error?.message ?? "")" } == [])
    }
    let sent = try remarks.records(as: Remark.self)
    #expect(Set(app.texts).count == app.texts.count && Set(sent.map(\.text)).count == sent.count)
    #expect(Set(sent.map(\.text)).isSuperset(of: added) && added.count >= 8)
    #expect(try sent.allSatisfy { try app.texts.at($0.memo - 1) == $0.text })
    #expect(app.memos.allSatisfy { $0.photo?.name == $0.text + ".bin" })
    #expect(try !app.stores(Data(repeating: 7, count: 200)))
  }

  @Test
  @available(iOS 17, macOS 14, *) func aFullDiskRefusesARecordWithItsFileAndChangesNothing() async throws {
    let output = try await probe("store", "a", count: 50, script: "ulimit -f 1000; exec").result().output.text
    let names = output.split(separator: "\n").dropFirst().dropLast().map { String($0.dropFirst("added ".count)) }
    #expect(!names.isEmpty && output.hasSuffix("disk_full with \(names.count) pending\n"))
    await BreedLibrary(repository()).flush()
    #expect(app.memos.map(\.photo?.name) == names.map { $0 + ".bin" })
    #expect(try !app.stores(Data(repeating: 7, count: 200)))
  }
}
