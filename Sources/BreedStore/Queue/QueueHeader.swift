import WebGroundwork

/// The right to send a queue's actions. It is a row that expires and not a lock, because iOS kills an app that is
/// suspended with a lock held.
struct Claim: Sendable, Codable {
  /// How long a claim lasts unless it is renewed.
  static let lifetime: Duration = .seconds(15)

  let sender: UUID
  let process: pid_t
  /// The action in flight.
  let action: UUID
  /// On the system's clock, since each process has its own world.
  let renewedAt: Date

  /// A claim also ends when its process does, so that an app which was killed and relaunched need not wait for its old
  /// claim to expire.
  var isLive: Bool { abs(renewedAt.timeIntervalSinceNow) < Self.lifetime.timeInterval && processExists(process) }
}

/// A queue's own row. Its claim allows one sender at a time, however many windows and processes run the queue.
struct QueueHeader: Sendable {
  var revision: Int = 0
  var claim: Claim?
  /// How many actions the queue has.
  var count: Int = 0

  /// The id of the action that some sender is attempting.
  var inFlight: UUID? { claim.flatMap { $0.isLive ? $0.action : nil } }

  /// True while this sender still owns the claim. An expired claim counts until another sender takes it.
  func isClaimed(by sender: UUID) -> Bool { claim?.sender == sender }

  /// Whether this sender may take the claim.
  func isOpen(to sender: UUID) -> Bool { inFlight == nil || isClaimed(by: sender) }

  /// Takes or renews the claim for an attempt at `action`, or releases it for nil. The queue must be open to the
  /// sender.
  mutating func claim(_ action: UUID?, for sender: UUID) {
    claim = action.map { Claim(sender: sender, process: getpid(), action: $0, renewedAt: Date()) }
  }
}
