#if canImport(SwiftUI)
  import BreedFeatures
  import SwiftUI

  struct FilterSheet: View {
    @Bindable var session: Session
    @Environment(\.dismiss) private var dismiss

    var body: some View {
      let catalog = session.library.state.catalog
      List {
        Button("Done") { dismiss() }
        Section("Origin") { toggles(for: catalog?.origins ?? [], chosen: $session.origins) }
        Section("Temperament") { toggles(for: catalog?.temperaments ?? [], chosen: $session.temperaments) }
      }
      // A sheet on macOS takes the size of its content, and a list has none.
      .frame(minWidth: 300, minHeight: 400)
    }

    private func toggles(for facets: [BreedCatalog.Facet], chosen: Binding<Set<String>>) -> some View {
      ForEach(facets) { facet in Toggle("\(facet.name) (\(facet.count))", isOn: chosen[contains: facet.name]) }
    }
  }

  extension Set {
    /// Lets a toggle bind to one member.
    fileprivate nonisolated subscript(contains member: Element) -> Bool {
      get { contains(member) }
      set { if newValue { insert(member) } else { remove(member) } }
    }
  }
#endif
