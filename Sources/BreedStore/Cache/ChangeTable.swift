/// The SQL that records writes to the server and removals from the cache, so that a process with a request in flight
/// learns of another's. Use it inside a transaction.
struct ChangeTable {
  /// A cache's counters at one moment. The default value stands for a cache that does not exist yet.
  struct Counts: Sendable {
    /// A random number that identifies the cache's file, so that a file which was deleted and created again is noticed.
    var file: Int?
    var removals: Int = 0
    var writes: Int = 0
  }

  /// How many finished writes are kept. A read that began before all of them counts as overlapping one.
  static let writeLimit: Int = 1000

  private let database: Database

  init(_ database: Database) {
    self.database = database
  }

  func counts(of parts: [CacheGeneration.Part]) throws -> Counts {
    Counts(
      file: try value(of: "file"), removals: try parts.reduce(0) { try $0 + value(of: Self.name(of: $1)) },
      writes: try value(of: "writes"))
  }

  func hasRemoval(of parts: [CacheGeneration.Part], since old: Counts) throws -> Bool {
    let new = try counts(of: parts)
    return new.removals > old.removals || (new.file != 0 && new.file != old.file ?? new.file)
  }

  func addRemoval(of part: CacheGeneration.Part) throws {
    try increment(Self.name(of: part))
    guard case .account(let account) = part else { return }
    for table in ["pending_write", "finished_write"] {
      try database.run(
        "DELETE FROM \(table) WHERE scope = ? AND instr(path, ?) = 1", [.text(account.scope), .text(account.origin)])
    }
  }

  /// Replacing a corrupt file does not count as a removal, so the new file accepts the results of requests that began
  /// before the repair.
  func markAsRepaired() throws {
    try database.execute("UPDATE counter SET value = 0 WHERE name = 'file'")
  }

  func hasWrite(overlapping endpoint: Endpoint, since old: Counts) throws -> Bool {
    guard try value(of: "writes") - old.writes <= Self.writeLimit else { return true }
    return try database.rows("SELECT scope, path FROM finished_write WHERE number > ?", [.integer(old.writes)]) {
      Endpoint(scope: $0.text(0), path: $0.text(1) ?? "")
    }.contains(where: endpoint.overlaps)
  }

  /// Returns the pending writes. A second invalidation, which is stored as a pending write of process 0, is left out
  /// until it is due.
  func pendingWrites(at now: Date) throws -> [PendingWrite] {
    let sql = "SELECT id, scope, path, process, began_at FROM pending_write WHERE process IS NOT 0 OR began_at <= ?"
    return try database.rows(sql, [.date(now)]) { row in
      PendingWrite(
        id: row.text(0) ?? "", endpoint: Endpoint(scope: row.text(1), path: row.text(2) ?? ""),
        process: pid_t(clamping: row.integer(3) ?? 0), beganAt: row.date(4))
    }
  }

  func isPending(_ write: PendingWrite) throws -> Bool {
    try database.hasRow("SELECT 1 FROM pending_write WHERE id = ?", [.text(write.id)])
  }

  func add(_ write: PendingWrite) throws {
    try database.insert(
      into: "pending_write",
      [
        "id": .text(write.id), "scope": .text(write.endpoint.scope), "path": .text(write.endpoint.path),
        "process": .integer(Int(write.process)), "began_at": .date(write.beganAt),
      ])
  }

  func remove(_ write: PendingWrite) throws {
    try database.run("DELETE FROM pending_write WHERE id = ?", [.text(write.id)])
  }

  /// Invalidates the replies that the writes overlap, both those that are stored and those that are in flight.
  func finish(_ writes: Set<PendingWrite>) throws {
    try writes.forEach(remove)
    try writes.compactMap(\.secondInvalidation).forEach(add)
    for endpoint in Set(writes.map(\.endpoint)) {
      try ReplyTable(database).invalidate(endpoint)
      try increment("writes")
      let number = try value(of: "writes")
      try database.insert(
        into: "finished_write",
        ["number": .integer(number), "scope": .text(endpoint.scope), "path": .text(endpoint.path)])
      try database.run("DELETE FROM finished_write WHERE number <= ?", [.integer(number - Self.writeLimit)])
    }
  }

  /// Counting more writes than are kept makes every read in flight overlap one.
  func invalidateEverything() throws {
    try ReplyTable(database).invalidateAll()
    try increment("writes", by: Self.writeLimit + 1)
  }

  private static func name(of part: CacheGeneration.Part) -> String {
    if case .account(let account) = part { account.id } else { "\(part)" }
  }

  private func value(of name: String) throws -> Int {
    try database.rows("SELECT value FROM counter WHERE name = ?", [.text(name)]) { $0.integer(0) ?? 0 }.first ?? 0
  }

  private func increment(_ name: String, by amount: Int = 1) throws {
    try database.run(
      "INSERT INTO counter VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = value + ?2",
      [.text(name), .integer(amount)])
  }
}
