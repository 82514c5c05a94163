import BreedAPI

/// What NetworkTests needs done in a process of its own, against cut_server.py:  NetworkProbe cuts|race|lookup|registered ORIGIN
@main
enum NetworkProbe {
  static let body = #"[{"name": "Manx"}]"#

  static func main() async throws {
    switch CommandLine.arguments[1] {
    case "cuts": try await cuts()
    case "race": try await race()
    case "lookup": try await stalledLookup()
    default: await registered()
    }
  }

  static func load(_ path: String, with client: URLSessionAPIClient) async throws -> String {
    guard let url = URL(string: CommandLine.arguments[2] + path) else { throw URLError(.badURL) }
    return String(decoding: try await client.load(URLRequest(url: url)).0, as: UTF8.self)
  }

  static func cuts() async throws {
    let client = URLSessionAPIClient(session: URLSession(configuration: .ephemeral))
    for kind in ["plain", "chunked", "redirect"] {
      guard let length = Int(try await load("/\(kind)/length", with: client)) else {
        throw URLError(.cannotParseResponse)
      }
      var faults: [String] = []
      for offset in 0...length {
        do {
          if case let text = try await load("/\(kind)/\(offset)", with: client), text != body {
            faults.append("\(offset) gave \"\(text)\"")
          }
        } catch let error as BreedError {
          if !error.isRetryable || offset == length { faults.append("\(offset): \(error)") }
        }
      }
      print("\(kind): \(faults.isEmpty ? "no fault" : faults.joined(separator: "; "))")
    }
  }

  static func race() async throws {
    // Foundation and Dispatch open a few descriptors permanently on first use.
    _ = await raceRound(requests: 10)
    let descriptors = try await settledCount(of: "fd", atMost: 0, tries: 20)
    var wrong = 0
    // A TLS handshake costs as much as ten plain requests.
    let rounds = CommandLine.arguments[2].hasPrefix("https") ? 3 : 30
    for _ in 0..<rounds { wrong += await raceRound(requests: 100) }
    let descriptorsLeft = try await settledCount(of: "fd", atMost: descriptors) - descriptors
    // Dispatch keeps a few threads of its own, however many requests there were.
    let poolSize = 8 + 2 * ProcessInfo.processInfo.activeProcessorCount
    let threadsLeft = try await settledCount(of: "task", atMost: poolSize) - poolSize
    print("\(wrong) wrong, \(max(descriptorsLeft, 0)) descriptors and \(max(threadsLeft, 0)) threads left")
  }

  /// Cancels every request of a new session as one of them ends. Returns how many ended in neither of the two right ways.
  static func raceRound(requests: Int) async -> Int {
    let client = URLSessionAPIClient(session: URLSession(configuration: .ephemeral))
    let tasks = (0..<requests).map { _ in Task { try await load("/redirect/999", with: client) } }
    _ = await tasks[Int.random(in: 0..<requests / 5)].result
    var wrong = 0
    for task in tasks.shuffled() {
      task.cancel()
      do { wrong += try await task.value == body ? 0 : 1 } catch { wrong += error is CancellationError ? 0 : 1 }
    }
    return wrong
  }

  /// Nothing announces that a descriptor has been closed or a thread has ended, so they are counted again and again.
  static func settledCount(of kind: String, atMost limit: Int, tries: Int = 3000) async throws -> Int {
    let count = try FileManager.default.contentsOfDirectory(atPath: "/proc/self/\(kind)").count
    guard count > limit, tries > 0 else { return count }
    try await Task.sleep(for: .milliseconds(10))
    return try await settledCount(of: kind, atMost: limit, tries: tries - 1)
  }

  /// NetworkTests preloads a `getaddrinfo` that creates the file `stalled` and then never returns.
  static func stalledLookup() async throws {
    let client = URLSessionAPIClient(session: URLSession(configuration: .ephemeral))
    guard let url = URL(string: "http://stalled.invalid/") else { throw URLError(.badURL) }
    let stalled = Task { try await client.load(URLRequest(url: url)) }
    while !FileManager.default.fileExists(atPath: "stalled") { try await Task.sleep(for: .milliseconds(1)) }
    stalled.cancel()
    for _ in 0..<3 { print(try await load("/plain/999", with: client)) }
  }

  static func registered() async {
    final class Offline: URLProtocol {
      override class func canInit(with request: URLRequest) -> Bool { request.url?.path == "/mine" }
      override class func canonicalRequest(for request: URLRequest) -> URLRequest { request }
      override func startLoading() { client?.urlProtocol(self, didFailWithError: URLError(.notConnectedToInternet)) }
      override func stopLoading() {}
    }
    _ = URLProtocol.registerClass(Offline.self)
    let unlisted = URLSessionConfiguration.ephemeral
    unlisted.protocolClasses = []
    for session in [URLSession.shared, URLSession(configuration: unlisted)] {
      // Foundation's own protocol would crash on the second, which ends inside its headers.
      for path in ["/mine", "/plain/17"] {
        do {
          print(try await load(path, with: URLSessionAPIClient(session: session)))
        } catch {
          print((error as? BreedError)?.reason.rawValue ?? "\(error)")
        }
      }
    }
  }
}
