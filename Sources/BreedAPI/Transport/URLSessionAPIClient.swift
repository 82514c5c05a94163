import BreedSupport

/// An ``APIClient`` over a `URLSession`, guarded against that class's hangs and crashes on Linux.
///
/// Requests run on a session derived from the given one, with the same configuration and protocols but no `URLCache`.
/// Authentication challenges, such as for certificate pinning, go to the given session's delegate; no other callback
/// does. Bodies over 64 MiB are refused, as is a redirect from HTTPS to HTTP, and a redirect to another origin loses
/// its credentials. Headers in `httpAdditionalHeaders` go everywhere, so keep keys out of them.
public struct URLSessionAPIClient: APIClient {
  private let session: @Sendable () -> URLSession
  private let transport = Lazy<Transport>()

  /// Creates a client. Nothing is set up until the first request.
  public init(session: URLSession) {
    self.init(lazySession: { session })
  }

  package init(lazySession: @escaping @Sendable () -> URLSession) {
    session = lazySession
  }

  /// Returns the body and the response, whatever the status.
  /// - Throws: A `BreedError`, also for a reply that is not HTTP; or `CancellationError`.
  public func load(_ request: URLRequest) async throws -> (Data, HTTPURLResponse) {
    try await load(request, within: .feed)
  }

  func load(_ request: URLRequest, limit: SizeLimit) async throws -> (Data, HTTPURLResponse) {
    guard request.url?.isWebLink == true else {
      throw BreedError(code: .transport, message: "Only http and https URLs with a host can be fetched.")
    }
    return try await transport.value { Transport.deriving(from: session()) }.load(request, limit: limit)
  }
}
