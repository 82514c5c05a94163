import TestSupport
import Testing

@testable import BreedFeatures
@testable import HTTPStubs

/// An account whose login has ended sends nothing that the server would take for a guest's.
@MainActor @Suite(.timeLimit(.minutes(2))) struct EndedLoginTests {
  private let app: MemoApp

  init() throws { app = try MemoApp() }

  @available(iOS 17, macOS 14, *)
  private func launch(_ change: (inout World, inout BreedRepository.Options) -> Void = { _, _ in }) -> BreedLibrary {
    var world = World.test(stubs: app.stubs, clock: app.clock, cache: .directory(app.folder.url))
    var options = BreedRepository.Options(retry: .off, baseURL: URL(string: "https://api.invalid/"))
    change(&world, &options)
    return BreedLibrary(BreedRepository(world: world, feed: .off.scoped(to: "ada"), options: options))
  }

  /// Sends a request whose reply sets a cookie.
  @available(iOS 17, macOS 14, *)
  private func set(
    _ cookie: String, in library: BreedLibrary, by method: BreedRepository.Method = .post, password: Bool = false
  )
    async throws
  {
    app.setNetwork { request, _ in request.url.path == "/account" ? .status(204, headers: ["Set-Cookie": cookie]) : nil
    }
    try await library.repository.send(method, "account", json: password ? ["password": "secret"] : nil)
  }

  @Test(arguments: ["sessionid", ".AspNetCore.Cookies", "balancer"])
  @available(iOS 17, macOS 14, *) func changesAndActionsWaitOnceTheLoginsCookieHasGone(name: String) async throws {
    let library = launch { world, options in
      options.authorization = { _ in "" }
      let configuration = world.session.configuration
      configuration.httpAdditionalHeaders = ["X-CSRFToken": "abcdef123456", "apikey": "123456abcdef"]
      world.session = URLSession(configuration: configuration)
    }
    try await set("\(name)=ada-1234; Max-Age=9999", in: library, password: true)
    try await library.readMemos().create(Memo(text: "mine"))
    try await set("\(name)=; Max-Age=0", in: library)
    try await set("\(name)=guest-12", in: library, by: .get)
    let outbox = try library.outbox(of: Int.self, named: "reads") { _ in
      _ = try await library.repository.fetch([Memo].self, at: "memos")
    }
    try outbox.add(1)
    await app.settle(library)
    #expect(library.status.pendingCount == (name == "balancer" ? 0 : 2))
    #expect(library.status.needsSignIn == (name != "balancer"))
    try await set("\(name)=ada-5678", in: library, password: true)
    await library.flush()
    #expect(app.texts == ["mine"] && library.status.pendingCount == 0)
  }

  @Test @available(iOS 17, macOS 14, *) func theSecondStepOfASignInGivesTheLogin() async throws {
    let library = launch()
    try await set("mfa_token=step-one", in: library, password: true)
    try await set("mfa_token=; Max-Age=0, sessionid=ada-1234", in: library)
    try library.memos().create(Memo(text: "mine"))
    await library.flush()
    #expect(app.texts == ["mine"])
  }

  @Test @available(iOS 17, macOS 14, *) func theReplyThatRemovesTheCookieDoesNotEmptyAList() async throws {
    app.server.insert(Memo(text: "mine"))
    let library = launch()
    try await set("sessionid=ada-1234", in: library, password: true)
    let memos = await library.readMemos()
    app.setNetwork { _, _ in Stubs.Reply.json("[]").headers(["Set-Cookie": "sessionid=; Max-Age=0"]) }
    await memos.refresh()
    #expect(memos.texts == ["mine"] && library.status.needsSignIn)
  }

  @Test @available(iOS 17, macOS 14, *) func aReadFromBeforeASignInDoesNotReplaceItsCookie() async throws {
    let library = launch()
    let reply = Stubs.Reply.status(204, headers: ["Set-Cookie": "sessionid=guest-12"]).delayed(by: .seconds(5))
    app.stubs.on(.get("/slow")).reply(reply)
    let read = Task { try await library.repository.send(.get, "slow") }
    try await eventually { !app.stubs.requests.isEmpty }
    try await set("sessionid=ada-1234", in: library, password: true)
    app.wait(5)
    _ = try await read.value
    _ = await library.readMemos()
    #expect(app.stubs.requests.last?.header("Cookie") == "sessionid=ada-1234")
  }

  @Test(arguments: ["moved", "no closure"])
  @available(iOS 17, macOS 14, *) func aChangeWaitsInALaunchThatLacksItsLogin(launched: String) async throws {
    let first = launch { _, options in if launched != "moved" { options.authorization = { _ in "Bearer ada-1234" } } }
    if launched == "moved" { try await set("sessionid=ada-1234; Max-Age=9999", in: first, password: true) }
    try await first.readMemos().create(Memo(text: "mine"))
    if launched != "moved" { try await set("session=guest-12; Max-Age=9999", in: first) }
    let library = launch { _, options in
      if launched == "moved" {
        (options.formerBaseURL, options.baseURL) = (options.baseURL, URL(string: "https://new.invalid/"))
      }
    }
    await library.flush()
    #expect(app.texts.isEmpty && library.status.needsSignIn && library.status.pendingCount == 1)
  }

  @Test @available(iOS 17, macOS 14, *) func anActionWhoseReadGetsASignInPageWaits() async throws {
    let library = launch()
    app.setNetwork { request, _ in
      request.url.path == "/login" ? .signInPage : .status(302, headers: ["Location": "/login"])
    }
    let outbox = try library.outbox(of: Int.self, named: "reads") { _ in
      _ = try await library.repository.fetch([Memo].self, at: "memos")
    }
    try outbox.add(1)
    await library.flush()
    #expect(outbox.pending == [1] && library.status.needsSignIn)
  }

  @Test(arguments: ["bob", "ada", nil])
  @available(iOS 17, macOS 14, *) func anActionIsNotSentThroughAnotherScopesRepository(scope: String?) async throws {
    let library = app.launch()
    let feed = scope.map(BreedFeed.standard.scoped) ?? .standard
    let current = BreedRepository(world: .test(stubs: app.stubs), feed: feed)
    let outbox = try library.outbox(of: Memo.self, named: "memos") { try await current.send(.post, "memos", json: $0) }
    try outbox.add(Memo(text: "Ada's"))
    await library.flush()
    #expect(app.texts.isEmpty == (scope == "bob") && library.status.needsSignIn == (scope == "bob"))
    #expect(outbox.pending.count == (scope == "bob" ? 1 : 0))
  }

  @Test @available(iOS 17, macOS 14, *) func anActionKeepsTheBackendsKeysThroughASignOut() async throws {
    struct Todo: Codable { var dueOn: String }
    app.setNetwork { _, _ in .quoted("[{'dueOn': 'Monday'}]") }
    func todos(in library: BreedLibrary) throws -> BreedLibrary.Outbox<Todo> {
      try library.outbox(of: Todo.self, named: "todos") { try await library.repository.send(.post, "todos", json: $0) }
    }
    let first = app.launch()
    _ = try await first.repository.value([Todo].self, at: "todos")
    try todos(in: first).add(Todo(dueOn: "Friday"))
    try await first.repository.signOut()
    let library = app.launch()
    let outbox = try todos(in: library)
    await library.flush()
    #expect(app.writes == ["POST /todos {'dueOn':'Friday'}"] && outbox.pending.isEmpty)
  }
}
