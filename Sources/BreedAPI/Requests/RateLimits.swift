import WebGroundwork

/// The origins that have asked, by `Retry-After`, to be left alone for a while.
struct RateLimits: Sendable {
  private let ends = Locked<[String: Deadline]>([:])

  func hold(_ url: URL, until end: Deadline) {
    ends.withLock { ends in
      ends = ends.filter { $0.value.remaining > .zero }
      if end.remaining > ends[url.origin]?.remaining ?? .zero { ends[url.origin] = end }
    }
  }

  /// Throws while the URL's origin is held. The error has no status, since no server was asked.
  func check(_ url: URL) throws(BreedError) {
    guard let wait = ends.value[url.origin]?.remaining, wait > .zero else { return }
    throw BreedError(
      code: .httpStatus, reason: .rateLimited, message: "\(url.serverName ?? "The server") has asked for a pause.",
      isRetryable: true, retryAfter: wait)
  }
}
