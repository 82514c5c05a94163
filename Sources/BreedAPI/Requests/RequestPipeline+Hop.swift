import WebGroundwork

/// The rules for each hop of a request: the rate limit, validators, cookies, events and the size limit.
extension RequestPipeline {
  func sendHop(_ hop: URLRequest, for request: Request) async throws -> Reply {
    try requireOpen()
    let url = hop.url ?? request.url
    if !request.ignoresRateLimit { try rateLimits.check(url) }
    let names = request.waitsForSignIn ? hop.credentialHeaderNames : []
    if request.waitsForSignIn { try requireLogin(at: url, headerNames: names) }
    let hop = try preparing(hop, to: url)
    if request.tracesCredentials, isIdentified(hop, to: url) { request.trace.withLock { $0.hadCredentials = true } }
    if let validators = request.validators, validators.belong(to: url) {
      let reply = try await load(validators.added(to: hop), for: request)
      // A client that follows redirects itself may have sent the validators to another URL, whose 304 is meaningless.
      if !reply.isNotModified || validators.belong(to: reply.url) { return reply }
    }
    let reply = try await load(hop, for: request)
    // The reply that removes the login's cookie is already a guest's.
    if request.waitsForSignIn, !hop.isWrite, reply.header("Set-Cookie") != nil {
      try requireLogin(at: url, headerNames: names)
    }
    return reply
  }

  /// Throws if the account has signed in before, and a request with these headers has no login now. The server would
  /// take it for a guest's. An app's own client may add any credential, so it is not checked.
  private func requireLogin(at url: URL, headerNames: [String]) throws(BreedError) {
    guard isBackend(url), let client = client as? URLSessionAPIClient,
      !headerNames.contains(where: NameSensitivity.mayHoldLogin),
      cookieJar?.hasLostLogin(at: url) == true,
      !client.credentialHeaders.keys.contains(where: NameSensitivity.mayHoldLogin)
    else { return }
    throw BreedError.unusableToken("The request was not sent, because the login has ended. Sign in again.")
  }

  private func preparing(_ hop: URLRequest, to url: URL) throws(BreedError) -> URLRequest {
    var hop = hop
    if url.origin == URLSet.sampleOrigin {
      guard !hop.isWrite else {
        throw BreedError(
          .invalidRequest,
          "The sample feed's server is not the app's, so nothing is written to it. Set `options.baseURL`, or use a feed of your own."
        )
      }
      hop.removeCredentialHeaders()
    }
    guard let cookieJar else { return hop }
    if hop.httpShouldHandleCookies, hop.value(forHTTPHeaderField: "Cookie") == nil {
      hop.setValue(HTTPCookie.header(of: try cookieJar.cookies(), for: url), forHTTPHeaderField: "Cookie")
    }
    hop.httpShouldHandleCookies = false
    return hop
  }

  func isBackend(_ url: URL?) -> Bool { url?.origin == backendOrigin && backendOrigin != URLSet.sampleOrigin }

  /// Whether the server may know who is asking. An app's own client or delegate may add any credential.
  private func isIdentified(_ hop: URLRequest, to url: URL) -> Bool {
    guard let client = client as? URLSessionAPIClient, !client.hasDelegate, hop.credentialHeaderNames.isEmpty else {
      return true
    }
    return (isBackend(url) && !client.credentialHeaders.isEmpty)
      || (hop.httpShouldHandleCookies && !client.cookies(for: url).isEmpty)
  }

  private func load(_ hop: URLRequest, for request: Request) async throws -> Reply {
    report(.request, of: request, url: hop.url) { "\(hop.httpMethod ?? "GET") \($0)" }
    let pauseCount = rateLimits.pauseCount
    let hadArrived = request.trace.withLock { exchange(&$0.mayHaveArrived, with: true) }
    do {
      // Checked after the flag is set, so that a caller who cancels and then reads the flag cannot miss this request.
      try Task.checkCancellation()
      let (body, response) = try await URLSessionAPIClient.$sendsSessionCredentials.withValue(isBackend(hop.url)) {
        try await client.loadOnce(hop, sizeLimit: request.sizeLimit.remaining)
      }
      guard body.count <= request.sizeLimit.remaining else { throw request.sizeLimit.error }
      report(.reply, of: request, url: response.url, httpStatus: response.statusCode) {
        "HTTP \(response.statusCode) from \($0), \(body.count) bytes"
      }
      let reply = Reply(body: body, response: response)
      if reply.isSuccess || reply.isNotModified { rateLimits.resume(reply.url ?? request.url, sentAfter: pauseCount) }
      if let header = reply.header("Set-Cookie") {
        let cookies = HTTPCookie.cookies(inHeader: header, from: reply.url ?? request.url)
        if reply.status < 400 { request.trace.withLock { $0.setCookieNames.formUnion(cookies.map(\.name)) } }
        if let url = reply.url { store(cookies, from: url, after: hop, for: request) }
      }
      return reply
    } catch {
      try Task.checkCancellation()
      var error = BreedError(transport: error, url: hop.url)
      if error.isBeforeSending { request.trace.withLock { $0.mayHaveArrived = hadArrived } }
      if error.reason == .tooLarge { error = request.sizeLimit.error }
      report(.failure, of: request, url: hop.url) { _ in error.message }
      throw error
    }
  }

  /// A reply that was in flight during a sign-out must not bring the login back.
  private func store(_ cookies: [HTTPCookie], from url: URL, after hop: URLRequest, for request: Request) {
    if let cookieJar {
      guard request.original?.httpShouldHandleCookies != false, request.isCurrent(), isOpen else { return }
      // A read that left before a cookie was set, as by a sign-in, must not replace it with a guest's.
      let sent = hop.value(forHTTPHeaderField: "Cookie") ?? ""
      let current = hop.isWrite ? nil : HTTPCookie.header(of: (try? cookieJar.cookies()) ?? [], for: url)
      let newer = (current?.components(separatedBy: "; ") ?? []).filter { !sent.contains($0) }.map(\.keyAndValue.key)
      cookieJar.store(cookies.filter { !newer.contains($0.name) })
    } else if !isOpen, isBackend(url) {
      // The session has already stored the reply's cookies, so they have to be removed from it.
      (client as? URLSessionAPIClient)?.removeCookies { cookie in
        cookie.isOfHost(of: url) && cookies.contains { $0.name == cookie.name && $0.value == cookie.value }
      }
    }
  }
}

extension BreedError {
  /// Whether the client failed before it could send any of the request.
  var isBeforeSending: Bool {
    [.offline, .cellularDenied, .hostNotFound, .cannotConnect, .insecureConnection, .proxyFailed, .invalidRequest]
      .contains(reason)
  }
}
