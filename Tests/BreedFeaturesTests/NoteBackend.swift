import BreedFeatures
import TestSupport

@testable import HTTPStubs

struct Note: Codable, Equatable {
  var text: String
  var cat: Int? = 7
  var dueAt: Date?
}

/// A collection of notes behind a network that a test controls, and a device whose data survives ``launch()``.
final class NoteBackend: Sendable {
  /// Decides what becomes of a request. It calls `serve` for the request to have its effect.
  typealias Network = @Sendable (_ request: Stubs.Request, _ serve: () -> Stubs.Reply) -> Stubs.Reply

  let (stubs, clock) = (Stubs(), ManualClock())
  let folder: Folder
  let server: Stubs.RecordCollection
  private let network = Locked<Network>({ $1() })
  private let served = Locked<[Stubs.Request]>([])

  init(_ texts: String...) throws {
    folder = try Folder()
    server = stubs.collection(at: "/notes", texts.map { Note(text: $0) })
    server.validate { $0["text"] == "" ? ["text": ["Cannot be blank."]] : [:] }
    stubs.on(.any).reply { [server, network, served] request in
      network.value(request) {
        served.withLock { $0.append(request) }
        return Self.routed(request).map(server.answer) ?? .json("[]")
      }
    }
  }

  /// The notes are below any base URL, and below `cats/7`. Returns nil for another path, such as the feed's.
  private static func routed(_ request: Stubs.Request) -> Stubs.Request? {
    let link = request.url.absoluteString
    guard let notes = link.range(of: "/notes") else { return nil }
    var routed = request.urlRequest
    routed.url = url(request.url.origin + link[notes.lowerBound...])
    return Stubs.Request(routed)
  }

  /// A text that was a row's id is a number on the server.
  var texts: [String] { ((try? server.records(as: JSON.self)) ?? []).compactMap { $0.object?["text"]?.scalarText } }

  /// The writes that reached the server.
  var writes: [String] {
    served.value.filter { $0.method != "GET" }.map { "\($0.method) \($0.url.path) \($0.text)".trimmed }
  }

  /// As another device would.
  func insert(_ text: String) { server.insert(Note(text: text)) }

  func setNetwork(_ new: @escaping Network = { $1() }) {
    network.withLock { $0 = new }
  }

  func goOffline() { setNetwork { _, _ in .error(.notConnectedToInternet) } }

  /// The next write gets `reply`, after it has had its effect or in place of that.
  func answerNextWrite(with reply: Stubs.Reply, hasEffect: Bool) {
    let isUsed = Locked(false)
    setNetwork { request, serve in
      guard request.method != "GET", !isUsed.withLock({ exchange(&$0, with: true) }) else { return serve() }
      if hasEffect { _ = serve() }
      return reply
    }
  }

  @available(iOS 17, macOS 14, *) @MainActor func launch() -> BreedLibrary {
    let world = World.test(stubs: stubs, clock: clock, cache: .directory(folder.url))
    return BreedLibrary(BreedRepository(world: world, feed: .standard.scoped(to: "ada"), options: .init(retry: .off)))
  }

  /// Launches the app, and loads its list.
  @available(iOS 17, macOS 14, *) @MainActor func open(query: [String: String] = [:]) async -> (
    BreedLibrary, BreedLibrary.Records<Note>
  ) {
    let library = launch()
    let notes = library.records(of: Note.self, at: "notes", query: query)
    await notes.refresh()
    return (library, notes)
  }

  /// Flushes, with time in between for a change that waits.
  @available(iOS 17, macOS 14, *) @MainActor func settle(_ library: BreedLibrary) async {
    for _ in 0..<4 {
      await library.flush()
      clock.advance(by: .seconds(61))
    }
  }
}

@available(iOS 17, macOS 14, *) extension BreedLibrary.Records<Note> {
  var texts: [String] { rows.map(\.value.text) }
}
