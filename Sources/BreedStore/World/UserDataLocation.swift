/// Where the person's own data is kept. Unlike the cache, it cannot be fetched again.
public struct UserDataLocation: Sendable, Hashable {
  /// Nil in memory.
  let directoryURL: URL?

  /// In memory, and freed with its repository, as for a preview.
  public static let inMemory: UserDataLocation = UserDataLocation(directoryURL: nil)

  /// A folder for this program in Application Support.
  ///
  /// An Apple TV lets an app write only to its caches folder, so the data is there. tvOS may delete it while the app is
  /// not running.
  public static var standard: UserDataLocation {
    #if os(tvOS)
      .directory(.programFolder(in: .cachesDirectory))
    #else
      .directory(.programFolder(in: .applicationSupportDirectory))
    #endif
  }

  /// One SQLite file for each account in this folder, made on the first write. Any number of processes may share it.
  public static func directory(_ url: URL) -> UserDataLocation { UserDataLocation(directoryURL: url) }
}
