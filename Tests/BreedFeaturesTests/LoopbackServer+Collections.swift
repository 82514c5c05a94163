import TestSupport

@testable import HTTPStubs

extension LoopbackServer {
  /// Serves stub collections over a socket. `intercept` returns true if it has dealt with the exchange, and may call
  /// `serve` for the request to have its effect.
  convenience init(
    serving collections: [Stubs.RecordCollection],
    intercept: @escaping @Sendable (Exchange, _ serve: () -> Void) -> Bool = { _, _ in false }
  ) throws {
    try self.init { exchange in
      var sent = URLRequest(url: TestSupport.url("http://\(exchange.headers["host"] ?? "")\(exchange.target)"))
      (sent.httpMethod, sent.httpBody) = (exchange.method, exchange.body)
      sent.setValue(exchange.headers["content-type"], forHTTPHeaderField: "Content-Type")
      let request = Stubs.Request(sent)
      func serve() -> Stubs.Reply {
        collections.first { $0.target(of: request) != nil }?.answer(request) ?? .status(404)
      }
      guard !intercept(exchange, { _ = serve() }) else { return }
      let reply = serve()
      guard case .http(let status) = reply.outcome else { return }
      exchange.reply(status, reply.headers.map { "\($0): \($1)" }, body: reply.body)
    }
  }
}
