/// Sends one HTTP request. Everything that the core fetches goes through this seam.
public protocol APIClient: Sendable {
  /// Returns the body and the response, whatever the status.
  ///
  /// Throw a `BreedError` or a `URLError` when there is no response, and stop when the task is cancelled. A client that
  /// follows redirects must not carry `Authorization` or `x-api-key` to another origin.
  func load(_ request: URLRequest) async throws -> (Data, HTTPURLResponse)
}

extension APIClient {
  /// Loads `request` for callback code, and calls `completion` exactly once, on no particular thread.
  /// - Returns: A task whose `cancel()` stops the request; `completion` then gets a `CancellationError`.
  @discardableResult
  public func load(
    request: URLRequest, completion: @escaping @Sendable (Result<(Data, HTTPURLResponse), any Error>) -> Void
  ) -> Task<Void, Never> {
    Task {
      do { completion(.success(try await load(request))) } catch { completion(.failure(error)) }
    }
  }

  /// Loads a body of at most `limit`. Throws a `BreedError`, or `CancellationError` if the task was cancelled.
  package func load(_ request: URLRequest, within limit: SizeLimit) async throws -> (Data, HTTPURLResponse) {
    do {
      if let client = self as? URLSessionAPIClient { return try await client.load(request, limit: limit) }
      let (data, response) = try await load(request)
      guard data.count <= limit.remaining else { throw limit.error }
      return (data, response)
    } catch {
      try Task.checkCancellation()
      throw BreedError(transport: error, url: request.url)
    }
  }
}
