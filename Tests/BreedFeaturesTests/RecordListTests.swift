import Observation
import TestSupport
import Testing

@testable import BreedFeatures

/// How lists of records are read and kept.
@MainActor @Suite(.timeLimit(.minutes(2))) struct RecordListTests {
  let pages = ["GET /memos", "GET /memos?page=2", "GET /memos?page=3"]

  // MARK: Pages

  @Test
  @available(iOS 17, macOS 14, *) func eachPageShowsBeforeTheEarlierRowsWhichGoAtTheEnd() async throws {
    let (app, gate) = (try MemoApp(count: 5, pageSize: 2), Stubs.Gate())
    let memos = await app.open().1
    let date = try #require(memos.updatedAt)
    app.wait(10)
    for id in [1, 4] { app.server.remove(id: id) }
    app.setNetwork { $0.query["page"] == "2" ? $1().held(by: gate) : nil }
    let refresh = Task { await memos.refresh() }
    try await eventually { memos.texts == ["2", "3", "1", "4", "5"] }
    #expect(memos.isLoading && memos.isComplete && memos.updatedAt == date)
    gate.open()
    await refresh.value
    #expect(memos.texts == ["2", "3", "5"] && memos.updatedAt == date + 10 && !memos.isStale)
  }

  @Test(arguments: [Stubs.Reply.lostReply, .status(500), .status(429, headers: ["Retry-After": "30"])])
  @available(iOS 17, macOS 14, *) func aReadThatFailsKeepsItsPagesAndContinuesFromThere(failure: Stubs.Reply)
    async throws
  {
    let app = try MemoApp(count: 5, pageSize: 2)
    app.setNetwork { request, _ in request.query["page"] == "3" ? failure : nil }
    let memos = app.launch().memos()
    try await memos.show {
      #expect(memos.rows.count == 4 && !memos.isComplete && memos.updatedAt == nil && memos.error != nil)
      #expect(app.launch().memos().rows.count == 4)
      app.setNetwork()
      app.takeRequests()
      app.wait(31)
      try await eventually { memos.isComplete && !memos.isLoading }
    }
    #expect(app.takeRequests() == [pages[2]] && memos.rows.count == 5 && memos.error == nil)
  }

  @Test(arguments: [1, 2])
  @available(iOS 17, macOS 14, *) func aListThatShiftsIsReadOnceMoreAndThenRemovesNoRow(shiftCount: Int) async throws {
    let app = try MemoApp(count: 8, pageSize: 3)
    let (memos, shifts) = (await app.open().1, Locked(0))
    app.takeRequests()
    app.setNetwork { [server = app.server] request, _ in
      guard request.query["page"] == "2", shifts.value < shiftCount else { return nil }
      shifts.withLock { $0 += 1 }
      server.remove(id: shifts.value)
      return nil
    }
    await memos.refresh()
    #expect(app.takeRequests().count { $0 == pages[0] } == 2 && memos.error == nil)
    #expect(memos.texts.sorted() == ((shiftCount == 1 ? 2 : 1)...8).map(String.init))
    #expect(memos.isStale == (shiftCount == 2))
    try await memos.show()
    #expect(memos.texts == app.texts && !memos.isStale)
  }

  @Test(arguments: [1, 2])
  @available(iOS 17, macOS 14, *) func pagesThatKeepOverlappingAreAnError(overlapCount: Int) async throws {
    let (app, overlaps) = (try MemoApp(), Locked(0))
    app.setNetwork { request, _ in
      let page = request.query["page"].flatMap { Int($0) } ?? 1
      let overlaps = page == 2 && overlaps.withLock { exchange(&$0, with: $0 + 1) } < overlapCount
      let items = (page == 1 ? [1, 2] : page == 2 ? [overlaps ? 2 : 3, 4] : []).map { "{'id': \($0), 'text': 'a'}" }
      return .quoted("{'rows': [\(items.joined(separator: ","))]}")
    }
    let memos = app.launch().records(of: Memo.self, at: "memos", paging: .byNumber("page"))
    await memos.refresh()
    #expect(memos.rows.count == 5 - overlapCount)
    #expect((memos.error?.message.contains("unique key") == true) == (overlapCount == 2))
  }

  @Test(arguments: [(nil, 299, 1), (nil, 300, 3), (60, 59, 0), (60, 60, 3), (3600, 600, 0)] as [(Int?, Int, Int)])
  @available(iOS 17, macOS 14, *) func aScreenReadsTheLaterPagesOnlyOnceTheyAreOld(
    maxAge: Int?, age: Int, readCount: Int
  ) async throws {
    let app = try MemoApp(count: 5, pageSize: 2)
    _ = await app.open()
    app.wait(age)
    app.takeRequests()
    let memos = app.launch().records(of: Memo.self, at: "memos", maxAge: maxAge.map { .seconds($0) })
    try await memos.show()
    #expect(app.takeRequests() == Array(pages.prefix(readCount)) && memos.texts == app.texts && !memos.isStale)
    await memos.refresh()
    #expect(app.takeRequests() == pages)
  }

  @Test(arguments: ["send", "invalidate", "elsewhere"], [false, true])
  @available(iOS 17, macOS 14, *) func anInvalidatedListReadsEveryPageNowOrWhenItIsOpened(cause: String, isOpen: Bool)
    async throws
  {
    let app = try MemoApp(count: 5, pageSize: 2)
    _ = await app.open()
    let library = app.launch()
    func list(of library: BreedLibrary) -> BreedLibrary.Records<Memo> {
      library.records(of: Memo.self, at: "memos", maxAge: .seconds(3600))
    }
    func invalidate() async throws {
      app.server.update(id: 5, ["text": "new"])
      if cause == "send" { try await library.repository.send(.patch, "memos/5", json: ["tag": "a"]) }
      await library.repository.invalidate(cause == "invalidate" ? "memos" : "cats")
    }
    let (memos, last) = (list(of: isOpen ? library : app.launch()), cause == "elsewhere" ? "5" : "new")
    if !isOpen { try await invalidate() }
    try await memos.show {
      if isOpen { try await invalidate() }
      try await eventually { memos.texts.last == last && !memos.isStale }
    }
    // A send invalidates the list both before and after its request, and a running list may read it for each.
    let counts = cause == "elsewhere" ? 3...3 : 6...(cause == "send" && isOpen ? 9 : 6)
    #expect(counts.contains(app.stubs.requests.count { $0.method == "GET" }))
  }

  @Test(arguments: [20, 27], [5, 6]) @available(iOS 17, macOS 14, *)
  func aListWhosePagesAreShorterThanItsFirstReplyIsReadWhole(count: Int, size: Int) async throws {
    let app = try MemoApp()
    app.setNetwork { request, _ in
      let page = request.query["page"].flatMap { Int($0) }
      let ids = page.map { (1...count).dropFirst($0 * size - size).prefix(size) } ?? (1...count).prefix(20)
      let items = ids.map { "{'id': \($0), 'text': 'a'}" }.joined(separator: ",")
      return .quoted("{'data': [\(items)]" + (page.map { ", 'total_count': \(count), 'page': \($0)}" } ?? "}"))
    }
    let library = app.launch()
    let memos = await library.readMemos()
    #expect(memos.rows.count == count && memos.error == nil && !memos.isStale)
    let byOffset = library.records(of: Memo.self, at: "memos", paging: .byOffset("offset"))
    await byOffset.refresh()
    #expect(byOffset.error?.message.contains("ignores") == true)
  }

  @Test @available(iOS 17, macOS 14, *) func aFullListIsProbedAgainAsSoonAsItHasOtherRecords() async throws {
    let app = try MemoApp((1...5).map(String.init))
    app.setNetwork { [server = app.server] request, _ in
      let all = ((try? server.records(as: JSON.self)) ?? []).reversed()
      let page = request.query["page"].flatMap { Int($0) } ?? 1
      return .data(JSON.list(Array(all.dropFirst(page * 5 - 5).prefix(5))).data)
    }
    let memos = await app.open().1
    app.server.insert(Memo(text: "6"))
    await memos.refresh()
    #expect(memos.texts == (1...6).reversed().map(String.init))
  }

  @Test @available(iOS 17, macOS 14, *) func aLastPageThatGoesDuringAReadLosesNoRow() async throws {
    let app = try MemoApp(count: 7, pageSize: 3)
    let memos = await app.open().1
    app.setNetwork { [server = app.server] request, _ in
      guard request.query["page"] == "3" else { return nil }
      server.remove(id: 1)
      return .status(404)
    }
    await memos.refresh()
    #expect(memos.texts == (2...7).map(String.init) && memos.error == nil)
  }

  @Test(arguments: ["ordering", "$sort[text]", "$limit", "itemsPerPage"])
  @available(iOS 17, macOS 14, *) func aNewRowJoinsAListWhoseQueryOnlyArrangesIt(name: String) throws {
    let library = try MemoApp().launch()
    try library.memos().create(Memo(text: "new"))
    #expect(library.memos([name: "1"]).texts == ["new"])
  }

  @Test
  @available(iOS 17, macOS 14, *) func fiftyEditsUnderALongOpenListReadOnlyItsFirstPage() async throws {
    let app = try MemoApp(count: 20, pageSize: 2)
    let (library, memos) = await app.open()
    memos.loop.invalidationClock = app.clock
    try await memos.show {
      app.takeRequests()
      for count in 1...50 {
        try memos.update(memos.id("20")) { $0.tag = "\(count)" }
        try await eventually { library.changes.isEmpty }
      }
      #expect(app.takeRequests().filter { $0.hasPrefix("GET") } == [pages[0]])
      app.wait(1)
      try await eventually { !memos.isStale && !memos.isLoading }
    }
    #expect(app.takeRequests() == [pages[0]] && memos.rows.map(\.value) == app.memos && app.memos.last?.tag == "50")
  }

  @Test @available(iOS 17, macOS 14, *) func aSendDuringTheFirstReadMakesTheListReadAgain() async throws {
    let (app, gate) = (try MemoApp(["a"]), Stubs.Gate())
    app.setNetwork { request, serve in request.method == "GET" ? serve().held(by: gate) : nil }
    let library = app.launch()
    let memos = library.memos()
    let screen = Task { await memos.run() }
    defer { screen.cancel() }
    try await eventually { app.stubs.requests.count == 1 }
    try await library.repository.send(.patch, "memos/1", json: ["text": "b"])
    gate.open()
    try await eventually { memos.texts == ["b"] }
  }

  @Test @available(iOS 17, macOS 14, *) func aReadThatIsContinuedMuchLaterReadsItsFirstPageAgain() async throws {
    let app = try MemoApp(count: 5, pageSize: 2)
    app.setNetwork { request, _ in request.query["page"] == nil ? nil : .error(.notConnectedToInternet) }
    let memos = await app.open().1
    app.setNetwork()
    app.server.update(id: 1, ["text": "edited"])
    app.wait(300)
    try await memos.show()
    #expect(memos.texts == ["edited", "2", "3", "4", "5"])
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func aDeleteBetweenTwoPagesHidesNoRecordInAListWithNoTotal(isOnDemand: Bool)
    async throws
  {
    let (app, isDeleted) = (try MemoApp(count: 6, pageSize: 2), Locked(false))
    let (library, isAsked) = (app.launch(), Locked(false))
    app.stubs.on(.get("/memos")).reply { [server = app.server] request in
      let page = request.query["page"].flatMap { Int($0) } ?? 1
      isAsked.withLock { $0 = $0 || page == 2 }
      if page == 2 { try await eventually { isDeleted.value } }
      return .data(JSON.list(Array(try server.records(as: JSON.self).dropFirst(page * 2 - 2).prefix(2))).data)
    }
    let memos = library.records(
      of: Memo.self, at: "memos", paging: .byNumber("page"), loading: isOnDemand ? .onDemand : .whole)
    let screen = Task {
      await memos.refresh()
      for _ in 0..<4 { await memos.loadMore() }
    }
    try await eventually { isAsked.value && memos.rows.count == 2 }
    try memos.delete(memos.id("1"))
    await library.flush()
    isDeleted.withLock { $0 = true }
    await screen.value
    #expect(memos.texts == app.texts && memos.isComplete)
  }

  // MARK: Lists that are cut in silence

  @Test(arguments: ["page", "offset", "skip"])
  @available(iOS 17, macOS 14, *) func aParameterThatGivesNewRecordsIsTheListsPagingFromThenOn(name: String)
    async throws
  {
    let app = try MemoApp(count: 12, pageSize: 100)
    app.cutList(at: 5, by: name)
    #expect(await app.open().1.texts == app.texts)
    app.takeRequests()
    #expect(await app.open().1.texts == app.texts)
    #expect(app.takeRequests().dropFirst().allSatisfy { $0.contains("?\(name)=") })
  }

  @Test(arguments: [("page", "1", 12), ("skip", "0", 12), ("page", "2", 5), ("offset", "1", 5)])
  @available(iOS 17, macOS 14, *) func aQueryThatNamesTheFirstPageIsReadToItsEnd(
    name: String, value: String, count: Int
  )
    async throws
  {
    let app = try MemoApp(count: 12, pageSize: 100)
    app.cutList(at: 5, by: name)
    #expect(await app.launch().readMemos([name: value]).rows.count == count)
  }

  @Test
  @available(iOS 17, macOS 14, *) func aListIsProbedOnceAMinuteWhileItsLengthIsRoundAndItHasNeverBeenLonger()
    async throws
  {
    let app = try MemoApp(count: 5, pageSize: 100)
    app.cutList(at: 100, by: nil)
    let memos = app.launch().memos()
    func isProbed(after seconds: Int) async -> Bool {
      app.wait(seconds)
      await memos.refresh()
      return app.takeRequests().count > 1
    }
    #expect(await [isProbed(after: 0), isProbed(after: 59), isProbed(after: 1)] == [true, false, true])
    app.server.insert(Memo(text: "6"))
    #expect(await !isProbed(after: 60))
    app.server.remove(id: 6)
    #expect(await !isProbed(after: 60))
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func aCreatedRecordThatNeverComesShowsThatTheListMayBeCut(wasDeleted: Bool)
    async throws
  {
    let app = try MemoApp(count: 3, pageSize: 100)
    app.cutList(at: 3, by: nil)
    let (library, memos) = await app.open()
    try memos.create(Memo(text: "4"))
    await library.flush()
    await memos.refresh()
    #expect(memos.rows.count == 4 && memos.error == nil)
    if wasDeleted { app.server.remove(id: 4) }
    app.wait(61)
    await memos.refresh()
    #expect(wasDeleted ? memos.error == nil : memos.error?.message.contains("cut") == true)
  }

  // MARK: One store

  @Test
  @available(iOS 17, macOS 14, *) func aReadThatBeganBeforeAWriteNeverReplacesItsResult() async throws {
    let (app, gate) = (try MemoApp(["a", "b"]), Stubs.Gate())
    let (library, memos) = await app.open()
    let isHeld = Locked(false)
    app.setNetwork { _, serve in
      let reply = serve()
      return isHeld.withLock { exchange(&$0, with: true) } ? reply : reply.held(by: gate)
    }
    let refresh = Task { await memos.refresh() }
    try await eventually { isHeld.value }
    try memos.rename("a", to: "A")
    try memos.delete(memos.id("b"))
    try memos.create(Memo(text: "c"))
    await library.flush()
    gate.open()
    await refresh.value
    #expect(memos.texts == ["A", "c"] && library.changes.isEmpty)
  }

  @Test(arguments: [
    ("update", false), ("update", true), ("create", false), ("create", true), ("delete", false), ("delete", true),
  ])
  @available(iOS 17, macOS 14, *) func aReplicaThatLagsUndoesNoWriteForAMinuteOrUntilItWasShown(
    write: String, isShown: Bool
  ) async throws {
    let app = try MemoApp(["a", "b"])
    let (library, memos) = await app.open()
    if write == "update" { try memos.rename("a", to: "A") }
    if write == "delete" { try memos.delete(memos.id("a")) }
    if write == "create" { try memos.create(Memo(text: "c")) }
    await library.flush()
    if isShown { await memos.refresh() }
    app.setNetwork { request, _ in
      request.url.path == "/memos" ? .quoted("[{'id': 1, 'text': 'a'}, {'id': 2, 'text': 'b'}]") : .status(404)
    }
    app.wait(59)
    await memos.refresh()
    #expect(memos.texts == (isShown ? ["a", "b"] : app.texts) && memos.isStale != isShown)
    #expect((app.stubs.requests.last?.header("Cache-Control") == "no-cache") != isShown)
    app.wait(1)
    await memos.refresh()
    #expect(memos.texts == ["a", "b"] && !memos.isStale)
  }

  @Test
  @available(iOS 17, macOS 14, *) func aRunningListThatLagsReadsAgain() async throws {
    let app = try MemoApp(["a"])
    let (library, memos) = await app.open()
    try memos.rename("a", to: "b")
    await library.flush()
    app.setNetwork { _, _ in .quoted("[{'id': 1, 'text': 'a'}]") }
    try await memos.show {
      #expect(memos.texts == ["b"] && memos.isStale && memos.error == nil)
      app.server.update(id: 1, ["tag": "new"])
      app.setNetwork()
      app.wait(10)
      try await eventually { memos.rows.first?.value.tag == "new" && !memos.isStale }
    }
  }

  @Test
  @available(iOS 17, macOS 14, *) func aCreateThatGetsAnOldRowsIDIsANewRowWithoutItsChanges() async throws {
    let app = try MemoApp(["old"])
    let (library, memos) = await app.open()
    let (old, new) = (try memos.id("old"), try memos.create(Memo(text: "new")))
    try memos.update(old) { $0.tag = "for the old one" }
    app.server.update(id: 1, ["text": "new"])
    app.answerNextWrite(with: .quoted("{'id': 1, 'text': 'new'}", status: 201))
    await app.settle(library)
    await memos.refresh()
    #expect(app.memos == [Memo(text: "new")] && memos.row(serverID: "1")?.id == new)
    #expect(memos.row(old)?.error?.reason == .notFound)
  }

  @Test
  @available(iOS 17, macOS 14, *) func aClockThatWasADayAheadHidesNoLaterEditAndHoldsNoChange() async throws {
    let app = try MemoApp(["a", "b"])
    let early = app.launch(ahead: 86_400)
    let list = await early.readMemos()
    try list.rename("a", to: "a2")
    await early.flush()
    try list.create(Memo(text: "c"))
    app.answerNextWrite(with: .lostReply)
    await early.flush()
    app.server.update(id: 1, ["text": "a"])
    app.server.update(id: 2, ["text": "theirs"])
    let library = app.launch()
    let memos = library.records(of: Memo.self, at: "memos", maxAge: .seconds(3600))
    #expect(memos.isStale)
    try memos.rename("b", to: "mine")
    await app.settle(library)
    #expect(
      app.texts == ["a", "theirs", "c"] && memos.texts == ["a", "mine", "c"] && memos.reasons == [nil, .conflict, nil])
  }

  // MARK: What stays on the disk

  @Test(arguments: [89, 91])
  @available(iOS 17, macOS 14, *) func aListThatIsNotOpenedFor90DaysGoesAndItsChangesStay(days: Int) async throws {
    let app = try MemoApp(["a", "b"])
    let first = await app.open().1
    try first.rename("b", to: "typed")
    app.server.update(id: 1, ["tag": "x"])
    app.wait(days * 86_400)
    _ = await app.launch().readMemos(["tag": "x"])
    let library = app.launch()
    #expect(library.memos().texts == (days < 90 ? ["a", "typed"] : ["typed"]))
    #expect(library.memos().isComplete == (days < 90) && library.memos(["tag": "x"]).texts == ["a"])
    await library.flush()
    #expect(app.texts == ["a", "typed"])
  }

  @Test
  @available(iOS 17, macOS 14, *) func aListThatIsOpenedOnlyOfflineStays() async throws {
    let app = try MemoApp(["a"])
    _ = await app.open()
    app.goOffline()
    for days in [60, 60, 100] {
      app.wait(days * 86_400)
      #expect(await app.open().1.texts == ["a"])
    }
  }

  @Test(arguments: [false, true])
  @available(iOS 17, macOS 14, *) func removingTheCacheRemovesTheServersRecordsAndKeepsTheChanges(isOpen: Bool)
    async throws
  {
    let app = try MemoApp(["from the server", "b"])
    app.setNetwork { $1().headers(["Cache-Control": "no-store"]) }
    var library: BreedLibrary? = await app.open().0
    try library?.memos().create(Memo(text: "typed"))
    #expect(try app.stores(Data("from the server".utf8)))
    weak let repository = library?.repository
    if !isOpen { library = nil }
    try await eventually { isOpen || repository == nil }
    _ = try await BreedCache(.directory(app.folder.url)).removeAll()
    let next = library ?? app.launch()
    try await eventually { next.memos().texts == ["typed"] }
    #expect(try !app.stores(Data("from the server".utf8)) && !next.memos().isComplete)
    await next.flush()
    #expect(await next.readMemos().texts == ["from the server", "b", "typed"])
  }

  @Test
  @available(iOS 17, macOS 14, *) func aWorldWithNoUserDataKeepsItsListsWithItsCacheAndRefusesChanges() async throws {
    let app = try MemoApp(["from the server"])
    func launch() -> BreedLibrary {
      let world = World(session: app.stubs.session, urls: .test, cache: .directory(app.folder.url))
      return BreedLibrary(BreedRepository(world: world, feed: .standard.scoped(to: "ada")))
    }
    let memos = await launch().readMemos()
    #expect(
      #expect(throws: BreedError.self) { try memos.create(Memo(text: "a")) }?.message.contains("userData") == true)
    #expect(launch().memos().texts == ["from the server"])
    _ = try await BreedCache(.directory(app.folder.url)).removeAll()
    try await eventually { memos.rows.isEmpty }
    #expect(try launch().memos().rows.isEmpty && !app.stores(Data("from the server".utf8)))
    await memos.refresh()
    #expect(memos.texts == ["from the server"] && launch().memos().texts == memos.texts)
  }

  // MARK: Redraws

  @Test(
    arguments: [
      ("same read", []), ("idle flush", []), ("new read", ["rows"]), ("no edit", []),
      ("edit", ["rows", "changes", "status"]),
      ("other list", ["changes", "status"]), ("other window", ["rows", "changes", "status"]),
      ("sent", ["rows", "changes", "status"]), ("refused", ["rows", "changes", "status"]),
    ] as [(String, Set<String>)])
  @available(iOS 17, macOS 14, *) func aViewIsRedrawnOnlyForWhatItReads(event: String, expected: Set<String>)
    async throws
  {
    let app = try MemoApp(["a"])
    let ((library, memos), redrawn) = (await app.open(), Locked<Set<String>>([]))
    if ["sent", "refused"].contains(event) { try memos.rename("a", to: "b") }
    let views: [String: () -> Void] = [
      "rows": { _ = memos.rows }, "changes": { _ = library.changes }, "status": { _ = library.status },
    ]
    for (name, body) in views { withObservationTracking(body) { redrawn.withLock { _ = $0.insert(name) } } }
    if event == "new read" { app.server.insert(Memo(text: "b")) }
    if event == "refused" { app.answerNextWrite(with: .status(422)) }
    switch event {
    case "same read", "new read": await memos.refresh()
    case "edit", "no edit": try memos.rename("a", to: event == "edit" ? "b" : "a")
    case "other list": try library.records(of: Memo.self, at: "others").create(Memo(text: "b"))
    case "other window": try app.launch().memos().rename("a", to: "b")
    default: await library.flush()
    }
    try await eventually { redrawn.value.isSuperset(of: expected) }
    #expect(redrawn.value == expected)
  }

  @Test
  @available(iOS 17, macOS 14, *) func aWriteMakesEachRunningListOfItsKindReadItsFirstPageOnce() async throws {
    let app = try MemoApp(count: 5, pageSize: 2)
    app.stubs.collection(at: "/others")
    let (library, memos) = await app.open()
    let (tagged, others) = (library.memos(["text": "1"]), library.records(of: Memo.self, at: "others"))
    try await others.show {
      try await tagged.show {
        app.takeRequests()
        try memos.rename("5", to: "five")
        try await eventually { library.changes.isEmpty && app.stubs.requests.last?.method == "GET" && !tagged.isStale }
      }
    }
    #expect(app.takeRequests() == ["PATCH /memos/5 {'text':'five'}", "GET /memos?text=1"] && memos.isStale)
  }

  @Test
  @available(iOS 17, macOS 14, *) func aChangeOnALaterPageIsShownOnceARunningListHasReadItsFirst() async throws {
    let app = try MemoApp(count: 5, pageSize: 2)
    let (library, memos) = await app.open()
    try memos.create(Memo(text: "6"))
    try memos.delete(memos.id("4"))
    await library.flush()
    for seconds in [0, 61, 300] {
      app.wait(seconds)
      try await memos.show()
      #expect(memos.texts == app.texts && memos.error == nil && !memos.isStale)
    }
  }

  @Test
  @available(iOS 17, macOS 14, *) func anotherDevicesDeleteBetweenTwoPagesWithNoTotalHidesNoRecord() async throws {
    let (app, texts) = (try MemoApp(), Locked(Array(1...7)))
    let deletes = Locked(false)
    app.setNetwork { request, _ in
      let skip = request.query["skip"].flatMap { Int($0) } ?? 0
      if skip > 0, deletes.withLock({ exchange(&$0, with: false) }) { texts.withLock { $0.removeAll { $0 == 2 } } }
      return .quoted(
        "[\(texts.value.dropFirst(skip).prefix(3).map { "{'id': \($0), 'text': '\($0)'}" }.joined(separator: ","))]")
    }
    let memos = app.launch().records(of: Memo.self, at: "memos", paging: .byOffset("skip"))
    await memos.refresh()
    deletes.withLock { $0 = true }
    await memos.refresh()
    #expect(memos.texts == ["1", "3", "4", "5", "6", "7"] && !memos.isStale)
  }

  @Test @available(iOS 17, macOS 14, *) func aListIsReadOnceMoreAfterASendThatMayArriveLate() async throws {
    let app = try MemoApp(["a"])
    let library = app.launch()
    let memos = library.records(of: Memo.self, at: "memos", maxAge: .seconds(3600))
    await memos.refresh()
    app.answerNextWrite(with: .error(.timedOut))
    await #expect(throws: BreedError.self) {
      try await library.repository.send(.post, "memos", json: Memo(text: "late"))
    }
    try await memos.show()
    app.server.insert(Memo(text: "late"))
    app.wait(60)
    try await memos.show()
    #expect(memos.texts == ["a", "late"])
    app.takeRequests()
    try await memos.show()
    #expect(app.takeRequests().isEmpty)
  }

  @Test @available(iOS 17, macOS 14, *) func aValueThatDoesNotDecodeHidesNoOtherFieldOfAReply() async throws {
    struct Post: Codable, Equatable { var text: String, likes: Int }
    let app = try MemoApp()
    app.server.insert(Post(text: "a", likes: 3))
    app.answerNextWrite(with: .quoted("{'id': 1, 'text': 'b', 'likes': null}"), hasEffect: true)
    let library = app.launch()
    let posts = library.records(of: Post.self, at: "memos")
    await posts.refresh()
    try posts.update(posts.rows.at(0).id) { $0.text = "b" }
    await library.flush()
    #expect(posts.rows.map(\.value) == [Post(text: "b", likes: 3)] && library.changes.isEmpty)
  }
}
