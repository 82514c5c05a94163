import WebGroundwork

/// Makes one attempt at a change to a record. It gathers the evidence, and ``RecordRules`` decides what that means.
///
/// Its extensions have the steps of a create, an update and a delete.
struct RecordSender: Sendable {
  typealias Finish = AttemptOutcome.Finish

  /// What one sender remembers from one attempt to the next.
  struct Memory: Sendable {
    /// A read that an attempt has left unfinished.
    var read: (actionID: UUID, read: ListRead)?
    /// When each list was last asked for before a POST, by its key, even if that failed.
    var listRequests: [String: Date] = [:]
  }

  /// What the server says of a record now.
  enum Finding: Sendable {
    /// `etag` is nil unless it came from its own URL.
    case found(RecordFields, isAtOwnURL: Bool, etag: String?)
    case absent
    /// The server refuses to say.
    case unknown
  }

  let change: RecordChange
  let attempt: ActionAttempt
  let endpoint: RecordEndpoint
  let memory: Locked<Memory>

  var repository: BreedRepository { endpoint.repository }
  var store: RecordStore { repository.records }
  var now: Date { repository.clock.now }

  func send() async throws -> Finish {
    do {
      switch change.kind {
      case .create: return try await create()
      case .update: return try await update()
      case .delete: return try await delete()
      }
    } catch let error as BreedError {
      if error == LinkSecrets.unknown { attempt.letsOthersPass = true }
      // A change that keeps failing while the server works must not hold up the other records.
      if error.isServerError, attempt.action.progress.serverErrorCount >= 2 {
        attempt.letsOthersPass = await answersReads()
      }
      throw error
    }
  }

  /// Returns a step that runs in the transaction which ends the attempt. It gets the change as it is stored then, and
  /// whether the account is still signed in.
  func finish(_ step: @escaping @Sendable (RecordTransaction, QueuedChange, _ isSignedIn: Bool) throws -> Void)
    -> Finish
  {
    { [store, change] editor, action in
      // While this process was suspended, another sender may have finished the change, or merged a later one into it.
      let queued = try QueuedChange(action)
      guard queued.change.kind == change.kind, queued.change.idempotencyKey == change.idempotencyKey else { return }
      let transaction = RecordTransaction(editor, now: store.clock.now)
      let storesValues = try store.isSignedIn(editor) && transaction.holdsRecords
      guard let maker = action.withheldFor else { return try step(transaction, queued, storesValues) }
      // A sign-in during the attempt has left the change, and those that build on it, with the login before it.
      try editor.acting(as: maker) { try step(transaction, QueuedChange(editor.current(action) ?? action), false) }
    }
  }

  /// Returns a change of the stored action, for ``ActionAttempt``.
  func changing(_ edit: @escaping @Sendable (RecordTransaction, inout RecordChange) throws -> Void)
    -> ActionAttempt.Change
  {
    { [store] editor, action in
      var queued = try QueuedChange(action)
      try edit(RecordTransaction(editor, now: store.clock.now), &queued.change)
      action = try queued.encoded()
    }
  }

  /// Stores that the write may arrive, sends it and reads its reply. If it fails with no effect, the change gets back the
  /// state that it had.
  func write(
    _ request: Request, known: RecordFields, ids: [String]?,
    noting doubt: @escaping @Sendable (RecordTransaction, inout RecordChange) throws -> Void
  ) async throws -> WriteReply {
    attempt.correction = nil
    do {
      let reply = try await attempt.send(request, with: repository, noting: changing(doubt))
      // A PATCH of `notes/7` does not overlap `cats/3/notes`, which other models may show too.
      let list = repository.endpoint(at: (try? endpoint.url(change.list.link)) ?? request.url)
      if !list.overlaps(repository.endpoint(at: request.url)) { await repository.invalidateReplies(at: list) }
      return try endpoint.read(reply, to: request, known: known, ids: ids)
    } catch {
      guard !request.mayHaveTakenEffect(despite: error) else { throw await blamingUpload(request, for: error) }
      // A server that refuses an update has also refused an earlier attempt at it, unless it objects to the method or the tag.
      let refusal = (error as? BreedError).flatMap { $0.isRefusal ? $0.httpStatus : nil }
      let isSettled = change.kind == .update && refusal.map { ![405, 412, 428].contains($0) } == true
      attempt.correction = changing { [state = isSettled ? .unsent : change.state] _, change in change.state = state }
      if let error = error as? BreedError, error.reason == .badRedirect, error.httpStatus != nil {
        try await requireNoSignInPage()
      }
      throw error
    }
  }

