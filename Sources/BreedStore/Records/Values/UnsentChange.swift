/// A change to a record that the server has not accepted yet.
public struct UnsentChange: Identifiable, Sendable, Equatable {
  /// What a change does.
  public enum Kind: String, Sendable, Codable {
    /// It adds a record.
    case create
    /// It changes some fields of a record.
    case update
    /// It removes a record.
    case delete
  }

  let action: QueuedAction
  /// What it does.
  public let kind: Kind
  /// The path of its record, or for a create, of its list.
  public let path: String
  /// The fields that it sets, as a JSON object; `nil` for a delete, and for a change that may be another person's.
  public let json: String?
  /// Why it has failed. It then waits for a `retry` or a `discard`.
  public let error: BreedError?

  /// Stays the same until the change is done.
  public var id: UUID { action.id }

  /// A change that is damaged counts as an update with no path, so that it can be discarded.
  package init(_ action: QueuedAction) {
    let change = try? QueuedChange(action).change
    self.action = action
    kind = change?.kind ?? .update
    error = action.error
    let link = change.map { change in
      change.kind == .create
        ? change.list.postLink : change.list.link(ofRecord: change.list.segment ?? change.serverID ?? change.row.name)
    }
    path = link.flatMap { URL(string: $0)?.path(percentEncoded: true) } ?? ""
    json = change.flatMap {
      $0.kind == .delete || action.isWithheld ? nil : String(decoding: $0.sentFields.data, as: UTF8.self)
    }
  }
}
