extension BreedRepository {
  /// A repository's limits, headers, authorization and logging.
  public struct Options: Sendable {
    /// The URL of the app's backend: paths are resolved below it, and the credentials go to its origin. By default paths
    /// are resolved beside the feed's URL.
    public var baseURL: URL?
    /// What ``baseURL`` was before the backend moved to another host or path.
    ///
    /// The account takes over the favourites and the unsent changes that it had there, once. Its lists are read again.
    public var formerBaseURL: URL?
    /// Whether an account with a scope takes over the favourites and the unsent changes that were made with none, once.
    ///
    /// Set it only where this is the person who used the app before it had a scope.
    public var adoptsUnscopedData: Bool = false
    /// Reads the backend's JSON. By default dates are ISO 8601. Unless it has a key strategy, a property takes the key that
    /// differs from its own only in case and underscores.
    public var decoder: JSONDecoder?
    /// Writes the JSON that is sent. By default dates are ISO 8601. Unless it has a key strategy, keys are spelled as the
    /// backend has spelled them.
    public var encoder: JSONEncoder?
    /// What the backend expects of a write, where no reply can show it.
    public var conventions: Conventions = Conventions()
    /// The retry policy for feeds and for every other GET, except photos.
    public var retry: RetryPolicy
    /// The deadline for one photo or request, or for one feed with all its retries and pages.
    public var timeout: Duration
    /// The most bytes of photos and JSON to keep. The least recently used photos go first, unless JSON holds more
    /// than a quarter of it.
    public var photoCacheLimit: Int
    /// The `User-Agent` of every request. By default it is the session's own, or else `breeds/VERSION`.
    public var userAgent: String?
    /// The `Accept-Language` of every request, in place of the session's. What was cached in another language is stale.
    public var language: String?
    /// Gives the `Authorization` header for each request to the backend. A photo gets it only after a 401.
    ///
    /// With a cache or `userData` on disk, the feed needs a scope. A token that is known to be another account's is not
    /// sent, and the request fails as `unauthorized`.
    ///
    /// Its argument is `nil` for the current header. After a 401 it is asked once more, with the header that was rejected,
    /// and concurrent requests share that renewal. Return an empty string to send no header, as for a guest.
    ///
    /// An error that it throws is the failure's `underlyingError`. If that error wraps a network error, the failure is
    /// that network error, so stale JSON is served. Otherwise it is `unauthorized`.
    ///
    /// ```swift
    /// options.authorization = { rejected in try await account.header(replacing: rejected) }
    /// ```
    public var authorization: (@Sendable (_ rejected: String?) async throws -> String)?
    /// Maps a photo's link to its cache identity. Links that map to the same URL are one photo, as when only a
    /// signature differs.
    public var photoIdentity: (@Sendable (URL) -> URL)?
    /// Gives a link for a breed that has none, which saves the request that would look it up.
    ///
    /// If the photo at that link is gone, the breed's `reference_image_id` is looked up as usual. This is called often and
    /// on any thread, so it must be quick.
    ///
    /// ```swift
    /// options.photoLink = { breed in
    ///   breed.details["reference_image_id"]?.text.flatMap { URL(string: "https://cdn2.thecatapi.com/images/\($0).jpg") }
    /// }
    /// ```
    public var photoLink: (@Sendable (Breed) -> URL?)?
    /// Called for each request, reply, retry and repair, on no particular thread. It must return quickly.
    public var onEvent: (@Sendable (BreedEvent) -> Void)?
    /// How long one read or write waits for other processes that are using the cache.
    var lockTimeout: Duration = CacheStore.standardLockTimeout

    /// Creates options; by default three attempts, 30 seconds and 100 MiB.
    public init(
      retry: RetryPolicy = .standard, timeout: Duration = .seconds(30), photoCacheLimit: Int = 100 << 20,
      baseURL: URL? = nil, decoder: JSONDecoder? = nil, encoder: JSONEncoder? = nil, userAgent: String? = nil,
      language: String? = nil,
      authorization: (@Sendable (_ rejected: String?) async throws -> String)? = nil,
      photoIdentity: (@Sendable (URL) -> URL)? = nil, photoLink: (@Sendable (Breed) -> URL?)? = nil,
      onEvent: (@Sendable (BreedEvent) -> Void)? = nil
    ) {
      self.baseURL = baseURL
      self.decoder = decoder
      self.encoder = encoder
      self.retry = retry
      self.timeout = timeout
      self.photoCacheLimit = photoCacheLimit
      self.userAgent = userAgent
      self.language = language
      self.authorization = authorization
      self.photoIdentity = photoIdentity
      self.photoLink = photoLink
      self.onEvent = onEvent
    }
  }
}
