import TestSupport
import Testing

@testable import HTTPStubs

@Suite(.timeLimit(.minutes(2))) struct CassetteTests {
  /// Simulates the network, and numbers its replies.
  let origin = Stubs()
  let folder: Folder
  let file: URL

  init() throws {
    folder = try Folder()
    file = folder["new/folder/traffic.har"]
    origin.on(.any).reply((1...20).map { .text("reply \($0)") })
  }

  private var text: String { get throws { try Data(contentsOf: file).text } }

  /// Sends the requests in turn, through a cassette or else by `record()` or `replay`. A miss gives "miss".
  @discardableResult
  private func send(
    _ requests: [URLRequest], mode: Stubs.Cassette.Mode? = .once, matching: Stubs.Cassette.Matching = .init(),
    redacting redaction: Stubs.Redaction = .standard, stubs: Stubs = Stubs()
  ) async throws -> [String] {
    let session = URLSession(configuration: stubs.add(to: origin.add(to: .ephemeral)))
    let cassette = try mode.map { try stubs.use(cassette: file, mode: $0, matching: matching, redacting: redaction) }
    let exists = FileManager.default.fileExists(atPath: file.path)
    if mode == nil, exists { try stubs.replay(contentsOf: file) }
    let recorder = mode == nil && !exists ? stubs.record() : nil
    var texts: [String] = []
    for request in requests { texts.append((try? await session.data(for: request).0.text) ?? "miss") }
    try cassette?.save()
    try recorder?.write(to: file)
    return texts
  }

  private static func post(_ body: String, type: String? = nil) -> URLRequest {
    request("/graphql", method: "POST", headers: type.map { ["Content-Type": $0] } ?? [:], body: body)
  }

  private static func multipart(_ value: String, name: String = "a", boundary: String) -> URLRequest {
    post(
      "--\(boundary)\r\nContent-Disposition: form-data; name=\"\(name)\"\r\n\r\n\(value)\r\n--\(boundary)--\r\n",
      type: "multipart/form-data; boundary=\(boundary)")
  }

  /// Two requests that must stay apart, and the second as another client would write it.
  static let pairs: [(URLRequest, URLRequest, URLRequest)] = [
    (post(#"{"q": "a", "n": 1}"#), post(#"{"q": "a", "n": "1"}"#), post(#"{"n":"1","q":"\u0061"}"#)),
    (post("a=1&b=x"), post("a=1&b=x+y"), post("b=x%20y&a=1")), (post("one"), post("two"), post("two")),
    (multipart("1", boundary: "A"), multipart("2", boundary: "B"), multipart("2", boundary: "C")),
    (request("/?pageToken=A"), request("/?pageToken=C"), request("/?pageToken=C#top")),
    (request("/?sort_key=en&a=1"), request("/?sort_key=fr&a=1"), request("/?a=1&sort_key=fr")),
    (request("/?flag"), request("/?flag="), request("/?flag=")),
    (request("/?api_key=SECRET1"), request("/?api_key=SECRET2"), request("/?api_key=SECRET2")),
    (request("/?shelter_key=SECRET1"), request("/?shelter_key=SECRET2"), request("/?shelter_key=SECRET2")),
    (post(#"{"password": "SECRET1"}"#), post(#"{"password": "SECRET2"}"#), post(#"{"password":"SECRET2"}"#)),
    (post("password=SECRET1"), post("password=SECRET+2"), post("password=SECRET%202")),
    (
      multipart("SECRET1", name: "password", boundary: "A"), multipart("SECRET2", name: "password", boundary: "A"),
      multipart("SECRET2", name: "password", boundary: "B")
    ),
  ]

  @Test(arguments: pairs.indices, [Stubs.Cassette.Mode.once, nil])
  func eachRequestGetsItsOwnReplyInAnyOrder(index: Int, mode: Stubs.Cassette.Mode?) async throws {
    let (first, second, respelled) = Self.pairs[index]
    try await send([first, second], mode: mode)
    let stubs = Stubs()
    #expect(try await send([respelled, first, second], mode: mode, stubs: stubs) == ["reply 2", "reply 1", "reply 2"])
    try stubs.verify()
    #expect(try !text.contains("SECRET"))
    #expect(origin.requests.count == 2)
  }

  @Test func anUnrecordedBodyIsUnmatchedInACassetteAndReportedInAReplay() async throws {
    try await send([Self.post(#"{"user": {"id": 1}}"#)])
    for (mode, reply) in [(Stubs.Cassette.Mode?.some(.once), "miss"), (nil, "reply 1")] {
      let stubs = Stubs()
      #expect(try await send([Self.post(#"{"user": {"id": 2}}"#)], mode: mode, stubs: stubs) == [reply])
      let failure = #expect(throws: Stubs.Failure.self) { try stubs.verify() }
      #expect(failure?.description.contains(#"the JSON key "user.id" is 2, not 1"#) == true)
    }
  }

  @Test func aCredentialThatDistinguishesNoRequestsMatchesAnyValue() async throws {
    try await send([request("/?api_key=SECRET&shelter_key=north"), Self.post(#"{"auth": {"password": 1234}}"#)])
    let later = [
      request("/?api_key=ci&shelter_key=north"), Self.post(#"{"auth": {"password": 1}}"#),
      request("/?api_key=ci&shelter_key=south"),
    ]
    #expect(try await send(later) == ["reply 1", "reply 2", "miss"])
  }

  @Test func theFourModesRecordWhatTheySay() async throws {
    let (a, b) = (request("/a"), request("/b"))
    await #expect(throws: Stubs.Failure.self) { try await send([a], mode: .replay) }
    #expect(try await send([a, a]) == ["reply 1", "reply 2"])
    let recorded = try text
    for mode in [Stubs.Cassette.Mode.once, .replay] {
      #expect(try await send([a, b, a, a], mode: mode) == ["reply 1", "miss", "reply 2", "reply 2"])
    }
    try await send([], mode: .again)
    #expect(try text == recorded)
    #expect(try await send([b, a], mode: .newEntries) == ["reply 3", "reply 1"])
    #expect(try await send([a, a, b]) == ["reply 1", "reply 2", "reply 3"])
    #expect(try await send([b], mode: .again) == ["reply 4"])
    #expect(try await send([a, b]) == ["miss", "reply 4"])
  }

  @Test func theEnvironmentRecordsAgainInEveryModeButReplay() {
    let modes = [Stubs.Cassette.Mode.replay, .once, .newEntries]
    #expect(modes.map { $0.overridden(by: ["HTTPSTUBS_RECORD": "1"]) } == [.replay, .again, .again])
    #expect(modes.map { $0.overridden(by: ["HTTPSTUBS_RECORD": "0"]) } == modes)
  }

  @Test func namesCanBeIgnoredAndHeadersMatched() async throws {
    func call(_ nonce: Int, language: String) -> URLRequest {
      request(
        "/?t=\(nonce)", method: "POST", headers: ["Accept-Language": language],
        body: "{\"meta\": {\"nonce\": \(nonce)}}")
    }
    let matching = Stubs.Cassette.Matching(
      ignoredQueryItems: ["t"], ignoredBodyKeys: ["nonce"], headers: ["accept-language"])
    try await send([call(9, language: "en"), call(1, language: "en"), call(5, language: "fr")], matching: matching)
    let later = ["fr", "en", "en", "de"].map { call(7, language: $0) }
    #expect(try await send(later, matching: matching) == ["reply 3", "reply 1", "reply 2", "miss"])
  }

  @Test func ignoringMoreThanWhenRecordedIsReportedIfOrderMatters() async throws {
    try await send([request("/?nonce=z"), request("/?nonce=a")])
    let stubs = Stubs()
    try await send([], matching: .init(ignoredQueryItems: ["nonce"]), stubs: stubs)
    #expect(#expect(throws: Stubs.Failure.self) { try stubs.verify() }?.description.contains("Record it again") == true)
  }

  @Test func theSameTrafficInAnotherOrderGivesTheSameFile() async throws {
    origin.on(.any).reply { .text($0.text) }
    let posts = ["a", "b", "c"].map { Self.post("{\"q\": \"\($0)\"}") }
    try await send(posts)
    let first = try text
    try await send(posts.reversed(), mode: .again)
    #expect(try text == first)
  }

  @Test func repliesAreRedactedAndOtherwiseKeptAsWritten() async throws {
    origin.on(.any).reply(
      .json(
        #"{"z": 1.50,  "accessToken": "SECRET", "key": "name", "nextPageToken": "p2", "pin": {"password": 42}, "#
          + #""credentials": {"a": ["SECRET"]}, "echo": "saw SECRET-KEY", "link": "https://a.invalid/?token=SECRET", "by": "Ada"}"#
      ),
      .data(Data("oauth_token=SECRET&n=1".utf8), contentType: "application/x-www-form-urlencoded"))
    let redaction = Stubs.Redaction.standard.rewritingBodies { $0.replacingOccurrences(of: "Ada", with: "A.") }
    let requests = [request(headers: ["Authorization": "Bearer SECRET-KEY"]), Self.post("Ada")]
    #expect(try await send(requests, redacting: redaction).at(1) == "oauth_token=SECRET&n=1")
    #expect(
      try await send(requests, redacting: redaction) == [
        #"{"z": 1.50,  "accessToken": "REDACTED", "key": "name", "nextPageToken": "p2", "pin": {"password": 0}, "#
          + #""credentials": {"a": ["REDACTED"]}, "echo": "saw REDACTED", "link": "https://a.invalid/?token=REDACTED", "by": "A."}"#,
        "oauth_token=REDACTED&n=1",
      ])
    #expect(try !text.contains("Ada"))
  }

  @Test func aValueWithTheFormOfAKeyIsHiddenWhateverItsName() async throws {
    let (token, key) = ("eyJhbGciOiJub25lIn0.eyJzdWIiOiJhIn0.c2ln", "Zk3xQ9vLm2Rt7WbY4nHs8JdC")
    origin.on(.any).reply(.json(#"{"access": "\#(token)", "echo": "saw \#(key)"}"#).headers(["X-New": token]))
    let requests = [request("/login?code=\(key)&from=\(key.lowercased())abcd1234")]
    try await send(requests)
    #expect(try [token, key, key.lowercased()].filter(text.contains) == [])
    #expect(try await send(requests).at(0).hasPrefix(#"{"access": "REDACTED", "echo": "saw REDACTED"#))
  }

  @Test func tokensFromRedactedRepliesStillMatchTheirOwnEntries() async throws {
    origin.on(.path("/graphql")).reply { .text("{\"token\": \"SECRET-\($0.text)\"}") }
    try await send([Self.post("a"), Self.post("b"), request("/me?token=SECRET-a"), request("/me?token=SECRET-b")])
    let token = try JSONDecoder().decode(
      [String: String].self, from: Data(try await send([Self.post("b")]).at(0).utf8))[
        "token"]
    #expect(try await send([request("/me?token=\(token ?? "")")]) == ["reply 2"])
  }

  @Test func recordingAfterAReplayKeepsTheOldEntries() async throws {
    try await send([request("/a")], mode: nil)
    let stubs = Stubs()
    try stubs.replay(contentsOf: file)
    let recorder = stubs.record()
    _ = try await URLSession(configuration: stubs.add(to: origin.add(to: .ephemeral))).text("/b")
    try recorder.write(to: file)
    #expect(try await send([request("/a"), request("/b")], mode: nil) == ["reply 1", "reply 2"])
  }

  @Test func aHEADKeepsItsLengthAndAURLLosesItsFragment() async throws {
    let server = try LoopbackServer { $0.head(200, ["Content-Length: 1234"]) }
    for _ in 0..<2 {
      let stubs = Stubs()
      let cassette = try stubs.use(cassette: file)
      #expect(
        try await stubs.session.response(request(server.origin + "/#top", method: "HEAD"))?.expectedContentLength
          == 1234)
      try cassette.save()
    }
    #expect(server.requests.count == 1)
    #expect(try !text.contains("#top"))
  }

  @Test(arguments: [Stubs.Cassette.Mode.newEntries, .again]) func anOutageIsNotSaved(mode: Stubs.Cassette.Mode)
    async throws
  {
    try await send([request("/a")])
    let recorded = try text
    origin.on(.path("/down")).reply(.error(.cannotConnectToHost))
    let failure = await thrown(Stubs.Failure.self) {
      try await send([request("/b"), request("/down?key=SECRET")], mode: mode)
    }
    #expect(failure?.code == .recordingFailed)
    #expect(failure?.description.contains("GET https://api.invalid/down?key=REDACTED failed") == true)
    #expect(try text == recorded)
  }

  @Test func aServerOnAnotherPortReplaysOnlyIfThePortIsIgnored() async throws {
    try await send([request("http://a.invalid:4001/x")])
    let later = [request("http://a.invalid:4002/x"), request("http://b.invalid:4001/x")]
    #expect(try await send(later) == ["miss", "miss"])
    #expect(try await send(later, matching: .init(ignoresPort: true)) == ["reply 1", "miss"])
  }

  @Test func anAmbiguousValueFromAReplyStillMatchesItsEntry() async throws {
    origin.on(.path("/login")).reply(.json(#"{"token": "SECRET"}"#))
    try await send([request("/login"), request("/me?id_token=SECRET")])
    let token = try JSONDecoder().decode(
      [String: String].self, from: Data(try await send([request("/login")]).at(0).utf8))
    #expect(try await send([request("/me?id_token=\(token["token"] ?? "")")]) == ["reply 1"])
    #expect(try !text.contains("SECRET"))
  }

  @Test(arguments: ["shelter_token", "public_key", "api_key", "passcode", "session_data", "page_token", "name"])
  func theKitAndTheCoreHideTheSameNames(name: String) async throws {
    let address = "https://api.invalid/?\(name)=s3cr3t-value"
    try await send([request(address)])
    let source = BreedFeed.url(url(address)).source(in: .test).absoluteString
    for sign in ["s3cr3t", "=REDACTED", "=REDACTED-"] {
      #expect(try text.contains(sign) == source.contains(sign), "\(sign)")
    }
  }

  @Test func aCassetteOfRelease11StillMatches() async throws {
    let frozen = packageRoot.appendingPathComponent("Tests/HTTPStubsTests/Cassettes/release-1.1.har")
    try FileManager.default.createDirectory(at: file.deletingLastPathComponent(), withIntermediateDirectories: true)
    try FileManager.default.copyItem(at: frozen, to: file)
    let requests = [
      request("/?api_key=two"), request("/?api_key=one"), request("/a?shelter_key=north"),
      request("/b?shelter_token=other"),
      request("/c?public_key=p"), Self.post(#"{"back": "https://a.invalid/?shelter_token=t&shelter_key=north"}"#),
      request("/latin"),
    ]
    let replies = ["reply 2", "reply 1", "reply 3", "reply 4", "reply 5", "reply 6", "café"]
    #expect(try await send(requests + [request("/a?shelter_key=south")]) == replies + ["miss"])
    try await send([request("/new?shelter_key=south")], mode: .newEntries)
    #expect(try await send(requests + [request("/new?shelter_key=south")]) == replies + ["reply 1"])
  }

  @Test(arguments: [Data("café".utf8), Data([0x63, 0xE9])]) func bytesComeBackWhateverCharsetTheyClaim(body: Data)
    async throws
  {
    origin.on(.any).reply(.data(body, contentType: "text/plain; charset=ISO-8859-1"))
    try await send([request()])
    let stubs = Stubs()
    try stubs.use(cassette: file)
    #expect(try await stubs.session.data(from: base).0 == body)
  }
}
