import WebGroundwork

/// The file of a ``UserStore``. A new one is built under another name and then renamed, so the path always has nothing,
/// the JSON of an earlier release, or a whole database. An empty file is therefore a damaged one.
struct UserStoreFile {
  struct Unusable: CacheFault {
    var reason: BreedError.Reason = .unreadableFile
    let explanation: String
    /// Whether the system refused to open the file, as it does before an iPhone's first unlock.
    var isTemporary: Bool = false
  }

  private static let header: Data = Data("SQLite format 3\0".utf8)

  let path: String
  private let legacy: LegacyFile?
  private let hasMarker: Bool

  init(_ url: URL, legacy: LegacyFile?, hasMarker: Bool) {
    self.hasMarker = hasMarker
    path = CacheDirectory(url).resolvedPath
    self.legacy = legacy
  }

  var exists: Bool { access(path, F_OK) == 0 }

  private var url: URL { URL(fileURLWithPath: path, isDirectory: false) }
  var marker: BackupMarker? { hasMarker ? BackupMarker(besideFileAt: url) : nil }
  private var folder: CacheDirectory { CacheDirectory(url.deletingLastPathComponent()) }
  /// Where a new database is built. The name is fixed, and the file is written only under the folder's lock, so that
  /// repeated kills cannot leave many such files.
  private var draftPath: String { "\(folder.path)/.\(url.lastPathComponent).tmp" }

  /// Returns nil if there is no file and none is to be created. Call it while this process has no connection to the
  /// file, since reading its start would drop that connection's locks.
  func open(creates: Bool) throws -> Database? {
    let start = try readStart()
    if start != Self.header {
      guard start != nil || creates else { return nil }
      try install()
    }
    let database = try Database(path: path, creates: false)
    // `EXTRA` also syncs the folder after the journal is deleted. Apple's SQLite turns `fullfsync` into a barrier,
    // which keeps the file whole through a loss of power, but may lose the last commits.
    try database.execute("PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON")
    try UserSchema.prepare(database)
    try marker?.check(database)
    return database
  }

  /// Returns a usable copy in memory of a file that cannot be written, and that needs a migration or was restored from
  /// a backup.
  func convertInMemory() throws -> Database {
    guard try readStart() == Self.header else { return try build(at: nil, from: Data(contentsOf: url)) }
    let copy = try Database(path: path, creates: false).copyInMemory()
    try UserSchema.prepare(copy)
    try marker?.recoverIfRestored(copy)
    return copy
  }

  /// Nil if there is no file.
  private func readStart() throws -> Data? {
    guard access(path, F_OK) == 0 || errno != ENOENT else { return nil }
    do {
      return try FileHandle(forReadingFrom: url).read(upToCount: Self.header.count) ?? Data()
    } catch {
      let cause = SystemError(behind: error)
      throw Unusable(explanation: "it cannot be read (\(cause))", isTemporary: ![EISDIR, ENOTDIR].contains(cause.code))
    }
  }

  /// Earlier releases took the same lock for each change of the JSON.
  private func install() throws {
    try folder.create()
    try folder.withLock(exclusive: true) {
      let start = try readStart()
      guard start != Self.header else { return }
      unlink(draftPath)
      defer { unlink(draftPath) }
      _ = try build(at: draftPath, from: start == nil ? nil : Data(contentsOf: url))
      // The journal of a deleted database would be applied to the new one.
      unlink(path + "-journal")
      guard rename(draftPath, path) == 0 else { throw CacheDirectory.Failure("put the new file in its place") }
      folder.synchronize()
    }
  }

  private func build(at path: String?, from json: Data?) throws -> Database {
    try UserSchema.create(at: path) { database in
      guard let json else { return }
      guard let legacy else { throw Unusable(explanation: "it is damaged, or is not a database") }
      try legacy.convert(json, into: database)
    }
  }
}
