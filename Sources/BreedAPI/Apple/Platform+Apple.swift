#if !canImport(FoundationNetworking)
  /// Apple's URLSession needs none of the workarounds in the FoundationNetworking folder.
  enum Platform {
    static func prepare(_ configuration: URLSessionConfiguration) {}
    static func prepare(_ request: URLRequest, for derived: DerivedSession) -> URLRequest { request }
    static func keptSession(for injected: URLSession) -> DerivedSession? { nil }
    static func watchRedirectBody(of task: URLSessionTask, for delegate: TransferDelegate) {}
    static func mayAnswerRedirect(of task: URLSessionTask) -> Bool { true }
    static func cancelWhileDataFlows(_ task: URLSessionTask) { task.cancel() }
    static func explain(_ error: URLError, url: URL?) -> BreedError? { nil }

    /// A session with a delegate lives until it is invalidated.
    static func release(_ session: URLSession) { session.finishTasksAndInvalidate() }

    static func endsChallenge(_ disposition: URLSession.AuthChallengeDisposition, credential: URLCredential?) -> Bool {
      disposition == .cancelAuthenticationChallenge
    }

    /// As in URLSession itself, a challenge about the whole connection goes to the session's method, if there is one.
    static func forward(
      _ challenge: URLAuthenticationChallenge, of task: URLSessionTask, to session: URLSession,
      answer: @escaping TransferDelegate.ChallengeAnswer
    ) {
      let connectionMethods = [
        NSURLAuthenticationMethodServerTrust, NSURLAuthenticationMethodClientCertificate, NSURLAuthenticationMethodNTLM,
        NSURLAuthenticationMethodNegotiate,
      ]
      if connectionMethods.contains(challenge.protectionSpace.authenticationMethod),
        session.delegate?.urlSession?(session, didReceive: challenge, completionHandler: answer) != nil
      {
        return
      }
      let delegate = session.delegate as? any URLSessionTaskDelegate
      if delegate?.urlSession?(session, task: task, didReceive: challenge, completionHandler: answer) != nil { return }
      answer(.performDefaultHandling, nil)
    }
  }
#endif
