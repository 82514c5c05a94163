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
}
