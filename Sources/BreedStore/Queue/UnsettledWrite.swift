import WebGroundwork

/// An outbox's write with no clear outcome, on which the server may still be working. A read cannot show it yet, and it
/// could take effect after a later write that is meant to replace it.
///
/// It is stored apart from its action, since that may be replaced or done before the write has settled.
struct UnsettledWrite: Sendable, Codable, Equatable {
  private let actionID: UUID
  /// A digest of the key by which its action is replaced.
  private let key: String?
  /// The path of its `Endpoint`.
  private let path: String
  /// On the world's clock.
  fileprivate let settlesAt: Date

  init(of action: QueuedAction, to endpoint: Endpoint, settlesAt: Date) {
    (actionID, key, path) = (action.id, Self.key(of: action), endpoint.path)
    self.settlesAt = settlesAt
  }

  func isOf(_ action: QueuedAction, to endpoint: Endpoint) -> Bool { actionID == action.id && path == endpoint.path }

  /// Whether this action has replaced the write's. Its closure may read what that has written, so it waits as a whole.
  func isReplaced(by action: QueuedAction) -> Bool {
    actionID != action.id && key != nil && key == Self.key(of: action)
  }

  /// Whether it could duplicate or overwrite a write of this action. Pass true for `reliesOnRead` if that write is
  /// repeated only because a read has lacked it.
  func holdsBack(_ write: NotedWrite, of action: QueuedAction, reliesOnRead: Bool) -> Bool {
    guard actionID != action.id else { return reliesOnRead }
    return write.method != "POST" && Endpoint(scope: nil, path: path).overlaps(Endpoint(scope: nil, path: write.path))
  }

  private static func key(of action: QueuedAction) -> String? { action.key.map { String(Digest.of($0), radix: 16) } }
}

extension ActionQueue.Editor {
  /// Throws the error with which an action waits, unless each of the writes that `holdsBack` selects had settled by
  /// `date`.
  func requireSettled(by date: Date, now: Date, where holdsBack: (UnsettledWrite) -> Bool) throws {
    guard let last = try unsettledWrites(at: now).filter(holdsBack).map(\.settlesAt).max(), last > date else { return }
    let wait = min(last.timeIntervalSince(date), RecordTimes.longSettlingTime)
    throw BreedError.waiting("The server may still be working on an earlier write.", for: wait)
  }

  /// The last write counts for a day, since a cache may answer with a reply from before it. A date further ahead than
  /// the longest wait shows that the clock has been set back.
  func unsettledWrites(at now: Date) throws -> [UnsettledWrite] {
    let json = try SettingTable(table.database).text(.unsettledWrites(of: table.accountID, in: table.queue))
    let all = json.flatMap { try? JSONDecoder().decode([UnsettledWrite].self, from: Data($0.utf8)) } ?? []
    return all.filter { (-86_400...RecordTimes.longSettlingTime).contains($0.settlesAt.timeIntervalSince(now)) }
  }

  /// Keeps the write that a killed process has left in flight, if there is one.
  func keepKilledWrite(of action: QueuedAction) throws {
    guard let write = action.progress.inFlight else { return }
    try add(write, at: write.settlesAt - RecordTimes.longSettlingTime)
  }

  func add(_ write: UnsettledWrite, at now: Date) throws {
    // A later write outlasts those that have settled.
    let kept = try unsettledWrites(at: now).filter { $0.settlesAt > now && $0 != write }
    try SettingTable(table.database).set(
      .unsettledWrites(of: table.accountID, in: table.queue), to: .json(kept + [write]))
  }
}
