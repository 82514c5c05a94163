import WebGroundwork

/// Says what is particular to the endpoints beside a feed, and leaves the rest to the pipeline and the reply store.
struct Backend: Sendable {
  let replies: ReplyStore
  /// The feed's URL and credentials.
  let credentials: Credentials
  let scope: String?
  let clock: WallClock
  let timeout: Duration

  /// Resolves a link against the feed's URL.
  func url(for link: String) throws(BreedError) -> URL {
    guard let url = URL(link: link, relativeTo: credentials.requestURL), url.isWebLink else {
      throw BreedError(.invalidRequest, "Beside this feed, the request's address is not an http or https URL.")
    }
    return url
  }

  func request(for url: URL, retry: RetryPolicy) -> Request {
    Request(
      credentials: credentials.forRequest(to: url), accept: "application/json", sizeLimit: .json, retry: retry,
      deadline: clock.deadline(timeout, for: "The reply"))
  }

  func key(for url: URL) -> String { "json \(url.storageKey) \(scope ?? "")" }

  func value<Value: Decodable & Sendable>(
    at url: URL, maxAge: Duration?, retry: RetryPolicy, decoder: JSONDecoder, since generation: CacheGeneration
  ) async throws -> Value {
    let decode: @Sendable (Data) throws -> Value = { [credentials] body in
      do {
        return try decoder.decode(Value.self, from: body)
      } catch {
        let cause = JSONFault.explain(error, in: body)
        let message = "What \(url.serverName ?? "the server") sent is not the JSON that was expected: \(cause)."
        throw BreedError(.malformedFeed, credentials.redact(message)).caused(by: error)
      }
    }
    var resource = Resource(
      key: key(for: url), isPhoto: false, allowsStale: Self.allowsStale, request: { request(for: url, retry: retry) },
      check: { _ = try decode($0.body) })
    resource.maxAge = maxAge?.bounded.timeInterval
    resource.purpose = String(reflecting: Value.self)
    let loaded = try await replies.load(resource, since: generation)
    if let value = try? decode(loaded.body) { return value }
    // It was stored for another type, as by an earlier version of the app.
    resource.ignoresStored = true
    return try await decode(replies.load(resource, since: generation).body)
  }

  /// A server that refuses the request has answered it. Hiding that would show a person what is no longer theirs.
  @Sendable private static func allowsStale(after error: BreedError) -> Bool {
    let isRefusal = (400..<500).contains(error.httpStatus ?? 0) && !error.isRetryable
    return !isRefusal && error.reason != .unauthorized
  }
}
