extension BreedRepository {
  /// A repository's limits, and how it names itself and reports.
  public struct Options: Sendable {
    /// When a feed is asked again.
    public var retry: RetryPolicy
    /// The deadline for one photo, or for one feed with all its retries and pages.
    public var timeout: Duration
    /// The most bytes of photos to keep. The least recently used go first.
    public var photoCacheLimit: Int
    /// The `User-Agent` of every request. By default it is the session's own, or else `breeds/VERSION`.
    public var userAgent: String?
    /// Hears of each request, reply, retry and repair, on no particular thread. It must return quickly.
    public var onEvent: (@Sendable (BreedEvent) -> Void)?
    /// How long one read or write waits for other processes that are using the cache.
    var lockTimeout: Duration = Cache.standardLockTimeout

    /// Creates options; by default three attempts, 30 seconds and 100 MiB.
    public init(retry: RetryPolicy = .standard, timeout: Duration = .seconds(30), photoCacheLimit: Int = 100 << 20) {
      self.retry = retry
      self.timeout = timeout
      self.photoCacheLimit = photoCacheLimit
    }
  }
}
