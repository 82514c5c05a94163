import BreedFixtures

/// Sync, load and search, in process, with caches on disk and feeds served by a stubbed session.
struct SyncCases {
  private let feed: SyntheticFeed
  private let editions: [Data]

  static func measure(_ feeds: [SyntheticFeed]) async throws {
    let cases = try feeds.map {
      SyncCases(feed: $0, editions: try [$0.original, $0.edited].map { try Data(contentsOf: $0) })
    }
    for each in cases { try await each.measure() }
    let times = try await Report.interleave(
      rounds: 7, cases.suffix(2).map { each in { try await each.firstSync().time } })
    Report.row("First sync, against 2,000 breeds", feeds.last?.count, times[1], times[0], target: 12)
  }

  /// The repository's later syncs get the original again, and then the two editions in turn.
  private func firstSync() async throws -> (repository: BreedRepository, folder: URL, time: Duration) {
    let (stubs, folder) = (Stubs(), try feed.freshFolder("core"))
    stubs.on(.any).reply([0, 0, 1, 1, 0].map { .data(editions[$0]) })
    let repository = BreedRepository(world: .test(stubs: stubs, cache: .directory(folder)))
    return (repository, folder, try await sync(repository, expecting: .init(added: feed.count)))
  }

  @discardableResult
  private func sync(_ repository: BreedRepository, expecting changes: BreedCatalog.Changes) async throws -> Duration {
    try await Report.time {
      try verify(try await repository.sync().catalog?.changes == changes, "a sync gives \(changes)")
    }
  }

  private func measure() async throws {
    let (size, edit) = (feed.count, BreedCatalog.Changes(updated: feed.editedCount))
    let target: (Double) -> Double? = { size == 2000 ? $0 : nil }
    var (repository, folder, _) = try await firstSync()
    var bareFile = folder
    let times = try await Report.interleave(
      rounds: size > 2000 ? 7 : 21,
      [
        {
          bareFile = try feed.freshFolder("bare").appendingPathComponent("bare.sqlite")
          return try await Report.time { try BareStore(bareFile).importFeed(editions[0]) }
        },
        {
          let first = try await firstSync()
          (repository, folder) = (first.repository, first.folder)
          return first.time
        },
        { try await sync(repository, expecting: .init()) },
        { try await sync(repository, expecting: edit) },
      ])
    let loads = try await Report.interleave(
      rounds: size > 2000 ? 7 : 41,
      [
        { try await Report.time { try verify(try await BareStore.load(bareFile).count == size, "every row is read") } },
        {
          let world = World.test(stubs: Stubs(), cache: .directory(folder))
          return try await Report.time {
            try verify(await BreedRepository(world: world).state().catalog?.breeds.count == size, "every breed is read")
          }
        },
      ])
    let database = try BareStore(folder.appendingPathComponent("breeds.sqlite"))
    let unchanged = try await database.countingWrites { try await sync(repository, expecting: .init()) }
    let changed = try await database.countingWrites { try await sync(repository, expecting: edit) }
    Report.row("First sync", size, times[1], times[0], target: target(1.3))
    Report.row("Same body again (rows written: \(unchanged))", size, times[2], times[1], target: target(0.12))
    Report.row("1% changed (rows written: \(changed))", size, times[3], times[1], target: target(0.8))
    Report.row("Open and load", size, loads[1], loads[0], target: target(1.3))
    if let catalog = await repository.state().catalog { try await measureSearch(in: catalog, target: target(0.05)) }
  }

  /// A word of a description, and a mistyped name, which is the slowest kind of query.
  private func measureSearch(in catalog: BreedCatalog, target: Double?) async throws {
    let word = String(catalog.breeds[0].description?.split(separator: " ").first { $0.count > 5 } ?? "")
    let filter: (String) -> [Breed] = { text in
      catalog.breeds.filter { breed in
        ([breed.name, breed.knownFor, breed.origin, breed.temperament, breed.description] + breed.alternateNames)
          .contains { $0?.localizedStandardContains(text) == true }
      }
    }
    let times = try await Report.interleave(
      rounds: feed.count > 2000 ? 1 : 5,
      [
        { try await Report.time { try verify(!filter(word).isEmpty, "the filter finds the word") } },
        { try await Report.time { try verify(!catalog.search(word).isEmpty, "search finds the word") } },
        { try await Report.time { try verify(!catalog.search("bered 000011").isEmpty, "search forgives the typo") } },
      ])
    Report.row("Search, after the first", feed.count, times[1], times[0], target: target)
    Report.row("Search with a typo", feed.count, times[2], times[0], target: target)
  }
}
