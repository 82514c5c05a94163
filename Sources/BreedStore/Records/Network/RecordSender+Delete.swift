import WebGroundwork

/// Sends a delete. A delete that may have arrived is not repeated if a read shows that the record is gone or has
/// changed.
extension RecordSender {
  func delete() async throws -> Finish {
    let done = finish { try $0.finishDelete($1, storesValues: $2) }
    guard var stored = try await stored() else { return done }
    if try await hasUnsentMove(from: stored.serverID?.scalarText ?? stored.segment) {
      attempt.letsOthersPass = true
      throw Self.waiting("The delete waits for an earlier change to a record that refers to this one.", for: 60)
    }
    for _ in 0..<Self.tryLimit {
      var (etag, before, wasJustRead) = (String?.none, stored.copies.first ?? change.value, false)
      if change.mayHaveArrived || stored.kind.needsETag {
        switch try await findUndeleted(stored.segment) {
        case .absent where !stored.mayBeUnlisted: return done
        case .absent, .unknown, .refused: break
        case .found(let found):
          if case .deleted(let old) = change.state, !DeleteRules.isUnchanged(found.fields, since: old) {
            throw BreedError(
              .unconfirmed,
              "The delete may have arrived, and a record with its id has other values. Retry to delete that one.")
          }
          etag = stored.kind.needsETag ? found.etag : nil
          (before, wasJustRead) = (endpoint.hidingCredentials(in: found.fields), found.isAtOwnURL)
        }
      }
      do {
        _ = try await write(endpoint.delete(stored.segment, etag: etag), known: before, ids: stored.ids) {
          [before] _, change in change.state = .deleted(before: before)
        }
        return finish { [kind = stored.kind] in
          try $0.tables.saveMethods(of: kind)
          try $0.finishDelete($1, storesValues: $2)
        }
      } catch let error as BreedError where asksForETag(error, sent: etag, kind: stored.kind) {
        stored.kind.needsETag = true
      } catch let error as BreedError where error.isRefusal {
        guard let status = error.httpStatus, DeleteRules.unclearStatuses.contains(status) else { throw error }
        var isDone = DeleteRules.isDone(change, status: status, record: before, wasJustRead: wasJustRead)
        if isDone == nil {
          // A filtered list may lack a record that still exists, so only a whole list decides alone.
          let isWhole = change.list.segment == nil && ListFilter(query: change.list.query).isEmpty
          let finding = try await isWhole ? findInList() : findUndeleted(stored.segment)
          isDone = DeleteRules.isDone(change, status: status, body: error.body, after: finding)
        }
        guard isDone == true else { throw error }
        return done
      }
    }
    throw keepsChanging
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

  /// Whether an earlier update, which has failed or waits, moves its record away from this one.
  private func hasUnsentMove(from id: String) async throws -> Bool {
    try await store.read { [change, position = attempt.action.position] in
      try $0.updates(replacing: id, before: position).contains { DeleteRules.waits(change, for: $0, serverID: id) }
    } == true
  }
}
