import WebGroundwork

/// Limits how many photo requests, lookups included, are in flight to each origin.
///
/// A session opens about six connections to a host. Without this limit, photos would take all of them, and the feed and
/// the app's writes would wait behind the photos with their deadlines running.
struct PhotoQueue: Sendable {
  private struct Entry {
    let photoKey: String
    /// Resolved when the request may be sent.
    let turn: Promise<Void>
  }

  private struct State {
    /// By origin.
    var waiting: [String: [Entry]] = [:]
    var inFlight: [String: Int] = [:]
    /// How many callers are waiting to show each photo, by its key.
    var callers: [String: Int] = [:]

    /// Takes the next entry if the origin has a free slot: the oldest that a caller is waiting for, or else the oldest.
    mutating func admitNext(at origin: String) -> Entry? {
      guard inFlight[origin, default: 0] < PhotoQueue.limit, waiting[origin]?.isEmpty == false else { return nil }
      inFlight[origin, default: 0] += 1
      let index = waiting[origin]?.firstIndex { callers[$0.photoKey] != nil }
      return waiting[origin]?.remove(at: index ?? 0)
    }
  }

  private static let limit: Int = 4

  private let state = Locked(State())

  /// Waits for a free slot at the URL's origin, and holds it while `send` runs. If the task is cancelled while it waits,
  /// `send` is never called.
  func withSlot<Value>(at url: URL, for photoKey: String, _ send: @Sendable () async throws -> Value) async throws
    -> Value
  {
    let origin = url.origin
    let entry = Entry(photoKey: photoKey, turn: Promise())
    update(origin) { $0.waiting[origin, default: []].append(entry) }
    defer {
      update(origin) { state in
        if let index = state.waiting[origin]?.firstIndex(where: { $0.turn === entry.turn }) {
          state.waiting[origin]?.remove(at: index)
        } else {
          state.inFlight[origin, default: 0] -= 1
        }
      }
    }
    try await entry.turn.value
    return try await send()
  }

  /// While `load` runs, this photo's requests go before prefetches, even a request that a prefetch has already queued.
  func prioritizing<Value>(_ photoKey: String, _ load: () async throws -> Value) async rethrows -> Value {
    state.withLock { $0.callers[photoKey, default: 0] += 1 }
    defer {
      state.withLock { state in
        state.callers[photoKey, default: 0] -= 1
        if state.callers[photoKey] == 0 { state.callers[photoKey] = nil }
      }
    }
    return try await load()
  }

  /// How many requests are waiting for a slot.
  var waitingCount: Int { state.withLock { $0.waiting.values.joined().count } }

  private func update(_ origin: String, _ change: (inout State) -> Void) {
    let next = state.withLock { state in
      change(&state)
      return state.admitNext(at: origin)
    }
    next?.turn.resolve(.success(()))
  }
}
