import WebGroundwork

/// One transaction on an account's records and their queue. Its extensions store the person's changes, the server's
/// pages, and the results of writes.
struct RecordTransaction {
  /// For how long a list is kept that nobody opens.
  private static let listLifetime: TimeInterval = 90 * 86_400

  let editor: ActionQueue.Editor
  let tables: RecordTables
  /// On the world's clock.
  let now: Date

  init(_ editor: ActionQueue.Editor, now: Date) {
    self.editor = editor
    tables = RecordTables(editor.table.database)
    self.now = now
  }

  /// The revision that this transaction gives the store.
  var revision: Int { editor.revision }

  /// The revision at which the server's records were last removed as a whole.
  var lastRemoval: Int { get throws { try tables.settings.integer(.lastRemoval) ?? 0 } }

  // MARK: The queue

  /// A change that is damaged is left out. It fails when it is attempted, and can then be discarded.
  func changes(of row: RowID) throws -> [QueuedChange] {
    try editor.table.actions(withKey: row.name).compactMap { try? QueuedChange($0) }
  }

  func createsInDoubt() throws -> [QueuedChange] {
    try editor.table.actionsInDoubt().compactMap { try? QueuedChange($0) }
  }

  /// The first change after this place in the queue that has not failed, needs no other, and meets a condition.
  func firstWaitingChange(after position: Int, where condition: (RecordChange) -> Bool) throws -> RecordChange? {
    var position = position
    while let action = try editor.table.action(after: position) {
      position = action.position
      guard action.error == nil, action.needs == nil, let change = try? QueuedChange(action).change else { continue }
      if condition(change) { return change }
    }
    return nil
  }

  /// The updates at these places in the queue that may move their records away from the one with these ids.
  func moves(awayFrom ids: Set<String>, at positions: ClosedRange<Int>) throws -> [QueuedChange] {
    let sql = """
      SELECT position FROM action WHERE queue = ?1 AND position BETWEEN ?3 AND ?4 AND json_valid(body) AND EXISTS (
        SELECT 1 FROM json_each(body, '$.edits') AS edit, json_tree(edit.value) AS old
        WHERE instr(lower(old.atom), lower(?2)))
      """
    return try ids.flatMap { id in
      let range: [SQLValue] = [.integer(positions.lowerBound), .integer(positions.upperBound)]
      return try changes(selectedBy: sql, [.text(ActionQueue.recordsName), .text(id)] + range).filter {
        !$0.action.isWithheld && DeleteRules.mayMove($0.change, awayFrom: id)
      }
    }
  }

  /// Whether an outbox's action has to wait for an earlier change, or after a retry, for any. A change that waits for the
  /// person counts only if it may concern one of these rows.
  func hasChange(holdingBack outboxAction: QueuedAction, on rows: [RowID]) throws -> Bool {
    let ids = try rows.map(\.name) + rows.compactMap { try serverID(of: $0)?.scalarText }
    let end = outboxAction.progress.isRetried == true ? .max : outboxAction.position
    var last = 0
    while let action = try editor.table.action(after: last), action.position < end {
      last = action.position
      guard !action.isWithheld, let change = try? QueuedChange(action).change else { continue }
      guard try waitsForPerson(change.row) else { return true }
      let words = change.list.link.split { "/?&=.".contains($0) }.map { JSON.text(String($0)) }
      let values = JSON.list(words + change.value.filter { !$0.key.isSpelling(of: change.list.idKey) }.values)
      if rows.contains(change.row) || ids.contains(where: { !values.mentions(of: $0).isEmpty }) { return true }
    }
    return false
  }

  /// The deletes after this place in the queue that have neither failed nor been sent.
  func waitingDeletes(after position: Int) throws -> [QueuedChange] {
    let sql = "SELECT position FROM action WHERE queue = ? AND position > ? AND instr(body, '\"kind\":\"delete\"')"
    return try changes(selectedBy: sql, [.text(ActionQueue.recordsName), .integer(position)]).filter {
      $0.change.kind == .delete && !$0.hasFailed && !$0.change.mayHaveArrived && $0.action.id != editor.header.inFlight
    }
  }

  /// The changes of any login at the positions that `sql` selects.
  private func changes(selectedBy sql: String, _ values: [SQLValue]) throws -> [QueuedChange] {
    try tables.database.rows(sql, values) { $0.integer(0) ?? 0 }.compactMap(editor.table.action(at:))
      .compactMap { try? QueuedChange($0) }
  }

  /// Whether a change of this row has failed, or one of a record that it waits for.
  func waitsForPerson(_ row: RowID) throws -> Bool {
    var (waiting, seen) = ([row.name], Set<String>())
    while let key = waiting.popLast() {
      guard seen.insert(key).inserted else { continue }
      let actions = try editor.table.actions(withKey: key)
      if actions.contains(where: { $0.error != nil }) { return true }
      waiting += actions.compactMap(\.needs)
    }
    return false
  }

  func save(_ queued: QueuedChange) throws { try editor.save(queued.encoded()) }

  /// Nil while the record is unsent, and if it is gone.
  func serverID(of row: RowID) throws -> JSON? { try tables.identity(of: row)?.serverID }

  /// Whether the row's last unsent change is a delete.
  func isDeleted(_ row: RowID) throws -> Bool { try changes(of: row).last?.change.kind == .delete }

  /// Whether the row's record is still to be created.
  func isUnsent(_ row: RowID) throws -> Bool {
    let changes = try changes(of: row)
    return changes.first?.change.kind == .create && changes.last?.change.kind != .delete
  }

