import WebGroundwork

/// Sends a delete. A delete that may have arrived is not repeated if a read shows that the record is gone or has
/// changed.
extension RecordSender {
  func delete() async throws -> Finish {
    let done = finish { try $0.finishDelete($1, storesValues: $2) }
    guard var stored = try await stored() else { return done }
    // Other records may refer to it by its `id`, although its URL has a slug.
    let ids = ["id", "pk"].compactMap { stored.copies.first?.value(for: $0)?.scalarText }
    for id in Set(ids + [stored.segment]) { try await requireNoUnsentMove(from: id) }
    if mayHaveAnotherRecord(stored), (try? await readAtOwnURL(stored.segment)) != nil, try await self.stored() == nil {
      return done
    }
    for _ in 0..<Self.tryLimit {
      var (etag, before, wasJustRead) = (String?.none, stored.copies.first ?? change.value, false)
      var wasAbsent = false
      if change.mayHaveArrived || stored.kind.needsETag {
        switch try await findUndeleted(stored.segment) {
        // A login by cookie may have ended, and a guest's reads may lack the record. Only a write is sure to show that.
        case .absent where !stored.mayBeUnlisted && change.cookieNames == nil: return done
        case .absent: wasAbsent = !stored.mayBeUnlisted
        case .unknown, .refused: break
        case .found(let found):
          // The read may have shown that the record is gone, and that another has its id.
          if !change.mayHaveArrived, try await self.stored() == nil { return done }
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
      } catch let error as BreedError where wasAbsent && error.httpStatus == 500 {
        // Some servers fail on a delete of a record that is gone.
        return done
      } catch let error as BreedError where error.isRefusal {
        guard let status = error.httpStatus, DeleteRules.unclearStatuses.contains(status) else { throw error }
        var isDone = DeleteRules.isDone(change, status: status, record: before, wasJustRead: wasJustRead)
        if isDone == nil {
          // A filtered list may lack a record that still exists, so only a whole list decides alone, and only after a
          // 404.
          let filter = ListFilter(query: change.list.query)
          let isWhole = change.list.segment == nil && filter.isEmpty && filter.limit == nil && status != 400
          let finding = try await isWhole ? findInList() : findUndeleted(stored.segment)
          isDone = DeleteRules.isDone(change, status: status, isFromAPI: error.isFromAPI, after: finding)
        }
        guard isDone == true, Set(change.cookieNames ?? []).isSubset(of: repository.cookieNames) else { throw error }
        return done
      }
    }
    throw keepsChanging
  }

  /// Whether a read could show that the server has given the record's id to a new one. Only numbers are reused.
  private func mayHaveAnotherRecord(_ stored: Stored) -> Bool {
    !change.mayHaveArrived && !stored.kind.needsETag && change.list.conventions.conflicts == .ask
      && Int(stored.segment) != nil
      && !now.isWithin(RecordTimes.freshTime, after: stored.readAt)
      && stored.copies.first.flatMap(CopyRules.creation) != nil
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
  private func requireNoUnsentMove(from id: String) async throws {
    let isStuck = try await store.read { [position = attempt.action.position] transaction -> Bool? in
      let moves = try transaction.updates(replacing: id, before: position).filter {
        DeleteRules.mayMove($0.change, awayFrom: id)
      }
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
