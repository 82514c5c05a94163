import WebGroundwork

/// A request that may change the server's data, from just before it is sent until the cache has been invalidated for it.
struct PendingWrite: Sendable, Hashable {
  /// After this long, a process with the writer's id is likely to be another one.
  private static let lifetime: TimeInterval = 3600

  var id: String = UUID().uuidString
  let endpoint: Endpoint
  var process: pid_t = getpid()
  var beganAt: Date = Date()
  /// The batch whose cover stands for it on the disk.
  var batch: WriteBatch?
  /// False if the database could not take it, as on a full disk.
  var isNoted: Bool = true
  /// For a write that the server may still be working on: when to invalidate once more, on the world's clock.
  var settlesAt: Date?

  /// What stays on the disk of a write that has not settled. It belongs to no process, and begins when it is due.
  var secondInvalidation: PendingWrite? { settlesAt.map { PendingWrite(endpoint: endpoint, process: 0, beganAt: $0) } }

  /// Whether another process has sent it, and will not end it.
  var isAbandoned: Bool { process > 0 && process != getpid() && !isInAnotherProcess }

  /// Whether another process is still waiting for its reply. A lock would show that too, but iOS kills an app that is
  /// suspended with one held.
  var isInAnotherProcess: Bool {
    process > 0 && process != getpid() && abs(beganAt.timeIntervalSinceNow) < Self.lifetime
      && processExists(process)
  }
}

/// This process's writes. The rows in the database are not enough, because the photos in memory are checked without
/// it, and because it may be locked, full or read-only.
struct InvalidationLog: Sendable {
  private struct State {
    var count: Int = 0
    /// The latest writes, oldest first.
    var recent: [Endpoint] = []
    var inFlight: Set<String> = []
    var unsaved: Set<PendingWrite> = []
  }

  private let state = Locked(State())

  /// How many writes have ended, which is also the number of the last one.
  var count: Int { state.withLock { $0.count } }

  /// The writes that have ended, and whose invalidations are not in the database yet.
  var unsaved: Set<PendingWrite> { state.withLock { $0.unsaved } }

  /// The number of the last write after `number` that may overlap `endpoint`, or else `number`.
  func lastWrite(overlapping endpoint: Endpoint, after number: Int = 0) -> Int {
    state.withLock { state in
      let forgotten = state.count - state.recent.count
      let index = state.recent.suffix(state.count - number).lastIndex(where: endpoint.overlaps)
      return index.map { forgotten + $0 + 1 } ?? max(number, forgotten)
    }
  }

  var hasWriteInFlight: Bool { state.withLock { !$0.inFlight.isEmpty } }

  func isInFlight(_ write: PendingWrite) -> Bool { state.withLock { $0.inFlight.contains(write.id) } }

  func begin(_ write: PendingWrite) {
    state.withLock { $0.inFlight.insert(write.id) }
  }

  func end(_ write: PendingWrite, mayHaveArrived: Bool) {
    state.withLock { state in
      state.inFlight.remove(write.id)
      guard mayHaveArrived, state.unsaved.insert(write).inserted else { return }
      state.count += 1
      state.recent.append(write.endpoint)
      if state.recent.count > ChangeTable.writeLimit { state.recent.removeFirst() }
    }
  }

  func markAsSaved(_ writes: Set<PendingWrite>) {
    state.withLock { $0.unsaved.subtract(writes) }
  }
}
