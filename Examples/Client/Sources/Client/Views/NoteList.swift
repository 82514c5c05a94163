// A whole screen of records, which the package's manual shows. The app does not use it.
#if canImport(SwiftUI)
  import BreedFeatures
  import SwiftUI

  nonisolated struct Note: Codable { var text: String }

  struct NoteList: View {
    @State private var library = BreedLibrary(
      BreedRepository(world: .live(), feed: .off, options: .init(baseURL: URL(string: "https://example.com/api/"))))
    @State private var draft = ""
    @State private var edited: BreedLibrary.Records<Note>.Row?
    @State private var failure: String?

    private var notes: BreedLibrary.Records<Note> { library.records(of: Note.self, at: "notes/") }

    var body: some View {
      List {
        HStack {
          TextField("Note", text: $draft)
          Button(edited == nil ? "Add" : "Save") { attempt(save) }
        }
        if let message = failure ?? notes.error?.message { Text(message) }
        ForEach(notes.rows) { row in
          HStack {
            Button(row.value.text) { (edited, draft) = (row, row.value.text) }
            if let error = row.error {
              Text(error.message)
              Button("Retry") { attempt { try notes.retry(row.id) } }
              Button("Discard") { attempt { try notes.discard(row.id) } }
            } else if row.isPending {
              Image(systemName: "clock")
            }
          }
          .swipeActions { Button("Delete", role: .destructive) { attempt { try notes.delete(row.id) } } }
        }
      }
      .buttonStyle(.borderless)
      .refreshable { await notes.refresh() }
      .task { await notes.run() }
    }

    private func save() throws {
      if let edited, notes.row(edited.id) != nil {
        try notes.update(edited, to: Note(text: draft))
      } else {
        try notes.create(Note(text: draft))
      }
      (edited, draft) = (nil, "")
    }

    private func attempt(_ change: () throws -> Void) {
      failure = nil
      do { try change() } catch { failure = error.localizedDescription }
    }
  }
#endif
