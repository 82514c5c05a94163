import WebGroundwork

/// A file beside the database of an account or an outbox, which has the database's revision when it last sent
/// something. The marker is excluded from backups. So a database that has lost its marker, or is behind it, was
/// restored, and the server may have received any change that waits in it.
///
/// The database records that it has a marker only after the marker is on the disk. So neither a kill between the two
/// steps nor a file of release 2.0, which has no marker, looks like a restore.
struct BackupMarker {
  private let url: URL

  init(besideFileAt file: URL) {
    url = file.deletingLastPathComponent().appending(path: ".\(file.lastPathComponent).marker")
  }

  /// Call it before any other use of a connection. It throws only if a restored file cannot be made safe.
  func check(_ database: Database) throws {
    let (hadMarker, isRestored) = try database.transaction(writes: false) {
      try (SettingTable(database).integer(.hasMarker) == 1, showsRestore(of: database))
    }
    guard !hadMarker || isRestored else { return }
    if hadMarker { try recoverIfRestored(database) }
    try? database.transaction(writes: true) {
      guard try SettingTable(database).integer(.hasMarker) != 1 else { return }
      try place()
      try SettingTable(database).set(.hasMarker, to: .flag(true))
    }
  }

  /// Removes the cookies of a restored file, and records that its actions may have arrived. The person may have
  /// retried a failed one after the backup was made.
  func recoverIfRestored(_ database: Database) throws {
    try database.transaction(writes: true) {
      // Another process may have done this meanwhile.
      guard try SettingTable(database).integer(.hasMarker) == 1, try showsRestore(of: database) else { return }
      try SettingTable(database).set(.hasMarker, to: .flag(false))
      try database.execute("DELETE FROM cookie; UPDATE queue SET claim = NULL")
      for (account, queue) in try database.rows("SELECT account, name FROM queue", read: { ($0.text(0), $0.text(1)) }) {
        let editor = try ActionQueue.Editor(ActionTable(database, accountID: account ?? "", queue: queue ?? ""))
        var deleteCounts: [Int: Int] = [:]
        for var action in try editor.table.all() {
          if queue != ActionQueue.recordsName {
            action.progress.isRestored = true
          } else if var queued = try? QueuedChange(action), queued.change.state == .unsent,
            // It refers to a record that will never exist, so only another reference can have let it be sent.
            action.error == nil || queued.change.references.isEmpty
          {
            queued.change.state = try doubt(about: queued.change, after: deleteCounts, in: editor)
            let copies = queued.change.kind == .delete ? try RecordTables(database).copies(of: queued.change.row) : []
            for copy in copies { deleteCounts[copy.list, default: 0] += 1 }
            action = try queued.encoded()
          }
          try editor.save(action)
        }
        try editor.finish()
      }
    }
  }

  /// Call it in a transaction that writes. The file is changed in place, which keeps its exclusion from backups.
  func noteRevision(of database: Database) {
    try? FileHandle(forWritingTo: url).write(contentsOf: Data(String(Self.revision(of: database)).utf8))
  }

  private func showsRestore(of database: Database) throws -> Bool {
    guard access(url.path, F_OK) == 0 || errno != ENOENT else { return true }
    let noted = (try? String(contentsOf: url, encoding: .utf8)).flatMap { Int($0) }
    return try noted ?? 0 > Self.revision(of: database)
  }

  private static func revision(of database: Database) throws -> Int {
    try database.integer("SELECT sum(revision) FROM queue")
  }

  /// The state that a change would have had if its request had left as the backup was made. `deleteCounts` has
  /// the number of earlier deletes by the id of their list.
  private func doubt(about change: RecordChange, after deleteCounts: [Int: Int], in editor: ActionQueue.Editor) throws
    -> RecordChange.State
  {
    switch change.kind {
    case .update: return .patched(settlesAt: .distantPast)
    case .delete: return .deleted(before: change.value)
    case .create:
      let tables = RecordTables(editor.table.database)
      // The earlier deletes will have shortened the list by the time that it is read.
      let count = try tables.list(at: change.decidingList).flatMap {
        $0.state.knownAt == nil ? nil : max($0.state.count - deleteCounts[$0.id, default: 0], 0)
      }
      var post = RecordChange.Post(
        number: editor.revision, date: .distantPast, lastKnownRow: try tables.lastRow(),
        knownCount: count)
      // The server has long finished with any such request, so one read decides it.
      post.missedAt = .distantPast
      return .posted(post: post)
    }
  }

  private func place() throws {
    let file = open(url.path, O_CREAT | O_TRUNC | O_WRONLY | O_CLOEXEC, 0o600)
    guard file >= 0 else { throw CacheDirectory.Failure("create its marker") }
    close(file)
    #if canImport(Darwin)
      try (url as NSURL).setResourceValue(true, forKey: .isExcludedFromBackupKey)
    #endif
    CacheDirectory(url.deletingLastPathComponent()).synchronize()
  }
}

extension CacheDirectory {
  /// Makes a new name in the folder survive a loss of power. Some file systems cannot do this.
  func synchronize() {
    let descriptor = open(path, O_RDONLY | O_CLOEXEC)
    fsync(descriptor)
    close(descriptor)
  }
}
