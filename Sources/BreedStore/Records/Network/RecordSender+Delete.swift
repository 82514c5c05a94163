import WebGroundwork

/// A delete. One that may have arrived is repeated only if the record is there and unchanged.
extension RecordSender {
  func delete() async throws -> Finish {
    let done = finish { try $0.finishDelete($1, storesValues: $2) }
    guard var stored = try await stored() else { return done }
    for _ in 0..<Self.tryLimit {
      var (etag, before, wasJustThere) = (String?.none, stored.copies.first ?? change.value, false)
      if change.mayHaveArrived || stored.kind.needsETag {
        switch try await readRecord(stored.segment) {
        case .absent where !stored.mayBeUnlisted: return done
        case .absent, .unknown: break
        case .found(let fields, let isAtOwnURL, let tag):
          if case .deleted(let old) = change.state, !RecordRules.isUnchanged(fields, since: old) {
            throw BreedError(
              .unconfirmed,
              "The delete may have arrived, and a record with its id has other values. Retry to delete that one.")
          }
          (etag, before, wasJustThere) = (tag, endpoint.hidingCredentials(in: fields), isAtOwnURL)
        }
      }
      do {
        let request = try endpoint.delete(stored.segment, etag: stored.kind.needsETag ? etag : nil)
        _ = try await write(request, known: before, ids: stored.ids) {
          [before] _, change in
          change.state = .deleted(before: before)
        }
        return finish { [kind = stored.kind] in
          try $0.tables.saveMethods(of: kind)
          try $0.finishDelete($1, storesValues: $2)
        }
      } catch let error as BreedError
        where asksForETag(error, sent: stored.kind.needsETag ? etag : nil, kind: stored.kind)
      {
        stored.kind.needsETag = true
      } catch let error as BreedError where error.isRefusal && [400, 404, 410].contains(error.httpStatus) {
        // After an attempt that may have arrived, a record that was just there came from a replica that lags.
        if change.mayHaveArrived, wasJustThere, error.reason == .notFound { return done }
        // Some servers refuse a delete in this way, and some answer 400 for a record that they do not have.
        // A list with a filter may lack a record that is still there.
        let isInWholeList = change.list.segment == nil && ListFilter(query: change.list.query).isEmpty
        switch try await isInWholeList ? findInList() : readRecord(stored.segment) {
        case .absent?: return done
        case nil where error.reason == .notFound: return done
        // The list is empty, as a guest's would be. After an attempt that may have arrived, that is no reason to fail.
        case .unknown? where error.reason == .notFound && change.mayHaveArrived: return done
        default: throw error
        }
      }
    }
    throw keepsChanging
  }
}
