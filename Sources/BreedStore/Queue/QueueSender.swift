import WebGroundwork

/// Sends a queue's actions in order, one at a time, for as long as it has the queue's claim. It serves outboxes and the
/// changes to records.
///
/// It has the claim only while it is attempting actions, and not while it waits to retry.
package final class QueueSender: Sendable {
  typealias Perform = @Sendable (QueuedAction, ActionAttempt) async throws -> AttemptOutcome.Finish
  /// Runs in the transaction that ends an attempt at the action.
  typealias Tidy = @Sendable (ActionQueue.Editor, QueuedAction) throws -> Void

  /// Why a round of sending has stopped with actions left.
  package struct Stop: Sendable {
    package let error: BreedError
    /// The action that holds up the queue; nil if none does.
    package let actionID: UUID?
  }

  private struct State {
    var inFlight: (action: QueuedAction, task: Task<AttemptOutcome, Never>)?
    /// The last attempt's outcome until it is in the store, so that a full disk does not make the action run again.
    var unsaved: AttemptOutcome?
    /// The actions that wait while later ones are sent, and until when.
    var passed: [UUID: (error: BreedError, until: Date)] = [:]
    var unreadable: Set<UUID> = []

    var skipped: Set<UUID> { unreadable.union(passed.keys) }
  }

  /// How long an action that others have passed waits for its next attempt, unless its error says less.
  private static let passedWait: TimeInterval = 60
  /// How many attempts in a row may succeed and leave their action in the queue. A change takes a few, as when its file
  /// follows its fields.
  private static let stepLimit: Int = 20

  package let queue: ActionQueue
  private let id = UUID()
  private let clock: WallClock
  private let cache: CacheStore
  private let perform: Perform
  private let tidy: Tidy
  private let disk = DispatchQueue(label: "Breeds.queue")
  private let state = Locked(State())

  init(_ queue: ActionQueue, clock: WallClock, cache: CacheStore, perform: @escaping Perform, tidy: @escaping Tidy) {
    self.queue = queue
    self.clock = clock
    self.cache = cache
    self.perform = perform
    self.tidy = tidy
  }

  /// Creates the sender of an outbox. `perform` returns false for an action that it cannot decode, which is then kept.
  package convenience init(
    outbox queue: ActionQueue, of repository: BreedRepository,
    perform: @escaping @MainActor (QueuedAction) async throws -> Bool
  ) {
    self.init(queue, clock: repository.clock, cache: repository.downloader.cache) { action, attempt in
      try await repository.records.requireEarlierChangesSent(than: action, in: queue)
      let isDone = try await attempt.run(at: repository.clock.now) { try await perform(action) }
      return { editor, action in if isDone { try editor.remove(action) } }
    } tidy: { _, _ in
    }
  }

  /// Whether an attempt has ended, and its outcome could not be stored.
  package var hasUnsavedOutcome: Bool { state.withLock { $0.unsaved != nil } }

  /// Stops this sender from attempting an action that does not decode. The action stays in the queue.
  package func skip(_ id: UUID) {
    state.withLock { $0.unreadable.insert(id) }
  }

  /// Reads what has changed in the queue since it had this revision; everything for nil.
  package func update(since revision: Int?) throws -> QueueUpdate {
    try queue.read { try update(since: revision, in: $0) } ?? QueueUpdate()
  }

  /// Reads what has changed in the queue, and cancels the attempt in flight if its action has been removed.
  func update(since revision: Int?, in reader: ActionQueue.Editor) throws -> QueueUpdate {
    let (inFlight, skipped) = state.withLock { ($0.inFlight, $0.skipped) }
    if let inFlight, try reader.current(inFlight.action) == nil { inFlight.task.cancel() }
    var update = try queue.update(since: revision, in: reader)
    update.isBusy = !reader.header.isOpen(to: id)
    update.nextID = try inFlight?.action.id ?? reader.table.next(skipping: skipped)?.id
    return update
  }

  /// Sends actions until none is left, or one has to wait. Calls must not overlap.
  /// - Parameter isFlush: Whether to ignore every back-off, and never sleep.
  /// - Returns: Why actions are left, if a later round may send them.
  /// - Throws: A `BreedError` if the store cannot be written.
  package func sendAll(isFlush: Bool) async throws -> Stop? {
    state.withLock { [now = clock.now] state in
      state.passed = state.passed.filter { !isFlush && $0.value.until > now && $0.value.until <= now + Self.passedWait }
    }
    let hasWork = try await offload(to: disk) { [self] _ in
      let skipped = state.value.skipped
      return try queue.read { try $0.header.isOpen(to: id) && $0.table.next(skipping: skipped) != nil }
    }
    if hasWork == true || hasUnsavedOutcome,
      let stop = try await cache.batchingWrites({ try await sendUntilOneWaits(isFlush: isFlush) })
    {
      return stop
    }
    guard let first = state.value.passed.values.min(by: { $0.until < $1.until }) else { return nil }
    var error = first.error
    error.retryAfter = .seconds(first.until.timeIntervalSince(clock.now))
    return Stop(error: error, actionID: nil)
  }

  private func sendUntilOneWaits(isFlush: Bool) async throws -> Stop? {
    var holder: AttemptOutcome?
    var steps: (actionID: UUID?, count: Int) = (nil, 0)
    while let next = try await saveOutcome(claimingNext: !Task.isCancelled && holder == nil) {
      steps = (next.id, next.id == steps.actionID ? steps.count + 1 : 1)
      let outcome = await attempt(next, maySleep: !isFlush, isEndless: steps.count > Self.stepLimit)
      holder = outcome.holdsQueue ? outcome : nil
      state.withLock { state in
        state.unsaved = outcome
        if holder == nil, let error = outcome.error {
          let wait = min(error.retryAfter?.timeInterval ?? Self.passedWait, Self.passedWait)
          state.passed[next.id] = (error, clock.now + max(wait, 1))
        }
      }
    }
    return holder?.error.map { Stop(error: $0, actionID: holder?.action.id) }
  }

  /// Stores the last outcome and claims the next action, in one transaction. With no next one, it releases the claim.
  private func saveOutcome(claimingNext: Bool) async throws -> QueuedAction? {
    let (outcome, skipped) = state.withLock { ($0.unsaved, $0.skipped) }
    let next = try await offload(to: disk) { [self] _ in
      try queue.edit(requiresSignIn: false) { editor -> QueuedAction? in
        try outcome?.apply(to: editor, isClaimed: editor.header.isClaimed(by: id))
        guard editor.header.isOpen(to: id) else { return nil }
        editor.header.claim(nil, for: id)
        if let outcome { try tidy(editor, outcome.action) }
        while claimingNext, let next = try editor.table.next(skipping: skipped) {
          guard next.progress.isReplaced else {
            editor.header.claim(next.id, for: id)
            return next
          }
          try editor.keepKilledWrite(of: next)
          try editor.remove(next)
        }
        if outcome != nil { queue.store.marker?.noteRevision(of: editor.table.database) }
        return nil
      }
    }
    state.withLock { $0.unsaved = nil }
    return next
  }

  private func attempt(_ action: QueuedAction, maySleep: Bool, isEndless: Bool) async -> AttemptOutcome {
    let attempt = ActionAttempt(at: action, in: queue, by: id, maySleep: maySleep)
    let task = Task {
      do {
        try await offload(to: disk) { [queue] _ in try queue.requireSignIn() }
        try Task.checkCancellation()
        guard !isEndless else { throw BreedError(.notSaved, "The server keeps undoing a part of the change.") }
        return AttemptOutcome(of: attempt, finish: try await perform(action, attempt))
      } catch {
        return AttemptOutcome(of: attempt, thrown: error, now: clock.now)
      }
    }
    let renewal = Task {
      while true {
        try await Task.sleep(for: Claim.lifetime / 3)
        try? await attempt.update()
      }
    }
    state.withLock { $0.inFlight = (action, task) }
    defer {
      state.withLock { $0.inFlight = nil }
      renewal.cancel()
    }
    return await withTaskCancellationHandler {
      await task.value
    } onCancel: {
      task.cancel()
    }
  }
}
