import BreedFeatures
import TestSupport
import Testing

/// The store of a person's own data under real kills, races between processes, and a limit on the size of files.
@MainActor @Suite(.runsPrograms, .timeLimit(.minutes(5))) struct UserDataProcessTests {
  let folder: Folder
  let server: LoopbackServer
  var file: URL { folder["data.json"] }
  var posts: [String] { server.requests.filter { $0.method == "POST" }.map { $0.body.text.filter { $0 != "\"" } } }

  init() throws {
    folder = try Folder()
    server = try LoopbackServer { $0.reply(text: "[]") }
  }

  private func probe(_ mode: String, _ name: String = "", count: Int = 0, prefix: String = "") throws -> Subprocess {
    try Subprocess(
      prefix + #"exec "$@""#, [Subprocess.product("FileProbe"), mode, file.path, name, String(count), server.origin])
  }

  @available(iOS 17, macOS 14, *) private func outbox() throws -> BreedLibrary.Outbox<String> {
    let world = World(session: URLSession(configuration: .ephemeral), urls: URLSet(base: url(server.origin)))
    let repository = BreedRepository(world: world, feed: .standard.scoped(to: "ada"))
    return try BreedLibrary(repository).outbox(of: String.self, file: file) {
      try await repository.send(.post, "votes", json: $0)
    }
  }

  /// Writes an outbox of release 1.3, and returns its actions.
  private func writeJSON(count: Int) throws -> [String] {
    let actions = (0..<count).map { "old-\($0)" }
    let entries = actions.map { #"{"id": "\#(UUID())", "action": "\#($0)"}"# }
    try Data(#"{"version": 1, "actions": [\#(entries.joined(separator: ","))]}"#.utf8).write(to: file, options: .atomic)
    return actions
  }

  @Test(arguments: ["toggle", "add"]) @available(iOS 17, macOS 14, *) func twoProcessesLoseNoChange(mode: String)
    async throws
  {
    let old = mode == "add" ? try writeJSON(count: 500) : []
    for process in try ["a", "b"].map({ try probe(mode, $0, count: 60) }) {
      #expect(try await process.result().status == 0)
    }
    let names = try mode == "add" ? outbox().pending : Favorites(file: file).breeds.map(\.name)
    #expect(Array(names.dropLast(120)) == old)
    for prefix in ["a", "b"] { #expect(names.filter { $0.hasPrefix(prefix) } == (0..<60).map { "\(prefix)-\($0)" }) }
  }

  @Test @available(iOS 17, macOS 14, *) func aConversionThatIsKilledLeavesTheOldFileOrTheWholeNewOne() async throws {
    for round in 0..<12 {
      try? FileManager.default.removeItem(at: folder[".data.json.marker"])
      let actions = try writeJSON(count: 300)
      let (old, process) = (try Data(contentsOf: file), try probe("add"))
      // The kill comes at an arbitrary point from the start of the conversion on.
      try await eventually { folder.names.count > 1 || !process.output.isEmpty }
      try await Task.sleep(for: .milliseconds(round * round))
      process.send(SIGKILL)
      _ = try await process.result()
      let left = try Data(contentsOf: file)
      #expect(left == old || left.starts(with: "SQLite".utf8))
      #expect(try outbox().pending == actions)
      #expect(folder.names == [".data.json.marker", "data.json"])
    }
  }

  @Test @available(iOS 17, macOS 14, *) func killsOfTwoSendersLoseNoActionRepeatNoneAndKeepTheOrder() async throws {
    var random = SeededGenerator(seed: 1)
    var added: [String] = []
    for round in 0..<12 {
      for process in try ["a", "b"].map({ try probe("send", "\($0)\(round)", count: 2000) }) {
        // The poll ends at an arbitrary point of some later write.
        let lineCount = 1 + random.below(8)
        try await eventually { process.output.count(where: \.isNewline) >= lineCount }
        process.send(SIGKILL)
        added += try await process.result().output.text.split(separator: "\n").map {
          String($0.dropFirst("added ".count))
        }
      }
    }
    #expect(try await probe("send").result().status == 0)
    let failed = try outbox().failed
    #expect(Set(posts).count == posts.count)
    #expect(Set(posts + failed.map(\.action)).isSuperset(of: added))
    #expect(failed.count <= 24 && failed.allSatisfy { $0.error.reason == .unconfirmed })
    for sent in Dictionary(grouping: posts.map { $0.split(separator: "-") }, by: \.first).values {
      let numbers = sent.compactMap { Int($0[1]) }
      #expect(numbers == numbers.sorted())
    }
    #expect(added.count >= 24 && folder.names == [".data.json.marker", "data.json"])
  }

  @Test @available(iOS 17, macOS 14, *) func aRunningOutboxSendsWhatAnotherProcessAddsUntilThatSignsOut() async throws {
    let outbox = try outbox()
    let root = Task { await outbox.run() }
    _ = try await probe("add", "a", count: 1).result()
    try await eventually { posts == ["a-0"] }
    _ = try await probe("signOut").result()
    _ = try await probe("add", "b", count: 1).result()
    try await eventually { outbox.error?.reason == .signedOut }
    #expect(posts == ["a-0"] && outbox.pending == [])
    #expect(try self.outbox().pending == ["b-0"])
    root.cancel()
  }

  @Test @available(iOS 17, macOS 14, *) func aFullDiskIsAnErrorThatChangesNothing() async throws {
    let output = try await probe("add", "a", count: 5000, prefix: "ulimit -f 320; ").result().output
    let lines = output.text.split(separator: "\n")
    #expect(lines.count > 1 && lines.last == "disk_full with \(lines.count - 1) pending")
    #expect(try outbox().pending == lines.dropLast().map { String($0.dropFirst("added ".count)) })
    #expect(folder.names == [".data.json.marker", "data.json"])
  }

  @Test @available(iOS 17, macOS 14, *) func jsonThatAFullDiskCannotConvertIsStillRead() async throws {
    _ = try writeJSON(count: 3)
    let old = try Data(contentsOf: file)
    #expect(
      try await probe("add", "a", count: 1, prefix: "ulimit -f 4; ").result().output.text
        == "disk_full with 3 pending\n")
    #expect(try Data(contentsOf: file) == old && folder.names == ["data.json"])
  }
}
