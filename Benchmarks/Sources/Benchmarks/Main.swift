import BreedFixtures

@main
enum Main {
  /// With an async `main`, the main actor moves between threads on Linux, and its CPU time could not be measured.
  static func main() {
    Task { @MainActor in
      do {
        try await run()
        exit(0)
      } catch {
        print(error)
        exit(1)
      }
    }
    RunLoop.main.add(Timer(timeInterval: 3600, repeats: true) { _ in }, forMode: .default)
    RunLoop.main.run()
  }

  @MainActor private static func run() async throws {
    let arguments = Array(CommandLine.arguments.dropFirst())
    guard arguments.count >= 2 else { throw Failure("Usage: Benchmarks BREEDS SQLITE3 [GROUP]...") }
    let wants: @Sendable (String) -> Bool = { arguments.count == 2 || arguments.dropFirst(2).contains($0) }
    let scratch = FileManager.default.temporaryDirectory.appendingPathComponent("breeds-benchmark-\(UUID())")
    try FileManager.default.createDirectory(at: scratch, withIntermediateDirectories: true)
    defer { try? FileManager.default.removeItem(at: scratch) }

    let feeds = try [100, 2000].map { try SyntheticFeed(.theCatAPI, count: $0, in: scratch) }
    let processes = ProcessCases(breeds: arguments[0], sqlite: arguments[1])
    Report.printHeader()
    // Memory comes first: on Linux a child's peak is never reported as less than its parent's.
    if wants("memory") { try processes.measureMemory(of: SyntheticFeed(.catFancy, count: 20_000, in: scratch)) }
    if wants("show") { try await processes.measureShow(in: feeds[1]) }
    if wants("screens") {
      let screens = ScreenCases(scratch: scratch)
      try await screens.measureColdScreen()
      try await screens.measureFling()
      try await screens.measureSyncAmongPhotos()
      try await screens.measureFrames()
    }
    if wants("models") { try await ModelCases.measureFavorites() }
    if wants("outbox") {
      try await OutboxCases(scratch: scratch).measureAdd()
      try await OutboxCases(scratch: scratch).measureSending()
    }
    let (records, sending) = (RecordCases(scratch: scratch), RecordSendingCases(scratch: scratch))
    if wants("lists") {
      try await records.measureFirstRows()
      try await records.measureFirstPage()
      try await records.measureRefresh()
      try await records.measureLookups()
    }
    if wants("changes") {
      try await records.measureUpdate()
      try await records.measureUpdateDuringPage()
      try await records.measureCreate()
    }
    if wants("sending") {
      try await sending.measureCreates()
      try await sending.measureRequestsOfCreates()
    }
    if wants("files") {
      try await sending.measureFile()
      try await sending.measureMemoryOfUpload()
    }
    if wants("pages") { try await ModelCases.measurePages() }
    // Off the main actor, whose extra hop would be part of every figure.
    try await Task.detached {
      if wants("models") { try await ModelCases.measureCachedValue(in: scratch) }
      let cases = try feeds.map(FeedCases.init)
      for each in cases where wants("launch") { try await each.measureLaunch() }
      for each in cases where wants("search") { try await each.measureSearch() }
      if wants("photos") { try await PhotoCases.measure(in: scratch) }
      if wants("requests") { try await RequestCases.measure() }
      for each in cases where wants("sync") { try await each.measureSync() }
      if wants("growth") { try await cases[1].measureGrowth(to: SyntheticFeed(.theCatAPI, count: 20_000, in: scratch)) }
      if wants("stubs") { try await StubCases.measure() }
    }.value
  }
}

struct Failure: Error, CustomStringConvertible {
  let description: String

  init(_ description: String) {
    self.description = description
  }
}

/// Stops the run if a case did not do the work that it claims to time.
func verify(_ condition: Bool, _ claim: String) throws {
  guard condition else { throw Failure("Not true: \(claim)") }
}
