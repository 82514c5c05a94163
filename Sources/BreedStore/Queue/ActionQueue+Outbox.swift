/// What a person does to an outbox. Each is one transaction.
extension ActionQueue {
  /// Adds an action in place of those with its key. One that is in flight is dropped when its attempt ends.
  package func add(_ new: QueuedAction) throws {
    try edit(requiresSignIn: true) { editor in
      for var old in try new.key.map(editor.table.actions(withKey:)) ?? [] {
        old.progress.isReplaced = true
        if old.id != editor.header.inFlight { try editor.keepKilledWrite(of: old) }
        try old.id == editor.header.inFlight ? editor.save(old) : editor.remove(old)
      }
      try editor.requireRoom(for: new.body.count)
      try editor.append(new)
    }
  }

  /// Puts the failed actions among `actions` back in the waiting state.
  package func retry(_ actions: [QueuedAction]) throws {
    try edit(requiresSignIn: true) { editor in
      for var action in try actions.compactMap(editor.current) where action.error != nil {
        // An action keeps its record of earlier writes until the person has been told that those may have arrived.
        let earlier = action.error?.reason == .unconfirmed ? QueuedAction.Progress() : action.progress
        if action.isWithheld { (action.isWithheld, action.error) = (false, nil) } else { action.startAgain() }
        (action.progress.writes, action.progress.isRestored) = (earlier.writes, earlier.isRestored)
        action.progress.isRetried = true
        try editor.save(action)
      }
    }
  }

  package func remove(_ actions: [QueuedAction]) throws {
    try edit(requiresSignIn: false) { try actions.compactMap($0.current).forEach($0.remove) }
  }
}
