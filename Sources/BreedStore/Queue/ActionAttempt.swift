import WebGroundwork

/// One attempt at a queue's action. The repository's reads and writes inside it go through here, so that a write which
/// may have arrived is not sent again blindly.
final class ActionAttempt: Sendable {
  /// Changes the stored action inside a transaction.
  typealias Change = @Sendable (ActionQueue.Editor, inout QueuedAction) throws -> Void

  private struct State {
    /// This attempt's writes that may have had their effect.
    var writes: [NotedWrite] = []
    /// Those of an outbox's writes that had no clear outcome, and when each failed.
    var unsettled: [(write: UnsettledWrite, date: Date)] = []
    /// What it has read from the network.
    var reads: [Endpoint] = []
    /// When the oldest of those replies was made, at the earliest.
    var readAt: Date?
    var correction: Change?
    var letsOthersPass: Bool?
    var diagnosis: Diagnosis?
    var isOver: Bool = false
  }

  /// Why the attempt's failure is not what its status suggests.
  enum Diagnosis: Sendable, Equatable {
    /// A 409 for a repeat with the same key: the first request is still running.
    case stillRunning
    /// The whole backend answers with a 5xx, so the error says nothing about this action.
    case outage
    /// A write may have arrived, and its path answers only with a 5xx since.
    case unconfirmed(BreedError)
  }

  @TaskLocal private static var current: ActionAttempt?

  /// False in a flush, where a read is not retried.
  let maySleep: Bool
  let action: QueuedAction
  private let queue: ActionQueue
  private let sender: UUID
  private let state = Locked(State())

  init(at action: QueuedAction, in queue: ActionQueue, by sender: UUID, maySleep: Bool) {
    self.action = action
    self.queue = queue
    self.sender = sender
    self.maySleep = maySleep
  }

  /// The attempt that the current task belongs to. A task that outlives its attempt belongs to none.
  static var running: ActionAttempt? { current.flatMap { $0.state.value.isOver ? nil : $0 } }

  /// The writes of this attempt and of earlier ones that may have had their effect.
  var writes: [NotedWrite] { Array(Set(action.progress.writes + state.value.writes)) }
  /// Whether a write of this attempt may have had its effect.
  var hasWritten: Bool { !state.value.writes.isEmpty }

  var diagnosis: Diagnosis? { state.value.diagnosis }

  /// What to change in the action if the attempt throws, in the transaction that stores its outcome.
  var correction: Change? {
    get { state.value.correction }
    set { state.withLock { $0.correction = newValue } }
  }

  /// Whether the actions with other keys are sent while this one waits.
  var letsOthersPass: Bool {
    get { state.value.letsOthersPass ?? action.progress.letsOthersPass }
    set { state.withLock { $0.letsOthersPass = newValue } }
  }

  /// Runs an outbox's closure as this attempt.
  @MainActor func run(at now: Date, _ body: @MainActor () async throws -> Bool) async throws -> Bool {
    if action.progress.inFlight != nil { try await update { try $0.keepKilledWrite(of: $1) } }
    if action.key != nil {
      try await offload { [queue, action] _ in
        try queue.read { try $0.requireSettled(by: now, now: now) { $0.isReplaced(by: action) } }
      }
    }
    defer { state.withLock { $0.isOver = true } }
    return try await Self.$current.withValue(self) { try await body() }
  }

  /// Changes the action in the store, and renews the claim. It fails once another sender has the claim, the action has
  /// been removed or the account has signed out.
  func update(_ change: Change? = nil) async throws {
    try await offload { [self] _ in
      try queue.edit(requiresSignIn: true) { editor in
        guard editor.header.isClaimed(by: sender), var stored = try editor.current(action), !stored.isWithheld else {
          throw CancellationError()
        }
        editor.header.claim(action.id, for: sender)
        guard let change else { return }
        try change(editor, &stored)
        try editor.save(stored)
      }
    }
  }

