import WebGroundwork

/// Sends a create.
extension RecordSender {
  func create() async throws -> Finish {
    guard change.post == nil else { return try await decide() }
    let list = change.list
    // The person may have copied a record before it was sent.
    if !change.omitsID, let id = list.id(of: change.plainValue),
      try await store.read({ [change] in try $0.isTaken(id, by: change, onlyIfOwn: true) }) == true
    {
      return finish { transaction, queued, _ in
        var queued = queued
        queued.change.omitsID = true
        try transaction.save(queued)
      }
    }
    var (state, sample) = try await storedList()
    if try await readListIfOld(state) { (state, sample) = try await storedList() }
    // The record may have been made before any reply showed how the backend spells its keys.
    let fields = change.plainValue.spelled(as: list.conventions.keys == nil ? sample : [:])
      .quotingLongNumbers(asIn: sample).removing(list.conventions.readOnlyKeys)
    do {
      return try await post(RecordEndpoint.Body(fields: fields))
    } catch let refusal as BreedError where refusal.isRefusal && attempt.correction != nil {
      if !change.uploads.isEmpty, [400, 422].contains(refusal.httpStatus) {
        // The server may have refused the JSON because the file is required, so the fields and the files are sent
        // together.
        do {
          return try await postWithFiles(fields)
        } catch let second as BreedError where second.isRefusal && second.fieldErrors.isEmpty {
          if attempt.diagnosis == .stillRunning { return try await waitForEarlierPost(second) }
          throw second.httpStatus == 413 ? second : refusal
        }
      }
      // A 409 for a repeat may mean that the first request is still running. It then counts as a server error.
      if attempt.diagnosis == .stillRunning { return try await waitForEarlierPost(refusal) }
      // A create with a file is never matched to an existing record, since its upload would replace that record's file.
      guard CreateRules.reportsDuplicate(refusal), change.uploads.isEmpty, let finish = try? await findDuplicate()
      else { throw refusal }
      return finish
    }
  }

  /// Sends the fields and the files as one multipart POST. Django and PHP name the parts of a list differently, so if a
  /// list or an object is refused, the POST is repeated with PHP's names.
  private func postWithFiles(_ fields: RecordFields) async throws -> Finish {
    var body = RecordEndpoint.Body(fields: fields, files: try await loadFiles())
    do {
      return try await post(body)
    } catch let refusal as BreedError where refusal.isRefusal && attempt.correction != nil {
      let nested = fields.filter { $1.plainText == nil && $1 != .null }.keys
      guard change.list.conventions.wrapper == nil, nested.contains(where: { !refusal.messages(for: $0).isEmpty })
      else {
        throw refusal
      }
      body.isForPHP = true
      do {
        return try await post(body)
      } catch let second as BreedError where nested.contains(where: { !second.messages(for: $0).isEmpty }) {
        throw refusal
      }
    }
  }

  private func post(_ body: RecordEndpoint.Body) async throws -> Finish {
    let request = try endpoint.create(body, key: change.idempotencyKey)
    let known = body.fields.merging(body.files.map { ($0.key, JSON.text($0.name)) }) { $1 }
    let reply: WriteReply
    do {
      reply = try await write(request, known: known, ids: nil) { transaction, change in
        defer { change.post?.hasFiles = !body.files.isEmpty }
        change.value = change.value.spelled(as: body.fields)
        change.post = try transaction.post(in: change.decidingList)
      }
    } catch let failure as BreedError
      where attempt.correction != nil && failure.needsSignIn && change.earlierPost != nil
    {
      // The reads that lacked the record may have been a guest's, so the earlier POST is in doubt again.
      attempt.correction = actionEdit { _, change in change.post = change.earlierPost }
      throw failure
    } catch let failure as BreedError where attempt.correction == nil && failure.reason != .signedOut {
      let time = RecordTimes.settlingTime(after: failure)
      try await attempt.update(actionEdit { _, change in change.post?.settlingTime = time })
      do {
        return try await decide()
      } catch let error as BreedError
        where (failure.httpStatus != nil || failure.isServerError) && (error.isRetryable || error.isUnrelatedToAction)
      {
        // The POST's error is thrown in place of the read's, so that it counts towards the limit of server errors.
        var failure = failure
        failure.retryAfter = [failure.retryAfter, error.retryAfter].compactMap { $0 }.max()
        throw failure
      }
    }
    guard let id = reply.id else {
      try await attempt.update(
        actionEdit { _, change in
          change.post?.hasSucceeded = true
          change.post?.settlingTime = RecordTimes.shortSettlingTime
        })
      return try await decide()
    }
    var record = reply.record
    let mayDiffer = change.list.conventions.conflicts == .ask && body.fields.values.contains(where: \.mayBeRewritten)
    if record == nil, try await hasLaterChanges() || mayDiffer || change.firstValues != nil || !body.files.isEmpty {
      record = await readCreated(id)
    }
    await cachePhotos(body.files, of: record)
    let evidence = CreateResult.Evidence(
      id: id, record: record, hasSentFiles: !body.files.isEmpty, saysCreated: reply.saysCreated)
    return finish { try $0.finishCreate($1, by: evidence, storesValues: $2) }
  }

