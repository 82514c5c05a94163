/// Sends one HTTP request. Everything that the core fetches goes through this seam.
///
/// ```swift
/// let repository = BreedRepository(world: .live(), client: MySigningClient())
/// ```
public protocol APIClient: Sendable {
  /// Returns the body and the response, whatever the status.
  ///
  /// Throw a `BreedError` or a `URLError` when there is no response, and stop when the task is cancelled. A client that
  /// follows redirects must not carry `Authorization` or `x-api-key` to another origin; one that returns them has them
  /// followed for it.
  func load(_ request: URLRequest) async throws -> (Data, HTTPURLResponse)

  /// Returns the first response, even if it is a redirect. This is what a repository calls.
  ///
  /// The default calls ``load(_:)``, and the body is measured once it has arrived. A client that wraps another should
  /// pass this call on, so that the repository sees each redirect and an endless body is cut short.
  /// - Parameters:
  ///   - request: What to send.
  ///   - sizeLimit: The most bytes of body that the caller will take. Past it, throw a `tooLarge` error.
  func loadOnce(_ request: URLRequest, sizeLimit: Int) async throws -> (Data, HTTPURLResponse)
}

extension APIClient {
  /// Calls ``load(_:)``.
  public func loadOnce(_ request: URLRequest, sizeLimit: Int) async throws -> (Data, HTTPURLResponse) {
    try await load(request)
  }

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
}
