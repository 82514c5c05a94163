import WebGroundwork

package protocol UserStoreObserver: AnyObject, Sendable {
  /// Called on any thread, after a change by this process.
  func userStoreChanged()
}

/// One SQLite file of a person's own data. It cannot be fetched again, so a change is durable when its call returns,
/// and a file that cannot be read is never changed.
///
/// Its methods block, and throw a `BreedError` that names the file. It uses the rollback journal, because WAL holds a
/// lock for as long as a connection is open, and iOS kills an app that is suspended with one.
package final class UserStore: @unchecked Sendable {
  /// The wait for another process is bounded, because the caller may be on the main actor.
  private static let lockTimeout: Duration = .seconds(5)
  /// Held by whoever needs the locks of two stores, so that no two threads wait for each other.
  private static let pairLock = NSLock()
  private static let open = Locked(WeakList<UserStore>())

  package let favoriteObservers = WeakList<any UserStoreObserver>()
  package let queueObservers = WeakList<any UserStoreObserver>()
  let log = QueueLog()
  /// How many requests of this process may be signing another person in to the account.
  let signInsInFlight = Locked(0)
  /// Nil in memory.
  private let file: UserStoreFile?
  private let lock = NSLock()
  private var database: Database?

  init(file: UserStoreFile?) {
    self.file = file
  }

  var marker: BackupMarker? { file?.marker }

  /// Returns the process's one store for that file, which need not exist yet. `legacy` says what the file holds if it
  /// is still JSON. A file with actions needs a ``BackupMarker``.
  package static func at(_ url: URL, legacy: LegacyFile?, hasMarker: Bool = false) throws(BreedError) -> UserStore {
    guard url.isFileURL else {
      throw BreedError(
        code: .storage, reason: .unreadableFile, message: "A person's data needs a file, not a web link.")
    }
    let file = UserStoreFile(url, legacy: legacy, hasMarker: hasMarker)
    return open.withLock { open in
      if let store = open.all.first(where: { $0.file?.path == file.path }) { return store }
      let store = UserStore(file: file)
      open.add(store)
      return store
    }
  }

  package static func inMemory() -> UserStore { UserStore(file: nil) }

  package var isOnDisk: Bool { file != nil }

  /// A value that changes with each transaction that writes, in any process. It takes no lock on the file, so a running
  /// app may poll it: iOS kills an app that is suspended while it has a lock in a shared folder.
  package var changeCounter: UInt32? {
    lock.withLock {
      if let database, !database.hasMoved { return database.changeCounter }
      return file?.exists == true ? UInt32.random(in: 0...UInt32.max) : nil
    }
  }

  /// Runs `body` in a read transaction. Returns nil, and creates nothing, if nothing has been stored yet.
  func read<Value>(waits: Bool = true, _ body: (Database) throws -> Value?) throws -> Value? {
    try perform(waits: waits) {
      guard let database = try connect(creates: false) else { return nil }
      return try database.transaction(writes: false) { try body(database) }
    }
  }

  /// Runs `body` in a write transaction. `onCommit` runs before any other transaction can begin.
  func write<Value>(_ body: (Database) throws -> Value, onCommit: (Value) -> Void = { _ in }) throws -> Value {
    try perform {
      guard let database = try connect(creates: true) else { throw SQLiteError.damaged("it was deleted") }
      let value = try database.transaction(writes: true) { try body(database) }
      onCommit(value)
      return value
    }
  }

  /// Runs `body` in one transaction on this file and another, which SQLite commits in both or in neither. It does
  /// nothing if the other has no file.
  func write(attaching other: UserStore, as schema: String, _ body: (Database) throws -> Void) throws {
    try Self.pairLock.withLock {
      try other.perform {
        guard try other.connect(creates: false) != nil, let path = other.file?.path else { return }
        try perform {
          guard let database = try connect(creates: true) else { throw SQLiteError.damaged("it was deleted") }
          try database.run("ATTACH ? AS \(schema)", [.text(path)])
          defer { try? database.execute("DETACH \(schema)") }
          try database.execute("PRAGMA \(schema).synchronous = EXTRA")
          try database.transaction(writes: true) { try body(database) }
        }
      }
    }
  }

  /// Makes every model read its data again, after a change that no queue has made.
  func announceChange() {
    log.removeAll()
    queueObservers.notify()
    favoriteObservers.notify()
  }

  private func perform<Value>(waits: Bool = true, _ operation: () throws -> Value) throws -> Value {
    let deadline = ContinuousClock.now + (waits ? Self.lockTimeout : .zero)
    while true {
      do {
        return try lock.withLock(operation)
      } catch let fault as any CacheFault {
        guard fault.reason == .cacheLocked, .now < deadline else { throw explain(fault) }
        // SQLite's own wait polls too rarely to get a turn beside a process that keeps writing.
        usleep(UInt32.random(in: 100...1000))
      }
    }
  }

  private func connect(creates: Bool) throws -> Database? {
    if let database, file == nil || !database.hasMoved { return database }
    database = nil
    guard let file else {
      database = creates ? try UserSchema.create(at: nil) : nil
      return database
    }
    do {
      database = try file.open(creates: creates)
      return database
    } catch let fault as any CacheFault where !creates && [.diskFull, .cacheReadOnly].contains(fault.reason) {
      // A file of an earlier release that cannot be converted is still read.
      guard let copy = try? file.convertInMemory() else { throw fault }
      return copy
    }
  }

  private func explain(_ fault: any CacheFault) -> BreedError {
    let isDamaged = (fault as? SQLiteError).map { $0.isCorruption || $0.isBadStatement } == true
    let cause = isDamaged ? "it is damaged (\(fault.explanation))" : fault.explanation
    return BreedError(
      code: .storage, reason: isDamaged ? .unreadableFile : fault.reason,
      message: "Could not use the person's data at \(file?.path ?? "memory"): \(cause).",
      isRetryable: (fault as? UserStoreFile.Unusable)?.isTemporary == true)
  }
}

extension WeakList<any UserStoreObserver> {
  func notify() {
    for observer in all { observer.userStoreChanged() }
  }
}
