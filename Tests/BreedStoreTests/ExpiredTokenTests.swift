import TestSupport
import Testing
import WebGroundwork

@Suite(.timeLimit(.minutes(2))) struct ExpiredTokenTests {
  private static let date: [String: String] = ["Date": "Fri, 15 Jan 2027 08:00:00 GMT"]
  private static let expired: String = token(expiringAfter: -1)
  private static let valid: String = "Bearer " + token(expiringAfter: 1)

  private static func token(expiringAfter seconds: Int) -> String {
    let claims = Data(#"{"sub":"???>>","exp":\#(1_800_000_000 + seconds)}"#.utf8).base64EncodedString()
    let payload = claims.filter { $0 != "=" }.map { $0 == "+" ? "-" : $0 == "/" ? "_" : $0 }
    return "eyJhbGciOiJIUzI1NiJ9.\(String(payload)).c2lnbmF0dXJl"
  }

  private func repository(on wire: Wire, renewed: String = valid) -> BreedRepository {
    let options = BreedRepository.Options(retry: .off, authorization: { $0 == nil ? Self.expired : renewed })
    return BreedRepository(world: wire.world, feed: .standard.scoped(to: "ada"), options: options)
  }

  @Test(
    arguments: Wire.kinds,
    [
      ("GET", 200, true), ("GET", 404, true), ("POST", 400, true), ("DELETE", 404, true), ("POST", 200, false),
      ("POST", 303, false), ("POST", 429, false), ("GET", 500, false),
    ])
  func aGuestsReplyLeadsToARenewal(kind: String, exchange: (method: String, status: Int, isRenewed: Bool)) async throws
  {
    let wire = try Wire(kind) {
      Answer(status: $0.headers["authorization"] == Self.valid ? 204 : exchange.status, headers: Self.date)
    }
    let reply = try? await repository(on: wire).send(.init(rawValue: exchange.method), "notes").1
    #expect(wire.requests.count == (exchange.isRenewed ? 2 : 1) && (reply?.statusCode == 204) == exchange.isRenewed)
  }

  @Test(arguments: Wire.kinds) func aTokenThatStaysExpiredIsA401(kind: String) async throws {
    let wire = try Wire(kind) { _ in Answer(headers: Self.date, body: Data("[]".utf8)) }
    let error = await #expect(throws: BreedError.self) {
      try await repository(on: wire, renewed: Self.expired).value([Int].self, at: "notes")
    }
    #expect(error?.httpStatus == 401 && error?.message.contains("expired") == true && wire.requests.count == 2)
  }

  @Test func aCallsOwnTokenCountsToo() async throws {
    let wire = try Wire("socket") { _ in Answer(status: 404, headers: Self.date) }
    let error = await #expect(throws: BreedError.self) {
      try await wire.repository().send(.delete, "notes/1", headers: ["Authorization": "Bearer " + Self.expired])
    }
    #expect(error?.reason == .unauthorized)
  }

  @Test func withNoDateTheDevicesClockDoesNotDecide() async throws {
    let wire = try Wire("stub") { _ in Answer(body: Data("[1]".utf8)) }
    wire.clock.advance(by: .seconds(1_000_000_000))
    #expect(try await repository(on: wire).value([Int].self, at: "notes") == [1] && wire.requests.count == 1)
  }
}
