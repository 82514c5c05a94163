import WebGroundwork

/// Rails adds the objects of a list such as `items_attributes` to the record, and never gives that key back. So each of
/// them must be sent only once. These are functions of their arguments alone.
enum NestedAttributes {
  /// Whether a field is such a list, given the server's record.
  static func isList(_ value: JSON?, at key: String, of record: RecordFields) -> Bool {
    value?.list != nil && (key.hasSuffix("_attributes") || key.hasSuffix("Attributes")) && record.key(for: key) == nil
  }

  /// The fields to keep once they have been sent.
  static func removing(from fields: RecordFields, of record: RecordFields) -> RecordFields {
    fields.filter { !isList($1, at: $0, of: record) }
  }

  /// Returns the edit without the objects that the row already had, which an earlier change has sent. It is nil if none
  /// is left.
  static func unsent(in edit: FieldEdit, of record: RecordFields) -> FieldEdit? {
    guard isList(edit.original, at: edit.key, of: record) else { return edit }
    let new = objects(of: edit.value, lackingIn: edit.original)
    return new.isEmpty ? nil : FieldEdit(path: edit.path, value: .list(new), base: nil, original: .null)
  }

  /// Whether the edit changes or removes an object that an earlier change has added. With no id, no request can do that.
  static func changesSentObject(_ edit: FieldEdit, of record: RecordFields) -> Bool {
    isList(edit.original, at: edit.key, of: record)
      && objects(of: edit.original, lackingIn: edit.value).contains { $0.elementID == nil }
  }

  private static func objects(of list: JSON, lackingIn other: JSON) -> [JSON] {
    var others = other.list ?? []
    return list.list?.filter { others.firstIndex(of: $0).map { others.remove(at: $0) } == nil } ?? []
  }
}
