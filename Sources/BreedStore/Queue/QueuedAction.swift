import WebGroundwork

/// An action of an outbox, or a change to a record, as its queue stores it.
package struct QueuedAction: Sendable, Identifiable, Equatable {
  /// What the attempts so far have done. It is stored as JSON, in which any key may be missing.
  package struct Progress: Sendable, Codable, Equatable {
    /// The POSTs and PATCHes that may have arrived.
    var writes: [NotedWrite] = []
    var serverErrorCount: Int = 0
    /// On the world's clock.
    var firstServerError: Date?
    /// Whether a later action took its place while it was in flight.
    package internal(set) var isReplaced: Bool = false
    /// Whether the actions with other keys are sent while this one waits.
    var letsOthersPass: Bool = false
    /// Whether it comes from a backup, so that any of its writes may have arrived.
    var isRestored: Bool = false
    /// True for an outbox's action that the person has retried, which follows the changes that they made before that.
    var isRetried: Bool?
    /// An outbox's write that is in flight. It stays only if the process is killed.
    var inFlight: UnsettledWrite?
  }

  package let id: UUID
  /// What it acts on: the key that an outbox replaces by, or a record.
  var key: String?
  /// The key of an action that must succeed before this one is attempted.
  var needs: String?
  /// Whether it is a create that may have arrived, whose record a read has to look for.
  var isInDoubt: Bool = false
  /// The app's action or the ``RecordChange``, as JSON.
  package var body: Data
  /// Set once it has failed in a way that waiting would not fix.
  package var error: BreedError?
  package var progress: Progress = Progress()
  /// The name of the ``Login`` that made it; nil if an earlier release did.
  var login: String?
  /// Whether another login made it. It then counts as failed, and the app is not shown what it holds.
  package internal(set) var isWithheld: Bool = false
  /// The action's row number in the table, which is also its place in the queue's order.
  package internal(set) var position: Int = 0

  package init(id: UUID = UUID(), key: String?, body: Data) {
    self.id = id
    self.key = key
    self.body = body
  }

  /// The name of the login that made the action, if the action is withheld from the current login; otherwise nil.
  var withheldFor: String? { isWithheld ? login ?? "" : nil }

  /// Forgets the failure and the earlier attempts.
  mutating func startAgain() {
    (error, progress) = (nil, Progress())
  }
}

extension QueuedAction.Progress {
  package init(from decoder: any Decoder) throws {
    let values = try decoder.container(keyedBy: CodingKeys.self)
    writes = try values.decodeIfPresent([NotedWrite].self, forKey: .writes) ?? []
    serverErrorCount = try values.decodeIfPresent(Int.self, forKey: .serverErrorCount) ?? 0
    firstServerError = try values.decodeIfPresent(Date.self, forKey: .firstServerError)
    isReplaced = try values.decodeIfPresent(Bool.self, forKey: .isReplaced) ?? false
    letsOthersPass = try values.decodeIfPresent(Bool.self, forKey: .letsOthersPass) ?? false
    isRestored = try values.decodeIfPresent(Bool.self, forKey: .isRestored) ?? false
    isRetried = try values.decodeIfPresent(Bool.self, forKey: .isRetried)
    inFlight = try values.decodeIfPresent(UnsettledWrite.self, forKey: .inFlight)
  }
}

/// A write that may have arrived, and must not be repeated without a check. Its path and its key are stored as digests,
/// since a path may hold a secret.
struct NotedWrite: Sendable, Codable, Hashable {
  let method: String
  /// The path of its `Endpoint`.
  let path: String
  /// A digest of its `Idempotency-Key`.
  let key: String?
}

/// The parts of a `BreedError` that survive a restart.
struct StoredError: Codable {
  private let code: String
  private let reason: String
  private let message: String
  private let status: Int?
  private let body: Data?

  init(_ error: BreedError) {
    code = error.code.rawValue
    reason = error.reason.rawValue
    message = error.message
    status = error.httpStatus
    body = error.body
  }

  var breedError: BreedError {
    var error = BreedError(
      code: .init(rawValue: code) ?? .transport, reason: .init(rawValue: reason), message: message, httpStatus: status)
    error.body = body
    return error
  }
}
