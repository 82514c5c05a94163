import WebGroundwork

#if canImport(FoundationNetworking)
  /// A `URLProtocol` that loads the core's requests with libcurl. It is placed just before Foundation's HTTP protocol,
  /// so stubs take precedence.
  ///
  /// A protocol may call its client only from the session's queue, and doing so from the first `startLoading` crashes
  /// under cancellation. So that method is entered exactly twice: to start the transfer, and, by resuming the running
  /// task, to report its whole outcome.
  final class CurlProtocol: URLProtocol {
    /// Used for a request that a stub passes through. The stub kit runs this class in a separate session, without
    /// cookies.
    private static let passThrough: Platform = {
      let configuration = URLSessionConfiguration.ephemeral
      configuration.httpCookieStorage = nil
      return Platform(adapting: configuration)
    }()
    /// `resume()` blocks on a queue that all sessions share, so it is called here and not on the pool's thread.
    private static let wakeQueue = DispatchQueue(label: "Breeds.wake")

    private let outcome = Locked<Result<Reply, BreedError>?>(nil)
    private var cancel: (() -> Void)?

    static func install(in configuration: URLSessionConfiguration) {
      let isFoundationHTTP: (AnyClass) -> Bool = { String(reflecting: $0) == "FoundationNetworking._HTTPURLProtocol" }
      var classes = configuration.protocolClasses ?? []
      // After its own list, a session tries the globally registered classes. Only the shared session exposes those.
      if !classes.contains(where: isFoundationHTTP) { classes += URLSession.shared.configuration.protocolClasses ?? [] }
      classes.insert(Self.self, at: classes.firstIndex(where: isFoundationHTTP) ?? classes.count)
      configuration.protocolClasses = classes
    }

    override class func canInit(with request: URLRequest) -> Bool { request.url?.isWebLink == true }

    override class func canonicalRequest(for request: URLRequest) -> URLRequest { request }

    override func startLoading() {
      guard let task, task.state == .running else { return }
      switch outcome.value {
      case nil:
        if cancel == nil { start(task) }
      case .failure(let error):
        client?.urlProtocol(self, didFailWithError: error)
      case .success(let reply):
        client?.urlProtocol(self, didReceive: reply.response, cacheStoragePolicy: .notAllowed)
        if !reply.body.isEmpty { client?.urlProtocol(self, didLoad: reply.body) }
        client?.urlProtocolDidFinishLoading(self)
      }
    }

    override func stopLoading() {
      cancel?()
    }

    private func start(_ task: URLSessionTask) {
      let delegate = task.delegate as? TransferDelegate
      let platform = delegate?.platform ?? Self.passThrough
      let limit = delegate?.limit(of: task) ?? .reply
      let finish: @Sendable (Result<Reply, BreedError>) -> Void = { [outcome, weak task] result in
        outcome.withLock { $0 = result }
        Self.wakeQueue.async { [task] in task?.resume() }
      }
      do {
        let transfer = try CurlTransfer(request, configuration: platform.configuration, limit: limit, finish)
        cancel = { [weak transfer] in transfer.map(platform.pool.cancel) }
        platform.pool.start(transfer)
      } catch {
        finish(.failure(error))
      }
    }
  }
#endif
