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
    guard isList(edit.value, at: edit.key, of: record), var sent = edit.original.list else { return edit }
    let new = edit.value.list?.filter { sent.firstIndex(of: $0).map { sent.remove(at: $0) } == nil } ?? []
    return new.isEmpty ? nil : FieldEdit(path: edit.path, value: .list(new), base: nil, original: .null)
  }
}
