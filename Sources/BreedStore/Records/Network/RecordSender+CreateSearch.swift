import WebGroundwork

/// Looks in its list for the record of a create whose reply did not show one.
extension RecordSender {
  /// Reads the list to learn whether a POST that may have arrived has made a record.
  func decide() async throws -> Finish {
    let (list, action) = (change.list, attempt.action)
    @Sendable func look(after read: ListRead.Progress?) async throws -> (RecordChange, CreateRules.ListEvidence) {
      guard let found = try await store.read({ try $0.evidence(of: action, after: read) }) ?? nil else {
        throw CancellationError()
      }
      return found
    }
    @Sendable func isFound(_ change: RecordChange, _ evidence: CreateRules.ListEvidence) -> Bool {
      evidence.match != nil && change.post?.knownCount != nil && !evidence.hasNewPaging
    }
    var (stored, evidence) = try await look(after: nil)
    if !isFound(stored, evidence) {
      // A list on demand that was never read whole may be of any length, so only its first page is read.
      let extent: ListRead.Extent = list.isOnDemand && stored.post?.knownCount == nil ? .firstPage : .whole
      let read = try await readList(extent, provesEnd: true) { progress in
        let (stored, evidence) = try await look(after: nil)
        return isFound(stored, evidence) && !progress.hasEnded
      }
      (stored, evidence) = try await look(after: read)
    }
    guard let post = stored.post else { throw CancellationError() }
    var verdict = CreateRules.verdict(on: stored, post: post, evidence: evidence, now: now)
    if verdict == .sendAgain, try await mayBeHidden(stored) { verdict = .unconfirmed }
    if case .done(let match) = verdict, try await !confirms(match, stored) { verdict = .unconfirmed }
    switch verdict {
    case .done(let match):
      return finish { try $0.finishCreate($1, as: match, isDuplicate: false, storesValues: $2) }
    case .sendAgain:
      return finish { transaction, queued, _ in
        var queued = queued
        // A read may have shown it since, or another sender may have posted it.
        if queued.change.post == post { (queued.change.state, queued.change.earlierPost) = (.unsent, post) }
        try transaction.save(queued)
      }
    case .wait(let seconds):
      attempt.correction = actionEdit { [isLagging = evidence.isLagging] transaction, change in
        let missedAt = change.post?.missedAt.flatMap { $0 <= transaction.now ? $0 : nil }
        if !isLagging { change.post?.missedAt = missedAt ?? transaction.now }
      }
      throw BreedError.waiting("The server may still be creating the record.", for: seconds)
    case .unconfirmed:
      attempt.correction = actionEdit { transaction, change in change.post?.failedAt = transaction.now }
      throw BreedError(
        .unconfirmed,
        "The record may have been created, but its list does not show that. Check the list before a retry.")
    }
  }

  /// Checks a record that has matched a create in its list. If the list lacks a field that was sent, the record is read
  /// at its own URL.
  private func confirms(_ match: RowID, _ create: RecordChange) async throws -> Bool {
    let found = try await store.read { transaction -> (RecordFields, segment: String, own: RecordFields?)? in
      let tables = transaction.tables
      guard let list = try tables.list(at: create.decidingList), let copy = try tables.copy(of: match, inList: list.id),
        let segment = try tables.identity(of: match)?.segment
      else { return nil }
      let record = try RecordFields(parsing: copy.json)
      // A waiting delete would destroy another device's record with the same values. A value that was not sent shows
      // that, unless the server fills in that field for every record.
      if try transaction.isDeleted(create.row),
        try CreateRules.addedKeys(in: record, to: create).contains(where: {
          try tables.hasGiven(key: $0, inList: list.id, asNull: true)
        })
      {
        return nil
      }
      return (record, segment, try tables.ownSample(for: create.decidingList))
    }
    guard let (record, segment, own) = found ?? nil else { return false }
    var whole: RecordFields?
    if !CreateRules.uncompared(of: create, in: record).isEmpty {
      do {
        whole = try await RecordEndpoint(address: create.list.record(segment), repository: repository).readOnce().fields
      } catch let error as BreedError where FindingRules.triesList(after: error, isInList: true, needsWhole: true) {}
    }
    return CreateRules.confirms(record, whole: whole, create, own: own)
  }

  /// Whether this create may have made a record that its list does not show: the server keeps failing on it, or the
  /// list without its filter has a record like it.
  private func mayBeHidden(_ create: RecordChange) async throws -> Bool {
    if attempt.action.progress.firstServerError != nil, create.doubtCount ?? 0 >= CreateRules.postLimit { return true }
    guard let whole = withoutFilter, let post = create.post else { return false }
    let read: ListRead.Progress?
    do {
      read = try await whole.readList(change.list.isOnDemand ? .firstPage : .whole)
    } catch let error as BreedError where error.isOfMissingFilter || error.reason == .timedOut {
      return !error.isOfMissingFilter
    }
    guard let rows = read?.rows else { return false }
    guard read?.pager.next == nil else { return true }
    return try await store.read { [address = whole.change.list] transaction in
      guard let list = try transaction.tables.list(at: address) else { return false }
      let highest = try transaction.tables.highestNumber(ofKind: list.kind, upTo: post.lastKnownRow)
      return try rows.contains { row in
        guard row > post.lastKnownRow, let identity = try transaction.tables.identity(of: row), !identity.isOwn,
          identity.segment.flatMap({ Int($0) }) ?? .max > highest,
          let copy = try transaction.tables.copy(of: row, inList: list.id)
        else { return false }
        return CreateRules.mayHaveLeftList(try RecordFields(parsing: copy.json), after: create)
      }
    } == true
  }

  /// A 400 or a 409 may mean that the server already has the record, as when another device has made it.
  func findDuplicate() async throws -> Finish? {
    guard let rows = try await readList(.firstPage)?.rows else { return nil }
    let match = try await store.read { [change] transaction -> RowID? in
      guard let list = try transaction.tables.list(at: change.decidingList) else { return nil }
      let own = try transaction.tables.ownSample(for: change.decidingList)
      return try rows.first { row in
        guard row > change.row, try transaction.tables.identity(of: row)?.isOwn == false,
          let copy = try transaction.tables.copy(of: row, inList: list.id)
        else { return false }
        return CreateRules.isDuplicate(try RecordFields(parsing: copy.json), of: change, own: own)
      }
    }
    return (match ?? nil).map { match in
      finish { try $0.finishCreate($1, as: match, isDuplicate: true, storesValues: $2) }
    }
  }
}
