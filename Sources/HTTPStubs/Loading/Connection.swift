/// Queues one task's events until Foundation's own thread can receive them. They are delivered in order, with exactly
/// one final event, and nothing is delivered after that or after a cancellation.
final class Connection: Sendable {
  enum Event: Sendable {
    case redirect(URLRequest, after: HTTPURLResponse)
    case response(URLResponse)
    case data(Data)
    case finish
    case failure(any Error)
  }

  private struct State {
    var isOpened: Bool = false
    var isClosed: Bool = false
    var hasEnded: Bool = false
    /// Whether `deliver` will be called without a further wake-up. Waking a task that has ended can crash it.
    var expectsDelivery: Bool = true
    var events: [Event] = []
    var wake: (@Sendable () -> Void)?
    var producer: Task<Void, Never>?
  }

  private let state = Monitor(State())

  var hasEnded: Bool { state.read { $0.hasEnded } }

  /// Whether the waiting events are a whole, successful reply.
  var isComplete: Bool {
    if case .finish? = state.read({ $0.events.last }) { true } else { false }
  }

  /// Returns true the first time only. `wake` must bring about a call of `deliver` on Foundation's thread.
  func open(wake: @escaping @Sendable () -> Void) -> Bool {
    state.update { state in
      guard !state.isOpened, !state.isClosed else { return false }
      state.isOpened = true
      state.wake = wake
      return true
    }
  }

  /// Runs `work` until it returns or the connection closes. An error that it throws fails the request.
  func produce(_ work: @escaping @Sendable () async throws -> Void) {
    let producer = Task.detached { [self] in
      do { try await work() } catch { send([.failure(error)]) }
    }
    state.update { $0.producer = producer }
  }

  func send(_ events: [Event]) {
    let wake = state.update { state -> (@Sendable () -> Void)? in
      guard !state.isClosed else { return nil }
      state.events += events
      defer { state.expectsDelivery = true }
      return state.expectsDelivery ? nil : state.wake
    }
    wake?()
  }

  func close() {
    let producer = state.update { state in
      state.isClosed = true
      state.events = []
      state.wake = nil
      return state.producer.take()
    }
    producer?.cancel()
  }

  /// Delivers the queued events to the protocol's client. The final call is passed to `reportEnd` to make.
  func deliver(to loader: URLProtocol, reportEnd: (@escaping () -> Void) -> Void = { $0() }) {
    let events = state.update { state in
      state.expectsDelivery = false
      return exchange(&state.events, with: [])
    }
    guard let client = loader.client else { return }
    func end(_ ending: @escaping () -> Void) {
      state.update { $0.hasEnded = true }
      close()
      reportEnd(ending)
    }
    for event in events {
      switch event {
      case .redirect(let request, let response):
        client.urlProtocol(loader, wasRedirectedTo: request, redirectResponse: response)
      case .response(let response):
        client.urlProtocol(loader, didReceive: response, cacheStoragePolicy: .notAllowed)
      case .data(let data):
        client.urlProtocol(loader, didLoad: data)
      case .finish:
        return end { client.urlProtocolDidFinishLoading(loader) }
      case .failure(let error):
        return end { client.urlProtocol(loader, didFailWithError: error) }
      }
    }
  }
}
