import WebGroundwork

/// One repository's access to its account's own data.
package final class AccountData: Sendable {
  /// A store that the repository has used, and how many sign-outs of the account it had by then.
  private struct Opened {
    let store: UserStore
    let signOuts: Int
  }

  let account: Account
  /// The same as `account.id`, which every transaction needs.
  let accountID: String
  private let location: UserDataLocation?
  private let cacheFolder: URL?
  private let cacheListStore = Lazy<UserStore>()
  private let ownStore = Lazy<UserStore?>()
  private let opened = Locked<[Opened]>([])
  private let closure = Locked<BreedError?>(nil)

  init(of account: Account, at location: UserDataLocation?, cacheFolder: URL? = nil) {
    self.account = account
    accountID = account.id
    self.cacheFolder = cacheFolder
    self.location = location
  }

  /// The account's store; nil if the world has no place for one. Its name is a digest, since a scope is any text.
  package var store: UserStore? {
    ownStore.value {
      guard let folder = location?.directoryURL else { return location == nil ? nil : .inMemory() }
      return try? .at(folder.appending(path: "account-\(account.id).sqlite"), legacy: nil)
    }
  }

  /// Where the server's records are. A world with no place for the person's own data keeps them with its cache.
  var recordStore: UserStore {
    store
      ?? cacheListStore.value {
        let file = cacheFolder?.appending(path: CacheMarker.listFileName(of: account))
        return file.flatMap { try? .at($0, legacy: nil) } ?? .inMemory()
      }
  }

  @discardableResult
  package func requireStore() throws(BreedError) -> UserStore {
    if let store { return store }
    throw BreedError(
      code: .storage, reason: .invalidRequest,
      message:
        "The world has no place for the person's own data. Set `world.userData` to .standard, .directory or .inMemory."
    )
  }

  package func outbox(named name: String) throws -> ActionQueue {
    try open(ActionQueue(named: "outbox " + name, in: requireStore(), of: self))
  }

  package func outbox(in file: URL) throws -> ActionQueue {
    // Noted now, so that a sign-out in the account's own store stops this queue too.
    try? requireSignIn()
    return try open(ActionQueue(named: ActionQueue.fileOutboxName, in: .at(file, legacy: .outbox(account)), of: self))
  }

  /// How many actions wait and how many have failed, in the account's store and in the files that have been opened.
  package func counts(besides queues: [ActionQueue] = []) throws -> (pending: Int, failed: Int) {
    let counts = try stores.flatMap { store in
      let names = queues.filter { $0.store === store }.map(\.name)
      return try store.read { try ActionTable.counts(of: account, in: $0) }?.filter { !names.contains($0.queue) } ?? []
    }
    return counts.reduce((0, 0)) { ($0.0 + $1.pending, $0.1 + $1.failed) }
  }

  /// Removes the account's favourites and the actions of all its queues.
  package func removeAll() throws {
    for store in stores where try store.read({ _ in true }) == true {
      try store.write { database in
        try ActionTable.removeAll(of: account, in: database)
        guard store === self.store else { return }
        try FavoriteTable(database).save(.empty)
        try RecordTables(database).removeAllFiles()
      }
      store.log.removeAll()
      store.queueObservers.notify()
      store.favoriteObservers.notify()
    }
  }

  // MARK: Signing out

  /// Refuses every later addition with `error`.
  func close(because error: BreedError) {
    closure.withLock { $0 = error }
  }

  package func requireOpen() throws(BreedError) {
    if let error = closure.value { throw error }
  }

  /// Tells other processes of a sign-out, and removes what came from the server: cookies and records.
  func recordSignOut() throws {
    if store == nil { _ = try recordStore.read { try noteSignOuts(in: recordStore, $0) } }
    for store in stores {
      try store.write { database in
        try database.run(
          "INSERT INTO sign_out VALUES (?, 1) ON CONFLICT DO UPDATE SET count = count + 1", [.text(accountID)])
        guard store === recordStore else { return }
        try database.execute("DELETE FROM cookie; DELETE FROM key_spelling")
        let editor = try ActionQueue.Editor(ActionTable(database, accountID: accountID, queue: ActionQueue.recordsName))
        try RecordTransaction(editor, now: Date()).removeServerRecords()
        try editor.finish()
      }
      store.log.removeAll()
      store.queueObservers.notify()
    }
  }

  /// Throws if the account has signed out since this repository first used its store. The caller checks `other` itself.
  package func requireSignIn(besides other: UserStore? = nil) throws {
    try requireOpen()
    guard let store, store !== other else { return }
    if try store.read({ try requireSignIn(in: store, $0) }) == nil { try noteSignOuts(in: store, nil) }
  }

  func requireSignIn(in store: UserStore, _ database: Database) throws {
    if try noteSignOuts(in: store, database) { throw BreedError.signedOut }
  }

  /// Returns whether the account has signed out since the first call for this store. `database` is nil if it has no file.
  @discardableResult
  func noteSignOuts(in store: UserStore, _ database: Database?) throws -> Bool {
    let count =
      try database?.rows("SELECT count FROM sign_out WHERE account = ?", [.text(accountID)]) { $0.integer(0) ?? 0 }
      .first ?? 0
    return opened.withLock { opened in
      if let first = opened.first(where: { $0.store === store }) { return count > first.signOuts }
      opened.append(Opened(store: store, signOuts: count))
      return false
    }
  }

  private var stores: [UserStore] { [store].compactMap { $0 } + opened.value.map(\.store).filter { $0 !== store } }

  private func open(_ queue: ActionQueue) throws -> ActionQueue {
    _ = try queue.read { _ in true }
    return queue
  }
}

extension BreedError {
  static let signedOut: BreedError = BreedError(
    .signedOut, "This account has signed out. Create a new repository to sign in.")
}
