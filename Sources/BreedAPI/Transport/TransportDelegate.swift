import BreedSupport

/// Collects each task's body up to its limit, and answers redirects and challenges.
final class TransportDelegate: NSObject, URLSessionDataDelegate, Sendable {
  typealias Reply = (Data, HTTPURLResponse)
  typealias ChallengeAnswer = @Sendable (URLSession.AuthChallengeDisposition, URLCredential?) -> Void

  private struct Transfer {
    let result: Promise<Reply>
    let limit: SizeLimit
    var body: Data = Data()

    /// Returns false if the chunk would pass the limit. A body that comes in one chunk is not copied.
    mutating func add(_ chunk: Data) -> Bool {
      guard body.count + chunk.count <= limit.remaining else { return false }
      if body.isEmpty { body = chunk } else { body.append(chunk) }
      return true
    }
  }

  private static let watchQueue = DispatchQueue(label: "Breeds.watch")

  let injected: URLSession
  private let transfers = Locked<[Int: Transfer]>([:])

  init(injected: URLSession) {
    self.injected = injected
  }

  func begin(_ task: URLSessionTask, limit: SizeLimit) -> Promise<Reply> {
    let result = Promise<Reply>()
    transfers.withLock { $0[task.taskIdentifier] = Transfer(result: result, limit: limit) }
    watchSize(of: task)
    return result
  }

  func abandon(_ task: URLSessionTask) {
    if take(task) != nil { task.cancel() }
  }

  func urlSession(
    _ session: URLSession, dataTask: URLSessionDataTask, didReceive response: URLResponse,
    completionHandler: @escaping @Sendable (URLSession.ResponseDisposition) -> Void
  ) {
    let announcesBody =
      dataTask.originalRequest?.httpMethod != "HEAD" && (response as? HTTPURLResponse)?.statusCode != 304
    if announcesBody, let limit = transfers.withLock({ $0[dataTask.taskIdentifier]?.limit }),
      response.expectedContentLength > limit.remaining
    {
      refuse(dataTask)
    }
    completionHandler(.allow)
  }

  func urlSession(_ session: URLSession, dataTask: URLSessionDataTask, didReceive data: Data) {
    let fits = transfers.withLock { $0[dataTask.taskIdentifier]?.add(data) }
    if fits == false { refuse(dataTask) }
  }

  func urlSession(_ session: URLSession, task: URLSessionTask, didCompleteWithError error: (any Error)?) {
    guard let transfer = take(task) else { return }
    if let error {
      transfer.result.resolve(.failure(BreedError(transport: error, url: task.originalRequest?.url)))
    } else if let response = task.response as? HTTPURLResponse {
      transfer.result.resolve(.success((transfer.body, response)))
    } else {
      transfer.result.resolve(
        .failure(BreedError(transport: URLError(.cannotParseResponse), url: task.originalRequest?.url)))
    }
  }

  func urlSession(
    _ session: URLSession, task: URLSessionTask, willPerformHTTPRedirection response: HTTPURLResponse,
    newRequest request: URLRequest, completionHandler: @escaping @Sendable (URLRequest?) -> Void
  ) {
    // Answering for a cancelled task traps on Linux.
    guard task.state == .running else { return }
    do {
      completionHandler(try RedirectRule.apply(to: request, after: response, original: task.originalRequest))
    } catch {
      take(task)?.result.resolve(.failure(error))
      completionHandler(nil)
    }
  }

  func urlSession(
    _ session: URLSession, task: URLSessionTask, didReceive challenge: URLAuthenticationChallenge,
    completionHandler: @escaping ChallengeAnswer
  ) {
    guard let refusal = challenge.failureResponse as? HTTPURLResponse else {
      return forward(challenge, of: task, to: completionHandler)
    }
    // A server's request for a password is a 401 to report. On Linux its default handling never ends.
    forward(challenge, of: task) { [self] disposition, credential in
      if disposition == .useCredential, let credential {
        transfers.withLock { $0[task.taskIdentifier]?.body = Data() }
        return completionHandler(.useCredential, credential)
      }
      if let transfer = take(task) { transfer.result.resolve(.success((transfer.body, refusal))) }
      completionHandler(.cancelAuthenticationChallenge, nil)
    }
  }

  /// Asks the injected session's delegate, so that an app's certificate pinning still holds.
  private func forward(
    _ challenge: URLAuthenticationChallenge, of task: URLSessionTask, to answer: @escaping ChallengeAnswer
  ) {
    #if canImport(FoundationNetworking)
      // A delegate that has no such method answers with default handling here, where methods cannot be optional.
      guard let delegate = injected.delegate as? any URLSessionTaskDelegate else {
        return answer(.performDefaultHandling, nil)
      }
      delegate.urlSession(injected, task: task, didReceive: challenge, completionHandler: answer)
    #else
      let isForSession = challenge.failureResponse == nil
      if isForSession, injected.delegate?.urlSession?(injected, didReceive: challenge, completionHandler: answer) != nil
      {
        return
      }
      let delegate = injected.delegate as? any URLSessionTaskDelegate
      if delegate?.urlSession?(injected, task: task, didReceive: challenge, completionHandler: answer) != nil { return }
      answer(.performDefaultHandling, nil)
    #endif
  }

  /// Linux gathers a redirect's body in memory and tells no delegate, so the task itself is asked now and then.
  private func watchSize(of task: URLSessionTask) {
    Self.watchQueue.asyncAfter(deadline: .now() + .milliseconds(200)) { [weak self, weak task] in
      guard let self, let task, let limit = transfers.withLock({ $0[task.taskIdentifier]?.limit }) else { return }
      let isRedirectPending = task.response == nil && task.originalRequest?.httpMethod != "HEAD"
      let size = max(task.countOfBytesExpectedToReceive, task.countOfBytesReceived)
      if isRedirectPending, size > limit.remaining { refuse(task) } else { watchSize(of: task) }
    }
  }

  /// Linux ignores the `.cancel` disposition, and `cancel()` blocks while data flows. So the caller is answered first,
  /// later chunks are dropped, and the cancellation waits elsewhere.
  private func refuse(_ task: URLSessionTask) {
    guard let transfer = take(task) else { return }
    transfer.result.resolve(.failure(transfer.limit.error))
    DispatchQueue(label: "Breeds.cancel").async { task.cancel() }
  }

  private func take(_ task: URLSessionTask) -> Transfer? {
    transfers.withLock { $0.removeValue(forKey: task.taskIdentifier) }
  }
}
