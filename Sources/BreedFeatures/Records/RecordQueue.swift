import WebGroundwork

/// A model that shows records of the store.
@MainActor
protocol RecordsModel: AnyObject, Sendable {
  /// Decodes an update on any thread, and returns the step that shows it.
  typealias Decode = @Sendable (ListUpdate) -> @MainActor @Sendable (PendingChanges, _ touched: Set<RowID>) -> Void

  /// The model's position in its list's updates, and its decoder; nil until its rows are first asked for.
  var subscription: (cursor: ListUpdate.Cursor, decode: Decode)? { get }

  /// Whether a view may have read its rows.
  var isShown: Bool { get }

  /// Has every view that reads it drawn again.
  func redraw()

  /// Called when the sender has stopped, or the store could not be read.
  func queueChanged()
}

/// An account's changes to its records. It reads the queue and every list that is shown in one transaction, and shows
/// all of that at once, so the rows and the status always agree.
@available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
@MainActor
final class RecordQueue: QueueModel {
  private typealias Show = @MainActor @Sendable (PendingChanges, Set<RowID>) -> Void
  private typealias Reading = (snapshot: RecordStore.Snapshot, steps: [Show], changeCounter: UInt32?)

  let runner: QueueRunner
  let store: RecordStore
  let models = WeakList<any RecordsModel>()
  /// Why the store could not be read the last time, if it could not.
  private(set) var storeError: BreedError?

  private let activity: QueueActivity
  private let registry: ModelRegistry
  private let pending = PendingChanges()
  private var neededSignIn: Bool = false
  private var isSignedOut: Bool = false
  /// Counts the updates that have been shown. A read during which the count changed may be out of date, and is
  /// repeated.
  private var updateCount: Int = 0
  /// The file's counter before the last read.
  private var changeCounter: UInt32?
  private var listed: [UUID: UnsentChange] = [:]

  init(_ repository: BreedRepository, activity: QueueActivity, registry: ModelRegistry) {
    self.activity = activity
    self.registry = registry
    store = repository.records
    runner = QueueRunner(repository.makeRecordSender(), clock: repository.clock)
    runner.model = self
    // If the store cannot be read, each list reports the error through `storeError`.
    try? reloadNow()
  }

  var counts: (pending: Int, failed: Int) {
    (runner.contents.actions.count - runner.contents.failedCount, runner.contents.failedCount)
  }

  /// Oldest first.
  var changes: [UnsentChange] {
    activity.observe()
    guard !isSignedOut else { return [] }
    return runner.contents.actions.map { action in
      let change = listed[action.id] ?? UnsentChange(action)
      listed[action.id] = change
      return change
    }
  }

  /// Reads the store if it has changed since the last read, as another window or process may have done.
  func catchUp() throws {
    // A store in memory has no counter.
    let hasChanged = runner.contents.revision.map(store.queue.hasChanged) != false
    if hasChanged || store.queue.store.changeCounter != changeCounter { try reloadNow() }
  }

  func reloadNow() throws {
    try show(Result(catching: reader()))
  }

  func reload() async throws {
    let (count, read) = (updateCount, reader())
    let result = try await offload { _ in Result(catching: read) }
    try count == updateCount ? show(result) : await reload()
  }

  func senderChanged() {
    let needsSignIn = runner.error?.needsSignIn == true
    if exchange(&neededSignIn, with: needsSignIn) != needsSignIn { activity.note() }
    for model in models.all { model.queueChanged() }
    // These wait for a change to a record, and need not wait for the rest of their back-off.
    for loop in registry.models.map(\.loop)
    where loop.lastError?.reason == .invalidRequest && loop.lastError?.isRetryable == true {
      loop.reload(.resume)
    }
  }

  /// Reads the store while a view is being drawn. Observation does not report a change to what that view has read
  /// already, so the models that were shown report it again afterwards.
  func reloadWhileDrawing() {
    let (revision, shown) = (runner.contents.revision, models.all.filter(\.isShown))
    try? reloadNow()
    guard runner.contents.revision != revision else { return }
    Task { [activity] in
      activity.note()
      for model in shown { model.redraw() }
    }
  }

  private func reader() -> @Sendable () throws -> Reading {
    let subscriptions = models.all.compactMap(\.subscription)
    return { [store, sender = runner.sender, revision = runner.contents.revision] in
      let changeCounter = store.queue.store.changeCounter
      let snapshot = try store.snapshot(since: revision, of: subscriptions.map(\.cursor), for: sender)
      return (snapshot, zip(subscriptions, snapshot.lists).map { $0.decode($1) }, changeCounter)
    }
  }

  private func show(_ result: Result<Reading, any Error>) throws {
    updateCount += 1
    if case .failure(let error) = result {
      storeError = error as? BreedError
      for model in models.all { model.queueChanged() }
    }
    let (snapshot, steps, counter) = try result.get()
    (storeError, changeCounter) = (nil, counter)
    let (old, new) = runner.apply(snapshot.queue)
    for action in old { listed[action.id] = nil }
    let touched = pending.apply(old: old, new: new, copies: snapshot.copies)
    for step in steps { step(pending, touched) }
    let wasSignedOut = exchange(&isSignedOut, with: snapshot.isSignedOut)
    if !old.isEmpty || !new.isEmpty || wasSignedOut != isSignedOut { activity.note() }
    if (neededSignIn && runner.error == nil) || (old.count > new.count && !runner.isSending) { senderChanged() }
  }
}
