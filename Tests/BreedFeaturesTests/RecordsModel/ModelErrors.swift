import TestSupport

@testable import BreedFeatures
@testable import BreedStore

/// Counts the errors that the person is shown, and tells those that the server has given cause for from the others.
@MainActor struct ModelErrors {
  /// How many creates, edits and deletes the person has made.
  var changeCount = 0
  private(set) var unconfirmedCount = 0
  private(set) var falseCount = 0
  /// How many of both came after a lost reply.
  private(set) var afterLostReplyCount = 0
  /// The rows that were created in a list that no window shows.
  var madeOffScreen: Set<String> = []
  /// The rows that were edited in a form which had an old value of the field. That is a conflict too.
  var typedInOldForm: Set<String> = []
  /// The names of the records of which the person has made a copy.
  var copied: Set<String> = []
  /// The rows for which the reply to a write was lost.
  var lostReplies: Set<String> = []
  private var refused: Set<String> = []
  private var counted: Set<UUID> = []

  mutating func noteRefusal(of row: String) { refused.insert(row) }

  /// The next error of this change is another one.
  mutating func noteAnswer(to change: UnsentChange) { counted.remove(change.id) }

  mutating func count(in changes: [UnsentChange], by oracle: ModelOracle) {
    for change in changes {
      guard let error = change.error, counted.insert(change.id).inserted else { continue }
      let isTrue = hasCause(change, by: oracle)
      if error.reason == .unconfirmed { unconfirmedCount += 1 } else if !isTrue { falseCount += 1 }
      if error.reason == .unconfirmed || !isTrue, lostReplies.contains(change.row) {
        afterLostReplyCount += 1
      }
      // No habit of a server excuses this one. A delete gets it behind a move that has failed.
      oracle.require(
        isTrue || error.reason != .invalidRequest || change.kind == .delete,
        "A note has failed, and its cat is still there.")
      let verdict = error.reason == .unconfirmed ? "UNCONFIRMED" : isTrue ? "error" : "FALSE ERROR"
      oracle.note("\(verdict): \(change.kind) of subject \(oracle.subjects[change.row] ?? 0): \(error.message)")
    }
  }

  private func hasCause(_ change: UnsentChange, by oracle: ModelOracle) -> Bool {
    let subject = oracle.subjects[change.row] ?? -1
    let isGone = oracle.records(of: subject).contains(where: \.isDeleted)
    switch change.error?.reason {
    case .conflict?:
      guard case .conflict(let server)? = try? QueuedChange(change.action).change.state else { return false }
      let isTheirs = change.fields.keys.contains { server[$0]?.scalarText?.hasPrefix("d") == true }
      return isTheirs || isGone || typedInOldForm.contains(change.row)
    case .notSaved?:
      return oracle.server.habits.contains(.ignoresKey) && change.fields.keys.elementsEqual(["color"])
    case .invalidRequest?:
      return (oracle.parents[subject] ?? []).compactMap { $0 }.contains { cat in
        oracle.deleted[cat] != nil || oracle.abandoned.contains(cat)
          || oracle.records(of: cat).contains(where: \.isDeleted)
      }
    default:
      // A delete whose record is gone has what it wanted.
      guard change.error?.reason != .notFound else { return change.kind != .delete && isGone }
      return refused.contains(change.row)
    }
  }
}
