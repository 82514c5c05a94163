/// One load of a photo or of an app's JSON: where the cache keeps it, for whom, and for how long it is fresh.
///
/// Callers share a download only if their resources are equal.
struct Resource: Sendable, Hashable {
  /// The owner's own row in the cache.
  let key: String
  /// For a photo, the row that all accounts share.
  var sharedKey: String?
  let owner: Owner
  var policy: ReplyPolicy
  /// The cache's generation when the load began.
  var generation: CacheGeneration
  /// The number of the last write of this process that came before the load.
  var lastWrite: Int
  /// How long it is fresh after it arrived, whatever the server says.
  var maxAge: TimeInterval?
  /// For a photo or the lookup of its link, the photo's key. Such a request waits in the photo queue.
  var photoKey: String?
  /// Keeps apart downloads of one key that may end differently, such as JSON that is decoded into different types.
  var variant: String = ""
  /// Whether to store the URL that answered after a redirect, which the links of a page are relative to.
  var keepsLocation: Bool = false
  /// Whether to download it as if nothing were stored.
  var ignoresStored: Bool = false

  func isFresh(_ stored: StoredReply, on clock: WallClock) -> Bool {
    freshness(of: stored)?.isFresh(on: clock) ?? false
  }

  /// Whether the reply is fresh, or may be returned at once while it is revalidated in the background.
  func allowsUse(of stored: StoredReply, on clock: WallClock) -> Bool {
    freshness(of: stored)?.allowsStaleUse(on: clock) ?? false
  }

  /// Nil if it has been invalidated.
  private func freshness(of stored: StoredReply) -> Freshness? {
    guard !stored.isInvalidated || !policy.heedsWrites else { return nil }
    return maxAge.map { Freshness(date: stored.receivedAt, lifetime: $0, staleWhileRevalidate: 0) } ?? stored.freshness
  }
}
