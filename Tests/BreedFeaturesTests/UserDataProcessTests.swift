import BreedFeatures
import TestSupport
import Testing

/// The favourites and the outbox under real kills, races between processes, and a limit on the size of files.
@MainActor @Suite(.runsPrograms, .timeLimit(.minutes(5))) struct UserDataProcessTests {
  let folder: Folder
  var file: URL { folder["data.json"] }

  init() throws {
    folder = try Folder()
  }

  private func probe(_ mode: String, _ name: String, count: Int, prefix: String = "") throws -> Subprocess {
    try Subprocess(prefix + #"exec "$@""#, [Subprocess.product("FileProbe"), mode, file.path, name, String(count)])
  }

  @available(iOS 17, macOS 14, *) private func storedActions() throws -> [String] {
    try BreedLibrary(BreedRepository(world: .test())).outbox(of: String.self, file: file) { _ in }.pending
  }

  @Test(arguments: ["toggle", "add"]) @available(iOS 17, macOS 14, *)
  func twoProcessesLoseNoChange(mode: String) async throws {
    for process in try ["a", "b"].map({ try probe(mode, $0, count: 60) }) {
      #expect(try await process.result().status == 0)
    }
    let names = try mode == "add" ? storedActions() : Favorites(file: file).breeds.map(\.name)
    for prefix in ["a", "b"] { #expect(names.filter { $0.hasPrefix(prefix) } == (0..<60).map { "\(prefix)-\($0)" }) }
  }

  @Test @available(iOS 17, macOS 14, *) func killsLoseNoActionAndKeepTheOrder() async throws {
    var random = SeededGenerator(seed: 1)
    var lines: [Substring] = []
    for round in 0..<25 {
      let process = try probe("drain", "r\(round)", count: 1_000_000)
      // The poll ends at an arbitrary point of some later write.
      let lineCount = 1 + random.below(20)
      try await eventually { process.output.count(where: \.isNewline) >= lineCount }
      process.send(SIGKILL)
      lines += try await process.result().output.text.split(separator: "\n")
    }
    lines += try await probe("drain", "last", count: 1).result().output.text.split(separator: "\n")
    func names(_ verb: String) -> [Substring] { lines.filter { $0.hasPrefix(verb) }.map { $0.dropFirst(verb.count) } }
    let (added, performed) = (names("added "), names("performed "))
    // A kill may repeat an action, or come between storing one and printing that it was added.
    let once = performed.indices.filter { $0 == 0 || performed[$0 - 1] != performed[$0] }.map { performed[$0] }
    #expect(once.filter(Set(added).contains) == added)
    #expect(added.count > 25)
    #expect(folder.names == ["data.json"])
  }

  @Test @available(iOS 17, macOS 14, *) func aFullDiskIsAnErrorThatChangesNothing() async throws {
    let lines = try await probe("add", "a", count: 1000, prefix: "ulimit -f 4; ").result().output.text.split(
      separator: "\n")
    #expect(lines.last == "disk_full with \(lines.count - 1) pending")
    #expect(try storedActions() == lines.dropLast().map { String($0.dropFirst("added ".count)) })
    #expect(folder.names == ["data.json"])
  }

  @Test @available(iOS 17, macOS 14, *) func aTemporaryFileThatAKillLeftIsRemoved() throws {
    try folder.write(".data.json.tmp", "{")
    #expect(try Favorites(file: file).breeds == [])
    #expect(folder.names == [])
  }
}
