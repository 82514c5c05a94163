import TestSupport
import Testing

/// Random reads, writes, failures, restarts and sign-outs of two accounts, checked against a model of the server.
@Suite(.timeLimit(.minutes(2))) struct AccountModelTests {
  private struct Counter: Codable {
    let account: String
    let writes: Int
  }

  /// Counts each account's writes. A read's reply is made at once and may be held, so it can be old when it arrives.
  private struct Server {
    var random: SeededGenerator
    var writes: [String: Int] = [:]
    var held: [Stubs.Gate] = []
    var holdsReads = false

    mutating func reply(to request: Stubs.Request) -> Stubs.Reply {
      let account = String(request.header("Authorization")?.dropLast(6).dropFirst(7) ?? "")
      let fault = random.below(12)
      if fault == 0 { return .error(.notConnectedToInternet) }
      if fault == 1 { return .status(500) }
      guard request.method == "GET" else {
        writes[account, default: 0] += 1
        return fault == 2 ? .error(.networkConnectionLost) : .status(201)
      }
      let counter = Counter(account: account, writes: writes[account] ?? 0)
      // Both accounts use the same tags, so a validator that leaked would confirm the other's data.
      let tag = "\"\(counter.writes)\""
      let reply =
        request.header("If-None-Match") == tag
        ? .status(304) : Stubs.Reply.json(encoding: counter).headers(["ETag": tag])
      guard holdsReads else { return reply }
      held.append(Stubs.Gate())
      return reply.held(by: held[held.count - 1])
    }

    mutating func releaseReplies() {
      holdsReads = false
      for gate in exchange(&held, with: []).shuffled(using: &random) { gate.open() }
    }
  }

  @Test(arguments: 0..<8) func noReadIsOlderThanAWriteUnlessItIsStaleAndNoAccountSeesAnothers(seed: Int) async throws {
    let (harness, server) = (try Harness(), Locked(Server(random: SeededGenerator(seed: seed))))
    harness.stubs.on(.any).reply { request in server.withLock { $0.reply(to: request) } }
    func signIn(_ account: String) -> BreedRepository {
      var options = BreedRepository.Options(retry: .off)
      options.authorization = { _ in "Bearer \(account)-t0ken" }
      return harness.repository(.standard.scoped(to: account), options: options)
    }
    var random = SeededGenerator(seed: 100 + seed)
    var repositories = ["ada": signIn("ada"), "bob": signIn("bob")]
    var reads: [Task<Void, Never>] = []
    let outcomes = Locked<[Bool]>([])
    func finishReads() async {
      server.withLock { $0.releaseReplies() }
      for read in exchange(&reads, with: []) { await read.value }
    }
    for _ in 0..<150 {
      let account = random.pick(["ada", "bob"])
      let repository = try #require(repositories[account])
      switch random.below(12) {
      case 0..<6:
        let (path, maxAge) = (random.pick(["votes", "votes?page=1", "/"]), random.pick([0, 3600, 3600]))
        let writesBefore = server.withLock { $0.writes[account] ?? 0 }
        let (requestCount, isDone) = (harness.stubs.requests.count, Locked(false))
        reads.append(
          Task {
            defer { isDone.withLock { $0 = true } }
            guard let read = try? await repository.fetch(Counter.self, at: path, maxAge: .seconds(maxAge)) else {
              return
            }
            #expect(read.value.account == account)
            #expect(read.isStale || read.value.writes >= writesBefore)
            outcomes.withLock { $0.append(read.isStale) }
          })
        // A read that joins a held one neither sends nor ends.
        try await eventually {
          isDone.value || harness.stubs.requests.count > requestCount || !server.value.held.isEmpty
        }
      case 6..<9:
        _ = try? await repository.send(random.pick([.post, .delete]), random.pick(["votes", "votes/7"]))
      case 9:
        if random.below(2) == 0 { await finishReads() } else { server.withLock { $0.holdsReads = true } }
      case 10:
        await finishReads()
        repositories = ["ada": signIn("ada"), "bob": signIn("bob")]
      default:
        try await repository.signOut()
        repositories[account] = signIn(account)
      }
    }
    await finishReads()
    #expect(Set(outcomes.value) == [true, false])
  }
}
