import BreedFeatures
import TestSupport
import Testing

/// An app whose authorization closure gives whichever token is current.
@MainActor @Suite(.timeLimit(.minutes(2))) struct TokenGuardTests {
  let backend: NoteBackend
  let current = Locked("")

  init() throws {
    backend = try NoteBackend()
  }

  private nonisolated static func jwt(_ claims: String) -> String {
    "Bearer e30." + Data("{\(claims)}".replacing("'", with: "\"").utf8).base64EncodedString().filter { $0 != "=" }
      + ".c2ln"
  }

  @available(iOS 17, macOS 14, *) private func launch(_ scope: String) -> BreedLibrary {
    backend.launch(.off.scoped(to: scope)) { [current] in
      $0.baseURL = url("https://a.invalid/")
      $0.authorization = { _ in current.value }
    }
  }

  /// Makes `token` the current one, and returns whether the library sends a request with it.
  @available(iOS 17, macOS 14, *) private func sends(_ token: String, _ library: BreedLibrary) async -> Bool {
    current.withLock { $0 = token }
    let count = backend.stubs.requests.count
    _ = try? await library.repository.send(.get, "notes")
    return backend.stubs.requests.dropFirst(count).map { $0.header("Authorization") ?? "" } == [token]
  }

  @Test(arguments: [
    ("Token of-ada", "Token of-bob", "Token new"), (jwt("'sub':'a'"), jwt("'sub':'b'"), jwt("'sub':'a','n':2")),
    (jwt("'sub':'t','user_id':1"), jwt("'sub':'t','user_id':2"), jwt("'sub':'t','user_id':1,'n':2")),
  ])
  @available(iOS 17, macOS 14, *)
  func changesWaitWhileTheTokenIsTheNextPersons(ofAda: String, ofBob: String, renewed: String) async throws {
    let (ada, bob) = (launch("ada"), launch("bob"))
    let outbox = try ada.drafts()
    #expect(await sends(ofAda, ada))
    try ada.notes.create(Note(text: "diary"))
    try outbox.add("draft")
    #expect(await sends(ofBob, bob))
    await backend.settle(ada)
    #expect(backend.stubs.requests.count == 2)
    #expect(ada.status.needsSignIn && ada.status.pendingCount == 2 && ada.status.failedCount == 0)
    current.withLock { $0 = renewed }
    await backend.settle(ada)
    #expect(backend.texts == ["diary", "draft"] && !ada.status.needsSignIn)
  }

  @Test(arguments: [
    "'sub':'%'", "'user_id':%", "'userId':%", "'uid':'%'", "'_id':'%'", "'user':{'id':%}", "'sub':'','id':'%'",
    "'http://schemas.xmlsoap.org/ws/2005/05/identity/claims/nameidentifier':'%'",
    "'data':{'user':{'id':'%'}}", "'sub':'shop','UserId':'%'", "'sub':'JWTServiceAccessToken','Id':'%'",
  ])
  @available(iOS 17, macOS 14, *)
  func aJWTOfAnotherUserIsRefusedBeforeThatUserHasMadeARequest(claim: String) async throws {
    let (seven, eight) = (claim.replacing("%", with: "7"), claim.replacing("%", with: "8"))
    let ada = launch("ada")
    #expect(await sends(Self.jwt(seven + ",'iss':'/login'"), ada))
    #expect(await !sends(Self.jwt(eight), ada))
    #expect(await sends(Self.jwt(eight), launch("bob")))
    #expect(await sends(Self.jwt(seven + ",'iss':'/refresh'"), ada))
  }

  @Test @available(iOS 17, macOS 14, *) func aLaterLaunchTakesAnotherUserOnlyWithNoChangesOrAfterASignOut() async throws
  {
    let tokens = ["first", "second", "third"].map { Self.jwt("'sub':'\($0)-user'") }
    #expect(await sends(tokens[0], launch("ada")))
    #expect(await sends(tokens[1], launch("ada")))
    try launch("ada").notes.create(Note(text: "diary"))
    let later = launch("ada")
    #expect(await !sends(tokens[2], later))
    #expect(await sends(tokens[1], later))
    #expect(try !backend.stores("second-user"))
    try await later.repository.signOut()
    #expect(await sends(tokens[2], launch("ada")))
    #expect(launch("ada").status.pendingCount == 1)
  }

  @Test(arguments: [false, true]) @available(iOS 17, macOS 14, *)
  func scopesThatShareATokenShareItsRenewals(isJWT: Bool) async throws {
    func token(_ number: Int) -> String { isJWT ? Self.jwt("'sub':'a','n':\(number)") : "Token number-\(number)" }
    let (first, second) = (launch("one"), launch("two"))
    for (number, library) in [(1, first), (1, second), (2, second), (2, first), (3, first), (3, second)] {
      #expect(await sends(token(number), library))
    }
    // The first scope is idle while another renews the token and is released.
    for number in 4...30 { #expect(await sends(token(number), second)) }
    do {
      let third = launch("three")
      for number in 30...31 { #expect(await sends(token(number), third)) }
    }
    #expect(await sends(token(31), first))
  }

  @Test @available(iOS 17, macOS 14, *) func theNewAccountIsNotRefusedATokenThatTheOldOneGotFirst() async throws {
    let (ada, bob) = (launch("ada"), launch("bob"))
    for (token, library) in [("of-ada", ada), ("of-bob", ada), ("of-bob", bob), ("renewed", bob)] {
      #expect(await sends(token, library))
    }
  }

  @Test @available(iOS 17, macOS 14, *) func aNewRepositoryMakesARefusedTokenItsScopesOwn() async throws {
    let first = launch("one")
    #expect(await sends("old", first))
    #expect(await sends("new", launch("two")))
    #expect(await !sends("new", first))
    #expect(await sends("new", launch("one")))
    #expect(await sends("new", first))
  }

  @Test @available(iOS 17, macOS 14, *) func aGuestSendsWithNoTokenAndRenewsThoseOfEveryAccount() async throws {
    let guest = launch("guest")
    for name in ["ada", "bob"] {
      #expect(await sends("", guest))
      let library = backend.launch(.off.scoped(to: name)) { [current, repository = guest.repository] in
        $0.baseURL = url("https://a.invalid/")
        $0.authorization = { _ in
          current.withLock { $0 = Self.jwt("'sub':'\(name)'") }
          try await repository.send(.get, "token")
          return current.value
        }
      }
      try await library.repository.send(.get, "notes")
    }
    #expect(backend.stubs.requests.count == 6)
  }

  @Test @available(iOS 17, macOS 14, *) func aRenewalThatEndsInAnotherPersonsSignInSendsNothingOverASocket()
    async throws
  {
    let server = try LoopbackServer { $0.reply($0.headers["authorization"] == Self.jwt("'sub':'b'") ? 204 : 401) }
    let options = BreedRepository.Options(
      timeout: .seconds(3600), baseURL: url(server.origin),
      authorization: { Self.jwt($0 == nil ? "'sub':'a'" : "'sub':'b'") })
    let ada = BreedRepository(world: .live(cache: .inMemory), feed: .off.scoped(to: "ada"), options: options)
    let error = await #expect(throws: BreedError.self) { try await ada.send(.post, "notes") }
    #expect(error?.reason == .unauthorized && error?.message.contains("another account") == true)
    #expect(server.requests.count == 1)
  }

  @Test(arguments: ["renews", "throws", "repeats", "clears", "has a wrong clock"])
  @available(iOS 17, macOS 14, *) func aChangeIsNotSentWithAnExpiredToken(app: String) async throws {
    let (old, new) = (Self.jwt("'sub':'a','exp':1000"), Self.jwt("'sub':'a'"))
    current.withLock { $0 = old }
    let date = "Thu, 01 Jan 1970 \(app == "has a wrong clock" ? "00" : "01"):00:00 GMT"
    backend.setNetwork { $1().headers(["Date": date]) }
    let library = backend.launch(.off.scoped(to: "ada")) { [current] in
      $0.baseURL = url("https://a.invalid/")
      $0.authorization = { rejected in
        if rejected != nil, app == "throws" { throw URLError(.userAuthenticationRequired) }
        if rejected != nil, app == "renews" { current.withLock { $0 = new } }
        return rejected != nil && app == "clears" ? "" : current.value
      }
    }
    let outbox = try library.drafts()
    try outbox.add("draft")
    await library.flush()
    let sent = backend.stubs.requests.filter { $0.method == "POST" }.map { $0.header("Authorization") }
    #expect(sent == ["renews": [new], "has a wrong clock": [old]][app] ?? [] && outbox.pending.isEmpty != sent.isEmpty)
  }

  @Test(arguments: [jwt("'sub':'a'"), "Token of-ada"], ["open", "relaunched", "signed out"])
  @available(iOS 17, macOS 14, *) func nothingIsSentOrReadAsAGuestByAnAccountThatHadAToken(token: String, state: String)
    async throws
  {
    var library = launch("ada")
    try library.notes.create(Note(text: "diary"))
    #expect(await sends(token, library))
    if state == "signed out" { try await library.repository.signOut() }
    if state != "open" { library = launch("ada") }
    #expect(await sends("", library))
    let count = backend.stubs.requests.count
    let outbox = try library.outbox(of: Int.self, named: "reads") { [library] _ in
      try await library.repository.send(.get, "notes")
    }
    try outbox.add(1)
    await library.flush()
    #expect(backend.stubs.requests.count == count && library.status.needsSignIn && library.status.pendingCount == 2)
  }

  @Test(arguments: [
    "Bearer ", "Bearer", "Token nil", "Bearer null", " ", jwt("'role':'anon'"), "Bearer sb_publishable_a",
  ])
  @available(iOS 17, macOS 14, *) func aSchemeWithNoTokenIsNoToken(header: String) async throws {
    let (ada, bob) = (launch("ada"), launch("bob"))
    #expect(await sends("Token of-ada", ada))
    try ada.notes.create(Note(text: "diary"))
    current.withLock { $0 = header }
    await ada.flush()
    _ = try? await bob.repository.send(.get, "notes")
    #expect(await sends("Token of-bob", bob))
    await ada.flush()
    #expect(backend.texts.isEmpty && ada.status.needsSignIn && ada.status.pendingCount == 1)
  }
}
