// The smallest useful screen, which the package's README shows. The app does not use it.
#if canImport(SwiftUI)
  import BreedFeatures
  import SwiftUI

  struct SmallList: View {
    @State private var library = BreedLibrary(BreedRepository(world: .live()))

    var body: some View {
      NavigationStack {
        List(library.breeds) { breed in Text(breed.name) }
          .overlay { if library.breeds.isEmpty { Text(library.state.error?.message ?? "No breeds") } }
          .searchable(text: $library.query.text)
          .refreshable { await library.refresh() }
      }
      .task { await library.run() }
    }
  }
#endif
