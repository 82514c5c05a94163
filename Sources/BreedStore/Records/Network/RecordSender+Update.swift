import WebGroundwork

/// Decides what an update has to send, by comparing its edits with the server's record.
extension RecordSender {
  /// The server's record, with which an update is compared and over which it is laid.
  private struct Basis {
    var record: RecordFields?
    var etag: String?
    /// The fields that came with the `etag`, before any were taken for lag.
    var tagged: RecordFields = [:]
    /// False if the record may be an old copy.
    var isCurrent: Bool = true
    /// Whether the reads have lacked the record.
    var isAbsent: Bool = false
  }

  func update() async throws -> Finish {
    guard var stored = try await stored() else { throw deletedOnServer }
    if !change.mayHaveArrived { try requireSettled(by: stored.settlesAt) }
    // A PUT that arrives late could clear the links again after they have been put back.
    if change.omittedLinks != nil, change.hasClearedLinks != true { try requireSettled(by: settlesAt) }
    // Files follow the other fields, since a form cannot express all that JSON can.
    let files = change.edits.filter { change.uploads[$0.key] != nil }
    let sendsFiles = !files.isEmpty && (files == change.edits || change.sendsFilesFirst == true)
    let edits = sendsFiles ? files : change.edits.filter { !files.contains($0) }
    if case .accepted(let old, let date) = change.state {
      let record = try await readBasis(of: edits, to: &stored, usesPut: false).record ?? [:]
      return try await finishAccepted(edits, to: stored, in: record, besides: old, lagsUntil: date)
    }
    var needsRead =
      change.namedID != nil || change.omittedLinks != nil
      || needsRead(of: stored, beforeUploading: sendsFiles ? files : [])
    // A create that is in doubt may have got this record's id.
    if !needsRead { needsRead = try await hasCreateInDoubt() }
    for _ in 0..<Self.tryLimit {
      let updates = endpoint.updates(of: stored.kind)
      let usesPut = updates == .put
      let basis =
        needsRead || usesPut || stored.kind.needsETag
        ? try await readBasis(of: edits, to: &stored, usesPut: usesPut) : Basis(record: stored.copies.first)
      let (server, isCurrent) = (basis.record, basis.isCurrent)
      if change.mayRepeat != true { try requireRepeatable(edits, over: server ?? [:], to: stored) }
      var needed = edits
      if let server, !sendsFiles {
        switch UpdateRules.verdict(
          on: change, against: server, isCurrent: isCurrent, omittedKeys: stored.omittedKeys)
        {
        case .conflict(let edits): throw conflict(in: edits, with: server)
        case .send(let rest): needed = rest
        }
      }
      guard !needed.isEmpty else {
        return finishUpdate(of: edits, to: stored, with: UpdateResult(record: server.map(endpoint.hidingCredentials)))
      }
      // A later edit may correct an update that keeps failing. It is merged only if a read shows that none has arrived.
      let isMissing = isCurrent && needsRead && needed == edits && UpdateRules.lacksEach(of: edits, server ?? [:])
      let keepsFailing = attempt.action.progress.serverErrorCount > 0 || change.doubtCount ?? 0 > 1
      if let settlesAt, settlesAt <= now, sendsFiles || (isMissing && keepsFailing), try await hasLaterChanges() {
        return markUnsent(settledAt: settlesAt, files: sendsFiles ? files : [], record: server ?? [:])
      }
      // The server refuses the ETag of a read that lags, so an old value in it is another device's.
      let whole = server?.writingThrough(basis.tagged)
      var body = RecordEndpoint.Body(fields: endpoint.fields(for: needed, of: change, over: whole, usesPut: usesPut))
      if sendsFiles { body.files = try await loadFiles() }
      do {
        let before = server ?? [:]
        let result = try await upload(body, to: stored, over: before) { [stored, needed] body in
          try await send(needed, as: body, to: stored, over: before, etag: basis.etag)
        }
        // Some servers answer with a success when an update has matched no record.
        if basis.isAbsent, result.record == nil { throw endingDoubt(with: deletedOnServer) }
        if let old = result.lagging { throw waitingForRead(besides: old, until: now + RecentWrite.lag) }
        if result.unsaved.isEmpty { await cachePhotos(body.files, of: result.record) }
        return finishUpdate(of: edits, to: stored, with: result, sentFiles: sendsFiles)
      } catch let error as BreedError where error.httpStatus == 405 && updates.method == "PATCH" {
        stored.kind.needsPut = true
      } catch let error as BreedError where asksForETag(error, sent: basis.etag, kind: stored.kind) {
        (stored.kind.needsETag, needsRead) = (true, true)
      }
    }
    throw keepsChanging
  }

  // MARK: The steps of an update