  /// Reads the list before a POST, unless it was read recently. After a lost reply, only the records that were stored
  /// before the POST tell a new record from the old ones. Returns whether the list was requested.
  private func readListIfOld(_ state: StoredList.State) async throws -> Bool {
    let key = endpoint.address.key
    let isKnown = now.isWithin(RecordTimes.knownTime, after: state.knownAt)
    let isEnough =
      now.isWithin(RecordTimes.freshTime, after: state.readAt)
      && (isKnown || change.list.isOnDemand || state.requestCount > ListRead.shortRequestCount)
    guard !isEnough, !now.isWithin(RecordTimes.freshTime, after: memory.withLock { $0.listRequests[key] }) else {
      return false
    }
    for _ in 0..<3 {
      do {
        _ = try await readList(.short)
        break
      } catch let error as BreedError where error.reason == .connectionLost {
        continue
      } catch let error as BreedError where !error.isUnrelatedToAction || error.reason == .timedOut {
        break
      } catch let error as BreedError where error.httpStatus != nil {
        // The server may accept the POST although it has rejected the read. This request is not remembered, so the next
        // attempt asks for the list again.
        return true
      }
    }
    memory.withLock { memory in
      memory.listRequests = memory.listRequests.filter { now.isWithin(RecordTimes.freshTime, after: $0.value) }
      memory.listRequests[key] = now
    }
    return true
  }

  /// What the reads of its list have found, and one of that list's records.
  private func storedList() async throws -> (StoredList.State, sample: RecordFields) {
    let found = try await store.read { [address = endpoint.address] transaction in
      try transaction.tables.list(at: address).map { ($0.state, try transaction.tables.sample(ofList: $0.id) ?? [:]) }
    }
    return (found ?? nil) ?? (StoredList.State(), [:])
  }

  /// Handles a 409 that may mean that an earlier POST is still running. The create stays in doubt, so the next attempt
  /// reads the list again. After three server errors, the 409 counts as a refusal.
  private func waitForEarlierPost(_ refusal: BreedError) async throws -> Finish {
    if let finish = try? await findDuplicate() { return finish }
    guard attempt.action.progress.serverErrorCount >= 3 else {
      attempt.correction = nil
      throw refusal
    }
    return finish { transaction, queued, _ in
      var queued = queued
      (queued.change.state, queued.action.error) = (.unsent, refusal)
      try transaction.save(queued)
    }
  }

  /// Reads a new record at its own URL, because later changes must be compared with the values as the server stored
  /// them. Returns nil if the read fails, or gives a record that does not resemble the one that was sent.
  private func readCreated(_ id: JSON) async -> RecordFields? {
    let own = RecordEndpoint(address: change.list.record(id.scalarText ?? ""), repository: repository)
    let record = try? await own.readOnce().fields
    guard let record, id.scalarText?.isSameID(as: change.list.id(of: record)?.scalarText) == true,
      change.plainValue.allSatisfy({ key, sent in
        record.value(for: key).map { $0.isEmpty || sent.resembles($0) } ?? true
      })
    else { return nil }
    return endpoint.hidingCredentials(in: record)
  }
}
