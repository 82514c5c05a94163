import TestSupport

/// One server's behaviour, reached through a stub or over a socket, in a world on a manual clock.
struct Wire {
  static let kinds = ["stub", "socket"]

  struct Seen: Sendable {
    let target: String
    /// By lowercase name.
    let headers: [String: String]
  }

  let clock = ManualClock()
  let folder: Folder
  var world: World
  private let server: LoopbackServer
  private let log = Locked<[Seen]>([])

  init(_ kind: String, _ serve: @escaping @Sendable (Seen) -> Answer) throws {
    let answer: @Sendable (Seen) -> Answer = { [log] seen in
      log.withLock { $0.append(seen) }
      return serve(seen)
    }
    folder = try Folder()
    server = try LoopbackServer { answer(Seen(target: $0.target, headers: $0.headers)).send(on: $0) }
    let stubs = Stubs()
    stubs.on(.any).reply { [origin = server.origin] request in
      let headers = (request.urlRequest.allHTTPHeaderFields ?? [:]).map { ($0.lowercased(), $1) }
      let target = String(request.url.absoluteString.dropFirst(origin.count))
      return answer(Seen(target: target, headers: Dictionary(uniqueKeysWithValues: headers))).reply
    }
    world = World(
      session: kind == "stub" ? stubs.session : World.live().session, urls: URLSet(base: url(server.origin + "/")),
      clock: WallClock(clock, start: Date(timeIntervalSinceReferenceDate: 0)), cache: .directory(folder.url))
  }

  var requests: [Seen] { log.value }

  subscript(target: String) -> URL { url(server.origin + target) }

  func repository(_ feed: BreedFeed = .standard, client: (any APIClient)? = nil) -> BreedRepository {
    BreedRepository(world: world, feed: feed, options: .init(retry: .off), client: client)
  }
}

/// An app's client that knows only `load`, and so follows redirects without the repository seeing them.
struct Wrapper: APIClient {
  let base: URLSessionAPIClient

  func load(_ request: URLRequest) async throws -> (Data, HTTPURLResponse) { try await base.load(request) }
}
