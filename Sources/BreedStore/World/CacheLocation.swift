/// Where a repository keeps breeds and photos.
public struct CacheLocation: Sendable, Hashable {
  /// The cache's folder, or `nil` in memory.
  public let directoryURL: URL?
  /// What an in-memory cache holds from the start.
  var contents: BreedCatalog?
  /// The folder of a cache that this one starts as a copy of.
  package var predecessorURL: URL?
  /// Whether it is ``standard``, beside which the person's own data has a standard place too.
  var isStandard: Bool = false

  /// A private cache in memory, which is freed with its repository.
  public static let inMemory: CacheLocation = CacheLocation(directoryURL: nil)

  /// A private cache in memory that starts as if it had synced `catalog`.
  package static func inMemory(holding catalog: BreedCatalog) -> CacheLocation {
    CacheLocation(directoryURL: nil, contents: catalog)
  }

  /// A folder for this program in the platform's caches folder.
  ///
  /// Outside a sandbox it starts as a copy of the folder `breeds`, which all programs shared before release 2.0.
  public static var standard: CacheLocation {
    let own = URL.programFolder(in: .cachesDirectory)
    return CacheLocation(
      directoryURL: own, predecessorURL: own.deletingLastPathComponent().appending(path: "breeds"), isStandard: true)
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

extension URL {
  /// In a sandbox, whose home is in a container, the system's folders already belong to one program.
  static func programFolder(in place: FileManager.SearchPathDirectory) -> URL {
    let base = FileManager.default.urls(for: place, in: .userDomainMask).first ?? FileManager.default.temporaryDirectory
    let program = Bundle.main.bundleIdentifier ?? ProcessInfo.processInfo.processName
    let name = NSHomeDirectory().contains("/Containers/") ? "breeds" : "breeds-\(program)"
    return base.appending(path: name, directoryHint: .isDirectory)
  }
}
