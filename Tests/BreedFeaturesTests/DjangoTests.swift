import BreedFeatures
import TestSupport
import Testing

/// Records and pages against Django REST Framework on 127.0.0.1. `Scripts/check-backends` runs these.
@MainActor @Suite(.enabled(if: RealBackend.installed != nil), .timeLimit(.minutes(5))) struct DjangoTests {
  private struct Cat: Decodable, Identifiable {
    let id: Int
    let photoURL: URL?
    let arrivedAt: Date
  }

  let backend: RealBackend

  init() throws {
    backend = try RealBackend("django")
  }

  @available(iOS 17, macOS 14, *) private func launch(_ device: String = "phone") -> (
    library: BreedLibrary, notes: BreedLibrary.Records<Note>
  ) {
    let api = backend.origin + "/api"
    let options = BreedRepository.Options(baseURL: url(api), authorization: { _ in "Token token-of-ada" })
    let library = backend.launch(device, feed: .url(url(api + "/cats/")), options: options)
    return (library, library.records(of: Note.self, at: "notes/", query: ["cat": "7"]))
  }

  @Test @available(iOS 17, macOS 14, *) func aDayOfWorkWithAServerThatIsDownAtFirstAndLosesAReply() async throws {
    let due = Date(timeIntervalSince1970: 1_800_000_000)
    for number in 1...23 { try launch().notes.create(Note(text: "Note \(number)", dueAt: due)) }
    await launch().library.flush()
    try await backend.serve {
      let (library, notes) = launch()
      await library.flush()
      await notes.refresh()
      #expect(notes.texts == (1...23).reversed().map { "Note \($0)" })

      try backend.loseNextReply()
      try notes.create(Note(text: "Shy ", dueAt: due))
      try notes.update(notes.rows.at(0).id) { $0.dueAt = nil }
      try notes.delete(notes.rows.at(22).id)
      let long = try notes.create(Note(text: "Far too long for the server's field"))
      await library.flush()
      #expect(notes.rows.compactMap { $0.error?.httpStatus } == [400])
      try notes.update(long) { $0.text = "Short" }
      await library.flush()

      let other = launch("tablet").notes
      await other.refresh()
      #expect(other.texts == ["Short", "Shy"] + (2...23).reversed().map { "Note \($0)" })
      #expect(other.rows.prefix(4).map(\.value.dueAt) == [nil, due, nil, due])
      #expect(library.status.pendingCount + library.status.failedCount == 0)

      let cats = library.pages(of: Cat.self, at: "cats/")
      for _ in 0..<3 { await cats.loadMore() }
      #expect(cats.items.compactMap(\.photoURL).count == 25 && !cats.hasMore && cats.error == nil)
      #expect(try await library.repository.sync().catalog?.breeds.count == 25)
      let moved = await #expect(throws: BreedError.self) {
        try await library.repository.send(.post, "notes", json: Note(text: "a"))
      }
      #expect(moved?.reason == .badRedirect)
    }
  }
}
