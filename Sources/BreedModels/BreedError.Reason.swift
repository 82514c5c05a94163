extension BreedError {
  /// The cause of an error, finer than its code. More may be added, so a `switch` needs a default.
  public struct Reason: Sendable, Hashable, RawRepresentable {
    /// The stable name that the CLI's JSON uses.
    public let rawValue: String

    /// Creates a reason from its name.
    public init(rawValue: String) {
      self.rawValue = rawValue
    }

    /// A failure that no other reason fits, such as an error of an app's own client.
    public static let other: Reason = Reason(rawValue: "other")

    // MARK: The network

    /// The device has no internet connection.
    public static let offline: Reason = Reason(rawValue: "offline")
    /// The app may not use mobile data, or may not roam.
    public static let cellularDenied: Reason = Reason(rawValue: "cellular_denied")
    /// The server's name was not found. On Linux, being offline looks like this too.
    public static let hostNotFound: Reason = Reason(rawValue: "host_not_found")
    /// The server did not accept the connection.
    public static let cannotConnect: Reason = Reason(rawValue: "cannot_connect")
    /// A proxy could not be reached, or would not connect to the server.
    public static let proxyFailed: Reason = Reason(rawValue: "proxy_failed")
    /// The connection broke before the reply was complete.
    public static let connectionLost: Reason = Reason(rawValue: "connection_lost")
    /// A certificate or the TLS handshake was not acceptable, or a redirect led from HTTPS to HTTP.
    public static let insecureConnection: Reason = Reason(rawValue: "insecure_connection")
    /// The answer took too long.
    public static let timedOut: Reason = Reason(rawValue: "timed_out")
    /// The URL, the key or the user agent cannot be sent.
    public static let invalidRequest: Reason = Reason(rawValue: "invalid_request")
    /// The redirects formed a loop, or led to a URL that is not HTTP or HTTPS.
    public static let badRedirect: Reason = Reason(rawValue: "bad_redirect")
    /// The reply is not HTTP, or is garbled.
    public static let badReply: Reason = Reason(rawValue: "bad_reply")

    // MARK: The status

    /// 401 or 403: a key is missing or was refused. Also, the app's authorization threw an error of its own.
    public static let unauthorized: Reason = Reason(rawValue: "unauthorized")
    /// The repository has signed out, so the request was not sent, or its reply was discarded.
    public static let signedOut: Reason = Reason(rawValue: "signed_out")
    /// 404 or 410.
    public static let notFound: Reason = Reason(rawValue: "not_found")
    /// 429. The error's `retryAfter` says for how long, if the server did.
    public static let rateLimited: Reason = Reason(rawValue: "rate_limited")
    /// A status of 500 or more.
    public static let serverError: Reason = Reason(rawValue: "server_error")
    /// Any other unsuccessful status.
    public static let unexpectedStatus: Reason = Reason(rawValue: "unexpected_status")

    // MARK: The content

    /// The feed's file is missing or cannot be read, or that of the favourites cannot be read.
    public static let unreadableFile: Reason = Reason(rawValue: "unreadable_file")
    /// The reply is not a usable feed, or not the JSON that the app asked for.
    public static let malformedFeed: Reason = Reason(rawValue: "malformed_feed")
    /// The feed or the photo exceeds a limit.
    public static let tooLarge: Reason = Reason(rawValue: "too_large")
    /// The breed has no photo, or its link does not lead to an image.
    public static let noPhoto: Reason = Reason(rawValue: "no_photo")

    // MARK: The cache

    /// The disk is full.
    public static let diskFull: Reason = Reason(rawValue: "disk_full")
    /// Another process held the cache for too long.
    public static let cacheLocked: Reason = Reason(rawValue: "cache_locked")
    /// The cache may not be written, or not be opened.
    public static let cacheReadOnly: Reason = Reason(rawValue: "cache_read_only")
    /// A later release wrote the cache or the favourites, or the file is another program's.
    public static let cacheIncompatible: Reason = Reason(rawValue: "cache_incompatible")
    /// The cache failed in any other way.
    public static let cacheFailed: Reason = Reason(rawValue: "cache_failed")

    init(code: Code, httpStatus: Int?) {
      switch (code, httpStatus ?? 0) {
      case (_, 401), (_, 403): self = .unauthorized
      case (_, 404), (_, 410): self = .notFound
      case (_, 407): self = .proxyFailed
      case (_, 408), (.timeout, _): self = .timedOut
      case (_, 429): self = .rateLimited
      case (_, 500...): self = .serverError
      case (.httpStatus, _): self = .unexpectedStatus
      case (.malformedFeed, _): self = .malformedFeed
      case (.tooLarge, _): self = .tooLarge
      case (.noPhoto, _): self = .noPhoto
      case (.storage, _): self = .cacheFailed
      default: self = .other
      }
    }

    /// The code of an error that has this reason and no status.
    var code: Code {
      switch self {
      case .timedOut: .timeout
      case .malformedFeed: .malformedFeed
      case .tooLarge: .tooLarge
      case .noPhoto: .noPhoto
      case .diskFull, .cacheLocked, .cacheReadOnly, .cacheIncompatible, .cacheFailed: .storage
      default: .transport
      }
    }
  }
}
