import Foundation

/// A temporary folder that is deleted with this object.
package final class Folder: Sendable {
  package let url = FileManager.default.temporaryDirectory.appendingPathComponent("breeds-test-\(UUID())")

  package init() throws {
    try FileManager.default.createDirectory(at: url, withIntermediateDirectories: true)
  }

  deinit {
    chmod(url.path, 0o755)
    try? FileManager.default.removeItem(at: url)
  }

  package subscript(name: String) -> URL { url.appendingPathComponent(name) }

  package var names: [String] { ((try? FileManager.default.contentsOfDirectory(atPath: url.path)) ?? []).sorted() }

  @discardableResult
  package func write(_ name: String, _ text: String) throws -> URL {
    try Data(text.utf8).write(to: self[name])
    return self[name]
  }
}
