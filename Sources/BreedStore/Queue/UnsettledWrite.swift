import WebGroundwork

/// An outbox's write with no clear outcome, on which the server may still be working. A read cannot show it yet, and it
/// could take effect after a later write that is meant to replace it.
///
/// It is stored apart from its action, since that may be replaced or done before the write has settled.
struct UnsettledWrite: Sendable, Codable {
  private let actionID: UUID
  /// A digest of the key by which its action is replaced.
  private let key: String?
  /// The path of its `Endpoint`.
  private let path: String
  /// On the world's clock.
  let settlesAt: Date

  init(of action: QueuedAction, to endpoint: Endpoint, settlesAt: Date) {
    (actionID, key, path) = (action.id, Self.key(of: action), endpoint.path)
    self.settlesAt = settlesAt
  }

  /// Whether a write of this action has to wait for it.
  /// - Parameters:
  ///   - write: The write to be sent.
  ///   - action: The action of that write.
  ///   - reliesOnRead: Whether that write is repeated only because a read has lacked it.
  /// - Returns: True if this one could duplicate or overwrite it.
  func holdsBack(_ write: NotedWrite, of action: QueuedAction, reliesOnRead: Bool) -> Bool {
    guard actionID != action.id else { return reliesOnRead }
    let overlaps = Endpoint(scope: nil, path: path).overlaps(Endpoint(scope: nil, path: write.path))
    return (key != nil && key == Self.key(of: action)) || (write.method != "POST" && overlaps)
  }

  private static func key(of action: QueuedAction) -> String? { action.key.map { String(Digest.of($0), radix: 16) } }
}

extension ActionQueue.Editor {
  func unsettledWrites(at now: Date) throws -> [UnsettledWrite] {
    let json = try SettingTable(table.database).text(.unsettledWrites(of: table.accountID, in: table.queue))
    let all = json.flatMap { try? JSONDecoder().decode([UnsettledWrite].self, from: Data($0.utf8)) } ?? []
    return all.filter { $0.settlesAt > now }
  }

  func add(_ write: UnsettledWrite, at now: Date) throws {
    try SettingTable(table.database).set(
      .unsettledWrites(of: table.accountID, in: table.queue), to: .json(unsettledWrites(at: now) + [write]))
  }
}