  /// Reads the change's list, or continues a read that an earlier attempt began. Returns nil if the server refuses it.
  func readList(
    _ extent: ListRead.Extent, provesEnd: Bool = false,
    until isEnough: (@Sendable (ListRead.Progress) async throws -> Bool)? = nil
  ) async throws -> ListRead.Progress? {
    let earlier = memory.withLock { $0.read.take() }.flatMap { $0.actionID == attempt.action.id ? $0.read : nil }
    let read =
      await earlier?.isResumable == true ? earlier ?? ListRead(endpoint) : ListRead(endpoint, provesEnd: provesEnd)
    do {
      try await read.run(extent, retries: false, until: isEnough)
      return await read.progress
    } catch let error as BreedError where error.isRefusedRead {
      return nil
    } catch {
      if extent == .whole { memory.withLock { $0.read = (attempt.action.id, read) } }
      throw error
    }
  }

  /// Reads the record at its own URL. Returns nil if that gives none.
  func readAtOwnURL(_ segment: String, triesLeft: Int = 2) async throws -> (fields: RecordFields, etag: String?)? {
    let own = RecordEndpoint(address: change.list.record(segment), repository: repository)
    let (revision, start) = (try await store.list(at: own.address).revision, now)
    let page = try await own.page(at: own.url(own.address.link), retries: false, bypassesCaches: true)
    let stamp = ReadStamp(number: revision, date: start - page.age)
    // A server may answer any path with the same thing.
    guard let record = page.records.first,
      change.list.segment != nil || record.serverID?.scalarText == segment
        || (record.serverID == nil && change.value.keys.contains { record.fields.key(for: $0) != nil })
    else { return nil }
    let fields = try await store.storePage { [row = change.row] in
      try $0.requireNoRemoval(since: stamp)
      return try $0.learn(record, of: row, stamp: stamp)
    }
    if let fields { return (fields, page.etag) }
    guard triesLeft > 0 else { throw Self.waiting("The record changed each time while it was read.", for: 1) }
    return try await readAtOwnURL(segment, triesLeft: triesLeft - 1)
  }

  /// Reads the record at its own URL, or else in its list.
  /// - Parameters:
  ///   - segment: The end of its URL.
  ///   - needsWhole: Whether a list's summary will do only if the record has no URL of its own.
  /// - Returns: What the server says of it.
  func readRecord(_ segment: String, needsWhole: Bool = false) async throws -> Finding {
    var failure: BreedError?
    do {
      if let (fields, etag) = try await readAtOwnURL(segment) { return .found(fields, isAtOwnURL: true, etag: etag) }
    } catch let error as BreedError where error.isRefusedRead || error.isServerError {
      // A site may answer each path that it does not know with its own page.
      if needsWhole, error.httpStatus ?? 0 >= 500 { throw error }
      failure = error
    }
    let listed = change.list.segment == nil ? try await findInList() : nil
    if case .found? = listed, let listed { return listed }
    // The record may only have left a list with a filter.
    if let failure, failure.httpStatus ?? 0 >= 500 || (failure.isServerError && listed == nil) { throw failure }
    return listed ?? (failure?.reason == .notFound ? .absent : .unknown)
  }

  /// Returns nil if the server refuses the list.
  func findInList() async throws -> Finding? {
    let (row, list) = (change.row, change.list)
    // An update that is not in doubt looks no further than a page past the place where the record was.
    let place =
      change.kind == .delete || change.mayHaveArrived
      ? nil
      : try await store.read { transaction in
        try transaction.tables.list(at: list).flatMap {
          try transaction.tables.order(ofList: $0.id)?.firstIndex(of: row)
        }
      } ?? nil
    let read = try await readList(.whole) { read in
      read.rowSet.contains(row)
        || (read.pager.next != nil && place.map { read.rows.count > $0 + read.pageSize } == true)
    }
    guard let read else { return nil }
    guard read.rowSet.contains(row) else {
      guard read.hasEnded else { return .unknown }
      // A server may take the caller for a guest, who has an empty list.
      return read.segments.isEmpty && change.hadOthers ? .unknown : .absent
    }
    let copy = try await store.read { transaction in
      try transaction.tables.list(at: list).flatMap { try transaction.tables.copy(of: row, inList: $0.id) }
    }
    return try (copy ?? nil).map { .found(try RecordFields(parsing: $0.json), isAtOwnURL: false, etag: nil) }
  }

