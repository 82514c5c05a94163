import TestSupport
import Testing

@Suite struct ErrorSamples {
  @Test func aFormShowsTheMessageForItsField() async throws {
    let stubs = Stubs()
    stubs.on(.any).reply(.json(#"{"due_on": ["Too late."]}"#, status: 422))
    let repository = BreedRepository(world: .test(stubs: stubs))
    let error = try #require(await #expect(throws: BreedError.self) { try await repository.send(.post, "notes") })
    let note = error.messages(for: "dueOn").first ?? error.message
    #expect(note == "Too late.")
  }

  @Test(arguments: ["1970-01-02T00:00:00", "1970-01-02T00:00:00.000000", "1970-01-02T00:00:00Z"])
  func aDecoderReadsATimeWithNoOffsetAsUTC(time: String) async throws {
    struct Visit: Decodable { let seenAt: Date }
    var options = BreedRepository.Options()
    let decoder = JSONDecoder()
    decoder.dateDecodingStrategy = .custom {
      let text = try $0.singleValueContainer().decode(String.self)
      let style = Date.ISO8601FormatStyle(includingFractionalSeconds: text.contains("."))
      return try style.parse(text.hasSuffix("Z") ? text : text + "Z")
    }
    options.decoder = decoder
    let stubs = Stubs()
    stubs.on(.any).reply(.json(#"{"seen_at": "\#(time)"}"#))
    let visit = try await BreedRepository(world: .test(stubs: stubs), options: options).value(Visit.self, at: "visit")
    #expect(visit.seenAt == Date(timeIntervalSince1970: 86_400))
  }
}
