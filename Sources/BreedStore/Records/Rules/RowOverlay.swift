import WebGroundwork

/// What one list shows of a record that has unsent changes. It is a function of its arguments alone.
struct RowOverlay {
  struct Result: Equatable {
    /// Nil if the list does not show the row.
    var fields: RecordFields?
    /// Whether one of the changes was made in this list.
    var isHome: Bool = false
    /// The new records that this row's create may have made. They are hidden until the create is decided.
    var twins: [RowID] = []
  }

  private let address: RecordAddress
  private let key: String
  private let kind: String
  private let path: String
  private let filter: ListFilter
  /// For one record, its row.
  private let row: RowID?

  init(at address: RecordAddress, row: RowID? = nil) {
    self.address = address
    (key, kind, path) = (address.key, address.kind, address.path)
    filter = ListFilter(query: address.segment == nil ? address.query : "")
    self.row = row
  }

  func concerns(_ change: RecordChange) -> Bool {
    change.list.kind == kind && (address.segment == nil || change.row == row)
  }

  /// `copy` is the record as the list has it from the server, if it does. Otherwise `record` gives it as it was before
  /// an update.
  func lay(
    _ changes: [QueuedChange], over copy: RecordFields?, or record: (RecordChange) -> RecordFields = \.valueBefore
  ) -> Result {
    var (result, fields, isShown) = (Result(), copy, copy != nil)
    for queued in changes {
      let change = queued.change
      let isHome = address.segment != nil || change.list == address || change.list.key == key
      func joins(from old: RecordFields?, to new: RecordFields) -> Bool {
        change.joinedPaths.contains(path)
          && filter.isJoined(from: old, to: new, knownFrom: copy == nil ? change.homeFilter : filter)
      }
      result.isHome = result.isHome || isHome
      switch change.kind {
      case .create:
        fields = change.value
        isShown = (isHome && !change.hasLeftList) || joins(from: nil, to: change.value) || address.segment != nil
        if !queued.hasFailed { result.twins = change.post?.matches ?? [] }
      case .update:
        var old = fields ?? record(change)
        // A link that the update's PUT has cleared is about to be put back.
        if let links = change.omittedLinks, !queued.hasFailed { old.merge(links) { $0.isEmpty ? $1 : $0 } }
        let new = old.applying(change.edits(over: old))
        // A read may have stored the update's values before its reply came.
        if change.mayHaveArrived { old = old.reverting(change.edits) }
        // What the person typed stays in its own list, even if the server no longer has the record.
        let stays =
          (isShown || (isHome && fields == nil && !change.hasLeftList && !filter.excludes(old)))
          && !filter.isLeft(from: old, to: new)
        (fields, isShown) = (new, stays || joins(from: old, to: new))
      case .delete:
        fields = fields ?? change.value
        if !changes.contains(where: \.hasFailed) { isShown = false }
      }
    }
    // A row with an error stays where it was changed, so that the person can retry or discard. A change may have been
    // merged from several lists, so the row also stays wherever the server still has it.
    result.fields = isShown || ((result.isHome || copy != nil) && changes.contains(where: \.hasFailed)) ? fields : nil
    return result
  }

  /// The record before an update, from its copies by the keys of their lists. The update's own list has the latest form of what
  /// the person saw. Another list may shorten a value, so it gives only the fields that are still missing.
  static func record(before update: RecordChange, from copies: [String: Data]) -> RecordFields {
    func unedited(_ json: Data?) -> RecordFields {
      json.flatMap { try? RecordFields(parsing: $0) }?.filter { key, _ in !update.edits.contains { $0.key == key } }
        ?? [:]
    }
    return update.valueBefore.merging(unedited(copies[update.list.key])) { $1 }
      .merging(unedited(copies.values.max { $0.count < $1.count })) { own, _ in own }
  }
}
