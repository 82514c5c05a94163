import BreedFeatures
import Observation

nonisolated struct CatImage: Decodable, Identifiable, Equatable {
  let id: String
  let url: URL
}

/// One account's use of one feed in one world.
@Observable final class Session {
  let settings: AppSettings
  let library: BreedLibrary
  let reactions: Reactions?
  var origins: Set<String> = [] { didSet { applyFilter() } }
  var temperaments: Set<String> = [] { didSet { applyFilter() } }

  init(_ settings: AppSettings, _ configuration: Configuration) throws {
    var options = configuration.options
    // Looking up each row's link would use up the ten requests that TheCatAPI allows in a minute.
    options.photoLink = { breed in
      breed.details["reference_image_id"]?.text.flatMap { URL(string: "\(configuration.photoOrigin)/images/\($0).jpg") }
    }
    let (world, feed) = (configuration.world(for: settings), configuration.feed(for: settings))
    let library = BreedLibrary(BreedRepository(world: world, feed: feed, options: options))
    self.settings = settings
    self.library = library
    reactions =
      settings.usesBackend ? try Reactions(of: settings.account, in: library, folder: configuration.folder) : nil
  }

  /// For the root view's task.
  func run() async {
    async let _: Void? = reactions?.run()
    await library.run()
  }

  func gallery(of breed: Breed) -> BreedLibrary.Pages<CatImage>? {
    guard settings.usesBackend, let id = breed.sourceID else { return nil }
    let query = ["breed_ids": id, "limit": "10", "order": "ASC"]
    return library.pages(of: CatImage.self, at: "images/search", query: query, maxAge: .seconds(86_400))
  }

  /// A breed matches if it has any of the origins and all of the temperaments.
  private func applyFilter() {
    library.query.conditions = temperaments.map { .temperament($0) }
    if !origins.isEmpty { library.query.conditions.append(.anyOf(origins.map { .origin($0) })) }
  }
}
