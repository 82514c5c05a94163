import BreedFeatures
import TestSupport
import Testing

/// The samples of the README and docs/using-the-core.md that show `BreedFeatures`.
@MainActor @Suite(.timeLimit(.minutes(2))) struct FeatureSamples {
  @Test @available(iOS 17, macOS 14, *) func aSmallApp() async throws {
    let folder = try Folder()
    let (world, file) = (World.bundled(), folder["favorites.json"])
    let library = BreedLibrary(BreedRepository(world: world), favorites: try Favorites(file: file))
    let launch = Task { await library.run() }  // the cache at once, a sync if it is stale, then every change
    await library.refresh()  // pull to refresh; `library.state` is loaded, empty or failed

    library.query = .init(text: "blue", where: [.has(.hypoallergenic)])
    let breed = library.breeds[0]  // the list's rows
    let photo = library.photo(of: breed)
    await photo.load()  // `photo.data` comes from memory, the disk or the network
    try library.favorites.toggle(breed)
    launch.cancel()
    #expect(library.favoriteBreeds.map(\.name) == ["Russian Blue"])
    #expect(photo.data != nil)
  }
}
