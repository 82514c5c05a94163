import BreedFeatures
import BreedFixtures

/// What the person has chosen on the settings screen.
nonisolated struct AppSettings: Codable {
  var account: String = "guest"
  var variant: String = BreedFeed.Variant.standard.rawValue
  var usesBundledWorld: Bool = false

  /// Galleries, hearts and votes exist only on the real backend.
  var usesBackend: Bool { !usesBundledWorld && variant == BreedFeed.Variant.standard.rawValue }
}

/// Where the app's data comes from and is kept. The app and its widget share one, and tests and previews make their own.
nonisolated struct Configuration {
  /// For the person's own data, so it must not be the caches folder.
  let folder: URL
  var world: World = .live()
  var backend: BreedFeed = .theCatAPI
  var photoOrigin: String = "https://cdn2.thecatapi.com"
  var options: BreedRepository.Options = BreedRepository.Options()

  var settingsFile: URL { folder.appendingPathComponent("settings.json") }

  func savedSettings() throws -> AppSettings {
    guard FileManager.default.fileExists(atPath: settingsFile.path) else { return AppSettings() }
    return try JSONDecoder().decode(AppSettings.self, from: Data(contentsOf: settingsFile))
  }

  func world(for settings: AppSettings) -> World { settings.usesBundledWorld ? .bundled() : world }

  func feed(for settings: AppSettings) -> BreedFeed {
    let feed = settings.usesBackend ? backend : BreedFeed.Variant(rawValue: settings.variant)?.feed ?? .standard
    return feed.scoped(to: settings.account)
  }
}
