import WebGroundwork

/// The changes that the person makes through a model.
extension RecordStore {
  /// How many saves of forms are remembered.
  private static let formSaveLimit: Int = 16

  /// Adds a record, and returns the id of its row.
  package func create<Record: Codable>(_ record: Record, in list: RecordAddress, coding: JSONCoding) throws -> String {
    let encoded = try encode(record, coding: coding)
    return try change { try $0.create(encoded, in: list) }.name
  }

  /// Stores what differs between a row's value and `new`. The row is the one that the list has now.
  package func update<Record: Codable>(
    _ row: RecordRow<Record>, to new: Record, in list: RecordAddress, coding: JSONCoding
  ) throws {
    let (update, files) = try makeUpdate(of: row, to: new, in: list, coding: coding)
    guard !update.edits.isEmpty else { return }
    try change { transaction in
      try transaction.requireShownArrays(in: update)
      try add(update, files: files, madeIn: row, coding: coding, to: transaction)
    }
  }

  /// Stores what differs between a form's draft and the row with which it opened, and returns the row for its next
  /// save.
  package func save<Record: Codable>(
    _ draft: Record, openedAs row: RecordRow<Record>, in list: RecordAddress, isListed: Bool, coding: JSONCoding
  ) throws -> RecordRow<Record> {
    let (update, files) = try makeUpdate(of: row, to: draft, in: list, coding: coding)
    let save = FormSave(row: row.row, opened: row.json, edits: update.edits)
    let earlier = formSaves.value.filter(save.hasSameRow)
    guard !save.edits.isEmpty || !earlier.isEmpty else { return row }
    try change { transaction in
      try transaction.require(row.row, isOfKindAt: list)
      var update = update
      update.hasLeftList =
        !isListed && !ListFilter(query: list.query).admits(update.valueBefore, knownFrom: update.homeFilter)
      var own = try transaction.ownValues(of: row.row, in: list)
      if (Array(update.value.values) + save.edits.map(\.value)).contains(where: { $0.list != nil }),
        let encoded = encoded(own.record, as: Record.self, coding: coding)
      {
        own.encoded = encoded
        // A PUT also sends a list such as `tag_ids`, which the draft has as it was when the form opened.
        for (key, list) in own.encoded where list.list != nil && own.record[key] == nil {
          if !save.edits.contains(where: { $0.key == key }) { update.value[key] = list }
        }
      }
      let resolve = transaction.serverID
      let resolved = try update.replacingRowIDs(by: resolve)
      update.edits = try FormRules.edits(
        of: save.resolvingRows(by: resolve), draft: resolved.value,
        displaced: resolved.displacedEdits(over: own.record),
        after: earlier.map { try $0.resolvingRows(by: resolve) }, over: own)
      if !update.edits.isEmpty { try add(update, files: files, madeIn: row, coding: coding, to: transaction) }
    }
    guard !save.edits.isEmpty else { return row }
    let json = try resolvingKeys(in: RecordFields(parsing: row.json)).applying(save.edits).data
    // The saves from a row that had these same values have been undone, so the next save is not compared with them.
    formSaves.withLock { saves in
      saves.removeAll { save.replaces($0) || ($0.row == row.row && $0.opened == json) }
      saves = (saves + [save]).suffix(Self.formSaveLimit)
    }
    var saved = RecordRow(row.row, json: json, value: draft, serverID: row.serverID)
    saved.isPending = true
    return saved
  }

  /// `hasOthers` says whether the list shows other records that the server is known to have.
  package func delete<Record>(_ row: RecordRow<Record>, in list: RecordAddress, hasOthers: Bool, cookieNames: [String])
    throws
  {
    var delete = RecordChange(.delete, of: row.row, in: list, value: try RecordFields(parsing: row.json))
    (delete.hadOthers, delete.cookieNames) = (hasOthers, cookieNames.isEmpty ? nil : cookieNames)
    delete.serverID = row.serverID
    try change { try $0.add(delete) }
  }

  /// Sends the failed change of a row again.
  package func retry(rowID: String) throws {
    try change { try RowID(name: rowID).map($0.retry) }
  }

  /// Gives up the failed change of a row, and its later ones.
  package func discard(rowID: String) throws {
    try write(requiresSignIn: false) { try $0.discardChanges(withKey: rowID) }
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
    try write(requiresSignIn: false) { transaction in
      guard let action = try transaction.editor.current(unsent.action) else { return }
      try transaction.editor.acting(as: action.login ?? "") { try transaction.discard(action) }
    }
  }

