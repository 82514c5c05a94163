import TestSupport
import Testing

@Suite(.timeLimit(.minutes(2))) struct MatchingTests {
  let stubs = Stubs()

  static let cases: [(Stubs.Matcher, URLRequest, URLRequest)] = [
    (.get("/a"), request("/a?x=1"), request("/a/")), (.post("/a"), request("/a", method: "POST"), request("/a")),
    (.put("a"), request("/a", method: "PUT"), request("/b/a", method: "PUT")),
    (.patch("/a b"), request("/a%20b", method: "PATCH"), request("/a", method: "PATCH")),
    (.delete("/a/b"), request("/a/b", method: "DELETE"), request("/a%2Fb", method: "DELETE")),
    (.get("/a?x=1"), request("/a?y=2&x=1"), request("/a?x=2")), (.method("head"), request(method: "HEAD"), request()),
    (.url("https://API.invalid:443?a=1&b=2"), request("/?b=2&a=1#f"), request("/?a=1&b=2&c=3")),
    (.get("https://api.invalid/a"), request("/a"), request("http://api.invalid/a")),
    (.get("https://api.invalid/a/{id}"), request("/a/7"), request("https://other.invalid/a/7")),
    (.url("https://api.invalid/a%20é/{id}"), request("/a%20%C3%A9/7"), request("/a%2520%C3%A9/7")),
    (.pathPrefix("/api/"), request("/api/users"), request("/apiary")),
    (.url(matching: #"/users/\d+$"#), request("/users/7"), request("/users/me")),
    (.form(["a": "x y"]), request(method: "POST", body: "b=1&a=x+y"), request(method: "POST", body: "a=x%2By")),
    (.get("/a?flag"), request("/a?flag"), request("/a?flag=")),
    (.url("https://api.invalid/?flag="), request("/?flag="), request("/?flag")),
    (.host("api.invalid"), request(), request("https://x.api.invalid/")),
    (.path("/a/{id}.json"), request("/a/7.json"), request("/a/.json")),
    (.fileExtension("JPG"), request("/a.jpg?x=.png"), request("/jpg")),
    (.query(["q": "a b"]), request("/?z=1&q=a%20b"), request("/?q=a")),
    (.query(["q": "a b"]), request("/?q=a+b"), request("/?q=a%2Bb")),
    (.header("x-a"), request(headers: ["X-A": "1"]), request()),
    (.header("X-A", "1"), request(headers: ["x-a": "1"]), request(headers: ["x-a": "2"])),
    (.body("hi"), request(method: "POST", body: "hi"), request(method: "POST", body: "hi ")),
    (
      .jsonBody(#"{"a": 1, "b": [true]}"#), request(method: "POST", body: #"{"b":[true],"a":1.0}"#),
      request(method: "POST", body: #"{"a":1,"b":[1]}"#)
    ),
    (.jsonBody(encoding: ["a": 1]), request(method: "POST", body: #"{ "a": 1 }"#), request(method: "POST", body: "a")),
    (.where { $0.url.port == 8 }, request("https://api.invalid:8/"), request()),
    ((.path("/a") || .path("/b")) && !.header("X-A"), request("/b"), request("/b", headers: ["X-A": "1"])),
  ]

  @Test(arguments: cases.indices)
  func aMatcherMatchesOnlyWhatItDescribes(index: Int) async throws {
    let (matcher, hit, miss) = Self.cases[index]
    stubs.on(matcher).reply(.status(204))
    #expect(try await stubs.session.response(hit)?.statusCode == 204, "\(matcher)")
    #expect(
      await thrown(Stubs.Failure.self) { try await stubs.session.data(for: miss) }?.code == .unmatched, "\(matcher)")
    #expect(stubs.unmatchedRequests.map(\.url) == [miss.url])
  }

  @Test func capturesAreDecodedAndPassedToTheReply() async throws {
    stubs.on(.get("/breeds/{name}/v{version}")).reply {
      .text("\($0.captures.sorted { $0.key < $1.key }.map(\.value))")
    }
    #expect(try await stubs.session.text("/breeds/a%2Fb%20c/v2") == #"["a/b c", "2"]"#)
  }

  @Test func theStubAddedLastWinsAndTheOthersAreReportedUnused() async throws {
    stubs.on(.get("/a")).reply(.text("exact"))
    stubs.on(.any).reply(.text("any"))
    stubs.on(.get("/b")).reply(.text("b"))
    #expect(try await [stubs.session.text("/a"), stubs.session.text("/b")] == ["any", "b"])
    #expect(stubs.unusedStubs.map(\.description) == ["method GET, path /a"])
  }

  @Test func aMissExplainsTheNearestStubWithoutShowingSecrets() async {
    stubs.on(.post("/users"), .header("Authorization", "Bearer right")).reply(.status(201))
    stubs.on(.get("/health")).reply(.status(200))
    let miss = request("/users?token=abc", method: "PUT", headers: ["Authorization": "Bearer wrong"])
    let failure = await thrown(Stubs.Failure.self) { try await stubs.session.data(for: miss) }
    #expect(
      failure?.localizedDescription == """
        No stub matches PUT https://api.invalid/users?token=REDACTED. The nearest is [method POST, path /users, header \
        Authorization: REDACTED]: expected method POST, found PUT; expected header Authorization: REDACTED, \
        found a different value (both are redacted).
        """)
  }

  @Test(.linuxOnly) func bodiesAreLoggedHoweverTheyWereSupplied() async throws {
    stubs.on(.any).reply(.status(200))
    let (folder, listener) = (try Folder(), Listener())
    var post = request(method: "POST")
    _ = try await stubs.session.upload(for: post, from: Data("data".utf8))
    _ = try await stubs.session.upload(for: post, fromFile: try folder.write("f", "file"))
    listener.session(on: stubs).uploadTask(withStreamedRequest: post).resume()
    try await listener.end.value
    post.httpBodyStream = InputStream(data: Data(repeating: 0x61, count: 100_000))
    _ = try await stubs.session.data(for: post)
    #expect(
      stubs.requests.map(\.text) == ["data", "file", "from the delegate", String(repeating: "a", count: 100_000)])
  }

  @Test func requestsCanBeAwaitedInOrder() async throws {
    stubs.on(.any).reply(.status(200))
    _ = try await stubs.session.text("/early")
    #expect(try await stubs.nextRequest().url.path == "/early")
    async let next = stubs.nextRequest()
    _ = try await stubs.session.text("/late")
    #expect(try await next.url.path == "/late")
    let waiting = Task { try await stubs.nextRequest() }
    waiting.cancel()
    await #expect(throws: CancellationError.self) { try await waiting.value }
  }
}
