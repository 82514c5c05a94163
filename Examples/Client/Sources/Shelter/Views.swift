#if os(iOS)
  import BreedFeatures
  import PhotosUI
  import SwiftUI

  struct CatList: View {
    @State private var library = BreedLibrary.shelter(in: .live(), at: URL(string: "https://example.com/api/"))
    @State private var editor: CatEditor?

    var body: some View {
      NavigationStack {
        List {
          if let error = library.cats.error { Text(error.message) }
          ForEach(library.cats.rows) { row in
            NavigationLink {
              CatDetail(library: library, id: row.id)
            } label: {
              Text(row.value.name)
              if row.isPending { Image(systemName: row.error == nil ? "clock" : "exclamationmark.triangle") }
            }
            .swipeActions { ChangeButton("Delete") { try library.cats.delete(row.id) } }
          }
          ForEach(library.changes.filter { $0.error != nil }) { change in
            Section("Not saved: \(change.path)") {
              Text(change.error?.message ?? "")
              ChangeButton("Retry") { try library.retry(change) }
              ChangeButton("Discard") { try library.discard(change) }
            }
          }
        }
        .toolbar { Button("Add") { editor = CatEditor(in: library) } }
        .refreshable { await library.cats.refresh() }
        .sheet(item: $editor) { CatForm(editor: $0) }
      }
      .task { await library.cats.run() }
    }
  }

  struct CatForm: View {
    @Bindable var editor: CatEditor
    @Environment(\.dismiss) private var dismiss

    var body: some View {
      Form {
        TextField("Name", text: $editor.draft.name)
        ForEach(editor.messages(for: "name"), id: \.self) { Text($0) }
        Toggle("Indoor", isOn: $editor.draft.isIndoor)
        if let theirs = editor.theirs {
          Text("Another device has saved the name \(theirs.name).")
          closingButton("Keep mine") { try editor.keepMine() }
          closingButton("Use theirs") { try editor.useTheirs() }
        } else {
          closingButton("Save") { try editor.save() }
        }
      }
    }

    private func closingButton(_ title: String, change: @escaping () throws -> Void) -> some View {
      ChangeButton(title) {
        try change()
        dismiss()
      }
    }
  }

  struct CatDetail: View {
    let library: BreedLibrary
    let id: String
    @State private var editor: CatEditor?
    @State private var picked: PhotosPickerItem?
    @State private var text = ""
    @State private var failure: String?

    private var cat: BreedLibrary.Record<Cat> { library.cat(id) }
    private var notes: BreedLibrary.Records<Note> { library.notes(about: id) }

    var body: some View {
      List {
        if let message = failure ?? (cat.row?.error ?? cat.error ?? notes.error)?.message { Text(message) }
        if let row = cat.row {
          if let file = row.value.photo { CatPhoto(photo: library.photo(of: file)) }
          PhotosPicker("Choose a photo", selection: $picked, matching: .images)
          Button("Edit") { editor = CatEditor(row, in: library) }
          Section("Notes") {
            ForEach(notes.rows) { Text($0.value.text) }
            TextField("Note", text: $text)
            ChangeButton("Add") {
              try notes.create(Note(cat: RecordReference(row.id), text: text))
              text = ""
            }
          }
        }
      }
      .navigationTitle(cat.row?.value.name ?? "")
      .sheet(item: $editor) { CatForm(editor: $0) }
      .task { await cat.run() }
      .task { await notes.run() }
      .task(id: picked) { await savePickedPhoto() }
    }

    private func savePickedPhoto() async {
      do {
        guard let data = try await picked?.loadTransferable(type: Data.self) else { return }
        picked = nil
        // The picker may give HEIC, which few servers take.
        guard let jpeg = UIImage(data: data)?.jpegData(compressionQuality: 0.8) else { return }
        try cat.update { $0.photo = RecordFile(jpeg, named: "\(UUID()).jpg") }
        failure = nil
      } catch {
        failure = error.localizedDescription
      }
    }
  }

  struct CatPhoto: View {
    private static let decoder = BreedPhoto.Decoder<UIImage> { UIImage(data: $0)?.preparingForDisplay() }
    let photo: BreedPhoto

    var body: some View {
      HStack {
        if let image = photo.image(by: Self.decoder) { Image(uiImage: image).resizable().scaledToFit() }
      }
      .task(id: photo) { await photo.run() }
    }
  }

  /// A button that says why its change could not be stored, as on a full disk.
  struct ChangeButton: View {
    private let title: String
    private let change: () throws -> Void
    @State private var failure: String?

    init(_ title: String, change: @escaping () throws -> Void) {
      self.title = title
      self.change = change
    }

    var body: some View {
      Button(failure ?? title) {
        failure = nil
        do { try change() } catch { failure = error.localizedDescription }
      }
    }
  }
#endif
