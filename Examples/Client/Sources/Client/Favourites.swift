import BreedStore
import Observation

/// The person's favourites. They are the app's own data, so they live in a file of their own and not in the cache.
@MainActor @Observable
public final class Favourites {
  /// Copies of the breeds as they were when chosen, to show even when the cache is empty.
  private var saved: [Breed]
  private let file: URL
  private let library: Library

  /// Reads the favourites in `file`, if it exists.
  public init(file: URL, in library: Library) throws {
    self.file = file
    self.library = library
    let exists = FileManager.default.fileExists(atPath: file.path)
    saved = exists ? try JSONDecoder().decode([Breed].self, from: Data(contentsOf: file)) : []
  }

  /// The favourites, as the catalogue has them now.
  public var breeds: [Breed] {
    let catalog = library.state.catalog
    return saved.map { breed in
      breed.sourceID.flatMap { catalog?.breed(sourceID: $0) } ?? catalog?.breed(id: breed.id) ?? breed
    }
  }

  /// Adds the breed, or removes it if it is a favourite.
  public func toggle(_ breed: Breed) throws {
    let others = breeds.filter { $0.id != breed.id }
    let changed = others.count < saved.count ? others : others + [breed]
    try JSONEncoder().encode(changed).write(to: file, options: .atomic)
    saved = changed
  }
}
