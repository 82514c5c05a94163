import TestSupport
import Testing

private let body = Data(feed((0..<50).map { "Cat \($0)" }).utf8)
private let chunked = "Transfer-Encoding: chunked"

/// What a server does, and the words of the error that should follow; none if the feed should load.
struct Route: Sendable, CustomTestStringConvertible {
  let testDescription: String
  let cause: String?
  let serve: @Sendable (LoopbackServer.Exchange) -> Void

  init(_ name: String, fails cause: String? = nil, _ serve: @escaping @Sendable (LoopbackServer.Exchange) -> Void) {
    (testDescription, self.cause, self.serve) = (name, cause, serve)
  }

  /// Writes the text, then ends the connection.
  init(_ name: String, fails cause: String, bytes: String, resets: Bool = false) {
    self.init(name, fails: cause) {
      $0.send(bytes)
      if resets { $0.reset() }
    }
  }
}

/// Faults on real sockets, which a stub cannot simulate.
@Suite(.timeLimit(.minutes(2))) struct SocketTests {
  static let routes: [Route] = {
    let (ok, lost) = ("HTTP/1.1 200 OK\r\n", "was lost")
    var routes: [Route] = [
      Route("plain") { $0.reply(body: body) },
      Route("chunked") { exchange in
        exchange.head(200, [chunked])
        for part in [body.prefix(100), body.dropFirst(100), Data()] { exchange.chunk(part) }
      },
      Route("repeated headers and a cookie") {
        $0.reply(200, ["ETag: \"1\"", "ETag: \"2\"", "Set-Cookie: a=b"], body: body)
      },
      Route("redirect") {
        $0.target == "/next" ? $0.reply(body: body) : $0.reply(302, ["Location: next"], text: "moved")
      },
      Route("no bytes", fails: lost, bytes: ""), Route("half a status line", fails: lost, bytes: "HTTP/1.1 20"),
      Route("reset in the headers", fails: lost, bytes: ok + "Content-Length: 100\r\n", resets: true),
      Route("reset in the body", fails: lost, bytes: ok + "Content-Length: 100\r\n\r\n[", resets: true),
      Route("short body", fails: lost, bytes: ok + "Content-Length: 100\r\n\r\n[]"),
      Route("chunks cut off", fails: lost, bytes: ok + chunked + "\r\n\r\n2\r\n[]\r\n"),
      Route("garbage", fails: "not HTTP", bytes: "\0\u{1}\u{2}garbage\n\n"),
      Route("HTTP/0.9", fails: "not HTTP", bytes: body.text),
      Route("no content", fails: "empty") { $0.head(204) },
      Route("corrupt gzip", fails: "corrupt") { $0.reply(200, ["Content-Encoding: gzip"], body: body) },
      Route("redirect loop", fails: "too many") { $0.reply(302, ["Location: /loop"]) },
      Route("redirect to a file", fails: "not an http") { $0.reply(302, ["Location: file://127.0.0.1/etc/hosts"]) },
      Route("announced too large", fails: "64 MiB") { exchange in
        exchange.head(200, ["Content-Length: \(1 << 30)"])
        exchange.waitForHangUp()
      },
      Route("endless", fails: "64 MiB") { exchange in
        exchange.head(200, [chunked])
        for _ in 0..<4096 where !exchange.chunk(Data(count: 65_536)) { break }
      },
    ]
    routes += [100, 103].map { status in
      Route("\(status) first") {
        $0.send("HTTP/1.1 \(status) Wait\r\n\r\n")
        $0.reply(body: body)
      }
    }
    routes += ["X-None: none", "Basic realm=\"x\"", "Bearer realm=\"x\"", "Digest realm=\"x\", nonce=\"1\""].map {
      challenge in
      Route("401 \(challenge)", fails: "API key") {
        $0.reply(401, [challenge.hasPrefix("X") ? challenge : "WWW-Authenticate: \(challenge)"], body: body)
      }
    }
    routes += ["/next?a=%zz", "/next?a=[1]#b#c", "/ne xt", "/%ff", "../../next"].map { location in
      Route("redirect to \(location)") {
        $0.target == "/breeds.json" ? $0.reply(302, ["Location: \(location)"]) : $0.reply(body: body)
      }
    }
    #if os(Linux)
      routes += [
        Route("redirect with a huge body", fails: "64 MiB") { exchange in
          exchange.head(302, ["Location: /next", "Content-Length: \(1 << 30)"])
          exchange.waitForHangUp()
        },
        Route("header without a space") { $0.reply(200, ["X-Tight:value", " folded"], body: body) },
        Route("header in Latin-1") { $0.send(Data((ok + "X: caf").utf8) + [0xE9, 13, 10, 13, 10] + body) },
        Route("bare newlines") { $0.send("HTTP/1.1 200 OK\nContent-Length: \(body.count)\n\n" + body.text) },
        Route("trailer") { exchange in
          exchange.head(200, [chunked])
          exchange.chunk(body)
          exchange.send("0\r\nX-Sum: 1\r\n\r\n")
        },
        Route("largest length", fails: "64 MiB", bytes: ok + "Content-Length: \(Int64.max)\r\n\r\n[]"),
        Route("bad chunk size", fails: "cannot be read", bytes: ok + chunked + "\r\n\r\nzz\r\n[]\r\n0\r\n\r\n"),
        Route("endless headers", fails: "headers") { exchange in
          exchange.send(ok)
          while exchange.send("X-Again: \(String(repeating: "x", count: 1000))\r\n") {}
        },
      ]
    #endif
    return routes
  }()

  let clock = ManualClock()

  /// A repository on the real transport that already holds a Manx from a server that then behaves as `serve` says.
  private func prepare(_ serve: @escaping @Sendable (LoopbackServer.Exchange) -> Void) async throws -> (
    BreedRepository, LoopbackServer
  ) {
    let isFirst = Locked(true)
    let server = try LoopbackServer {
      isFirst.withLock { exchange(&$0, with: false) } ? $0.reply(text: feed("Manx")) : serve($0)
    }
    var world = World.live(cache: .inMemory)
    world.clock = WallClock(clock, start: Date())
    let repository = BreedRepository(world: world, feed: .url(server.url), options: .init(retry: .off))
    try #require(try await repository.sync().names == ["Manx"])
    return (repository, server)
  }

  private func check(_ route: Route) async throws {
    let (repository, server) = try await prepare(route.serve)
    let state = try await repository.sync()
    if let cause = route.cause {
      #expect(state.error?.message.contains(cause) == true, "\(state.error?.message ?? "no error")")
      #expect(state.error?.isRetryable == (cause == "was lost"))
      #expect(state.names == ["Manx"])
    } else {
      #expect(state.error == nil)
      #expect(state.names?.count == 50)
    }
    #expect(server.requests.count >= 2)
  }

  @Test(arguments: routes)
  func aReplyEndsInTheRightDataOrAClearError(route: Route) async throws {
    try await check(route)
  }

  @Test(.runsPrograms) func compressedRepliesLoadAndBombsAreRefused() async throws {
    let packed = try await Subprocess(#"printf %s "$1" | gzip -n"#, [body.text]).result().output
    let bomb = try await Subprocess("head -c 80000000 /dev/zero | gzip -1").result().output
    let brotli =
      withUnsafeBytes(of: UInt32((body.count - 1) << 4 | 1 << 20).littleEndian) { Data($0.prefix(3)) } + body + [3]
    let cases: [(String, Data, String?)] = [
      ("gzip", packed, nil), ("deflate", packed.dropFirst(10).dropLast(8), nil), ("br", brotli, nil),
      ("gzip", packed.prefix(packed.count * 3 / 4), "cut off"), ("gzip", bomb, "64 MiB"),
    ]
    for (encoding, data, cause) in cases {
      try await check(Route(encoding, fails: cause) { $0.reply(200, ["Content-Encoding: \(encoding)"], body: data) })
    }
  }

  @Test(arguments: [
    "", "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n[",
    "HTTP/1.1 302 Moved\r\nLocation: /\r\nContent-Length: 999\r\n\r\nx",
  ])
  func aStalledReplyEndsAtTheDeadlineAndIsHungUpOn(start: String) async throws {
    let (sent, hungUp) = (Promise<Void>(), Promise<Void>())
    let (repository, server) = try await prepare {
      $0.send(start)
      sent.resolve(.success(()))
      $0.waitForHangUp()
      hungUp.resolve(.success(()))
    }
    async let state = repository.sync()
    try await sent.value
    clock.advance(by: .seconds(30))
    #expect(try await state.error?.code == .timeout)
    #expect(try await state.names == ["Manx"])
    #expect(server.requests.count == 2)
    try await hungUp.value
  }

  @Test func aReal304IsUnderstood() async throws {
    let (repository, server) = try await prepare {
      $0.headers["if-none-match"] == nil ? $0.reply(200, ["ETag: \"1\""], body: body) : $0.head(304)
    }
    for _ in 0..<2 { #expect(try await repository.sync().names?.count == 50) }
    #expect(server.requests.last?.headers["if-none-match"] == "\"1\"")
  }

  @Test(arguments: [301, 302, 303, 307, 308])
  func secretsDoNotFollowARedirectToAnotherOrigin(status: Int) async throws {
    let other = try LoopbackServer { $0.reply(body: body) }
    let origin = try LoopbackServer { $0.reply(status, ["Location: \(other.url)"]) }
    let source = BreedFeed.url(url(origin.origin.replacingOccurrences(of: "//", with: "//me:pw@"))).withAPIKey("k")
    #expect(try await BreedRepository(world: .live(cache: .inMemory), feed: source).sync().names?.count == 50)
    #expect([origin, other].map { $0.requests.first?.headers["x-api-key"] } == ["k", nil])
    #expect([origin, other].map { $0.requests.first?.headers["authorization"] } == ["Basic bWU6cHc=", nil])
  }
}
