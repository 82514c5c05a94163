/// Something that the reply store can get and keep: where it is, and the few rules in which kinds of reply differ.
struct Resource: Sendable {
  /// Its row in the cache.
  let key: String
  let isPhoto: Bool
  /// How long it stays fresh if the server does not say.
  var defaultLifetime: TimeInterval = 0
  /// How long it stays fresh whatever the server says.
  var maxAge: TimeInterval?
  /// What ``check`` accepts. Loads are shared only if they want the same.
  var purpose: String = ""
  var ignoresStored: Bool = false
  /// How long a stale copy waits for its revalidation; nil to wait for the end.
  var staleWait: Duration?
  /// Whether a stale copy may be given after a request has failed in this way.
  let allowsStale: @Sendable (BreedError) -> Bool
  /// Called only when the network is needed, which starts the deadline.
  let request: @Sendable () async throws -> Request
  /// Throws if a successful reply is not what was wanted. It is then not stored.
  let check: @Sendable (Reply) throws -> Void

  func freshness(of stored: StoredReply) -> Freshness {
    maxAge.map { Freshness(date: stored.freshness.date, lifetime: $0, staleWhileRevalidate: 0) } ?? stored.freshness
  }
}
