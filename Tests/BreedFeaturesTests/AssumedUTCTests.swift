import BreedFeatures
import TestSupport
import Testing

/// The models of a backend whose times have no offset.
@MainActor @Suite(.timeLimit(.minutes(2))) struct AssumedUTCTests {
  struct Visit: Codable, Identifiable {
    var id: Int = 0
    var text: String
    var seenAt: Date
  }

  let stubs = Stubs()
  let server: Stubs.RecordCollection
  let date = Date(timeIntervalSince1970: 1_800_000_000)
  var utc = BreedRepository.Conventions()

  init() {
    server = stubs.collection(at: "/visits", [["text": "a", "seen_at": "2027-01-15T08:00"]])
    utc.assumesUTC = true
  }

  @available(iOS 17, macOS 14, *) private func launch(_ conventions: BreedRepository.Conventions) -> BreedLibrary {
    var options = BreedRepository.Options(retry: .off)
    options.conventions = conventions
    return BreedLibrary(BreedRepository(world: .test(stubs: stubs), feed: .off, options: options))
  }

  @Test(arguments: [false, true]) @available(iOS 17, macOS 14, *)
  func pagesAndRecordsReadThemOrNameTheConvention(assumesUTC: Bool) async {
    let library = launch(assumesUTC ? utc : .init())
    let (pages, records) = (library.pages(of: Visit.self, at: "visits"), library.records(of: Visit.self, at: "visits"))
    await pages.loadMore()
    await records.refresh()
    #expect(pages.items.map(\.seenAt) + records.rows.map(\.value.seenAt) == (assumesUTC ? [date, date] : []))
    for message in [pages.error?.message ?? "", records.error?.message ?? ""] {
      #expect(["seen_at", "assumesUTC"].allSatisfy(message.contains) != assumesUTC, "\(message)")
    }
  }

  @Test @available(iOS 17, macOS 14, *) func oneListOrRecordMayHaveTheConventionAndSendsOnlyAChangedTime() async throws
  {
    let library = launch(.init())
    let visits = library.records(of: Visit.self, at: "visits", conventions: utc)
    await visits.refresh()
    #expect(library.record(of: Visit.self, at: "visits/1", conventions: utc).row?.value.seenAt == date)
    #expect(library.records(of: Visit.self, at: "visits").rows.isEmpty)
    try visits.update(visits.rows.at(0).id) { $0.text = "b" }
    await library.flush()
    try visits.update(visits.rows.at(0).id) { $0.seenAt += 60 }
    await library.flush()
    #expect(
      stubs.requests.filter { $0.method == "PATCH" }.map(\.text) == [
        #"{"text":"b"}"#, #"{"seen_at":"2027-01-15T08:01:00Z"}"#,
      ])
    #expect(library.changes.isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aCreateWhoseReplyWasLostIsFoundByATimeWithNoOffset() async throws {
    let library = launch(utc)
    let visits = library.records(of: Visit.self, at: "visits")
    await visits.refresh()
    stubs.on(.post("/visits")).reply { [server] _ in
      server.insert(["text": "b", "seen_at": "2027-01-15T08:01"])
      return .error(.networkConnectionLost)
    }
    try visits.create(Visit(text: "b", seenAt: date + 60))
    for _ in 0..<2 { await library.flush() }
    #expect(visits.rows.map(\.value.seenAt) == [date, date + 60] && library.changes.isEmpty)
  }
}
