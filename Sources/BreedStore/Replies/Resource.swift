/// A photo or an app's JSON: where the cache keeps it, and for how long it is fresh.
///
/// Callers share a download only if their resources are equal.
struct Resource: Sendable, Hashable {
  /// Its row in the cache.
  let key: String
  /// Nil for a photo.
  let endpoint: Endpoint?
  /// The cache's generation when the caller began.
  let generation: CacheGeneration
  /// The endpoint's invalidation version when the caller began, so that a read after a write joins no earlier one.
  var invalidationVersion: Int = 0
  /// How long it is fresh after it arrived, whatever the server says.
  var maxAge: TimeInterval?
  /// For a photo or the lookup of its link, the photo's key. Such a request waits in the photo queue.
  var photoKey: String?
  /// Keeps apart downloads of one key that may end differently, such as JSON that is decoded into different types.
  var variant: String = ""
  /// Whether to download it as if nothing were stored.
  var ignoresStored: Bool = false

  var isPhoto: Bool { endpoint == nil }

  /// How long it is fresh if the server does not say.
  var defaultLifetime: TimeInterval { isPhoto ? 86_400 : 0 }

  func isFresh(_ stored: StoredReply, on clock: WallClock) -> Bool {
    freshness(of: stored)?.isFresh(on: clock) ?? false
  }

  /// Whether the stale reply may be returned at once, while it is revalidated in the background.
  func allowsStaleUse(of stored: StoredReply, on clock: WallClock) -> Bool {
    freshness(of: stored)?.allowsStaleUse(on: clock) ?? false
  }

  /// Nil if it has been invalidated. A photo's lookup is exempt, because repeating it would spend the app's quota.
  private func freshness(of stored: StoredReply) -> Freshness? {
    guard !stored.isInvalidated || photoKey != nil else { return nil }
    return maxAge.map { Freshness(date: stored.receivedAt, lifetime: $0, staleWhileRevalidate: 0) } ?? stored.freshness
  }
}
