#if canImport(FoundationNetworking)
  /// What a derived session needs on Linux. FoundationNetworking's own HTTP protocol crashes the process on some replies,
  /// and spins while it waits for any, so ``CurlProtocol`` takes its place.
  struct Platform: @unchecked Sendable {
    let configuration: URLSessionConfiguration
    let pool: CurlPool

    init(adapting configuration: URLSessionConfiguration) {
      CurlProtocol.install(in: configuration)
      self.configuration = configuration
      pool = CurlPool(connectionsPerHost: configuration.httpMaximumConnectionsPerHost)
    }

    /// A session goes with its last reference here, and invalidating one would silence tasks that are still ending.
    static func release(_ session: URLSession) {}

    /// Asks the session's delegate. Foundation would meet a credential by putting its own HTTP protocol back, and any
    /// other answer by hanging. So a server's challenge always ends the task, and a password goes out in a new one.
    /// - Parameter failures: How many such tasks came before, which Foundation cannot know.
    static func ask(
      _ session: URLSession, about challenge: URLAuthenticationChallenge, of task: URLSessionTask, failures: Int,
      answer: @escaping @Sendable (ChallengeAnswer) -> Void
    ) {
      guard let delegate = session.delegate as? any URLSessionTaskDelegate, let sender = challenge.sender else {
        return answer(challenge.failureResponse == nil ? .proceed(.performDefaultHandling, nil) : .end())
      }
      let counted = URLAuthenticationChallenge(
        protectionSpace: challenge.protectionSpace, proposedCredential: challenge.proposedCredential,
        previousFailureCount: failures, failureResponse: challenge.failureResponse, error: challenge.error,
        sender: sender)
      delegate.urlSession(session, task: task, didReceive: counted) { disposition, credential in
        guard counted.failureResponse != nil else { return answer(.proceed(disposition, credential)) }
        guard disposition == .useCredential, let user = credential?.user, let password = credential?.password,
          counted.protectionSpace.authenticationMethod == NSURLAuthenticationMethodHTTPBasic
        else { return answer(.end()) }
        answer(.end(thenSend: "Basic " + Data("\(user):\(password)".utf8).base64EncodedString()))
      }
    }
  }
#endif