  /// Makes the update wait until `date`, unless that is so far ahead that the clock must have been set back.
  func requireSettled(by date: Date?) throws {
    guard let wait = date?.timeIntervalSince(now), wait > 0, wait <= RecordTimes.longSettlingTime else { return }
    throw BreedError.waiting("The server may still be working on an earlier write to the record.", for: wait)
  }

  /// Reads the record before these edits are sent. If an earlier PUT of them has cleared links, those are put back
  /// first, since the update may yet fail and be discarded.
  private func readBasis(of edits: [FieldEdit], to stored: inout Stored, usesPut: Bool) async throws -> Basis {
    let basis = try await read(before: edits, to: &stored, usesPut: usesPut || change.omittedLinks != nil)
    guard let links = change.omittedLinks, let record = basis.record,
      case let lost = ResendRules.edits(restoringLinks: links, in: record), !lost.isEmpty
    else { return basis }
    guard change.hasClearedLinks == true || change.mayRepeat == true else {
      throw BreedError(
        .unconfirmed,
        "The change may have arrived and erased \(lost.quotedNames), or another device has removed that. A retry puts it back."
      )
    }
    try await restore(links, to: stored, over: record, etag: basis.etag)
    return try await read(before: edits, to: &stored, usesPut: true)
  }

  /// Reads the record, and brings `stored` up to date with what that has shown.
  private func read(before edits: [FieldEdit], to stored: inout Stored, usesPut: Bool) async throws -> Basis {
    var basis = Basis(record: stored.copies.first, isCurrent: false)
    let replacesObjects = edits.contains { $0.path.count > 1 || $0.value.list != nil }
    var finding = try await readRecord(stored.segment, needsWhole: usesPut || stored.kind.needsETag || replacesObjects)
    if finding.record == nil, let renamed = try await readRenamed(from: stored.segment) { finding = .found(renamed) }
    switch finding {
    case .found(let found) where found.age > RecordTimes.freshTime:
      let message = "A cache keeps answering with an old copy of the record, which would hide another device's edit."
      throw BreedError(code: .transport, reason: .serverError, message: message, isRetryable: true)
    case .found(let found):
      try requireSameRecord(found)
      basis.record = found.isAtOwnURL ? try await completing(found.fields, for: edits, to: &stored) : found.fields
      (basis.etag, basis.isCurrent) = (stored.kind.needsETag ? found.etag : nil, found.age == 0)
      if basis.etag != nil { basis.tagged = found.given?.filter { key, _ in !edits.contains { $0.key == key } } ?? [:] }
    // A PATCH is sent even though the reads lack the record. But a PUT could create it again. And if a create is in
    // doubt, the server may have reused this id for that new record, which the update must not reach.
    case .absent where !stored.mayBeUnlisted:
      guard !usesPut, endpoint.updates(of: stored.kind).method == "PATCH", try await !hasCreateInDoubt() else {
        throw deletedOnServer
      }
      basis.isAbsent = true
    case .absent, .unknown, .refused: break
    }
    // The read may have shown that the record's id now belongs to another record.
    guard let current = try await self.stored() else { throw deletedOnServer }
    stored.changed = current.changed
    stored.omittedKeys.formUnion(current.omittedKeys)
    return basis
  }

  /// The record at the id that this update gives it, if the update may have arrived and that record has its values.
  private func readRenamed(from segment: String) async throws -> FoundRecord? {
    guard change.mayHaveArrived, change.edits.contains(where: { $0.key.isSpelling(of: change.list.idKey) }),
      let new = change.list.id(of: change.value)?.scalarText, !new.isSameID(as: segment)
    else { return nil }
    do {
      let values = change.value.filter { $1.text.flatMap(JSON.date) == nil && change.fileKeys.contains($0) == false }
      return try await readAtOwnURL(new).flatMap { values.keysStored(in: $0.fields) == nil ? nil : $0 }
    } catch let error as BreedError where error.isRefusedRead {
      return nil
    }
  }

