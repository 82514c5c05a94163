import Observation
import WebGroundwork

/// An outbox, whatever the type of its actions.
@MainActor
private protocol OutboxPerformer: AnyObject, Sendable {
  /// Returns false if the action does not decode.
  func perform(_ stored: QueuedAction) async throws -> Bool
}

@available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
extension BreedLibrary {
  /// A queue of writes that is kept on disk, so that they survive being offline and a restart.
  ///
  /// Actions are performed in order, one at a time, by one sender, however many windows and processes run the outbox. A POST
  /// or a PATCH that may have arrived is sent again only after a read that could show it, or with its `Idempotency-Key`.
  @MainActor @Observable
  public final class Outbox<Action: Codable>: ObservedModel, QueueModel, OutboxPerformer {
    /// An action that failed in a way that waiting would not fix.
    public struct Failure: Identifiable {
      /// Stays the same for as long as the action is in the outbox.
      public let id: UUID
      /// What was to be done.
      public let action: Action
      /// Why it was not.
      public let error: BreedError
    }

    /// Why the first pending action is waiting, as when the device is offline or the store cannot be written.
    public private(set) var error: BreedError?

    let runner: QueueRunner
    @ObservationIgnored fileprivate var performAction: @MainActor (Action) async throws -> Void
    private let registry: ModelRegistry
    private let activity: QueueActivity
    private let records: RecordQueue
    /// Read by each view that reads the actions, and changed when they have.
    private var version: Int = 0
    /// Counts the updates that have been shown, so that a read which another has overtaken is not shown after it.
    @ObservationIgnored private var updateCount: Int = 0
    /// The actions that have succeeded and are still in ``pending``.
    private var succeeded: [(action: QueuedAction, removal: Task<Void, Never>)] = []
    /// The actions that have been decoded so far; nil for one that cannot be.
    @ObservationIgnored private var decoded: [UUID: Action?] = [:]
    /// The actions that have not failed, and do not decode.
    @ObservationIgnored private var unreadable: Set<UUID> = []

    fileprivate init(
      _ queue: ActionQueue, library: BreedLibrary, perform: @escaping @MainActor (Action) async throws -> Void
    ) throws {
      let owner = WeakList<any OutboxPerformer>()
      let sender = QueueSender(outbox: queue, of: library.repository) {
        try await owner.all.first?.perform($0) ?? false
      }
      runner = QueueRunner(sender, clock: library.repository.clock)
      performAction = perform
      registry = library.registry
      activity = library.activity
      records = library.recordQueue
      owner.add(self)
      runner.model = self
      takeIn(try sender.update(since: nil))
      // A view may be reading the status, which must not change while it is drawn.
      activity.forget()
      Task { [activity] in activity.note() }
    }

    private var contents: QueueContents {
      _ = version
      return runner.sender.queue.isSignedOut ? QueueContents() : runner.contents
    }

    /// The actions that the server's data may not show yet, oldest first, for a view to lay over that data.
    ///
    /// An action that has succeeded stays here until the running models whose JSON is invalidated have reloaded. Otherwise the
    /// view would show the old data again in between.
    public var pending: [Action] {
      let (done, inFlight) = (succeeded.map(\.action), contents.inFlight)
      let doneIDs = Set(done.map(\.id))
      let waiting = contents.actions.filter {
        $0.error == nil && !doneIDs.contains($0.id) && (!$0.progress.isReplaced || $0.id == inFlight)
      }
      return (done + waiting).compactMap(decode)
    }

    /// The actions that failed, oldest first. They stay until they are retried or discarded.
    public var failed: [Failure] {
      contents.actions.filter { !$0.isWithheld }.compactMap { stored in
        stored.error.flatMap { error in decode(stored).map { Failure(id: stored.id, action: $0, error: error) } }
      }
    }

    /// How many stored actions do not decode as `Action`, as after an update of the app. They are kept, and not performed.
    public var unreadableCount: Int { contents.actions.count { decode($0) == nil } }

