import WebGroundwork

/// Sends a delete. A delete that may have arrived is not repeated if a read shows that the record is gone or has
/// changed.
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
        // An earlier attempt may have deleted the record. The read that has just found it then came from a lagging
        // replica, and the 404 is right.
        if change.mayHaveArrived, wasJustThere, error.reason == .notFound { return done }
        // A filter in the record's own URL hides a record that another device has moved out of it, from reads too.
        let filter = ListFilter(query: change.list.record(stored.segment).query)
        if !change.mayHaveArrived, !change.list.conventions.isPostgREST, before.keys.contains(where: filter.selects) {
          throw error
        }
        // These statuses do not show whether the record is gone: some servers refuse a delete with a 404, and some
        // answer 400 for a missing record. So the list is read. A filtered list may lack a record that still exists, so
        // in that case the record's own URL is read first.
        let isInWholeList = change.list.segment == nil && ListFilter(query: change.list.query).isEmpty
        switch try await isInWholeList ? findInList() : readRecord(stored.segment) {
        case .absent?:
          if !change.mayHaveArrived, try await isListAboveEmpty() { throw error }
          return done
        case nil where error.reason == .notFound: return done
        // The reads do not show whether the record is gone, as when the list is empty like a guest's. But an earlier
        // attempt may have deleted the record, which explains the 404.
        case .unknown? where error.reason == .notFound && change.mayHaveArrived: return done
        default: throw error
        }
      }
    }
    throw keepsChanging
  }

  /// For a delete through one record's model: whether the list above it is empty, as a guest's has.
  private func isListAboveEmpty() async throws -> Bool {
    guard change.list.segment != nil else { return false }
    let list = inList.endpoint
    do {
      return try await list.page(at: list.url(list.address.link), retries: false, bypassesCaches: true).count == 0
    } catch let error as BreedError where error.isRefusedRead {
      return false
    }
  }
}
