import WebGroundwork

/// An account's own cookies, which take the place of the session's.
package protocol CookieJar: Sendable {
  /// Throws if they cannot be read for now. A request without them could get a guest's cookie in place of the login.
  func cookies() throws(BreedError) -> [HTTPCookie]

  func store(_ cookies: [HTTPCookie])

  /// Whether the account has signed in before, and has no cookie of a login for this URL.
  func hasLostLogin(at url: URL) -> Bool
}

/// Sends every request of the core. From the outermost layer to the innermost, it applies the deadline, retries,
/// authorization and redirects, and then the rules for each hop. It does not depend on feeds or photos.
package struct RequestPipeline: Sendable {
  let client: any APIClient
  /// The only origin that gets the session's credentials.
  let backendOrigin: String
  let cookieJar: (any CookieJar)?
  let rateLimits = RateLimits()
  /// The headers that every request has.
  private let headers: [String: String]
  private let onEvent: (@Sendable (BreedEvent) -> Void)?
  package let reachability: Reachability
  private let closure = Locked<BreedError?>(nil)
  private let check = Locked<(@Sendable () -> Void)?>(nil)

  package init(
    client: any APIClient, backendOrigin: String, cookieJar: (any CookieJar)?, headers: [String: String],
    reachability: Reachability, onEvent: (@Sendable (BreedEvent) -> Void)?
  ) {
    self.client = client
    self.backendOrigin = backendOrigin
    self.cookieJar = cookieJar
    self.headers = headers
    self.reachability = reachability
    self.onEvent = onEvent
  }

  /// Returns a successful reply, or a 304 that confirms the request's validators.
  /// - Throws: A `BreedError` with no secret in it, or `CancellationError`.
  package func send(_ request: Request) async throws -> Reply {
    do {
      let reply = try await request.deadline.enforce { try await sendWithRetries(request) }
      noteOutcome(of: request, error: nil)
      return reply
    } catch {
      if let seeOther = request.trace.value.seeOther { return seeOther }
      guard let error = error as? BreedError else { throw error }
      noteOutcome(of: request, error: error)
      throw error.reworded(request.credentials.redact)
    }
  }

  /// The refusal that a successful reply reports in its JSON object, by the rule for a feed.
  ///
  /// A record may have a field such as `"status": "failed"`, so the caller first rules out that the reply is one.
  package func reportedError(in reply: Reply, to request: Request) -> BreedError? {
    guard reply.isSuccess, ErrorReport.marker(in: reply.body) != nil else { return nil }
    let credentials = credentials(of: request)
    return BreedError(reportedIn: reply, hiding: credentials.scrubber).reworded(credentials.redact)
  }

  /// Makes every later request, retry and redirect fail with `error`.
  package func close(because error: BreedError) {
    closure.withLock { $0 = error }
  }

  /// Runs `check` before each request and each use of a cached reply, so that it can close the pipeline in time.
  package func beforeUse(_ check: @escaping @Sendable () -> Void) {
    self.check.withLock { $0 = check }
  }

  package func requireOpen() throws(BreedError) {
    check.value?()
    if let error = closure.value { throw error }
  }

  package var isOpen: Bool { closure.withLock { $0 == nil } }

  package var cookieNames: [String] {
    ((try? cookieJar?.cookies()) ?? []).filter { $0.expiresDate ?? .distantFuture > Date() }.map(\.name)
  }

  /// The request's credentials, along with any that the session or the cookie jar adds. A reply may repeat either.
  package func credentials(of request: Request) -> Credentials {
    let standard = client as? URLSessionAPIClient
    let cookies = cookieJar.map { (try? $0.cookies()) ?? [] } ?? standard?.cookies(for: request.url) ?? []
    var credentials = request.credentials
    credentials.hide(headers: standard?.credentialHeaders ?? [:])
    credentials.hide(headers: HTTPCookie.header(of: cookies, for: request.url).map { ["Cookie": $0] } ?? [:])
    return credentials
  }

  /// Sends an event to the `onEvent` handler. The message is built only if there is a handler.
  func report(
    _ kind: BreedEvent.Kind, of request: Request, url: URL?, httpStatus: Int? = nil, message: (String) -> String
  ) {
    guard let onEvent else { return }
    let address = request.credentials.address(of: url ?? request.url)
    let text = request.credentials.redact(message(address))
    onEvent(BreedEvent(kind: kind, message: text, url: URL(string: address), httpStatus: httpStatus))
  }

  /// A photo is first requested without credentials, so its 401 says nothing about the login.
  private func noteOutcome(of request: Request, error: BreedError?) {
    let isBackend = request.url.origin == backendOrigin
    reachability.note(error, isOfBackend: isBackend, showsLogin: isBackend && !request.tracesCredentials)
  }

  private func sendWithRetries(_ request: Request) async throws -> Reply {
    let first = try urlRequest(for: request)
    var attempt = 1
    try requireOpen()
    while true {
      do {
        let reply = try await sendAuthorized(first, for: request)
        guard request.accepts(reply) else { throw refusal(reply, of: request) }
        return reply
      } catch let error as BreedError {
        try await wait(afterAttempt: attempt, of: request, error: error)
        attempt += 1
        try requireOpen()
        guard request.isCurrent() else { throw error }
      }
    }
  }

  private func urlRequest(for request: Request) throws(BreedError) -> URLRequest {
    var urlRequest = request.original ?? URLRequest(url: request.url)
    urlRequest.url = request.url
    // The first value of a header wins.
    let defaults = [
      request.headers, ["Accept": request.accept], request.credentials.headers(for: request.url), headers,
    ]
    for (name, value) in defaults.joined() where urlRequest.value(forHTTPHeaderField: name) == nil {
      guard value.fitsInHeader else {
        let subject = name == "x-api-key" ? "The API key" : "The \(name)"
        throw BreedError(.invalidRequest, "\(subject) has characters that cannot be sent in a header.")
      }
      urlRequest.setValue(value, forHTTPHeaderField: name)
    }
    return urlRequest
  }

  /// Sends the request with the app's authorization, and once more with a new one if that is rejected.
  private func sendAuthorized(_ first: URLRequest, for request: Request) async throws -> Reply {
    func send(authorization: String?) async throws -> Reply {
      var first = first
      if let authorization, !authorization.isEmpty {
        first.setValue(authorization, forHTTPHeaderField: "Authorization")
      }
      let reply = try await Redirects.follow(first) { seeOther in
        request.trace.withLock { $0.seeOther = seeOther }
      } send: { hop in
        if hop.isWrite, let url = hop.url, url != request.url { await request.willRedirectWrite?(url) }
        return try await sendHop(hop, for: request)
      }
      return checkingExpiry(of: reply, to: first, for: request)
    }
    guard let authorizer = request.credentials.authorizer, first.value(forHTTPHeaderField: "Authorization") == nil,
      !authorizer.isCalledFromItsClosure
    else { return try await send(authorization: nil) }
    var grant = try await authorizer.grant()
    // A server may store a write with an expired token as a guest's.
    if first.isWrite, TokenClaims(in: grant.header)?.expiry ?? .distantFuture <= request.deadline.now() {
      let old = grant
      do {
        if try await !authorizer.renew(old, within: request.deadline).isEmpty { grant = try await authorizer.grant() }
      } catch  where !request.waitsForSignIn {
        // The app's own request may be the one that signs in again.
      }
      if request.waitsForSignIn, grant.header == old.header { try await requireValidAtServer(old.header, for: request) }
    }
    if request.waitsForSignIn { try await authorizer.requireToken(grant.header) }
    try requireSameAccount(for: request)
    let hadArrived = request.trace.value.mayHaveArrived
    let reply = try await send(authorization: grant.header)
    guard reply.status == 401, request.credentials.reached(reply) else { return reply }
    // The server has refused it, so only its repeat can have an effect.
    if reply.redirects.isEmpty, !reply.isForExpiredToken { request.trace.withLock { $0.mayHaveArrived = hadArrived } }
    try requireSameAccount(for: request)
    let renewed = try await authorizer.renew(grant, within: request.deadline)
    if request.waitsForSignIn { try await authorizer.requireToken(renewed) }
    try requireSameAccount(for: request)
    // A streamed body has been read, and cannot be sent again.
    return first.httpBodyStream == nil ? try await send(authorization: renewed) : reply
  }

  /// Throws unless a read shows that the token has not expired by the server's clock. The device's clock may be wrong.
  private func requireValidAtServer(_ authorization: String, for write: Request) async throws {
    try requireSameAccount(for: write)
    var read = Request(
      credentials: write.credentials, accept: write.accept, sizeLimit: write.sizeLimit, retry: .off,
      deadline: write.deadline)
    read.url = write.url
    var probe = try urlRequest(for: read)
    probe.httpMethod = "HEAD"
    let reply = try await sendHop(probe, for: read)
    let age = TimeInterval(ageHeader: reply.header("Age"))
    let date = reply.date(in: "Date", now: write.deadline.now())?.addingTimeInterval(age)
    guard TokenClaims(in: authorization)?.expiry ?? .distantFuture <= date ?? .distantFuture else { return }
    throw BreedError.unusableToken("The change was not sent, because its token has expired. Sign in again.")
  }

  /// Returns a 401 in place of a reply that the server may have given to a guest, because the token had expired.
  private func checkingExpiry(of reply: Reply, to first: URLRequest, for request: Request) -> Reply {
    // A request that renews the token may have the expired one on purpose. A redirect to another origin drops it.
    guard request.credentials.authorizer?.isCalledFromItsClosure != true, request.trace.value.seeOther == nil,
      (reply.redirects + [reply]).allSatisfy({ $0.url?.origin == request.url.origin })
    else { return reply }
    let sessionHeaders = isBackend(request.url) ? (client as? URLSessionAPIClient)?.credentialHeaders : nil
    let authorization =
      first.value(forHTTPHeaderField: "Authorization")
      ?? sessionHeaders?.first { $0.key.lowercased() == "authorization" }?.value
    // A photo that a guest may see is the same photo.
    return reply.checkingExpiry(
      of: authorization, trustsSuccess: first.isWrite || request.tracesCredentials, now: request.deadline.now())
  }

  private func requireSameAccount(for request: Request) throws(BreedError) {
    try requireOpen()
    guard request.isCurrent() else {
      throw BreedError(
        .unauthorized, "The cache was cleared after the request began, so it was not sent with a new token.")
    }
  }

  /// Returns the error for an unsuccessful reply, and records its `Retry-After`.
  private func refusal(_ reply: Reply, of request: Request) -> BreedError {
    var error = BreedError(refusal: reply, hiding: credentials(of: request).scrubber, now: request.deadline.now())
    error.isOfEndedLogin = request.forbiddenMeansSignIn && reply.status == 403 && !reply.isRateLimit
    if let wait = error.retryAfter {
      rateLimits.pause(reply.url ?? request.url, until: request.deadline.after(min(wait, RateLimits.longestPause)))
    }
    guard error.reason == .unauthorized, !reply.isForExpiredToken else { return error }
    return error.reworded { $0 + request.credentials.explain(refusal: reply) }
  }

  /// Waits until the next attempt is due, or throws `error` if the request will not be retried.
  private func wait(afterAttempt attempt: Int, of request: Request, error: BreedError) async throws {
    let wasNeverSent = attempt == 1 && error.reason == .rateLimited && error.httpStatus == nil
    guard !wasNeverSent, let delay = request.retry.delay(afterAttempt: attempt, error: error) else {
      throw error.addingRetryAdvice(wait: error.retryAfter)
    }
    guard delay < request.deadline.remaining else { throw error.addingRetryAdvice(wait: delay) }
    // The wait starts before the event is sent, so a test that receives the event can advance its clock at once.
    let end = request.deadline.after(delay)
    report(.retry, of: request, url: request.url) { _ in
      "Retrying in \(delay.inWords) (attempt \(attempt + 1) of \(request.retry.attempts))"
    }
    try await end.sleep()
  }
}

extension BreedError {
  /// Adds the time to wait to the error, if a later retry may succeed.
  fileprivate func addingRetryAdvice(wait: Duration?) -> BreedError {
    guard let wait, isRetryable else { return self }
    let seconds = max(wait.bounded.timeInterval.rounded(.up), 1)
    var error = reworded { "\($0) Try again in \(Duration.seconds(seconds).inWords)." }
    error.retryAfter = wait
    return error
  }
}