    /// How many actions may be another person's, because they were added with another API key or before a sign-in.
    ///
    /// They count in the library's `failedCount`, and are not in ``failed``. ``retryFailed()`` sends them as this person's, and
    /// ``discardFailed()`` removes them.
    public var withheldCount: Int { contents.actions.count(where: \.isWithheld) }

    /// For the root view's `.task`: performs the pending actions, and each later one, until the task is cancelled.
    ///
    /// While the network, the server or the login fails, the first action is retried after a back-off.
    public func run() async {
      await runner.run()
    }

    /// Adds an action, which is on the disk when this returns.
    /// - Parameters:
    ///   - action: What to do.
    ///   - key: Drops each waiting or failed action that was added with this key, and one in flight when its attempt ends.
    /// - Throws: A `BreedError` if the action cannot be stored, has more than 1 MiB, or 10,000 are stored. Nothing has
    ///   changed then.
    public func add(_ action: Action, replacing key: String? = nil) throws {
      let new: QueuedAction
      do {
        let body = try RecordReference.$isInAction.withValue(true) { try JSONEncoder().encode(action) }
        new = QueuedAction(key: key, body: body)
        _ = try JSONDecoder().decode(Action.self, from: new.body)
      } catch {
        let message = "The action was not added, because it does not survive being encoded as JSON and decoded again."
        throw BreedError(.invalidRequest, message).caused(by: error)
      }
      try runner.edit { try runner.sender.queue.add(new) }
    }

    /// Makes one failed action pending again, in its original place. If it has failed as `unconfirmed`, it is sent
    /// even though it may have arrived before.
    /// - Throws: A `BreedError` if the store cannot be written. Nothing has changed then.
    public func retry(_ id: Failure.ID) throws {
      try retry { $0 == id }
    }

    /// Retries every failed or withheld action, in their original order.
    /// - Throws: A `BreedError` if the store cannot be written. Nothing has changed then.
    public func retryFailed() throws {
      try retry { _ in true }
    }

    /// Removes one failed action.
    /// - Throws: A `BreedError` if the store cannot be written. Nothing has changed then.
    public func discard(_ id: Failure.ID) throws {
      try remove { $0.id == id && $0.error != nil }
    }

    /// Removes the failed and the withheld actions, and those that do not decode.
    /// - Throws: A `BreedError` if the store cannot be written. Nothing has changed then.
    public func discardFailed() throws {
      try remove { $0.error != nil || decode($0) == nil }
    }

    /// Removes every action. One that is in flight is cancelled.
    /// - Throws: A `BreedError` if the store cannot be written.
    public func removeAll() throws {
      try remove { _ in true }
      succeeded = []
    }

    /// An action that no longer decodes counts as failed, since it waits for the person too.
    var counts: (pending: Int, failed: Int) {
      let failed = runner.contents.failedCount + unreadable.count
      return (runner.contents.actions.count - failed, failed)
    }

    func reloadNow() throws {
      show(try runner.sender.update(since: runner.contents.revision))
    }

    func reload() async throws {
      let (count, sender, revision) = (updateCount, runner.sender, runner.contents.revision)
      let update = try await offload { _ in try sender.update(since: revision) }
      try count == updateCount ? show(update) : await reload()
    }

    /// What has succeeded was the last person's, and after a sign-out the outbox shows nothing.
    func handle(_ change: RepositoryChange) {
      guard case .cleared(let isSignIn) = change, isSignIn || runner.sender.queue.isSignedOut else { return }
      succeeded = []
      version += 1
    }

    func senderChanged() {
      error = runner.error
      activity.note()
    }

    fileprivate func perform(_ stored: QueuedAction) async throws -> Bool {
      guard let action = decode(stored) else { return false }
      try await performAction(action)
      // The lists of records learn of the action's writes from the store.
      try? records.catchUp()
      keepPending(stored)
      return true
    }

    private func show(_ update: QueueUpdate) {
      updateCount += 1
      let inFlight = runner.contents.inFlight
      guard takeIn(update) || inFlight != runner.contents.inFlight || error != runner.error else { return }
      version += 1
      senderChanged()
    }

