import HTTPStubsTesting
import TestSupport
import Testing

@Suite(.timeLimit(.minutes(2))) struct VerifyTests {
  let stubs = Stubs()

  private var problems: [String] {
    do { try stubs.verify() } catch { return "\(error)".components(separatedBy: "\n") }
    return []
  }

  @Test func aSwallowedMissAnUnusedStubAndAnUnusedReplyAreEachReported() async throws {
    stubs.on(.get("/users")).reply(.status(500), .status(200))
    stubs.on(.get("/health")).reply(.status(200))
    stubs.on(.get("/default")).optional().reply(.status(200))
    for target in ["/users", "/user"] { _ = try? await stubs.session.text(target) }
    #expect(
      problems == [
        "No stub matches GET https://api.invalid/user. The nearest is [method GET, path /users]: expected path /users, found /user.",
        "The stub [method GET, path /users] gave only 1 of its 2 replies.",
        "The stub [method GET, path /health] was never used.",
      ])
  }

  @Test func verifyAcceptsARequestThatWasPassedThrough() async throws {
    let behind = Stubs()
    behind.on(.any).reply(.status(200))
    stubs.passThrough()
    _ = try await URLSession(configuration: stubs.add(to: behind.add(to: .ephemeral))).text()
    #expect(problems == [])
  }

  @Test(arguments: [
    (
      Stubs.Matcher.jsonBody(#"{"a": [1, {"b": "x"}]}"#), #"{"a": [1, {"b": "y"}]}"#,
      #"the JSON key "a[1].b" is "y", not "x""#
    ),
    (.jsonBody(#"{"a": 1, "b": 2}"#), #"{"a": 1}"#, #"the JSON key "b" is missing"#),
    (.jsonBody(#"{"a": 1}"#), #"{"a": 1, "token": "hunter2"}"#, #"the JSON key "token" was not expected"#),
    (
      .jsonBody(#"{"password": "hunter1"}"#), #"{"password": "hunter2"}"#,
      #""password" differs (both values are redacted)"#
    ),
    (.jsonBody("{}"), #"{"password": "hunter2", oops"#, #"{"password": "REDACTED", oops"#),
    (.body("user=a&password=hunter1"), "user=b&password=hunter1", #"the form field "user" is "b", not "a""#),
    (.form(["password": "hunter1"]), "password=hunter2", "differs (both values are redacted)"),
    (.body("x"), "<password>hunter2</password>", "REDACTED (28 bytes)"),
    (.query(["token": "hunter1"]), "", "found a different value (both are redacted)"),
  ])
  func aMissShowsTheDifferenceAndNoPassword(matcher: Stubs.Matcher, body: String, difference: String) async {
    stubs.on(matcher).reply(.status(200))
    _ = try? await stubs.session.data(for: request("/?a=1&token=hunter2", method: "POST", body: body))
    #expect(problems.first?.contains(difference) == true)
    #expect(!problems.joined().contains("hunter"))
  }

  @Test func aWaitForARequestCanHaveALimit() async throws {
    #expect(await thrown(Stubs.Failure.self) { try await stubs.nextRequest(within: .zero) }?.code == .timedOut)
    _ = try? await stubs.session.text("/early")
    #expect(try await stubs.nextRequest(within: .zero).url.path == "/early")
    async let next = stubs.nextRequest(within: .seconds(3600))
    _ = try? await stubs.session.text("/late")
    #expect(try await next.url.path == "/late")
  }

  @Test(.stubs, arguments: ["a", "b"])
  func theTraitGivesEachCaseAFreshSet(text: String) async throws {
    Stubs.current.on(.any).reply(.text(text))
    #expect(try await Stubs.current.session.text() == text)
    #expect(Stubs.current.requests.count == 1)
  }

  @Test func theTraitFailsTheTestAtItsOwnLineWithTheNearestMiss() async throws {
    let test = try #require(Test.current)
    try await withKnownIssue {
      try await StubsTrait.stubs.provideScope(for: test, testCase: .current) {
        Stubs.current.on(.get("/users")).reply(.status(200))
        _ = try? await Stubs.current.session.text("/user")
      }
    } matching: { issue in
      issue.sourceLocation == test.sourceLocation && "\(issue.comments)".contains("found /user")
    }
  }

  @Test func withoutTheTraitTheCurrentSetFailsTheTest() {
    withKnownIssue { _ = Stubs.current }
  }

  @Test func aGetWithABodyIsLoggedAndNamed() async {
    stubs.on(.get("/")).optional().reply(.status(200))
    _ = try? await stubs.session.data(for: request(body: "x"))
    #expect(stubs.requests.map(\.text) == ["x"])
    #expect(problems.map { $0.contains("GET with a body") } == [true])
  }

  @Test(.stubs) func aReplysClosureRunsInTheTestThatAddedIt() async throws {
    let (stubs, name) = (Stubs.current, Test.current?.name)
    try await withKnownIssue {
      stubs.on(.any).reply { _ in
        Issue.record("In the closure")
        return .text("\(Stubs.current === stubs) \(Test.current?.name == name)")
      }
      let text = try await Task.detached { try await stubs.session.text() }.value
      #expect(text == "true true")
    } matching: {
      "\($0.comments)".contains("In the closure")
    }
  }

  @Test func aReplysClosureDoesNotKeepItsSetAlive() async throws {
    let released = Locked<@Sendable () -> Bool>({ false })
    try await StubsTrait.stubs.provideScope(for: try #require(Test.current), testCase: .current) {
      let stubs = Stubs.current
      stubs.on(.any).optional().reply { _ in .status(200) }
      released.withLock { $0 = { [weak stubs] in stubs == nil } }
    }
    #expect(released.value())
  }

  @Test(arguments: ["passes", "knows an issue", "fails", "throws"]) func theTraitSavesTheCassettesOfATestThatPasses(
    ending: String
  ) async throws {
    let (folder, test) = (try Folder(), try #require(Test.current))
    let (file, server) = (folder["a.har"], try LoopbackServer { $0.reply(text: "real") })
    let address = server.origin
    try await IssueHandlingTrait.filterIssues { _ in false }.provideScope(for: test, testCase: .current) {
      try? await StubsTrait.stubs.provideScope(for: test, testCase: .current) {
        try Stubs.current.use(cassette: file)
        _ = try await Stubs.current.session.text(address)
        if ending == "knows an issue" { withKnownIssue { Issue.record() } }
        if ending == "fails" { Issue.record() }
        if ending == "throws" { throw URLError(.unknown) }
      }
    }
    #expect(server.requests.count == 1)
    #expect(folder.names == (["fails", "throws"].contains(ending) ? [] : ["a.har"]))
  }
}
