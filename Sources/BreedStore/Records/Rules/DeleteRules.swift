import WebGroundwork

/// What becomes of a delete, given what the server says. These are functions of their arguments alone.
///
/// A 400, 404 or 410 does not show whether the record is gone: some servers refuse a delete with a 404, and some answer
/// 400 for a missing record.
enum DeleteRules {
  static let unclearStatuses: Set<Int> = [400, 404, 410]

  /// What a read before the request means for a delete.
  enum Step: Sendable, Equatable {
    case done
    case send
    /// The record is gone, but the delete is sent to be sure. Some servers answer such a delete with a 500.
    case sendThoughAbsent
    case unconfirmed
  }

  /// Pass true for `mayBeUnlisted` if the record is so new that a read may still lack it, and for `mayBeCut` if its
  /// list may give only the newest records.
  static func step(for delete: RecordChange, after finding: RecordFinding, mayBeUnlisted: Bool, mayBeCut: Bool = false)
    -> Step
  {
    switch finding {
    // A login by cookie may have ended, and a guest's reads may lack the record. Only a write is sure to show that.
    case .absent where !mayBeUnlisted: return delete.cookieNames == nil && !mayBeCut ? .done : .sendThoughAbsent
    case .absent, .unknown, .refused: return .send
    case .found(let found):
      guard case .deleted(let before) = delete.state else { return .send }
      return isUnchanged(found.fields, since: before) ? .send : .unconfirmed
    }
  }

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
    guard !delete.list.hasKeyFilter else { return nil }
    // A filter in the record's own URL hides a record that another device has moved out of it, from reads too.
    let filter = ListFilter(query: delete.list.record(delete.list.segment ?? "").query)
    let ownKey = delete.list.conventions.isPostgREST ? delete.list.idKey : nil
    return record.keys.contains { $0 != ownKey && filter.selects(by: $0) } ? false : nil
  }

  /// Whether the list decides alone after an unclear status. A filtered list may lack a record that still exists, so
  /// only a whole list does, and not after a 400.
  static func isDecidedByList(_ delete: RecordChange, status: Int) -> Bool {
    let filter = ListFilter(query: delete.list.query)
    return delete.list.segment == nil && filter.isEmpty(for: delete.value) && filter.limit == nil && status != 400
  }

  /// Decides a delete that got an unclear status, by a read.
  static func isDone(_ delete: RecordChange, status: Int, isFromAPI: Bool = true, after finding: RecordFinding) -> Bool
  {
    switch finding {
    case .absent: true
    case .found: false
    // The list may have gone with its parent. But a text or a web page shows that the server has no such route.
    case .refused: status != 400 && isFromAPI
    // An earlier attempt may have deleted the record, which explains a 404.
    case .unknown: status != 400 && delete.mayHaveArrived
    }
  }

  /// The ids by which other records may refer to a deleted one. That may be its `id`, although its URL has a slug.
  static func ids(of delete: RecordChange, copy: RecordFields? = nil) -> Set<String> {
    Set(
      ["id", "pk"].compactMap { (copy ?? delete.value).value(for: $0)?.scalarText }
        + [delete.serverID].compactMap { $0 })
  }

  /// Whether an update may move its record away from the one with this id. A delete of that one must not be sent before
  /// it, since a server may delete the records that refer to a deleted one.
  static func mayMove(_ update: RecordChange, awayFrom id: String) -> Bool {
    update.edits.contains { edit in
      let new = edit.value.mentions(of: id).sorted()
      return [edit.original, edit.base ?? .null].contains {
        !new.difference(from: $0.mentions(of: id).sorted()).removals.isEmpty
      }
    }
  }
}
