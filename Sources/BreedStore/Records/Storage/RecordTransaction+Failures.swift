import WebGroundwork

/// What the person does about a change that has failed: a retry or a discard.
extension RecordTransaction {
  func retry(_ row: RowID) throws {
    for var failed in try changes(of: row) where failed.hasFailed {
      failed.change = MergeRules.retried(failed.change)
      if failed.action.error?.reason == .unconfirmed { failed.change.mayRepeat = true }
      // The person has chosen to send it with the ids that it has.
      failed.change.parents = [:]
      failed.change.serverID = failed.change.otherID.take() ?? failed.change.serverID
      failed.action.startAgain()
      try resolveReferences(of: &failed)
      try save(failed)
      // The person may have moved records away from a deleted one since its delete failed, and those moves go first.
      guard failed.change.kind == .delete,
        try !moves(awayFrom: DeleteRules.ids(of: failed.change), at: failed.action.position...Int.max).isEmpty
      else { continue }
      try editor.remove(failed.action)
      try editor.append(failed.encoded())
    }
    try mergeChanges(of: row)
  }

  /// Gives up the failed change of a row. It throws if the row's changes are only waiting, since they will still be sent.
  func discardChanges(withKey key: String) throws {
    let actions = try editor.table.actions(withKey: key)
    guard !actions.isEmpty else { return }
    guard let failed = actions.first(where: { $0.error != nil }) else {
      throw BreedError(
        .invalidRequest,
        "The row's change has not failed, and is still to be sent. Give it up with `library.discard(_:)`.")
    }
    try discard(failed)
  }

  /// Gives up a change. The later ones of its record build on it, so they go too.
  func discard(_ action: QueuedAction) throws {
    let mayArrive = action.id == editor.header.inFlight || (try? QueuedChange(action))?.change.mayHaveArrived == true
    let isSetAside = action.progress.letsOthersPass && action.id != editor.header.inFlight
    guard action.error != nil || !mayArrive || isSetAside else {
      throw BreedError(.invalidRequest, "The change may have arrived, so it cannot be discarded until it has failed.")
    }
    let row = action.key.flatMap(RowID.init(name:))
    for discarded in try row.map(changes(of:)) ?? [] where discarded.action.position >= action.position {
      try failDeletes(after: discarded)
    }
    try remove(from: action)
    // The failure may have shown that the record is gone, or that another device has taken it out of a filter.
    for copy in try row.map(tables.copies(of:)) ?? [] {
      let hasLeft = try copy.given.map {
        try tables.filter(ofList: copy.list)?.isLeft(
          from: RecordFields(parsing: $0), to: RecordFields(parsing: copy.json))
      }
      guard action.error?.reason == .notFound || hasLeft == true else { continue }
      try tables.invalidate(list: copy.list, at: revision)
    }
  }

  /// The person has deleted a record after they had moved another away from it. Without that move, the server may delete
  /// both, so the person has to decide again.
  private func failDeletes(after move: QueuedChange) throws {
    guard move.change.kind == .update else { return }
    for var delete in try waitingDeletes(after: move.action.position)
    where delete.change.row != move.change.row
      && DeleteRules.ids(of: delete.change).contains(where: { DeleteRules.mayMove(move.change, awayFrom: $0) })
    {
      delete.action.error = BreedError(
        .invalidRequest,
        "A change that may have moved another record away from this one was discarded. A retry may delete that record too."
      )
      try save(delete)
    }
  }

  /// Removes a change, and the later ones of its record.
  func remove(from action: QueuedAction) throws {
    let discarded =
      try action.key.map(editor.table.actions(withKey:))?.filter { $0.position >= action.position } ?? [action]
    try discarded.forEach(editor.remove)
    try removeFilesIfUnused(discarded.compactMap { try? QueuedChange($0) }.flatMap(\.change.uploads.values))
    try action.key.flatMap(RowID.init(name:)).map(resolveReferences(to:))
  }
}
