import WebGroundwork

/// Sends an update's request, finds out what the server has made of it, and stores that.
extension RecordSender {
  /// What the server has made of an update.
  struct UpdateResult: Sendable {
    /// The record afterwards, if the server has given it.
    var record: RecordFields?
    /// The edits that the server has ignored: their fields still have the old values.
    var unsaved: [FieldEdit] = []
    /// The edits whose fields another device has changed again since.
    var theirs: [FieldEdit] = []
    /// The values of the unsaved edits, by their names, if only a read that may lag has shown them.
    var lagging: RecordFields?
    /// The edits that put back what the request has erased.
    var repairs: [FieldEdit] = []
  }

  /// Sends an update once.
  func send(
    _ edits: [FieldEdit], as body: RecordEndpoint.Body, to stored: Stored, over before: RecordFields, etag: String?
  ) async throws -> UpdateResult {
    let updates = endpoint.updates(of: stored.kind)
    let request = try endpoint.update(stored.segment, body: body, as: updates, etag: etag)
    let known = (before.isEmpty ? change.value : before).applying(edits)
    let newID = change.list.id(of: known)?.scalarText
    let beforeUpload = body.files.isEmpty ? nil : ResendRules.values(before: change, in: before)
    let links =
      updates == .put ? ResendRules.links(omittedFrom: body.fields, with: edits, of: change, over: before) : [:]
    let reply: WriteReply
    do {
      reply = try await write(
        request, known: known, ids: stored.ids.isEmpty ? [] : stored.ids + [newID ?? stored.segment]
      ) {
        $1.state = .patched(settlesAt: $0.now + RecordTimes.longSettlingTime)
        ($1.beforeUpload, $1.mayRepeat) = (beforeUpload ?? $1.beforeUpload, nil)
        ($1.omittedLinks, $1.hasClearedLinks) = (links.isEmpty ? nil : links, nil)
      }
    } catch {
      let date = max(now + RecordTimes.settlingTime(after: error), settlesAt ?? .distantPast)
      attempt.correction = attempt.correction ?? actionEdit { _, change in change.state = .patched(settlesAt: date) }
      throw error
    }
    let old = before.merging(beforeUpload ?? [:]) { $1 }
    var result =
      if let record = reply.record {
        try await check(edits, to: stored, over: old, in: record, hasFiles: !body.files.isEmpty)
      } else {
        await check(edits, to: stored, over: old, hasFiles: !body.files.isEmpty)
      }
    let after = reply.record ?? result.record ?? [:]
    result.repairs = ResendRules.edits(restoring: beforeUpload ?? [:], in: after)
    guard !links.isEmpty else { return result }
    let read = try await restoreCleared(links, in: &result, reply: reply.record, to: stored, before: before)
    if let read, UpdateRules.unsaved(edits, in: read, before: old) != result.unsaved {
      throw BreedError.waiting("The server has accepted the change, and does not show it yet.", for: 1)
    }
    return result
  }

  /// Compares the edits with the record that a reply has given.
  private func check(
    _ edits: [FieldEdit], to stored: Stored, over old: RecordFields, in record: RecordFields, hasFiles: Bool
  ) async throws -> UpdateResult {
    let record = try await fillingOmitted(
      UpdateRules.keysExpected(in: record, after: edits, like: stored.copies.first), in: record)
    // Some servers answer with the record as it was before the write. A read may lag too, so an edit counts as saved if
    // either shows it.
    let doubtful = UpdateRules.unsaved(edits, in: record, before: old)
    // The old record may also pass for the new one, if the edits only change a text's case or add a key. A read that
    // lags must not replace the reply, so only the fields in which it shows an edit are taken from it.
    let mayBeOld =
      record.hasNoChange(since: old) && edits.contains { $0.value(in: record) ?? .null != $0.value }
    if doubtful.isEmpty, !hasFiles, mayBeOld, let read = try? await readAtOwnURL(stored.segment)?.fields {
      let shown = edits.filter { $0.value(in: read).map($0.value.isStored) == true }.map(\.key)
      return UpdateResult(record: record.merging(read.filter { shown.contains($0.key) }) { $1 })
    }
    guard !doubtful.isEmpty, case .found(let found) = try await readRecord(stored.segment),
      case let read = found.fields.merging(
        found.given?.filter { key, _ in doubtful.contains { $0.key == key } } ?? [:], uniquingKeysWith: { $1 }),
      case let unsaved = UpdateRules.unsaved(doubtful, in: record.merging(read) { $1 }, before: old),
      unsaved != doubtful
    else { return UpdateResult(record: record, unsaved: doubtful) }
    return result(of: hasFiles ? [] : edits, from: read, unsaved: unsaved)
  }

