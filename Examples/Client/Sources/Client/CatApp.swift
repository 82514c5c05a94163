import BreedFeatures

/// Who is signed in. The token comes from the app's own login service.
protocol Account: Sendable {
  var name: String { get }
  func header(replacing rejected: String?) async throws -> String
}

/// One person's use of the app, in one language. The root view makes another when either changes.
@MainActor struct CatApp {
  let library: BreedLibrary

  init(world: World, key: String, account: some Account, language: String, folder: URL) throws {
    var options = BreedRepository.Options()
    options.authorization = { rejected in try await account.header(replacing: rejected) }
    options.language = language
    let feed = Self.feed(for: account.name, in: language).withAPIKey(key)
    let repository = BreedRepository(world: world, feed: feed, options: options)
    let file = folder.appendingPathComponent("\(account.name)-favorites.json")
    library = BreedLibrary(repository, favorites: try Favorites(file: file))
  }

  nonisolated static func feed(for name: String, in language: String) -> BreedFeed {
    .theCatAPI.scoped(to: "\(name)/\(language)")
  }

  var averageLifeSpanOfFavorites: Double? {
    let years = library.favoriteBreeds.compactMap(\.lifeSpanYears).map { ($0.lowerBound + $0.upperBound) / 2 }
    return years.isEmpty ? nil : years.reduce(0, +) / Double(years.count)
  }

  func search(_ text: String, forFamilies: Bool) {
    library.query = .init(text: text, in: .names, where: forFamilies ? [.rating(.childFriendly, in: 4...5)] : [])
  }

  func signOut() async throws {
    try await library.repository.cache.removeAll()
    try library.favorites.removeAll()
  }
}
