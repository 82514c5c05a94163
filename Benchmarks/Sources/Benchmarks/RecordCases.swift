import BreedFeatures
import BreedFixtures

/// What a screen does with records: it shows them, looks them up and changes them.
@MainActor struct RecordCases {
  let scratch: URL

  func measureFirstRows() async throws {
    for count in [2000, 10_000] {
      let app = RecordFixture(count: count, in: scratch)
      await app.launch().chores.refresh()
      let launch: Report.Case = { @Sendable @MainActor in
        try Cost.ofBlocking { try verify(app.launch().chores.rows.count == count, "every row is shown") }
      }
      let times = try await Report.interleave(rounds: 11, [Self.decoding(count), launch])
      Report.row("The first `rows` after a launch, \(count.formatted())", times[1], times[0], limit: 2)
    }
  }

  func measureFirstPage() async throws {
    let server = try LoopbackServer { request in
      Thread.sleep(forTimeInterval: 0.15)
      let page = request.target.split(separator: "=").last.flatMap { Int($0) } ?? 1
      request.reply(
        text: Chore.page(page * 50 - 49...page * 50, of: 5000, next: page < 100 ? "?page=\(page + 1)" : nil))
    }
    guard let url = URL(string: server.origin + "/chores") else { throw Failure("The server has no URL.") }
    let session = URLSession(configuration: .ephemeral)
    let firstRow: Report.Case = { @Sendable @MainActor in
      let (chores, start) = (try RecordFixture(server, in: scratch).launch().chores, Cost.now)
      let screen = Task { await chores.run() }
      while chores.rows.isEmpty { try await Task.sleep(for: .milliseconds(1)) }
      let cost = Cost.now - start
      screen.cancel()
      await screen.value
      try verify(chores.rows.count == 50, "the first page is shown")
      return cost
    }
    let times = try await Report.interleave(
      rounds: 5, [{ try await Cost.of { _ = try await session.data(from: url) } }, firstRow])
    Report.row("The first row of 100 pages, at 150 ms", times[1], times[0], limit: 1.5)
  }

  /// A first read stores every record, and a later one finds each unchanged.
  func measureRefresh() async throws {
    let stored = RecordFixture(count: 10_000, in: scratch).launch().chores
    let first: Report.Case = { @Sendable @MainActor in
      let chores = RecordFixture(count: 10_000, in: scratch).launch().chores
      return try await Cost.of {
        await chores.refresh()
        try verify(chores.rows.count == 10_000, "every row is shown")
      }
    }
    let again: Report.Case = { await Cost.of { await stored.refresh() } }
    let times = try await Report.interleave(rounds: 3, [Self.decoding(10_000), first, again])
    Report.row("The first read of 10,000 records", times[1], times[0])
    Report.row("A `refresh()` of 10,000 records that have not changed", times[2], times[0])
  }

  func measureUpdate() async throws {
    let (bare, library) = (
      try BareStore.queue(count: 100, in: scratch), RecordFixture(count: 10_000, in: scratch).launch()
    )
    await library.chores.refresh()
    let ids = library.chores.rows.map(\.id)
    func update(expecting lists: [BreedLibrary.Records<Chore>]) -> Report.Case {
      { @Sendable @MainActor [chores = library.chores] in
        // The models of a change are told again a moment later, which must not count towards the next case.
        await Task.yield()
        let (index, title) = (Int.random(in: ids.indices), UUID().uuidString)
        return try Cost.ofBlocking {
          try chores.update(ids[index]) { $0.title = title }
          try verify(chores.rows[index].value.title == title, "the edit is shown")
          try verify(lists.isEmpty || lists[(index + 1) % 50].row(ids[index])?.value.title == title, "its room has it")
        }
      }
    }
    let insert: Report.Case = { try Cost.ofBlocking { try bare.execute(BareStore.insert) } }
    var times = try await Report.interleave(rounds: 101, [insert, update(expecting: [])])
    Report.row("An `update` and then `rows`, among 10,000", times[1], times[0], limit: 2)

    let rooms = (0..<50).map { library.records(of: Chore.self, at: "chores", query: ["room_number": "\($0)"]) }
    for room in rooms { await room.refresh() }
    times = try await Report.interleave(rounds: 101, [insert, update(expecting: rooms)])
    Report.row("The same under 50 filtered lists", times[1], times[0])
  }

