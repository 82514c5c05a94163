import WebGroundwork

/// A request that may change the server's data, from just before it is sent until the cache has been invalidated for it.
struct PendingWrite: Sendable, Hashable {
  var id: String = UUID().uuidString
  let endpoint: Endpoint
}

/// This process's record of invalidations. The rows in the database are not enough, because a read may be in flight
/// during a write, and because the database may be locked, full or read-only.
struct InvalidationLog: Sendable {
  private struct State {
    /// How many writes went to exactly this endpoint.
    var writesAt: [Endpoint: Int] = [:]
    /// How many went to this endpoint or below it.
    var writesWithin: [Endpoint: Int] = [:]
    var unsaved: Set<PendingWrite> = []
    var hasLoadedPendingWrites: Bool = false
  }

  private let state = Locked(State())

  /// The invalidations that are not in the database yet.
  var unsaved: Set<PendingWrite> { state.withLock { $0.unsaved } }

  /// A number that grows with each write that overlaps `endpoint`. A read that sees it change began before a write.
  func version(of endpoint: Endpoint) -> Int {
    state.withLock { state in
      guard !state.writesAt.isEmpty else { return 0 }
      return endpoint.withAncestors.reduce(state.writesWithin[endpoint] ?? 0) { $0 + (state.writesAt[$1] ?? 0) }
    }
  }

  func record(_ write: PendingWrite) {
    state.withLock { state in
      state.writesAt[write.endpoint, default: 0] += 1
      for endpoint in write.endpoint.withAncestors { state.writesWithin[endpoint, default: 0] += 1 }
      state.unsaved.insert(write)
    }
  }

  func markAsSaved(_ writes: Set<PendingWrite>) {
    state.withLock { $0.unsaved.subtract(writes) }
  }

  /// Takes in the writes that an earlier process left unfinished, the first time that it is called.
  func loadPendingWritesOnce(_ load: () throws -> [PendingWrite]) rethrows {
    guard !state.withLock({ $0.hasLoadedPendingWrites }) else { return }
    let writes = try load()
    state.withLock { state in
      state.unsaved.formUnion(writes)
      state.hasLoadedPendingWrites = true
    }
  }
}

extension Endpoint {
  /// This endpoint and each one above it.
  fileprivate var withAncestors: [Endpoint] {
    path.indices.filter { path[$0] == "/" }.map { Endpoint(scope: scope, path: String(path[...$0])) }
  }
}
