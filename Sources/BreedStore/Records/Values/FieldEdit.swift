import WebGroundwork

/// A new value for one field of a record. Each field inside an object has an edit of its own.
struct FieldEdit: Sendable, Equatable, Codable {
  /// An `original` that no field has, for an edit that must be sent even if a later one sets the field back.
  static let unknownOriginal: JSON = .list([.list([.null])])

  /// The keys that lead to the field.
  var path: [String]
  /// `null` clears the field.
  var value: JSON
  /// The server's JSON that it replaces. It is empty if the server had given none, and the edit then has no conflict.
  ///
  /// It is a list of at most one, because `Codable` does not tell a missing value from a `null`.
  private var replaced: [JSON]
  /// The earlier value as the app encodes it, by which an edit that is undone is recognised.
  var original: JSON
  /// For an array, its `original` from before the server's JSON took the place of that.
  fileprivate var firstOriginal: JSON?
  /// The server's id of the object that has the field, if that is not the record itself.
  var parentID: JSON?
  /// True if the person has cleared the field before they gave it this value.
  var followsClear: Bool?

  init(path: [String], value: JSON, base: JSON?, original: JSON) {
    self.path = path
    self.value = value
    replaced = base.map { [$0] } ?? []
    self.original = original
  }

  var base: JSON? {
    get { replaced.first }
    set { replaced = newValue.map { [$0] } ?? [] }
  }

  /// The elements that its array had, with only the keys that the app writes.
  var ownElements: [JSON]? { (firstOriginal ?? original).list }

  /// Whether the person's copy of the record had no key for the field.
  var fillsMissingKey: Bool { base == nil && original != Self.unknownOriginal }

  /// The top-level key of the path.
  var key: String { path.first ?? "" }
  var name: String { path.joined(separator: ".") }

  /// The rows that it names in its value, or as the key of a dictionary.
  var rowIDs: [RowID] { path.compactMap(RowID.init(name:)) + value.rowIDs }

  /// The values that it adds to its field or takes out of it, each as the id that it would be in a relation.
  var changedIDs: Set<String> {
    func ids(in field: JSON) -> [String] {
      (field.list ?? [field]).compactMap { ($0.elementID ?? $0).scalarText }.map { $0.idInLink ?? $0 }
    }
    return Set(ids(in: base ?? original)).symmetricDifference(ids(in: value))
  }

  /// This edit with the server's ids in place of those of rows. Its `original` stays as the app encoded it.
  func replacingRowIDs(by resolve: RowResolver) rethrows -> FieldEdit {
    var edit = self
    edit.path = try path.map { try RowID(name: $0).flatMap(resolve)?.scalarText ?? $0 }
    (edit.value, edit.base) = try (value.replacingRowIDs(by: resolve), base?.replacingRowIDs(by: resolve))
    return edit
  }

  /// The edits that turn `old` into `new`, both as the app encodes them. `server` is the JSON that `old` was decoded
  /// from.
  static func edits(from old: RecordFields, to new: RecordFields, over server: RecordFields, isNested: Bool = false)
    -> [FieldEdit]
  {
    let own = old.merging(new) { $1 }
    return new.changes(from: old).sorted { $0.key < $1.key }.flatMap { ownKey, value -> [FieldEdit] in
      var key = server.key(for: ownKey, of: own) ?? ownKey
      // In a dictionary, a removed key stays as `null`. Only a property's key can be another spelling of that one.
      if isNested, server[key] == .null, !ownKey.isProperty(spelledAs: key) { key = ownKey }
      let (original, base) = (old[ownKey] ?? .null, isNested ? server[key] : server.value(at: [key]))
      // PHP writes an empty dictionary as `[]`.
      if let old = original.object, let new = value.object, let server = base == .list([]) ? [:] : base?.object,
        !isReplaced(old, by: new)
      {
        return edits(from: old, to: new, over: server, isNested: true).map { inner in
          var edit = inner
          edit.path.insert(key, at: 0)
          if inner.path.count == 1 { edit.parentID = base?.elementID.flatMap { $0.isTypedText ? nil : $0 } }
          return edit
        }
      }
      var value = value
      if let old = original.list, let new = value.list, let server = base?.list {
        value = .list(elements(new, replacing: old, over: server))
      }
      return [FieldEdit(path: [key], value: value, base: base, original: original)]
    }
  }

  /// Whether an object is another one, which must get none of the old one's keys. It has another id, or it is another
  /// case of an enum, which is encoded as one key with an object.
  static func isReplaced(_ old: RecordFields, by new: RecordFields) -> Bool {
    // A text under `id` may be an ordinary field, such as a translation into Indonesian.
    let ids = [old, new].map { $0.value(for: "id") }
    let isAlone = new.count > 1 && new.changes(from: old).count == 1 && ids.allSatisfy { $0?.isTypedText == true }
    return areOtherCases(old, new) || (ids[0] != ids[1] && !isAlone)
  }

  static func areOtherCases(_ one: RecordFields, _ other: RecordFields) -> Bool {
    [one, other].allSatisfy { $0.count == 1 && $0.first?.value.object != nil }
      && one.keys.allSatisfy { other.key(for: $0) == nil }
  }

  /// The record's value at this edit's path. It is nil if the record says nothing of the field.
  func value(in record: RecordFields) -> JSON? { record.value(at: path) }
}

extension [FieldEdit] {
  /// The names of the first fields, for a message.
  var quotedNames: String { prefix(10).map { "\"\($0.name.excerpt())\"" }.joined(separator: ", ") }

