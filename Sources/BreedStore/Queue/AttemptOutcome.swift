import WebGroundwork

/// How an attempt at an action has ended, and what that outcome does to the action. The same rules apply to outboxes
/// and records.
struct AttemptOutcome: Sendable {
  /// Stores what an attempt has achieved. It gets the action as it is stored now, and usually removes it.
  typealias Finish = @Sendable (ActionQueue.Editor, QueuedAction) throws -> Void

  private enum Kind: Sendable {
    case done(Finish)
    case waits(BreedError?)
    case failed(BreedError)
  }

  /// An action fails once it has had this many server errors over at least this many seconds.
  private static let serverErrorLimit: (count: Int, time: TimeInterval) = (10, 3600)

  private let attempt: ActionAttempt
  private let kind: Kind
  private var progress: QueuedAction.Progress
  private var correction: ActionAttempt.Change?

  init(of attempt: ActionAttempt, finish: @escaping Finish) {
    self.attempt = attempt
    kind = .done(finish)
    progress = attempt.action.progress
  }

  /// `now` is on the world's clock.
  init(of attempt: ActionAttempt, thrown: any Error, now: Date) {
    self.attempt = attempt
    progress = attempt.action.progress
    (progress.writes, progress.inFlight) = (attempt.writes, nil)
    progress.letsOthersPass = attempt.letsOthersPass
    correction = attempt.correction
    guard !(thrown is CancellationError) else {
      kind = .waits(Task.isCancelled ? nil : BreedError(.other, "The action was cancelled.", isRetryable: true))
      return
    }
    let found = BreedError(wrappedIn: thrown)
    let error =
      thrown as? BreedError ?? (found ?? BreedError(.other, "The action failed: \(thrown)")).caused(by: thrown)
    let isServerError = error.isServerError || (error.httpStatus == 409 && attempt.diagnosis == .stillRunning)
    if Task.isCancelled {
      kind = .waits(nil)
    } else if found?.isUnrelatedToAction == true || Self.isOfDisk(thrown) {
      kind = .waits(error)
    } else if isServerError, attempt.diagnosis != .outage {
      progress.serverErrorCount += 1
      // A 503 says that the server will be back, so it restarts the time limit and never makes an action fail.
      let first = error.httpStatus == 503 ? nil : min(progress.firstServerError ?? now, now)
      progress.firstServerError = first
      let limit = Self.serverErrorLimit
      let isHopeless = progress.serverErrorCount >= limit.count && now.timeIntervalSince(first ?? now) >= limit.time
      // Only `unconfirmed` warns the person that a retry may make a duplicate.
      let failure = if case .unconfirmed(let doubt) = attempt.diagnosis { doubt } else { error }
      kind = isHopeless ? .failed(failure) : .waits(error)
    } else {
      kind = error.isRetryable || isServerError ? .waits(error) : .failed(error)
    }
  }

  var action: QueuedAction { attempt.action }

  /// Whether the action is to be attempted again later.
  var waits: Bool {
    if case .waits = kind { true } else { false }
  }

  /// Whether the later actions have to wait too.
  var holdsQueue: Bool { waits && !progress.letsOthersPass }

  /// Why it waits; nil if its sender was stopped.
  var error: BreedError? {
    if case .waits(let error) = kind { error } else { nil }
  }

  /// A success counts even if the sender has lost its claim. Any other outcome is then the new sender's to decide.
  func apply(to editor: ActionQueue.Editor, isClaimed: Bool) throws {
    try attempt.storeUnsettledWrites(in: editor)
    guard var stored = try editor.current(action) else { return }
    if case .done(let finish) = kind { return try finish(editor, stored) }
    guard isClaimed else { return }
    guard !stored.progress.isReplaced else { return try editor.remove(stored) }
    stored.progress = progress
    if case .failed(let error) = kind { stored.error = error }
    try correction?(editor, &stored)
    try editor.save(stored)
  }

  private static func isOfDisk(_ error: any Error) -> Bool {
    (error as? CocoaError)?.code == .fileWriteOutOfSpace || (error as? POSIXError)?.code == .ENOSPC
  }
}

extension BreedError {
  /// The error with which an attempt makes its action wait.
  static func waiting(_ message: String, for seconds: TimeInterval) -> BreedError {
    BreedError(
      code: .transport, reason: .unconfirmed, message: message, isRetryable: true, retryAfter: .seconds(seconds))
  }

  /// Whether the server has failed, with a 5xx or with a web page in place of JSON.
  var isServerError: Bool { reason == .serverError && !isUnrelatedToAction }

  /// Whether the failure says nothing about the action, which then waits for as long as it takes.
  var isUnrelatedToAction: Bool {
    isOfNetwork || isOfAuthorization || needsSignIn || [.signedOut, .rateLimited].contains(reason)
      || (httpStatus == 503 && retryAfter != nil) || (code == .storage && reason != .invalidRequest)
  }
}
