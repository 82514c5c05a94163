import BreedFixtures

@main
enum Main {
  static func main() async throws {
    let arguments = Array(CommandLine.arguments.dropFirst())
    guard arguments.count >= 2 else { throw Failure("Usage: Benchmarks BREEDS SQLITE3 [memory|sync|show|stubs]...") }
    let wants: (String) -> Bool = { arguments.count == 2 || arguments.dropFirst(2).contains($0) }
    let scratch = FileManager.default.temporaryDirectory.appendingPathComponent("breeds-benchmark-\(UUID())")
    try FileManager.default.createDirectory(at: scratch, withIntermediateDirectories: true)
    defer { try? FileManager.default.removeItem(at: scratch) }

    let feeds = try [2000, 20_000].map { try SyntheticFeed(.catFancy, count: $0, in: scratch) }
    let catAPIFeeds = try [100, 2000].map { try SyntheticFeed(.theCatAPI, count: $0, in: scratch) }
    let processes = ProcessCases(breeds: arguments[0], sqlite: arguments[1], feeds: feeds)
    Report.printHeader()
    // Memory comes first: on Linux a child's peak is never reported as less than its parent's.
    if wants("memory") { try processes.measureMemory() }
    if wants("show") { try await processes.measureShow() }
    // Off the main actor, whose extra hop would be part of every figure.
    if wants("stubs") { try await Task.detached { try await StubCases.measure() }.value }
    if wants("sync") { try await Task.detached { try await SyncCases.measure(feeds, catAPIFeeds) }.value }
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
