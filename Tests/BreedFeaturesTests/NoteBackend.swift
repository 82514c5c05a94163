import BreedFeatures
import TestSupport

struct Note: Codable, Equatable {
  var text: String
  var cat: Int? = 7
  var dueAt: Date?
}

/// A REST backend with notes at `/notes` and `/cats/N/notes`, and a device whose data survives ``launch()``.
final class NoteBackend: Sendable {
  struct State {
    var notes: [(id: Int, fields: [String: JSON])] = []
    var lastID = 0
    /// The writes that reached it.
    var writes: [String] = []

    var texts: [String] { notes.compactMap { $0.fields["text"]?.scalarText } }

    @discardableResult
    mutating func insert(_ fields: [String: JSON]) -> Stubs.Reply {
      lastID += 1
      notes.append((lastID, [:]))
      return update(notes.count - 1, with: fields.merging(["id": .number("\(lastID)")]) { $1 })
    }

    mutating func reply(to request: Stubs.Request) -> Stubs.Reply {
      let steps = request.url.pathComponents
      guard request.method != "GET" else {
        let cat = steps[1] == "cats" ? steps[2] : request.query["cat"]
        let listed = notes.filter { cat == nil || $0.fields["cat"]?.scalarText == cat }
        return .data(JSON.list(steps.last == "notes" ? listed.map { .object($0.fields) } : []).data)
      }
      writes.append("\(request.method) \(request.url.path) \(request.text)".trimmed)
      let fields = (try? JSON(parsing: request.body).object) ?? [:]
      if fields["text"] == .text("") { return .status(422) }
      if request.method == "POST" { return insert(fields) }
      guard let index = notes.firstIndex(where: { "\($0.id)" == steps.last }) else { return .status(404) }
      guard request.method == "DELETE" else { return update(index, with: fields) }
      notes.remove(at: index)
      return .status(204)
    }

    private mutating func update(_ index: Int, with fields: [String: JSON]) -> Stubs.Reply {
      notes[index].fields.merge(fields) { $1 }
      return .data(JSON.object(notes[index].fields).data)
    }
  }

  /// Decides what becomes of a request. It calls `serve` for the request to have its effect.
  typealias Network = @Sendable (_ request: Stubs.Request, _ serve: () -> Stubs.Reply) -> Stubs.Reply

  let (stubs, clock, state) = (Stubs(), ManualClock(), Locked(State()))
  let folder: Folder
  private let network = Locked<Network>({ $1() })

  init(_ texts: String...) throws {
    folder = try Folder()
    for text in texts { insert(text) }
    stubs.on(.any).reply { [state, network] request in
      network.value(request) { state.withLock { $0.reply(to: request) } }
    }
  }

  var texts: [String] { state.value.texts }
  var writes: [String] { state.value.writes }

  /// As another device would.
  func insert(_ text: String) {
    state.withLock { $0.insert(["text": .text(text), "cat": .number("7")]) }
  }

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
