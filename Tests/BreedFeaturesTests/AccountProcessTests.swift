import BreedFeatures
import TestSupport
import Testing

/// An account's file that real processes share: a sign-out, a takeover under kills, and the locks of an idle app.
@MainActor @Suite(.runsPrograms, .timeLimit(.minutes(5))) struct AccountProcessTests {
  let backend: NoteBackend
  let data: Folder
  let ada = BreedFeed.standard.scoped(to: "ada")
  let origin = "https://api.invalid"

  init() throws {
    (backend, data) = try (NoteBackend("secret"), Folder())
  }

  private func probe(_ mode: String, name: String = "", origin: String? = nil, wrapper: String = "") throws
    -> Subprocess
  {
    try Subprocess(
      "exec " + wrapper + #""$@""#,
      [Subprocess.product("FileProbe"), mode, data.url.path, name, "0", origin ?? self.origin])
  }

  @available(iOS 17, macOS 14, *) private func launch(at base: String? = nil, from former: String? = nil)
    -> BreedLibrary
  {
    backend.launch(ada, data: data.url) { ($0.baseURL, $0.formerBaseURL) = (url(base ?? origin), former.map(url)) }
  }

  private func isOnDisk(_ text: String) throws -> Bool {
    try backend.stores(text)
      || data.names.contains { try Data(contentsOf: data[$0]).range(of: Data(text.utf8)) != nil }
  }

  @Test @available(iOS 17, macOS 14, *) func afterAnotherProcessSignsOutThisOneShowsAndStoresNothing() async throws {
    let gate = Stubs.Gate()
    backend.setNetwork { request, serve in
      if request.url.path == "/breeds.json" { return .json(#"[{"name": "Private cat"}]"#) }
      return request.method == "GET"
        ? serve() : .json(#"{"id": 9, "text": "a", "due_at": null, "x": "reply"}"#).held(by: gate)
    }
    let library = launch()
    let (notes, outbox) = (await library.readNotes(), try library.drafts())
    let value = library.value([Note].self, at: "cats/7/notes", maxAge: .seconds(3600))
    #expect(library.breeds == [])
    await value.refresh()
    await library.refresh()
    try library.favorites.toggle(library.breeds.at(0))
    try outbox.add("draft")
    try notes.create(Note(text: "a"))
    let running = Task { await library.run() }
    try await eventually { backend.stubs.requests.last?.method == "POST" && value.value?.count == 1 }

    #expect(try await probe("leave").result().status == 0)
    try await eventually { value.value == nil && library.breeds == [] && library.favorites.breeds == [] }
    gate.open()
    try await eventually { library.status.pendingCount == 1 }
    #expect(notes.rows.isEmpty && library.changes.isEmpty && outbox.pending == [])
    #expect(#expect(throws: BreedError.self) { try library.favorites.toggle(.sample) }?.reason == .signedOut)
    try await eventually { try !isOnDisk("secret") && !backend.stores("Private cat") }
    #expect(try !isOnDisk(#""reply""#) && !isOnDisk("due_at"))
    running.cancel()
  }

  @Test @available(iOS 17, macOS 14, *) func aRepositoryThatRunsNothingLearnsOfASignOutAtItsNextCall() async throws {
    let repository = launch().repository
    _ = try await repository.value([Note].self, at: "notes", maxAge: .seconds(3600))
    #expect(try await probe("leave").result().status == 0)
    let back = launch().repository
    _ = try await back.value([Note].self, at: "cats/7/notes", maxAge: .seconds(3600))
    let error = await #expect(throws: BreedError.self) {
      try await repository.value([Note].self, at: "notes", maxAge: .seconds(3600))
    }
    #expect(error?.reason == .signedOut && backend.stubs.requests.count == 2)
    #expect(try await back.value([Note].self, at: "cats/7/notes", maxAge: .seconds(3600)).count == 1)
  }

  @Test @available(iOS 17, macOS 14, *) func aTakeoverThatIsRacedAndKilledLosesAndDoublesNothing() async throws {
    let first = launch(at: "https://0.invalid")
    for number in 0..<100 { try first.notes.create(Note(text: "\(number)")) }
    for round in 1...10 {
      let (old, new) = ("https://\(round - 1).invalid", "https://\(round).invalid")
      let (names, processes) = (data.names, try (0..<2).map { _ in try probe("move", name: old, origin: new) })
      // The kill comes at an arbitrary point from the creation of the new file on.
      try await eventually { data.names != names }
      try await Task.sleep(for: .milliseconds(round * round))
      for process in processes.prefix(1 + round % 2) { process.send(SIGKILL) }
      for process in processes { _ = try await process.result() }
      #expect(launch(at: old).changes.count + launch(at: new).changes.count == 100)
      #expect(launch(at: new, from: old).notes.texts == (0..<100).map { "\($0)" } && launch(at: old).changes.isEmpty)
    }
  }

  /// iOS kills an app that is suspended with a lock in a shared folder.
  @Test(.enabled(if: FileManager.default.isExecutableFile(atPath: "/usr/bin/strace"))) func anIdleLibraryTakesNoLock()
    async throws
  {
    let server = try LoopbackServer { $0.reply(text: #"[{"id": 1, "name": "Manx"}]"#) }
    let trace = backend.folder["trace"]
    let process = try probe(
      "idle", origin: server.origin, wrapper: "strace -f -o '\(trace.path)' -e trace=fcntl,flock,pread64 ")
    try await eventually { process.output.hasSuffix("\n") }
    let id = try #require(pid_t(process.output.trimmed))
    await #expect(throws: Never.self) {
      try await eventually { try Self.pollsSinceLastLock(in: Data(contentsOf: trace).text) >= 6 }
    }
    kill(id, SIGKILL)
    // A child that nobody waits for makes Swift Testing's exit tests wait for good.
    _ = try await process.result()
  }

  /// The probe reads the four bytes of the file's change counter twice a second.
  private nonisolated static func pollsSinceLastLock(in trace: String) -> Int {
    let calls = trace.split(separator: "\n")
    guard let lastLock = calls.lastIndex(where: { $0.contains("LK") || $0.contains("flock") }) else { return 0 }
    return calls[lastLock...].count { $0.contains(", 4, 24)") }
  }
}
