#if !canImport(FoundationNetworking)
  /// A plain `URLProtocol`, which calls its client on the run loop that started it.
  class StubProtocol: BaseProtocol {
    override func startLoading() {
      let owner = Self.findOwner()
      let settings = SessionSettings(configuration: try? owner.get().configuration, protocolClass: Self.self)
      nonisolated(unsafe) let loader = self
      nonisolated(unsafe) let runLoop = CFRunLoopGetCurrent()
      respond(as: owner, to: Caller(settings: settings)) {
        CFRunLoopPerformBlock(runLoop, CFRunLoopMode.commonModes.rawValue) { loader.connection.deliver(to: loader) }
        CFRunLoopWakeUp(runLoop)
      }
      connection.deliver(to: self)
    }

    override func stopLoading() {
      connection.close()
    }
  }

  /// The task behind a request. Foundation does most of the work here.
  struct Caller: Sendable {
    let settings: SessionSettings
    let unsupportedReason: String? = nil
    let acceptsPieces: Bool = true

    /// Returns a way to read a body that is not in `httpBody`. Foundation turns every body into a stream.
    func pendingBody(of request: URLRequest) -> (@Sendable () async throws -> Data)? {
      guard request.httpBodyStream != nil else { return nil }
      return { try await BodyStream(request.httpBodyStream).readToEnd() }
    }

    /// A protocol has no way to report progress here.
    func reportUpload(of count: Int) {}

    /// Leaves the redirect to Foundation, which asks the delegate and makes a new protocol for the next request.
    ///
    /// If the response is sent right after the redirect, the caller sometimes gets no response at all. So this waits
    /// first. Foundation stops this protocol when it follows the redirect, which cancels the wait, so the response is
    /// sent only if the delegate refuses the redirect.
    func follow(_ request: URLRequest, after response: HTTPURLResponse, on connection: Connection) async throws
      -> URLRequest?
    {
      var request = request
      // A real connection drops this header on every redirect.
      request.setValue(nil, forHTTPHeaderField: "Authorization")
      connection.send([.redirect(request, after: response)])
      try await Task.sleep(for: .milliseconds(250))
      return nil
    }
  }

  /// What the rest of the kit needs done differently on each platform.
  enum Platform {
    static let addsCookies: Bool = false
    static let stubbedCache: URLCache? = nil

    /// No property is known to survive the copying of a configuration, so the lease is never released.
    static func attach(_ lease: Slots.Lease, to configuration: URLSessionConfiguration) -> URLSessionConfiguration? {
      _ = Unmanaged.passRetained(lease)
      return configuration
    }

    /// Returns a closure that undoes the interception.
    static func interceptSharedSession(with protocolClass: AnyClass) -> () -> Void {
      URLProtocol.registerClass(protocolClass)
      return { URLProtocol.unregisterClass(protocolClass) }
    }

    static func safeHeaders(_ headers: [String: String], status: Int) -> [String: String] { headers }
  }
#endif
