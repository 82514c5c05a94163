import TestSupport
import Testing

@testable import BreedFeatures
@testable import BreedStore

extension NoteBackend {
  /// Launches the app with any feed and options. `data` is the folder of the person's own data.
  @available(iOS 17, macOS 14, *) @MainActor func launch(
    _ feed: BreedFeed, data: URL? = nil, _ configure: (inout BreedRepository.Options) -> Void = { _ in }
  ) -> BreedLibrary {
    var world = World.test(stubs: stubs, clock: clock, cache: .directory(folder.url))
    if let data { world.userData = .directory(data) }
    var options = BreedRepository.Options(retry: .off)
    configure(&options)
    return BreedLibrary(BreedRepository(world: world, feed: feed, options: options))
  }

  /// Whether any file on the device has this text.
  func stores(_ text: String) throws -> Bool {
    try folder.names.contains { try Data(contentsOf: folder[$0]).range(of: Data(text.utf8)) != nil }
  }
}

@available(iOS 17, macOS 14, *) extension BreedLibrary {
  var notes: Records<Note> { records(of: Note.self, at: "notes") }

  func readNotes() async -> Records<Note> {
    let notes = notes
    await notes.refresh()
    return notes
  }

  /// An outbox that posts each text as a note.
  func drafts(in file: URL? = nil) throws -> Outbox<String> {
    let post: @MainActor (String) async throws -> Void = { [repository] in
      try await repository.send(.post, "notes", json: ["text": $0])
    }
    return try file.map { try outbox(of: String.self, file: $0, perform: post) }
      ?? outbox(of: String.self, named: "drafts", perform: post)
  }
}

