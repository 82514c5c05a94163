import WebGroundwork

/// The folder that holds the database. It may also hold files that are not ours.
struct CacheDirectory {
  struct Failure: CacheFault {
    let reason: BreedError.Reason
    let explanation: String

    init(_ action: String, cause: SystemError = SystemError()) {
      reason = cause.reason
      let remedy = reason == .diskFull ? "Free some space and try again" : "Check the path and its permissions"
      explanation = "could not \(action) (\(cause)). \(remedy)"
    }
  }

  private static let fileName: String = "breeds.sqlite"
  private static let asidePrefix: String = fileName + ".corrupt-"
  private static let markName: String = fileName + ".unnoted-write"
  private static let journalSuffixes: [String] = ["-journal", "-wal", "-shm"]

  let path: String

  init(_ url: URL) {
    path = url.path
  }

  var databasePath: String { path + "/" + Self.fileName }

  /// The canonical path, which is the same for every way of naming the folder, even before it exists.
  var resolvedPath: String {
    let url = URL(fileURLWithPath: path, isDirectory: true).standardized
    guard let resolved = realpath(url.path, nil) else {
      guard url.pathComponents.count > 1 else { return url.path }
      return CacheDirectory(url.deletingLastPathComponent()).resolvedPath + "/" + url.lastPathComponent
    }
    defer { free(resolved) }
    return String(cString: resolved)
  }

  /// The size of the files that the cache owns. Closing a file drops SQLite's locks on it, so read this, and
  /// `databaseHeader`, only outside a transaction.
  var byteCount: Int {
    // Asking for a file's size by `stat` would need a reason in an app's privacy manifest.
    ownedFiles.reduce(0) { $0 + Int((try? FileHandle(forReadingAtPath: $1)?.seekToEnd()) ?? 0) }
  }

  var databaseHeader: Data? { try? FileHandle(forReadingAtPath: databasePath)?.read(upToCount: 100) }

  /// Whether a write was sent that the database does not know of. An empty file marks that, because it can usually be
  /// created while the database is locked or the disk is full.
  var hasUnnotedWrite: Bool { access(markPath, F_OK) == 0 }

  func markUnnotedWrite() {
    let mark = open(markPath, O_CREAT | O_WRONLY | O_CLOEXEC, 0o600)
    if mark >= 0 { close(mark) }
  }

  func unmarkUnnotedWrite() {
    unlink(markPath)
  }

  /// Throws if access is denied, so that an unreadable cache is never reported as empty.
  func hasDatabase() throws -> Bool {
    if access(databasePath, F_OK) == 0 { return true }
    guard errno == ENOENT else { throw Failure("look into its folder") }
    return false
  }

  /// A new folder is accessible only to its owner. An existing one keeps its permissions.
  func create() throws {
    guard access(path + "/", F_OK) != 0 else { return }
    do {
      try FileManager.default.createDirectory(
        atPath: path, withIntermediateDirectories: true, attributes: [.posixPermissions: 0o700])
    } catch {
      throw Failure("create its folder", cause: SystemError(behind: error))
    }
  }

  /// Creates the folder with a copy of another's database, unless it exists. The folder appears whole or not at all.
  /// A cache that cannot be copied is left out, since it can be fetched again.
  func start(asCopyOf old: CacheDirectory) throws {
    guard access(path, F_OK) != 0, (try? old.hasDatabase()) == true else { return }
    let draft = CacheDirectory(URL(fileURLWithPath: path + ".new"))
    try old.withLock(exclusive: true) {
      defer { try? FileManager.default.removeItem(atPath: draft.path) }
      do {
        try draft.create()
        let database = try Database(path: old.databasePath, creates: false)
        _ = try database.transaction(writes: false) { try Schema.current.version(of: database) }
        try database.copy(to: Database(path: draft.databasePath, creates: true))
        rename(draft.path, path)
      } catch let error as any CacheFault where error.reason != .cacheLocked {
        try? create()
      }
    }
  }

  /// Locks the folder: shared for using the database, and exclusive for moving or deleting it. SQLite's own locks do
  /// not cover this case, in which a connection to the old file would treat the new file's journal as its own.
  func withLock<Value>(exclusive: Bool, _ body: () throws -> Value) throws -> Value {
    let folder = open(path, O_RDONLY | O_CLOEXEC)
    guard folder >= 0 else { return try body() }
    defer {
      // A child process that is starting may hold a copy of the descriptor, so closing alone might not unlock.
      flock(folder, LOCK_UN)
      close(folder)
    }
    if flock(folder, (exclusive ? LOCK_EX : LOCK_SH) | LOCK_NB) != 0, errno == EWOULDBLOCK { throw SQLiteError.locked }
    return try body()
  }

  /// Returns the file's new path.
  func moveDatabaseAside() throws -> String {
    let target = path + "/" + Self.asidePrefix + UUID().uuidString.prefix(8).lowercased()
    guard rename(databasePath, target) == 0 else { throw Failure("move the corrupt file aside") }
    for suffix in Self.journalSuffixes { rename(databasePath + suffix, target + suffix) }
    return target
  }

  /// Returns how many bytes were freed. The folder stays, since it may not be ours.
  func removeFiles() throws -> Int {
    let freed = byteCount
    // The database sorts first. If its journal were deleted before it, an interrupted write would look complete.
    for file in ownedFiles.sorted() where unlink(file) != 0 { throw Failure("delete it") }
    return freed
  }

  private var markPath: String { path + "/" + Self.markName }

  private var ownedFiles: [String] {
    let owned = [Self.fileName, Self.markName] + Self.journalSuffixes.map { Self.fileName + $0 }
    let names = (try? FileManager.default.contentsOfDirectory(atPath: path)) ?? []
    return names.filter { owned.contains($0) || $0.hasPrefix(Self.asidePrefix) }.map { path + "/" + $0 }
  }
}

extension SystemError {
  /// The error reason that corresponds to this `errno`.
  var reason: BreedError.Reason {
    switch code {
    case ENOSPC, EDQUOT, EFBIG: .diskFull
    case EACCES, EPERM, EROFS: .cacheReadOnly
    default: .cacheFailed
    }
  }
}
