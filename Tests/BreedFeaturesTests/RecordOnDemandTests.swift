import TestSupport
import Testing

@testable import BreedFeatures

/// Lists that read a page when the person scrolls to it.
@MainActor @Suite(.timeLimit(.minutes(2))) struct RecordOnDemandTests {
  @Test
  @available(iOS 17, macOS 14, *) func aListOnDemandReadsOnePageAtATimeAndARefreshDropsTheLaterOnes() async throws {
    let app = try MemoApp(count: 5, pageSize: 2)
    let memos = app.launch().records(of: Memo.self, at: "memos", loading: .onDemand)
    try await memos.show()
    for count in [2, 4, 5] {
      #expect(memos.rows.count == count && memos.hasMore == (count < 5) && memos.isComplete == (count == 5))
      await memos.loadMore()
    }
    #expect(app.takeRequests() == ["GET /memos", "GET /memos?page=2", "GET /memos?page=3"])
    await memos.refresh()
    #expect(app.takeRequests() == ["GET /memos"] && memos.texts == ["1", "2"] && memos.hasMore && !memos.isComplete)
  }

  @Test(arguments: ["relaunch", "fresh relaunch", "delete", "create", "failure", "return", "invalidate"])
  @available(iOS 17, macOS 14, *) func aListOnDemandMissesNoRecordAfter(event: String) async throws {
    let app = try MemoApp(count: 9, pageSize: 2)
    var library = app.launch()
    var memos: BreedLibrary.Records<Memo> {
      library.records(
        of: Memo.self, at: "memos", maxAge: event == "fresh relaunch" ? .seconds(60) : nil, loading: .onDemand)
    }
    try await memos.show()
    await memos.loadMore()
    switch event {
    case "delete": try memos.delete(memos.id("1"))
    case "create": try memos.create(Memo(text: "10"))
    case "return": app.wait(3600)
    case "invalidate": await library.repository.invalidate("memos")
    case "failure":
      app.goOffline()
      await memos.loadMore()
      #expect(memos.error?.reason == .offline && memos.hasMore)
      app.setNetwork()
      await memos.loadMore()
      #expect(memos.rows.count == 6)
    default: library = app.launch()
    }
    await library.flush()
    #expect(memos.texts.contains("4"))
    try await memos.show()
    for _ in 0..<5 where memos.hasMore {
      let count = memos.rows.count
      await memos.loadMore()
      #expect(memos.rows.count > count || !memos.hasMore)
    }
    #expect(memos.texts == app.texts && !memos.hasMore && memos.isComplete && memos.error == nil)
  }

  @Test(arguments: ["own edit", "return"])
  @available(iOS 17, macOS 14, *) func aListOnDemandGoesOnFromItsLatestFirstPage(event: String) async throws {
    let (app, order) = (try MemoApp(count: 7, pageSize: 2), Locked([1, 2, 3, 4, 5, 6, 7]))
    app.setNetwork { [server = app.server] request, _ in
      guard request.method == "GET", request.url.path == "/memos" else { return nil }
      let (page, all) = (request.query["page"].flatMap { Int($0) } ?? 1, (try? server.records(as: JSON.self)) ?? [])
      let records = JSON.list(order.value.dropFirst(page * 2 - 2).prefix(2).map { all[$0 - 1] }).data.text
      return .quoted("{'count': 7, 'next': \(page < 4 ? "'/memos?page=\(page + 1)'" : "null"), 'results': \(records)}")
    }
    let library = app.launch()
    let memos = library.records(of: Memo.self, at: "memos", loading: .onDemand)
    try await memos.show()
    order.withLock { $0 = [2, 3, 4, 5, 6, 7, 1] }
    if event == "own edit" { try memos.update(memos.id("1")) { $0.tag = "done" } }
    if event == "own edit" { await library.flush() } else { try await memos.show() }
    await memos.loadMore()
    await memos.loadMore()
    #expect(memos.texts.starts(with: ["2", "3", "4", "5"]))
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func aListOnDemandThatHadEndedHasMoreOnlyIfAWriteShowsNewRecords(hasNew: Bool)
    async throws
  {
    let app = try MemoApp(count: 3, pageSize: 2)
    let library = app.launch()
    let memos = library.records(of: Memo.self, at: "memos", loading: .onDemand)
    try await memos.show {
      await memos.loadMore()
      if hasNew { for id in [1, 2] { app.server.remove(id: id) } }
      if hasNew { for text in ["4", "5"] { app.server.insert(Memo(text: text)) } }
      try memos.rename("3", to: "three")
      try await eventually { library.changes.isEmpty && app.stubs.requests.last?.method == "GET" && !memos.isLoading }
    }
    #expect(memos.hasMore == hasNew)
  }

  @Test @available(iOS 17, macOS 14, *) func aPageThatWasAskedForDuringAnOutageComesAfterIt() async throws {
    let app = try MemoApp(count: 5, pageSize: 2)
    await app.launch().records(of: Memo.self, at: "memos", loading: .onDemand).refresh()
    let memos = app.launch().records(of: Memo.self, at: "memos", loading: .onDemand)
    app.goOffline()
    try await memos.show {
      await memos.loadMore()
      app.setNetwork()
      try await memos.loop.reloadAndWait(.resume)?.value
    }
    #expect(memos.texts == ["1", "2", "3", "4"] && memos.error == nil)
  }

  @Test
  @available(iOS 17, macOS 14, *) func theLimitCountsTheRecordsThatWereRead() async throws {
    let app = try MemoApp()
    app.setNetwork { request, _ in
      let page = request.query["page"].flatMap { Int($0) } ?? 1
      let records = (page == 1 ? 1...10_000 : 10_001...10_001).map { "{'id': \($0), 'text': ''}" }.joined(
        separator: ",")
      return .quoted("{'count': 50000, 'next': '/memos?page=\(page + 1)', 'results': [\(records)]}")
    }
    let memos = app.launch().records(of: Memo.self, at: "memos", loading: .onDemand)
    await memos.refresh()
    #expect(memos.rows.count == 10_000 && memos.error == nil)
    await memos.loadMore()
    #expect(memos.rows.count == 10_000 && memos.error?.reason == .tooLarge)
  }
}
