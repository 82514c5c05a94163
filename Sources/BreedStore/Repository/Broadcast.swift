import BreedSupport

/// Sends values to any number of streams, each of which keeps only the newest.
final class Broadcast<Value: Sendable & Equatable>: Sendable {
  private struct State {
    var last: Value?
    var readers: [UUID: AsyncStream<Value>.Continuation] = [:]
  }

  private let state = Locked(State())

  deinit {
    for reader in state.value.readers.values { reader.finish() }
  }

  var readerCount: Int { state.value.readers.count }

  func stream(startingWith first: Value) -> AsyncStream<Value> {
    let (stream, reader) = AsyncStream<Value>.makeStream(bufferingPolicy: .bufferingNewest(1))
    let id = UUID()
    state.withLock { $0.readers[id] = reader }
    reader.onTermination = { [weak state] _ in _ = state?.withLock { $0.readers.removeValue(forKey: id) } }
    reader.yield(first)
    return stream
  }

  func send(_ value: Value, evenIfUnchanged: Bool) {
    let readers = state.withLock { state in
      defer { state.last = value }
      return evenIfUnchanged || state.last != value ? Array(state.readers.values) : []
    }
    for reader in readers { reader.yield(value) }
  }
}
