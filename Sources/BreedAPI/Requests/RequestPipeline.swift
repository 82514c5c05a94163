import BreedSupport

/// The one way in which the core fetches anything: credentials, redirects, retries, the deadline, the size limit and
/// events. It knows nothing of feeds or photos.
package struct RequestPipeline: Sendable {
  /// What to get, and the rules for getting it.
  package struct Request: Sendable {
    package var url: URL
    /// The media types to ask for.
    package var accept: String
    /// With these, a 304 counts as a success.
    package var validators: Validators
    package var secrets: Secrets
    package var sizeLimit: SizeLimit
    package var retry: RetryPolicy
    package var deadline: Deadline

    /// The credentials in `url`, and the key, go to that URL's origin and nowhere else.
    package init(
      url: URL, apiKey: String? = nil, accept: String, validators: Validators = Validators(), sizeLimit: SizeLimit,
      retry: RetryPolicy, deadline: Deadline
    ) {
      secrets = Secrets(in: url, apiKey: apiKey)
      self.url = secrets.requestURL
      self.accept = accept
      self.validators = validators
      self.sizeLimit = sizeLimit
      self.retry = retry
      self.deadline = deadline
    }
  }

  private let transport: any Transport
  private let userAgent: String?
  private let onEvent: (@Sendable (BreedEvent) -> Void)?

  /// Requests go through `client`, or else through `session`, which is not asked for until the first of them.
  package init(
    client: (any APIClient)?, session: @escaping @Sendable () -> URLSession, userAgent: String?,
    onEvent: (@Sendable (BreedEvent) -> Void)?
  ) {
    transport = client.map(ClientTransport.init) ?? SessionTransport(session: session)
    self.userAgent = userAgent
    self.onEvent = onEvent
  }

  /// Returns a successful reply.
  /// - Throws: A `BreedError` with no secret in it, or `CancellationError`.
  package func send(_ request: Request) async throws -> Reply {
    do {
      return try await request.deadline.enforce { try await sendWithRetries(request) }
    } catch let error as BreedError {
      throw error.reworded(request.secrets.redact)
    }
  }

  /// Tells the watcher of a step in `request`. The message is made only if there is a watcher.
  func report(
    _ kind: BreedEvent.Kind, of request: Request, url: URL?, httpStatus: Int? = nil, message: (String) -> String
  ) {
    guard let onEvent else { return }
    // A redirect or a next page may bring secrets of its own.
    let address = request.secrets.redact(Secrets(in: url ?? request.url, apiKey: nil).publicURL.absoluteString)
    let text = request.secrets.redact(message(address))
    onEvent(BreedEvent(kind: kind, message: text, url: URL(string: address), httpStatus: httpStatus))
  }

  private func sendWithRetries(_ request: Request) async throws -> Reply {
    let first = try urlRequest(for: request)
    var attempt = 1
    while true {
      do {
        let reply = try await Redirects.follow(first) { try await sendOnce($0, for: request) }
        if reply.isSuccess || reply.isNotModified && !request.validators.isEmpty { return reply }
        throw BreedError(refusal: reply, now: request.deadline.now())
      } catch let error as BreedError {
        try await wait(afterAttempt: attempt, of: request, error: error)
        attempt += 1
      }
    }
  }

  private func urlRequest(for request: Request) throws(BreedError) -> URLRequest {
    var headers = request.secrets.headers(for: request.url)
    headers["Accept"] = request.accept
    headers["User-Agent"] = userAgent
    headers["If-None-Match"] = request.validators.etag
    headers["If-Modified-Since"] = request.validators.lastModified
    var urlRequest = URLRequest(url: request.url)
    for (name, value) in headers {
      guard value.fitsInHeader else {
        let subject = name == "x-api-key" ? "The API key" : "The \(name)"
        throw BreedError(.invalidRequest, "\(subject) has characters that cannot be sent in a header.")
      }
      urlRequest.setValue(value, forHTTPHeaderField: name)
    }
    return urlRequest
  }

  private func sendOnce(_ hop: URLRequest, for request: Request) async throws -> Reply {
    report(.request, of: request, url: hop.url) { "GET \($0)" }
    do {
      let reply = try await transport.send(hop, limit: request.sizeLimit)
      report(.reply, of: request, url: reply.url, httpStatus: reply.status) {
        "HTTP \(reply.status) from \($0), \(reply.body.count) bytes"
      }
      return reply
    } catch let error as BreedError {
      report(.failure, of: request, url: hop.url) { _ in error.message }
      throw error
    }
  }

  /// Returns when it is time for the next attempt, or throws `error` if there is to be none.
  private func wait(afterAttempt attempt: Int, of request: Request, error: BreedError) async throws {
    guard let delay = request.retry.delay(afterAttempt: attempt, error: error) else {
      throw error.advising(wait: error.retryAfter)
    }
    guard request.deadline.leavesTime(for: delay) else { throw error.advising(wait: delay) }
    try await request.deadline.sleep(for: delay) {
      report(.retry, of: request, url: request.url) { _ in
        "Retrying in \(delay.inWords) (attempt \(attempt + 1) of \(request.retry.attempts))"
      }
    }
  }
}

extension BreedError {
  /// Says when to come back, if that may help.
  fileprivate func advising(wait: Duration?) -> BreedError {
    guard let wait, isRetryable else { return self }
    let seconds = max(wait.bounded.timeInterval.rounded(.up), 1)
    var error = reworded { "\($0) Try again in \(Duration.seconds(seconds).inWords)." }
    error.retryAfter = wait
    return error
  }
}
