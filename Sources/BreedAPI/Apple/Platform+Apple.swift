#if !canImport(FoundationNetworking)
  /// The platform-specific setup of a ``DerivedSession`` on Apple platforms, where URLSession does the loading.
  struct Platform: Sendable {
    init(adapting configuration: URLSessionConfiguration) {
      // Waiting would turn being offline into a time-out, and hold back cached data until then.
      configuration.waitsForConnectivity = false
    }

    /// Two sessions must not share a background identifier, so a background session gives only these settings.
    static func copyConfiguration(of session: URLSession) -> URLSessionConfiguration {
      let original = session.configuration
      guard original.identifier != nil else { return original.copy() as? URLSessionConfiguration ?? .ephemeral }
      let foreground = URLSessionConfiguration.ephemeral
      foreground.httpAdditionalHeaders = original.httpAdditionalHeaders
      foreground.httpCookieStorage = original.httpCookieStorage
      foreground.allowsCellularAccess = original.allowsCellularAccess
      return foreground
    }

    /// URLSession adds the cookies itself.
    func addingCookies(to request: URLRequest) -> URLRequest { request }

    /// A session that has a delegate leaks unless it is invalidated.
    static func release(_ session: URLSession) { session.finishTasksAndInvalidate() }

    /// Forwards a challenge to the app's delegate. As in URLSession, a connection-level challenge goes to the
    /// session-level method if the delegate has one, and any other challenge goes to the task-level method.
    static func ask(
      _ session: URLSession, about challenge: URLAuthenticationChallenge, of task: URLSessionTask, failures: Int,
      answer: @escaping @Sendable (ChallengeAnswer) -> Void
    ) {
      let handler: @Sendable (URLSession.AuthChallengeDisposition, URLCredential?) -> Void = {
        answer($0 == .cancelAuthenticationChallenge ? .end() : .proceed($0, $1))
      }
      let connectionMethods = [
        NSURLAuthenticationMethodServerTrust, NSURLAuthenticationMethodClientCertificate, NSURLAuthenticationMethodNTLM,
        NSURLAuthenticationMethodNegotiate,
      ]
      if connectionMethods.contains(challenge.protectionSpace.authenticationMethod),
        session.delegate?.urlSession?(session, didReceive: challenge, completionHandler: handler) != nil
      {
        return
      }
      let delegate = session.delegate as? any URLSessionTaskDelegate
      if delegate?.urlSession?(session, task: task, didReceive: challenge, completionHandler: handler) != nil { return }
      handler(.performDefaultHandling, nil)
    }
  }
#endif
