/// A cache as a whole, for a settings screen or a widget: what it holds, and ways to empty it.
///
/// ```swift
/// let cache = BreedCache(world.cache)
/// let size = try await cache.usage().bytesOnDisk
/// try await cache.removePhotos()
/// ```
///
/// Every method throws a `BreedError` with the code `storage`, or `CancellationError`.
public struct BreedCache: Sendable {
  /// A feed in the cache.
  public struct Feed: Sendable, Hashable {
    /// The feed's URL or file, without any password or key.
    public let source: URL
    /// How many breeds it has.
    public let breedCount: Int
    /// When the feed last supplied or confirmed them.
    public let syncedAt: Date
    /// Whether they are a seed, and the feed has not been synced yet.
    public let isSeed: Bool
    /// The format with which the feed was read.
    package let format: BreedFeed.Format
    /// Whether the feed's URL had a password or a key, so that ``source`` is not enough to sync it again.
    package let needsCredentials: Bool
  }

  /// What a cache holds.
  public struct Usage: Sendable, Hashable {
    /// The size of the cache's files; zero in memory.
    public internal(set) var bytesOnDisk: Int = 0
    /// The size of the photos, which is part of that.
    public internal(set) var photoBytes: Int = 0
    /// How many photos there are.
    public internal(set) var photoCount: Int = 0
    /// The feeds, the last synced first.
    public internal(set) var feeds: [Feed] = []
  }

  private let cacheStore: CacheStore

  /// Opens the cache at `location`. A cache in memory belongs to one repository, so use ``BreedRepository/cache`` there.
  /// - Parameters:
  ///   - location: Where the cache is. Nothing is created there.
  ///   - onEvent: Called for any repair that a call had to make.
  public init(_ location: CacheLocation, onEvent: (@Sendable (BreedEvent) -> Void)? = nil) {
    self.init(CacheStore(location) { onEvent?(BreedEvent(kind: .repair, message: $0)) })
  }

  init(_ cacheStore: CacheStore) {
    self.cacheStore = cacheStore
  }

  /// Returns what the cache holds, without loading any of it.
  public func usage() async throws -> Usage {
    try await cacheStore.usage()
  }

  /// Returns the catalogue of one of the cache's feeds, or `nil` if it has none from `source`.
  public func catalog(from source: URL) async throws -> BreedCatalog? {
    try await cacheStore.loadFeed(at: source).feed?.catalog
  }

  /// Returns one breed of a cached feed. It reads only that breed's row.
  public func breed(id: Breed.ID, from source: URL) async throws -> Breed? {
    try await cacheStore.breed(id: id, inFeedAt: source)
  }

  /// Returns the first breed with this `sourceID` in a cached feed. That id stays the same when a breed is renamed.
  public func breed(sourceID: String, from source: URL) async throws -> Breed? {
    try await cacheStore.breed(sourceID: sourceID, inFeedAt: source)
  }

  package func namesakes(of breed: Breed, from source: URL) async throws -> [Breed] {
    try await cacheStore.read { try FeedTable($0, source: source).breeds()?.namesakes(of: breed) } ?? []
  }

  /// Returns a breed's photo if a repository has stored it, fresh or stale. It never touches the network.
  public func photo(of breed: Breed, from source: URL) async throws -> Data? {
    try await cacheStore.photo(
      for: PhotoSource(of: breed, inFeedAt: source)?.key, breedKeys: PhotoSource.breedKeys(of: breed, inFeedAt: source),
      scope: source.feedScope)
  }

  /// Removes every photo, gives its space back to the disk, and returns how many bytes the cache's files shrank by.
  ///
  /// It works on a full disk. A photo that this process is downloading at the time is not stored.
  @discardableResult
  public func removePhotos() async throws -> Int {
    try await cacheStore.removePhotos()
  }

  /// Deletes the cache's files and returns how many bytes they held. It also drops the cookies of the accounts that
  /// have used this cache in this process. It removes the server's records too. Favourites and unsent changes stay.
  ///
  /// In this process, streams go idle, and work in flight stores nothing and is not sent again. A read that another
  /// process has in flight stores nothing either.
  ///
  /// Other files in the folder stay, and so does another program's database that has the cache's name.
  @discardableResult
  public func removeAll() async throws -> Int {
    // Afterwards, so that a reply in flight cannot set them again.
    defer { AccountCookies.remove(usedIn: [cacheStore.id]) }
    await RecordStore.removeServerRecords(usingCache: cacheStore.id)
    return try await cacheStore.removeAll()
  }
}
