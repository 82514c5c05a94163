import BreedSupport

/// One long-lived session with our delegate.
///
/// On Linux only a session's own delegate sees a body arrive, and `data(for:)` can deadlock when it is cancelled.
final class Transport: Sendable {
  /// With libcurl 8, releasing a session that has used HTTPS can abort the process, and any server may redirect to
  /// HTTPS. So a transport that has used the network is kept, and reused.
  private static let kept = Locked<[Transport]>([])
  private static let systemProtocols: [ObjectIdentifier] = protocols(of: .ephemeral)

  private let session: URLSession
  private let delegate: TransportDelegate
  private let protocols: [ObjectIdentifier]

  static func deriving(from injected: URLSession) -> Transport {
    let protocols = protocols(of: injected.configuration)
    return kept.value.first { $0.delegate.injected === injected && $0.protocols == protocols }
      ?? Transport(injected, protocols: protocols)
  }

  private init(_ injected: URLSession, protocols: [ObjectIdentifier]) {
    let configuration = injected.configuration.copy() as? URLSessionConfiguration ?? .ephemeral
    // A URLCache beats our validators, and on Linux makes cancellation crash now and then.
    configuration.urlCache = nil
    configuration.timeoutIntervalForRequest = Self.usable(configuration.timeoutIntervalForRequest)
    self.protocols = protocols
    delegate = TransportDelegate(injected: injected)
    session = URLSession(configuration: configuration, delegate: delegate, delegateQueue: nil)
  }

  deinit {
    #if !canImport(FoundationNetworking)
      // Here a session with a delegate lives until it is invalidated.
      session.finishTasksAndInvalidate()
    #endif
  }

  func load(_ request: URLRequest, limit: SizeLimit) async throws -> (Data, HTTPURLResponse) {
    try Task.checkCancellation()
    if reachesNetwork(request) {
      Self.kept.withLock { if !$0.contains(where: { $0 === self }) { $0.append(self) } }
    }
    var request = request
    let timeout = Self.usable(request.timeoutInterval)
    if timeout != request.timeoutInterval { request.timeoutInterval = timeout }
    let task = session.dataTask(with: request)
    let result = delegate.begin(task, limit: limit)
    task.resume()
    do {
      return try await result.value
    } catch is CancellationError {
      // On the delegate's queue, a cancellation cannot cross a redirect or the task's end.
      session.delegateQueue.addOperation { [delegate] in delegate.abandon(task) }
      throw CancellationError()
    }
  }

  private static func protocols(of configuration: URLSessionConfiguration) -> [ObjectIdentifier] {
    (configuration.protocolClasses ?? []).map { ObjectIdentifier($0) }
  }

  /// False if a custom protocol, such as a stub, takes the request.
  private func reachesNetwork(_ request: URLRequest) -> Bool {
    let taker: AnyClass? = session.configuration.protocolClasses?.first {
      ($0 as? URLProtocol.Type)?.canInit(with: request) == true
    }
    return taker.map { Self.systemProtocols.contains(ObjectIdentifier($0)) } ?? true
  }

  /// Linux counts whole seconds, and traps on infinity.
  private static func usable(_ timeout: TimeInterval) -> TimeInterval {
    timeout > 0 ? min(max(timeout, 1), 86_400) : 60
  }
}
