import BreedFeatures

/// Changes a person's files in a process that a test can kill or race:  FileProbe toggle|add|drain FILE NAME COUNT
///
/// It prints a line, unbuffered, after each change that was accepted and for each action that it performs.
@main
enum FileProbe {
  @MainActor static func main() async throws {
    guard #available(iOS 17, macOS 14, *) else { return }
    signal(SIGXFSZ, SIG_IGN)
    let arguments = CommandLine.arguments
    let file = URL(fileURLWithPath: arguments[2])
    let names = (0..<(Int(arguments[4]) ?? 0)).lazy.map { "\(arguments[3])-\($0)" }
    func log(_ line: String) { try? FileHandle.standardOutput.write(contentsOf: Data((line + "\n").utf8)) }
    guard arguments[1] != "toggle" else {
      let favorites = try Favorites(file: file)
      for name in names { try favorites.toggle(Breed(name: name)) }
      return
    }
    let library = BreedLibrary(BreedRepository(world: .live(cache: .inMemory)))
    let outbox = try library.outbox(of: String.self, file: file) { log("performed \($0)") }
    if arguments[1] == "drain" { Task { await outbox.run() } }
    for name in names {
      do {
        try outbox.add(name)
        log("added \(name)")
      } catch let error as BreedError {
        return log("\(error.reason.rawValue) with \(outbox.pending.count) pending")
      }
      if Bool.random() { await Task.yield() }
    }
    while arguments[1] == "drain", !outbox.pending.isEmpty { await Task.yield() }
  }
}