  /// Reads the record after a reply that lacks it. That shows whether the server has saved the edits, and in which
  /// form, with which the next edit must be compared.
  private func check(_ edits: [FieldEdit], to stored: Stored, over before: RecordFields, hasFiles: Bool) async
    -> UpdateResult
  {
    guard change.list.conventions.conflicts == .ask || hasFiles,
      let found = try? await readAtOwnURL(stored.segment), otherID(in: found) == nil
    else { return UpdateResult() }
    let expected = UpdateRules.keysExpected(in: found.fields, after: edits, like: stored.copies.first)
    let read = (try? await fillingOmitted(expected, in: found.fields)) ?? found.fields
    let unsaved = UpdateRules.unsaved(edits, in: read, before: before)
    if unsaved.isEmpty {
      return result(of: hasFiles ? [] : edits, from: read)
    }
    let old = Dictionary(unsaved.map { ($0.name, $0.value(in: read) ?? .null) }) { $1 }
    return UpdateResult(unsaved: unsaved, lagging: old)
  }

  private func result(of edits: [FieldEdit], from read: RecordFields, unsaved: [FieldEdit] = []) -> UpdateResult {
    UpdateResult(
      record: endpoint.hidingCredentials(in: read), unsaved: unsaved,
      theirs: edits.filter { $0.value(in: read).map($0.value.resembles) == false })
  }

  /// Returns the error with which an accepted update waits for a read that shows it. It holds back no other record.
  func waitingForRead(besides old: RecordFields, until date: Date) -> BreedError {
    attempt.correction = actionEdit { _, change in change.state = .accepted(old: old, lagsUntil: date) }
    attempt.letsOthersPass = true
    // Each wait is as long as all the earlier ones together.
    let left = date.timeIntervalSince(now)
    return .waiting(
      "The server has accepted the change, and does not show it yet.", for: min(left, max(RecentWrite.lag - left, 1)))
  }

  /// Ends an update that the server has accepted, unless `record` still has the `old` values and may lag.
  func finishAccepted(
    _ edits: [FieldEdit], to stored: Stored, in record: RecordFields, besides old: RecordFields, lagsUntil date: Date
  ) async throws -> Finish {
    let unsaved = edits.filter { old[$0.name] != nil && old[$0.name] == $0.value(in: record) ?? .null }
    if !unsaved.isEmpty, now.isWithin(RecentWrite.lag, after: date - RecentWrite.lag) {
      throw waitingForRead(besides: old, until: date)
    }
    let sentFiles = edits.contains { change.uploads[$0.key] != nil }
    if sentFiles, unsaved.isEmpty { await cachePhotos(try await loadFiles(), of: record) }
    // The write may be hours old, so a value that only resembles the person's may be another device's.
    let theirs = sentFiles ? [] : edits.filter { $0.value(in: record).map($0.value.isStored) == false }
    let result = UpdateResult(record: endpoint.hidingCredentials(in: record), unsaved: unsaved, theirs: theirs)
    return finishUpdate(of: edits, to: stored, with: result, sentFiles: sentFiles)
  }

  func finishUpdate(
    of edits: [FieldEdit], to stored: Stored, with result: UpdateResult, sentFiles: Bool = false
  )
    -> Finish
  {
    let resent = edits.compactMap { edit -> (old: FieldEdit, new: FieldEdit)? in
      guard !sentFiles, let record = result.record else { return nil }
      return ResendRules.edit(replacing: edit, of: change, in: record).map { (edit, $0) }
    }
    let unsaved = result.unsaved.filter { edit in !resent.contains { $0.old == edit } }
    let open = unsaved + resent.map(\.old)
    let saved = edits.filter { edit in !open.contains { edit.path.starts(with: $0.path) } }
    let error = unsaved.isEmpty ? nil : notSaved(unsaved + result.repairs)
    return finish { [settlesAt] transaction, queued, storesValues in
      var queued = queued
      (queued.change.omittedLinks, queued.change.hasClearedLinks) = (nil, nil)
      if sentFiles { queued.change.beforeUpload = nil }
      if sentFiles { queued.change.edits.forgetOriginals(of: unsaved) }
      queued.change.edits =
        queued.change.edits.map { edit in resent.first { $0.old == edit }?.new ?? edit } + result.repairs
      // If the server has ignored a field and files are still to be uploaded, the update fails only after the upload,
      // so that the files are not held back.
      let sendsFilesFirst = error != nil && !sentFiles && !queued.change.uploads.isEmpty
      (queued.action.error, queued.change.sendsFilesFirst) = sendsFilesFirst ? (nil, true) : (error, nil)
      try transaction.tables.saveMethods(of: stored.kind)
      let identity = try transaction.tables.identity(of: queued.change.row)
      // A read has changed the record meanwhile, and may be later than the reply. So only the edited fields are taken.
      let isOvertaken = identity?.changed ?? 0 > stored.changed
      let record = result.record?.filter { key, _ in
        !isOvertaken || (edits.map(\.key) + [change.list.idKey]).contains(where: key.isSpelling)
      }
      if let settlesAt, var identity {
        identity.settlesAt = settlesAt
        try transaction.tables.save(identity)
      }
      try transaction.finishUpdate(
        queued, saved: saved, reply: record, theirs: result.theirs, storesValues: storesValues)
    }
  }

  /// Until when an earlier attempt at this update can still take effect.
  var settlesAt: Date? { if case .patched(let date) = change.state { date } else { nil } }

  private func notSaved(_ edits: [FieldEdit]) -> BreedError {
    BreedError(.notSaved, "The server accepted the change, but did not save \(edits.quotedNames).")
  }
}
