import BreedFeatures
import BreedFixtures

/// A record of six fields, one of them a date.
struct Chore: Codable {
  var id: Int = 0
  var title: String
  var isDone: Bool = false
  var roomNumber: Int = 1
  var ownerName: String = "Ada"
  var dueAt: Date = Date(timeIntervalSince1970: 1_800_000_000)

  static func json(_ id: Int) -> String {
    """
    {"id":\(id),"title":"Feed the cat in room \(id)","is_done":\(id % 3 == 0),"room_number":\(id % 50),\
    "owner_name":"Ada","due_at":"2027-01-15T08:\(10 + id % 50):00Z"}
    """
  }

  /// A page with its total, so that it is not probed.
  static func page(_ ids: some Sequence<Int>, of total: Int, next: String? = nil) -> String {
    let link = next.map { "\"\($0)\"" } ?? "null"
    return #"{"count":\#(total),"next":\#(link),"results":[\#(ids.map(json).joined(separator: ","))]}"#
  }
}

/// An app whose cache and own data are in one folder, and survive a launch.
@MainActor struct RecordFixture {
  let world: World

  init(_ world: World, in scratch: URL) {
    var (world, folder) = (world, scratch.appendingPathComponent("\(UUID())"))
    (world.cache, world.userData) = (.directory(folder), .directory(folder))
    self.world = world
  }

  /// A stubbed backend whose list has this many chores, in 50 rooms.
  init(count: Int, in scratch: URL) {
    let (stubs, all) = (Stubs(), Chore.page(1..<count + 1, of: count))
    stubs.on(.get("/chores")).reply { request in
      guard let room = request.query["room_number"].flatMap({ Int($0) }) else { return .json(all) }
      let ids = (1..<count + 1).filter { $0 % 50 == room }
      return .json(Chore.page(ids, of: ids.count))
    }
    self.init(.test(stubs: stubs), in: scratch)
  }

  /// A backend on loopback.
  init(_ server: LoopbackServer, in scratch: URL) throws {
    try self.init(origin: server.origin, in: scratch)
  }

  init(origin: String, in scratch: URL) throws {
    guard let base = URL(string: origin + "/") else { throw Failure("The server has no URL.") }
    self.init(.live(urls: URLSet(base: base)), in: scratch)
  }

  func launch() -> BreedLibrary { BreedLibrary(BreedRepository(world: world)) }
}

extension BreedLibrary {
  var chores: Records<Chore> { records(of: Chore.self, at: "chores", maxAge: .seconds(3600)) }
}

extension BareStore {
  static let insert: String = #"INSERT INTO action (body) VALUES ('{"text":"Shy"}')"#

  /// A queue that is as durable as the core's own store.
  static func queue(count: Int, in scratch: URL) throws -> BareStore {
    let store = try BareStore(scratch.appendingPathComponent("\(UUID()).sqlite"))
    try store.execute("PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON")
    try store.execute("CREATE TABLE action (id INTEGER PRIMARY KEY, body)")
    try store.execute("BEGIN;" + String(repeating: insert + ";", count: count) + "COMMIT")
    return store
  }

  /// The baseline of sending: 1,000 POSTs, each with one durable delete.
  @MainActor static func sending(to server: LoopbackServer, body: String, in scratch: URL) throws -> Report.Case {
    guard let url = URL(string: server.origin + "/chores") else { throw Failure("The server has no URL.") }
    var request = URLRequest(url: url)
    (request.httpMethod, request.httpBody) = ("POST", Data(body.utf8))
    let session = URLSession(configuration: .ephemeral)
    return { @Sendable @MainActor [request] in
      let (bare, start) = (try queue(count: 1000, in: scratch), Cost.now)
      for id in 1...1000 {
        try verify(try await !session.data(for: request).0.isEmpty, "the reply arrives")
        try bare.execute("DELETE FROM action WHERE id = \(id)")
      }
      return Cost.now - start
    }
  }
}
