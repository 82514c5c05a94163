import TestSupport
import Testing

@testable import BreedFeatures
@testable import HTTPStubs

struct Memo: Codable, Equatable {
  var text: String
  var tag: String?
  var photo: RecordFile?
}

extension Stubs.Reply {
  static let lostReply: Stubs.Reply = error(.networkConnectionLost)
  static let signInPage: Stubs.Reply = data(
    Data("<!doctype html><title>Sign in</title>".utf8), contentType: "text/html")

  /// JSON in which an apostrophe stands for a quotation mark.
  static func quoted(_ json: String, status: Int = 200) -> Stubs.Reply {
    .json(json.replacing("'", with: "\""), status: status)
  }
}

/// A collection at `/memos` behind a network that a test controls, and an app whose data survives ``launch(_:ahead:language:)``.
final class MemoApp: Sendable {
  /// Answers in the server's place, unless it returns nil. Calling `serve` gives the request its effect.
  typealias Network = @Sendable (_ request: Stubs.Request, _ serve: () -> Stubs.Reply) -> Stubs.Reply?

  let (stubs, clock) = (Stubs(), ManualClock())
  let folder: Folder
  let server: Stubs.RecordCollection
  private let network = Locked<Network?>(nil)
  private let seenCount = Locked(0)

  init(_ texts: [String] = [], pageSize: Int? = nil) throws {
    folder = try Folder()
    server = stubs.collection(at: "/memos", texts.map { Memo(text: $0) }, pageSize: pageSize)
    stubs.on(.any).reply { [server, network] request in
      network.value?(request) { server.answer(request) } ?? server.answer(request)
    }
  }

  /// Its memos have the texts from "1" to `count`.
  convenience init(count: Int, pageSize: Int) throws { try self.init((1...count).map(String.init), pageSize: pageSize) }

  // MARK: The server

  var memos: [Memo] { (try? server.records(as: Memo.self)) ?? [] }
  var texts: [String] { memos.map(\.text) }
  var writes: [String] { stubs.requests.filter { $0.method != "GET" }.map(Self.summary) }

  /// The requests since the last call.
  @discardableResult func takeRequests() -> [String] {
    let all = stubs.requests
    return all.dropFirst(seenCount.withLock { exchange(&$0, with: all.count) }).map(Self.summary)
  }

  func setNetwork(_ new: Network? = nil) { network.withLock { $0 = new } }

  func goOffline() { setNetwork { _, _ in .error(.notConnectedToInternet) } }

  /// The next write gets `reply`, after it has had its effect or in place of that.
  func answerNextWrite(with reply: Stubs.Reply, hasEffect: Bool = false) {
    let isUsed = Locked(false)
    setNetwork { request, serve in
      guard request.method != "GET", !isUsed.withLock({ exchange(&$0, with: true) }) else { return nil }
      if hasEffect { _ = serve() }
      return reply
    }
  }

  /// Makes the list a bare array of `size` records. The query item `name` gives the others, and nothing says so.
  func cutList(at size: Int, by name: String?) {
    setNetwork { [server] request, _ in
      guard request.method == "GET", request.url.path == "/memos" else { return nil }
      let number = name.flatMap { request.query[$0] }.flatMap { Int($0) }
      let all = (try? server.records(as: JSON.self)) ?? []
      let start = name == "page" ? ((number ?? 1) - 1) * size : number ?? 0
      return .data(JSON.list(Array(all.dropFirst(max(start, 0)).prefix(size))).data)
    }
  }

  private static func summary(of request: Stubs.Request) -> String {
    let body = request.isUpload ? "upload" : request.text.replacing("\"", with: "'")
    return "\(request.method) \(request.url.path)\(request.url.query.map { "?" + $0 } ?? "") \(body)".trimmed
  }

  // MARK: The app

  /// Whether any file of the app's has these bytes.
  func stores(_ bytes: Data) throws -> Bool {
    try FileManager.default.subpathsOfDirectory(atPath: folder.url.path).contains {
      (try? Data(contentsOf: folder[$0]))?.range(of: bytes) != nil
    }
  }

  /// Nothing runs in the library, so only `flush()` sends. Its clock is `ahead` by so many seconds.
  @available(iOS 17, macOS 14, *) @MainActor
  func launch(_ conventions: BreedRepository.Conventions = .init(), ahead: TimeInterval = 0, language: String? = nil)
    -> BreedLibrary
  {
    var world = World.test(stubs: stubs, clock: clock, cache: .directory(folder.url))
    world.clock = WallClock(clock, start: world.clock.now + ahead)
    var options = BreedRepository.Options(retry: .off)
    (options.conventions, options.language) = (conventions, language)
    return BreedLibrary(BreedRepository(world: world, feed: .standard.scoped(to: "ada"), options: options))
  }

  /// Launches the app, and reads its memos.
  @available(iOS 17, macOS 14, *) @MainActor
  func open(_ conventions: BreedRepository.Conventions = .init()) async -> (BreedLibrary, BreedLibrary.Records<Memo>) {
    let library = launch(conventions)
    return (library, await library.readMemos())
  }

  /// Flushes, with time in between for a change that waits.
  @available(iOS 17, macOS 14, *) @MainActor func settle(_ library: BreedLibrary) async {
    for _ in 0..<4 {
      await library.flush()
      wait(61)
    }
  }

  func wait(_ seconds: Int) { clock.advance(by: .seconds(seconds)) }
}

extension Stubs.Request {
  var isUpload: Bool { header("Content-Type")?.hasPrefix("multipart/form-data") == true }
}

@available(iOS 17, macOS 14, *) extension BreedLibrary {
  /// The list as it is stored.
  func memos(_ query: [String: String] = [:]) -> Records<Memo> { records(of: Memo.self, at: "memos", query: query) }

  func readMemos(_ query: [String: String] = [:]) async -> Records<Memo> {
    let list = memos(query)
    await list.refresh()
    return list
  }
}

@available(iOS 17, macOS 14, *) extension BreedLibrary.Records {
  /// Runs the list as a screen does, and calls `body` after its first load.
  func show(_ body: () async throws -> Void = {}) async throws {
    let screen = Task { await run() }
    defer { screen.cancel() }
    try await eventually { loop.isRunning }
    try await loop.reloadAndWait(.resume)?.value
    try await body()
    screen.cancel()
    await screen.value
  }

  var reasons: [BreedError.Reason?] { rows.map(\.error?.reason) }
}

@available(iOS 17, macOS 14, *) extension BreedLibrary.Records<Memo> {
  var texts: [String] { rows.map(\.value.text) }

  func id(_ text: String) throws -> String { try #require(rows.first { $0.value.text == text }).id }

  func rename(_ text: String, to new: String) throws { try update(id(text)) { $0.text = new } }
}
