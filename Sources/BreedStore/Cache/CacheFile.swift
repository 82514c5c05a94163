import BreedSupport

/// The database file: opened lazily, migrated, and replaced if it is corrupt. For one thread at a time.
///
/// It uses SQLite's rollback journal, not WAL, so that a cache in a read-only folder can be read.
final class CacheFile {
  /// Nil in memory.
  let directory: CacheDirectory?
  /// Asked just before a commit.
  var isAbandoned: () -> Bool = { false }
  /// Repairs that nobody has been told of yet.
  var notices: [String] = []
  private let lockTimeout: Duration
  private let schema: Schema
  private var database: Database?

  init(directory: CacheDirectory?, lockTimeout: Duration, schema: Schema = .current) {
    self.directory = directory
    self.lockTimeout = lockTimeout
    self.schema = schema
  }

  /// Runs `body` on one consistent view. Returns nil, and creates nothing, if there is no cache yet.
  func read<Value>(_ body: (Database) throws -> Value?) throws -> Value? {
    try recovering(timeout: lockTimeout) {
      guard try directory?.hasDatabase() ?? (database != nil) else { return nil }
      let database = try connect(creates: false, timeout: lockTimeout)
      let (version, value) = try database.transaction(writes: false) {
        let version = try schema.version(of: database)
        return (version, version == schema.migrations.count ? try body(database) : nil)
      }
      return (1..<schema.migrations.count).contains(version) ? try migrating(database, then: body) : value
    }
  }

  /// Runs `body` in one transaction, all of which is stored or none.
  func write<Value>(waitsForLock: Bool = true, _ body: (Database) throws -> Value) throws -> Value {
    let timeout = waitsForLock ? lockTimeout : .zero
    try explaining { try directory?.create() }
    return try recovering(timeout: timeout) { try migrating(connect(creates: true, timeout: timeout), then: body) }
  }

  /// Deletes the cache's files, whatever state they are in, and returns how many bytes they held.
  func clear() throws -> Int {
    database = nil
    return try explaining {
      try directory?.withLock(exclusive: true, timeout: lockTimeout) { try directory?.removeFiles() } ?? 0
    }
  }

  private func migrating<Value>(_ database: Database, then body: (Database) throws -> Value) throws -> Value {
    try database.transaction(writes: true) {
      try schema.migrate(database)
      let value = try body(database)
      if isAbandoned() { throw CancellationError() }
      return value
    }
  }

  private func connect(creates: Bool, timeout: Duration) throws -> Database {
    let current = directory != nil && database?.hasMoved == true ? nil : database
    let connection = try current ?? Database(path: directory?.databasePath, creates: creates)
    database = connection
    connection.setLockTimeout(timeout)
    // A breed takes about 2 KB, so the default pages would stay nearly half empty. This affects only a new file.
    if current == nil { try connection.execute("PRAGMA page_size = 16384") }
    return connection
  }

  /// Runs `work` while nobody can move the file, and once more on a new file if it meets corruption.
  private func recovering<Value>(timeout: Duration, _ work: () throws -> Value) throws -> Value {
    func attempt() throws -> Value {
      try directory?.withLock(exclusive: false, timeout: timeout, work) ?? work()
    }
    return try explaining {
      do {
        return try attempt()
      } catch let error as SQLiteError where error.isCorruption {
        try directory?.withLock(exclusive: true, timeout: lockTimeout) {
          // Another process may have replaced the file already.
          guard database?.hasMoved != true, let name = try directory?.moveDatabaseAside() else { return }
          notices.append("The cache was corrupt (\(error.message.excerpt())) and was moved aside to \(name.printable).")
        }
        database = nil
        return try attempt()
      }
    }
  }

  private func explaining<Value>(_ work: () throws -> Value) throws -> Value {
    func failure(_ cause: String, isRetryable: Bool = false) -> BreedError {
      let message = "Could not use the cache at \(directory?.databasePath ?? "memory"): \(cause)."
      return BreedError(code: .storage, message: message, isRetryable: isRetryable)
    }
    do {
      return try work()
    } catch let error as SQLiteError {
      throw failure(error.explanation, isRetryable: error.isBusy)
    } catch let error as CacheDirectory.Failure {
      throw failure(error.explanation)
    } catch let error as Schema.TooNew {
      throw failure("a newer version of Breeds wrote it (schema \(error.version)). Update, or use another cache folder")
    }
  }
}
