import WebGroundwork

extension BreedRepository {
  /// Returns the JSON of another endpoint, from the cache if it is fresh there.
  ///
  /// It has the feed's retries, deadline and rate limit, and its credentials if it is at the feed's origin. Concurrent
  /// calls share one request. Only a reply that decodes is stored, and it is given stale when the network or the server
  /// fails.
  ///
  /// ```swift
  /// let gallery = try await repository.value(
  ///   [CatImage].self, at: "images/search", query: ["breed_id": id], maxAge: .seconds(86_400))
  /// ```
  /// - Parameters:
  ///   - type: What to decode.
  ///   - path: A link, which is resolved against the feed's URL.
  ///   - query: Items to add to it. They are escaped.
  ///   - maxAge: How long a stored reply is used without asking. By default, as long as the server said, if it did.
  ///   - decoder: By default, one that reads snake_case keys.
  /// - Returns: The decoded value.
  /// - Throws: A `BreedError`, or `CancellationError`.
  public nonisolated func value<Value: Decodable & Sendable>(
    _ type: Value.Type, at path: String, query: [String: String] = [:], maxAge: Duration? = nil,
    decoder: JSONDecoder? = nil
  ) async throws -> Value {
    let url = try backend.url(for: path, query: query)
    let snakeCase = JSONDecoder()
    snakeCase.keyDecodingStrategy = .convertFromSnakeCase
    return try await json.value(
      of: json.resource(at: url, maxAge: maxAge), at: url, retry: options.retry, decoder: decoder ?? snakeCase)
  }

  /// Sends any request, by the rules of ``value(_:at:query:maxAge:decoder:)`` but with no cache.
  ///
  /// A relative URL is resolved against the feed's. Only a GET is retried, since anything else may already have had its
  /// effect. The request's own headers win over the repository's.
  /// - Throws: A `BreedError`, also for a status that is no success; or `CancellationError`.
  @discardableResult
  public nonisolated func send(_ request: URLRequest) async throws -> (Data, HTTPURLResponse) {
    guard let link = request.url?.absoluteString else { throw BreedError(.invalidRequest, "The request has no URL.") }
    let isGet = (request.httpMethod ?? "GET").uppercased() == "GET"
    var outgoing = backend.request(for: try backend.url(for: link), retry: isGet ? options.retry : .off)
    outgoing.original = request
    outgoing.credentials.hide(headers: request.allHTTPHeaderFields ?? [:])
    let reply = try await pipeline.send(outgoing)
    return (reply.body, reply.response)
  }
}
