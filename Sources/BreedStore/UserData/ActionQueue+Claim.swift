import WebGroundwork

/// One sender at a time, however many windows and processes run a queue.
extension ActionQueue {
  /// How long a claim lasts unless it is renewed.
  package static let claimLifetime: Duration = .seconds(15)
}

extension Claim {
  /// A claim ends early with its process, so that an app which was killed need not wait for itself.
  var isLive: Bool {
    abs(renewedAt.timeIntervalSinceNow) < ActionQueue.claimLifetime.timeInterval
      && processExists(process)
  }
}

extension ActionQueue.Contents {
  /// The id of the action that some sender is attempting.
  package var inFlight: UUID? { header.claim.flatMap { $0.isLive ? $0.action : nil } }

  /// Whether some sender has a claim, even one that has expired.
  package var isClaimed: Bool { header.claim != nil }

  /// Whether nobody has taken the claim from this sender, even if it has expired.
  package func isClaimed(by sender: UUID) -> Bool { header.claim?.sender == sender }

  package func isOpen(to sender: UUID) -> Bool { inFlight == nil || isClaimed(by: sender) }
}

extension ActionQueue.Editor {
  package var inFlight: UUID? { contents.inFlight }

  package func isClaimed(by sender: UUID) -> Bool { contents.isClaimed(by: sender) }

  package func isOpen(to sender: UUID) -> Bool { contents.isOpen(to: sender) }

  /// Takes or renews the claim for an attempt at `action`, or releases it for nil. The queue must be open to the sender.
  package mutating func claim(_ action: UUID?, for sender: UUID) {
    contents.header.claim = action.map { Claim(sender: sender, process: getpid(), action: $0, renewedAt: Date()) }
  }
}
