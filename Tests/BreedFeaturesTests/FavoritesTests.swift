import BreedFeatures
import TestSupport
import Testing

@MainActor @Suite struct FavoritesTests {
  let folder: Folder
  var file: URL { folder["mine/favorites.json"] }

  init() throws {
    folder = try Folder()
  }

  @Test(arguments: [
    ("", "damaged"), (#"{"version": 1, "breeds": [{"na"#, "cut off"),
    (#"{"version": 2, "items": []}"#, "format 2"),
    (#"{"version": 1, "breeds": [{"name": "A"}, {}]}"#, "breeds[1]"), ("[]", "wrong type"),
  ])
  @available(iOS 17, macOS 14, *)
  func aFileThatCannotBeReadIsAnErrorAndIsNeverOverwritten(text: String, cause: String) throws {
    let openedBefore = try Favorites(file: folder["f"])
    let file = try folder.write("f", text)
    #expect(#expect(throws: BreedError.self) { try Favorites(file: file) }?.message.contains(cause) == true)
    #expect(throws: BreedError.self) { try openedBefore.toggle(.sample) }
    #expect(!openedBefore.contains(.sample))
    #expect(try Data(contentsOf: file).text == text)
  }

  @Test @available(iOS 17, macOS 14, *) func twoScenesDoNotUndoEachOther() throws {
    let (one, other) = (try Favorites(file: file), try Favorites(file: file))
    try one.toggle(Breed(name: "Manx"))
    try other.toggle(Breed(name: "Van"))
    try one.toggle(Breed(name: "MANX"))
    #expect(try Favorites(file: file).breeds.map(\.name) == ["Van"])
    for favorites in [one, other] { try favorites.removeAll() }
    #expect(try Favorites(file: file).breeds == [])
  }

  @Test @available(iOS 17, macOS 14, *) func anotherSceneShowsEachBurstOfChanges() async throws {
    let (one, other) = (try Favorites(file: file), try Favorites(file: file))
    for burst in 1...2 {
      for number in 0..<5 { try one.toggle(Breed(name: "Cat \(burst)\(number)")) }
      try await eventually { other.breeds.count == burst * 5 }
    }
    #expect(other.breeds == one.breeds)
  }

  @Test @available(iOS 17, macOS 14, *) func aFavouriteFollowsARenameAndSurvivesClearingTheCache() async throws {
    let stubs = Stubs()
    stubs.on(.any).reply(
      .json(#"[{"id": "pixi", "name": "Pixie-bob"}]"#), .json(#"[{"id": "pixi", "name": "Pixie Bob"}]"#))
    let library = BreedLibrary(BreedRepository(world: .test(stubs: stubs)), favorites: try Favorites(file: file))
    await library.refresh()
    let breed = try #require(library.breeds.first)
    try library.favorites.toggle(breed)
    await library.refresh()
    #expect(library.favoriteBreeds.map(\.name) == ["Pixie Bob"])
    #expect(library.favorites.contains(breed))

    let restarted = BreedLibrary(BreedRepository(world: .preview(.failed)), favorites: try Favorites(file: file))
    #expect(restarted.favoriteBreeds.map(\.name) == ["Pixie Bob"])
    try restarted.favorites.toggle(breed)
    #expect(restarted.favoriteBreeds == [])
  }

  /// Each feed is `ID=NAME` pairs. The Manx of the first is the favourite.
  @Test(
    arguments: [
      (["1=Bengal 2=Manx", "1=Abyssinian 2=Bengal 3=Manx"], "Manx", true),
      (["1=Bengal 2=Manx", "1=Bengal 2=Rumpy"], "Rumpy", true),
      (["1=Bengal 2=Manx", "1=Bengal 2=Rumpy", "1=Bengal 2=Manx"], "Manx", true),
      (["1=Bengal 2=Manx", "1=Abyssinian 2=Bengal", "1=Abyssinian 2=Bengal 3=Van"], "Manx", false),
      (["1=Bengal 2=Manx", "", "2=Bengal"], "Manx", false),
      (["2=Manx", "2=Rumpy 2=Stumpy"], "Manx", false),
      (["1=Manx 1=Cymric"], "Manx", true),
    ], [false, true])
  @available(iOS 17, macOS 14, *)
  func aFavouriteKeepsItsIdentity(history: (feeds: [String], name: String, isListed: Bool), restarts: Bool) async throws
  {
    let stubs = Stubs()
    func launch() throws -> BreedLibrary {
      BreedLibrary(BreedRepository(world: .test(stubs: stubs)), favorites: try Favorites(file: file))
    }
    var library = try launch()
    for (index, pairs) in history.feeds.enumerated() {
      let records = pairs.split(separator: " ").map { String($0).keyAndValue }.map { ["id": $0, "name": $1] }
      stubs.on(.any).reply(.json(encoding: records))
      if restarts { library = try launch() }
      await library.refresh()
      if index == 0 { try library.favorites.toggle(try #require(library.state.catalog?.breed(id: "manx"))) }
    }
    #expect(library.breeds.filter(library.favorites.contains).map(\.name) == (history.isListed ? [history.name] : []))
    #expect(library.favoriteBreeds.map(\.name) == [history.name])
    #expect(try Favorites(file: file).breeds.map(\.name) == [history.name])
  }

  @Test @available(iOS 17, macOS 14, *) func aFavouriteFollowsAnIDOnlyInTheFeedInWhichItWasChosen() async throws {
    let stubs = Stubs()
    stubs.on(.path("/breeds.json")).reply(
      .json(#"[{"id": 1, "name": "Manx"}]"#), .json(#"[{"id": 1, "name": "Rumpy"}]"#))
    stubs.on(.path("/breeds_with_more.json")).reply(.json(#"[{"id": 1, "name": "Bengal"}]"#))
    func launch(_ feed: BreedFeed) async -> BreedLibrary {
      let library = BreedLibrary(BreedRepository(world: .test(stubs: stubs, cache: .directory(folder.url)), feed: feed))
      await library.refresh()
      return library
    }
    let first = await launch(.standard)
    try first.favorites.toggle(try first.breeds.at(0))
    #expect(await launch(.withMore).favoriteBreeds.map(\.name) == ["Manx"])
    #expect(await launch(.standard).favoriteBreeds.map(\.name) == ["Rumpy"])
    try await eventually { first.favorites.breeds.map(\.name) == ["Rumpy"] }
  }

  @Test(arguments: ["a", "b"], [["b", "a"], ["a"], ["b"]]) @available(iOS 17, macOS 14, *)
  func aFavouriteStaysTheNamesakeThatWasChosen(chosen: String, later: [String]) async throws {
    let stubs = Stubs()
    let feeds = [["a", "b"], later, later + ["c"], ["a", "b"]]
    stubs.on(.any).reply(feeds.map { .json(feed($0.map { #"{"id": "\#($0)", "name": "Chausie"}"# })) })
    let library = BreedLibrary(BreedRepository(world: .test(stubs: stubs)), favorites: try Favorites(file: file))
    await library.refresh()
    try library.favorites.toggle(try #require(library.breeds.first { $0.sourceID == chosen }))
    for ids in feeds.dropFirst() {
      await library.refresh()
      #expect(library.breeds.filter(library.favorites.contains).map(\.sourceID) == ids.filter { $0 == chosen })
      #expect(try Favorites(file: file).breeds.map(\.sourceID) == [chosen])
    }
  }
}
