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
}

/// An ``APIClient`` over a `URLSession`, guarded against that class's hangs and crashes on Linux.
///
/// Requests run on a session derived from the given one, with the same configuration and protocols but no `URLCache`.
/// Authentication challenges, such as for certificate pinning, go to the given session's delegate; no other callback
/// does. Bodies over 64 MiB are refused, as is a redirect from HTTPS to HTTP, and a redirect to another origin loses
/// its credentials. Headers in `httpAdditionalHeaders` go everywhere, so keep keys out of them.
///
/// ```swift
/// let (body, response) = try await URLSessionAPIClient(session: session).load(URLRequest(url: url))
/// ```
public struct URLSessionAPIClient: APIClient {
  private let transport: SessionTransport

  /// Creates a client. Nothing is set up until the first request.
  public init(session: URLSession) {
    transport = SessionTransport { session }
  }

  /// Returns the body and the response, whatever the status.
  /// - Throws: A `BreedError`, also for a reply that is not HTTP; or `CancellationError`.
  public func load(_ request: URLRequest) async throws -> (Data, HTTPURLResponse) {
    let reply = try await Redirects.follow(request) { try await transport.send($0, limit: FeedReader.sizeLimit) }
    return (reply.body, reply.response)
  }
}
