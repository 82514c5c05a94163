import BreedFeatures
import BreedFixtures
import TestSupport
import Testing

/// The samples of docs/accounts.md.
@MainActor @Suite(.timeLimit(.minutes(2))) struct AccountSamples {
  actor Tokens {
    struct Pair: Codable { var access: String, refresh: String? }

    private var pair: Pair
    private let login: BreedRepository

    init(_ pair: Pair, renewingWith login: BreedRepository) { (self.pair, self.login) = (pair, login) }

    func header(replacing rejected: String?) async throws -> String {
      if rejected == "Bearer \(pair.access)" {
        let new = try await login.send(.post, "token/refresh/", json: ["refresh": pair.refresh], as: Pair.self)
        pair = Pair(access: new.access, refresh: new.refresh ?? pair.refresh)  // and save it in the keychain
      }
      return "Bearer \(pair.access)"
    }
  }

  struct Note: Codable { var text: String }

  let stubs = Stubs()
  let backend = url("https://api.invalid/")

  @available(iOS 17, macOS 14, *) func signIn(_ name: String, password: String, in world: World) async throws
    -> BreedLibrary
  {
    var options = BreedRepository.Options(baseURL: backend)
    let feed = BreedFeed.off.scoped(to: "user \(name)")
    let login = BreedRepository(world: world, feed: feed, options: options)
    let pair = try await login.send(
      .post, "token/", json: ["username": name, "password": password], as: Tokens.Pair.self)
    let tokens = Tokens(pair, renewingWith: login)
    options.authorization = { rejected in try await tokens.header(replacing: rejected) }
    return BreedLibrary(BreedRepository(world: world, feed: feed, options: options))
  }

  @available(iOS 17, macOS 14, *) func signOut(of library: BreedLibrary, confirm: (Int) async -> Bool) async throws {
    await library.flush()
    let unsent = library.status.pendingCount + library.status.failedCount
    if unsent > 0, await !confirm(unsent) { return }  // "3 changes have not been sent. Sign out and lose them?"
    try library.removeUserData()
    try await library.repository.signOut()
  }

  @Test @available(iOS 17, macOS 14, *) func aSignInWithRenewalAndASignOutThatAsks() async throws {
    let server = stubs.collection(at: "/notes")
    stubs.on(.post("/token/")).reply(.json(#"{"access": "old", "refresh": "long"}"#))
    stubs.on(.post("/token/refresh/"), .jsonBody(#"{"refresh": "long"}"#)).reply(.json(#"{"access": "new"}"#))
    stubs.on(.header("Authorization", "Bearer old")).reply(.status(401))
    let library = try await signIn("ada", password: "made-up", in: .test(stubs: stubs, clock: ManualClock()))
    try library.records(of: Note.self, at: "notes").create(Note(text: "Shy"))

    let outage = stubs.on(.any).reply(.error(.notConnectedToInternet))
    var questions: [Int] = []
    for isOffline in [true, false] {
      if !isOffline { outage.remove() }
      try await signOut(of: library) { count in
        questions.append(count)
        return false
      }
    }
    #expect(try questions == [1] && server.records(as: Note.self).map(\.text) == ["Shy"])
    #expect(
      await #expect(throws: BreedError.self) { try await library.repository.send(.get, "notes") }?.reason == .signedOut)
  }

  @Test @available(iOS 17, macOS 14, *) func aBackendThatHasMoved() throws {
    let folder = try Folder()
    let world = World.test(stubs: stubs, cache: .directory(folder.url))
    let (oldBackend, name) = (url("https://old.invalid/"), "ada")
    let before = BreedLibrary(BreedRepository(world: world, feed: .off, options: .init(baseURL: oldBackend)))
    try before.records(of: Note.self, at: "notes").create(Note(text: "Shy"))

    var options = BreedRepository.Options(baseURL: backend)
    options.formerBaseURL = oldBackend
    options.adoptsUnscopedData = true
    let repository = BreedRepository(world: world, feed: .off.scoped(to: name), options: options)
    #expect(BreedLibrary(repository).status.pendingCount == 1)
  }
}
