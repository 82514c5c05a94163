import BreedSupport

/// Tells whoever is watching of each request, status and retry, never with a secret or a control character.
package struct ActivityLog: Sendable {
  private let write: (@Sendable (String) -> Void)?

  package init(_ write: (@Sendable (String) -> Void)?) {
    self.write = write
  }

  package func note(_ line: @autoclosure () -> String) {
    write?(line().printable)
  }

  /// Loads `request`, and notes it and its outcome.
  package func load(
    _ request: URLRequest, with client: any APIClient, within limit: SizeLimit, conceal: (String) -> String = { $0 }
  ) async throws -> (Data, HTTPURLResponse) {
    func shown(_ url: URL?) -> String {
      url.map { conceal(Secrets(in: $0, apiKey: nil).publicURL.absoluteString) } ?? ""
    }
    note("GET \(shown(request.url))")
    do {
      let (body, response) = try await client.load(request, within: limit)
      note("HTTP \(response.statusCode) from \(shown(response.url)), \(body.count) bytes")
      return (body, response)
    } catch let error as BreedError {
      note(conceal(error.message))
      throw error
    }
  }
}