  /// Replaces the row ids in a change with the server's ids, where those are known, and makes the change wait for the
  /// oldest record that has none yet. The change gets an error if it refers to a record that will never be created.
  func resolveReferences(of queued: inout QueuedChange) throws {
    for row in queued.change.references { queued.change.parents[row.name] = try serverID(of: row) }
    queued.change = try queued.change.replacingRowIDs(by: serverID)
    // The list's query is not sent, so the change does not fail with a record that only the query names.
    let waitedFor = queued.change.list.rowIDs.filter { $0 != queued.change.row }
    let references = queued.change.references
    if try waitedFor.contains(where: { try !references.contains($0) && changes(of: $0).first?.change.kind != .create })
    {
      queued.change.list.link = queued.change.list.postLink
    }
    queued.action.needs = queued.change.dependencies.filter { $0 != queued.change.row }.min()?.name
    guard try references.contains(where: { try changes(of: $0).first?.change.kind != .create }) else { return }
    queued.action.needs = nil
    queued.action.error = .unknownReference
  }

  /// Whether each record that the change refers to still has the id that took the place of its row's.
  func hasCurrentReferences(_ change: RecordChange) throws -> Bool {
    // A later edit may have replaced the reference.
    return try change.parents.allSatisfy { name, id in
      guard try RowID(name: name).flatMap(serverID) != id, let text = id.scalarText else { return true }
      let link = change.kind == .create ? change.list.postLink : change.list.itemsLink
      return JSON.object(change.sentFields).mentions(of: text).isEmpty
        && !change.edits.contains { $0.path.contains(text) }
        && !link.split(separator: "/").contains { $0 == text.asSegment }
    }
  }

  /// Call it when a row's create has succeeded, or has been given up.
  func resolveReferences(to row: RowID) throws {
    var failed: Set<RowID> = []
    for var queued in try editor.table.actions(naming: row.name).compactMap({ try? QueuedChange($0) })
      + changes(of: row)
    {
      try resolveReferences(of: &queued)
      try save(queued)
      if queued.action.error == .unknownReference { failed.insert(queued.change.row) }
    }
    // The person may already have given such a record another reference.
    try failed.sorted().forEach(mergeChanges)
  }

  /// Call it when a record has got another id. The records below it and their waiting changes get its new URL, and their
  /// lists are read again there.
  func moveRecords(below path: String, from oldID: String, to newID: String) throws {
    let (old, new) = ("\(path)/\(oldID.asSegment)/".lowercasingUUIDs, "\(path)/\(newID.asSegment)/")
    let database = tables.database
    try database.run(
      "UPDATE list SET opened_at = ? WHERE kind IN (SELECT id FROM kind WHERE instr(url, ?) = 1)",
      [.date(.distantPast), .text(old)])
    try tables.removeLists(openedBefore: .distantPast + 1)
    try database.run(
      "UPDATE OR IGNORE kind SET url = ?2 || substr(url, length(?1) + 1) WHERE instr(url, ?1) = 1",
      [.text(old), .text(new.lowercasingUUIDs)])
    let sql = """
      SELECT position FROM action
      WHERE queue = ? AND json_valid(body) AND instr(lower(json_extract(body, '$.list.link')), lower(?)) = 1
      """
    for var queued in try changes(selectedBy: sql, [.text(ActionQueue.recordsName), .text(old)])
    where !queued.action.isWithheld {
      queued.change.list = queued.change.list.mappingLinks { link in
        guard link.lowercasingUUIDs.hasPrefix(old) else { return link }
        return String(link.prefix(path.count)) + new.dropFirst(path.count) + link.dropFirst(old.count)
      }
      try save(queued)
    }
  }

  /// Removes those of these files that no change uploads any more.
  func removeFilesIfUnused(_ files: some Sequence<StoredFile>) throws {
    for file in files {
      let sql = "SELECT position FROM action WHERE queue = ? AND instr(body, ?)"
      let users = try changes(selectedBy: sql, [.text(ActionQueue.recordsName), .text(file.id)])
      if !users.contains(where: { $0.change.uploads.values.contains(file) }) { try tables.remove(file) }
    }
  }

  // MARK: Removal

  /// Removes every list and the values of every record. The changes stay.
  func removeServerRecords() throws {
    try tables.database.execute("DELETE FROM write; DELETE FROM old_result")
    try removeLists(openedBefore: .distantFuture)
    try tables.settings.set(.lastRemoval, to: .integer(revision))
  }

  /// Whether ``removeOldRecords()`` is due, which it is once a day.
  var hasOldRecords: Bool {
    get throws {
      let last = try tables.settings.long(.lastSweep).map { Date(timeIntervalSinceReferenceDate: Double($0)) }
      return !now.isWithin(86_400, after: last)
    }
  }

  func removeOldRecords() throws {
    try tables.settings.set(.lastSweep, to: .long(Int64(now.timeIntervalSinceReferenceDate)))
    // A write that no read has shown is kept for longer, since a create that never appears shows that the server may be
    // truncating its list.
    try tables.database.run(
      "DELETE FROM write WHERE abs(ended_at - ?) > iif(is_shown, 86400, ?)", [.date(now), .real(Self.listLifetime)])
    try tables.database.run(
      "DELETE FROM old_result WHERE json_extract(body, '$.end.worldDate') < ?", [.date(now - Self.listLifetime)])
    try removeLists(openedBefore: now - Self.listLifetime)
  }

  private func removeLists(openedBefore date: Date) throws {
    try tables.removeLists(openedBefore: date)
    // A create that may have arrived tells its record from the old ones by their rows, so those ids stay.
    let kinds = try editor.acting(as: nil, createsInDoubt).compactMap { try tables.kind(at: $0.change.list.kind)?.id }
    try tables.removeUnusedRecords(keeping: Set(kinds))
    try tables.database.execute("PRAGMA incremental_vacuum")
  }
}