    /// Returns whether any action has changed.
    @discardableResult
    private func takeIn(_ update: QueueUpdate) -> Bool {
      let (old, new) = runner.apply(update)
      let current = Set(new.map(\.id))
      for action in old {
        unreadable.remove(action.id)
        if !current.contains(action.id) { decoded[action.id] = nil }
      }
      for action in new where decode(action) == nil && action.error == nil { unreadable.insert(action.id) }
      return !old.isEmpty || !new.isEmpty
    }

    private func decode(_ stored: QueuedAction) -> Action? {
      if let known = decoded[stored.id] { return known }
      let action = try? JSONDecoder().decode(Action.self, from: stored.body)
      decoded.updateValue(action, forKey: stored.id)
      if action == nil { runner.sender.skip(stored.id) }
      return action
    }

    private func retry(where isRetried: (UUID) -> Bool) throws {
      try reloadNow()
      let failed = runner.contents.actions.filter { $0.error != nil && isRetried($0.id) }
      try runner.edit { try runner.sender.queue.retry(failed) }
    }

    /// It creates no file for an outbox that has nothing to remove.
    private func remove(where isRemoved: (QueuedAction) -> Bool) throws {
      try reloadNow()
      let removed = runner.contents.actions.filter(isRemoved)
      if !removed.isEmpty { try runner.edit { try runner.sender.queue.remove(removed) } }
    }

    /// Actions leave ``pending`` in order, or an earlier one would hide the effect of a later one.
    private func keepPending(_ action: QueuedAction) {
      // The write that invalidated a model may have been an earlier attempt at this action, whose reply was lost.
      let reloads = registry.models.filter(\.isInvalidated).compactMap { $0.loop.waitForWrites() }
      let previous = succeeded.last?.removal
      guard previous != nil || !reloads.isEmpty else { return }
      let removal = Task {
        await previous?.value
        for reload in reloads { try? await reload.value }
        succeeded.removeAll { $0.action.id == action.id }
        decoded[action.id] = nil
      }
      succeeded.append((action, removal))
    }
  }

  /// Returns the account's outbox of this name. While it is alive, the same name gives the same outbox.
  ///
  /// ```swift
  /// let outbox = try library.outbox(of: Vote.self, named: "votes") { vote in
  ///   try await repository.send(.post, "votes", json: vote)
  /// }
  /// ```
  /// - Parameters:
  ///   - type: A value that describes one write.
  ///   - name: Any text that tells it from the account's other outboxes.
  ///   - perform: Performs one action, usually with the repository's `send`.
  /// - Returns: An outbox that performs nothing until it is run.
  /// - Throws: A `BreedError` if the world has no `userData`, or the store cannot be read. It is then left as it is.
  public func outbox<Action: Codable>(
    of type: Action.Type, named name: String, perform: @escaping @MainActor (Action) async throws -> Void
  ) throws -> Outbox<Action> {
    try outbox(for: name, perform: perform) { try repository.accountData.outbox(named: name) }
  }

  /// Returns an outbox that is kept in a file of your choice, which need not exist yet. Each account sees only its own
  /// actions there.
  ///
  /// A hidden marker is kept beside the file. If the file is restored or moved without it, its actions count as ones that may
  /// have arrived.
  /// - Throws: A `BreedError` if the file cannot be read. It is then left as it is.
  public func outbox<Action: Codable>(
    of type: Action.Type, file: URL, perform: @escaping @MainActor (Action) async throws -> Void
  ) throws -> Outbox<Action> {
    try outbox(for: file.standardizedFileURL, perform: perform) { try repository.accountData.outbox(in: file) }
  }

  private func outbox<Action: Codable>(
    for place: AnyHashable, perform: @escaping @MainActor (Action) async throws -> Void, open: () throws -> ActionQueue
  ) throws -> Outbox<Action> {
    let key: [AnyHashable] = [ObjectIdentifier(Action.self), place]
    let outbox = try registry.model(for: key, retains: false) { try Outbox(open(), library: self, perform: perform) }
    outbox.performAction = perform
    return outbox
  }
}
