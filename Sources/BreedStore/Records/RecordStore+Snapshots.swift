import WebGroundwork

/// What has changed in one list since a model last looked.
package struct ListUpdate: Sendable {
  /// What a model has of its list.
  package struct Cursor: Sendable {
    /// As the app gave it, so it may have the ids of rows.
    let address: RecordAddress
    var listID: Int?
    var revision: Int?
    /// The connection that the revision is from. A file that was removed and made again has the same revisions anew.
    var connection: UUID?
  }

  /// A copy that has come, changed or left.
  struct Entry: Sendable {
    let row: RowID
    /// Nil if it has left.
    let json: Data?
    let given: Data?
    let serverID: String?
  }

  /// With the server's ids in place of those of rows, as far as they are known.
  var address: RecordAddress
  var revision: Int = 0
  var connection: UUID?
  var list: StoredList?
  var lastWrite: Int = 0
  /// Whether the entries are all of the list's copies.
  var isWhole: Bool = true
  /// Nil if it has not changed.
  var order: [RowID]?
  var entries: [Entry] = []
  /// For one record, its row.
  var row: RowID?
  /// Set if the address names a row that will never be on the server.
  var error: BreedError?
  var isSignedOut: Bool = false
}

/// What the models of a library read.
extension RecordStore {
  /// The queue and some lists, at one revision.
  package struct Snapshot: Sendable {
    package var queue: QueueUpdate = QueueUpdate()
    /// One for each cursor.
    package var lists: [ListUpdate]
    /// The copies of each record with an unsent change, by the keys of their lists, if it or that change is new.
    package var copies: [RowID: [String: Data]] = [:]
    package var isSignedOut: Bool = false
  }

  /// Reads what has changed in the queue since `revision`, and in each list since its cursor.
  package func snapshot(since revision: Int?, of cursors: [ListUpdate.Cursor], for sender: QueueSender) throws
    -> Snapshot
  {
    try prepare()
    let snapshot = try readNow { transaction in
      let isSignedOut = try !isSignedIn(transaction.editor)
      let lists = try cursors.map {
        isSignedOut
          ? ListUpdate(address: $0.address, isSignedOut: true)
          : try transaction.update(of: $0, lastHolder: holder.value)
      }
      var snapshot = Snapshot(
        queue: try sender.update(since: revision, in: transaction.editor), lists: lists, isSignedOut: isSignedOut)
      guard transaction.editor.header.count > 0, try transaction.holdsRecords else { return snapshot }
      let stored = try lists.filter { !$0.isWhole }.flatMap(\.entries).map(\.row).filter {
        try !transaction.editor.table.actions(withKey: $0.name).isEmpty
      }
      for row in stored + snapshot.queue.actions.compactMap({ $0.key.flatMap(RowID.init(name:)) }) {
        snapshot.copies[row] = try transaction.tables.copiesByListKey(of: row)
      }
      return snapshot
    }
    if snapshot?.queue.revision != revision { Self.forgetServerIDs() }
    let empty = cursors.map {
      ListUpdate(address: $0.address, error: $0.address.rowIDs.isEmpty ? nil : .unknownReference)
    }
    return snapshot ?? Snapshot(lists: empty)
  }
}

extension RecordTransaction {
  fileprivate func update(of cursor: ListUpdate.Cursor, lastHolder: String?) throws -> ListUpdate {
    let hasRows = !cursor.address.rowIDs.isEmpty
    let address = hasRows ? try cursor.address.replacingRowIDs(by: serverID) : cursor.address
    var update = ListUpdate(address: address, revision: editor.header.revision, list: try tables.list(at: address))
    if hasRows, try !address.rowIDs.allSatisfy(isUnsent) { update.error = .unknownReference }
    guard try holdsRecords else {
      let isDisplaced = lastHolder == editor.table.login?.name
      return ListUpdate(address: address, revision: update.revision, error: isDisplaced ? .recordsOfAnotherLogin : nil)
    }
    let kind = try tables.kind(at: address.kind)
    update.lastWrite = kind?.lastWrite ?? 0
    if let segment = address.segment {
      // One record is shown as its own URL gave it, or else as any list has it.
      let identity = try kind.flatMap { try tables.identity(kind: $0.id, segment: segment) }
      update.row = identity?.row ?? RowID(name: segment)
      let copies = try identity.map { try tables.copies(of: $0.row) } ?? []
      guard let copy = copies.first(where: { $0.list == update.list?.id }) ?? copies.first else { return update }
      let serverID = identity?.serverID?.scalarText ?? segment
      update.entries = [ListUpdate.Entry(row: copy.row, json: copy.json, given: copy.given, serverID: serverID)]
      return update
    }
    guard let list = update.list else { return update }
    var since = -1
    update.connection = tables.database.id
    if let revision = cursor.revision, cursor.listID == list.id, cursor.connection == update.connection,
      try (lastRemoval...update.revision).contains(revision)
    {
      (since, update.isWhole) = (revision, false)
    }
    update.order = try tables.order(ofList: list.id, since: since)
    update.entries = try tables.entries(ofList: list.id, since: since)
    return update
  }
}
