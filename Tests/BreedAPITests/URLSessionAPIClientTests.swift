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
    #expect(try results.value.at(0).contains("CancellationError"))
    #expect(results.value.last == "done")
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

  @Test(.linuxOnly, arguments: [(["wrong", "p"], 200, 3), (["wrong", "wrong", "p"], 401, 2)])
  func aDelegateIsToldOfFailuresAndARepeatedPasswordIsNotSentAgain(passwords: [String], status: Int, requests: Int)
    async throws
  {
    final class Login: NSObject, URLSessionTaskDelegate {
      let passwords: [String]

      init(_ passwords: [String]) { self.passwords = passwords }

      func urlSession(
        _ session: URLSession, task: URLSessionTask, didReceive challenge: URLAuthenticationChallenge,
        completionHandler: @escaping @Sendable (URLSession.AuthChallengeDisposition, URLCredential?) -> Void
      ) {
        let password = passwords.dropFirst(challenge.previousFailureCount).first ?? ""
        completionHandler(.useCredential, URLCredential(user: "u", password: password, persistence: .none))
      }
    }
    let server = try LoopbackServer { exchange in
      guard exchange.headers["authorization"] == "Basic dTpw" else {
        return exchange.reply(401, ["WWW-Authenticate: Basic realm=\"x\""])
      }
      // Foundation's own protocol would crash on this trailer.
      exchange.head(200, ["Transfer-Encoding: chunked"])
      exchange.send("0\r\nX-Sum: 1\r\n\r\n")
    }
    let session = URLSession(configuration: .ephemeral, delegate: Login(passwords), delegateQueue: nil)
    #expect(try await URLSessionAPIClient(session: session).load(URLRequest(url: server.url)).1.statusCode == status)
    #expect(server.requests.count == requests)
  }

  @Test(arguments: [false, true])
  func theSessionsHeadersAndCookiesAreUsedAlsoBehindAStub(passesThroughStubs: Bool) async throws {
    let server = try LoopbackServer { $0.reply(200, ["Set-Cookie: a=1; Path=/", "Set-Cookie: b=2; Path=/"]) }
    let configuration = URLSessionConfiguration.ephemeral
    configuration.httpAdditionalHeaders = ["X-Session": "s", "X-Both": "session"]
    stubs.passThrough()
    if passesThroughStubs { stubs.add(to: configuration) }
    let client = URLSessionAPIClient(session: URLSession(configuration: configuration))
    var request = URLRequest(url: server.url)
    request.setValue("request", forHTTPHeaderField: "x-both")
    for _ in 0..<2 { _ = try await client.load(request) }
    let headers = try #require(server.requests.last?.headers)
    #expect([headers["x-session"], headers["x-both"]] == ["s", "request"])
    #expect(headers["cookie"]?.components(separatedBy: "; ").sorted() == ["a=1", "b=2"])
  }

  @Test(arguments: [false, true])
  func aBodyIsSentWholeFromDataOrAStream(isStream: Bool) async throws {
    let server = try LoopbackServer { $0.reply(body: $0.body) }
    var request = URLRequest(url: server.url)
    let body = Data((0..<70_000).map { UInt8($0 % 251) })
    request.httpMethod = "PUT"
    if isStream { request.httpBodyStream = InputStream(data: body) } else { request.httpBody = body }
    #expect(try await URLSessionAPIClient(session: URLSession(configuration: .ephemeral)).load(request).0 == body)
  }

  @Test(.linuxOnly) func aRequestThatCannotBeSentUnchangedIsRejected() async throws {
    let server = try LoopbackServer { $0.reply() }
    var (withBody, withBreak) = (URLRequest(url: server.url), URLRequest(url: server.url))
    withBody.httpBody = Data("x".utf8)
    withBreak.httpMethod = "GET / HTTP/1.1\r\nX:"
    let client = URLSessionAPIClient(session: URLSession(configuration: .ephemeral))
    for request in [withBody, withBreak, URLRequest(url: url("ftp://127.0.0.1/"))] {
      #expect(await #expect(throws: BreedError.self) { try await client.load(request) }?.reason == .invalidRequest)
    }
    #expect(server.requests.isEmpty)
  }

  @Test(arguments: [false, true])
  func aSilentServerTimesOutByTheSessionsLimitOrTheRequests(isOnRequest: Bool) async throws {
    let server = try LoopbackServer { $0.waitForHangUp() }
    let configuration = URLSessionConfiguration.ephemeral
    configuration.timeoutIntervalForRequest = isOnRequest ? 3600 : 0.01
    let request = isOnRequest ? URLRequest(url: server.url, timeoutInterval: 0.01) : URLRequest(url: server.url)
    let client = URLSessionAPIClient(session: URLSession(configuration: configuration))
    #expect(await #expect(throws: BreedError.self) { try await client.load(request) }?.reason == .timedOut)
    withExtendedLifetime(server) {}
  }

  @Test(arguments: 0..<4)
  func noHeaderThatFoundationParsesCrashesIt(seed: Int) async throws {
    let random = Locked(SeededGenerator(seed: seed))
    let server = try LoopbackServer { exchange in
      let pieces = [
        "Basic", "realm", "=", "\"", "\\", ",", ";", " ", "é", "a", "Max-Age", "Expires", "Domain", "Port", "Path",
        "filename", "charset", "-1", "1e999", "99999999999999999999", "/", ".",
      ]
      let names = ["WWW-Authenticate", "Set-Cookie", "Content-Type", "Content-Disposition", ""]
      let headers = random.withLock { random in
        names.map { "\($0): " + (0..<random.below(9)).map { _ in random.pick(pieces) }.joined() }
      }
      exchange.reply(401, headers)
    }
    for _ in 0..<50 {
      let client = URLSessionAPIClient(session: URLSession(configuration: .ephemeral))
      #expect(try await client.load(URLRequest(url: server.url)).1.statusCode == 401)
    }
  }
}
