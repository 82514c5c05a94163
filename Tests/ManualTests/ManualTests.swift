import TestSupport
import Testing

/// Checks that the manual's samples compile, its links exist and its output is real.
@Suite struct ManualTests {
  static let pages = ["README.md", "Examples/Client/README.md"] + files(in: "docs", ending: ".md")

  private static func files(in folder: String, ending: String) -> [String] {
    let paths = FileManager.default.subpaths(atPath: packageRoot.appendingPathComponent(folder).path) ?? []
    return paths.filter { $0.hasSuffix(ending) }.map { folder + "/" + $0 }.sorted()
  }

  private func text(of path: String) throws -> String {
    try Data(contentsOf: packageRoot.appendingPathComponent(path)).text
  }

  @Test(arguments: pages)
  func everySwiftSampleIsCompiledSomewhere(page: String) throws {
    let paths = ["Tests", "Examples/Client/Sources", "Examples/Client/Tests"].flatMap {
      Self.files(in: $0, ending: ".swift")
    }
    let unindented: (String) -> String = {
      $0.split(separator: "\n").map { $0.drop { $0 == " " } }.joined(separator: "\n")
    }
    let code = try (paths + ["Examples/Client/Package.swift"]).map { unindented(try text(of: $0)) }
    for block in try text(of: page).components(separatedBy: "```swift\n").dropFirst() {
      let sample = unindented(block.components(separatedBy: "```")[0])
      #expect(code.contains { $0.range(of: sample, options: .literal) != nil }, "\(sample)")
    }
  }

  @Test(arguments: pages)
  func everyLinkLeadsToAFile(page: String) throws {
    let folder = packageRoot.appendingPathComponent(page).deletingLastPathComponent()
    for link in try text(of: page).components(separatedBy: "](").dropFirst() where !link.hasPrefix("http") {
      let path = String(link.prefix { $0 != ")" && $0 != "#" })
      #expect(FileManager.default.fileExists(atPath: folder.appendingPathComponent(path).path), "\(path)")
    }
  }

  @Test(.runsPrograms) func theREADMEShowsWhatTheCommandPrints() async throws {
    let block = try text(of: "README.md").components(separatedBy: "```console\n").at(1).components(separatedBy: "```")[
      0]
    let lines = block.split(separator: "\n")
    let commands = lines.filter { $0.hasPrefix("$ breeds") }.map { "\"$1\"" + $0.dropFirst("$ breeds".count) }
    let output = try await Subprocess(commands.joined(separator: "\n"), [Subprocess.breeds]).result().output.text
    let words: (String) -> [Substring] = { $0.split { $0.isWhitespace || "█░".contains($0) } }
    #expect(commands.count == 3)
    #expect(words(output) == words(lines.filter { !$0.hasPrefix("$ ") }.joined(separator: "\n")))
  }
}
