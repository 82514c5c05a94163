import WebGroundwork

/// What a form has saved so far over the row as it opened.
struct FormSave: Sendable, Equatable {
  let row: RowID
  let opened: Data
  let edits: [FieldEdit]

  /// The edits that have not been discarded, each with the value that its next edit replaces as its base.
  func edits(inForceIn record: RecordFields) throws -> [FieldEdit] {
    let opened = try RecordFields(parsing: opened)
    return edits.compactMap { edit in
      guard let stored = edit.value(in: record), stored != edit.value(in: opened) || stored == edit.value else {
        return nil
      }
      // An edit of an array is laid over it by position, so the next one starts from the server's order.
      if let items = stored.list, Set(items) == edit.value.list.map(Set.init) {
        return FieldEdit(path: edit.path, value: stored, base: stored, original: stored)
      }
      let isFile = edit.value.text.flatMap(StoredFile.init(token:)) != nil
      // Any other value may be another device's, and then has to be a conflict.
      let isOwn = edit.value.isStored(as: stored) || isFile
      return FieldEdit(path: edit.path, value: edit.value, base: isOwn ? stored : edit.value, original: edit.value)
    }
  }
}

extension [FormSave] {
  /// The earlier save of the form whose draft has these edits. A form has no id, so it is the one that has changed one of
  /// the same fields. A draft with no edits has set everything back, if only one form has saved.
  func continued<Record>(from row: RecordRow<Record>, by edits: () throws -> [FieldEdit]) rethrows -> FormSave? {
    let saves = filter { $0.row == row.row && $0.opened == row.json }
    guard !saves.isEmpty else { return nil }
    let edits = try edits()
    return edits.isEmpty && saves.count == 1 ? saves[0] : saves.last { edits.contains(where: $0.edits.overlap) }
  }
}
