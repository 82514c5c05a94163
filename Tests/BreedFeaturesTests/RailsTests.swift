import BreedFeatures
import TestSupport
import Testing

/// Records against a Rails scaffold on 127.0.0.1. `Scripts/check-backends` runs these.
@MainActor @Suite(.enabled(if: RealBackend.installed != nil), .serialized, .timeLimit(.minutes(5))) struct RailsTests {
  private struct Cat: Codable {
    var name: String
    var indoor: Bool?
    var photo: RecordFile?
  }

  private struct Note: Codable {
    var title: String
    var catID = RecordReference("1")
    var dueOn: CalendarDay?
    var price: Decimal?
  }

  let backend: RealBackend

  init() throws {
    backend = try RealBackend("rails")
  }

  @available(iOS 17, macOS 14, *) private func launch(_ device: String = "phone") -> (
    library: BreedLibrary, cats: BreedLibrary.Records<Cat>, notes: BreedLibrary.Records<Note>
  ) {
    let library = backend.launch(device, options: .init(timeout: .seconds(120), baseURL: url(backend.origin)))
    var conventions = BreedRepository.Conventions()
    conventions.wrapper = "cat"
    let cats = library.records(of: Cat.self, at: "cats", conventions: conventions)
    return (library, cats, library.records(of: Note.self, at: "notes"))
  }

  /// Some fields of a record as the server has them, read with no help from the library.
  private func stored(_ keys: String..., at path: String) async throws -> [String?] {
    let record = try JSONSerialization.jsonObject(with: await download(url(backend.origin + path))) as? [String: Any]
    return keys.map { record?[$0] as? String }
  }

  private func download(_ link: URL) async throws -> Data {
    try await URLSession(configuration: .ephemeral).data(from: link).0
  }

  @Test @available(iOS 17, macOS 14, *) func aListThatIsCutInSilenceIsReadWholeAndDecidesALostReply() async throws {
    try await backend.serve {
      let (library, _, notes) = launch()
      await notes.refresh()
      let titles = (1...60).map { "Note \($0)" }
      #expect(notes.rows.map(\.value.title) == titles && notes.isComplete && notes.error == nil)

      try backend.loseNextReply()
      let id = try notes.create(Note(title: "Lost"))
      await library.flush()
      #expect(notes.row(id)?.serverID == "61" && library.changes.isEmpty)

      let other = launch("tablet").notes
      await other.refresh()
      #expect(other.rows.map(\.value.title) == titles + ["Lost"])
    }
  }

  @Test @available(iOS 17, macOS 14, *) func aDecimalAndADayGoThereAndBack() async throws {
    try await backend.serve {
      let library = launch().library
      let note = library.record(of: Note.self, at: "notes/1")
      await note.refresh()
      #expect(note.row?.value.price == Decimal(string: "12.5"))
      #expect(note.row?.value.dueOn == CalendarDay(year: 2027, month: 1, day: 15))

      try note.update { ($0.price, $0.dueOn) = (Decimal(string: "19.99"), CalendarDay(year: 2027, month: 2, day: 1)) }
      await library.flush()
      #expect(try await stored("price", "due_on", at: "/notes/1") == ["19.99", "2027-02-01"])
      #expect(library.changes.isEmpty)
    }
  }

  @Test @available(iOS 17, macOS 14, *) func aRefusalHasItsErrorsByFieldAndCanBeCorrected() async throws {
    try await backend.serve {
      let (library, _, notes) = launch()
      let id = try notes.create(Note(title: "", catID: RecordReference("999")))
      await library.flush()
      let error = try #require(notes.row(id)?.error)
      #expect(error.fieldErrors == ["title": ["can't be blank"], "cat": ["must exist"]])
      #expect(error.messages(for: "catID") == ["must exist"])

      try notes.update(id) { $0 = Note(title: "Corrected") }
      await library.flush()
      #expect(try await stored("title", at: "/notes/61") == ["Corrected"])
      #expect(library.changes.isEmpty)
    }
  }

  @Test @available(iOS 17, macOS 14, *) func aCatWithAPhotoAndANoteIsMadeWhileTheServerIsDown() async throws {
    let jpeg = Data([0xFF, 0xD8, 0xFF, 0xE0] + (0..<5000).map { UInt8($0 % 251) } + [0xFF, 0xD9])
    let luna = try launch().cats.create(Cat(name: "Luna", indoor: false, photo: RecordFile(jpeg, named: "luna.jpg")))
    try launch().notes.create(Note(title: "About Luna", catID: RecordReference(luna)))
    await launch().library.flush()
    try await backend.serve {
      let (library, cats, notes) = launch()
      await library.flush()
      #expect(notes.rows.last.flatMap { cats.row($0.value.catID) }?.id == luna)
      let note = try await launch("tablet").library.repository.value(Note.self, at: "notes/61")
      #expect(note.title == "About Luna" && note.catID.serverID == "3")

      // Active Storage answers 500 if the photo's link is sent back.
      try cats.update(luna) { $0.name = "Lune" }
      await library.flush()
      let link = try #require(cats.row(luna)?.value.photo?.url)
      #expect(try await stored("name", "photo", at: "/cats/3") == ["Lune", link.absoluteString])
      #expect(try await download(link) == jpeg)

      try cats.update(luna) { $0.photo = nil }
      await library.flush()
      #expect(try await stored("name", "photo", at: "/cats/3") == ["Lune", nil])
      #expect(library.changes.isEmpty)
    }
  }
}
