/// Everything outside the program that a repository touches. Pass another world to swap any of it.
///
/// Three things do not come from it. The date that orders racing writers and the wait for a lock use the system's clock,
/// since the other process has a world of its own. And the jitter of a retry is random, since its one purpose is to differ
/// between devices; a test sees it only as a wait on its clock, of a length that `RetryPolicy` bounds.
///
/// ```swift
/// let world = World.live(urls: URLSet(base: backend), cache: .directory(folder))
/// ```
public struct World: Sendable {
  /// Holds no cookies or credentials on disk, and is never released.
  private static let liveSession: URLSession = URLSession(configuration: .ephemeral)

  /// Setting up the first `URLSession` takes milliseconds, which a client that only reads the cache is spared.
  private(set) var lazySession: @Sendable () -> URLSession
  /// Where the feeds are.
  public var urls: URLSet
  /// The time, for the age of data, back-off and deadlines.
  public var clock: WallClock
  /// Where breeds and photos are kept.
  public var cache: CacheLocation

  /// The session whose configuration and protocols every request uses.
  public var session: URLSession {
    get { lazySession() }
    set { lazySession = { newValue } }
  }

  /// Creates a world from its parts.
  public init(session: URLSession, urls: URLSet, clock: WallClock = .system, cache: CacheLocation = .inMemory) {
    self.init(urls: urls, clock: clock, cache: cache) { session }
  }

  /// `lazySession` must return the same session every time.
  package init(urls: URLSet, clock: WallClock, cache: CacheLocation, lazySession: @escaping @Sendable () -> URLSession)
  {
    self.lazySession = lazySession
    self.urls = urls
    self.clock = clock
    self.cache = cache
  }

  /// The real network, the system's clock and a cache on disk.
  public static func live(urls: URLSet = .live, cache: CacheLocation = .standard) -> World {
    World(urls: urls, clock: .system, cache: cache) { liveSession }
  }
}
