import WebGroundwork

/// What has changed in one list since a model last looked.
package struct ListUpdate: Sendable {
  /// What a model has of its list.
  package struct Cursor: Sendable {
    /// As the app gave it, so it may have the ids of rows.
    let address: RecordAddress
    var listID: Int?
    var revision: Int?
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

/// What the models of a library read and change.
extension RecordStore {
  /// The queue and some lists, at one revision.
  package struct Snapshot: Sendable {
    package var queue: QueueUpdate = QueueUpdate()
    /// One for each cursor.
    package var lists: [ListUpdate]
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
      return Snapshot(
        queue: try sender.update(since: revision, in: transaction.editor), lists: lists, isSignedOut: isSignedOut)
    }
    if snapshot?.queue.revision != revision { Self.forgetServerIDs() }
    let empty = cursors.map {
      ListUpdate(address: $0.address, error: $0.address.rowIDs.isEmpty ? nil : .unknownReference)
    }
    return snapshot ?? Snapshot(lists: empty)
  }

  /// Adds a record, and returns the id of its row.
  package func create<Record: Codable>(_ record: Record, in list: RecordAddress, coding: JSONCoding) throws -> String {
    let encoded = try encode(record, coding: coding)
    return try change { try $0.create(encoded, in: list).name }
  }

  /// Stores what differs between a row's value and `new`.
  package func update<Record: Codable>(
    _ row: RecordRow<Record>, to new: Record, in list: RecordAddress, coding: JSONCoding
  ) throws {
    try update(row.row, from: row.value, shown: RecordFields(parsing: row.json), to: new, in: list, coding: coding)
  }

  /// Stores what a form has changed. `current` is the row as the list has it now.
  ///
  /// A form that stays open saves again with the row as it opened, and then starts from what it saved before.
  package func save<Record: Codable>(
    _ draft: Record, openedAs row: RecordRow<Record>, current: RecordRow<Record>?, in list: RecordAddress,
    coding: JSONCoding
  ) throws {
    let opened = try RecordFields(parsing: row.json)
    let edits = try FieldEdit.edits(
      from: EncodedRecord(row.value, coding: coding).fields, to: EncodedRecord(draft, coding: coding).fields,
      over: opened)
    let saved = FormSave(row: row.row, opened: row.json, revision: row.revision, edits: edits)
    let now = try current.map { try RecordFields(parsing: $0.json) } ?? [:]
    let earlier = lastSaves.withLock { saves in
      // The row has not changed since the form opened, so no earlier save is in force.
      if current?.revision == row.revision, current?.json == row.json { saves.removeAll(where: saved.hasSameRow) }
      return saves.continued(by: saved)
    }
    var (value, shown) = (row.value, opened)
    if let earlier,
      let previous = try? coding.decode(Record.self, from: opened.applying(earlier.edits).data, learns: false)
    {
      (value, shown) = (previous, opened.applying(earlier.edits(asStoredIn: now)))
    }
    try update(row.row, from: value, shown: shown, to: draft, in: list, coding: coding) { $0.allowingForOrder(in: now) }
    lastSaves.withLock { $0 = ($0.filter { $0 != earlier } + (edits.isEmpty ? [] : [saved])).suffix(16) }
  }

  /// `shown` is the JSON that `value` was decoded from.
  private func update<Record: Codable>(
    _ row: RowID, from value: Record, shown: RecordFields, to new: Record, in list: RecordAddress, coding: JSONCoding,
    adjusting adjust: (FieldEdit) -> FieldEdit = { $0 }
  ) throws {
    let (old, encoded) = (try EncodedRecord(value, coding: coding), try encode(new, coding: coding))
    var update = RecordChange(.update, of: row, in: list, value: encoded.fields.spelled(as: shown))
    update.fileKeys = Set(old.fileKeys + encoded.fileKeys).map { shown.key(for: $0, of: encoded.fields) ?? $0 }.sorted()
    update.edits = FieldEdit.edits(from: old.fields, to: encoded.fields, over: shown).map { edit in
      var edit = adjust(edit)
      // The link to a file may be signed anew in each reply, so it cannot show a conflict.
      if update.fileKeys.contains(edit.key) { edit.base = nil }
      return edit
    }
    guard !update.edits.isEmpty else { return }
    for own in Set(old.fields.keys).union(encoded.fields.keys) where coding.hasOwnKeyRule {
      if let key = shown.key(for: own, of: encoded.fields), key != own { update.wireKeys[key] = own }
    }
    try change { try $0.add(update, files: encoded.files) }
  }

  /// `hasOthers` says whether the list has other rows.
  package func delete<Record>(_ row: RecordRow<Record>, in list: RecordAddress, hasOthers: Bool) throws {
    var delete = RecordChange(.delete, of: row.row, in: list, value: try RecordFields(parsing: row.json))
    delete.hadOthers = hasOthers
    try change { try $0.add(delete) }
  }

  /// Sends the failed change of a row again.
  package func retry(rowID: String) throws {
    try change { try RowID(name: rowID).map($0.retry) }
  }

  /// Gives up the failed change of a row, and its later ones.
  package func discard(rowID: String) throws {
    try discard(ofRow: rowID) { try $0.discardChanges(withKey: rowID) }
  }

  package func retry(_ unsent: UnsentChange) throws {
    try change { transaction in
      guard let action = try transaction.editor.current(unsent.action), action.error != nil else { return }
      guard !action.isWithheld else { return try transaction.editor.takeOver(action) }
      try unsent.action.key.flatMap(RowID.init(name:)).map(transaction.retry)
    }
  }

  /// Gives up a change that has failed or cannot have arrived, and the later ones of its record.
  package func discard(_ unsent: UnsentChange) throws {
    try discard(ofRow: unsent.action.key ?? "") { transaction in
      guard let action = try transaction.editor.current(unsent.action) else { return }
      try transaction.editor.acting(as: action.login ?? "") { try transaction.discard(action) }
    }
  }

  /// A form that is still open no longer counts the discarded edits as saved.
  private func discard(ofRow id: String, _ body: (RecordTransaction) throws -> Void) throws {
    let discarded = try write(requiresSignIn: false) { transaction in
      let before = try RowID(name: id).map(transaction.changes) ?? []
      try body(transaction)
      return try before.filter { try transaction.editor.current($0.action) == nil }.flatMap(\.change.edits)
    }
    lastSaves.withLock { saves in
      for index in saves.indices where saves[index].row.name == id { saves[index].undo(discarded) }
    }
  }

  private func change<Value>(_ body: (RecordTransaction) throws -> Value) throws -> Value {
    try queue.owner.requireStore()
    try prepare()
    return try write { transaction in
      try transaction.takeRecords()
      return try body(transaction)
    }
  }

  /// A value that does not come back from its own JSON would have no row.
  private func encode<Record: Codable>(_ record: Record, coding: JSONCoding) throws -> EncodedRecord {
    let encoded = try EncodedRecord(record, coding: coding)
    let json = encoded.fields.data
    do {
      _ = try coding.decode(Record.self, from: json, learns: false)
    } catch {
      let message = "The record does not decode from the JSON that it encodes to: \(coding.explain(error, in: json))."
      throw BreedError(.invalidRequest, message).caused(by: error)
    }
    return encoded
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
    if let revision = cursor.revision, cursor.listID == list.id, try (lastRemoval...update.revision).contains(revision)
    {
      (since, update.isWhole) = (revision, false)
    }
    update.order = try tables.order(ofList: list.id, since: since)
    update.entries = try tables.entries(ofList: list.id, since: since)
    return update
  }
}
