@available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
extension BreedLibrary {
  /// What a banner says about the connection and about the changes that have not been sent.
  public struct Status: Sendable, Equatable {
    /// Whether the last request did not get through to the backend.
    public internal(set) var isOffline: Bool = false
    /// Whether the backend has rejected the login, or the app could not give one.
    public internal(set) var needsSignIn: Bool = false
    /// How many changes to records and actions of outboxes are waiting to be sent.
    public internal(set) var pendingCount: Int = 0
    /// How many have failed, and are waiting for the person.
    public internal(set) var failedCount: Int = 0
  }

  /// The state of the connection and of the account's queues, outboxes included.
  public var status: Status {
    let counts = activity.counts {
      // An open queue is counted as its model shows it, since the store may be a moment ahead of the rows.
      let others =
        (try? repository.accountData.counts(besides: queues.map(\.runner.sender.queue))) ?? (pending: 0, failed: 0)
      return queues.map(\.counts).reduce(others) { ($0.pending + $1.pending, $0.failed + $1.failed) }
    }
    return Status(
      isOffline: reachability.isOffline,
      needsSignIn: reachability.needsSignIn || queues.contains { $0.runner.error?.needsSignIn == true },
      pendingCount: counts.pending, failedCount: counts.failed)
  }

  /// For a background task: sends the changes to records and the actions of the open outboxes, until each queue is
  /// empty or has to wait. It ignores the back-off, and never sleeps.
  public func flush() async {
    for queue in queues { await queue.runner.flush() }
    // Another window or process may have added to an outbox that this library has not opened.
    activity.forget()
  }

  /// Removes the account's favourites, the actions of its outboxes and its unsent changes. What is in flight is
  /// cancelled.
  /// - Throws: A `BreedError` if a store cannot be written.
  public func removeUserData() throws {
    try repository.accountData.removeAll()
    try favorites.removeAll()
    for queue in queues { try queue.reloadNow() }
  }

  /// The queues that are open.
  var queues: [any QueueModel] {
    [recordQueue] + registry.models.compactMap { $0 as? any QueueModel }
  }
}