/// An account with no scope, which one person after another may use.
@MainActor @Suite(.timeLimit(.minutes(2))) struct LoginTests {
  let backend: NoteBackend
  let ada = BreedFeed.standard.withAPIKey("key-of-ada")
  let bob = BreedFeed.standard.withAPIKey("key-of-bob")

  init() throws {
    backend = try NoteBackend("secret")
  }

  @Test(arguments: ["key-of-bob", nil], [false, true]) @available(iOS 17, macOS 14, *)
  func anotherKeyIsShownNothingAndSendsNothingUntilItRetries(key: String?, usesFile: Bool) async throws {
    let (first, file) = (backend.launch(ada), usesFile ? backend.folder["outbox"] : nil)
    try await first.readNotes().create(Note(text: "diary"))
    try first.drafts(in: file).add("draft", replacing: "a")
    backend.goOffline()
    let second = backend.launch(key.map(BreedFeed.standard.withAPIKey) ?? .standard)
    #expect(second.notes.texts == [])
    #expect(try await second.readNotes().texts == [] && !backend.stores("secret"))
    backend.setNetwork()
    let outbox = try second.drafts(in: file)
    #expect(outbox.pending == [] && outbox.failed.isEmpty && outbox.withheldCount == 1)
    #expect(second.changes.map(\.json) == [nil] && second.changes.first?.error != nil)
    try outbox.add("own", replacing: "a")
    await backend.settle(second)
    #expect(backend.texts == ["secret", "own"] && second.status.failedCount == 2 && second.status.pendingCount == 0)
    try second.retry(second.changes.at(0))
    try outbox.retryFailed()
    await backend.settle(second)
    #expect(backend.texts == ["secret", "own", "diary", "draft"] && second.status.failedCount == 0)
  }

  @Test @available(iOS 17, macOS 14, *) func theFirstKeyHasItsChangesAgainWhenItComesBack() async throws {
    let notes = await backend.launch(ada).readNotes()
    try notes.update(notes.rows.at(0).id) { $0.text = "of ada" }
    let second = backend.launch(bob)
    let others = await second.readNotes()
    // An edit of the same record neither waits for the other person's nor sends it.
    try others.update(others.rows.at(0).id) { $0.cat = 8 }
    await backend.settle(second)
    #expect(backend.writes == [#"PATCH /notes/1 {"cat":8}"#])
    let back = backend.launch(ada)
    #expect(back.status.pendingCount == 1 && back.status.failedCount == 0)
    await backend.settle(back)
    #expect(backend.texts == ["of ada"])
  }

  @Test @available(iOS 17, macOS 14, *) func twoKeysThatAreOpenAtOnceEachSendTheirOwn() async throws {
    let (first, second) = (backend.launch(ada), backend.launch(bob))
    let notes = await first.readNotes()
    try notes.create(Note(text: "a"))
    try await second.readNotes().create(Note(text: "b"))
    try first.recordQueue.reloadNow()
    #expect(notes.texts == ["a"] && notes.error?.message.contains("scoped(to:)") == true)
    #expect(second.notes.texts == ["secret", "b"])
    for library in [second, first] { await backend.settle(library) }
    let posts = backend.stubs.requests.filter { $0.method == "POST" }
    #expect(
      posts.map { $0.header("x-api-key") } == ["key-of-bob", "key-of-ada"] && backend.texts == ["secret", "b", "a"])
    #expect(await first.readNotes().error == nil)
  }

  @Test(arguments: [true, false]) @available(iOS 17, macOS 14, *)
  func recordsThatReferToEachOtherAreTakenOverOrGivenUpWithoutOneLeftWaiting(retries: Bool) async throws {
    let first = backend.launch(ada)
    let parent = try first.notes.create(Note(text: "parent"))
    try first.notes.create(Note(text: parent))
    let second = backend.launch(bob)
    try retries ? second.retry(second.changes.at(1)) : second.discard(second.changes.at(0))
    await backend.settle(second)
    #expect(backend.texts == (retries ? ["secret", "parent", "2"] : ["secret"]))
    let status = backend.launch(ada).status
    #expect(status.pendingCount == 0 && status.failedCount == (retries ? 0 : 1))
  }

  @Test @available(iOS 17, macOS 14, *) func whatAnEarlierReleaseStoredBelongsToTheFirstKeyThatOpensIt() throws {
    let library = backend.launch(.standard)
    try library.notes.create(Note(text: "old"))
    try library.repository.accountData.requireStore().write { try $0.execute("UPDATE action SET login = NULL") }
    let counts = [.standard, ada, bob, .standard, ada].map { backend.launch($0).status.pendingCount }
    #expect(counts == [1, 1, 0, 0, 1])
  }

  private func answerSignIn(with reply: Stubs.Reply = .status(204, headers: ["Set-Cookie": "id=bob; Path=/"])) {
    backend.setNetwork { request, serve in
      if request.url.path == "/me" { return .json(encoding: request.header("Cookie") ?? "guest") }
      return request.url.path == "/login" ? reply : serve()
    }
  }

  private func signIn(_ body: String, type: String, with repository: BreedRepository) async {
    var request = URLRequest(url: url("login"))
    (request.httpMethod, request.httpBody) = ("POST", Data(body.utf8))
    request.setValue(type, forHTTPHeaderField: "Content-Type")
    _ = try? await repository.send(request)
  }

  @Test(arguments: [
    (#"{"user": {"password": "p"}}"#, "application/json", 200, true),
    ("name=bob&user%5Bpasswd%5D=p", "application/x-www-form-urlencoded", 302, true),
    (
      "--b\r\nContent-Disposition: form-data; name=\"pwd\"\r\n\r\np\r\n--b--", "multipart/form-data; boundary=b", 204,
      true
    ),
    (#"{"password": "wrong"}"#, "application/json", 401, false),
    (#"{"text": "my password", "passengers": 2}"#, "application/json", 200, false),
  ]) @available(iOS 17, macOS 14, *)
  func aPasswordThatGetsACookieIsASignIn(body: String, type: String, status: Int, isSignIn: Bool) async throws {
    answerSignIn(with: .status(status, headers: ["Set-Cookie": "id=bob; Path=/", "Location": "/me"]))
    let library = backend.launch(.standard)
    let (notes, outbox) = (await library.readNotes(), try library.drafts())
    try notes.create(Note(text: "diary"))
    try outbox.add("draft")
    _ = try await library.repository.value([Note].self, at: "cats/7/notes", maxAge: .seconds(3600))
    await signIn(body, type: type, with: library.repository)
    #expect(try backend.stores("secret") != isSignIn)
    await backend.settle(library)
    #expect(backend.texts.count == (isSignIn ? 1 : 3) && library.status.failedCount == (isSignIn ? 2 : 0))
    #expect(!notes.texts.contains("diary") == isSignIn && outbox.failed.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aRunningListIsReadAgainAfterASignIn() async throws {
    answerSignIn()
    let library = backend.launch(.standard)
    try await library.notes.show {
      let count = backend.stubs.requests.count
      try await library.repository.send(.post, "login", json: ["password": "p"])
      try await eventually { backend.stubs.requests.count > count + 1 && library.notes.texts == backend.texts }
    }
  }

  @Test @available(iOS 17, macOS 14, *) func afterASignInNoChangeIsStoredUntilTheSignOut() async throws {
    answerSignIn()
    let file = backend.folder["outbox"]
    try backend.launch(.standard).drafts(in: file).add("draft")
    try await backend.launch(.standard).repository.send(.post, "login", json: ["password": "p"])
    let later = backend.launch(.standard)
    let errors = [
      #expect(throws: BreedError.self) { try later.notes.create(Note(text: "a")) },
      #expect(throws: BreedError.self) { try later.drafts(in: file).add("a") },
    ]
    #expect(errors.allSatisfy { $0?.message.contains("scoped(to:)") == true })
    #expect(try later.drafts(in: file).withheldCount == 1)
    try later.removeUserData()
    try await later.repository.signOut()
    #expect(try backend.launch(.standard).notes.create(Note(text: "a")) != "")
  }

  @Test @available(iOS 17, macOS 14, *) func noChangeLeavesDuringASignInAndRunningModelsReloadAfterIt() async throws {
    let gate = Stubs.Gate()
    answerSignIn(with: .status(204, headers: ["Set-Cookie": "id=bob; Path=/"]).held(by: gate))
    let library = backend.launch(.standard)
    let me = library.value(String.self, at: "me", maxAge: .seconds(3600))
    let running = Task { await me.run() }
    try await eventually { me.value == "guest" }
    try library.notes.create(Note(text: "diary"))
    let signIn = Task { try await library.repository.send(.post, "login", json: ["password": "p"]) }
    try await eventually { backend.stubs.requests.last?.url.path == "/login" }
    await library.flush()
    gate.open()
    _ = try await signIn.value
    try await eventually { me.value == "id=bob" }
    #expect(backend.writes == [])
    running.cancel()
  }

  @Test @available(iOS 17, macOS 14, *) func aSignInIsNoticedOverASocket() async throws {
    let server = try LoopbackServer { exchange in
      guard exchange.method == "GET" else { return exchange.reply(303, ["Set-Cookie: id=bob", "Location: /home"]) }
      exchange.reply(text: exchange.headers.values.contains("id=bob") ? #""bob""# : #""guest""#)
    }
    let session = URLSession(configuration: .ephemeral)
    let repository = BreedRepository(world: World(session: session, urls: URLSet(base: url(server.origin))))
    #expect(try await repository.value(String.self, at: "me", maxAge: .seconds(3600)) == "guest")
    try await repository.send(.post, "login", json: ["password": "p"])
    #expect(try await repository.value(String.self, at: "me", maxAge: .seconds(3600)) == "bob")
  }

  @Test(arguments: [BreedFeed.standard, .standard.scoped(to: "ada")]) @available(iOS 17, macOS 14, *)
  func aCredentialInAListsQueryIsInNoFile(feed: BreedFeed) async throws {
    let library = backend.launch(feed)
    let notes = library.records(of: Note.self, at: "notes", query: ["access_token": "s3cr3t-value"])
    await notes.refresh()
    try notes.create(Note(text: "a"))
    #expect(try backend.stubs.requests.at(0).query["access_token"] == "s3cr3t-value" && !backend.stores("s3cr3t"))
    await library.flush()
    try await library.repository.signOut()
    #expect(try backend.texts == ["secret", "a"] && !backend.stores("s3cr3t"))
  }

  @Test @available(iOS 17, macOS 14, *) func aCredentialThatRelease2StoredLeavesTheFileWithItsMigration() throws {
    let dump = try Data(contentsOf: packageRoot.appending(path: "Tests/BreedFeaturesTests/Formats/user-data-1.sql"))
      .text
    let name = "account-\(Account(origin: URLSet.test.standard.origin, scope: "ada").id).sqlite"
    try Database(path: backend.folder[name].path, creates: true).execute(
      dump + """
        UPDATE action SET body = json_set(body, '$.list.url', json_extract(body, '$.list.url') || '?api_key=s3cr3t-value')
        WHERE queue = 'records'
        """)
    #expect(try backend.stores("s3cr3t"))
    #expect(try backend.launch().changes.count == 2 && !backend.stores("s3cr3t"))
  }
}
