import WebGroundwork

/// An account's records: the server's, its lists, and the person's changes. They are tables of one SQLite file, so one
/// transaction takes a change off the queue and stores its result.
///
/// No order depends on a clock. Every transaction has a revision, and a read notes the one at which it began.
package final class RecordStore: Sendable {
  /// What a read of a list needs to know before it sends a request.
  struct ListSummary: Sendable {
    var revision: Int = 0
    var list: StoredList?
    var count: Int = 0
    /// The revision of the last write to a record of its kind.
    var lastWrite: Int = 0
    /// Whether a replica or a cache may still lack such a write.
    var mayLag: Bool = false

    var state: StoredList.State { list?.state ?? StoredList.State() }
  }

  /// The most records in one list.
  package static let countLimit: Int = 10_000
  package static let tooLarge: BreedError = BreedError(.tooLarge, "The list has more than the limit of 10,000 records.")

  private static let open = WeakList<RecordStore>()
  /// A cache of the server ids that references have looked up. It is cleared when any store changes.
  private static let serverIDs = Locked<[RowID: JSON?]>([:])

  package let queue: ActionQueue
  let clock: WallClock
  let secrets: LinkSecrets
  /// The latest saves of forms, oldest first.
  let formSaves = Locked<[FormSave]>([])
  let typing = Locked(TypingLog())
  private let owner: AccountData
  private let cacheID: String
  /// Nil if the cache is in memory, or if the records are not in an account's own file on disk.
  private let marker: CacheMarker?
  /// The login with which this repository has last stored a page.
  let holder = Locked<String?>(nil)

  init(of owner: AccountData, cacheID: String, cacheFolder: URL?, clock: WallClock) {
    self.owner = owner
    self.cacheID = cacheID
    self.clock = clock
    queue = ActionQueue(named: ActionQueue.recordsName, in: owner.recordStore, of: owner)
    secrets = LinkSecrets(isScoped: !owner.account.scope.isEmpty)
    marker = owner.store?.isOnDisk == true ? cacheFolder.map { CacheMarker(in: $0, for: owner.account) } : nil
  }

  // MARK: Transactions

  /// Runs `body` in one durable transaction.
  @discardableResult
  func write<Value>(requiresSignIn: Bool = true, _ body: (RecordTransaction) throws -> Value) throws -> Value {
    try queue.edit(requiresSignIn: requiresSignIn) { try body(RecordTransaction($0, now: clock.now)) }
  }

  /// Stores what came from the server, off the caller's thread.
  @discardableResult
  func storePage<Value: Sendable>(_ body: @escaping @Sendable (RecordTransaction) throws -> Value) async throws -> Value
  {
    try await offload { [self] _ in
      marker?.place()
      return try write { transaction in
        guard try transaction.holdsRecords else { throw CancellationError() }
        try transaction.claimRecordsForLogin()
        holder.withLock { $0 = transaction.editor.table.login?.name }
        return try body(transaction)
      }
    }
  }

  /// Removes the records that another login has read. Call it before a request whose reply will be stored.
  func claimRecordsForLogin() async throws {
    guard owner.account.scope.isEmpty else { return }
    try await offload { [self] _ in
      if try readNow({ try $0.needsToClaimRecords }) == true { try write { try $0.claimRecordsForLogin() } }
    }
  }

  /// Reads off the caller's thread. Returns nil if nothing has been stored yet.
  func read<Value: Sendable>(_ body: @escaping @Sendable (RecordTransaction) throws -> Value) async throws -> Value? {
    try await offload { [self] _ in try readNow(body) }
  }

  func readNow<Value>(_ body: (RecordTransaction) throws -> Value) throws -> Value? {
    try queue.read { try body(RecordTransaction($0, now: clock.now)) }
  }

  /// Whether the account has not signed out, in any process.
  func isSignedIn(_ editor: ActionQueue.Editor) throws -> Bool {
    try (try? owner.requireOpen()) != nil && !owner.noteSignOuts(in: queue.store, editor.table.database)
  }

  // MARK: Lists

  func list(at address: RecordAddress) async throws -> ListSummary {
    try await claimRecordsForLogin()
    return try await read { transaction in
      let tables = transaction.tables
      var summary = ListSummary(revision: transaction.editor.header.revision, list: try tables.list(at: address))
      if address.isOnDemand, let list = summary.list { summary.count = try tables.count(ofList: list.id) }
      guard let kind = try tables.kind(at: address.kind) else { return summary }
      summary.lastWrite = kind.lastWrite
      summary.mayLag = try tables.hasUnshownWrite(kind: kind.id, now: transaction.now)
      return summary
    } ?? ListSummary()
  }

  /// Notes that a list is in use, and removes those that nobody has opened for a long time.
  package func noteUse(of address: RecordAddress) async throws {
    let isDue = try await read { transaction in
      try transaction.tables.list(at: address).map { !transaction.now.isWithin(86_400, after: $0.openedAt) } == true
        || transaction.hasOldRecords
    }
    guard isDue == true else { return }
    try await storePage { transaction in
      if var list = try transaction.tables.list(at: address) {
        list.openedAt = transaction.now
        try transaction.tables.save(list)
      }
      if try transaction.hasOldRecords { try transaction.removeOldRecords() }
    }
  }

  /// Empties a list that the server has refused. One record that is gone leaves every list. Returns false if the record
  /// is kept, because the read may lag behind its create.
  func removeRefused(_ address: RecordAddress, isGone: Bool, stamp: ReadStamp) async throws -> Bool {
    guard try await list(at: address).revision > 0 else { return true }
    return try await storePage { transaction in
      if isGone, address.segment != nil { return try transaction.removeRecord(at: address, stamp: stamp) }
      try transaction.tables.list(at: address).map { try transaction.empty($0, stamp: stamp) }
      return true
    }
  }

  /// Stores a list before its first read, so that a write during that read invalidates it.
  func addList(at address: RecordAddress) async {
    // If it cannot be stored, the read will report that.
    _ = try? await storePage { transaction in
      var list = try transaction.tables.requireList(at: address, now: transaction.now)
      if list.state.readAt == nil { list.state.firstPageNumber = transaction.revision }
      try transaction.tables.save(list)
    }
  }

  /// Makes the lists at, above and below a path, and those that have its record, read all of their pages again, and once
  /// more after `settlingDate`.
  func invalidate(_ url: URL, settlingAt settlingDate: Date? = nil) async {
    let endpoints = Endpoint.changed(byWriteTo: url, scope: queue.owner.account.scope)
    let lists: @Sendable (RecordTables) throws -> [Int] = {
      try endpoints.flatMap($0.lists(overlapping:)) + $0.lists(withRecordAtOrAbove: url)
    }
    // A repository that has no list must not take over a former account's data just by sending a request.
    let found = try? await offload { [queue] _ in try queue.store.read { try lists(RecordTables($0)) } }
    guard found?.isEmpty == false else { return }
    _ = try? await storePage { transaction in
      for list in try Set(lists(transaction.tables)) {
        try transaction.tables.invalidate(list: list, at: transaction.revision, settlingAt: settlingDate)
      }
    }
  }

  // MARK: Removal of the cache

  /// Removes the server's records of every account that uses this cache: at once where a repository is open, and
  /// otherwise when the account is next opened.
  static func removeServerRecords(usingCache id: String) async {
    _ = try? await offload { _ in
      CacheMarker.noteRemoval(inFolder: id)
      for store in open.all where store.cacheID == id { try? store.removeServerRecords() }
    }
  }

  /// Makes the store known to a removal of its cache, and to references.
  func register() { Self.open.add(self) }

  /// Catches up with a removal of the cache by another process or an earlier launch.
  func prepare() throws {
    if marker?.showsRemoval == true { try removeServerRecords() }
  }

  private func removeServerRecords() throws {
    if try readNow({ _ in true }) == true { try write(requiresSignIn: false) { try $0.removeServerRecords() } }
    marker?.forgetRemoval()
    queue.store.log.removeAll()
    queue.store.queueObservers.notify()
  }

  // MARK: Ids and files

  /// Looks up the server's id of a row in every open store, since a ``RecordReference`` does not know which library it
  /// came from.
  static func serverID(ofAny row: RowID) -> JSON? {
    if let known = serverIDs.withLock({ $0[row] }) { return known }
    let id = open.all.lazy.compactMap { store in (try? store.readNow { try $0.serverID(of: row) }) ?? nil }.first
    serverIDs.withLock { $0[row] = .some(id) }
    return id
  }

  /// Call it after a change of any store.
  static func forgetServerIDs() { serverIDs.withLock { $0 = [:] } }

  /// The server's id of a row, for a request of the app's own.
  func requireServerID(of row: RowID) throws -> JSON {
    let found = try readNow { try ($0.serverID(of: row), $0.isUnsent(row)) }
    if let id = found?.0 { return id }
    guard found?.1 == true else { throw BreedError.unknownReference.reworded { "The request was not sent. " + $0 } }
    throw BreedError(.invalidRequest, "The request refers to a record that has not been sent yet.", isRetryable: true)
  }

  /// Throws if an outbox's action has a row's id, and has to wait for an earlier change. An order must not be submitted
  /// ahead of its items. An outbox in a file of its own has no order in common with the changes.
  func requireEarlierChangesSent(than action: QueuedAction, in outbox: ActionQueue) async throws {
    let rows = RowID.all(in: String(decoding: action.body, as: UTF8.self))
    guard !rows.isEmpty, outbox.store === queue.store,
      try await read({ try $0.hasChange(holdingBack: action, on: rows) }) == true
    else { return }
    throw BreedError(.invalidRequest, "It waits for a change to a record.", isRetryable: true)
  }

  /// Returns a file's bytes; nil once the file's change is done or discarded.
  package func bytes(of file: StoredFile) throws -> Data? {
    try readNow { try isSignedIn($0.editor) ? $0.tables.bytes(of: file) : nil } ?? nil
  }
}
