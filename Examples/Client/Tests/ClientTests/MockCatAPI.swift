import BreedFixtures

/// TheCatAPI on 127.0.0.1, as its documentation describes it. Its photos have an origin of their own, with no quota.
final class MockCatAPI: Sendable {
  struct Record: Codable, Equatable {
    var id: Int?
    let imageId: String
    let subId: String
    var value: Int?
  }

  struct State {
    /// By endpoint: `favourites` or `votes`.
    var records: [String: [Record]] = [:]
    var lastID = 0
    /// The only key that it accepts.
    var apiKey = "test-key"
    /// When each request within the quota came.
    var requestTimes: [Duration] = []
    var refusedCount = 0
    /// The next POST takes effect, and its connection is closed with no reply.
    var losesNextReply = false
    /// Every connection is closed before its request has any effect.
    var isUnreachable = false
  }

  static let photo = Data("GIF89a;".utf8)
  let state = Locked(State())
  let api: LoopbackServer
  let photos: LoopbackServer

  init(clock: ManualClock) throws {
    photos = try LoopbackServer { $0.reply(body: Self.photo) }
    api = try LoopbackServer { [state, photos] request in
      let reply = state.withLock { $0.reply(to: request, at: clock.now.offset, photoOrigin: photos.origin) }
      if let reply { request.reply(reply.status, reply.headers, text: reply.text) }
    }
  }

  var writes: [String] { api.requests.filter { $0.method != "GET" }.map { "\($0.method) \($0.target)" } }

  /// Each record as "ACCOUNT IMAGE", and a vote's value after that.
  func records(_ endpoint: String) -> [String] {
    state.value.records[endpoint, default: []].map { "\($0.subId) \($0.imageId)" + ($0.value.map { " \($0)" } ?? "") }
  }
}

extension MockCatAPI.State {
  fileprivate typealias Reply = (status: Int, headers: [String], text: String)

  fileprivate mutating func reply(to request: LoopbackServer.Exchange, at now: Duration, photoOrigin: String) -> Reply?
  {
    guard !isUnreachable, let url = URLComponents(string: request.target) else { return nil }
    guard request.headers["x-api-key"] == apiKey else { return error(403, "AUTHENTICATION_ERROR") }
    requestTimes.removeAll { $0 + .seconds(60) <= now }
    if requestTimes.count == 10 {
      refusedCount += 1
      let wait = (requestTimes[0] + .seconds(60) - now).components.seconds + 1
      return (429, ["Content-Type: text/plain", "Retry-After-Seconds: \(wait)"], "Too many requests")
    }
    requestTimes.append(now)

    let query = Dictionary(uniqueKeysWithValues: (url.queryItems ?? []).map { ($0.name, $0.value ?? "") })
    let path = url.path.split(separator: "/").dropFirst().map(String.init)
    switch (request.method, path[0]) {
    case ("GET", "breeds"):
      let breeds = (10..<70).map { number in
        let (origin, temperament) = (
          ["Egypt", "France", "Japan"][number % 3], number % 2 == 0 ? "Calm, Shy" : "Active"
        )
        return [
          "id": "b\(number)", "name": "Cat \(number)", "origin": origin, "temperament": temperament,
          "reference_image_id": "r\(number)",
        ]
      }
      return json(breeds)
    case ("GET", "images") where path.last == "search":
      let (page, breed) = (Int(query["page"] ?? "") ?? 0, query["breed_ids"] ?? "")
      let images = (0..<25).dropFirst(page * 10).prefix(10).map {
        ["id": "\(breed)-\($0)", "url": "\(photoOrigin)/\(breed)-\($0).jpg"]
      }
      return json(images, ["Pagination-Count: 25", "Expires: Tue, 03 Jul 2001 06:00:00 GMT"])
    case ("GET", "favourites"), ("GET", "votes"):
      let own = records[path[0], default: []].filter { $0.subId == query["sub_id"] }
      return json(Array(own.dropFirst((Int(query["page"] ?? "") ?? 0) * 100).prefix(100)))
    case ("POST", let endpoint):
      return add(request.body, to: endpoint)
    case ("DELETE", let endpoint) where records[endpoint, default: []].contains { $0.id == Int(path[1]) }:
      records[endpoint]?.removeAll { $0.id == Int(path[1]) }
      return json(["message": "SUCCESS"])
    default:
      return error(400, "INVALID_DATA")
    }
  }

  private mutating func add(_ body: Data, to endpoint: String) -> Reply? {
    let decoder = JSONDecoder()
    decoder.keyDecodingStrategy = .convertFromSnakeCase
    guard var record = try? decoder.decode(MockCatAPI.Record.self, from: body), record.imageId != "unknown" else {
      return error(400, "INVALID_DATA - no such image")
    }
    let isRepeat = records[endpoint, default: []].contains { $0.imageId == record.imageId && $0.subId == record.subId }
    if isRepeat, endpoint == "favourites" { return error(400, "DUPLICATE_FAVOURITE - it exists already") }
    lastID += 1
    record.id = lastID
    records[endpoint, default: []].append(record)
    defer { losesNextReply = false }
    return losesNextReply ? nil : (200, [], #"{"message": "SUCCESS", "id": \#(lastID)}"#)
  }

  private func error(_ status: Int, _ text: String) -> Reply { (status, ["Content-Type: text/plain"], text) }

  private func json(_ value: some Encodable, _ headers: [String] = []) -> Reply? {
    let encoder = JSONEncoder()
    encoder.keyEncodingStrategy = .convertToSnakeCase
    return try? (
      200, headers + ["Content-Type: application/json"], String(decoding: encoder.encode(value), as: UTF8.self)
    )
  }
}
