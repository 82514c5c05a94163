import BreedFeatures

/// Changes a person's data in a process that a test can kill or race:  FileProbe MODE FILE NAME COUNT ORIGIN [SECONDS]
///
/// The modes are toggle, add, send and signOut. It prints a line, unbuffered, after each action that was accepted. In the
/// mode send it also posts the actions to ORIGIN, until none is left. For the modes of ``RecordProbe``, FILE is the
/// folder of the account's file, and the world's clock is SECONDS ahead.
///
/// In the modes leave, move and idle, FILE is the folder of `userData`, and ORIGIN is the backend. They sign out, take over
/// the data of the backend NAME, and run a library and a list until the process is killed, whose id is printed.
@main
enum FileProbe {
  struct Cat: Codable {
    let name: String
  }

  @MainActor static func main() async throws {
    guard #available(iOS 17, macOS 14, *), let origin = URL(string: CommandLine.arguments[5]) else { return }
    signal(SIGXFSZ, SIG_IGN)
    let arguments = CommandLine.arguments
    let (mode, file) = (arguments[1], URL(fileURLWithPath: arguments[2]))
    let names = (0..<(Int(arguments[4]) ?? 0)).lazy.map { "\(arguments[3])-\($0)" }
    guard mode != "toggle" else {
      let favorites = try Favorites(file: file)
      for name in names { try favorites.toggle(Breed(name: name)) }
      return
    }
    var world = World.live(urls: URLSet(base: origin), cache: .inMemory)
    if ["open", "store", "relate"].contains(mode) {
      world.userData = .directory(file)
      world.clock = WallClock(ContinuousClock(), start: Date() + (arguments.last.flatMap(TimeInterval.init) ?? 0))
      log("opening")
      let library = BreedLibrary(BreedRepository(world: world, feed: .standard.scoped(to: "ada")))
      return try await RecordProbe(library: library).run(mode, names: Array(names))
    }
    guard !["leave", "move", "idle"].contains(mode) else {
      world.userData = .directory(file)
      if mode == "idle" { world.cache = .directory(file) }
      var options = BreedRepository.Options(baseURL: origin)
      options.formerBaseURL = URL(string: arguments[3])
      let library = BreedLibrary(BreedRepository(world: world, feed: .standard.scoped(to: "ada"), options: options))
      if mode == "leave" { try await library.repository.signOut() }
      guard mode == "idle" else { return }
      let cats = library.records(of: Cat.self, at: "cats")
      await cats.refresh()
      log("\(getpid())")
      async let _: Void = cats.run()
      return await library.run()
    }
    let repository = BreedRepository(world: world, feed: .standard.scoped(to: "ada"))
    let outbox = try BreedLibrary(repository).outbox(of: String.self, file: file) {
      try await repository.send(.post, "votes", json: $0)
    }
    if mode == "signOut" { try await repository.signOut() }
    if mode == "send" { Task { await outbox.run() } }
    for name in names {
      do {
        try outbox.add(name)
        log("added \(name)")
      } catch let error as BreedError {
        return log("\(error.reason.rawValue) with \(outbox.pending.count) pending")
      }
      if mode == "send" { try await Task.sleep(for: .milliseconds(Int.random(in: 0...9))) }
    }
    if mode == "add" { log("\(outbox.pending.count) pending") }
    while mode == "send", !outbox.pending.isEmpty { try await Task.sleep(for: .milliseconds(5)) }
  }
}

func log(_ line: String) { try? FileHandle.standardOutput.write(contentsOf: Data((line + "\n").utf8)) }
