import WebGroundwork

/// A draft that a form has saved, as its edits of the row with which the form opened.
struct FormSave: Sendable, Equatable {
  let row: RowID
  let opened: Data
  let revision: Int
  var edits: [FieldEdit]

  func hasSameRow(as other: FormSave) -> Bool {
    row == other.row && revision == other.revision && opened == other.opened
  }

  /// Goes back to before these edits, oldest first, so that only the saves that were accepted still count.
  mutating func undo(_ discarded: [FieldEdit]) {
    for index in edits.indices {
      guard let first = discarded.first(where: { $0.path == edits[index].path }) else { continue }
      edits[index].value = first.base ?? (first.original == FieldEdit.unknownOriginal ? .null : first.original)
    }
  }

  /// Its edits, with the values that the server has made of them. Any other value may be another device's, and has to be a
  /// conflict for the form's next edit of that field.
  func edits(asStoredIn record: RecordFields) -> [FieldEdit] {
    edits.map { edit in
      guard let stored = edit.value(in: record), edit.value.isStored(as: stored) else { return edit }
      return FieldEdit(path: edit.path, value: stored, base: nil, original: .null)
    }
  }
}

extension [FormSave] {
  /// The last save of the form that has made `new`. A form has no id, so it is the one that has changed one of the same
  /// fields. A draft with no edits has set everything back, if only one form has saved.
  func continued(by new: FormSave) -> FormSave? {
    let saves = filter(new.hasSameRow)
    return new.edits.isEmpty && saves.count == 1 ? saves[0] : saves.last { new.edits.contains(where: $0.edits.overlap) }
  }
}

extension FieldEdit {
  /// A server may sort the array that a form has saved, which is no conflict for the form's next edit of it.
  func allowingForOrder(in record: RecordFields) -> FieldEdit {
    guard let items = base?.list, let stored = value(in: record), stored.list.map(Set.init) == Set(items) else {
      return self
    }
    return FieldEdit(path: path, value: value, base: stored, original: original)
  }
}
