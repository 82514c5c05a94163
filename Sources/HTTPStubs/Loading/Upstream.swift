/// Sends a passed-through request and turns the result into a reply. It follows no redirect and keeps no cookie, so
/// that the stubbed session sees each hop and a recording holds it.
final class Upstream: NSObject, URLSessionDataDelegate, Sendable {
  private struct Transfer {
    var body: Data = Data()
    var reply: Stubs.Reply?
  }

  struct Link: Sendable {
    fileprivate let session: URLSession
    fileprivate let delegate: Upstream

    /// Throws only on cancellation.
    func load(_ request: URLRequest, timeout: Duration) async throws -> Stubs.Reply {
      var request = request
      request.timeoutInterval = max(timeout / .seconds(1), 1)
      let task = session.dataTask(with: request)
      let id = task.taskIdentifier
      delegate.transfers.update { $0[id] = Transfer() }
      defer { delegate.transfers.update { $0[id] = nil } }
      task.resume()
      do {
        return try await delegate.transfers.wait { $0[id]?.reply }
      } catch {
        session.delegateQueue.addOperation { task.cancel() }
        throw error
      }
    }
  }

  // Never released: with libcurl 8, releasing a session that has used HTTPS can abort the process.
  private static let links = Monitor<[[ObjectIdentifier]: Link]>([:])

  private let transfers = Monitor<[Int: Transfer]>([:])

  static func through(_ protocols: [AnyClass]) -> Link {
    links.update { links in
      let key = protocols.map { ObjectIdentifier($0) }
      if let link = links[key] { return link }
      let configuration = URLSessionConfiguration.ephemeral
      configuration.protocolClasses = protocols + Scopes.unscopedProtocols(of: configuration)
      configuration.urlCache = nil
      configuration.httpCookieStorage = nil
      let delegate = Upstream()
      let link = Link(
        session: URLSession(configuration: configuration, delegate: delegate, delegateQueue: nil), delegate: delegate)
      links[key] = link
      return link
    }
  }

  func urlSession(_ session: URLSession, dataTask: URLSessionDataTask, didReceive data: Data) {
    transfers.update { $0[dataTask.taskIdentifier]?.body.append(data) }
  }

  func urlSession(
    _ session: URLSession, task: URLSessionTask, willPerformHTTPRedirection response: HTTPURLResponse,
    newRequest request: URLRequest, completionHandler: @escaping @Sendable (URLRequest?) -> Void
  ) {
    // Calling the handler for a cancelled task crashes on Linux.
    if task.state == .running { completionHandler(nil) }
  }

  func urlSession(
    _ session: URLSession, task: URLSessionTask, didReceive challenge: URLAuthenticationChallenge,
    completionHandler: @escaping @Sendable (URLSession.AuthChallengeDisposition, URLCredential?) -> Void
  ) {
    guard let response = challenge.failureResponse else { return completionHandler(.performDefaultHandling, nil) }
    // On Linux, default handling of a Basic challenge never ends.
    finish(task, response: response, error: nil)
    completionHandler(.cancelAuthenticationChallenge, nil)
  }

  func urlSession(_ session: URLSession, task: URLSessionTask, didCompleteWithError error: (any Error)?) {
    finish(task, response: task.response, error: error)
  }

  private func finish(_ task: URLSessionTask, response: URLResponse?, error: (any Error)?) {
    transfers.update { transfers in
      guard let transfer = transfers[task.taskIdentifier], transfer.reply == nil else { return }
      var reply = error.map(Stubs.Reply.error) ?? .notHTTP(transfer.body)
      if error == nil, let response = response as? HTTPURLResponse {
        let fields = response.allHeaderFields.map { ("\($0.key)", "\($0.value)") }
        reply = .decoded(
          status: response.statusCode, fields: fields, body: transfer.body, method: task.originalRequest?.httpMethod)
      }
      transfers[task.taskIdentifier]?.reply = reply
    }
  }
}

extension Stubs.Reply {
  /// Builds a reply from a response whose body is already decompressed, without the headers that described its
  /// encoding. A response to HEAD has no body, and keeps those headers.
  static func decoded(status: Int, fields: [(name: String, value: String)], body: Data, method: String?) -> Self {
    var reply = Self(outcome: .http(status: status), body: body)
    reply.statesLength = method?.uppercased() != "HEAD"
    let packing = ["transfer-encoding"] + (reply.statesLength ? ["content-encoding", "content-length"] : [])
    for (name, value) in fields where !name.hasPrefix(":") && !packing.contains(name.lowercased()) {
      let values = (reply.header(name).map { [$0] } ?? []) + value.split(whereSeparator: \.isNewline).map(String.init)
      reply = reply.headers([name: values.joined(separator: ", ")])
    }
    return reply
  }
}
