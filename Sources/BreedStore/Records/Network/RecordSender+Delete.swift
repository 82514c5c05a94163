import WebGroundwork

/// Sends a delete. A delete that may have arrived is not repeated if a read shows that the record is gone or has
/// changed.
extension RecordSender {
  func delete() async throws -> Finish {
    let done = finish { try $0.finishDelete($1, storesValues: $2) }
    guard var stored = try await stored() else { return done }
    for _ in 0..<Self.tryLimit {
      var (etag, before, wasJustRead) = (String?.none, stored.copies.first ?? change.value, false)
      if change.mayHaveArrived || stored.kind.needsETag {
        switch try await readRecord(stored.segment) {
        case .absent where !stored.mayBeUnlisted: return done
        case .absent, .unknown: break
        case .found(let fields, let isAtOwnURL, let tag):
          if case .deleted(let old) = change.state, !DeleteRules.isUnchanged(fields, since: old) {
            throw BreedError(
              .unconfirmed,
              "The delete may have arrived, and a record with its id has other values. Retry to delete that one.")
          }
          etag = stored.kind.needsETag ? tag : nil
          (before, wasJustRead) = (endpoint.hidingCredentials(in: fields), isAtOwnURL)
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
          isDone = DeleteRules.isDone(change, status: status, after: try await findUndeleted(stored.segment))
        }
        guard isDone == true else { throw error }
        return done
      }
    }
    throw keepsChanging
  }

  /// Looks for the record after its delete got an unclear status. Returns nil if the server refuses the list.
  private func findUndeleted(_ segment: String) async throws -> RecordFinding? {
    // A filtered list may lack a record that still exists, so only a whole list decides alone.
    if change.list.segment == nil, ListFilter(query: change.list.query).isEmpty { return try await findInList() }
    let finding = try await readRecord(segment)
    guard case .absent = finding, change.list.segment != nil, !change.mayHaveArrived else { return finding }
    do {
      // A server may take the caller for a guest, who gets a 404 for the record and an empty list above it.
      return try await inList.endpoint.readOnce().count == 0 ? .unknown : .absent
    } catch let error as BreedError where error.isRefusedRead {
      return .absent
    }
  }
}
