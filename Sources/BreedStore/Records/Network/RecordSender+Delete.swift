import WebGroundwork

/// Sends a delete. A delete that may have arrived is not repeated if a read shows that the record is gone or has
/// changed.
extension RecordSender {
  func delete() async throws -> Finish {
    let done = finish { try $0.finishDelete($1, storesValues: $2) }
    guard var stored = try await stored() else { return done }
    // A PUT that arrives late could create the record again.
    if endpoint.updates(of: stored.kind).method == "PUT" {
      try requireSettled(by: stored.settlesAt)
    }
    try await requireNoUnsentMove(from: DeleteRules.ids(of: change, copy: stored.copies.first).union([stored.segment]))
    if mayHaveAnotherRecord(stored) || change.namedID != nil
      || FindingRules.mayReachOthers(at: stored.segment, in: change.list, record: stored.copies.first)
    {
      do {
        try await readAtOwnURL(stored.segment).map(requireSameRecord)
      } catch let error as BreedError where FindingRules.triesList(after: error, isInList: true, needsWhole: true) {}
      if try await self.stored() == nil { return done }
    }
    for _ in 0..<Self.tryLimit {
      let finding = change.mayHaveArrived || stored.kind.needsETag ? try await findUndeleted(stored.segment) : .unknown
      let found = finding.record
      try found.map(requireSameRecord)
      // The read may have shown that the record is gone, and that another has its id.
      if found != nil, !change.mayHaveArrived, try await self.stored() == nil { return done }
      let mayBeCut = try await change.mayHaveArrived ? store.list(at: change.list).state.mayBeCut : false
      let step = DeleteRules.step(for: change, after: finding, mayBeUnlisted: stored.mayBeUnlisted, mayBeCut: mayBeCut)
      guard step != .done else { return done }
      guard step != .unconfirmed else {
        throw BreedError(
          .unconfirmed,
          "The delete may have arrived, and a record with its id has other values. Retry to delete that one.")
      }
      let before = found.map { endpoint.hidingCredentials(in: $0.fields) } ?? stored.copies.first ?? change.value
      let etag = stored.kind.needsETag ? found?.etag : nil
      do {
        _ = try await write(endpoint.delete(stored.segment, etag: etag), known: before, ids: stored.ids) {
          $1.state = .deleted(before: before)
        }
        return finish { [kind = stored.kind] in
          try $0.tables.saveMethods(of: kind)
          try $0.finishDelete($1, storesValues: $2)
        }
      } catch let error as BreedError where asksForETag(error, sent: etag, kind: stored.kind) {
        stored.kind.needsETag = true
      } catch let error as BreedError where step == .sendThoughAbsent && error.httpStatus == 500 {
        return done
      } catch let refusal as BreedError where refusal.isRefusal {
        guard try await isGone(before, at: stored.segment, despite: refusal, wasJustRead: found?.isAtOwnURL == true),
          Set(change.cookieNames ?? []).isSubset(of: repository.cookieNames)
        else { throw refusal }
        return done
      }
    }
    throw keepsChanging
  }

  /// Whether a delete was refused only because its record is gone.
  private func isGone(_ record: RecordFields, at segment: String, despite refusal: BreedError, wasJustRead: Bool)
    async throws -> Bool
  {
    guard let status = refusal.httpStatus, DeleteRules.unclearStatuses.contains(status) else { return false }
    if let isDone = DeleteRules.isDone(change, status: status, record: record, wasJustRead: wasJustRead) {
      return isDone
    }
    func find() async throws -> RecordFinding {
      try await DeleteRules.isDecidedByList(change, status: status) ? findInList() : findUndeleted(segment)
    }
    let finding = try await find()
    guard DeleteRules.isDone(change, status: status, isFromAPI: refusal.isFromAPI, after: finding) else { return false }
    if try await isRenamed(record) { return false }
    // A proxy answers 404 for every path while its backend restarts, and the backend may have come back since the read.
    guard case .refused = finding else { return true }
    guard try await inList.endpoint.knowsAnyPath(), try await find().record == nil else {
      throw BreedError(
        code: .httpStatus, reason: .serverError,
        message: "The server has answered 404 for every path, so it may be down.",
        httpStatus: status, isRetryable: true)
    }
    return true
  }

  /// Whether the lists have the record under another id, as when a server makes a new slug from an edited title.
  private func isRenamed(_ record: RecordFields) async throws -> Bool {
    guard change.list.idKey != "id",
      let key = ["id", "pk"].first(where: { record[$0] != nil }) ?? CopyRules.creationKey(of: record)
    else { return false }
    let lasting = record.filter { $0.key == key }
    return try await store.read { [change] transaction in
      guard let kind = try transaction.tables.kind(at: change.list.kind) else { return false }
      return try transaction.tables.hasRecord(ofKind: kind.id, after: change.row, withAnyOf: lasting)
    } == true
  }

  /// Whether a read could show that the server has given the record's id to a new one.
  private func mayHaveAnotherRecord(_ stored: Stored) -> Bool {
    !change.mayHaveArrived && !stored.kind.needsETag && change.list.conventions.conflicts == .ask
      && !JSON.text(stored.segment).isRandomID
      && !now.isWithin(RecordTimes.freshTime, after: stored.readAt)
      && change.hasCreationTime(orIn: stored.copies.first)
  }

  /// Reads the record. For a change through one record's model, a 404 counts only if the list above it agrees.
  private func findUndeleted(_ segment: String) async throws -> RecordFinding {
    let finding = try await readRecord(segment)
    guard case .absent = finding, change.list.segment != nil else { return finding }
    do {
      // A server may take the caller for a guest, who gets a 404 for the record and an empty list above it.
      return try await inList.endpoint.readOnce().count == 0 && !change.mayHaveArrived ? .unknown : .absent
    } catch let error as BreedError where error.isRefusedRead {
      return error.reason == .notFound ? .refused : .absent
    }
  }

  /// Throws if an earlier update, which has failed or waits, may move its record away from this one. A deleted row is
  /// hidden while it waits, so the delete fails if only the person can end that wait.
  private func requireNoUnsentMove(from ids: Set<String>) async throws {
    let isStuck = try await store.read { [position = attempt.action.position] transaction -> Bool? in
      let moves = try transaction.moves(awayFrom: ids, at: 0...position)
      return moves.isEmpty ? nil : try moves.contains { try transaction.waitsForPerson($0.change.row) }
    }
    guard let isStuck = isStuck ?? nil else { return }
    let message = "An earlier change may move another record away from this one, and has not been sent."
    guard isStuck else {
      attempt.letsOthersPass = true
      throw BreedError.waiting(message, for: 60)
    }
    throw BreedError(.invalidRequest, message + " Correct or discard that change, and then retry.")
  }
}
