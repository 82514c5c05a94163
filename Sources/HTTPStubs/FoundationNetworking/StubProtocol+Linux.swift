#if canImport(FoundationNetworking)
  /// A `URLProtocol` that calls its client only from the session's queue, since a call from elsewhere crashes under
  /// load. Resuming a running task enters `startLoading` again on that queue, which is how later events get there.
  class StubProtocol: BaseProtocol {
    /// Found in `init`, which runs in the task that resumes the request and so can read its task-local values.
    private let owner: Result<Owner, Stubs.Failure>
    private lazy var caller: Caller = Caller(task: task, protocolClass: Self.self)

    required init(request: URLRequest, cachedResponse: CachedURLResponse?, client: (any URLProtocolClient)?) {
      owner = Self.findOwner()
      super.init(request: request, cachedResponse: cachedResponse, client: client)
    }

    // Foundation reports a late cancellation through this property, and crashes if the task has already finished.
    override var client: (any URLProtocolClient)? {
      get { connection.hasEnded ? nil : super.client }
      set { super.client = newValue }
    }

    // With the empty cache this is set inside the first `resume()`, before the task can be cancelled. A reply that is
    // ready is given at once, with no change of thread.
    override var task: URLSessionTask? {
      didSet {
        guard task is URLSessionDataTask, task?.state == .running, !Task.isCancelled,
          caller.settings.configuration?.urlCache is EmptyCache
        else { return }
        respond()
        if connection.isComplete { connection.deliver(to: self) }
      }
    }

    override func startLoading() {
      respond()
      if task?.state != .canceling { connection.deliver(to: self, reportEnd: Self.reportOffTheQueue) }
    }

    override func stopLoading() {
      // This is also called to suspend a task, which may be resumed later.
      if task?.state != .suspended, task?.state != .running { connection.close() }
    }

    private func respond() {
      // A suspended task is not resumed here. Its owner's `resume()` delivers the queued events.
      respond(as: owner, to: caller) { [task] in if task?.state == .running { task?.resume() } }
    }

    /// Reports the end of a task in a way that avoids a deadlock in `data(for:)`.
    ///
    /// That method resumes its caller from inside the report, which needs the calling task's lock. A thread that
    /// cancels the task holds that lock while it waits for the session's queue, so a report made on the queue can wait
    /// for ever. A report made elsewhere races with the session's unlocked table of tasks. So the report runs on another
    /// thread while the queue waits. If it stalls, it has already read the table, and the queue may go on.
    private static func reportOffTheQueue(_ report: @escaping () -> Void) {
      nonisolated(unsafe) let report = report
      let started = DispatchSemaphore(value: 0)
      let finished = DispatchSemaphore(value: 0)
      // A queue of its own, at another priority than the sessions', always gets a thread.
      DispatchQueue(label: "HTTPStubs.Ending", qos: .userInitiated).async {
        started.signal()
        report()
        finished.signal()
      }
      if finished.wait(timeout: .now() + .milliseconds(10)) == .success { return }
      started.wait()
      _ = finished.wait(timeout: .now() + .milliseconds(10))
    }
  }

  /// Replaces a stubbed session's cache, which would answer before the stubs and sometimes makes cancellation crash. It
  /// reports a cache miss synchronously, so Foundation creates the protocol inside `resume()`.
  private final class EmptyCache: URLCache, @unchecked Sendable {
    override func getCachedResponse(
      for dataTask: URLSessionDataTask, completionHandler: @escaping (CachedURLResponse?) -> Void
    ) {
      completionHandler(nil)
    }
  }

  /// What the rest of the kit needs done differently on each platform.
  enum Platform {
    /// Foundation has put the session's cookies into a request before a protocol sees it.
    static let addsCookies: Bool = true
    static let stubbedCache: URLCache? = EmptyCache(memoryCapacity: 0, diskCapacity: 0, diskPath: nil)

    /// Keeps the lease for as long as the configuration or a copy of it lives. Returns the configuration if the slot
    /// must remember it, which it need not here, where the task leads to its session.
    static func attach(_ lease: Slots.Lease, to configuration: URLSessionConfiguration) -> URLSessionConfiguration? {
      // Every copy of a configuration carries this dictionary, and FoundationNetworking never reads it.
      var carried = configuration.connectionProxyDictionary ?? [:]
      carried["HTTPStubs.\(lease.number)"] = lease
      configuration.connectionProxyDictionary = carried
      return nil
    }

    /// Returns a closure that undoes the interception. `registerClass` does not affect the shared session once any
    /// session exists, but that session's configuration can be changed at any time.
    static func interceptSharedSession(with protocolClass: AnyClass) -> () -> Void {
      let configuration = URLSession.shared.configuration
      let protocols = configuration.protocolClasses
      let cache = configuration.urlCache
      configuration.protocolClasses = [protocolClass] + (protocols ?? [])
      configuration.urlCache = stubbedCache
      return {
        configuration.protocolClasses = protocols
        configuration.urlCache = cache
      }
    }

    /// Renames the authentication challenge header, on which Foundation would hang or use the real network.
    static func safeHeaders(_ headers: [String: String], status: Int) -> [String: String] {
      guard status == 401, let challenge = headers.first(where: { $0.key.lowercased() == "www-authenticate" }) else {
        return headers
      }
      let words = challenge.value.lowercased().split { $0.isWhitespace || $0 == "," }
      guard words.contains("basic") || words.contains("digest") else { return headers }
      var headers = headers
      headers["X-Stubbed-WWW-Authenticate"] = headers.removeValue(forKey: challenge.key)
      return headers
    }
  }
#endif
