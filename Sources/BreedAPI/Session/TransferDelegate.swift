import BreedSupport

/// Collects each task's body up to its limit, declines redirects and passes challenges on.
final class TransferDelegate: NSObject, URLSessionDataDelegate, Sendable {
  typealias ChallengeAnswer = @Sendable (URLSession.AuthChallengeDisposition, URLCredential?) -> Void

  private struct Transfer {
    let reply: Promise<Reply>
    let limit: SizeLimit
    var body: Data = Data()

    /// Returns false if the chunk would pass the limit. A body that comes in one chunk is not copied.
    mutating func add(_ chunk: Data) -> Bool {
      guard body.count + chunk.count <= limit.remaining else { return false }
      if body.isEmpty { body = chunk } else { body.append(chunk) }
      return true
    }
  }

  let injected: URLSession
  private let transfers = Locked<[Int: Transfer]>([:])

  init(injected: URLSession) {
    self.injected = injected
  }

  func begin(_ task: URLSessionTask, limit: SizeLimit) -> Promise<Reply> {
    let reply = Promise<Reply>()
    transfers.withLock { $0[task.taskIdentifier] = Transfer(reply: reply, limit: limit) }
    Platform.watchRedirectBody(of: task, for: self)
    return reply
  }

  func abandon(_ task: URLSessionTask) {
    if take(task) != nil { task.cancel() }
  }

  /// Ends the task if `size` is past its limit. Returns whether it is still under way.
  @discardableResult
  func check(_ task: URLSessionTask, size: Int64) -> Bool {
    guard let limit = transfers.withLock({ $0[task.taskIdentifier]?.limit }) else { return false }
    guard size > limit.remaining, task.originalRequest?.httpMethod != "HEAD" else { return true }
    refuse(task)
    return false
  }

  func urlSession(
    _ session: URLSession, dataTask: URLSessionDataTask, didReceive response: URLResponse,
    completionHandler: @escaping @Sendable (URLSession.ResponseDisposition) -> Void
  ) {
    if (response as? HTTPURLResponse)?.statusCode != 304 { check(dataTask, size: response.expectedContentLength) }
    completionHandler(.allow)
  }

  func urlSession(_ session: URLSession, dataTask: URLSessionDataTask, didReceive data: Data) {
    let fits = transfers.withLock { $0[dataTask.taskIdentifier]?.add(data) }
    if fits == false { refuse(dataTask) }
  }

  func urlSession(_ session: URLSession, task: URLSessionTask, didCompleteWithError error: (any Error)?) {
    guard let transfer = take(task) else { return }
    if error == nil, let response = task.response as? HTTPURLResponse {
      transfer.reply.resolve(.success(Reply(body: transfer.body, response: response)))
    } else {
      let cause = error ?? URLError(.cannotParseResponse)
      transfer.reply.resolve(.failure(BreedError(transport: cause, url: task.originalRequest?.url)))
    }
  }

  func urlSession(
    _ session: URLSession, task: URLSessionTask, willPerformHTTPRedirection response: HTTPURLResponse,
    newRequest request: URLRequest, completionHandler: @escaping @Sendable (URLRequest?) -> Void
  ) {
    take(task)?.reply.resolve(.success(Reply(body: Data(), response: response)))
    if Platform.mayAnswerRedirect(of: task) { completionHandler(nil) }
  }

  /// Asks the injected session's delegate, so that an app's certificate pinning still holds.
  func urlSession(
    _ session: URLSession, task: URLSessionTask, didReceive challenge: URLAuthenticationChallenge,
    completionHandler: @escaping ChallengeAnswer
  ) {
    guard let refusal = challenge.failureResponse as? HTTPURLResponse else {
      return Platform.forward(challenge, of: task, to: injected, answer: completionHandler)
    }
    Platform.forward(challenge, of: task, to: injected) { [self] disposition, credential in
      guard Platform.endsChallenge(disposition, credential: credential) else {
        transfers.withLock { $0[task.taskIdentifier]?.body = Data() }
        return completionHandler(disposition, credential)
      }
      // Cancelling a challenge fails the task as "cancelled", so the server's 401 is reported first.
      if let transfer = take(task) { transfer.reply.resolve(.success(Reply(body: transfer.body, response: refusal))) }
      completionHandler(.cancelAuthenticationChallenge, nil)
    }
  }

  private func refuse(_ task: URLSessionTask) {
    guard let transfer = take(task) else { return }
    transfer.reply.resolve(.failure(transfer.limit.error))
    Platform.cancelWhileDataFlows(task)
  }

  private func take(_ task: URLSessionTask) -> Transfer? {
    transfers.withLock { $0.removeValue(forKey: task.taskIdentifier) }
  }
}
