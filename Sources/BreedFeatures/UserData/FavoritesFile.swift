import WebGroundwork

/// The favourites on the disk. Every later release must read what this writes: see docs/compatibility.md.
struct FavoritesFile: Sendable {
  private struct Version: Decodable {
    let version: Int
  }

  private struct Contents: Codable {
    let version: Int
    let breeds: [Breed]
  }

  private static let version: Int = 1

  let url: URL

  /// A file that is not there has no favourites.
  func read() throws(BreedError) -> [Breed] {
    guard url.isFileURL else { throw failure(.unreadableFile, "read", "it is not a file") }
    let json: Data
    do {
      json = try Data(contentsOf: url)
    } catch CocoaError.fileReadNoSuchFile {
      return []
    } catch {
      throw failure(.unreadableFile, "read", "\(SystemError(behind: error))").caused(by: error)
    }
    if let stated = try? JSONDecoder().decode(Version.self, from: json), stated.version != Self.version {
      throw failure(.cacheIncompatible, "read", "they are in format \(stated.version), of another release")
    }
    do {
      return try JSONDecoder().decode(Contents.self, from: json).breeds
    } catch {
      throw failure(.unreadableFile, "read", JSONFault.explain(error, in: json)).caused(by: error)
    }
  }

  func write(_ breeds: [Breed]) throws(BreedError) {
    let encoder = JSONEncoder()
    encoder.outputFormatting = [.prettyPrinted, .sortedKeys, .withoutEscapingSlashes]
    do {
      try FileManager.default.createDirectory(at: url.deletingLastPathComponent(), withIntermediateDirectories: true)
      try encoder.encode(Contents(version: Self.version, breeds: breeds)).write(to: url, options: .atomic)
    } catch {
      let cause = SystemError(behind: error)
      throw failure(cause.code == ENOSPC ? .diskFull : .other, "write", "\(cause)").caused(by: error)
    }
  }

  func delete() throws(BreedError) {
    guard unlink(url.path) != 0, errno != ENOENT else { return }
    throw failure(.other, "delete", "\(SystemError())")
  }

  private func failure(_ reason: BreedError.Reason, _ verb: String, _ cause: String) -> BreedError {
    BreedError(code: .storage, reason: reason, message: "Could not \(verb) the favourites at \(url.path): \(cause).")
  }
}
