/// What differs between the kinds of reply: how long one is fresh, and what a failure does to it.
struct ReplyPolicy: Sendable, Hashable {
  static let json: ReplyPolicy = ReplyPolicy()
  /// The JSON that gives a photo's link. Repeating it would spend the app's quota, so writes do not make it stale.
  static let photoLookup: ReplyPolicy = ReplyPolicy(heedsWrites: false)
  /// A refusal of a signed link may only mean that the link has expired.
  static let photo: ReplyPolicy = ReplyPolicy(
    isPhoto: true, defaultLifetime: 86_400, staleWait: .seconds(1), heedsRefusals: false)

  var isPhoto: Bool = false
  /// How long it is fresh if the server does not say.
  var defaultLifetime: TimeInterval = 0
  /// How long a caller waits for the revalidation of an expired reply before it gets that one. Nil for no limit.
  var staleWait: Duration?
  var heedsWrites: Bool = true
  /// Whether any refusal removes the stored reply, and whether an expired login makes a call throw instead of returning
  /// the stale reply.
  var heedsRefusals: Bool = true

  /// Whether the stored reply must not be shown after this failure. Otherwise it is kept, as stale.
  func isGone(after error: BreedError) -> Bool {
    guard !error.isOfAuthorization else { return false }
    // A success with no content says that there is nothing, though the app's type cannot hold that.
    if [.notFound, .signedOut].contains(error.reason) || (!isPhoto && error.httpStatus == 204) { return true }
    return heedsRefusals && error.isRefusal
  }

  /// Whether a call that fails in this way returns the stale reply in place of the error.
  func returnsStale(after error: BreedError) -> Bool { !isGone(after: error) && !(heedsRefusals && error.needsSignIn) }
}
