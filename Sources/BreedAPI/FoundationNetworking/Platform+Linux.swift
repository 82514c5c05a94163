import BreedSupport

#if canImport(FoundationNetworking)
  /// The workarounds for FoundationNetworking's URLSession.
  enum Platform {
    /// With libcurl 8, releasing a session that has used HTTPS can abort the process. Those sessions, and no others,
    /// are kept for good, and are used again for the same injected session.
    private static let keptSessions = Locked<[DerivedSession]>([])
    private static let systemProtocols: [ObjectIdentifier] = protocols(of: .ephemeral)
    private static let watchQueue = DispatchQueue(label: "Breeds.watch")

    /// True unless the loaded libcurl is known to be a version 7.
    static let releaseCanAbort: Bool = {
      guard let symbol = dlsym(nil, "curl_version") else { return true }
      let version = unsafeBitCast(symbol, to: (@convention(c) () -> UnsafePointer<CChar>).self)()
      return !String(cString: version).hasPrefix("libcurl/7.")
    }()

    static func prepare(_ configuration: URLSessionConfiguration) {
      configuration.timeoutIntervalForRequest = usable(configuration.timeoutIntervalForRequest)
    }

    static func prepare(_ request: URLRequest, for derived: DerivedSession) -> URLRequest {
      var request = request
      let timeout = usable(request.timeoutInterval)
      // Setting it, even to the same value, would override the session's.
      if timeout != request.timeoutInterval { request.timeoutInterval = timeout }
      // A scheme in capitals is "unsupported".
      if let url = request.url, let scheme = url.scheme, scheme != scheme.lowercased() {
        request.url = URL(string: scheme.lowercased() + url.absoluteString.dropFirst(scheme.count))
      }
      if request.url?.isSecure == true, releaseCanAbort, reachesNetwork(request, on: derived.session) {
        keptSessions.withLock { kept in
          if !kept.contains(where: { $0 === derived }) { kept.append(derived) }
        }
      }
      return request
    }

    static func keptSession(for injected: URLSession) -> DerivedSession? {
      keptSessions.value.first {
        $0.delegate.injected === injected
          && protocols(of: $0.session.configuration) == protocols(of: injected.configuration)
      }
    }

    /// A session goes with its last reference here, and invalidating one would silence tasks that are still ending.
    static func release(_ session: URLSession) {}

    /// A redirect's body is gathered in memory and no delegate hears of it, so the task is asked now and then.
    static func watchRedirectBody(of task: URLSessionTask, for delegate: TransferDelegate) {
      watchQueue.asyncAfter(deadline: .now() + .milliseconds(200)) { [weak task, weak delegate] in
        guard let task, let delegate, task.response == nil else { return }
        let size = max(task.countOfBytesExpectedToReceive, task.countOfBytesReceived)
        if delegate.check(task, size: size) { watchRedirectBody(of: task, for: delegate) }
      }
    }

    /// Answering for a cancelled task traps.
    static func mayAnswerRedirect(of task: URLSessionTask) -> Bool { task.state == .running }

    /// The `.cancel` disposition is ignored, and `cancel()` blocks while data flows, so it waits on a queue of its own.
    static func cancelWhileDataFlows(_ task: URLSessionTask) {
      DispatchQueue(label: "Breeds.cancel").async { task.cancel() }
    }

    /// Any answer but a credential would leave the task hanging.
    static func endsChallenge(_ disposition: URLSession.AuthChallengeDisposition, credential: URLCredential?) -> Bool {
      disposition != .useCredential || credential == nil
    }

    /// Methods cannot be optional here: a delegate without one answers with default handling.
    static func forward(
      _ challenge: URLAuthenticationChallenge, of task: URLSessionTask, to session: URLSession,
      answer: @escaping TransferDelegate.ChallengeAnswer
    ) {
      guard let delegate = session.delegate as? any URLSessionTaskDelegate else {
        return answer(.performDefaultHandling, nil)
      }
      delegate.urlSession(session, task: task, didReceive: challenge, completionHandler: answer)
    }

    /// The idle timer counts whole seconds, and traps on infinity.
    private static func usable(_ timeout: TimeInterval) -> TimeInterval {
      timeout > 0 ? min(max(timeout, 1), 86_400) : 60
    }

    private static func protocols(of configuration: URLSessionConfiguration) -> [ObjectIdentifier] {
      (configuration.protocolClasses ?? []).map { ObjectIdentifier($0) }
    }

    /// False if a custom protocol, such as a stub, takes the request.
    private static func reachesNetwork(_ request: URLRequest, on session: URLSession) -> Bool {
      let taker: AnyClass? = session.configuration.protocolClasses?.first {
        ($0 as? URLProtocol.Type)?.canInit(with: request) == true
      }
      return taker.map { systemProtocols.contains(ObjectIdentifier($0)) } ?? true
    }
  }
#endif
