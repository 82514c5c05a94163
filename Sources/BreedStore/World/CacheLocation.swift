/// Where a repository keeps breeds and photos.
public struct CacheLocation: Sendable, Hashable {
  /// Nil in memory.
  package let directoryURL: URL?
  /// What an in-memory cache holds from the start.
  var seed: Seed?

  struct Seed: Hashable {
    let breeds: [Breed]
    let source: URL
    let syncedAt: Date
  }

  /// A cache of the repository's own, which goes with it.
  public static let inMemory: CacheLocation = CacheLocation(directoryURL: nil)

  /// A cache of the repository's own that starts with `breeds`, as if `source` had been synced at that date.
  package static func inMemory(holding breeds: [Breed], from source: URL, syncedAt: Date) -> CacheLocation {
    CacheLocation(directoryURL: nil, seed: Seed(breeds: breeds, source: source, syncedAt: syncedAt))
  }

  /// The folder `breeds` in the platform's caches folder.
  public static var standard: CacheLocation {
    let caches = FileManager.default.urls(for: .cachesDirectory, in: .userDomainMask).first
    return .directory((caches ?? FileManager.default.temporaryDirectory).appendingPathComponent("breeds"))
  }

  /// The file `breeds.sqlite` in this folder, made on the first write. Any number of repositories and processes may
  /// share it.
  public static func directory(_ url: URL) -> CacheLocation {
    CacheLocation(directoryURL: url)
  }
}
