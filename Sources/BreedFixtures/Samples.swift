extension Breed {
  /// The 14 breeds of the bundled feed.
  public static let samples: [Breed] = {
    let feed = Data(embeddedFeeds["breeds.json", default: ""].utf8)
    return (try? FeedDecoder.decode(feed).breeds) ?? []
  }()

  /// The Abyssinian, from the bundled feed.
  public static var sample: Breed { samples[0] }
}

extension BreedCatalog {
  /// The bundled feed's catalogue, as synced on 1 January 2026.
  public static let sample: BreedCatalog = BreedCatalog(
    breeds: Breed.samples, source: URLSet.bundled.standard, syncedAt: .sample)
}

extension Date {
  static let sample: Date = Date(timeIntervalSince1970: 1_767_225_600)
}
