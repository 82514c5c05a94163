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

  @Test(arguments: [nil, 1], [false, true])
  func aReactionArrivesOnceWithoutFlickerAndIsTakenBack(vote: Int?, losesReply: Bool) async throws {
    let (reactions, endpoint) = vote == nil ? (device.hearts, "favourites") : (device.votes, "votes")
    server.state.withLock { $0.losesNextReply = losesReply }
    let shown = device.watch(reactions, vote, of: "a")
    try reactions.toggle(vote, for: "a")
    #expect(reactions.isSet(vote, for: "a"))
    try await device.waitUntilSent()
    #expect(try server.records(endpoint) == ["\(device.guest) a" + (vote == nil ? "" : " 1")])
    try reactions.toggle(vote, for: "a")
    try await device.waitUntilSent()
    #expect(server.records(endpoint) == [])
    #expect(shown() == [false, true, false])
    await device.quit()
  }

  @Test func aVoteThatIsChangedReplacesTheEarlierOne() async throws {
    let shown = [1, -1].map { device.watch(device.votes, $0, of: "a") }
    for value in [1, -1] {
      try device.votes.toggle(value, for: "a")
      try await device.waitUntilSent()
    }
    #expect(try server.records("votes") == ["\(device.guest) a -1"])
    #expect(shown.map { $0() } == [[false, true, false], [false, true]])
    await device.quit()
  }

  @Test func moreHeartsThanTheQuotaAllowsAllArrive() async throws {
    let ids = (10..<25).map(String.init)
    let hearts = ids.map { device.watch(device.hearts, of: $0) }
    for id in ids { try device.hearts.toggle(for: id) }
    try await device.wait { server.state.value.refusedCount > 0 }
    try await device.waitUntilSent()
    #expect(try server.records("favourites") == ids.map { try "\(device.guest) \($0)" })
    #expect(hearts.allSatisfy { $0() == [false, true] })
    await device.quit()
  }

  @Test(arguments: [false, true]) func changesMadeOfflineAreSentLater(restarts: Bool) async throws {
    await device.quit()
    server.state.withLock { $0.isUnreachable = true }
    try await device.launch()
    for id in ["kept", "taken back", "taken back"] { try device.hearts.toggle(for: id) }
    try await device.passTime { device.library.status.isOffline }
    #expect(device.library.status.pendingCount == 1)
    if restarts { try await device.launch() }
    let hearts = ["kept", "taken back"].map { device.watch(device.hearts, of: $0) }
    server.state.withLock { $0.isUnreachable = false }
    try await device.waitUntilSent()
    #expect(try server.records("favourites") == ["\(device.guest) kept"])
    #expect(server.state.value.lastID == 1)
    #expect(hearts.map { $0() } == [[true], [false]])
    await device.quit()
  }

  @Test func aRestartAfterALostReplySendsNothingAgain() async throws {
    server.state.withLock { $0.losesNextReply = true }
    try device.hearts.toggle(for: "a")
    try await device.wait { server.state.value.lastID == 1 }
    try await device.launch()
    let heart = device.watch(device.hearts, of: "a")
    try await device.waitUntilSent()
    #expect(server.writes == ["POST /v1/favourites"])
    #expect(heart() == [true])
    await device.quit()
  }

  @Test func whatAnotherDeviceHasAlreadyDoneIsNoFailure() async throws {
    try device.hearts.toggle(for: "removed")
    try await device.waitUntilSent()
    try await device.passTime { !device.hearts.list.isStale && !device.hearts.list.isLoading }
    let guest = try device.guest
    server.state.withLock { $0.records["favourites"] = [.init(id: 99, imageId: "added", subId: guest)] }
    for id in ["added", "removed"] { try device.hearts.toggle(for: id) }
    try await device.waitUntilSent()
    #expect(device.library.status.failedCount == 0)
    #expect(device.hearts.list.rows.map(\.serverID) == ["99"])
    await device.quit()
  }

  @Test func theHundredAndFirstHeartIsSeen() async throws {
    let guest = try device.guest
    server.state.withLock {
      $0.records["favourites"] = (1...101).map { (id: Int) in .init(id: id, imageId: "\(id)", subId: guest) }
    }
    try await device.passTime { device.hearts.list.updatedAt != nil && !device.hearts.list.isLoading }
    await device.hearts.list.refresh()
    #expect(device.hearts.isSet(for: "101"))
    await device.quit()
  }

  @Test func aRefusedHeartGivesTheServersTextUntilItIsDiscarded() async throws {
    try device.hearts.toggle(for: "unknown")
    try await device.waitUntilSent()
    let change = try #require(device.app.session.failedChanges.first)
    #expect(change.error?.message.contains("no such image") == true && device.library.status.failedCount == 1)
    try device.library.retry(change)
    try await device.waitUntilSent()
    #expect(server.writes.count >= 2)
    try device.library.discard(change)
    #expect(try !device.hearts.isSet(for: "unknown") && !device.hasUnsentChanges)
    await device.quit()
  }

  @Test func aRefusedKeyShowsInTheBannerAndItsHeartWaits() async throws {
    server.state.withLock { $0.apiKey = "another" }
    try device.hearts.toggle(for: "a")
    try await device.passTime { device.library.status.needsSignIn }
    await device.library.flush()
    await device.library.refresh()
    #expect(device.library.status.needsSignIn)
    #expect(device.library.status.pendingCount == 1 && device.library.status.failedCount == 0)
    server.state.withLock { $0.apiKey = "test-key" }
    await device.library.refreshIfStale()
    try await device.waitUntilSent()
    #expect(try server.records("favourites") == ["\(device.guest) a"])
    #expect(!device.library.status.needsSignIn)
    await device.quit()
  }

  /// The app's accounts have a scope, so only a change from before it used one is withheld.
  @Test(arguments: [true, false]) func aHeartMadeWithAWrongKeyArrivesOnceTheKeyIsCorrected(hadScope: Bool) async throws
  {
    await device.quit()
    let (guest, wrong) = (try device.guest, device.configuration.backend.withAPIKey("wrong-key"))
    let earlier = BreedRepository(world: device.configuration.world, feed: hadScope ? wrong.scoped(to: guest) : wrong)
    try Reactions(at: "favourites", of: guest, in: BreedLibrary(earlier)).toggle(for: "a")
    var configuration = device.configuration
    configuration.options.adoptsUnscopedData = true
    let session = try Session(AppSettings(), configuration)
    #expect(session.failedChanges.count == (hadScope ? 0 : 1) && session.hearts.isSet(for: "a") == hadScope)
    for change in session.failedChanges { try session.library.retry(change) }
    await session.library.flush()
    #expect(server.records("favourites") == ["\(guest) a"] && session.failedChanges.isEmpty)
  }

  @Test func eachInstallHasAGuestOfItsOwn() async throws {
    let guest = try device.guest
    try await device.app.signOut()
    #expect(try device.guest == guest && Device().guest != guest)
    await device.quit()
  }

  @Test func anAccountsPendingChangesWaitUntilItIsChosenAgain() async throws {
    await device.quit()
    try device.hearts.toggle(for: "a")
    try device.app.apply(AppSettings(account: "../ada"))
    try await device.launch()
    try device.hearts.toggle(for: "b")
    try await device.waitUntilSent()
    #expect(!device.hearts.isSet(for: "a"))
    try device.app.apply(AppSettings())
    try await device.waitUntilSent()
    #expect(try server.records("favourites") == ["../ada b", "\(device.guest) a"])
    await device.quit()
  }
}
