extension BreedRepository {
  /// Returns the JSON of another endpoint, from the cache if it is fresh there.
  ///
  /// The request has the feed's retries, deadline and rate limit, and its credentials if it goes to the backend.
  /// Concurrent calls share one request. Only a reply that decodes is stored. If the network or the server fails, the
  /// stored value is returned as stale. A refusal is thrown, and removes the stored value unless it is a 401.
  /// Inside an outbox's action, the server is always asked, and any failure is thrown.
  ///
  /// ```swift
  /// let page = try await repository.fetch([CatImage].self, at: "images/search", query: query, maxAge: day)
  /// let total = page.header("Pagination-Count")
  /// ```
  /// - Parameters:
  ///   - type: What to decode. An empty reply counts as JSON `null`, so it needs an optional type.
  ///   - path: A link, which is resolved against the backend's URL.
  ///   - query: Items to add to it. They are escaped.
  ///   - maxAge: How long a reply is fresh after it arrived. By default, as long as the server said, if it did.
  ///   - decoder: By default, that of the repository's options.
  /// - Returns: The value, its headers, and whether it is stale.
  /// - Throws: A `BreedError`, or `CancellationError`.
  public nonisolated func fetch<Value: Decodable & Sendable>(
    _ type: Value.Type, at path: Path, query: [String: String] = [:], maxAge: Duration? = nil,
    decoder: JSONDecoder? = nil
  ) async throws -> Fetched<Value> {
    let url = try url(for: path, query: query)
    guard let attempt = ActionAttempt.running else {
      return try await loader(of: type, at: url, maxAge: maxAge, decoder: decoder).fetch()
    }
    return try await attempt.read(url, with: self, age: { Freshness.age(by: $0.header) }) {
      var loader = loader(
        of: type, at: url, maxAge: .zero, decoder: decoder, retries: attempt.maySleep, waitsForSignIn: true)
      // The action waits after a web page, as it does when a write gets one.
      loader.decode = { [decode = loader.decode] json, reply in
        if let error = reply?.webPageError { throw error }
        return try decode(json, reply)
      }
      return try await loader.download()
    }
  }

  /// Returns the value of ``fetch(_:at:query:maxAge:decoder:)``, which may be stale.
  /// - Throws: A `BreedError`, or `CancellationError`.
  public nonisolated func value<Value: Decodable & Sendable>(
    _ type: Value.Type, at path: Path, query: [String: String] = [:], maxAge: Duration? = nil,
    decoder: JSONDecoder? = nil
  ) async throws -> Value {
    try await fetch(type, at: path, query: query, maxAge: maxAge, decoder: decoder).value
  }

  /// Resolves a path against the backend's URL, and puts the server's ids in place of those of rows.
  package nonisolated func url(for path: Path, query: [String: String] = [:]) throws(BreedError) -> URL {
    try replacingRowIDs(in: backend.url(for: path, query: query))
  }

  package nonisolated func endpoint(at url: URL) -> Endpoint { Endpoint(url: url, scope: backend.account.scope) }

  package nonisolated func loader<Value: Decodable & Sendable>(
    of type: Value.Type, at url: URL, maxAge: Duration?, decoder: JSONDecoder?, retries: Bool = true,
    waitsForSignIn: Bool = false
  ) -> ReplyLoader<Value> {
    let coding = coding(with: decoder)
    return ReplyLoader(
      jsonAt: url, maxAge: maxAge, retry: retries ? options.retry : .off, variant: decoder == nil ? "" : "custom",
      waitsForSignIn: waitsForSignIn, backend: backend, downloader: downloader
    ) { json, reply in try coding.decode(type, from: json, at: url, in: reply) }
  }

  /// A call's own decoder wins over that of the options.
  package nonisolated func coding(with decoder: JSONDecoder? = nil) -> JSONCoding {
    var coding = backend.coding
    coding.decoder = decoder ?? coding.decoder
    return coding
  }
}
