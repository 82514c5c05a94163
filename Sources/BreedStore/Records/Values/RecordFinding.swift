import WebGroundwork

/// What the server says of a record now.
enum RecordFinding: Sendable {
  case found(FoundRecord)
  case absent
  /// The reads do not show whether the record exists, as when its list is empty like a guest's.
  case unknown
  /// The server refuses the reads.
  case refused

  var record: FoundRecord? { if case .found(let record) = self { record } else { nil } }
}

/// A record as a read has just given it.
struct FoundRecord: Sendable {
  /// A field that seems to lag behind a recent write has the stored value.
  var fields: RecordFields
  /// The fields as its own URL gave them; nil if it came in its list.
  var given: RecordFields?
  var etag: String?
  /// For how many seconds an HTTP cache has held it, so that it may be out of date.
  var age: TimeInterval = 0

  var isAtOwnURL: Bool { given != nil }
}
