import TestSupport
import Testing

@testable import BreedStore

@Suite(.timeLimit(.minutes(2))) struct CookieTests {
  let folder: Folder
  let server: LoopbackServer

  /// A POST sets the cookies in its body, and every reply repeats the cookies that were sent.
  init() throws {
    folder = try Folder()
    server = try LoopbackServer { exchange in
      let lines = (try? JSONDecoder().decode([String].self, from: exchange.body)) ?? []
      exchange.reply(200, lines.map { "Set-Cookie: \($0)" }, text: "\"\(exchange.headers["cookie"] ?? "")\"")
    }
  }

  private func launch() -> World {
    World(
      session: URLSession(configuration: .ephemeral), urls: URLSet(base: url(server.origin)),
      cache: .directory(folder.url),
      userData: .directory(folder.url))
  }

  private func repository(_ name: String, in world: World) -> BreedRepository {
    BreedRepository(world: world, feed: .standard.scoped(to: name))
  }

  private func cookies(of name: String, in world: World, at path: BreedRepository.Path = "me") async throws -> String {
    try await repository(name, in: world).value(String.self, at: path)
  }

  @Test(arguments: ["signOut", "removeAll", "expiry"]) func cookiesWithAnExpiryOutlastALaunch(end: String) async throws
  {
    let world = launch()
    let lines = ["a=1; Expires=Fri, 01 Jan 2100 00:00:00 GMT", "b=2; Max-Age=86400", "c=3"]
    try await repository("ada", in: world).send(.post, "login", json: lines)
    #expect(try await [cookies(of: "ada", in: world), cookies(of: "bob", in: world)] == ["a=1; b=2; c=3", ""])
    #expect(try await cookies(of: "ada", in: launch()) == "a=1; b=2")
    #expect(world.session.configuration.httpCookieStorage?.cookies ?? [] == [])
    switch end {
    case "signOut": try await repository("ada", in: launch()).signOut()
    case "removeAll": try await BreedCache(world.cache).removeAll()
    default:
      try await repository("ada", in: world).send(.post, "logout", json: ["a", "b", "c"].map { "\($0)=x; Max-Age=0" })
    }
    #expect(try await [cookies(of: "ada", in: world), cookies(of: "ada", in: launch())] == ["", ""])
  }

  private func accountFile() throws -> URL {
    let names = try FileManager.default.contentsOfDirectory(atPath: folder.url.path)
    return folder[try #require(names.first { $0.hasPrefix("account-") })]
  }

  @Test func cookiesThatCannotBeReadForAMomentFailTheRequestAndStay() async throws {
    try await repository("ada", in: launch()).send(.post, "login", json: ["id=ada; Max-Age=86400"])
    // A link to itself cannot be opened, also by root.
    let file = try accountFile()
    try FileManager.default.moveItem(at: file, to: folder["away"])
    try FileManager.default.createSymbolicLink(atPath: file.path, withDestinationPath: file.lastPathComponent)
    let world = launch()
    let error = await #expect(throws: BreedError.self) {
      try await repository("ada", in: world).send(.post, "visit", json: ["id=guest; Max-Age=86400"])
    }
    #expect(error?.isRetryable == true && error?.code == .storage)
    #expect(server.requests.count == 1)
    try FileManager.default.removeItem(at: file)
    try FileManager.default.moveItem(at: folder["away"], to: file)
    #expect(try await cookies(of: "ada", in: world) == "id=ada")
  }

  @Test func aDamagedFileCostsOnlyTheLogin() async throws {
    try await repository("ada", in: launch()).send(.post, "login", json: ["id=ada; Max-Age=86400"])
    try Data("damaged".utf8).write(to: accountFile(), options: .atomic)
    #expect(try await cookies(of: "ada", in: launch()) == "")
  }

  @Test func aCookieWhoseRemovalCannotBeSavedIsNotSentAgain() async throws {
    let world = launch()
    try await repository("ada", in: world).send(.post, "login", json: ["id=ada; Max-Age=86400"])
    try Database(path: accountFile().path, creates: false).execute(
      "CREATE TRIGGER t BEFORE INSERT ON cookie BEGIN SELECT raise(ABORT, 'full'); END")
    try await repository("ada", in: world).send(.post, "logout", json: ["id=; Max-Age=0"])
    #expect(try await cookies(of: "ada", in: world) == "")
  }

  @Test func signingOutWithNoScopeRemovesTheSessionsCookiesForTheBackend() async throws {
    let world = launch()
    let storage = try #require(world.session.configuration.httpCookieStorage)
    storage.setCookies(
      HTTPCookie.cookies(inHeader: "other=1", from: url("https://other.invalid/")), for: url("https://other.invalid/"),
      mainDocumentURL: nil)
    try await repository("", in: world).send(.post, "login", json: ["a=1; Path=/", "b=2; Path=/api"])
    try await repository("ada", in: world).signOut()
    #expect(try await cookies(of: "", in: world, at: "api/me") == "b=2; a=1")
    try await repository("", in: world).signOut()
    #expect(storage.cookies?.map(\.name) == ["other"])
  }

  @Test func aReplyInFlightDuringASignOutDoesNotSignTheSessionInAgain() async throws {
    let mayReply = DispatchSemaphore(value: 0)
    let slow = try LoopbackServer { exchange in
      mayReply.wait()
      exchange.reply(200, ["Set-Cookie: id=ada; Path=/"], text: "1")
    }
    let world = World(session: URLSession(configuration: .ephemeral), urls: URLSet(base: url(slow.origin)))
    let repository = BreedRepository(world: world)
    async let visit = repository.send(.post, "visit")
    try await eventually { slow.requests.count == 1 }
    try await repository.signOut()
    mayReply.signal()
    _ = try await visit
    #expect(world.session.configuration.httpCookieStorage?.cookies ?? [] == [])
  }

  @Test(arguments: ["ada", ""]) func aCookieWithNoPathGetsTheFolderOfItsRequest(scope: String) async throws {
    let world = launch()
    try await repository(scope, in: world).send(
      .post, "api/login", json: ["a=1", "b=2; Path=/", "c=3; Domain=other.invalid"])
    #expect(try await cookies(of: scope, in: world, at: "api/me") == "a=1; b=2")
    #expect(try await cookies(of: scope, in: world, at: "apis") == "b=2")
  }
}