  /// Notes a read, which may show whether a write has arrived. `load` must ask the network, and wait for a sign-in: a
  /// stored reply may be a guest's. `age` returns for how long an HTTP cache has held the reply.
  func read<Value>(
    _ url: URL, with repository: BreedRepository, age: (Value) -> TimeInterval,
    _ load: () async throws -> Value
  ) async throws -> Value {
    try requireOwnAccount(repository)
    let endpoint = repository.endpoint(at: url)
    let start = repository.clock.now
    func note(age: TimeInterval) {
      let date = start - age
      state.withLock { ($0.reads, $0.readAt) = ($0.reads + [endpoint], min($0.readAt ?? date, date)) }
    }
    do {
      // The authorization closure may send requests of its own, which are no part of the action.
      let value = try await Self.$current.withValue(nil) { try await load() }
      note(age: age(value))
      return value
    } catch let error as BreedError where error.reason == .notFound && !error.isOfAuthorization {
      note(age: 0)
      throw error
    }
  }

  /// Sends an outbox's write.
  func write(_ request: Request, with repository: BreedRepository) async throws -> Reply {
    try requireOwnAccount(repository)
    var request = request
    request.waitsForSignIn = true
    let endpoint = repository.endpoint(at: request.url)
    do {
      return try await Self.$current.withValue(nil) { try await write(request, to: endpoint, with: repository) }
    } catch  where request.mayHaveTakenEffect(despite: error) {
      let now = repository.clock.now
      let write = UnsettledWrite(of: action, to: endpoint, settlesAt: now + RecordTimes.settlingTime(after: error))
      state.withLock { $0.unsettled.append((write, now)) }
      throw error
    } catch let error as BreedError
      where [404, 410].contains(error.httpStatus) && request.original?.httpMethod == "DELETE"
    {
      // An earlier attempt whose reply was lost has deleted it.
      let isRepeat = try await offload { [queue, action, now = repository.clock.now] _ in
        try queue.read { try $0.unsettledWrites(at: now).contains { $0.isOf(action, to: endpoint) } }
      }
      guard isRepeat == true, error.isFromAPI, let reply = Reply(noContentAt: request.url) else { throw error }
      return reply
    }
  }

  /// Call it in each transaction that replaces or clears the action's write in flight, which stands for these until
  /// then.
  func storeUnsettledWrites(in editor: ActionQueue.Editor) throws {
    for (write, date) in state.value.unsettled { try editor.add(write, at: date) }
  }

  private func write(_ request: Request, to endpoint: Endpoint, with repository: BreedRepository) async throws -> Reply
  {
    let write = NotedWrite(request, at: endpoint)
    let isRepeatable = ["PUT", "DELETE"].contains(write.method)
    // A write with a key that this attempt has already repeated says nothing about one with another key.
    let earlier = action.progress.writes.filter {
      $0.method == write.method && $0.path == write.path
        && ($0 == write || $0.key == nil || !state.value.writes.contains($0))
    }
    let hasSameKey = write.key != nil && earlier.contains(write)
    // The record above a list says nothing of what the list has, so only a read at the write's path or below it
    // counts. The list above a record does show what a PATCH has done.
    let hasRead = state.value.reads.contains { read in
      read.overlaps(endpoint) && (write.method != "POST" || read.path.hasPrefix(endpoint.path))
    }
    // A restored PUT or DELETE may undo what was written after the backup.
    guard (earlier.isEmpty && !action.progress.isRestored) || hasSameKey || hasRead else {
      throw try await unconfirmed(request, with: repository)
    }
    let (reliesOnRead, now) = (!earlier.isEmpty && !hasSameKey, repository.clock.now)
    let checkedAt = reliesOnRead ? state.value.readAt ?? now : now
    let waitUntilSettled: Change = { [self] editor, action in
      try storeUnsettledWrites(in: editor)
      try editor.requireSettled(by: checkedAt, now: now) { $0.holdsBack(write, of: action, reliesOnRead: reliesOnRead) }
      action.progress.inFlight = UnsettledWrite(of: action, to: endpoint, settlesAt: now + RecordTimes.longSettlingTime)
    }
    guard isRepeatable else { return try await send(request, with: repository, noting: waitUntilSettled) }
    try queue.owner.requireNoSignInInFlight(besides: request)
    try await update(waitUntilSettled)
    return try await repository.write(request)
  }

