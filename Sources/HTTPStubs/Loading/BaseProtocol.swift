/// The kit's base `URLProtocol`. Subclasses choose which stub set answers, and each platform's `StubProtocol` delivers
/// the events to Foundation's thread.
class BaseProtocol: URLProtocol {
  /// The stub set that answers a protocol's requests, and the configuration to which it was added.
  struct Owner: @unchecked Sendable {
    let table: StubTable
    let configuration: URLSessionConfiguration?
  }

  let connection = Connection()

  /// A failure's description completes "No stub can answer this request:".
  class func findOwner() -> Result<Owner, Stubs.Failure> {
    .failure(Stubs.Failure(.unmatched, "it has no stub set."))
  }

  // A request that is declined goes to the network, so only those that cannot go there are declined.
  override class func canInit(with request: URLRequest) -> Bool {
    let scheme = request.url?.scheme
    return scheme != "data" && scheme != "file"
  }

  override class func canonicalRequest(for request: URLRequest) -> URLRequest { request }

  /// Starts the reply, the first time that it is called.
  func respond(as owner: Result<Owner, Stubs.Failure>, to caller: Caller, wake: @escaping @Sendable () -> Void) {
    guard connection.open(wake: wake) else { return }
    switch owner {
    case .success(let owner) where !(task is URLSessionWebSocketTask):
      Responder(table: owner.table, caller: caller, connection: connection).start(request)
    case .success(let owner):
      connection.send([
        .failure(owner.table.refuse(Stubs.Request(request), because: "a WebSocket task cannot be stubbed"))
      ])
    case .failure(let reason):
      connection.send([.failure(Stubs.Failure(reason.code, "No stub can answer \(Stubs.Request(request)): \(reason)"))])
    }
  }
}