  /// The edits that do what these and then `later` do. One that restores the original value is dropped.
  func merged(with later: [FieldEdit]) -> [FieldEdit] {
    var edits = self
    for var edit in later {
      if let index = edits.firstIndex(where: { edit.path.starts(with: $0.path) }) {
        if edits[index].value == .null, edit.value.object != nil { edits[index].followsClear = true }
        edits[index].value.set(edit.value, at: edit.path.dropFirst(edits[index].path.count))
        continue
      }
      for inner in edits where inner.path.starts(with: edit.path) {
        let path = inner.path.dropFirst(edit.path.count)
        edit.base?.set(inner.base ?? .null, at: path)
        edit.original.set(inner.original, at: path)
      }
      edits.removeAll { $0.path.starts(with: edit.path) }
      edits.append(edit)
    }
    return edits.filter { ![$0.original.withoutNulls, $0.base?.withoutNulls].contains($0.value.withoutNulls) }
  }

  /// Keeps these uploads from being cancelled by a later edit that removes their files, which the server may have.
  mutating func forgetOriginals(of uploads: [FieldEdit]) {
    for index in indices where uploads.contains(self[index]) { self[index].original = FieldEdit.unknownOriginal }
  }

  /// These edits, as if they had been made over the server's `record`.
  func rebased(on record: RecordFields, where isAffected: (FieldEdit) -> Bool = { _ in true }) -> [FieldEdit] {
    map { edit in
      guard isAffected(edit) else { return edit }
      var edit = edit
      edit.path[0] = record.key(for: edit.key) ?? edit.key
      guard let base = edit.value(in: record) else { return edit }
      if let own = edit.ownElements, own.contains(where: { $0.object != nil }) { edit.firstOriginal = .list(own) }
      (edit.base, edit.original) = (edit.base == nil ? nil : base, base)
      return edit
    }
  }

  /// These edits, after the server has stored the person's earlier ones as `record`. An array keeps what the server has
  /// added to its elements, such as their ids.
  func following(_ record: RecordFields, where isAffected: (FieldEdit) -> Bool) -> [FieldEdit] {
    zip(self, rebased(on: record, where: isAffected)).map { old, edit in
      guard let new = edit.value.list, let sent = old.base?.list, let stored = edit.base?.list,
        // The server may have rewritten a plain value and moved it too, so the array is then sent as the person has it.
        FieldEdit.unrecognized(sent, in: stored).allSatisfy({ $0.object != nil })
      else { return edit }
      var edit = edit
      edit.value = .list(FieldEdit.elements(new, replacing: sent, over: stored))
      return edit
    }
  }

  /// Whether one of these edits changes the field of `other`, or a part of it, or the object around it.
  func overlap(_ other: FieldEdit) -> Bool {
    contains { $0.path.leads(to: other.path) || other.path.leads(to: $0.path) }
  }
}

extension [String] {
  /// Whether this path names the field of `other`, or an object around it, in any spelling of a property's name.
  func leads(to other: [String]) -> Bool {
    count <= other.count
      && zip(self, other).enumerated().allSatisfy { depth, keys in
        let (one, other) = keys
        return depth == 0
          ? one.isSpelling(of: other)
          : one == other || one.isProperty(spelledAs: other) || other.isProperty(spelledAs: one)
      }
  }
}

extension RecordFields {
  /// Nil if the record lacks the path's first key. A key that an inner object lacks is `null`.
  func value(at path: [String]) -> JSON? {
    path.dropFirst().reduce(path.first.flatMap { self[$0] ?? relatedID(for: $0) }) { value, key in
      value.map { $0.object?[key] ?? .null }
    }
  }

  /// A field that is cleared stays as `null`, which also clears it on a server that merges objects.
  func applying(_ edits: [FieldEdit]) -> RecordFields {
    var fields = self
    for edit in edits { fields[edit.key, default: .null].set(edit.value, at: edit.path.dropFirst()) }
    return fields
  }

  /// The record as it was before those of these edits that it shows.
  func reverting(_ edits: [FieldEdit]) -> RecordFields {
    var fields = self
    for edit in edits where edit.value(in: self).map(edit.value.isStored) == true {
      if edit.base == nil, edit.path.count == 1, edit.original == .null {
        fields[edit.key] = nil
      } else {
        fields[edit.key, default: .null].set(edit.base ?? edit.original, at: edit.path.dropFirst())
      }
    }
    return fields
  }

  /// The record without the fields at these dotted paths.
  func removing(_ paths: Set<String>) -> RecordFields {
    paths.reduce(into: self) { $0.remove(at: $1.split(separator: ".").map(String.init)[...]) }
  }

  /// Removes the field at this path, which may lead through the elements of a list.
  mutating func remove(at path: ArraySlice<String>) {
    func removing(from value: JSON) -> JSON {
      guard var members = value.object else { return value.list.map { .list($0.map(removing)) } ?? value }
      members.remove(at: path.dropFirst())
      return .object(members)
    }
    if let key = path.first { self[key] = path.count == 1 ? nil : self[key].map(removing) }
  }
}

extension JSON {
  fileprivate mutating func set(_ value: JSON, at path: ArraySlice<String>) {
    guard let key = path.first else {
      self = value
      return
    }
    var members = object ?? [:]
    members[key, default: .null].set(value, at: path.dropFirst())
    self = .object(members)
  }
}
