/// Everything outside the program that a repository touches. Pass another world to swap any of it.
///
/// It is passed as a value, because a global one would race under parallel tests, and a task-local one cannot be set at launch.
///
/// Three things do not come from the world. The date that orders concurrent writers and the wait for a lock use the
/// system's clock, since another process has its own world. The jitter of a retry is random, since its purpose is to
/// differ between devices. A test sees it only as a wait on its clock, within the bounds of `RetryPolicy`.
///
/// ```swift
/// let world = World.live(urls: URLSet(base: backend), cache: .directory(folder))
/// ```
public struct World: Sendable {
  /// It is ephemeral, so it keeps no credentials on disk. Each account's cookies are in a jar of its own.
  private static let liveSession: URLSession = URLSession(configuration: .ephemeral)

  /// Nil in a live world. It is a closure because setting up the first `URLSession` takes milliseconds, which a client
  /// that only reads the cache need not spend.
  private(set) var injectedSession: (@Sendable () -> URLSession)?
  /// The same in every copy of a world, and in all live worlds.
  private(set) var id: String = "live"
  /// The values of the injected session's headers that are named like credentials.
  private(set) var sessionCredentials: [String] = []
  private var chosenUserData: UserDataLocation?
  /// Where the feeds are.
  public var urls: URLSet
  /// The time, for the age of data, back-off and deadlines.
  public var clock: WallClock
  /// Where breeds and photos are kept.
  public var cache: CacheLocation

  /// For tests and previews: whether ``userData`` is by default wherever the cache is.
  package var keepsUserDataWithCache: Bool = false
  /// For previews: by a feed's source, the URL of a feed in the standard format that a sync reads in its place.
  package var substituteFeeds: [URL: URL] = [:]

  /// The session whose configuration and protocols every request uses.
  public var session: URLSession {
    get { injectedSession?() ?? Self.liveSession }
    set {
      injectedSession = { newValue }
      sessionCredentials = Array(newValue.configuration.credentialHeaders.values)
      id = UUID().uuidString
    }
  }

  /// Where the person's own data is kept: favourites, outboxes, unsent changes and lasting cookies.
  ///
  /// It is `.standard` if the cache is. Beside any other cache it is `nil` until it is set, and storing such data throws.
  public var userData: UserDataLocation? {
    get {
      if let chosenUserData { return chosenUserData }
      if cache.isStandard { return .standard }
      return keepsUserDataWithCache ? UserDataLocation(directoryURL: cache.directoryURL) : nil
    }
    set { chosenUserData = newValue }
  }

  /// Creates a world from its parts.
  public init(
    session: URLSession, urls: URLSet, clock: WallClock = .system, cache: CacheLocation = .inMemory,
    userData: UserDataLocation? = nil
  ) {
    self.init(urls: urls, clock: clock, cache: cache, lazySession: nil)
    self.session = session
    self.userData = userData
  }

  /// `lazySession` must return the same session every time. Pass nil for the live one.
  package init(urls: URLSet, clock: WallClock, cache: CacheLocation, lazySession: (@Sendable () -> URLSession)?) {
    injectedSession = lazySession
    if lazySession != nil { id = UUID().uuidString }
    self.urls = urls
    self.clock = clock
    self.cache = cache
  }

  /// Whether the account's cookies are the injected session's. Any other account has a jar of its own.
  func usesSessionCookies(for account: Account) -> Bool { injectedSession != nil && account.scope.isEmpty }

  /// The real network, the system's clock and a cache on disk.
  public static func live(urls: URLSet = .live, cache: CacheLocation = .standard, userData: UserDataLocation? = nil)
    -> World
  {
    var world = World(urls: urls, clock: .system, cache: cache, lazySession: nil)
    world.userData = userData
    return world
  }
}
