import WebGroundwork

/// One record, as the person should see it.
public struct RecordRow<Record: Sendable>: Identifiable, Sendable {
  let row: RowID
  /// What ``value`` was decoded from.
  let json: Data
  /// The same in every list, from `create` on, for as long as the store has the record. It is not the server's id.
  public let id: String
  /// The record, with its unsent changes.
  public let value: Record
  /// The server's id of the record; `nil` until it has been created there.
  public let serverID: String?
  /// Whether it has a change that the server has not accepted yet.
  public internal(set) var isPending: Bool = false
  /// Why its change has failed. The row then waits for a correction, a `retry` or a `discard`.
  public internal(set) var error: BreedError?
  /// The server's record, while ``error`` is a `conflict`. The edited fields are as they were when that was found.
  public internal(set) var serverValue: Record?

  init(_ row: RowID, json: Data, value: Record, serverID: String?) {
    self.row = row
    self.json = json
    id = row.name
    self.value = value
    self.serverID = serverID
  }

  func looksLike(_ other: RecordRow) -> Bool {
    json == other.json && serverID == other.serverID && isPending == other.isPending && error == other.error
  }
}

extension RecordRow: Equatable where Record: Equatable {
  /// Returns whether both show the same.
  public static func == (lhs: RecordRow, rhs: RecordRow) -> Bool {
    lhs.id == rhs.id && lhs.value == rhs.value && lhs.serverID == rhs.serverID && lhs.isPending == rhs.isPending
      && lhs.error == rhs.error && lhs.serverValue == rhs.serverValue
  }
}
