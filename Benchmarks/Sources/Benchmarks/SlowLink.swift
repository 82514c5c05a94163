import BreedFixtures

/// A server on loopback behind a simulated link. Each reply waits for the latency, and all replies share one rate.
struct SlowLink: Sendable {
  /// A whole JPEG of 200 KB, as far as its first and last bytes tell.
  static let photo: Data = Data([0xFF, 0xD8, 0xFF, 0xE0]) + Data(count: 199_994) + Data([0xFF, 0xD9])
  private static let latency: TimeInterval = 0.15
  private static let packetSize: Int = 5000

  let feedURL: URL
  private let server: LoopbackServer

  /// Serves a feed of `breedCount` breeds, each with a photo on the same origin.
  init(breedCount: Int, bytesPerSecond: Double = 1_000_000) throws {
    let records = (0..<breedCount).map { #"{"name": "\#(SyntheticFeed.name($0))", "photo_url": "/\#($0).jpg"}"# }
    let feed = Data("[\(records.joined(separator: ","))]".utf8)
    let busyUntil = Locked(Date())
    server = try LoopbackServer { request in
      Thread.sleep(forTimeInterval: Self.latency)
      let body = request.target.hasSuffix(".jpg") ? Self.photo : feed
      request.head(200, ["Content-Length: \(body.count)"])
      for start in stride(from: 0, to: body.count, by: Self.packetSize) {
        let packet = body.dropFirst(start).prefix(Self.packetSize)
        let arrival = busyUntil.withLock { time in
          time = max(time, Date()) + Double(packet.count) / bytesPerSecond
          return time
        }
        Thread.sleep(until: arrival)
        guard request.send(packet) else { return }
      }
    }
    guard let url = URL(string: server.origin + "/breeds.json") else { throw Failure("The server has no URL.") }
    feedURL = url
  }

  var photoRequestCount: Int { server.requests.count { $0.target.hasSuffix(".jpg") } }

  func photoURL(_ number: Int) -> URL { feedURL.deletingLastPathComponent().appendingPathComponent("\(number).jpg") }
}
