import BreedFixtures

/// Sync, load and search, in process, with caches on disk and feeds served by a stubbed session.
struct SyncCases {
  private let feed: SyntheticFeed
  private let editions: [Data]

  private init(_ feed: SyntheticFeed) throws {
    self.feed = feed
    editions = try [feed.original, feed.edited].map { try Data(contentsOf: $0) }
  }

  /// Each list has a smaller feed and a larger one.
  static func measure(_ catFancy: [SyntheticFeed], _ theCatAPI: [SyntheticFeed]) async throws {
    let usual = try SyncCases(catFancy[0])
    try await usual.measure(as: CatFancyRecord.self)
    for feed in theCatAPI { try await SyncCases(feed).measure(as: TheCatAPIRecord.self) }
    let cases = [usual, try SyncCases(catFancy[1])]
    let times = try await Report.interleave(rounds: 7, cases.map { each in { try await each.firstSync().cost } })
    Report.row("First sync, ten times the breeds", times[1], times[0], target: 12)
  }

  /// The repository's later syncs get the original again, and then the two editions in turn.
  private func firstSync() async throws -> (repository: BreedRepository, folder: URL, cost: Cost) {
    let (stubs, folder) = (Stubs(), try feed.freshFolder("core"))
    stubs.on(.any).reply([0, 0, 1, 1, 0].map { .data(editions[$0]) })
    let repository = BreedRepository(world: .test(stubs: stubs, cache: .directory(folder)))
    return (repository, folder, try await sync(repository, expecting: .init(added: feed.count)))
  }

  @discardableResult
  private func sync(_ repository: BreedRepository, expecting changes: BreedCatalog.Changes) async throws -> Cost {
    try await Cost.of {
      try verify(try await repository.sync().catalog?.changes == changes, "a sync gives \(changes)")
    }
  }

  private func measure<Record: BareRecord>(as type: Record.Type) async throws {
    let (size, edit) = (feed.count, BreedCatalog.Changes(updated: feed.editedCount))
    let target: (Double) -> Double? = { size == 2000 ? $0 : nil }
    var (repository, folder, _) = try await firstSync()
    var bareFile = folder
    let times = try await Report.interleave(
      rounds: 21,
      [
        {
          bareFile = try feed.freshFolder("bare").appendingPathComponent("bare.sqlite")
          return try await Cost.of { try BareStore(bareFile).importFeed(editions[0], as: type) }
        },
        {
          let first = try await firstSync()
          (repository, folder) = (first.repository, first.folder)
          return first.cost
        },
        { try await sync(repository, expecting: .init()) },
        { try await sync(repository, expecting: edit) },
      ])
    let loads = try await Report.interleave(
      rounds: 41,
      [
        {
          try await Cost.of {
            try verify(try await BareStore.load(bareFile, as: type).count == size, "every row is read")
          }
        },
        {
          let world = World.test(stubs: Stubs(), cache: .directory(folder))
          return try await Cost.of {
            try verify(await BreedRepository(world: world).state().catalog?.breeds.count == size, "every breed is read")
          }
        },
      ])
    let database = try BareStore(folder.appendingPathComponent("breeds.sqlite"))
    let unchanged = try await database.countingWrites { try await sync(repository, expecting: .init()) }
    let changed = try await database.countingWrites { try await sync(repository, expecting: edit) }
    try verify(unchanged == 0 && changed == feed.editedCount, "only the breeds that changed are written")
    Report.row("First sync, \(feed.label)", times[1], times[0], target: target(feed.shape == .catFancy ? 1 : 1.2))
    Report.row("Same body again, \(feed.label)", times[2], times[1], target: target(0.12))
    Report.row("1% changed, \(feed.label)", times[3], times[1], target: target(0.35))
    Report.row("Open and load, \(feed.label)", loads[1], loads[0], target: target(1.2))
    if feed.shape == .catFancy, let catalog = await repository.state().catalog { try await measureSearch(in: catalog) }
  }

  /// A word of a description, and a mistyped name, which is the slowest kind of query.
  private func measureSearch(in catalog: BreedCatalog) async throws {
    let word = String(catalog.breeds[0].description?.split(separator: " ").first { $0.count > 5 } ?? "")
    let filter: (String) -> [Breed] = { text in
      catalog.breeds.filter { breed in
        ([breed.name, breed.knownFor, breed.origin, breed.temperament, breed.description] + breed.alternateNames)
          .contains { $0?.localizedStandardContains(text) == true }
      }
    }
    let times = try await Report.interleave(
      rounds: 5,
      [
        { try await Cost.of { try verify(!filter(word).isEmpty, "the filter finds the word") } },
        { try await Cost.of { try verify(!catalog.search(word).isEmpty, "search finds the word") } },
        { try await Cost.of { try verify(!catalog.search("bered 000011").isEmpty, "search forgives the typo") } },
      ])
    Report.row("Search, after the first", times[1], times[0], target: 0.1)
    Report.row("Search with a typo", times[2], times[0], target: 0.1)
  }
}
