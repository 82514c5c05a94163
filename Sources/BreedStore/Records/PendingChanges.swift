import WebGroundwork

/// The unsent changes, by their rows. Each is decoded when a list first asks for it.
package final class PendingChanges {
  private var actions: [RowID: [QueuedAction]] = [:]
  private var decoded: [RowID: [QueuedChange]] = [:]
  /// The stored copies of those records, by the keys of their lists.
  private var copies: [RowID: [String: Data]] = [:]
  private var records: [RowID: RecordFields] = [:]

  package init() {}

  var rows: some Sequence<RowID> { actions.keys }

  /// Takes in the result of `QueueContents.apply` and the copies that were read with it, and returns the rows that they
  /// touch.
  package func apply(old: [QueuedAction], new: [QueuedAction], copies stored: [RowID: [String: Data]]) -> Set<RowID> {
    var touched = Set(stored.keys)
    for (action, isNew) in old.map({ ($0, false) }) + new.map({ ($0, true) }) {
      guard !action.isWithheld, let row = action.key.flatMap(RowID.init(name:)) else { continue }
      let others = (actions[row] ?? []).filter { $0.id != action.id }
      let all = isNew ? (others + [action]).sorted { $0.position < $1.position } : others
      (actions[row], decoded[row]) = (all.isEmpty ? nil : all, nil)
      touched.insert(row)
    }
    for row in touched { (copies[row], records[row]) = (has(row) ? stored[row] ?? copies[row] : nil, nil) }
    return touched
  }

  func has(_ row: RowID) -> Bool { !actions.isEmpty && actions[row] != nil }

  func changes(of row: RowID) -> [QueuedChange] {
    guard let actions = actions[row] else { return [] }
    let changes = decoded[row] ?? actions.compactMap { try? QueuedChange($0) }
    decoded[row] = changes
    return changes
  }

  /// The record before a row's first change, which every list that has no copy of it asks for.
  func record(before update: RecordChange) -> RecordFields {
    let record = records[update.row] ?? RowOverlay.record(before: update, from: copies[update.row] ?? [:])
    records[update.row] = record
    return record
  }
}
