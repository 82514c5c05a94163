import BreedFeatures
import BreedFixtures
import Testing

@testable import Client

private actor Ada: Account {
  let name = "ada"
  private(set) var renewals = 0

  func header(replacing rejected: String?) -> String {
    if rejected != nil { renewals += 1 }
    return "Bearer t0ken-\(renewals)"
  }
}

@MainActor @Suite(.timeLimit(.minutes(1))) final class AppTests {
  private let stubs = Stubs()
  private let clock = ManualClock()
  private let ada = Ada()
  private let folder = FileManager.default.temporaryDirectory.appendingPathComponent("client-\(UUID())")
  private let image = Data("GIF89a;".utf8)
  private var world: World { .test(stubs: stubs, clock: clock, cache: .directory(folder)) }

  init() {
    stubs.on(.get("/v1/breeds")).reply { request in
      let name = request.header("Accept-Language") == "fr" ? "Abyssin" : "Abyssinian"
      return .json(
        """
        [{"id": "abys", "name": "\(name)", "life_span": "14 - 15", "child_friendly": 3, "reference_image_id": "0XY"},
         {"id": "bsho", "name": "British Shorthair", "life_span": "12 - 17", "child_friendly": 4},
         {"id": "ycho", "name": "York Longhair", "life_span": "13 - 14", "child_friendly": 2}]
        """)
    }
    stubs.on(.get("/v1/images/0XY")).reply(.json(#"{"url": "https://cdn.invalid/0XY.gif"}"#))
    stubs.on(.get("/v1/images/search")).reply { request in
      let page = request.query["page"] ?? ""
      return .json(page == "2" ? "[]" : #"[{"id": "p\#(page)", "url": "https://cdn.invalid/\#(page).gif"}]"#)
    }
    stubs.on(.post("/v1/votes")).reply(.status(201))
    stubs.on(.fileExtension("gif")).reply(.data(image))
  }

  deinit {
    try? FileManager.default.removeItem(at: folder)
  }

  /// Starts the app on the one folder, and waits for its first sync.
  private func launch(language: String = "en") async throws -> CatApp {
    let app = try CatApp(world: world, key: "k3y-1", account: ada, language: language, folder: folder)
    await app.library.refreshIfStale()
    return app
  }

  @Test func theListIsSearchedAndFiltered() async throws {
    let app = try await launch()
    app.search("hair", forFamilies: false)
    #expect(app.library.breeds.map(\.sourceID) == ["bsho", "ycho"])
    app.search("hair", forFamilies: true)
    #expect(app.library.breeds.map(\.sourceID) == ["bsho"])
  }

  @Test func aGalleryIsPagedToItsEndAndTakesAVote() async throws {
    let library = try await launch().library
    let gallery = Gallery(of: library.breeds[0], in: library)
    for _ in 0..<5 { try await gallery.loadMore() }
    #expect(gallery.pages.joined().map(\.id) == ["p0", "p1"])
    try await gallery.vote(for: gallery.pages[1][0])
    #expect(stubs.requests.count == 5)
    #expect(String(decoding: stubs.requests[4].body, as: UTF8.self).contains(#""image_id":"p1""#))
    let photo = library.photo(at: gallery.pages[0][0].url)
    await photo.load()
    #expect(photo.data == image)
    #expect(stubs.requests.map { $0.header("Authorization") != nil } == [true, true, true, true, true, false])
  }

  @Test func allThatWasSeenIsThereAfterARestartWithNoNetwork() async throws {
    func use(_ library: BreedLibrary) async throws {
      let (photo, gallery) = (library.photo(of: library.breeds[0]), Gallery(of: library.breeds[0], in: library))
      await photo.load()
      try await gallery.loadMore()
      #expect(photo.data == image)
      #expect(gallery.pages.count == 1)
    }
    let first = try await launch().library
    try await use(first)
    for breed in [first.breeds[0], first.breeds[2]] { try first.favorites.toggle(breed) }

    clock.advance(by: .seconds(3 * 86_400))
    stubs.on(.any).reply(.error(.notConnectedToInternet))
    let app = try await launch()
    try await use(app.library)
    #expect(app.library.state.error?.reason == .offline)
    #expect(app.averageLifeSpanOfFavorites == 14)
    let entry = try await WidgetEntry(breedID: "abys", feed: CatApp.feed(for: "ada", in: "en"), world: world)
    #expect(entry?.name == "Abyssinian")
    #expect(entry?.photo == image)
  }

  @Test func aRateLimitIsHeededByEveryScreen() async throws {
    let library = try await launch().library
    stubs.on(.get("/v1/breeds")).reply(.status(429, headers: ["Retry-After": "60"]))
    await library.refresh()
    let (photo, gallery) = (library.photo(of: library.breeds[0]), Gallery(of: library.breeds[0], in: library))
    await photo.load()
    #expect(await #expect(throws: BreedError.self) { try await gallery.loadMore() }?.reason == .rateLimited)
    #expect(stubs.requests.count == 2)
    clock.advance(by: .seconds(60))
    await photo.load()
    #expect(photo.data == image)
  }

  @Test func aTokenThatExpiresIsRenewed() async throws {
    stubs.on(.header("Authorization", "Bearer t0ken-0")).reply(.status(401))
    #expect(try await launch().library.breeds.count == 3)
    #expect(await ada.renewals == 1)
  }

  @Test func eachLanguageHasItsOwnBreedsAndTheFavouritesFollow() async throws {
    let english = try await launch().library
    try english.favorites.toggle(english.breeds[0])
    #expect(try await launch(language: "fr").library.favoriteBreeds.map(\.name) == ["Abyssin"])
    #expect(try await launch().library.favoriteBreeds.map(\.name) == ["Abyssinian"])
    #expect(stubs.requests.count == 2)
  }

  @Test func signingOutLeavesNothingBehind() async throws {
    let app = try await launch()
    let breed = app.library.breeds[0]
    try app.library.favorites.toggle(breed)
    await app.library.photo(of: breed).load()
    try await app.signOut()
    #expect(try FileManager.default.contentsOfDirectory(atPath: folder.path) == [])
    #expect(app.library.photo(of: breed).data == nil)
    #expect(app.library.favoriteBreeds == [])
    #expect(await app.library.repository.state() == .idle)
  }
}
