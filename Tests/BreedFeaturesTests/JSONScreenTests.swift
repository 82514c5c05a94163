import TestSupport
import Testing

@testable import BreedFeatures

private struct Item: Decodable, Identifiable, Equatable {
  let id: Int
}

private func page(_ ids: Int...) -> Stubs.Reply { .json(encoding: ids.map { ["id": $0] }) }

@MainActor @Suite(.timeLimit(.minutes(2))) struct JSONScreenTests {
  let hour = Duration.seconds(3600)
  let gate = Stubs.Gate()

  @Test @available(iOS 17, macOS 14, *) func aRowThatHoldsNothingSeesAWrite() async throws {
    let screen = try Screen()
    let library = screen.library
    screen.stubs.on(.get("/votes")).reply(.json("[1]"), .json("[1, 2]").held(by: gate))
    screen.stubs.on(.method("POST")).reply(.status(201))
    let votes = { library.value([Int].self, at: "votes", maxAge: hour) }
    let list = TestList(rows: { [Item(id: 0)] }, body: { _ in votes().value }, task: { _ in await votes().run() })
    try await eventually { list.shown == [[1]] }
    try await library.repository.send(.post, "other")
    #expect(!votes().isStale)
    try await library.repository.send(.post, "votes")
    try await eventually { votes().isLoading }
    #expect(list.shown == [[1]] && votes().isStale)
    gate.open()
    try await eventually { list.shown == [[1, 2]] }
    #expect(!votes().isStale)
    await list.close()
  }

  @Test @available(iOS 17, macOS 14, *) func aWriteCancelsTheReadThatWasInFlight() async throws {
    let screen = try Screen()
    screen.stubs.on(.get("/votes")).reply(.never, .json("2"))
    let votes = screen.library.value(Int.self, at: "votes")
    let view = Task { await votes.run() }
    try await screen.stubs.nextRequest()
    await screen.library.repository.invalidate("votes")
    try await eventually { votes.value == 2 }
    view.cancel()
  }

  @Test @available(iOS 17, macOS 14, *) func aModelThatIsNotRunningSendsNothing() async throws {
    let screen = try Screen()
    screen.stubs.on(.get("/votes")).reply(.json("1"), .json("2"))
    let votes = screen.library.value(Int.self, at: "votes", maxAge: hour)
    await votes.refresh()
    await screen.library.repository.invalidate("votes")
    await screen.library.refresh()
    #expect(votes.value == 1 && votes.isStale)
    #expect(screen.stubs.requests.map(\.url.path) == ["/votes", "/breeds.json"])
    let view = Task { await votes.run() }
    try await eventually { votes.value == 2 }
    view.cancel()
  }

  @Test @available(iOS 17, macOS 14, *) func aRefreshAsksAgainButRedrawsOnlyForAChange() async throws {
    let screen = try Screen()
    screen.stubs.on(.get("/votes")).reply(.json("[1]"), .json("[1]"), .status(500), .json("[2]"))
    let votes = screen.library.value([Int].self, at: "votes", maxAge: hour)
    let list = TestList(rows: { [Item(id: 0)] }, body: { _ in votes.value }, task: { _ in await votes.run() })
    try await eventually { list.shown == [[1]] }
    await screen.library.refreshIfStale()
    await votes.refresh()
    #expect(list.rowEvaluations == 2)
    await screen.library.refresh()
    try await eventually { votes.error?.httpStatus == 500 }
    #expect(votes.value == [1] && votes.isStale)
    screen.clock.advance(by: .seconds(1))
    try await eventually { list.shown == [[2]] }
    #expect(votes.error == nil)
    await list.close()
  }

  @Test(arguments: ["403", "204", "signOut", "removeAll"]) @available(iOS 17, macOS 14, *)
  func aValueGoesOnARefusalOrARemoval(cause: String) async throws {
    let screen = try Screen()
    screen.stubs.on(.get("/votes")).reply(.json("1"), .status(Int(cause) ?? 500))
    let votes = screen.library.value(Int.self, at: "votes")
    let view = Task { await votes.run() }
    try await eventually { votes.value == 1 }
    switch cause {
    case "signOut": try await screen.library.repository.signOut()
    case "removeAll": try await screen.library.repository.cache.removeAll()
    default: await votes.refresh()
    }
    #expect(votes.value == nil && !votes.isStale)
    view.cancel()
  }

  @Test @available(iOS 17, macOS 14, *) func oneOfTwoViewsMayLeave() async throws {
    let screen = try Screen()
    screen.stubs.on(.get("/votes")).reply(.json("1").held(by: gate), .json("2"))
    let votes = screen.library.value(Int.self, at: "votes")
    let views = [Task { await votes.run() }, Task { await votes.run() }]
    try await screen.stubs.nextRequest()
    views[0].cancel()
    await views[0].value
    gate.open()
    try await eventually { votes.value == 1 }
    #expect(screen.stubs.requests.count == 1)
    views[1].cancel()
  }

  @Test @available(iOS 17, macOS 14, *) func onlyTheSameArgumentsGiveTheSameModel() throws {
    let library = try Screen().library
    let models: [AnyHashable] = [
      library.value(Int.self, at: "a"), library.value(Int.self, at: "a"), library.value(String.self, at: "a"),
      library.value(Int.self, at: "a", query: ["b": "c"]), library.value(Int.self, at: "a", maxAge: hour),
      library.pages(of: Item.self, at: "a"), library.pages(of: Item.self, at: "a"),
      library.pages(of: Item.self, at: "a", firstPage: 1),
    ]
    #expect(models.map { models.firstIndex(of: $0) } == [0, 0, 2, 3, 4, 5, 5, 7])
  }

  @Test(arguments: [
    ([page(1, 2), page(3).headers(["Pagination-Count": "3"])], [1, 2, 3]),
    ([page(1, 2).headers(["X-Total-Count": "2"])], [1, 2]), ([page(1, 2), page(2, 3), page(3)], [1, 2, 3]),
    ([page(1), page()], [1]), ([page(1), .status(204)], [1]), ([page()], []),
  ])
  @available(iOS 17, macOS 14, *)
  func pagesEndAtTheTotalOrAtAPageWithNothingNew(replies: [Stubs.Reply], ids: [Int]) async throws {
    let screen = try Screen()
    screen.stubs.on(.get("/images")).reply(replies)
    let gallery = screen.library.pages(of: Item.self, at: "images", firstPage: 1)
    for _ in 0..<5 { await gallery.loadMore() }
    #expect(gallery.items.map(\.id) == ids)
    #expect(!gallery.hasMore && gallery.error == nil)
    #expect(screen.stubs.requests.map { $0.query["page"] } == (1...replies.count).map(String.init))
  }

  @Test @available(iOS 17, macOS 14, *) func cachedPagesAreShownWhileTheServerIsSlowAndThenReloaded() async throws {
    let screen = try Screen()
    screen.stubs.on(.get("/images")).reply(page(1), page(2), page(3).held(by: gate), page(4))
    for number in ["0", "1"] {
      _ = try await screen.library.repository.value([Item].self, at: "images", query: ["page": number])
    }
    let gallery = screen.library.pages(of: Item.self, at: "images")
    let list = TestList(rows: { gallery.items }, body: \.id)
    let view = Task { await gallery.run() }
    try await eventually { list.shown == [1] && screen.stubs.requests.count == 3 }
    let more = Task { await gallery.loadMore() }
    try await eventually { list.shown == [1, 2] }
    gate.open()
    await more.value
    #expect(gallery.items.map(\.id) == [3, 4])
    #expect(screen.stubs.requests.count == 4)
    view.cancel()
  }

  @Test @available(iOS 17, macOS 14, *) func aPageThatFailedIsRetriedAndAWriteReloadsThoseShown() async throws {
    let screen = try Screen()
    screen.stubs.on(.get("/images?page=0")).reply(page(1), page(5))
    screen.stubs.on(.get("/images?page=1")).reply(.error(.notConnectedToInternet), page(2), page(6))
    let gallery = screen.library.pages(of: Item.self, at: "images", maxAge: hour)
    let view = Task { await gallery.run() }
    try await eventually { gallery.items.count == 1 }
    await gallery.loadMore()
    #expect(gallery.error?.reason == .offline && gallery.hasMore)
    screen.clock.advance(by: .seconds(1))
    try await eventually { gallery.items.map(\.id) == [1, 2] }
    await screen.library.repository.invalidate("images/7")
    try await eventually { gallery.items.map(\.id) == [5, 6] }
    view.cancel()
  }
}
