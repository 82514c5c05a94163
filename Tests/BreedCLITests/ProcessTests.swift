import TestSupport
import Testing

/// What only a real process can show: signals, permissions, pipes and other processes.
@Suite(.timeLimit(.minutes(5))) struct ProcessTests {
  /// Root is bound by permissions only without the capabilities that override them.
  static let asUser = getuid() == 0 ? "setpriv --bounding-set=-dac_override --inh-caps=-dac_override" : ""

  let folder: Folder

  init() throws {
    folder = try Folder()
  }

  /// Starts a script in the folder, with the built binary as `$B` and its cache in `cache`.
  private func start(_ script: String) throws -> Subprocess {
    try Subprocess(
      #"cd "$2"; export B="$1" BREEDS_CACHE_DIR="$2/cache"; "# + script, [Subprocess.breeds, folder.url.path])
  }

  private func edition(_ number: Int) -> String {
    feed(
      (0..<1500).map {
        "{\"name\": \"Cat \($0)\", \"credit\": \"\(number)\", \"description\": \"\(String(repeating: "\(number)", count: 2000))\"}"
      })
  }

  private func cached(_ source: URL) async -> BreedState {
    await BreedRepository(world: .test(cache: .directory(folder["cache"])), feed: .url(source)).state()
  }

  @Test(arguments: [SIGKILL, SIGINT])
  func aSignalDuringAWriteLeavesTheOldBreedsIntact(signal: Int32) async throws {
    let file = try folder.write("feed.json", edition(0))
    // The trigger never returns, so the next sync cannot get past its last row.
    try folder.write(
      "stall.sql",
      """
      CREATE VIEW endless AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n;
      CREATE TRIGGER stall AFTER INSERT ON breed WHEN new.name = 'Cat 1499' BEGIN SELECT * FROM endless; END;
      """)
    try #require(
      try await start(#""$B" sync --file feed.json && sqlite3 cache/breeds.sqlite <stall.sql"#).result().status == 0)
    let database = folder["cache/breeds.sqlite"]
    let before = try Data(contentsOf: database)
    try folder.write("feed.json", edition(1))
    let process = try start(#"exec "$B" sync --file feed.json"#)
    try await eventually { try Data(contentsOf: database) != before }
    process.send(signal)
    #expect(try await process.result().status == -signal)
    let catalog = try #require(await cached(file).catalog)
    #expect(catalog.breeds.map(\.credit) == Array(repeating: "0", count: 1500))
  }

  @Test(arguments: [false, true])
  func twelveProcessesShareANewOrCorruptCache(isCorrupt: Bool) async throws {
    if isCorrupt {
      _ = try await start("mkdir cache; head -c 9999 /dev/zero | tr '\\0' x >cache/breeds.sqlite").result()
    }
    let files = try (0..<12).map { try folder.write("\($0).json", feed("Cat \($0)")) }
    let processes = try (0..<12).map { try start("exec \"$B\" sync --file \($0).json") }
    for (number, process) in processes.enumerated() {
      let result = try await process.result()
      #expect(result.status == 0, "\(result.errors)")
      #expect(await cached(files[number]).names == ["Cat \(number)"])
    }
    #expect(try FileManager.default.contentsOfDirectory(atPath: folder["cache"].path).count == (isCorrupt ? 2 : 1))
  }

  @Test(arguments: ["chmod 555 cache", "chmod 444 cache/*"])
  func aReadOnlyCacheCanBeReadButNotSynced(protect: String) async throws {
    let result = try await start(
      """
      "$B" sync >/dev/null; \(protect)
      \(Self.asUser) "$B" sync --variant empty; echo $?; \(Self.asUser) "$B" list | wc -l | tr -d ' '; chmod 755 cache
      """
    ).result()
    #expect(result.output.text == "1\n14\n", "\(result.errors)")
    #expect(result.errors.contains("read-only"), "\(result.errors)")
  }

  @Test func aReadOnlyCacheOfAnOlderSchemaCanBeRead() async throws {
    let dump = packageRoot.appendingPathComponent("Tests/BreedStoreTests/Schemas/v1.sql").path
    let result = try await start(
      """
      mkdir cache; sqlite3 cache/breeds.sqlite <"\(dump)"; chmod 444 cache/*
      \(Self.asUser) "$B" list | cut -f1; sqlite3 cache/breeds.sqlite 'PRAGMA user_version'
      """
    ).result()
    #expect(result.output.text == "Korat\nVan\n1\n", "\(result.errors)")
  }

  @Test func aWriteThatTheDiskRefusesLosesNothing() async throws {
    let file = try folder.write("feed.json", feed("Manx"))
    try folder.write("large.json", edition(1))
    let result = try await start(
      #""$B" sync --file feed.json; cp large.json feed.json; ulimit -f 1000; "$B" sync --file feed.json"#
    ).result()
    #expect(result.status == 1, "\(result.errors)")
    #expect(result.errors.contains("full"), "\(result.errors)")
    #expect(await cached(file).names == ["Manx"])
  }

  /// The limit on a file's size leaves no room for a journal, nor for a write to the end of the database.
  @Test func photosCanBeClearedWhenNothingMoreCanBeWritten() async throws {
    let server = try LoopbackServer { $0.reply(body: png(size: 4 << 20)) }
    try folder.write("feed.json", feed("{\"name\": \"Manx\", \"photo_url\": \"\(server.url)\"}"))
    let result = try await start(
      #""$B" sync --file feed.json --photos >/dev/null; (ulimit -f 600; "$B" clear --photos >/dev/null) && "$B" list"#
    ).result()
    #expect(result.output.text == "Manx\n", "\(result.errors)")
    #expect(try Data(contentsOf: folder["cache/breeds.sqlite"]).count < 1 << 19)
    withExtendedLifetime(server) {}
  }

  @Test(.linuxOnly) func aPhotoThatIsKilledWhileItIsWrittenLeavesTheOldFileWhole() async throws {
    let server = try LoopbackServer { $0.reply(body: png(size: 100_000)) }
    try folder.write("feed.json", feed("{\"name\": \"Manx\", \"photo_url\": \"\(server.url)\"}"))
    try folder.write("kill.c", "#include <signal.h>\nint fsync(int descriptor) { return raise(SIGKILL); }")
    let result = try await start(
      """
      "$B" sync --file feed.json >/dev/null; "$B" photo manx -o cached.png >/dev/null; mkdir out; echo mine >out/old.png
      clang -shared -o kill.so kill.c
      for name in old new; do LD_PRELOAD=./kill.so "$B" photo manx -o out/$name.png; echo $?; done; ls out; cat out/*
      """
    ).result()
    #expect(result.output.text == "137\n137\nold.png\nmine\n", "\(result.errors)")
  }

  @Test func aClosedPipePrintsNoErrorAndStandardInputIsAFeed() async throws {
    try folder.write("feed.json", edition(1))
    let result = try await start(
      #"cat feed.json | "$B" sync --file - >/dev/null; { "$B" list --json; echo $? >&2; } | head -c 1"#
    ).result()
    #expect(result.output.text == "[")
    #expect(result.errors == "0\n")
  }

}
