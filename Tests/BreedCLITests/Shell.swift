import TestSupport
import Testing

@testable import BreedCLI

/// Runs commands in process, against stubs, a manual clock and a cache of its own.
struct Shell {
  struct Run {
    let status: Int32
    let output: String
    let errors: String

    var json: NSDictionary? { try? JSONSerialization.jsonObject(with: Data(output.utf8)) as? NSDictionary }
  }

  let stubs = Stubs()
  let clock = ManualClock()
  let folder: Folder
  var variables: [String: String]
  /// Nil for pipes.
  var width: Int?

  init() throws {
    folder = try Folder()
    variables = ["BREEDS_CACHE_DIR": folder.url.path]
  }

  /// Splits `line` at spaces.
  @discardableResult
  func callAsFunction(_ line: String) async -> Run {
    let (output, errors) = (Locked(Data()), Locked(Data()))
    let channel: (Locked<Data>) -> Channel = { sink in Channel(width: width) { data in sink.withLock { $0 += data } } }
    let tool = Tool(
      world: .test(stubs: stubs, clock: clock), variables: variables, output: channel(output), errors: channel(errors))
    let status = await tool.run(line.split(separator: " ").map(String.init))
    return Run(status: status, output: output.value.text, errors: errors.value.text)
  }

  /// Runs the lines and compares all that they print with a file in Snapshots. RECORD_SNAPSHOTS=1 rewrites the file.
  func expectSnapshot(_ name: String, _ lines: String..., location: SourceLocation = #_sourceLocation) async throws {
    var transcript = ""
    for line in lines {
      let run = await self(line)
      let errors = run.errors.split(separator: "\n", omittingEmptySubsequences: false).dropLast().map {
        "! \($0)".trimmed + "\n"
      }
      transcript +=
        "$ breeds \(line)".trimmed + "\n" + run.output + errors.joined()
        + (run.status == 0 ? "" : "[exit \(run.status)]\n")
    }
    transcript = transcript.replacingOccurrences(of: folder.url.path, with: "CACHE").replacingOccurrences(
      of: "\u{1B}", with: "␛")
    let file = packageRoot.appendingPathComponent("Tests/BreedCLITests/Snapshots/\(name).txt")
    if ProcessInfo.processInfo.environment["RECORD_SNAPSHOTS"] == "1" {
      try Data(transcript.utf8).write(to: file)
      Issue.record(
        "Recorded \(name). Read it, then run the tests again without RECORD_SNAPSHOTS.", sourceLocation: location)
    }
    #expect(
      try transcript.components(separatedBy: "\n") == Data(contentsOf: file).text.components(separatedBy: "\n"),
      sourceLocation: location)
  }
}
