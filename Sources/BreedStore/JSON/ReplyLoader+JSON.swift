import WebGroundwork

extension ReplyLoader {
  /// Begins a load of the app's JSON, in the cache's current generation.
  /// - Parameter variant: Tells apart the loads of one URL whose `decode` differs.
  init(
    jsonAt url: URL, maxAge: Duration?, retry: RetryPolicy, variant: String, waitsForSignIn: Bool = false,
    backend: Backend, downloader: ReplyDownloader, decode: @escaping @Sendable (Data, Reply?) throws -> Value
  ) {
    let resource = Resource(
      key: "json \(url.storageKey) \(backend.account.scope)", owner: backend.owner, policy: .json,
      generation: downloader.cache.generation(of: .account(backend.account)),
      lastWrite: downloader.cache.invalidations.count, maxAge: maxAge?.bounded.timeInterval)
    self.init(resource: resource, downloader: downloader, decode: decode) { resource, check in
      var resource = resource
      resource.variant = "\(ObjectIdentifier(Value.self)) \(variant) \(retry.attempts) \(waitsForSignIn)"
      var request = backend.request(for: url, retry: retry, since: resource.generation)
      request.waitsForSignIn = waitsForSignIn
      return try await downloader.download(resource, with: request, check: check)
    }
  }
}
