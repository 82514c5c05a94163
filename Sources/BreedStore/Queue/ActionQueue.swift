import WebGroundwork

/// One account's queue of actions in a ``UserStore``: an outbox, or the changes to its records.
///
/// Each transaction reads and writes only the actions that it needs, so it costs the same however long the queue is.
package final class ActionQueue: Sendable {
  /// Changes a queue inside a transaction.
  final class Editor {
    var table: ActionTable
    var header: QueueHeader
    /// The positions of the actions that have been added, changed or removed.
    private(set) var touched: Set<Int> = []
    fileprivate private(set) var errors: [UUID: BreedError] = [:]

    init(_ table: ActionTable) throws {
      self.table = table
      header = try table.header()
    }

    /// The revision that this transaction gives the queue.
    var revision: Int { header.revision + 1 }

    /// The action as it is stored now; nil if it has been removed.
    func current(_ action: QueuedAction) throws -> QueuedAction? {
      try table.action(at: action.position).flatMap { $0.id == action.id ? $0 : nil }
    }

    func append(_ action: QueuedAction) throws {
      guard table.login?.isByPassword != true else { throw BreedError.needsScope }
      touched.insert(try table.insert(action))
      header.count += 1
    }

    /// Stores an action that was read in this transaction.
    func save(_ action: QueuedAction) throws {
      try table.update(action)
      touched.insert(action.position)
      if action.error?.underlyingError != nil { errors[action.id] = action.error }
    }

    /// Removes an action that was read in this transaction.
    func remove(_ action: QueuedAction) throws {
      try table.remove(action)
      touched.insert(action.position)
      header.count -= 1
    }

    /// Throws if one more action, which sends `byteCount` bytes, would be past a limit.
    func requireRoom(for byteCount: Int, isNew: Bool = true) throws(BreedError) {
      guard header.count < ActionQueue.countLimit || !isNew else {
        throw BreedError(.tooLarge, "The change was not stored, as the limit of 10,000 are already waiting.")
      }
      guard byteCount <= ActionQueue.sizeLimit else {
        throw BreedError(.tooLarge, "The change was not stored, as it has \(byteCount) bytes, and the limit is 1 MiB.")
      }
    }

    func finish() throws {
      header.revision += 1
      try table.save(header)
    }
  }

  static let countLimit: Int = 10_000
  static let sizeLimit: Int = 1 << 20
  /// The name of the outbox in a file that the app has chosen. The names of other outboxes have a prefix.
  static let fileOutboxName: String = "outbox"
  static let recordsName: String = "records"

  package let store: UserStore
  let name: String
  let owner: AccountData
  /// The errors of this launch that have an `underlyingError`, which is not stored.
  private let errors = Locked<[UUID: BreedError]>([:])

  init(named name: String, in store: UserStore, of owner: AccountData) {
    self.name = name
    self.store = store
    self.owner = owner
  }

  /// Whether this process may have changed the queue since it had this revision. It does not wait for the store.
  package func hasChanged(since revision: Int) -> Bool { store.log.lastRevision(of: logKey) != revision }

  /// Whether its account is known to have signed out.
  package var isSignedOut: Bool { owner.isSignedOut }

  /// Runs `change` in one durable transaction.
  /// - Parameters:
  ///   - requiresSignIn: Whether it is refused once the account has signed out, in any process.
  ///   - change: What to do.
  /// - Returns: The result of `change`.
  @discardableResult
  func edit<Value>(requiresSignIn: Bool, _ change: (Editor) throws -> Value) throws -> Value {
    owner.prepare()
    if requiresSignIn { try owner.requireSignIn(besides: store) }
    let (value, _) = try store.write { database in
      if requiresSignIn { try owner.requireSignIn(in: store, database) }
      let editor = try Editor(table(in: database))
      let value = try change(editor)
      try editor.finish()
      return (value, editor)
    } onCommit: { _, editor in
      store.log.add(editor.touched, to: logKey, at: editor.header.revision)
      errors.withLock { $0.merge(editor.errors) { $1 } }
    }
    store.queueObservers.notify()
    return value
  }

  /// Runs `body` in a read transaction. Returns nil if nothing has been stored yet.
  func read<Value>(_ body: (Editor) throws -> Value) throws -> Value? {
    owner.prepare()
    let value = try store.read { database -> Value? in
      try owner.noteSignOuts(in: store, database)
      return try body(Editor(table(in: database)))
    }
    if value == nil { try owner.noteSignOuts(in: store, nil) }
    return value
  }

  /// What has changed since the queue had this revision; everything for nil.
  func update(since revision: Int?, in reader: Editor) throws -> QueueUpdate {
    var update = QueueUpdate(header: reader.header)
    if let revision, let touched = store.log.touched(in: logKey, after: revision, upTo: reader.header.revision) {
      update.touched = touched
      update.actions = try touched.sorted().compactMap(reader.table.action(at:))
    } else {
      update.actions = try reader.table.all()
    }
    let errors = errors.value
    for (index, action) in update.actions.enumerated() where action.error != nil {
      if let error = errors[action.id], error.message == action.error?.message { update.actions[index].error = error }
    }
    return update
  }

  /// Throws once the account has signed out, in any process.
  func requireSignIn() throws {
    try owner.requireSignIn(besides: store)
    try store.read { try owner.requireSignIn(in: store, $0) }
  }

  private var logKey: String { owner.accountID + " " + name }

  private func table(in database: Database) throws -> ActionTable {
    ActionTable(database, accountID: owner.accountID, queue: name, login: try owner.login(in: store, database))
  }
}
