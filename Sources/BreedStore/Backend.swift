import WebGroundwork

/// The app's server. It knows which account the data belongs to, and builds requests with their credentials and
/// deadline.
struct Backend: Sendable {
  /// The URL against which paths are resolved, and its credentials.
  let credentials: Credentials
  let feedCredentials: Credentials
  let owner: Owner
  let coding: JSONCoding
  let clock: WallClock
  private let timeout: Duration
  private let conventions: BreedRepository.Conventions

  init(world: World, feed: BreedFeed, options: BreedRepository.Options) {
    // Without its last slash, a base would lose its last segment to every path.
    let base = options.baseURL.map { $0.hasDirectoryPath ? $0 : $0.appending(path: "", directoryHint: .isDirectory) }
    let feedURL = feed.url(in: world.urls)
    let authorizer = options.authorization.map(Authorizer.init)
    func makeCredentials(for url: URL, apiKey: String?) -> Credentials {
      guard url.origin != URLSet.sampleOrigin else { return Credentials(in: url, apiKey: nil) }
      var own = Credentials(in: url, apiKey: apiKey)
      own.authorizer = url.origin == (base ?? feedURL).origin ? authorizer : nil
      return own
    }
    let feedCredentials = makeCredentials(for: feedURL, apiKey: feed.apiKey)
    // Where the feed has no server that takes a key, the key can only be meant for the backend.
    let feedTakesKey = !feed.isOff && feedURL.isWebLink && feedURL.origin != URLSet.sampleOrigin
    let credentials =
      base.map { base in
        // A key or a password in the feed's URL is for its whole origin.
        base.origin == feedURL.origin
          ? feedCredentials.forRequest(to: base)
          : makeCredentials(for: base, apiKey: feedTakesKey ? nil : feed.apiKey).alsoHiding(feedCredentials)
      } ?? feedCredentials
    self.feedCredentials = feedCredentials
    self.credentials = credentials
    coding = JSONCoding(
      decoder: options.decoder, encoder: options.encoder, conventions: options.conventions, credentials: credentials)
    conventions = options.conventions
    let url = credentials.publicURL
    let account = Account(origin: url.isWebLink ? url.origin : url.absoluteString, scope: feed.scope ?? "")
    // With a scope, a header of the session may be a token that changes.
    let sessionKeys = account.scope.isEmpty ? world.sessionCredentials : []
    let keys = Set(credentials.keys + feedCredentials.keys + sessionKeys).sorted()
    // Only half of the digest is kept, which is enough to tell two keys apart and too little to recover a key.
    let digest = keys.isEmpty ? "" : String(Digest.of((keys + [account.id]).joined(separator: " ")) >> 32, radix: 16)
    owner = Owner(account: account, keyDigest: digest, language: options.language)
    clock = world.clock
    timeout = options.timeout
  }

  var account: Account { owner.account }

  /// Resolves a link against the backend's URL, and adds the query items to it.
  func url(for path: BreedRepository.Path, query: [String: String] = [:]) throws(BreedError) -> URL {
    if let value = path.invalidValue {
      throw BreedError(.invalidRequest, "A value in the path is \(value), which would name another resource.")
    }
    guard let url = URL(link: path.description, relativeTo: credentials.requestURL), url.isWebLink else {
      throw BreedError(.invalidRequest, "The request's address is not an http or https URL. Set `options.baseURL`.")
    }
    return query.sorted { $0.key < $1.key }.reduce(url) { $0.settingQuery($1.key, to: $1.value) }
  }

  func forbiddenMeansSignIn(at url: URL) -> Bool {
    conventions.forbiddenMeansSignIn && url.origin == credentials.requestURL.origin
  }

  /// The request's deadline starts now.
  func request(for url: URL, retry: RetryPolicy, since generation: CacheGeneration) -> Request {
    var request = Request(
      credentials: credentials.forRequest(to: url), accept: "application/json", sizeLimit: .json, retry: retry,
      deadline: clock.deadline(timeout, for: "The reply"))
    request.forbiddenMeansSignIn = forbiddenMeansSignIn(at: url)
    request.isCurrent = { generation.isCurrent }
    return request
  }

  /// The account's credentials are sent only if `isAuthorized`, or where the feed had put them in the link.
  /// - Throws: A `BreedError`, or `CancellationError`.
  func photoRequest(for link: URL, isAuthorized: Bool, since generation: CacheGeneration) async throws -> Request {
    let deadline = clock.deadline(timeout, for: "The photo")
    let secrets = credentials.alsoHiding(feedCredentials)
    let url = try await secrets.restoring(in: link, within: deadline)
    var request = Request(
      credentials: (isAuthorized ? credentials.forRequest(to: url) : Credentials(in: url, apiKey: nil))
        .alsoHiding(secrets),
      accept: "image/*", sizeLimit: .photo, retry: .off, deadline: deadline)
    request.isCurrent = { generation.isCurrent }
    request.tracesCredentials = true
    request.trace.withLock { $0.hadCredentials = url != link }
    return request
  }
}