  private func add<Record: Codable>(
    _ update: RecordChange, files: [String: Data], madeIn row: RecordRow<Record>, coding: JSONCoding,
    to transaction: RecordTransaction
  ) throws {
    let isTyping = typing.withLock { $0.noteEdit(of: row.row, at: transaction.now) }
    try transaction.add(update, files: files, showsConflict: row.error?.reason == .conflict && !isTyping) {
      encoded($0, as: Record.self, coding: coding)
    }
  }

  /// A record as the app encodes it, with the record's spelling of keys; nil if the app cannot decode it.
  private func encoded<Record: Codable>(_ record: RecordFields, as type: Record.Type, coding: JSONCoding)
    -> RecordFields?
  {
    try? EncodedRecord(coding.decode(type, from: record.data, learns: false), coding: coding).fields.spelled(as: record)
  }

  /// Returns the update that turns a row's value into `new`, and the bytes of its new files.
  private func makeUpdate<Record: Codable>(
    of row: RecordRow<Record>, to new: Record, in list: RecordAddress, coding: JSONCoding
  ) throws -> (RecordChange, files: [String: Data]) {
    let shown = try resolvingKeys(in: RecordFields(parsing: row.json))
    // An edit inside an instance of a class has changed the row's own value too.
    let value =
      Mirror(reflecting: row.value).hasClass ? try coding.decode(Record.self, from: row.json, learns: false) : row.value
    let (old, encoded) = (try EncodedRecord(value, coding: coding), try encode(new, coding: coding))
    let (before, after) = try (resolvingKeys(in: old.fields), resolvingKeys(in: encoded.fields))
    var update = RecordChange(.update, of: row.row, in: list, value: after.spelled(as: shown))
    update.serverID = row.serverID
    update.fileKeys = Set(old.fileKeys + encoded.fileKeys).map { shown.key(for: $0, of: encoded.fields) ?? $0 }.sorted()
    update.edits = FieldEdit.edits(from: before, to: after, over: shown).filter {
      !$0.onlyReordersSet(in: new)
    }
    try requireDecodedArrays(of: row.isPending ? update.edits : [], in: encoded, as: Record.self, coding: coding)
    // The link to a file may be signed anew in each reply, so it cannot show a conflict.
    for index in update.edits.indices where update.fileKeys.contains(update.edits[index].key) {
      update.edits[index].base = nil
    }
    for own in Set(old.fields.keys).union(encoded.fields.keys) where coding.hasOwnKeyRule {
      if let key = shown.key(for: own, of: encoded.fields), key != own { update.wireKeys[key] = own }
    }
    return (update, encoded.files)
  }

  /// A dictionary may name one record by its row's id in one value and by the server's id in another.
  private func resolvingKeys(in fields: RecordFields) throws -> RecordFields {
    try fields.mapValues { value in
      try value.replacingRowIDs(inTexts: false) { row in try readNow { try $0.serverID(of: row) } ?? nil }
    }
  }

  /// A type may write a list under another key than it reads it, as `tag_ids` and `tags`. Its row then does not show an
  /// unsent edit of that list, and a second edit would undo the first.
  private func requireDecodedArrays<Record: Codable>(
    of edits: [FieldEdit], in encoded: EncodedRecord, as type: Record.Type, coding: JSONCoding
  ) throws {
    let added = edits.filter { $0.base?.list != nil && $0.base != $0.original && $0.value.list?.isEmpty == false }
    guard !added.isEmpty else { return }
    let again = try EncodedRecord(coding.decode(type, from: encoded.fields.data, learns: false), coding: coding).fields
    let lost = added.filter { $0.value(in: again)?.isEmpty != false && $0.value(in: encoded.fields) != nil }
    guard !lost.isEmpty else { return }
    throw BreedError(
      .invalidRequest,
      "The record encodes \(lost.quotedNames), but does not decode it, so this edit would undo an unsent one. Decode that key too, where it is present."
    )
  }

  private func change<Value>(_ body: (RecordTransaction) throws -> Value) throws -> Value {
    try queue.owner.requireStore()
    try prepare()
    return try write { transaction in
      try transaction.claimRecordsForLogin()
      return try body(transaction)
    }
  }

  /// Encodes a record, and checks that it decodes again. A record that does not decode could not be shown as a row.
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

extension Mirror {
  /// Whether the value is, or has inside it, an instance of a class that is encoded.
  fileprivate var hasClass: Bool {
    (displayStyle == .class && subjectType is any Encodable.Type)
      || (displayStyle != .class
        && children.contains { !($0.value is String) && Mirror(reflecting: $0.value).hasClass })
  }
}
