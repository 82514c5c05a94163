/// Everything outside the program that a repository touches. Pass another world to swap any of it.
///
/// Three things do not come from the world. The date that orders concurrent writers and the wait for a lock use the
/// system's clock, since another process has its own world. The jitter of a retry is random, since its purpose is to
/// differ between devices. A test sees it only as a wait on its clock, within the bounds of `RetryPolicy`.
///
/// ```swift
/// let world = World.live(urls: URLSet(base: backend), cache: .directory(folder))
/// ```
public struct World: Sendable {
  /// Nil in a live world, whose sessions come from `LiveSessions`. It is a closure because setting up the first
  /// `URLSession` takes milliseconds, which a client that only reads the cache need not spend.
  private(set) var injectedSession: (@Sendable () -> URLSession)?
  /// Where the feeds are.
  public var urls: URLSet
  /// The time, for the age of data, back-off and deadlines.
  public var clock: WallClock
  /// Where breeds and photos are kept.
  public var cache: CacheLocation

  /// For previews: by a feed's source, the URL of a feed in the standard format that a sync reads in its place.
  package var substituteFeeds: [URL: URL] = [:]

  /// The session whose configuration and protocols every request uses.
  ///
  /// In a live world this is the session of feeds with no scope. A new one replaces it when its cookies are dropped.
  public var session: URLSession {
    get { injectedSession?() ?? LiveSessions.session(for: "") }
    set { injectedSession = { newValue } }
  }

  /// Creates a world from its parts.
  public init(session: URLSession, urls: URLSet, clock: WallClock = .system, cache: CacheLocation = .inMemory) {
    self.init(urls: urls, clock: clock, cache: cache) { session }
  }

  /// `lazySession` must return the same session every time. Pass nil for the live sessions.
  package init(urls: URLSet, clock: WallClock, cache: CacheLocation, lazySession: (@Sendable () -> URLSession)?) {
    injectedSession = lazySession
    self.urls = urls
    self.clock = clock
    self.cache = cache
  }

  /// The real network, the system's clock and a cache on disk. Each scope has cookies of its own.
  public static func live(urls: URLSet = .live, cache: CacheLocation = .standard) -> World {
    World(urls: urls, clock: .system, cache: cache, lazySession: nil)
  }
}
