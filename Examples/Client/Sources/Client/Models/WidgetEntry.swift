import BreedFeatures

/// What the widget shows. It runs in a process of its own, and only reads the cache that the app has filled.
struct WidgetEntry {
  let name: String
  let photo: Data?

  init?(breedID: String, feed: BreedFeed, world: World) async throws {
    let (cache, source) = (BreedCache(world.cache), feed.source(in: world.urls))
    guard let breed = try await cache.breed(sourceID: breedID, from: source) else { return nil }
    name = breed.name
    photo = try await cache.photo(of: breed, from: source)
  }
}
