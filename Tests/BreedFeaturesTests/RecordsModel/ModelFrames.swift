import TestSupport

@testable import BreedFeatures

/// Checks each frame of each list: it shows no record twice, and no value that a later one has replaced.
@MainActor final class ModelFrames {
  private struct Cell: Hashable {
    let list: String
    let name: String
    let key: String
  }

  private let oracle: ModelOracle
  /// For each row, the values that its cells have shown, in order.
  private var shown: [String: [Cell: [String]]] = [:]

  init(_ oracle: ModelOracle) {
    self.oracle = oracle
  }

  /// A discard or a delete gives up values, so the row may show earlier ones again.
  func forget(_ row: String) { shown[row] = nil }

  /// A write that was late makes its value the server's latest again.
  func forget(value: String) {
    shown = shown.mapValues { $0.mapValues { values in values.dropLast().filter { $0 != value } + values.suffix(1) } }
  }

  func forgetAll() { shown = [:] }

  func check(_ rows: [ModelRow], of list: String) {
    oracle.require(Set(rows.map(\.id)).count == rows.count, "The list \(list) shows a row's id twice.")
    for (subject, rows) in Dictionary(grouping: rows.filter { $0.error == nil }, by: oracle.subject) {
      guard let subject else { return oracle.require(false, "The list \(list) shows a record that nobody made.") }
      let records = oracle.records(of: subject)
      // A record can be recognised as that of an undecided create only while it has the values that were sent.
      let isChanged = records.contains { !$0.theirs.isEmpty || ($0.isDeleted && records.count > 1) }
      let isUnrecognisable = rows.contains { $0.serverID == nil } && (isChanged || lacksColor(subject))
      oracle.require(
        rows.count <= 1 + oracle.retries[subject, default: 0] || isUnrecognisable,
        "The list \(list) shows subject \(subject) twice.")
    }
    for row in rows {
      oracle.noteShown(row)
      let isDeleted = oracle.subject(of: row).flatMap { oracle.deleted[$0] } == row.id
      oracle.require(!isDeleted || row.error != nil, "The list \(list) shows the deleted \(row.value.name).")
      for intent in oracle.intents where intent.row == row.id && !intent.hasArrived {
        oracle.require(row.value[intent.key] == intent.value, "The list \(list) does not show \(intent.value).")
      }
      checkOrder(of: row, in: list)
    }
  }

  private func checkOrder(of row: ModelRow, in list: String) {
    // Once the server has lost a record, its row has only what the change that waits was made with.
    guard !row.isPending || oracle.record(of: row)?.isDeleted != true else { return forget(row.id) }
    for key in ModelItem.keys where key != "color" || !oracle.server.habits.contains(.ignoresKey) {
      let (cell, value) = (Cell(list: list, name: row.value.name, key: key), row.value[key] ?? "no \(key)")
      let values = shown[row.id]?[cell] ?? []
      guard values.last != value else { continue }
      oracle.require(!values.contains(value), "The list \(list) shows \(value) again, after \(values.last ?? "").")
      shown[row.id, default: [:]][cell] = values + [value]
    }
  }

  private func lacksColor(_ subject: Int) -> Bool {
    oracle.server.habits.contains(.ignoresKey) && oracle.coloredCreates.contains(subject)
  }
}
