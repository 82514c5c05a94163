#if canImport(SwiftUI)
  import BreedFeatures
  import BreedFixtures
  import SwiftUI

  struct BreedDetail: View {
    let session: Session
    let breed: Breed

    var body: some View {
      let gallery = session.gallery(of: breed)
      List {
        PhotoView(photo: session.library.photo(of: breed), decoder: largeImages)
        if let credit = breed.credit { Text("Photo: \(credit)") }
        if let description = breed.description { Text(description) }
        if let gallery, let reactions = session.reactions {
          if let failure = reactions.outbox.failed.last {
            Text("A change was not saved. \(failure.error.message)")
            Button("Discard") { try? reactions.outbox.discardFailed() }
          }
          ForEach(gallery.items) { image in
            PhotoView(photo: session.library.photo(at: image.url), decoder: largeImages)
            ReactionBar(reactions: reactions, imageID: image.id)
          }
          if let error = gallery.error { Text(error.message) }
          // The id asks for another page if this row is still on screen after one has come.
          if gallery.hasMore { ProgressView().task(id: gallery.items.count) { await gallery.loadMore() } }
        }
      }
      .task(id: gallery) { await gallery?.run() }
      .navigationTitle(breed.name)
    }
  }

  struct ReactionBar: View {
    let reactions: Reactions
    let imageID: String
    @State private var failure: String?

    var body: some View {
      HStack {
        button("Heart", symbol: "heart", .heart, 1)
        button("Vote Up", symbol: "hand.thumbsup", .vote, 1)
        button("Vote Down", symbol: "hand.thumbsdown", .vote, -1)
        if let failure { Text(failure) }
      }
      // Without a style, a tap on a list's row triggers all of its buttons.
      .buttonStyle(.borderless)
    }

    private func button(_ title: String, symbol: String, _ kind: Reactions.Kind, _ value: Int) -> some View {
      Button(title, systemImage: reactions.value(of: kind, for: imageID) == value ? "\(symbol).fill" : symbol) {
        do { try reactions.toggle(kind, value, for: imageID) } catch { failure = error.localizedDescription }
      }
    }
  }

  #Preview("Detail") { try? BreedDetail(session: AppModel.preview(.loaded).session, breed: .sample) }
#endif
