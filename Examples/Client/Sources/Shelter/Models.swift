import BreedFeatures
import Observation

nonisolated struct Cat: Codable {
  var name = ""
  var isIndoor = true
  var photo: RecordFile?
}

nonisolated struct Note: Codable {
  var cat: RecordReference
  var text: String
}

extension BreedLibrary {
  static func shelter(in world: World, at backend: URL?) -> BreedLibrary {
    BreedLibrary(BreedRepository(world: world, feed: .off, options: .init(baseURL: backend)))
  }

  var cats: Records<Cat> { records(of: Cat.self, at: "cats/") }

  /// `id` is a row's id, or the server's id from a deep link.
  func cat(_ id: String) -> Record<Cat> { record(of: Cat.self, at: "cats/\(id)/") }

  func notes(about id: String) -> Records<Note> { records(of: Note.self, at: "notes/", query: ["cat": id]) }
}

/// The form for a new cat, or for one that exists.
@Observable final class CatEditor: Identifiable {
  var draft: Cat
  private let library: BreedLibrary
  /// The row as it was when the form opened, so that only what the person has changed is sent.
  private let opened: RecordRow<Cat>?

  init(_ row: RecordRow<Cat>? = nil, in library: BreedLibrary) {
    self.library = library
    opened = row
    draft = row?.value ?? Cat()
  }

  private var cat: BreedLibrary.Record<Cat>? { opened.map { library.cat($0.id) } }

  /// The server's cat, while another device's edit conflicts with the person's.
  var theirs: Cat? { cat?.row?.serverValue }

  func messages(for field: String) -> [String] { cat?.row?.error?.messages(for: field) ?? [] }

  func save() throws {
    if let opened { try cat?.update(opened, to: draft) } else { try library.cats.create(draft) }
  }

  func keepMine() throws {
    try save()
    try cat?.retry()
  }

  func useTheirs() throws { try cat?.discard() }
}