  /// The files that the change uploads, with their bytes.
  func loadFiles() async throws -> [MultipartBody.File] {
    try await offload { [store, change] _ in
      try change.uploads.sorted { $0.key < $1.key }.map { key, file in
        guard let bytes = try store.bytes(of: file) else {
          throw BreedError(.invalidRequest, "The file \"\(file.name.excerpt())\" is no longer stored.")
        }
        return MultipartBody.File(key: key, name: file.name, bytes: bytes)
      }
    }
  }

  /// Makes the files that were uploaded the cached photos of the server's links.
  func cachePhotos(_ files: [MultipartBody.File], of record: RecordFields?) async {
    for file in files {
      guard let text = record?.value(for: file.key)?.text, let link = repository.link(toFile: text) else { continue }
      await repository.photos.keep(file.bytes, asPhotoAt: link)
    }
  }

  static func waiting(_ message: String, for seconds: TimeInterval) -> BreedError {
    BreedError(
      code: .transport, reason: .unconfirmed, message: message, isRetryable: true, retryAfter: .seconds(seconds))
  }

  private func answersReads() async -> Bool { (try? await ListRead(endpoint).run(.firstPage, retries: false)) != nil }

  /// An upload that is cut off again while the server answers reads counts as a server error, so that it cannot hold up the
  /// queue for good. A proxy may end the connection for a file that is past its limit.
  private func blamingUpload(_ request: Request, for error: any Error) async -> any Error {
    guard let cause = error as? BreedError, [.connectionLost, .timedOut].contains(cause.reason),
      request.original?.value(forHTTPHeaderField: "Content-Type")?.hasPrefix("multipart/") == true,
      !attempt.action.progress.writes.isEmpty, await answersReads()
    else { return error }
    let message = "The upload is cut off each time, though the server answers. The file may be too large."
    return BreedError(code: .transport, reason: .serverError, message: message, isRetryable: true).caused(by: error)
  }

  /// A 301 or a 302 for a write may lead to the page for signing in. A read of the list then ends there too.
  private func requireNoSignInPage() async throws {
    do {
      try await ListRead(endpoint).run(.firstPage, retries: false)
    } catch let error as BreedError where !error.isUnrelatedToAction {
      guard error.isServerError, error.httpStatus ?? 0 < 300 else { return }
      throw BreedError.signInPage("The write was redirected, and its list is a web page.", httpStatus: error.httpStatus)
    }
  }
}

extension BreedError {
  /// Whether waiting would not make a read succeed.
  var isRefusedRead: Bool {
    isRefusal || ([.malformedFeed, .tooLarge, .badRedirect].contains(reason) && !isRetryable)
  }
}

extension BreedRepository {
  /// Creates a sender of the account's changes to records.
  package nonisolated func makeRecordSender() -> QueueSender {
    let memory = Locked(RecordSender.Memory())
    return QueueSender(records.queue, clock: clock, cache: cacheStore) { [self] action, attempt in
      let change = try QueuedChange(action).change
      guard change.kind == .delete || change.references.isEmpty else { throw BreedError.unknownReference }
      try await records.takeRecords()
      if !change.parents.isEmpty, !change.mayHaveArrived,
        try await records.read({ try $0.hasCurrentReferences(change) }) == false
      {
        throw BreedError(.invalidRequest, "It refers to a record that has since been deleted, or has got another id.")
      }
      let endpoint = RecordEndpoint(address: change.decidingList, repository: self)
      return try await RecordSender(change: change, attempt: attempt, endpoint: endpoint, memory: memory).send()
    } tidy: { [clock] editor, action in
      guard let row = action.key.flatMap(RowID.init(name:)) else { return }
      try RecordTransaction(editor, now: clock.now).mergeChanges(of: row)
    }
  }
}
