/// Carries one task's events to Foundation in the only way that is safe: in order, from Foundation's own queue, with
/// one ending, and with nothing after that ending or a cancellation.
final class Connection: Sendable {
  enum Event: Sendable {
    case response(URLResponse)
    case data(Data)
    case finish
    case failure(any Error)
  }

  private struct State {
    var isOpened: Bool = false
    var isClosed: Bool = false
    var hasEnded: Bool = false
    /// True while a delivery is on its way anyway, as at the start. A spare `resume()` could land after the ending.
    var expectsDelivery: Bool = true
    var events: [Event] = []
    var wake: (@Sendable () -> Void)?
    var producer: Task<Void, Never>?
  }

  private let state = Monitor(State())

  var hasEnded: Bool { state.read { $0.hasEnded } }

  /// Returns true the first time only.
  func open(for loader: StubProtocol) -> Bool {
    state.update { state in
      guard !state.isOpened, !state.isClosed else { return false }
      state.isOpened = true
      state.wake = Self.waker(for: loader)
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

  /// Hands over the waiting events. Call it only from `startLoading`.
  func deliver(to loader: StubProtocol) {
    guard loader.task?.state != .canceling else { return }
    let events = state.update { state in
      defer { (state.events, state.expectsDelivery) = ([], false) }
      return state.events
    }
    hand(events, to: loader, reportingEndWith: Ending.report)
  }

  /// Hands over a whole reply from inside the task's first `resume()`, where no cancellation can be waiting.
  func deliverIfComplete(to loader: StubProtocol) {
    let events = state.read { $0.events }
    if case .finish? = events.last { hand(events, to: loader) { $0() } }
  }

  private func hand(_ events: [Event], to loader: StubProtocol, reportingEndWith report: (@escaping () -> Void) -> Void)
  {
    guard let client = loader.client else { return }
    func end(_ ending: @escaping () -> Void) {
      state.update { $0.hasEnded = true }
      close()
      report(ending)
    }
    for event in events {
      switch event {
      case .response(let response): client.urlProtocol(loader, didReceive: response, cacheStoragePolicy: .notAllowed)
      case .data(let data): client.urlProtocol(loader, didLoad: data)
      case .finish: return end { client.urlProtocolDidFinishLoading(loader) }
      case .failure(let error): return end { client.urlProtocol(loader, didFailWithError: error) }
      }
    }
  }

  private static func waker(for loader: StubProtocol) -> @Sendable () -> Void {
    #if canImport(FoundationNetworking)
      // A suspended task is left alone: its owner's `resume()` delivers what has piled up.
      return { [task = loader.task] in if task?.state == .running { task?.resume() } }
    #else
      nonisolated(unsafe) let (loader, runLoop) = (loader, CFRunLoopGetCurrent())
      return {
        CFRunLoopPerformBlock(runLoop, CFRunLoopMode.commonModes.rawValue) { loader.startLoading() }
        CFRunLoopWakeUp(runLoop)
      }
    #endif
  }
}
