import BreedFixtures
import TestSupport
import Testing

/// The samples of docs/models.md, docs/feeds.md, docs/requests.md and docs/using-the-core.md that show details, formats, seeds and settings.
@Suite(.timeLimit(.minutes(2))) struct AppSamples {
  @Test func computingWithABreed() throws {
    var breed = Breed.sample
    breed.details["history"] = Breed.Detail("Old.")
    let (catalog, id) = (BreedCatalog.sample, "abyssinian")
    #expect(breed.sourceID == "abys")
    let history = breed.details["history"]?.text  // String?
    let withDogs = breed.rating(.dogFriendly)  // Int?
    let isForAllergics = breed.has(.hypoallergenic)  // Bool?, from 0 and 1 or true and false
    #expect(history == "Old.")
    #expect(withDogs == 4)
    #expect(isForAllergics == false)
    #expect(breed.lifeSpanYears == 14...15)
    #expect(breed.weight?.kilograms == 3...5)
    #expect(breed.temperaments.prefix(2) == ["active", "energetic"])
    #expect(catalog.breed(id: id) == .sample)
    #expect(catalog.breed(sourceID: "abys") == .sample)
    #expect(try JSONDecoder().decode(Breed.self, from: try JSONEncoder().encode(breed)) == breed)
  }

  @Test func mappingAShape() async throws {
    let (stubs, url) = (Stubs(), url("https://a.invalid/"))
    stubs.on(.any).reply(.json(#"{"payload": {"felines": [{"title": "Manx", "media": {"large": "\#(url)"}}]}}"#))
    let feed = BreedFeed.url(url).reading(
      .init(records: "payload.felines", fields: [.name: "title", .photoURL: "media.large"]))
    let state = try await BreedRepository(world: .test(stubs: stubs), feed: feed).sync()
    #expect(state.catalog?.breeds == [Breed(name: "Manx", photoURL: url)])
  }

  @Test func aFirstLaunch() async throws {
    let folder = try Folder()
    let bundledFile = try folder.write("seed.json", feed("Manx"))
    let repository = BreedRepository(world: .preview(.failed))
    try await repository.seed(from: bundledFile)
    let state = try await repository.sync(ifOlderThan: .seconds(3600))
    let isOffline = state.error?.reason == .offline
    let isSeed = state.catalog?.isSeed == true
    #expect(isOffline)
    #expect(isSeed)
  }

  @Test func photosEventsAndSettings() async throws {
    let (stubs, folder, lines) = (Stubs.bundled(), try Folder(), Locked<[String]>([]))
    let log: @Sendable (String) -> Void = { line in lines.withLock { $0.append(line) } }
    stubs.on(.fileExtension("jpg")).reply(.data(png()))
    let (world, breed) = (World.test(stubs: stubs, cache: .directory(folder.url)), Breed.sample)
    var options = BreedRepository.Options()
    options.userAgent = "Whiskers/2.0 (help@whiskers.example)"
    options.onEvent = { event in log("\(event)") }
    let repository = BreedRepository(world: world, options: options)
    try await repository.sync()
    #expect(try await repository.photo(at: try #require(breed.photoURL)) == png())
    #expect(await repository.cachedPhoto(for: breed) == png())
    #expect(lines.value.map { $0.prefix(4) } == ["GET ", "HTTP", "GET ", "HTTP"])
    #expect(stubs.requests.last?.header("User-Agent") == options.userAgent)

    let cache = BreedCache(world.cache)
    let usage = try await cache.usage()  // bytesOnDisk, photoBytes, photoCount, feeds
    try await cache.removePhotos()  // gives the space back to the disk
    try await cache.removeAll()  // open streams in this process go idle
    #expect(usage.photoBytes == 100)
    #expect(await repository.state() == .idle)
  }

  @Test func choosingAPaging() async throws {
    var format = BreedFeed.Format()
    format.paging = .byNumber("page")
    format.paging = .byOffset("offset")
    format.paging = .byCursor("after", from: "offset")
    let stubs = Stubs()
    stubs.on(.any).reply(.json(#"{"records": [{"fields": {"name": "Manx"}}], "offset": "rec1"}"#))
    stubs.on(.query(["after": "rec1"])).reply(.json(#"{"records": [{"fields": {"name": "Van"}}]}"#))
    let repository = BreedRepository(world: .test(stubs: stubs), feed: .standard.reading(format))
    #expect(try await repository.sync().names == ["Manx", "Van"])
  }
}
