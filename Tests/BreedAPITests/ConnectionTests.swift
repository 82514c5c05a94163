import TestSupport
import Testing

@testable import BreedAPI

/// What the client does with connections, cookies and challenges, over real sockets.
@Suite(.timeLimit(.minutes(2))) struct ConnectionTests {
  let client = URLSessionAPIClient(session: URLSession(configuration: .ephemeral))

  private func client(withProxy settings: [String: Any]) -> URLSessionAPIClient {
    let configuration = URLSessionConfiguration.ephemeral
    configuration.connectionProxyDictionary = settings
    return URLSessionAPIClient(session: URLSession(configuration: configuration))
  }

  @Test(.linuxOnly, arguments: [(1, [], "proxy"), (0, [], "direct"), (1, ["127.0.0.1"], "direct")])
  func aSessionsProxyIsUsed(isEnabled: Int, exceptions: [String], answer: String) async throws {
    let server = try LoopbackServer { $0.reply(text: "direct") }
    let proxy = try LoopbackServer { $0.reply(text: "proxy") }
    let client = client(withProxy: [
      "HTTPEnable": isEnabled, "HTTPProxy": "127.0.0.1", "HTTPPort": try #require(proxy.url.port),
      "ExceptionsList": exceptions, "kCFProxyUsernameKey": "me", "kCFProxyPasswordKey": "p@ss",
    ])
    #expect(try await client.load(URLRequest(url: server.url)).0.text == answer)
    #expect(proxy.requests.allSatisfy { $0.headers["proxy-authorization"] == "Basic bWU6cEBzcw==" })
    #expect(server.requests.count + proxy.requests.count == 1)
  }

  @Test(.linuxOnly) func aSecureRequestAsksItsProxyForATunnel() async throws {
    let server = try LoopbackServer { $0.reply() }
    let proxy = try LoopbackServer { $0.reply(403) }
    let client = client(withProxy: ["HTTPSProxy": "127.0.0.1", "HTTPSPort": try #require(proxy.url.port)])
    let request = URLRequest(url: url(server.origin.replacingOccurrences(of: "http", with: "https")))
    #expect(await #expect(throws: BreedError.self) { try await client.load(request) }?.reason == .proxyFailed)
    #expect(proxy.requests.map(\.method) == ["CONNECT"] && server.requests.isEmpty)
  }

  @Test(.linuxOnly, arguments: ["ProxyAutoConfigEnable", "HTTPEnable", "SOCKSEnable"])
  func aProxySettingThatCannotBeAppliedRefusesTheRequest(key: String) async throws {
    let server = try LoopbackServer { $0.reply() }
    let error = await #expect(throws: BreedError.self) {
      try await client(withProxy: [key: 1]).load(URLRequest(url: server.url))
    }
    #expect(error?.message.contains("connectionProxyDictionary") == true && server.requests.isEmpty)
  }

  @Test(.linuxOnly, arguments: ["POST", "PUT", "PATCH", "DELETE"])
  func aWriteIsSentOnceWhenTheServerClosesTheConnection(method: String) async throws {
    let server = try LoopbackServer { if $0.method == "GET" { $0.replyAndKeepAlive(text: "[]") } }
    var request = URLRequest(url: server.url)
    _ = try await client.load(request)
    request.httpMethod = method
    #expect(await #expect(throws: BreedError.self) { try await client.load(request) }?.reason == .connectionLost)
    #expect(server.requests.map(\.method) == ["GET", method])
  }

  @Test(arguments: [
    ("/", "all=1"), ("/admin", "admin=3; all=1"), ("/admin/users", "admin=3; all=1"), ("/administrator", "all=1"),
  ])
  func aCookieGoesOnlyToItsPathAndASecureOneOnlyOverHTTPS(path: String, expected: String) async throws {
    let cookies = [
      "all=1; Path=/", "secure=2; Secure; Path=/admin; Max-Age=600", "admin=3; Path=/admin; Max-Age=600",
      "old=4; Path=/",
      "old=; Path=/; Max-Age=0",
    ]
    let server = try LoopbackServer { $0.reply(200, cookies.map { "Set-Cookie: \($0)" }) }
    for path in ["/login", path] { _ = try await client.load(URLRequest(url: url(server.origin + path))) }
    #expect(server.requests.map { $0.headers["cookie"] } == [nil, expected])
  }

  @Test func aSecureCookieIsSentOverHTTPSUnlessTheRequestDeclinesCookies() async throws {
    let stubs = Stubs()
    stubs.on(.any).reply(.status(200, headers: ["Set-Cookie": "id=1; Secure; Path=/"]))
    let client = URLSessionAPIClient(session: stubs.session)
    var request = URLRequest(url: url("https://a.invalid/"))
    for handlesCookies in [true, true, false] {
      request.httpShouldHandleCookies = handlesCookies
      _ = try await client.load(request)
    }
    #expect(stubs.requests.map { $0.header("Cookie") } == [nil, "id=1", nil])
  }

  @Test func aChallengeReachesTheAppsDelegateOnItsOwnQueue() async throws {
    final class Login: NSObject, URLSessionTaskDelegate {
      let wasOnMainQueue = Locked<[Bool]>([])

      func urlSession(
        _ session: URLSession, task: URLSessionTask, didReceive challenge: URLAuthenticationChallenge,
        completionHandler: @escaping @Sendable (URLSession.AuthChallengeDisposition, URLCredential?) -> Void
      ) {
        wasOnMainQueue.withLock { $0.append(OperationQueue.current === OperationQueue.main) }
        completionHandler(.useCredential, URLCredential(user: "u", password: "p", persistence: .none))
      }
    }
    let server = try LoopbackServer {
      $0.headers["authorization"] == nil ? $0.reply(401, ["WWW-Authenticate: Basic realm=\"x\""]) : $0.reply(text: "in")
    }
    let login = Login()
    let session = URLSession(configuration: .ephemeral, delegate: login, delegateQueue: .main)
    #expect(try await URLSessionAPIClient(session: session).load(URLRequest(url: server.url)).0.text == "in")
    #expect(login.wasOnMainQueue.value == [true])
  }

  @Test(arguments: ["UTF-8", "aws-chunked"]) func anUnknownContentEncodingIsIgnored(name: String) async throws {
    let server = try LoopbackServer { $0.reply(200, ["Content-Encoding: \(name)"], text: "plain") }
    #expect(try await client.load(URLRequest(url: server.url)).0.text == "plain")
  }

  #if os(Linux)
    @Test func aWriteToAClosedSocketDoesNotKillTheProcess() async {
      await #expect(processExitsWith: .success) {
        signal(SIGPIPE, SIG_DFL)
        var sockets: [Int32] = [0, 0]
        socketpair(AF_UNIX, Int32(SOCK_STREAM.rawValue), 0, &sockets)
        close(sockets[1])
        withSIGPIPEBlocked { #expect(write(sockets[0], "x", 1) == -1 && errno == EPIPE) }
      }
    }
  #endif
}
