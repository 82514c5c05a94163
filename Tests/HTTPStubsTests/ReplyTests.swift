import TestSupport
import Testing

@Suite(.timeLimit(.minutes(2))) struct ReplyTests {
  let stubs = Stubs()

  @Test(arguments: [Stubs.Reply.text("hi"), .computed { _ in .text("hi") }])
  func everyKindOfCallerGetsTheBody(reply: Stubs.Reply) async throws {
    stubs.on(.any).reply(reply)
    let listener = Listener()
    listener.session(on: stubs).dataTask(with: base).resume()
    try await listener.end.value
    #expect(
      try await [stubs.session.text(), stubs.session.textByCallback()] + listener.pieces.value == ["hi", "hi", "hi"])
  }

  @Test func aSequenceRepeatsItsLastReply() async throws {
    stubs.on(.any).reply(.text("a"), .json(encoding: [1]))
    #expect(try await [stubs.session.text(), stubs.session.text(), stubs.session.text()] == ["a", "[1]", "[1]"])
  }

  @Test func statusAndHeadersArriveAndHEADGetsNoBody() async throws {
    stubs.on(.any).reply(.json("{}", status: 201).headers(["content-type": "a/b", "X-A": "1"]))
    let (data, response) = try await stubs.session.data(for: request(method: "HEAD"))
    let http = try #require(response as? HTTPURLResponse)
    #expect(http.statusCode == 201)
    #expect(http.mimeType == "a/b")
    #expect(http.value(forHTTPHeaderField: "x-a") == "1")
    #expect(data.isEmpty)
    #expect(http.expectedContentLength == 2)
  }

  @Test(.linuxOnly) func errorsArriveAsGiven() async throws {
    struct Mine: Error {}
    stubs.on(.any).reply(
      .error(.cannotFindHost), .computed { _ in throw Mine() }, .file(URL(fileURLWithPath: "/none")),
      .json(encoding: Double.nan))
    #expect(await thrown(URLError.self) { try await stubs.session.text() }?.code == .cannotFindHost)
    #expect(await thrown(Mine.self) { try await stubs.session.textByCallback() } != nil)
    for _ in 0..<2 {
      #expect(await thrown(Stubs.Failure.self) { try await stubs.session.text() }?.code == .invalidReply)
    }
  }

  /// Apple platforms may hold back a body of less than 512 bytes.
  @Test(.linuxOnly) func aFailurePartWayDeliversTheStartFirst() async throws {
    stubs.on(.any).reply(.text("abcdef").failing(afterBytes: 2))
    let listener = Listener()
    listener.session(on: stubs).dataTask(with: base).resume()
    #expect(await thrown(URLError.self) { try await listener.end.value }?.code == .networkConnectionLost)
    #expect(listener.pieces.value == ["ab"])
    #expect(await thrown(URLError.self) { try await stubs.session.text() }?.code == .networkConnectionLost)
  }

  @Test func aResponseNeedNotBeHTTP() async throws {
    stubs.on(.any).reply(.notHTTP(Data("x".utf8)))
    let (data, response) = try await stubs.session.data(from: base)
    #expect(data.text == "x")
    #expect(!(response is HTTPURLResponse))
  }

  @Test(arguments: [(302, "GET", ""), (303, "GET", ""), (307, "POST", "b"), (308, "POST", "b")])
  func aRedirectIsFollowedByHTTPsRules(status: Int, method: String, body: String) async throws {
    stubs.on(.any).reply(.redirect(to: "../to?x=1", status: status), .status(200))
    let response = try await stubs.session.response(request("/a/from", method: "POST", body: "b"))
    #expect(response?.url == url("https://api.invalid/to?x=1"))
    #expect(stubs.requests.last?.method == method)
    #expect(stubs.requests.last?.text == body)
  }

  @Test func aDelegateMayRefuseARedirectAndALoopEnds() async throws {
    stubs.on(.any).reply(.redirect(to: "/again"))
    let listener = Listener(followsRedirects: false)
    #expect(try await listener.session(on: stubs).response(request())?.statusCode == 302)
    #expect(listener.redirects.value == [url("https://api.invalid/again")])
    #expect(await thrown(URLError.self) { try await stubs.session.text() }?.code == .httpTooManyRedirects)
  }

  @Test func cookiesAreKeptForOneSetOnly() async throws {
    let other = Stubs()
    stubs.on(.any).reply(.redirect(to: "/in").headers(["Set-Cookie": "id=7; Path=/"]), .status(200))
    other.on(.any).reply(.status(200))
    for session in [stubs.session, stubs.session, other.session] { _ = try await session.text() }
    #expect((stubs.requests + other.requests).map { $0.header("Cookie") } == [nil, "id=7", "id=7", nil])
  }

  @Test(arguments: ["Basic realm=\"x\"", "Bearer realm=\"x\", basic realm=\"y\"", "Bearer realm=\"x\""])
  func a401WithAChallengeDoesNotHang(challenge: String) async throws {
    stubs.on(.any).reply(.status(401, headers: ["www-authenticate": challenge]))
    let response = try #require(try await stubs.session.response(request()))
    #expect(response.statusCode == 401)
    #expect(
      ["WWW-Authenticate", "X-Stubbed-WWW-Authenticate"].compactMap(response.value(forHTTPHeaderField:)) == [challenge])
  }

  #if os(Linux)
    @Test func aDownloadTaskFailsClearly() async {
      stubs.on(.any).reply(.text("x"))
      #expect(await thrown(Stubs.Failure.self) { try await stubs.session.download(from: base) }?.code == .unsupported)
    }
  #endif

  @Test func aFailureCanBeMadeAgainFromAPlainNSError() async throws {
    let failure = try #require(await thrown(Stubs.Failure.self) { try await stubs.session.text() })
    let bridged = failure as NSError
    #expect(Stubs.Failure(NSError(domain: bridged.domain, code: bridged.code, userInfo: bridged.userInfo)) == failure)
    #expect(Stubs.Failure(URLError(.timedOut)) == nil)
  }

  @Test func anErrorCarriesTheURLThatFailed() async {
    stubs.on(.any).reply(.redirect(to: "/next"), .error(.timedOut), .text("cut").failing(afterBytes: 1))
    for target in ["/next", "/"] {
      #expect(
        await thrown(URLError.self) { try await stubs.session.text() }?.failingURL
          == url("https://api.invalid" + target))
    }
  }

  @Test func aGETWithABodyFailsAsOnARealConnection() async throws {
    let server = try LoopbackServer { $0.reply(text: "real") }
    stubs.on(.any).reply(.status(200))
    for session in [stubs.session, URLSession(configuration: .ephemeral)] {
      let error = await thrown(URLError.self) { try await session.data(for: request(server.origin, body: "x")) }
      #expect(error?.code == .dataLengthExceedsMaximum)
    }
  }

  @Test(.linuxOnly) func uploadProgressEndsAsOnARealConnection() async throws {
    let server = try LoopbackServer { $0.reply(text: "real") }
    stubs.on(.any).reply(.status(200))
    for configuration in [stubs.add(to: .ephemeral), .ephemeral] {
      let listener = Listener()
      let session = URLSession(configuration: configuration, delegate: listener, delegateQueue: nil)
      session.uploadTask(with: request(server.origin, method: "POST"), from: Data(count: 500)).resume()
      try await listener.end.value
      #expect(listener.uploaded.value == [500, 500])
    }
  }
}
