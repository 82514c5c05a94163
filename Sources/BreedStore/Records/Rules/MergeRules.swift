/// Which of a record's changes become one. These are functions of their arguments alone.
enum MergeRules {
  enum Result: Equatable {
    /// Both stay.
    case separate
    /// The changes cancel each other, and both are removed.
    case nothing
    /// The merged change takes the place of the first, and the second is removed.
    case one(RecordChange)
    /// Only the second stays, in its own place.
    case second
  }

  /// Where two changes of a record stand in the queue.
  struct Situation {
    /// Whether no other change is between them.
    var areAdjacent: Bool
    var hasFirstFailed: Bool = false
    /// Whether the first waits for another record.
    var isFirstBlocked: Bool = false
    /// Whether the second refers to its own record, or to one whose create refers to that.
    var wouldMakeCycle: Bool = false
  }

  /// Neither change may be in flight.
  static func merge(_ first: RecordChange, _ second: RecordChange, in situation: Situation) -> Result {
    if let one = first.namedID, let other = second.namedID, one != other { return .separate }
    let isStuck = situation.hasFirstFailed || situation.isFirstBlocked
    if first.kind == .update, second.kind == .delete, isStuck { return .second }
    guard !first.mayHaveArrived, !second.mayHaveArrived else { return .separate }
    // The list may have hidden the record of an earlier POST. Only a repeat with the same key can then find it.
    guard first.kind != .create || first.earlierPost == nil || situation.hasFirstFailed else { return .separate }
    switch (first.kind, second.kind) {
    case (.create, .delete):
      return .nothing
    // The delete may be refused or discarded, and the edit must then still count.
    case (.update, .delete):
      return .separate
    case (.delete, _):
      return .second
    case (_, .create):
      return .separate
    case (_, .update):
      // A conflict waits until the person has seen it.
      guard first.state == .unsent,
        (situation.areAdjacent && first.list.language == second.list.language) || situation.hasFirstFailed,
        first.kind == .update
          ? situation.hasFirstFailed || first.list.updateQuery == second.list.updateQuery : !situation.wouldMakeCycle
      else { return .separate }
      var both = first
      both.fileKeys = Set(first.fileKeys + second.fileKeys).sorted()
      // A server refuses an idempotency key that it has seen with another body, so the merged change takes the newer
      // key.
      both.idempotencyKey = second.idempotencyKey
      both.parents = first.parents.merging(second.parents) { $1 }
      both.earlierPost = nil
      both.arrays = .merging(first.arrays, second.arrays)
      both.wireKeys = first.wireKeys.merging(second.wireKeys) { $1 }
      both.value = first.value.applying(second.edits)
      if first.kind == .create {
        for edit in second.edits where edit.value == .null { both.value.remove(at: edit.path[...]) }
        if second.edits.contains(where: { $0.key.isSpelling(of: first.list.idKey) }) { both.omitsID = false }
        let replaced = second.edits.map { ($0.key, first.value[$0.key] ?? .null) }
        both.firstValues = (first.firstValues ?? [:]).merging(replaced) { earliest, _ in earliest }
        let created = both.value.merging(both.firstValues ?? [:]) { $1 }
        both.hasLeftList = ListFilter(query: first.list.query).isLeft(from: created, to: both.value)
        return .one(both)
      }
      // A correction from another screen may change a field that only that screen's query gives.
      if !second.list.shapingItems.isEmpty, first.list.shapingItems.isEmpty { both.list = second.list }
      // An edit must not lose its conflict by going with another screen's.
      if first.list.conventions.conflicts != second.list.conventions.conflicts {
        both.list.conventions.conflicts = .ask
      }
      if first.list.key != second.list.key || second.hasOtherLists == true { both.hasOtherLists = true }
      both.edits = first.edits.merged(with: second.edits)
      return both.edits.isEmpty ? .nothing : .one(both)
    }
  }

  /// Returns an edit of an array, with the server's keys in the elements that its row lacked. The person may bring back an
  /// element that an unsent change has removed, or take one from the server's side of a conflict.
  static func completing(
    _ edit: FieldEdit, of update: RecordChange, after earlier: [RecordChange], encode: (RecordFields) -> RecordFields?
  ) -> FieldEdit {
    var edit = edit
    for old in earlier.flatMap(\.edits).reversed() where old.path == edit.path {
      edit.value = old.restoringElements(in: edit.value)
    }
    // A retry compares only the fields of the change in conflict with this record, which may be old by now.
    if edit.value.list != nil, let first = earlier.first, case .conflict(let server) = first.state,
      first.edits.overlap(edit), let theirs = encode(server)
    {
      edit.value = edit.takingElements(of: server, encodedAs: theirs, for: update.value)
    }
    return edit
  }

  /// The change after the person has asked for it to be sent as it is.
  static func retried(_ change: RecordChange) -> RecordChange {
    var change = change
    change.earlierPost = nil
    switch change.state {
    case .conflict(let server):
      change.edits = change.edits(over: server).map { $0.keepingUnknownKeys(of: server) }.rebased(on: server)
    // A server may store its refusal under the idempotency key and repeat it forever, so a retry gets a new key.
    case .unsent: change.idempotencyKey = UUID()
    case .patched, .accepted: return change
    // A create that may have arrived is posted again only after it has failed as `unconfirmed`, since only that error
    // warns the person of a duplicate.
    case .posted(let post) where post.failedAt == nil: return change
    case .posted, .deleted: break
    }
    change.state = .unsent
    return change
  }
}
