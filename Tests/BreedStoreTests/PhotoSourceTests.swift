import TestSupport
import Testing

@Suite(.timeLimit(.minutes(2))) struct PhotoSourceTests {
  let harness: Harness
  let api = BreedFeed.url(url("https://a.invalid/v1/breeds")).withAPIKey("k3y-1")
  let abyssinian = #"{"id": "abys", "name": "Abyssinian", "reference_image_id": "0X/y"}"#

  init() throws {
    harness = try Harness()
  }

  private func firstBreed(of repository: BreedRepository) async throws -> Breed {
    try #require(try await repository.sync().catalog?.breeds.first)
  }

  @Test func aReferenceIsLookedUpOnceAndAWidgetFindsItsPhoto() async throws {
    harness.serve(.breeds(abyssinian), .json(#"{"url": "https://cdn.invalid/a.png"}"#), .data(png(1)), .data(png(2)))
    let breed = try await firstBreed(of: harness.repository(api))
    #expect(try await harness.repository(api).prefetchPhotos(for: [breed]).total == 1)
    #expect(try await harness.repository(api).photo(for: breed) == png(1))
    harness.clock.advance(by: .seconds(86_400))
    #expect(try await harness.repository(api).photo(for: breed) == png(2))
    let requests = harness.stubs.requests.dropFirst()
    #expect(
      requests.map(\.url.absoluteString) == ["https://a.invalid/v1/images/0X%2Fy"]
        + Array(repeating: "https://cdn.invalid/a.png", count: 2))
    #expect(requests.map { $0.header("x-api-key") } == ["k3y-1", nil, nil])

    let (cache, source) = (BreedCache(.directory(harness.folder.url)), api.source(in: .test))
    #expect(try await cache.breed(sourceID: "abys", from: source) == breed)
    #expect(try await cache.breed(sourceID: "ABYS", from: source) == nil)
    #expect(try await cache.photo(of: breed, from: source) == png(2))
  }

  @Test func aLinkThatIsGoneIsLookedUpAgain() async throws {
    harness.serve(
      .breeds(abyssinian), .json(#"{"url": "/old"}"#), .status(404), .json(#"{"url": "/new"}"#), .data(png()))
    let repository = harness.repository(api)
    let breed = try await firstBreed(of: repository)
    #expect(await #expect(throws: BreedError.self) { try await repository.photo(for: breed) }?.reason == .notFound)
    #expect(try await repository.photo(for: breed) == png())
  }

  @Test(arguments: [("/v1/breeds", "{}", 2), ("/v1/breeds", #"{"url": "file:///a"}"#, 2), ("/breeds.json", "", 1)])
  func aFailedImageLookupGivesNoPhoto(path: String, lookup: String, requests: Int) async throws {
    harness.serve(.breeds(abyssinian), .json(lookup))
    let repository = harness.repository(.url(url("https://a.invalid" + path)))
    let breed = try await firstBreed(of: repository)
    #expect(await #expect(throws: BreedError.self) { try await repository.photo(for: breed) }?.code == .noPhoto)
    #expect(harness.stubs.requests.count == requests)
  }

  @Test func linksOfOneIdentityAreOnePhotoEvenToAWidget() async throws {
    @Sendable func withoutSignature(_ url: URL) -> URL { url.settingQuery("sig", to: "") }
    var options = BreedRepository.Options()
    options.photoIdentity = { url in withoutSignature(url) }
    harness.serve(.data(png()))
    let breeds = (1...3).map { Breed(name: "Manx", photoURL: url("https://p.invalid/a?sig=\($0)")) }
    let repository = harness.repository(options: options)
    _ = try await repository.photo(at: url("https://p.invalid/a?sig=0"))
    #expect(try await repository.photo(for: breeds[0]) == png())
    #expect(await repository.cachedPhoto(for: breeds[1]) == png())
    #expect(harness.stubs.requests.map(\.url.query) == ["sig=0"])
    #expect(
      try await BreedCache(.directory(harness.folder.url)).photo(of: breeds[2], from: URLSet.test.standard) == png())
  }

  @Test(.keepsNSCacheEntries) func aPhotoIsInMemoryFromItsLoadUntilARemoval() async throws {
    harness.serve(.data(png()))
    let (repository, breed) = (harness.repository(), Breed.sample)
    #expect(repository.photoInMemory(for: breed) == nil)
    _ = try await repository.photo(for: breed)
    #expect(repository.photoInMemory(for: breed) == png())
    try await BreedCache(.directory(harness.folder.url)).removePhotos()
    #expect(repository.photoInMemory(for: breed) == nil)
  }

  @Test(.keepsNSCacheEntries) func memoryIsBounded() async throws {
    harness.serve(.data(png(size: 12 << 20)))
    let repository = harness.repository(options: .init(photoCacheLimit: 0))
    let breeds = (1...4).map { Breed(name: "A", photoURL: url("https://p.invalid/\($0)")) }
    for breed in breeds { _ = try await repository.photo(for: breed) }
    #expect(breeds.compactMap(repository.photoInMemory).count == 2)
  }

  @Test(arguments: [
    (200, ["/guess.png"]), (404, ["/guess.png", "/v1/images/0X/y", "/real.png"]),
    (403, ["/guess.png", "/v1/images/0X/y", "/real.png"]),
  ])
  func theAppsLinkIsTriedBeforeTheLookup(status: Int, paths: [String]) async throws {
    harness.serve(.breeds(abyssinian), .data(png(), status: status), .json(#"{"url": "/real.png"}"#), .data(png()))
    var options = BreedRepository.Options()
    options.photoLink = { _ in url("https://cdn.invalid/guess.png") }
    let repository = harness.repository(api, options: options)
    let breed = try await firstBreed(of: repository)
    for _ in 0..<2 { #expect(try await repository.photo(for: breed) == png()) }
    #expect(harness.stubs.requests.dropFirst().compactMap { $0.url.path.removingPercentEncoding } == paths)
    #expect(try await repository.cache.photo(of: breed, from: api.source(in: .test)) == png())
  }

  @Test func theAppsLinkServesABreedWithNoReferenceAndNeverReplacesTheFeeds() async throws {
    harness.serve(.data(png(1)), .data(png(2)))
    var options = BreedRepository.Options()
    options.photoLink = { url("https://cdn.invalid/\($0.id).png") }
    let (repository, van) = (harness.repository(options: options), Breed(name: "Van"))
    try await repository.prefetchPhotos(
      for: [van, Breed(name: "Manx", photoURL: url("https://p.invalid/own.png"))], concurrency: 1)
    #expect(harness.stubs.requests.map(\.url.path) == ["/van.png", "/own.png"])
    #expect(try await repository.cache.photo(of: van, from: URLSet.test.standard) == png(1))
  }

  @Test func aLookupThatIsAnswered400MeansThatThePhotoIsGone() async throws {
    harness.serve(.breeds(abyssinian), .text("Couldn't find an image", status: 400))
    let repository = harness.repository(api)
    let breed = try await firstBreed(of: repository)
    #expect(await #expect(throws: BreedError.self) { try await repository.photo(for: breed) }?.reason == .notFound)
  }
}
