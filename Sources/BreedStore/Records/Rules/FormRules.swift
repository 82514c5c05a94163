import WebGroundwork

/// A draft that a form has saved, as its edits of the row with which the form opened.
struct FormSave: Sendable, Equatable {
  let row: RowID
  /// The JSON of that row.
  let opened: Data
  var edits: [FieldEdit]

  /// The stored record has the server's ids where a list or a key in the form may still have those of rows.
  func resolvingRows(by resolve: RowResolver) rethrows -> FormSave {
    var save = self
    save.edits = try edits.map { edit in
      var resolved = try edit.replacingRowIDs(by: resolve)
      if edit.value.list == nil { (resolved.value, resolved.base) = (edit.value, edit.base) }
      return resolved
    }
    return save
  }

  func hasSameRow(as other: FormSave) -> Bool { row == other.row && opened == other.opened }

  /// Whether both are from the same row, and have changed one of the same fields.
  func replaces(_ earlier: FormSave) -> Bool { hasSameRow(as: earlier) && edits.contains(where: earlier.edits.overlap) }
}

/// Digests of the arrays that a change sets, by their paths. They show whether a form has opened with an array's last
/// change, whatever the server has made of that change since.
typealias ArrayDigests = [String: String]

extension ArrayDigests {
  /// Finds the arrays in a value, at or below these paths. Returns nil if there is none.
  init?(of value: RecordFields, at paths: [[String]]) {
    self.init()
    for path in paths { value.value(at: path).map { add($0, at: path) } }
    if isEmpty { return nil }
  }

  static func merging(_ earlier: ArrayDigests?, _ later: ArrayDigests?) -> ArrayDigests? {
    later.map { later in (earlier ?? [:]).merging(later) { $1 } } ?? earlier
  }

  /// Whether the array that an edit replaces is the one that is noted here.
  func has(originalOf edit: FieldEdit) -> Bool {
    self[Self.key(for: edit.path)] == RecentWrite.digest(of: edit.original)
  }

  private mutating func add(_ value: JSON, at path: [String]) {
    if value.list != nil { self[Self.key(for: path)] = RecentWrite.digest(of: value) }
    for (key, inner) in value.object ?? [:] { add(inner, at: path + [key]) }
  }

  private static func key(for path: [String]) -> String { path.map(\.looseKey).joined(separator: ".") }
}

/// A record as the person sees it, and which of its values their own changes have set.
struct OwnValues: Sendable {
  var record: RecordFields = [:]
  /// That record as the app encodes it, if it has a list. This may have `tag_ids` where the record has `tags`.
  var encoded: RecordFields = [:]
  /// The paths of the fields that unsent changes set. A create has the empty path.
  var unsent: [[String]] = []
  /// What the writes that are done have left in the record.
  var written: RecentWrite.Effect = RecentWrite.Effect()
  /// Each array as the person's last change has set it.
  var arrays: ArrayDigests?

  /// Whether the person has set the value that this edit's field has now.
  func has(_ edit: FieldEdit) -> Bool {
    let path = [record.key(for: edit.key) ?? edit.key] + edit.path.dropFirst()
    return unsent.contains { $0.leads(to: path) }
      || path.indices.contains { written.hasSet(Array(path[...$0]), in: record) }
  }
}

