import WebGroundwork

/// Runs a queue's sender while a view runs its model, and keeps a copy of the queue for that model to show.
///
/// It wakes the sender when there is something to send, and again after a back-off.
@MainActor
final class QueueRunner: UserStoreObserver {
  /// How often a running queue looks for another process's changes. The interval is real time, since the other process
  /// does not share the world's clock.
  private static let pollInterval: Duration = .milliseconds(500)
  /// A sender may commit many times in one frame of a screen, and one update of the model is enough for those.
  private static let frame: Duration = .milliseconds(8)

  let sender: QueueSender
  let loop: ReloadLoop
  weak var model: (any QueueModel)?
  private(set) var contents = QueueContents()
  /// Why the first action is waiting.
  private(set) var error: BreedError?
  private(set) var isSending: Bool = false

  /// The action that holds up the queue.
  private var waitingID: UUID?
  /// The action to attempt next, as of the last update.
  private var nextID: UUID?
  /// Whether another sender had the claim at the last update.
  private var isBusy: Bool = false
  private var runCount: Int = 0
  private var flushCount: Int = 0
  private var poll: Task<Void, any Error>?
  private var reloading: Task<Void, Never>?
  private var needsReload: Bool = false

  init(_ sender: QueueSender, clock: WallClock) {
    self.sender = sender
    loop = ReloadLoop(clock: clock)
    sender.queue.store.queueObservers.add(self)
  }

  /// Sends the actions, and each later one, until the task is cancelled.
  func run() async {
    runCount += 1
    if sender.queue.store.isOnDisk { poll = poll ?? Task { try await pollUntilCancelled() } }
    await loop.run { _ in await self.sendAll() }
    runCount -= 1
    if runCount == 0 { poll.take()?.cancel() }
    await loop.waitIfStopping()
  }

  /// Sends what can be sent now, whatever the back-off.
  func flush() async {
    flushCount += 1
    defer { flushCount -= 1 }
    await loop.loadOnce(.refresh) { _ in await self.sendAll() }
    await loop.waitIfStopping()
  }

  /// Changes the queue on behalf of the person. The change is on the disk and in the model when this returns.
  @discardableResult
  func edit<Value>(_ change: () throws -> Value) throws -> Value {
    let value = try change()
    // The person may have signed in since the last attempt.
    if error?.needsSignIn == true { loop.reload(.resume) }
    // The change has been stored, so a failure to read it back must not look like a failure to make it.
    try? model?.reloadNow()
    return value
  }

  /// Takes in what the model has read from the store, and returns what has changed.
  @discardableResult
  func apply(_ update: QueueUpdate) -> (old: [QueuedAction], new: [QueuedAction]) {
    let changes = contents.apply(update)
    (isBusy, nextID) = (update.isBusy, update.nextID)
    continueIfFree()
    return changes
  }

  /// Has the model read what has changed, off the main actor. Calls that come during a read share the next one.
  func scheduleReload() {
    needsReload = true
    reloading =
      reloading
      ?? Task {
        while exchange(&needsReload, with: false) {
          try? await model?.reload()
          if isSending { try? await Task.sleep(for: Self.frame) }
        }
        reloading = nil
      }
  }

  nonisolated func userStoreChanged() {
    Task { @MainActor in if contents.revision.map(sender.queue.hasChanged) != false { scheduleReload() } }
  }

  /// Wakes the sender if there is an action to send. A new action does not wake it while an earlier one is in flight or
  /// backing off.
  private func continueIfFree() {
    guard !sender.hasUnsavedOutcome else { return }
    if (waitingID != nil && nextID != waitingID) || contents.actions.count == contents.failedCount {
      (error, waitingID) = (nil, nil)
    }
    if nextID != nil, waitingID == nil, error?.code != .storage, !isSending, !isBusy { loop.reload(.resume) }
  }

  private func pollUntilCancelled() async throws {
    var known: UInt32?
    while true {
      try await Task.sleep(for: Self.pollInterval)
      let counter = try await offload { [store = sender.queue.store] _ in store.changeCounter }
      // Another sender's claim may have expired, which changes nothing in the store.
      if exchange(&known, with: counter) != counter || isBusy { scheduleReload() }
    }
  }

  private func sendAll() async -> BreedError? {
    isSending = true
    var stop: (error: BreedError?, actionID: UUID?)
    do {
      try await model?.reload()
      let found = try await sender.sendAll(isFlush: flushCount > 0)
      stop = (found?.error, found?.actionID)
    } catch {
      stop = (error as? BreedError, nil)
    }
    try? await model?.reload()
    (error, waitingID, isSending) = (stop.error, stop.actionID, false)
    if !Task.isCancelled { continueIfFree() }
    model?.senderChanged()
    guard let error, error.reason != .signedOut else { return nil }
    return BreedError(
      code: error.code, reason: error.reason, message: error.message, isRetryable: true, retryAfter: error.retryAfter)
  }
}