  /// Notes a write in the store, along with `change`, and then sends it.
  func send(_ request: Request, with repository: BreedRepository, noting change: Change? = nil) async throws -> Reply {
    let write = NotedWrite(request, at: repository.endpoint(at: request.url))
    try queue.owner.requireNoSignInInFlight(besides: request)
    try await update { editor, action in
      if !action.progress.writes.contains(write) { action.progress.writes.append(write) }
      try change?(editor, &action)
    }
    do {
      let reply = try await repository.write(request)
      state.withLock { $0.writes.append(write) }
      return reply
    } catch {
      state.withLock { state in
        if request.mayHaveTakenEffect(despite: error) { state.writes.append(write) }
        if (error as? BreedError)?.httpStatus == 409, write.key != nil, action.progress.writes.contains(write) {
          state.diagnosis = .stillRunning
        }
      }
      throw error
    }
  }

  /// A closure that uses the app's current repository has the next person's once they have signed in.
  private func requireOwnAccount(_ repository: BreedRepository) throws(BreedError) {
    let (own, used) = (queue.owner.account, repository.backend.account)
    guard own.origin == used.origin, own.scope != used.scope, !own.scope.isEmpty, !used.scope.isEmpty else { return }
    throw .unusableToken("The request was not sent, because the action has used another account's repository.")
  }

  /// Takes back the note of a write whose success has reported an error, so that a retry may send it again.
  func forget(_ request: Request, at endpoint: Endpoint) {
    let write = NotedWrite(request, at: endpoint)
    state.withLock { if $0.writes.last == write { $0.writes.removeLast() } }
  }

  /// Returns the `unconfirmed` error for a write that may have arrived, but only if the server is answering. Otherwise
  /// this throws and the action waits, so that one outage does not fail every action in turn.
  private func unconfirmed(_ request: Request, with repository: BreedRepository) async throws -> BreedError {
    let unconfirmed = BreedError(
      .unconfirmed,
      "A \(request.original?.httpMethod ?? "write") to \(request.url.serverName ?? "the server") may have arrived, so it was not sent again."
    )
    do {
      try await repository.requireAnswer(at: request.url)
    } catch let error as BreedError where error.httpStatus ?? 0 >= 500 {
      // The failure counts as an outage only if the base URL fails too. Otherwise one broken endpoint would block the
      // queue forever.
      let diagnosis: Diagnosis = await repository.answersAtBase() ? .unconfirmed(unconfirmed) : .outage
      state.withLock { $0.diagnosis = diagnosis }
      throw error
    }
    return unconfirmed
  }
}

extension BreedRepository {
  /// Whether the base URL gets an answer that is no server error.
  nonisolated func answersAtBase() async -> Bool {
    (try? await requireAnswer(at: backend.credentials.requestURL)) != nil
  }

  /// Reads a URL once, and throws if that gets no answer or a server error.
  fileprivate nonisolated func requireAnswer(at url: URL) async throws {
    do {
      _ = try await pipeline.send(backend.request(for: url, retry: .off, since: generation))
    } catch let error as BreedError where !error.isOfAuthorization {
      guard [.tooLarge, .badRedirect].contains(error.reason) || error.httpStatus ?? 500 < 500 else { throw error }
    }
  }
}

extension NotedWrite {
  fileprivate init(_ request: Request, at endpoint: Endpoint) {
    let key = request.original?.value(forHTTPHeaderField: "Idempotency-Key")
    self.init(
      method: request.original?.httpMethod?.uppercased() ?? "", path: endpoint.path,
      key: key.map { String(Digest.of($0), radix: 16) })
  }
}

extension Request {
  /// Whether this failed write may still have changed the server's data. A proxy may answer 503 after the server has
  /// done the work, so a 503 rules that out only if it has a `Retry-After`. NestJS answers 408 while its handler goes on.
  func mayHaveTakenEffect(despite error: any Error) -> Bool {
    guard trace.value.mayHaveArrived else { return false }
    guard let error = error as? BreedError, !error.isOfAuthorization else { return !(error is BreedError) }
    guard let status = error.httpStatus else { return error.reason != .rateLimited }
    if status < 300 || status == 303 { return !error.isRefusal }
    return status == 408 || (status >= 500 && status != 511 && !(status == 503 && error.retryAfter != nil))
  }
}
