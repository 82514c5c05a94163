import WebGroundwork

/// Makes one attempt at a change to a record. It gathers the evidence, and ``CreateRules``, ``UpdateRules`` and
/// ``DeleteRules`` decide what that means.
///
/// Its extensions have the steps of a create, an update and a delete, and the reads and uploads that those share.
struct RecordSender: Sendable {
  typealias Finish = AttemptOutcome.Finish

  /// What one sender remembers from one attempt to the next.
  struct Memory: Sendable {
    /// A read that an attempt has left unfinished.
    var read: (actionID: UUID, read: ListRead)?
    /// When each list was last asked for before a POST, by its key, even if that failed.
    var listRequests: [String: Date] = [:]
  }

  /// The most requests that one attempt makes for a write, when refusals such as a 405, 412 or 428 show how to correct
  /// it.
  static let tryLimit: Int = 5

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
    } catch var error as BreedError {
      if !attempt.hasWritten {
        let message = "The server does not answer for this record or its list, though it answers other reads."
        error = await blamingServer(for: error, saying: message) as? BreedError ?? error
      }
      if error == LinkSecrets.unknown { attempt.letsOthersPass = true }
      // A refusal that is taken for the end of a login may concern only this record. Some servers answer a write to
      // another person's record with a 401, or redirect it to their home page.
      if error.needsSignIn, error.httpStatus == 403 || (error.httpStatus != nil && change.kind != .create) {
        attempt.letsOthersPass = await answersReads()
      }
      // A change that keeps failing while the server works must not hold up the other records.
      if error.isServerError, attempt.action.progress.serverErrorCount >= 2 {
        // An error with no status is blamed on the server only after a read has been answered.
        let isOfThisChange = error.httpStatus == nil ? true : await answersReads()
        attempt.letsOthersPass = isOfThisChange ? true : await nextOfOtherKind()?.answersReads() == true
      }
      throw error
    }
  }

  /// Returns a step for the transaction that ends the attempt. The step gets the change as it is stored then, and
  /// whether the server's values may be stored. They may not after a sign-out, or if the stored records are another
  /// login's.
  func finish(_ step: @escaping @Sendable (RecordTransaction, QueuedChange, _ storesValues: Bool) throws -> Void)
    -> Finish
  {
    { [store, change] editor, action in
      // While this process was suspended, another sender may have finished the change, or merged a later one into it.
      let queued = try QueuedChange(action)
      guard queued.change.kind == change.kind, queued.change.idempotencyKey == change.idempotencyKey else { return }
      let transaction = RecordTransaction(editor, now: store.clock.now)
      let storesValues = try store.isSignedIn(editor) && transaction.holdsRecords
      guard let maker = action.withheldFor else { return try step(transaction, queued, storesValues) }
      // Someone has signed in during the attempt. The change and those that build on it still belong to the earlier
      // login, so the step runs as that login.
      try editor.acting(as: maker) { try step(transaction, QueuedChange(editor.current(action) ?? action), false) }
    }
  }

  /// Wraps an edit of the ``RecordChange`` as an edit of its stored action, which is what ``ActionAttempt`` takes.
  func actionEdit(_ edit: @escaping @Sendable (RecordTransaction, inout RecordChange) throws -> Void)
    -> ActionAttempt.Change
  {
    { [store, change, body = attempt.action.body] editor, action in
      var queued = try action.body == body ? QueuedChange(change, storedAs: action) : QueuedChange(action)
      try edit(RecordTransaction(editor, now: store.clock.now), &queued.change)
      action = try queued.encoded()
    }
  }

  /// Records that the write may arrive, sends it, and interprets its reply. If the write fails with no effect, the
  /// change returns to its earlier state, unless this attempt has sent another write that had an effect.
  func write(
    _ request: Request, known: RecordFields, ids: [String]?,
    noting doubt: @escaping @Sendable (RecordTransaction, inout RecordChange) throws -> Void
  ) async throws -> WriteReply {
    attempt.correction = nil
    let followsWrite = attempt.hasWritten
    do {
      let note = actionEdit { [count = change.doubtCount ?? 0] transaction, change in
        change.doubtCount = count + 1
        try doubt(transaction, &change)
      }
      let reply = try await attempt.send(request, with: repository, noting: note)
      await invalidateList(after: request)
      return try endpoint.read(reply, to: request, known: known, ids: ids)
    } catch {
      guard !request.mayHaveTakenEffect(despite: error) else {
        await invalidateList(after: request)
        throw await serverErrorIfNeverAnswered(request, for: error)
      }
      // A server that refuses an update would have refused an earlier attempt too, so that attempt is no longer in
      // doubt. This does not hold for a refusal of the method or of the `If-Match` header. Nor does it if that attempt has
      // caused the refusal, but sending every undo instead would erase what the app's own copy of a value lacks.
      let refusal = (error as? BreedError).flatMap { $0.isRefusal ? $0.httpStatus : nil }
      let isSettled = change.kind == .update && refusal.map { ![405, 412, 428].contains($0) } == true
      attempt.correction = actionEdit { [before = change] transaction, change in
        guard !followsWrite || change.kind != .update else {
          change.state = .patched(settlesAt: transaction.now)
          return
        }
        (change.state, change.doubtCount) = isSettled ? (.unsent, nil) : (before.state, before.doubtCount)
        (change.beforeUpload, change.omittedLinks) = (before.beforeUpload, before.omittedLinks)
      }
      if let error = error as? BreedError, error.reason == .badRedirect, error.httpStatus != nil {
        do {
          try await requireNoSignInPage()
        } catch let failure as BreedError where !failure.needsSignIn {
          // The change will be attempted again, and Rails also redirects after it has saved a record.
          attempt.correction = nil
          throw failure
        }
      }
      throw error
    }
  }

  private func invalidateList(after write: Request) async {
    // A PATCH of `notes/7` does not overlap `cats/3/notes`, which other models may show too.
    let list = (try? endpoint.url(change.list.link)) ?? write.url
    if !repository.endpoint(at: list).overlaps(repository.endpoint(at: write.url)) {
      await repository.invalidateReplies(at: list)
    }
    // The reply and the reads for this change leave another translation in the stored lists.
    if change.list.language ?? repository.options.language != repository.options.language {
      await store.invalidate(list)
    }
  }

  /// A 428 asks for an `If-Match`, and a 412 says that the one that was sent is old.
  func asksForETag(_ error: BreedError, sent etag: String?, kind: RecordTables.Kind) -> Bool {
    (error.httpStatus == 428 && !kind.needsETag) || (error.httpStatus == 412 && etag != nil)
  }

  var keepsChanging: BreedError {
    BreedError(
      code: .httpStatus, reason: .serverError, message: "The record changed each time between its read and the write.",
      httpStatus: 412, isRetryable: true)
  }

  /// Whether the server answers for the list. For one record that is the path above it, which need not be a list.
  private func answersReads() async -> Bool {
    guard change.list.segment != nil else {
      return (try? await ListRead(endpoint).run(.firstPage, retries: false)) != nil
    }
    do {
      _ = try await inList.endpoint.readOnce()
      return true
    } catch {
      guard let error = error as? BreedError else { return false }
      return error.isRefusedRead || error.httpStatus ?? 500 < 300
    }
  }

  /// A sender for the first later change to another kind of record. Its list shows whether only this change's endpoint
  /// is broken. The base URL would not, since it often answers while the database is down.
  private func nextOfOtherKind() async -> RecordSender? {
    let next = try? await store.read { [kind = change.list.kind, position = attempt.action.position] in
      try $0.firstWaitingChange(after: position) { $0.list.kind != kind && $0.list.rowIDs.isEmpty }
    }
    return (next ?? nil).map { reading($0.list) }
  }

  /// Returns a server error in place of `error` if the write repeatedly gets no answer while the server answers reads.
  /// Otherwise the write would hold up the queue forever, as when the server hangs or crashes on it, or a proxy cuts
  /// off a file that is too large.
  private func serverErrorIfNeverAnswered(_ request: Request, for error: any Error) async -> any Error {
    let isUpload = request.original?.value(forHTTPHeaderField: "Content-Type")?.hasPrefix("multipart/") == true
    guard change.doubtCount ?? 0 >= (isUpload ? 1 : 2) else { return error }
    let message =
      isUpload
      ? "The upload is cut off each time, though the server answers. The file may be too large."
      : "The server never answers this change, though it answers reads."
    return await blamingServer(for: error, saying: message)
  }

  /// Returns a server error in place of a lost connection or a time-out, if the server answers at its base URL or for
  /// the list.
  private func blamingServer(for error: any Error, saying message: String) async -> any Error {
    guard let cause = error as? BreedError, [.connectionLost, .timedOut].contains(cause.reason) else { return error }
    if await !repository.answersAtBase(), await !answersReads() { return error }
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
  /// False if the refusal is a text or a web page, as from a proxy, or from a framework that has no such route.
  var isFromAPI: Bool { body.map { (try? JSON(parsing: $0)) != nil } ?? true }

  /// Whether a server may have given this answer to a list only because its filter was left out.
  var isOfMissingFilter: Bool { httpStatus.map { needsSignIn || $0 == 500 || ($0 < 300 && isServerError) } == true }

  /// Whether a request was redirected to a web page.
  var isSignInPage: Bool { needsSignIn && httpStatus ?? 400 < 300 }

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
      try await records.claimRecordsForLogin()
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
