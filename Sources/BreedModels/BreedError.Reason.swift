extension BreedError {
  /// The cause of an error, finer than its code. The raw value is the name in the command's JSON.
  public enum Reason: String, Sendable {
    /// A failure that no other reason fits, such as an error of an app's own client.
    case other

    // MARK: The network

    /// The device has no internet connection.
    case offline
    /// The app may not use mobile data, or may not roam.
    case cellularDenied = "cellular_denied"
    /// The server's name was not found. On Linux, being offline looks like this too.
    case hostNotFound = "host_not_found"
    /// The server did not accept the connection.
    case cannotConnect = "cannot_connect"
    /// A proxy could not be reached, or would not connect to the server.
    case proxyFailed = "proxy_failed"
    /// The connection broke before the reply was complete.
    case connectionLost = "connection_lost"
    /// A certificate or the TLS handshake was not acceptable, or a redirect led from HTTPS to HTTP.
    case insecureConnection = "insecure_connection"
    /// The answer took too long.
    case timedOut = "timed_out"
    /// The URL, the key or the user agent cannot be sent.
    case invalidRequest = "invalid_request"
    /// The redirects formed a loop or led to a URL that is not HTTP or HTTPS, or a write got a 301 or 302.
    case badRedirect = "bad_redirect"
    /// The reply is not HTTP, or is garbled.
    case badReply = "bad_reply"

    /// A write may have reached the server, and whether it did cannot be told. It is sent again only on a `retry`.
    case unconfirmed
    /// Another device has changed a field that the person has edited. The row's `serverValue` is the server's record.
    case conflict
    /// The server accepted an update, and a changed field still has its old value.
    case notSaved = "not_saved"

    // MARK: The status

    /// 401 or 403: a key is missing or was refused. Also, the app's authorization threw an error of its own.
    case unauthorized
    /// The repository has signed out, so the request was not sent, or its reply was discarded.
    case signedOut = "signed_out"
    /// 404 or 410.
    case notFound = "not_found"
    /// 429, or a 403 that states a rate limit. The error's `retryAfter` says for how long, if the server did.
    case rateLimited = "rate_limited"
    /// A status of 500 or more.
    case serverError = "server_error"
    /// Any other unsuccessful status, or a success whose JSON reports an error.
    case unexpectedStatus = "unexpected_status"

    // MARK: The content

    /// The feed's file is missing or cannot be read, or that of the favourites cannot be read.
    case unreadableFile = "unreadable_file"
    /// The reply is not a usable feed, or not the JSON that the app asked for.
    case malformedFeed = "malformed_feed"
    /// The feed or the photo exceeds a limit.
    case tooLarge = "too_large"
    /// The breed has no photo, or its link does not lead to an image.
    case noPhoto = "no_photo"

    // MARK: The cache

    /// The disk is full.
    case diskFull = "disk_full"
    /// Another process held the cache for too long.
    case cacheLocked = "cache_locked"
    /// The cache may not be written, or not be opened.
    case cacheReadOnly = "cache_read_only"
    /// A later release wrote the cache or the favourites, or the file is another program's.
    case cacheIncompatible = "cache_incompatible"
    /// The cache failed in any other way.
    case cacheFailed = "cache_failed"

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
