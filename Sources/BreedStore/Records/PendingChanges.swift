import WebGroundwork

/// The unsent changes, by their rows. Each is decoded when a list first asks for it.
package final class PendingChanges {
  private var actions: [RowID: [QueuedAction]] = [:]
  private var decoded: [RowID: [QueuedChange]] = [:]
  /// A stored copy of each of those records.
  private(set) var copies: [RowID: Data] = [:]

  package init() {}

  var rows: some Sequence<RowID> { actions.keys }

  /// Takes in the result of `QueueContents.apply`, and returns the rows that it touches.
  package func apply(old: [QueuedAction], new: [QueuedAction], copies stored: [RowID: Data]) -> Set<RowID> {
    var touched: Set<RowID> = []
    for (action, isNew) in old.map({ ($0, false) }) + new.map({ ($0, true) }) {
      guard !action.isWithheld, let row = action.key.flatMap(RowID.init(name:)) else { continue }
      let others = (actions[row] ?? []).filter { $0.id != action.id }
      let all = isNew ? (others + [action]).sorted { $0.position < $1.position } : others
      (actions[row], decoded[row]) = (all.isEmpty ? nil : all, nil)
      copies[row] = all.isEmpty ? nil : isNew ? stored[row] : copies[row]
      touched.insert(row)
    }
    return touched
  }

  /// Takes in what these lists have stored of the records with changes, and returns the rows whose copies differ.
  package func take(_ lists: [ListUpdate]) -> Set<RowID> {
    guard !actions.isEmpty else { return [] }
    let entries = lists.lazy.flatMap(\.entries).filter { self.has($0.row) }
    let latest = Dictionary(entries.map { ($0.row, $0.json) }) { $0 ?? $1 }.filter { copies[$0] != $1 }
    for (row, json) in latest { copies[row] = json }
    return Set(latest.keys)
  }

  func has(_ row: RowID) -> Bool { !actions.isEmpty && actions[row] != nil }

  func changes(of row: RowID) -> [QueuedChange] {
    guard let actions = actions[row] else { return [] }
    let changes = decoded[row] ?? actions.compactMap { try? QueuedChange($0) }
    decoded[row] = changes
    return changes
  }
}
