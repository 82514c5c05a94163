import TestSupport
import Testing

/// What only a real process can show: signals, permissions, pipes and other processes.
@Suite(.timeLimit(.minutes(5))) struct ProcessTests {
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
  func aSignalInTheMiddleOfAWriteLeavesOneWholeEdition(signal: Int32) async throws {
    let (file, journal) = (try folder.write("feed.json", edition(0)), folder["cache/breeds.sqlite-journal"].path)
    try #require(try await start(#""$B" sync --file feed.json"#).result().status == 0)
    for round in 1...4 {
      try folder.write("feed.json", edition(round))
      try? FileManager.default.removeItem(atPath: journal)
      let process = try start(#"exec "$B" sync --file feed.json >done"#)
      // Ever later in the transaction, by the size of its journal; or after it, if this task was too slow to look.
      try await eventually {
        let size: (String) -> Int = { (try? FileManager.default.attributesOfItem(atPath: $0)[.size] as? Int) ?? -1 }
        return size(journal) >= (round - 1) * 1_000_000 || size(folder["done"].path) > 0
      }
      process.send(signal)
      #expect([-signal, 0].contains(try await process.result().status))
      try FileManager.default.removeItem(at: folder["done"])
      let catalog = try #require(await cached(file).catalog)
      #expect(catalog.breeds.count == 1500 && Set(catalog.breeds.map(\.credit)).count == 1)
    }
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
    // Root is bound by permissions only once it has given up the right to override them.
    let user = getuid() == 0 ? "setpriv --bounding-set=-dac_override --inh-caps=-dac_override" : ""
    let result = try await start(
      """
      "$B" sync >/dev/null; \(protect)
      \(user) "$B" sync --variant empty; echo $?; \(user) "$B" list | wc -l | tr -d ' '; chmod 755 cache
      """
    ).result()
    #expect(result.output.text == "1\n14\n" && result.errors.contains("read-only"), "\(result.errors)")
  }

  @Test func aWriteThatTheDiskRefusesLosesNothing() async throws {
    let file = try folder.write("feed.json", feed("Manx"))
    try folder.write("large.json", edition(1))
    let result = try await start(
      #""$B" sync --file feed.json; cp large.json feed.json; ulimit -f 1000; "$B" sync --file feed.json"#
    ).result()
    #expect(result.status == 1 && result.errors.contains("full"), "\(result.errors)")
    #expect(await cached(file).names == ["Manx"])
  }

  @Test(arguments: [
    "HTTP/1.1 200 OK\r\nContent-Type: a/b\r\n", "HTTP/1.1 200 OK\r\nContent-Length: 9223372036854775807\r\n\r\n",
    "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\n[\r\n0\r\nX-Sum: 1\r\n\r\n",
  ])
  func aReplyThatCrashesFoundationLeavesTheCacheIntact(bytes: String) async throws {
    let isFirst = Locked(true)
    let server = try LoopbackServer {
      if isFirst.withLock({ exchange(&$0, with: false) }) { $0.reply(text: feed("Manx")) } else { $0.send(bytes) }
    }
    let result = try await start("ulimit -c 0; \"$B\" sync --url \(server.url); \"$B\" sync --url \(server.url)")
      .result()
    #expect(result.status != 0)
    #expect(await cached(server.url).names == ["Manx"])
  }

  @Test func aClosedPipeIsMetWithSilenceAndStandardInputIsAFeed() async throws {
    try folder.write("feed.json", edition(1))
    let result = try await start(
      #"cat feed.json | "$B" sync --file - >/dev/null; { "$B" list --json; echo $? >&2; } | head -c 1"#
    ).result()
    #expect(result.output.text == "[" && result.errors == "0\n")
  }

  @Test func bashCompletesCommandsValuesAndNamesWithoutRunningThem() async throws {
    try folder.write("feed.json", feed("Maine Coon", "Manx $(touch hacked)", "Van"))
    try folder.write(
      "try.bash",
      #"""
      "$B" sync --file feed.json >/dev/null; eval "$("$B" completions bash)"
      try() { COMP_WORDS=("$B" "$@"); COMP_CWORD=$#; _breeds; (IFS='|'; echo "${COMPREPLY[*]}"); }
      try s; try list --sort p; try list --sort = n; try sync --if; try --json show ma
      """#)
    let lines = try await start("bash try.bash").result().output.text.split(separator: "\n")
    #expect(
      lines == [
        "sync|show|search|status", "popularity", "name", "--if-older-than", #"Maine\ Coon|Manx\ \$\(touch\ hacked\)"#,
      ])
    #expect(!folder.names.contains("hacked"))
  }
}
