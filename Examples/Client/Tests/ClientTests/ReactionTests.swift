import BreedFeatures
import Testing

@testable import Client

@MainActor @Suite(.timeLimit(.minutes(2))) struct ReactionTests {
  let device: Device
  var server: MockCatAPI { device.server }

  init() async throws {
    device = try Device()
    try await device.launch()
  }

  private func waitUntilOutboxFails() async throws {
    try await device.wait {
      device.clock.advance(by: .milliseconds(100))
      return try device.reactions.outbox.error != nil
    }
  }

  @Test(arguments: [Reactions.Kind.heart, .vote], [false, true])
  func aReactionArrivesOnceWithoutFlickerAndIsTakenBack(kind: Reactions.Kind, losesReply: Bool) async throws {
    server.state.withLock { $0.losesNextReply = losesReply }
    let shown = try device.watch(kind, of: "a")
    try device.reactions.toggle(kind, for: "a")
    #expect(try device.reactions.value(of: kind, for: "a") == 1)
    try await device.waitForOutbox()
    #expect(server.records(kind.rawValue) == [kind == .heart ? "guest a" : "guest a 1"])
    try device.reactions.toggle(kind, for: "a")
    try await device.waitForOutbox()
    #expect(server.records(kind.rawValue) == [])
    #expect(shown() == [nil, 1, nil])
    await device.quit()
  }

  @Test func aVoteThatIsChangedReplacesTheEarlierOne() async throws {
    let shown = try device.watch(.vote, of: "a")
    for value in [1, -1] {
      try device.reactions.toggle(.vote, value, for: "a")
      try await device.waitForOutbox()
    }
    #expect(server.records("votes") == ["guest a -1"])
    #expect(shown() == [nil, 1, -1])
    await device.quit()
  }

  @Test func moreHeartsThanTheQuotaAllowsAllArrive() async throws {
    let ids = (10..<25).map(String.init)
    let hearts = try ids.map { try device.watch(.heart, of: $0) }
    for id in ids { try device.reactions.toggle(.heart, for: id) }
    try await device.wait { server.state.value.refusedCount > 0 }
    try await device.waitForOutbox()
    #expect(server.records("favourites") == ids.map { "guest \($0)" })
    #expect(hearts.allSatisfy { $0() == [nil, 1] })
    await device.quit()
  }

  @Test(arguments: [false, true]) func changesMadeOfflineAreSentLater(restarts: Bool) async throws {
    server.state.withLock { $0.isUnreachable = true }
    for id in ["kept", "taken back", "taken back"] { try device.reactions.toggle(.heart, for: id) }
    try await waitUntilOutboxFails()
    if restarts { try await device.launch() }
    let hearts = try ["kept", "taken back"].map { try device.watch(.heart, of: $0) }
    server.state.withLock { $0.isUnreachable = false }
    try await device.waitForOutbox()
    #expect(server.records("favourites") == ["guest kept"])
    #expect(server.state.value.lastID == 1)
    #expect(hearts.map { $0() } == [[1], [nil]])
    await device.quit()
  }

  @Test func aRestartAfterALostReplySendsNothingAgain() async throws {
    server.state.withLock { $0.losesNextReply = true }
    try device.reactions.toggle(.heart, for: "a")
    try await device.wait { try device.reactions.outbox.error != nil }
    try await device.launch()
    let heart = try device.watch(.heart, of: "a")
    try await device.waitForOutbox()
    #expect(server.writes == ["POST /v1/favourites"])
    #expect(heart() == [1])
    await device.quit()
  }

  @Test func aHeartThatAnotherDeviceHasAddedIsNoFailure() async throws {
    try device.reactions.toggle(.heart, for: "first")
    try await device.waitForOutbox()
    server.state.withLock { $0.records["favourites"]?.append(.init(id: 99, imageId: "a", subId: "guest")) }
    try device.reactions.toggle(.heart, for: "a")
    try await device.waitForOutbox()
    #expect(try device.reactions.outbox.failed.isEmpty && device.reactions.value(of: .heart, for: "a") == 1)
    await device.quit()
  }

  @Test func aRefusedHeartGoesOffAndGivesTheServersText() async throws {
    let heart = try device.watch(.heart, of: "unknown")
    try device.reactions.toggle(.heart, for: "unknown")
    try await device.wait { heart() == [nil, 1, nil] }
    #expect(try device.reactions.outbox.failed.map { $0.error.message.contains("no such image") } == [true])
    await device.quit()
  }

  @Test func anAccountsPendingChangesWaitUntilItIsChosenAgain() async throws {
    await device.quit()
    try device.reactions.toggle(.heart, for: "a")
    try device.app.apply(AppSettings(account: "../ada"))
    try await device.launch()
    try device.reactions.toggle(.heart, for: "b")
    try await device.waitForOutbox()
    #expect(try device.reactions.value(of: .heart, for: "a") == nil)
    try device.app.apply(AppSettings())
    try await device.waitForOutbox()
    #expect(server.records("favourites") == ["../ada b", "guest a"])
    await device.quit()
  }
}