  /// The slowest of the edits that are made while one page of 10,000 records is being stored.
  func measureUpdateDuringPage() async throws {
    let library = RecordFixture(count: 10_000, in: scratch).launch()
    let (notes, isDone) = (library.records(of: Chore.self, at: "notes"), Locked(false))
    let id = try notes.create(Chore(title: "0"))
    Task {
      await library.chores.refresh()
      isDone.withLock { $0 = true }
    }
    var waits: [Double] = []
    while !isDone.value {
      waits.append(try Cost.ofBlocking { try notes.update(id) { $0.title = "\(waits.count + 1)" } }.wall)
      try await Task.sleep(for: .milliseconds(10))
    }
    try verify(library.chores.rows.count == 10_000 && waits.count > 5, "the edits overlap the read")
    Report.row(
      "The slowest `update` while 10,000 records are stored", waits.max() ?? 0, 1000.0 / 60, unit: "ms", limit: 1)
  }

  func measureCreate() async throws {
    let libraries = try [100, 9990].map { count in
      let library = RecordFixture(count: 0, in: scratch).launch()
      for number in 0..<count { try library.chores.create(Chore(title: "\(number)")) }
      return library
    }
    let cases = libraries.map { library -> Report.Case in
      { @Sendable @MainActor [chores = library.chores] in
        await Task.yield()
        var id = ""
        let cost = try Cost.ofBlocking { id = try chores.create(Chore(title: "Shy")) }
        try verify(chores.row(id) != nil, "the row is shown")
        try chores.delete(id)
        return cost
      }
    }
    let bare = try BareStore.queue(count: 100, in: scratch)
    let times = try await Report.interleave(
      rounds: 101, cases + [{ try Cost.ofBlocking { try bare.execute(BareStore.insert) } }])
    Report.row("`create` behind 100 unsent changes", times[0], times[2], limit: 2)
    Report.row("CPU of `create` behind 10,000 unsent changes", times[1].cpu, times[0].cpu, unit: "ms", limit: 1.5)
    let changes: Report.Case = { @Sendable @MainActor in
      let library = BreedLibrary(libraries[1].repository)
      return try Cost.ofBlocking { try verify(library.changes.count == 9990, "every change is listed") }
    }
    let listed = try await Report.interleave(rounds: 3, [Self.decoding(10_000), changes])
    Report.row("The first `library.changes`, 10,000", listed[1], listed[0])
  }

  func measureLookups() async throws {
    let app = RecordFixture(count: 10_000, in: scratch)
    let chores = app.launch().chores
    await chores.refresh()
    let rows = chores.rows
    let (picked, byID) = ((0..<1000).map { rows[$0 * 10] }, Dictionary(uniqueKeysWithValues: rows.map { ($0.id, $0) }))
    func finding(_ find: @escaping @MainActor (RecordRow<Chore>) -> RecordRow<Chore>?) -> Report.Case {
      { @Sendable @MainActor in
        try Cost.ofBlocking { try verify(picked.allSatisfy { find($0)?.id == $0.id }, "each is found") }
      }
    }
    let detail: Report.Case = { @Sendable @MainActor in
      try Cost.ofBlocking {
        try verify(app.launch().record(of: Chore.self, at: "chores/5000").row != nil, "it is shown")
      }
    }
    let times = try await Report.interleave(
      rounds: 21,
      [
        finding { byID[$0.id] }, finding { chores.row($0.id) },
        finding { chores.row(RecordReference($0.serverID ?? "")) },
        detail, Self.decoding(10_000),
      ])
    Report.row("1,000 calls of `row(_:)` among 10,000", times[1], times[0])
    Report.row("The same by references", times[2], times[0])
    Report.row("The first `row` of `library.record` after a launch, among 10,000", times[3], times[4])
  }

  /// One pass of `JSONDecoder` over that many records.
  private static func decoding(_ count: Int) -> Report.Case {
    let (json, decoder) = (Data("[\((1...count).map(Chore.json).joined(separator: ","))]".utf8), JSONDecoder())
    (decoder.keyDecodingStrategy, decoder.dateDecodingStrategy) = (.convertFromSnakeCase, .iso8601)
    return { try Cost.ofBlocking { try verify(decoder.decode([Chore].self, from: json).count == count, "all decode") } }
  }
}
