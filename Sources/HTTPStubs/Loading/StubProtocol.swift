/// The bridge to Foundation. Subclasses say which stub set answers.
class StubProtocol: URLProtocol {
  private let table: Result<StubTable, Stubs.Failure>
  private let connection = Connection()
  private lazy var caller: Caller = Caller(task: task, protocolClass: Self.self)

  /// Called where the task is resumed. A failure's description completes "No stub can answer this request:".
  class func findTable() -> Result<StubTable, Stubs.Failure> {
    .failure(Stubs.Failure(.unmatched, "it has no stub set."))
  }

  #if canImport(FoundationNetworking)
    required init(request: URLRequest, cachedResponse: CachedURLResponse?, client: (any URLProtocolClient)?) {
      table = Self.findTable()
      super.init(request: request, cachedResponse: cachedResponse, client: client)
    }

    // Foundation reports a late cancellation through this property, and a second ending crashes it.
    override var client: (any URLProtocolClient)? {
      get { connection.hasEnded ? nil : super.client }
      set { super.client = newValue }
    }

    // Set as the protocol is created. `EmptyCache` says why a reply can be given here.
    override var task: URLSessionTask? {
      didSet {
        guard task is URLSessionDataTask, task?.state == .running, !Task.isCancelled,
          caller.session?.configuration.urlCache is EmptyCache
        else { return }
        respond()
        connection.deliverIfComplete(to: self)
      }
    }
  #else
    override init(request: URLRequest, cachedResponse: CachedURLResponse?, client: (any URLProtocolClient)?) {
      table = Self.findTable()
      super.init(request: request, cachedResponse: cachedResponse, client: client)
    }
  #endif

  // A request that is declined goes to the network, so only those that cannot go there are declined.
  override class func canInit(with request: URLRequest) -> Bool {
    let scheme = request.url?.scheme
    return scheme != "data" && scheme != "file"
  }

  override class func canonicalRequest(for request: URLRequest) -> URLRequest { request }

  // On Linux this runs again each time the task is resumed, which is how later events reach Foundation's queue.
  override func startLoading() {
    respond()
    connection.deliver(to: self)
  }

  override func stopLoading() {
    #if canImport(FoundationNetworking)
      // Linux also calls this to suspend a task, which may go on later.
      if task?.state == .suspended || task?.state == .running { return }
    #endif
    connection.close()
  }

  /// Starts the reply, the first time only.
  private func respond() {
    guard connection.open(for: self) else { return }
    switch table {
    case .success(let table):
      Responder(table: table, caller: caller, connection: connection).start(request)
    case .failure(let reason):
      let message = "No stub can answer \(Stubs.Request(request)): \(reason)"
      connection.send([.failure(Stubs.Failure(reason.code, message))])
    }
  }
}
