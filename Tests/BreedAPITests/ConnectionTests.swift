import TestSupport
import Testing

@testable import BreedAPI

/// What the client does with connections, cookies and challenges, over real sockets.
@Suite(.timeLimit(.minutes(2))) struct ConnectionTests {
  let client = URLSessionAPIClient(session: URLSession(configuration: .ephemeral))

  @Test(.linuxOnly, arguments: ["POST", "PUT", "PATCH", "DELETE"])
  func aWriteIsSentOnceWhenTheServerClosesTheConnection(method: String) async throws {
    let server = try LoopbackServer { if $0.method == "GET" { $0.replyAndKeepAlive(text: "[]") } }
    var request = URLRequest(url: server.url)
    _ = try await client.load(request)
    request.httpMethod = method
    #expect(await #expect(throws: BreedError.self) { try await client.load(request) }?.reason == .connectionLost)
    #expect(server.requests.map(\.method) == ["GET", method])
  }
}
