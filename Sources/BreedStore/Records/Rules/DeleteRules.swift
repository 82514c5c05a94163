import WebGroundwork

/// What becomes of a delete, given what the server says. These are functions of their arguments alone.
///
/// A 400, 404 or 410 does not show whether the record is gone: some servers refuse a delete with a 404, and some answer
/// 400 for a missing record.
enum DeleteRules {
  static let unclearStatuses: Set<Int> = [400, 404, 410]

  /// Whether the record that has a deleted one's id is still that one, so that the delete may be repeated.
  static func isUnchanged(_ record: RecordFields, since before: RecordFields) -> Bool {
    before.allSatisfy { key, old in record[key].map { !old.hasSameForm(as: $0) || old.isUnchanged(in: $0) } ?? true }
  }

  /// Decides a delete that got an unclear status, if a read would not help.
  /// - Parameters:
  ///   - delete: The delete, as it was before this attempt.
  ///   - status: The status of its reply.
  ///   - record: The record as it was last seen.
  ///   - wasJustRead: Whether its own URL gave it just before this attempt.
  /// - Returns: Whether the delete is done, or nil if a read has to show that.
  static func isDone(_ delete: RecordChange, status: Int, record: RecordFields, wasJustRead: Bool) -> Bool? {
    // An earlier attempt may have deleted the record. The read that has just found it then came from a lagging replica.
    guard !delete.mayHaveArrived else { return wasJustRead && status != 400 ? true : nil }
    // A filter in the record's own URL hides a record that another device has moved out of it, from reads too.
    let filter = ListFilter(query: delete.list.record(delete.list.segment ?? "").query)
    return !delete.list.conventions.isPostgREST && record.keys.contains(where: filter.selects) ? false : nil
  }

  /// Decides a delete that got an unclear status, by a read.
  static func isDone(_ delete: RecordChange, status: Int, isFromAPI: Bool = true, after finding: RecordFinding) -> Bool
  {
    switch finding {
    case .absent: true
    case .found: false
    // The list may have gone with its parent. But a proxy answers 404 for every path while its backend restarts.
    case .refused: status != 400 && isFromAPI
    // An earlier attempt may have deleted the record, which explains a 404.
    case .unknown: status != 400 && delete.mayHaveArrived
    }
  }

  /// Whether an update may move its record away from the one with this id. A delete of that one must not be sent before
  /// it, since a server may delete the records that refer to a deleted one.
  static func mayMove(_ update: RecordChange, awayFrom id: String) -> Bool {
    func names(_ value: JSON) -> Bool {
      guard let text = (value.elementID ?? value).scalarText else { return value.list?.contains(where: names) == true }
      // Some servers refer to a record by its URL.
      return text == id || (text.contains("/") && text.split(separator: "/").last.map(String.init) == id)
    }
    return update.edits.contains { names($0.original) && !names($0.value) }
  }
}