  /// Returns the record with the fields to send in the form in which the person saw them. Its own URL may lack a
  /// relation, or give ids where the list gives objects. Those fields are read with the list's `include` or the like,
  /// or else in the list itself.
  private func completing(_ own: RecordFields, for edits: [FieldEdit], to stored: inout Stored) async throws
    -> RecordFields
  {
    let before = change.valueBefore
    func differing(_ keys: [String], in record: RecordFields) -> [String] {
      keys.filter { key in record.value(at: [key]).map { !JSON.haveSameKinds([$0], [before[key] ?? .null]) } ?? true }
    }
    let unedited =
      change.list.conventions.updates == .allFields
      ? before.keys.filter { key in !edits.contains { $0.key == key } } : []
    var record = own
    func take(_ keys: [String], from other: RecordFields?) {
      record = record.takingForms(like: before, from: other?.filter { keys.contains($0.key) } ?? [:])
    }
    if case let keys = differing(edits.map(\.key) + unedited, in: record), !keys.isEmpty,
      let address = change.list.shapedRecord(stored.segment)
    {
      take(keys, from: try await read(at: address)?.fields)
    }
    let keys = differing(edits.filter { $0.base != nil }.map(\.key) + unedited, in: record)
    // If the record has a value where the person saw none, only the list shows whether it is new or the list leaves it
    // out.
    let hasUnseen = UpdateRules.hasUnseenValue(record, for: change, omittedKeys: stored.omittedKeys)
    guard !keys.isEmpty || hasUnseen else { return record }
    // The model of one record may have opened with a list's copy.
    switch try await inList.findInList() {
    case .found(let listed):
      take(keys, from: listed.fields)
      // Some servers leave out a `false` or a 0 too, so such a field may not have changed.
      let filled = keys.filter { before[$0]?.plainText != "0" }
      record = try await fillingOmitted(filled, in: record)
      // The server gave such a field for this record before, so it leaves it out because someone has cleared it.
      for key in filled where !stored.isOwn && stored.copies.first?[key] != nil && record.value(for: key) == nil {
        if edits.contains(where: { $0.key == key }) { record[key] = .null }
      }
    // The record has left the list, so someone has changed it. A needless conflict does less harm than a missed one.
    case .absent, .unknown: stored.omittedKeys.formUnion(hasUnseen ? edits.compactMap(\.path.last) : [])
    case .refused: break
    }
    return record
  }

  /// Whether the record must be read before the update's fields are sent, or else these files of it.
  private func needsRead(of stored: Stored, beforeUploading files: [FieldEdit]) -> Bool {
    if FindingRules.mayReachOthers(at: stored.segment, in: change.list, record: stored.copies.first) { return true }
    // Only a link that has changed shows that a file was saved, so the earlier link has to be current.
    if files.contains(where: { !stored.mayBeUnlisted || stored.copies.first?[$0.key] == nil }) { return true }
    return UpdateRules.needsRead(
      before: change, copies: stored.copies, isRecent: now.isWithin(RecordTimes.freshTime, after: stored.readAt),
      omittedKeys: stored.omittedKeys)
  }

  /// Throws if the server may apply one of these edits twice. An update that may have arrived stays in doubt, so that no
  /// later edit is merged into it and sends it again.
  private func requireRepeatable(_ edits: [FieldEdit], over record: RecordFields, to stored: Stored) throws {
    if let edit = edits.first(where: { NestedAttributes.changesSentObject($0, of: record) }) {
      throw BreedError(
        .unconfirmed,
        "An object in \([edit].quotedNames) was changed or removed after it had been sent. It has no id, so the server keeps it, and a retry adds the changed one."
      )
    }
    guard change.mayHaveArrived else { return }
    let omitted = change.isOfOneList ? stored.omittedKeys : []
    let doubtful = UpdateRules.unrepeatable(edits, in: record, omittedKeys: omitted)
    guard !doubtful.isEmpty else { return }
    try requireSettled(by: settlesAt)
    throw BreedError(
      .unconfirmed,
      "The change to \(doubtful.quotedNames) may have arrived, but the record does not show that. Check it before a retry."
    )
  }

  /// Marks an update as unsent once its earlier attempt can no longer take effect, so that later edits may be merged
  /// into it. Nothing shows whether `files` have arrived, so a later edit that removes one of them is still sent.
  private func markUnsent(settledAt date: Date, files: [FieldEdit], record: RecordFields) -> Finish {
    let repairs =
      files.isEmpty ? [] : ResendRules.edits(restoring: ResendRules.values(before: change, in: record), in: record)
    return finish { transaction, queued, _ in
      var queued = queued
      guard queued.change.state == .patched(settlesAt: date) else { return }
      (queued.change.state, queued.change.beforeUpload) = (
        .unsent, queued.change.beforeUpload?.filter { $1.object == nil && $1.list == nil }
      )
      queued.change.edits += repairs
      queued.change.edits.forgetOriginals(of: files)
      try transaction.save(queued)
    }
  }

  private func hasCreateInDoubt() async throws -> Bool {
    try await store.read { [kind = change.list.kind] in
      try $0.createsInDoubt().contains { $0.change.list.kind == kind }
    } == true
  }

  private var deletedOnServer: BreedError {
    BreedError(code: .httpStatus, reason: .notFound, message: "The record has been deleted on the server.")
  }

  /// Returns the error, and makes a retry send the update as if for the first time.
  private func endingDoubt(with error: BreedError) -> BreedError {
    attempt.correction = actionEdit { _, change in (change.state, change.doubtCount) = (.unsent, nil) }
    return error
  }

  private func conflict(in edits: [FieldEdit], with server: RecordFields) -> BreedError {
    let server = endpoint.hidingCredentials(in: server)
    attempt.correction = actionEdit { _, change in
      (change.state, change.omittedLinks) = (.conflict(server: server), nil)
    }
    return BreedError(.conflict, "The server has got another value for \(edits.quotedNames) since this edit was made.")
  }
}
