import TestSupport
import Testing

@testable import BreedFeatures

/// Random creates, edits and deletes in two lists of the same records, with another device, losses, restarts and sign-outs.
///
/// A note's text never changes, and is one of few, so many notes are equal. Its `dueAt` counts its edits.
@MainActor @Suite(.timeLimit(.minutes(3))) struct RecordsModelTests {
  /// One launch of the app, with both lists on screen. It checks every frame.
  @available(iOS 17, macOS 14, *) @MainActor private final class App {
    let library: BreedLibrary
    let lists: [BreedLibrary.Records<Note>]
    private var tasks: [Task<Void, Never>] = []
    private var screens: [TestList<BreedLibrary.Records<Note>.Row, Note>] = []
    private var rowIDs: [[String: String]] = [[:], [:]]
    private var latest: [[String: Date]] = [[:], [:]]
    var deleted: Set<String> = []

    init(_ backend: NoteBackend) {
      library = backend.launch()
      lists = [
        library.records(of: Note.self, at: "notes"),
        library.records(of: Note.self, at: "cats/7/notes", itemPath: "notes"),
      ]
      tasks = lists.map { list in Task { await list.run() } }
      screens = lists.indices.map { index in
        TestList(height: 999, rows: { [weak self] in self?.frame(of: index) ?? [] }, body: \.value)
      }
    }

    func close() async {
      for screen in screens { await screen.close() }
      for task in tasks { task.cancel() }
      for task in tasks { await task.value }
    }

    private func frame(of index: Int) -> [BreedLibrary.Records<Note>.Row] {
      let rows = lists[index].rows
      #expect(Set(rows.map(\.id)).count == rows.count)
      #expect(Set(rows.compactMap(\.serverID)).count == rows.compactMap(\.serverID).count)
      for row in rows {
        let date = row.value.dueAt ?? .distantPast
        #expect(date >= latest[index].updateValue(date, forKey: row.id) ?? .distantPast)
        #expect(!deleted.contains(row.id) || row.error != nil)
        if let id = row.serverID { #expect(rowIDs[index].updateValue(row.id, forKey: id) ?? row.id == row.id) }
      }
      // A text that only one create has would be there twice if its record were shown beside it.
      let unique = rows.map(\.value.text).filter { $0.hasPrefix("unique") }
      #expect(Set(unique).count == unique.count)
      return rows
    }
  }

  @Test(arguments: 0..<8) @available(iOS 17, macOS 14, *) func theServerEndsWithWhatThePersonDidAndNoFrameIsWrong(
    seed: Int
  ) async throws {
    let (backend, faults) = (try NoteBackend("a", "b"), Locked(SeededGenerator(seed: seed)))
    backend.setNetwork { _, serve in
      switch faults.withLock({ $0.below(14) }) {
      case 0: return .error(.notConnectedToInternet)
      case 1: return .error(.networkConnectionLost)
      case 2: return .status(503)
      case 3: return [serve(), .error(.networkConnectionLost)][1]
      case 4: return serve().delayed(by: .seconds(3))
      default: return serve()
      }
    }
    var random = SeededGenerator(seed: 100 + seed)
    var app = App(backend)
    var expected = [Note(text: "a"), Note(text: "b")]
    for step in 0..<150 {
      let list = app.lists[random.below(2)]
      // One list may show the record of a create that is undecided in the other. The model would count it as a second note.
      let texts = app.library.changes.filter { $0.kind == .create }.compactMap {
        try? JSONDecoder().decode([String: JSON].self, from: Data(($0.json ?? "").utf8))["text"]?.scalarText
      }
      let rows = list.rows.filter { $0.serverID == nil || !texts.contains($0.value.text) }
      let row = rows.isEmpty ? nil : random.pick(rows)
      let index = row.flatMap { $0.error == nil ? expected.firstIndex(of: $0.value) : nil }
      switch random.below(14) {
      case 0..<3:
        expected.append(Note(text: random.pick(["a", "b", "unique \(step)"])))
        try list.create(expected[expected.count - 1])
      case 3..<6:
        guard let row, let index else { continue }
        expected[index].dueAt = Date(timeIntervalSince1970: Double(step))
        try list.update(row.id) { $0 = expected[index] }
      case 6:
        guard let row, let index else { continue }
        try list.delete(row.id)
        app.deleted.insert(row.id)
        expected.remove(at: index)
      case 7:
        guard random.below(3) == 0 else { continue }
        backend.insert("elsewhere \(step)")
        expected.append(Note(text: "elsewhere \(step)"))
      case 8:
        await app.close()
        if random.below(3) == 0 { try await app.library.repository.signOut() }
        app = App(backend)
      default:
        let count = backend.stubs.requests.count
        let refresh = random.below(3) == 0 ? Task { await list.refresh() } : nil
        try await eventually {
          backend.clock.advance(by: .milliseconds(500))
          return backend.stubs.requests.count > count || (refresh == nil && app.library.status.pendingCount == 0)
            || app.library.status.failedCount > 0 && backend.clock.now.offset.components.seconds % 20 == 0
        }
      }
    }
    await app.close()
    backend.setNetwork()
    let library = backend.launch()
    let lists = [
      library.records(of: Note.self, at: "notes"),
      library.records(of: Note.self, at: "cats/7/notes", itemPath: "notes"),
    ]
    await backend.settle(library)
    // The person retries what is unconfirmed.
    for list in lists {
      for row in list.rows where row.error != nil {
        #expect(row.error?.reason == .unconfirmed)
        try list.retry(row.id)
      }
    }
    await backend.settle(library)
    await lists[0].refresh()
    let sorted = { (notes: [Note]) in notes.map { "\($0.text) \($0.dueAt?.timeIntervalSince1970 ?? -1)" }.sorted() }
    #expect(sorted(lists[0].rows.map(\.value)) == sorted(expected))
    #expect(
      backend.texts.sorted() == expected.map(\.text).sorted()
        && library.status.pendingCount + library.status.failedCount == 0)
  }
}
