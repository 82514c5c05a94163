@_exported import BreedFixtures
import Testing
@_exported import WebGroundwork

/// The checkout that the tests were built from.
package let packageRoot = URL(fileURLWithPath: #filePath).deletingLastPathComponent().deletingLastPathComponent()
  .deletingLastPathComponent()

/// A feed in which each item is a whole JSON value if it starts with a brace, and otherwise a name.
package func feed(_ records: String...) -> String { feed(records) }

package func feed(_ records: [String]) -> String {
  "{\"breeds\": [" + records.map { $0.hasPrefix("{") ? $0 : "{\"name\": \"\($0)\"}" }.joined(separator: ", ") + "]}"
}

package func url(_ text: String) -> URL {
  guard let url = URL(string: text) else { preconditionFailure("A test has the invalid URL \(text)") }
  return url
}

/// Bytes that start like a PNG file.
package func png(_ mark: UInt8 = 0, size: Int = 100) -> Data {
  Data([0x89, 0x50, 0x4E, 0x47, 0x0D, 0x0A, 0x1A, 0x0A]) + Data(repeating: mark, count: size - 8)
}

extension Data {
  package var text: String { String(decoding: self, as: UTF8.self) }
}

extension BreedState {
  package var names: [String]? { catalog?.breeds.map(\.name) }
}

/// Waits until `condition` holds, for the few conditions that nothing announces. No result depends on the length of the
/// pause. The limit only turns a hang into a failure at the caller's line, so it is far longer than any test needs.
package func eventually(
  within limit: Duration = .seconds(60), isolation: isolated (any Actor)? = #isolation,
  sourceLocation: SourceLocation = #_sourceLocation, _ condition: () async throws -> Bool
) async throws {
  let deadline = ContinuousClock.now + limit
  // On a busy machine another test may hold the main actor past the limit, so the time that this one has waited counts too.
  var waited = Duration.zero
  while try await !condition() {
    waited += .milliseconds(1)
    try #require(
      .now < deadline || waited < limit / 6, "The condition did not come true within \(limit).",
      sourceLocation: sourceLocation)
    try await Task.sleep(for: .milliseconds(1))
  }
}

extension Array {
  /// The element at `index`. Past the end this fails the test, where a subscript would end the whole run.
  package func at(_ index: Int, sourceLocation: SourceLocation = #_sourceLocation) throws -> Element {
    try #require(dropFirst(index).first, "There are only \(count) elements.", sourceLocation: sourceLocation)
  }
}

extension LoopbackServer {
  package var url: URL { TestSupport.url(origin + "/breeds.json") }
}
