import WebGroundwork

/// A series of writes that share one pending write on the disk for each origin. Without a batch, each write would need
/// two commits, one before its request and one after.
///
/// That pending write is called a cover, because its endpoint is at or above that of each of the writes. Other
/// processes count all that it overlaps as stale, and so does the next launch after a kill. When the batch ends, its
/// covers are removed, and only the writes' own endpoints are invalidated.
final class WriteBatch: Sendable, Hashable {
  private struct State {
    var covers: [PendingWrite] = []
    var isOpen: Bool = true
    var inFlightCount: Int = 0
  }

  @TaskLocal static var current: WriteBatch?

  /// After this many writes their invalidations are saved, since every read of this process looks through the unsaved
  /// ones.
  static let unsavedLimit: Int = 100

  let cacheID: String
  private let state = Locked(State())

  init(cacheID: String) {
    self.cacheID = cacheID
  }

  /// Adds a write, unless the batch is closed. A task that was started in a batch may outlive it.
  func join() -> Bool {
    state.withLock { state in
      if state.isOpen { state.inFlightCount += 1 }
      return state.isOpen
    }
  }

  /// Ends a write that has joined, and returns the covers that are no longer needed.
  func leave() -> [PendingWrite] { takeUnusedCovers { $0.inFlightCount -= 1 } }

  /// Admits no more writes, and returns the covers that are no longer needed.
  func close() -> [PendingWrite] { takeUnusedCovers { $0.isOpen = false } }

  func cover(of endpoint: Endpoint) -> PendingWrite? {
    state.withLock { $0.covers.first { $0.endpoint.contains(endpoint) } }
  }

  /// Returns the cover of the endpoint's origin, with its path shortened until it contains the endpoint. If the origin
  /// has no cover, this returns a new one.
  func widenedCover(for endpoint: Endpoint) -> PendingWrite {
    let widened = state.value.covers.lazy.compactMap { cover in
      cover.endpoint.commonAncestor(with: endpoint).map { PendingWrite(id: cover.id, endpoint: $0) }
    }
    return widened.first ?? PendingWrite(endpoint: endpoint)
  }

  func add(_ cover: PendingWrite) {
    state.withLock { $0.covers = $0.covers.filter { $0.id != cover.id } + [cover] }
  }

  func remove(_ cover: PendingWrite) {
    state.withLock { $0.covers.removeAll { $0.id == cover.id } }
  }

  static func == (lhs: WriteBatch, rhs: WriteBatch) -> Bool { lhs === rhs }

  func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }

  private func takeUnusedCovers(after change: (inout State) -> Void) -> [PendingWrite] {
    state.withLock { state in
      change(&state)
      return state.isOpen || state.inFlightCount > 0 ? [] : exchange(&state.covers, with: [])
    }
  }
}

extension Endpoint {
  fileprivate func contains(_ other: Endpoint) -> Bool { scope == other.scope && other.path.hasPrefix(path) }

  /// Nil if the two differ in their scope or their origin.
  fileprivate func commonAncestor(with other: Endpoint) -> Endpoint? {
    let parts = [self, other].map { $0.path.split(separator: "/") }
    let common = zip(parts[0], parts[1]).prefix { $0 == $1 }.map(\.0)
    // The first two parts are the scheme, and the host with its port.
    guard scope == other.scope, common.count >= 2 else { return nil }
    return Endpoint(scope: scope, path: common[0] + "//" + common.dropFirst().map { $0 + "/" }.joined())
  }
}
