import HTTPStubsTesting
import Testing

@Test(.stubs) func theTraitAnswersRequestsAndHearsOfCassettes() async throws {
  let file = FileManager.default.temporaryDirectory.appendingPathComponent("\(UUID()).har")
  try Stubs.current.use(cassette: file)
  Stubs.current.on(.get("/users")).reply(.json("[]"))
  let (data, _) = try await Stubs.current.session.data(from: try #require(URL(string: "https://api.invalid/users")))
  #expect(data == Data("[]".utf8))
}
