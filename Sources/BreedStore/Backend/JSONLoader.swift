import WebGroundwork

/// Loads an app's JSON from the cache or the network, and decodes it.
struct JSONLoader: Sendable {
  let backend: Backend
  let cache: CacheStore
  let downloader: ReplyDownloader

  func resource(at url: URL, maxAge: Duration?) -> Resource {
    Resource(
      key: "json \(url.storageKey) \(backend.scope)", endpoint: Endpoint(url: url, scope: backend.scope),
      generation: cache.generation(of: .all), maxAge: maxAge?.bounded.timeInterval)
  }

  func value<Value: Decodable & Sendable>(of resource: Resource, at url: URL, retry: RetryPolicy, decoder: JSONDecoder)
    async throws -> Value
  {
    let decode: @Sendable (Data) throws -> Value = { [backend] body in
      do {
        return try decoder.decode(Value.self, from: body)
      } catch {
        let cause = JSONFault.explain(error, in: body)
        let message = "What \(url.serverName ?? "the server") sent is not the JSON that was expected: \(cause)."
        throw BreedError(.malformedFeed, backend.credentials.redact(message)).caused(by: error)
      }
    }
    try Task.checkCancellation()
    let stored = await downloader.stored(resource.key)
    // It may have been stored for another type, as by an earlier version of the app.
    let storedValue = stored.flatMap { try? decode($0.body) }
    var shared = resource
    shared.variant = String(reflecting: Value.self)
    shared.ignoresStored = stored != nil && storedValue == nil
    let download: @Sendable () async throws -> Value = { [shared] in
      let request = backend.request(for: url, retry: retry)
      return try await decode(downloader.download(shared, with: request) { _ = try decode($0.body) }.reply.body)
    }
    guard let stored, let storedValue else { return try await download() }
    let freshness = resource.freshness(of: stored)
    if freshness.isFresh(on: backend.clock) { return storedValue }
    if freshness.allowsStaleUse(on: backend.clock) {
      Task { try await download() }
      return storedValue
    }
    do {
      return try await download()
    } catch let error as BreedError {
      if error.reason == .notFound { try? await cache.removeReply(of: resource) }
      let isRefusal = (400..<500).contains(error.httpStatus ?? 0) && !error.isRetryable
      guard !isRefusal, error.reason != .unauthorized else { throw error }
      return storedValue
    }
  }
}
