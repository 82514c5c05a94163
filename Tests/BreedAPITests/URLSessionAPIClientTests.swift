import TestSupport
import Testing

@Suite(.timeLimit(.minutes(2))) struct URLSessionAPIClientTests {
  let stubs = Stubs()
  let request = URLRequest(url: url("https://a.invalid/x"))
  var client: URLSessionAPIClient { URLSessionAPIClient(session: stubs.session) }

  @Test func anyStatusIsReturnedWithItsBody() async throws {
    stubs.on(.any).reply(.text("teapot", status: 418))
    let (data, response) = try await client.load(request)
    #expect(data.text == "teapot")
    #expect(response.statusCode == 418)
  }

  @Test func aReplyThatIsNotHTTPIsAnError() async {
    stubs.on(.any).reply(.notHTTP())
    #expect(
      await #expect(throws: BreedError.self) { try await client.load(request) }?.message.contains("not HTTP") == true)
  }

  @Test func theCallbackFormAnswersAndCanBeCancelled() async throws {
    stubs.on(.any).reply(.never, .text("done"))
    let results = Locked<[String]>([])
    let load = {
      client.load(request: request) { result in
        let text = (try? result.get().0.text) ?? "\(result.map { _ in })"
        results.withLock { $0.append(text) }
      }
    }
    let first = load()
    try await stubs.nextRequest()
    first.cancel()
    await first.value
    await load().value
    #expect(results.value.count == 2)
    #expect(results.value[0].contains("CancellationError"))
    #expect(results.value[1] == "done")
  }

  @Test func aRedirectFromHTTPSToHTTPIsRefused() async {
    stubs.on(.any).reply(.redirect(to: "http://a.invalid/x"))
    #expect(
      await #expect(throws: BreedError.self) { try await client.load(request) }?.message.contains("https to http")
        == true)
    #expect(stubs.requests.count == 1)
  }

  @Test func credentialsStayAtTheirOriginAndDoNotComeBack() async throws {
    stubs.on(.any).reply(
      .redirect(to: "/same"), .redirect(to: "https://a.invalid:444/"), .redirect(to: "https://a.invalid/back"),
      .status(200))
    var request = request
    request.allHTTPHeaderFields = ["x-api-key": "k", "Authorization": "Basic b"]
    _ = try await client.load(request)
    #expect(stubs.requests.map { $0.header("x-api-key") } == ["k", "k", nil, nil])
    #expect(stubs.requests.map { $0.header("Authorization") } == ["Basic b", "Basic b", nil, nil])
  }

  @Test func anInfiniteTimeoutDoesNotTrap() async throws {
    let server = try LoopbackServer { $0.reply(text: "ok") }
    let configuration = URLSessionConfiguration.ephemeral
    configuration.timeoutIntervalForRequest = .infinity
    let client = URLSessionAPIClient(session: URLSession(configuration: configuration))
    for request in [URLRequest(url: server.url), URLRequest(url: server.url, timeoutInterval: .infinity)] {
      #expect(try await client.load(request).0.text == "ok")
    }
  }

  @Test func theSessionsURLCacheIsNotUsed() async throws {
    let server = try LoopbackServer {
      $0.reply(200, ["Cache-Control: max-age=999", "Date: Mon, 01 Jan 2091 00:00:00 GMT"], text: "ok")
    }
    let client = URLSessionAPIClient(session: URLSession(configuration: .ephemeral))
    for _ in 0..<2 { _ = try await client.load(URLRequest(url: server.url)) }
    #expect(server.requests.count == 2)
  }

  @Test func aChallengeGoesToTheInjectedSessionsDelegate() async throws {
    final class Login: NSObject, URLSessionTaskDelegate {
      func urlSession(
        _ session: URLSession, task: URLSessionTask, didReceive challenge: URLAuthenticationChallenge,
        completionHandler: @escaping @Sendable (URLSession.AuthChallengeDisposition, URLCredential?) -> Void
      ) {
        completionHandler(.useCredential, URLCredential(user: "u", password: "p", persistence: .none))
      }
    }
    let server = try LoopbackServer {
      $0.headers["authorization"] == nil
        ? $0.reply(401, ["WWW-Authenticate: Basic realm=\"x\""], text: "no") : $0.reply(text: "in")
    }
    let session = URLSession(configuration: .ephemeral, delegate: Login(), delegateQueue: nil)
    #expect(try await URLSessionAPIClient(session: session).load(URLRequest(url: server.url)).0.text == "in")
  }

  @Test func cancellationRacingRepliesAndRedirectsNeitherHangsNorCrashes() async throws {
    let server = try LoopbackServer { $0.target == "/end" ? $0.reply(text: "end") : $0.reply(302, ["Location: /end"]) }
    let client = URLSessionAPIClient(session: URLSession(configuration: .ephemeral))
    for round in 0..<200 {
      let seen = server.requests.count
      let task = Task { try await client.load(URLRequest(url: server.url)).0.text }
      try await eventually { server.requests.count >= seen + round % 3 }
      task.cancel()
      do { #expect(try await task.value == "end") } catch { #expect(error is CancellationError) }
    }
  }
}
