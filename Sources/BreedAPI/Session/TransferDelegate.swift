import WebGroundwork

/// What to do about an authentication challenge.
enum ChallengeAnswer: Sendable {
  /// Pass the answer of the app's delegate on to URLSession.
  case proceed(URLSession.AuthChallengeDisposition, URLCredential?)
  /// End the task with the server's 401, and perhaps send the request again with this `Authorization` header.
  case end(thenSend: String? = nil)
}

/// Collects each task's body up to its limit, declines redirects and passes challenges on.
final class TransferDelegate: NSObject, URLSessionDataDelegate, Sendable {
  /// A reply, and the `Authorization` header with which to repeat the request, if any.
  typealias Outcome = (reply: Reply, authorization: String?)

  private struct Transfer {
    let outcome: Promise<Outcome>
    let limit: SizeLimit
    let failures: Int
    var body: Data = Data()

    /// Returns false if the chunk would pass the limit. A body that comes in one chunk is not copied.
    mutating func add(_ chunk: Data) -> Bool {
      guard body.count + chunk.count <= limit.remaining else { return false }
      if body.isEmpty { body = chunk } else { body.append(chunk) }
      return true
    }

    func end(with response: HTTPURLResponse, authorization: String? = nil) {
      outcome.resolve(.success((Reply(body: body, response: response), authorization)))
    }
  }

  let platform: Platform
  private let injected: URLSession
  private let transfers = Locked<[Int: Transfer]>([:])

  init(injected: URLSession, platform: Platform) {
    self.injected = injected
    self.platform = platform
  }

  /// `failures` is the number of passwords that the server has refused for this request.
  func begin(_ task: URLSessionTask, limit: SizeLimit, failures: Int) -> Promise<Outcome> {
    let transfer = Transfer(outcome: Promise(), limit: limit, failures: failures)
    transfers.withLock { $0[task.taskIdentifier] = transfer }
    return transfer.outcome
  }

  func limit(of task: URLSessionTask) -> SizeLimit? {
    transfers.withLock { $0[task.taskIdentifier]?.limit }
  }

  func abandon(_ task: URLSessionTask) {
    if take(task) != nil { task.cancel() }
  }

  func urlSession(
    _ session: URLSession, dataTask: URLSessionDataTask, didReceive response: URLResponse,
    completionHandler: @escaping @Sendable (URLSession.ResponseDisposition) -> Void
  ) {
    let hasBody = (response as? HTTPURLResponse)?.statusCode != 304 && dataTask.originalRequest?.httpMethod != "HEAD"
    if hasBody, let limit = limit(of: dataTask), response.expectedContentLength > limit.remaining { refuse(dataTask) }
    completionHandler(.allow)
  }

  func urlSession(_ session: URLSession, dataTask: URLSessionDataTask, didReceive data: Data) {
    let fits = transfers.withLock { $0[dataTask.taskIdentifier]?.add(data) }
    if fits == false { refuse(dataTask) }
  }

  func urlSession(_ session: URLSession, task: URLSessionTask, didCompleteWithError error: (any Error)?) {
    guard let transfer = take(task) else { return }
    if error == nil, let response = task.response as? HTTPURLResponse { return transfer.end(with: response) }
    let url = task.originalRequest?.url
    let failure = BreedError(transport: error ?? URLError(.cannotParseResponse), url: url)
    // A device that goes offline during a write may report the same error as one that has sent nothing.
    let hasLeft = task.originalRequest?.isWrite == true && (task.response != nil || task.countOfBytesSent > 0)
    transfer.outcome.resolve(
      .failure(hasLeft && failure.isBeforeSending ? .connectionLost(to: url?.serverName ?? "the server") : failure))
  }

  func urlSession(
    _ session: URLSession, task: URLSessionTask, willPerformHTTPRedirection response: HTTPURLResponse,
    newRequest request: URLRequest, completionHandler: @escaping @Sendable (URLRequest?) -> Void
  ) {
    take(task)?.end(with: response)
    completionHandler(nil)
  }

  /// Asks the injected session's delegate, so that an app's passwords and certificate pinning still apply.
  ///
  /// That delegate expects to be called on its own session's queue, and a `@MainActor` one traps anywhere else.
  func urlSession(
    _ session: URLSession, task: URLSessionTask, didReceive challenge: URLAuthenticationChallenge,
    completionHandler: @escaping @Sendable (URLSession.AuthChallengeDisposition, URLCredential?) -> Void
  ) {
    let failures = transfers.withLock { $0[task.taskIdentifier]?.failures } ?? 0
    let appQueue = injected.delegate == nil ? session.delegateQueue : injected.delegateQueue
    appQueue.addOperation { [self] in
      Platform.ask(injected, about: challenge, of: task, failures: failures) { answer in
        session.delegateQueue.addOperation {
          switch answer {
          case .proceed(let disposition, let credential):
            completionHandler(disposition, credential)
          case .end(let authorization):
            self.end(task, refusing: challenge, thenSend: authorization)
            completionHandler(.cancelAuthenticationChallenge, nil)
          }
        }
      }
    }
  }

  /// Reports the real cause first, because cancelling a challenge fails the task only as "cancelled".
  private func end(
    _ task: URLSessionTask, refusing challenge: URLAuthenticationChallenge, thenSend authorization: String?
  ) {
    guard let transfer = take(task) else { return }
    if let refusal = challenge.failureResponse as? HTTPURLResponse {
      return transfer.end(with: refusal, authorization: authorization)
    }
    // A challenge with no response is about the connection, as when a pinned certificate does not match.
    let server = task.originalRequest?.url?.serverName ?? "the server"
    let message = "No secure connection to \(server) could be made: the session's delegate rejected it."
    transfer.outcome.resolve(.failure(BreedError(.insecureConnection, message)))
  }

  private func refuse(_ task: URLSessionTask) {
    guard let transfer = take(task) else { return }
    transfer.outcome.resolve(.failure(transfer.limit.error))
    task.cancel()
  }

  private func take(_ task: URLSessionTask) -> Transfer? {
    transfers.withLock { $0.removeValue(forKey: task.taskIdentifier) }
  }
}