/// What the save of a form changes. These are functions of their arguments alone.
enum FormRules {
  /// Returns the edits to store. Where the person's own change has set a field since the form opened, the edit replaces
  /// that value, so that it is no conflict.
  /// - Parameters:
  ///   - save: What the form saves now.
  ///   - draft: Its draft as the app encodes it.
  ///   - displaced: Its edits inside an object that the record no longer has.
  ///   - earlier: The earlier saves from the same row.
  ///   - own: The record as it is now.
  /// - Returns: The edits of `save`, each with the value that it replaces.
  /// - Throws: A `BreedError` if the draft lacks an earlier save's change, or an element of an array. Either the
  ///   person has undone that change in this form, or the form never had it. A wrong guess would lose what was typed.
  static func edits(
    of save: FormSave, draft: RecordFields, displaced: [FieldEdit], after earlier: [FormSave], over own: OwnValues
  )
    throws(BreedError) -> [FieldEdit]
  {
    // A save that has been undone does not count, since a form that opens now has the same row.
    let saved = earlier.filter { save.edits.isEmpty || save.replaces($0) }.flatMap(\.edits).filter {
      own.has($0) && ![$0.base, $0.original].contains($0.value(in: own.record) ?? .null)
    }
    var lacking =
      saved.filter { edit in !save.edits.contains { edit.path.starts(with: $0.path) } }
      + displaced.filter(own.has)
      + save.edits.filter { own.has($0) && (dropsElement($0, of: own) || replacesObject($0, of: own)) }
    let edits = save.edits.map { edit in
      var edit = edit
      // An array is compared with the one that was saved, so that its elements keep the ids that the server has given
      // them.
      if edit.base != nil, let last = saved.last(where: { $0.path == edit.path }) {
        edit = FieldEdit(path: edit.path, value: edit.value, base: last.value, original: last.value)
      }
      guard own.has(edit), own.arrays?.has(originalOf: edit) != true, let old = edit.base?.list,
        let current = edit.value(in: own.record)?.list,
        current.count != old.count || !FieldEdit.unrecognized(old, in: current).isEmpty,
        let new = edit.value(in: draft)?.list, let shown = edit.value(in: own.encoded)?.list
      else { return edit }
      // The person has changed the array elsewhere. The draft replaces the present array, so it must have that change.
      let known = Set(old + new + (edit.original.list ?? []))
      if !shown.allSatisfy(known.contains), !lacking.overlap(edit) { lacking.append(edit) }
      let value = JSON.list(FieldEdit.elements(new, replacing: shown, over: current))
      return FieldEdit(path: edit.path, value: value, base: .list(current), original: .list(shown))
    }
    guard lacking.isEmpty else {
      throw BreedError(
        .conflict,
        "The draft was not saved, as it lacks a change to \(lacking.quotedNames) that was made since its form opened. "
          + "Open the form again. A form that stays open goes on with the row that each save returns.")
    }
    // A value that the record has by now is no edit, and must not cancel a later one that sets the field back.
    return edits.filter { own.has($0) || $0.value(in: own.record) != $0.value }.following(own.record, where: own.has)
  }

  /// Whether the draft sets an object where its form opened with none, and the record has another one by now.
  private static func replacesObject(_ edit: FieldEdit, of own: OwnValues) -> Bool {
    guard edit.original == .null, edit.value.object != nil, let current = edit.value(in: own.record) else {
      return false
    }
    return current.object != nil && !edit.value.isUnchanged(in: current)
  }

  /// Whether an element of an array was added, changed, moved or removed since the form opened, and the draft lacks that.
  /// If the form opened with the person's last change, any difference is the server's own work on that change.
  private static func dropsElement(_ edit: FieldEdit, of own: OwnValues) -> Bool {
    guard let current = (edit.value(in: own.record) ?? edit.value(in: own.encoded))?.list,
      own.arrays?.has(originalOf: edit) != true
    else {
      return false
    }
    // If values repeat, as in a flag for each day, only their places tell the elements apart.
    if [current, edit.original.list ?? []].contains(where: { Set($0).count < $0.count }) {
      let new = edit.value.list ?? []
      let start = current.count < edit.original.list?.count ?? 0 ? new : Array(new.prefix(current.count))
      return ![edit.base ?? .null, edit.original, .list(start)].contains { $0.isStored(as: .list(current)) }
    }
    let known = [edit.base, edit.original, edit.value].flatMap { $0?.list ?? [] }
    let lists = [(edit.base ?? edit.original).list ?? [], edit.value.list ?? [], current].map { list in
      list.map { $0.elementID ?? $0 }
    }
    let kept = Set(lists[0]).intersection(lists[1])
    let common = kept.intersection(lists[2])
    let orders = lists.map { $0.filter(common.contains) }
    return Set(current).subtracting(known).contains { element in !known.contains { $0.isStored(as: element) } }
      || kept.subtracting(common).contains { element in !current.contains(where: element.isStored) }
      || !orders.prefix(2).contains(orders[2])
  }
}
