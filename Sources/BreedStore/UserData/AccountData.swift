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
  /// Tells one person's keys from another's, if the account has no scope.
  private let keyDigest: String
  /// The former accounts whose data is still to be taken over; nil once all of it has been.
  private let dueAccounts: Locked<[FormerAccount]?>
  private let formerAccounts: [FormerAccount]
  private let report: @Sendable (String) -> Void
  private let signOutHandler = Locked<(@Sendable () -> Void)?>(nil)
  /// The store's `changeCounter` when it was last found to have no sign-out.
  private let checkedCounter = Locked<UInt32??>(nil)

  /// `report` gets a message if the data of a former account cannot be taken over.
  init(
    of account: Account, at location: UserDataLocation?, cacheFolder: URL? = nil, keyDigest: String = "",
    formerAccounts: [FormerAccount] = [], report: @escaping @Sendable (String) -> Void = { _ in }
  ) {
    self.keyDigest = keyDigest
    self.formerAccounts = formerAccounts
    dueAccounts = Locked(formerAccounts)
    self.report = report
    self.account = account
    accountID = account.id
    self.cacheFolder = cacheFolder
    self.location = location
  }

  /// The account's store; nil if the world has no place for one. Its name is a digest, since a scope is any text.
  package var store: UserStore? {
    ownStore.value {
      guard location?.directoryURL != nil else { return location == nil ? nil : .inMemory() }
      return storeOnDisk(of: account)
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
    // This records the account's current count of sign-outs, so that a later sign-out in the account's own store stops
    // this queue too.
    try? requireSignIn()
    let store = try UserStore.at(file, legacy: .outbox(account), hasMarker: true)
    for former in formerAccounts {
      try Takeover(former: former, account: account, keyDigest: keyDigest)
        .run(inOutboxFile: store, formerStore: storeOnDisk(of: former.account))
    }
    // A file that cannot be written is still read.
    try? claimOldActions(in: store)
    return try open(ActionQueue(named: ActionQueue.fileOutboxName, in: store, of: self))
  }

  /// How many actions wait and how many have failed, in the account's store and in the files that have been opened.
  package func counts(besides queues: [ActionQueue] = []) throws -> (pending: Int, failed: Int) {
    prepare()
    let counts = try stores.flatMap { store in
      let names = queues.filter { $0.store === store }.map(\.name)
      return try store.read { try ActionTable.counts(of: account, for: login(in: store, $0), in: $0) }?
        .filter { !names.contains($0.queue) } ?? []
    }
    return counts.reduce((0, 0)) { ($0.0 + $1.pending, $0.1 + $1.failed) }
  }

  /// Removes the account's favourites and the actions of all its queues.
  package func removeAll() throws {
    prepare()
    for store in stores where try store.read({ _ in true }) == true {
      try store.write { database in
        try ActionTable.removeAll(of: account, in: database)
        guard store === self.store else { return }
        try FavoriteTable(database).save(.empty)
        try RecordTables(database).removeAllFiles()
      }
      store.announceChange()
    }
  }

  // MARK: Former accounts

  /// Takes over the data of former accounts, and that of release 2.0. Call it before each use of the account's own
  /// store.
  ///
  /// A damaged former file must not make this account unusable, so a failure is reported and not thrown. The takeover
  /// is tried again at the next use only if the error is retryable.
  package func prepare() {
    let messages: [String] = dueAccounts.withLock { due in
      guard let formerAccounts = due.take(), let store, store.isOnDisk else { return [] }
      var failures: [(former: FormerAccount, error: BreedError)] = []
      for former in formerAccounts {
        guard let source = storeOnDisk(of: former.account) else { continue }
        do {
          try Takeover(former: former, account: account, keyDigest: keyDigest).run(from: source, to: store)
        } catch {
          failures.append((former, error as? BreedError ?? BreedError(.other, "\(error)")))
        }
      }
      let isClaimed = Result { try claimOldActions(in: store) }
      let again = failures.filter(\.error.isRetryable).map(\.former)
      if case .failure(let error as BreedError) = isClaimed, error.isRetryable { due = [] }
      if !again.isEmpty { due = again }
      return failures.map { "The person's earlier data was not taken over. \($0.error.message)" }
    }
    messages.forEach(report)
  }

  private func storeOnDisk(of account: Account) -> UserStore? {
    location?.directoryURL.flatMap {
      try? .at($0.appending(path: "account-\(account.id).sqlite"), legacy: nil, hasMarker: true)
    }
  }

  // MARK: Logins

  /// Who is using the account now. `database` is that of `store`, which may be an outbox's own file.
  func login(in store: UserStore, _ database: Database) throws -> Login {
    guard account.scope.isEmpty else { return .scoped }
    guard store !== recordStore else { return try .current(withKey: keyDigest, in: database) }
    return try recordStore.read { try .current(withKey: keyDigest, in: $0) } ?? .current(withKey: keyDigest, in: nil)
  }

  /// Notes a sign-in with a password and no scope. The records go, and the waiting actions are withheld.
  func recordSignIn() throws {
    prepare()
    try recordStore.write { database in
      let settings = SettingTable(database)
      try settings.set(.signIns, to: .integer((settings.integer(.signIns) ?? 0) + 1))
      try settings.set(.isSignedIn, to: .flag(true))
      try removeServerRecords(in: database)
    }
    for store in [recordStore] + stores.filter({ $0 !== recordStore }) where try store.read({ _ in true }) == true {
      // A model reads its queue again only if that has another revision.
      try store.write { try $0.run("UPDATE queue SET revision = revision + 1 WHERE account = ?", [.text(accountID)]) }
      store.announceChange()
    }
  }

  /// Throws while a request may be signing another person in, whose cookie a write would then be sent with.
  func requireNoSignInInFlight(besides request: Request) throws(BreedError) {
    guard recordStore.signInsInFlight.value > 0, request.original?.hasPassword != true else { return }
    throw BreedError(.other, "The change waits for a sign-in to end.", isRetryable: true)
  }

  /// What an earlier release stored has no login, and belongs to the first key that opens it.
  private func claimOldActions(in store: UserStore) throws {
    guard account.scope.isEmpty, !keyDigest.isEmpty else { return }
    let (condition, id) = ("WHERE login IS NULL AND account = ?1", SQLValue.text(accountID))
    let isDue = try store.read { try $0.hasRow("SELECT 1 FROM action \(condition) LIMIT 1", [id]) }
    guard isDue == true else { return }
    try store.write { database in
      try database.run("UPDATE action SET login = ?2 \(condition)", [id, .text(keyDigest)])
      try database.run("UPDATE queue SET revision = revision + 1 WHERE account = ?", [id])
    }
    store.announceChange()
  }

  private func removeServerRecords(in database: Database) throws {
    let editor = try ActionQueue.Editor(ActionTable(database, accountID: accountID, queue: ActionQueue.recordsName))
    try RecordTransaction(editor, now: Date()).removeServerRecords()
    try editor.finish()
  }

  // MARK: Signing out

  /// Makes every later attempt to store a change throw `error`.
  func close(because error: BreedError) {
    closure.withLock { $0 = error }
  }

  /// Whether this repository has signed out, or has learned that another has.
  package var isSignedOut: Bool { closure.value?.reason == .signedOut }

  /// `handler` is called when a store shows another process's sign-out. It runs in a transaction, and must not use a
  /// store.
  func onSignOut(_ handler: @escaping @Sendable () -> Void) {
    signOutHandler.withLock { $0 = handler }
  }

  /// Looks whether another process has signed out. It takes no lock unless the account's file has changed, and waits
  /// for none.
  package func lookForSignOut() {
    guard case let store = recordStore, store.isOnDisk, closure.value == nil else { return }
    let counter = store.changeCounter
    guard checkedCounter.value != .some(counter) else { return }
    do {
      if try store.read(waits: false, { try noteSignOuts(in: store, $0) }) == nil { try noteSignOuts(in: store, nil) }
      checkedCounter.withLock { $0 = .some(counter) }
    } catch {
      // Whoever needs the store reports its failure.
    }
  }

  package func requireOpen() throws(BreedError) {
    if let error = closure.value { throw error }
  }

  /// Tells other processes of a sign-out, and removes what came from the server: cookies and records.
  func recordSignOut() throws {
    prepare()
    if store == nil { _ = try recordStore.read { try noteSignOuts(in: recordStore, $0) } }
    for store in stores {
      try store.write { database in
        try database.run(
          "INSERT INTO sign_out VALUES (?, 1) ON CONFLICT DO UPDATE SET count = count + 1", [.text(accountID)])
        guard store === recordStore else { return }
        // The spellings of keys stay, since an outbox's unsent action is encoded only when it is sent.
        try database.execute("DELETE FROM cookie")
        try SettingTable(database).set(.isSignedIn, to: .flag(false))
        try SettingTable(database).remove(.tokenSubject)
        try removeServerRecords(in: database)
      }
      store.announceChange()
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

  /// Returns whether the account has signed out since the first call for this store. `database` is nil if it has no
  /// file.
  @discardableResult
  func noteSignOuts(in store: UserStore, _ database: Database?) throws -> Bool {
    let count =
      try database?.rows("SELECT count FROM sign_out WHERE account = ?", [.text(accountID)]) { $0.integer(0) ?? 0 }
      .first ?? 0
    let hasSignedOut = opened.withLock { opened in
      if let first = opened.first(where: { $0.store === store }) { return count > first.signOuts }
      opened.append(Opened(store: store, signOuts: count))
      return false
    }
    if hasSignedOut, closure.value == nil { signOutHandler.withLock { $0.take() }?() }
    return hasSignedOut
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
