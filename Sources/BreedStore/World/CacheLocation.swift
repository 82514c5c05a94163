/// Where a repository keeps breeds and photos.
public struct CacheLocation: Sendable, Hashable {
  /// The cache's folder, or `nil` in memory.
  public let directoryURL: URL?
  /// What an in-memory cache holds from the start.
  var contents: BreedCatalog?

  /// A private cache in memory, which is freed with its repository.
  public static let inMemory: CacheLocation = CacheLocation(directoryURL: nil)

  /// A private cache in memory that starts as if it had synced `catalog`.
  package static func inMemory(holding catalog: BreedCatalog) -> CacheLocation {
    CacheLocation(directoryURL: nil, contents: catalog)
  }

  /// The folder `breeds` in the platform's caches folder.
  ///
  /// Outside a sandbox, all of a user's programs have the same caches folder, on macOS as on Linux. Use
  /// ``directory(_:)`` there for a cache of your own.
  public static var standard: CacheLocation {
    let caches = FileManager.default.urls(for: .cachesDirectory, in: .userDomainMask).first
    return .directory((caches ?? FileManager.default.temporaryDirectory).appendingPathComponent("breeds"))
  }

  /// The file `breeds.sqlite` in this folder, made on the first write. Any number of repositories and processes may
  /// share it.
  public static func directory(_ url: URL) -> CacheLocation {
    CacheLocation(directoryURL: url)
  }

  /// Hashes the folder.
  public func hash(into hasher: inout Hasher) {
    hasher.combine(directoryURL)
  }
}
