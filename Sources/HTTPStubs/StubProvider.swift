/// A type that answers requests, usually declared inside the test that needs it.
public protocol StubProvider: Sendable {
  /// Returns the reply to `request`, or `nil` to fail it as unmatched. Called once for each request.
  static func stub(for request: URLRequest) -> Stubs.Reply?
}

extension URLSession {
  /// Returns a new session whose requests `provider` answers.
  public static func stubbed<Provider: StubProvider>(with provider: Provider.Type) -> URLSession {
    let stubs = Stubs()
    stubs.on(.any).reply { request in
      Provider.stub(for: request.urlRequest)
        ?? .failure(.unmatched, "No stub matches \(request): \(Provider.self).stub(for:) returned nil.")
    }
    return stubs.session
  }
}
