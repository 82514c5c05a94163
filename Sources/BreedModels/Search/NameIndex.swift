/// The folded names of a catalogue's breeds, by position.
struct NameIndex: Sendable {
  struct Entry: Sendable {
    let name: FoldedText
    let compactName: FoldedText
    let alternates: [FoldedText]
  }

  let entries: [Entry]
  /// Positions, in order of name.
  let alphabetical: [Int]

  init(_ breeds: [Breed]) {
    let entries = breeds.map { breed in
      let name = FoldedText(breed.name)
      return Entry(name: name, compactName: name.compact, alternates: breed.alternateNames.map(FoldedText.init))
    }
    self.entries = entries
    alphabetical = breeds.indices.sorted {
      entries[$0].name == entries[$1].name ? breeds[$0].name < breeds[$1].name : entries[$0].name < entries[$1].name
    }
  }

  /// The positions of the entries that pass `test`, in order of name.
  func positions(where test: (Entry) -> Bool) -> [Int] {
    alphabetical.filter { test(entries[$0]) }
  }
}
