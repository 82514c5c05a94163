import BreedFeatures
import BreedFixtures
import Observation

nonisolated struct CatImage: Decodable, Identifiable, Equatable {
  let id: String
  let url: URL
}

/// One account's use of one feed in one world.
@Observable final class Session {
  let settings: AppSettings
  let library: BreedLibrary
  let hearts: Reactions
  let votes: Reactions
  var origins: Set<String> = [] { didSet { applyFilter() } }
  var temperaments: Set<String> = [] { didSet { applyFilter() } }

  init(_ settings: AppSettings, _ configuration: Configuration) throws {
    var options = configuration.options
    // TheCatAPI answers a missing or wrong key with 403, and a change must wait for the right one.
    options.conventions.forbiddenMeansSignIn = true
    // Looking up each row's link would use up the ten requests that TheCatAPI allows in a minute.
    options.photoLink = { breed in
      breed.details["reference_image_id"]?.text.flatMap { URL(string: "\(configuration.photoOrigin)/images/\($0).jpg") }
    }
    let world = settings.usesBundledWorld ? .bundled() : configuration.world
    let account = try configuration.account(for: settings)
    self.settings = settings
    library = BreedLibrary(BreedRepository(world: world, feed: try configuration.feed(for: settings), options: options))
    hearts = Reactions(at: "favourites", of: account, in: library)
    votes = Reactions(at: "votes", of: account, in: library)
  }

  /// The changes that wait for a retry or a discard. One that is withheld, since it was made with another API key, has no row.
  var failedChanges: [UnsentChange] { library.changes.filter { $0.error != nil } }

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
