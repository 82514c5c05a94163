/// The folded names of a catalogue's breeds, by position.
struct NameIndex: Sendable {
  struct Entry: Sendable {
    let name: FoldedText
    let compactName: String
    let alternates: FoldedText
    let compactAlternates: [String]
  }

  let entries: [Entry]
  /// Positions, in order of name.
  let alphabetical: [Int]

  init(_ breeds: [Breed]) {
    let entries = breeds.map { breed in
      let name = FoldedText(breed.name)
      return Entry(
        name: name, compactName: name.compact, alternates: FoldedText(breed.alternateNames.joined(separator: " ")),
        compactAlternates: breed.alternateNames.map { FoldedText($0).compact })
    }
    self.entries = entries
    let phrases = entries.map(\.name.phrase)
    alphabetical = breeds.indices.sorted { (phrases[$0], breeds[$0].name) < (phrases[$1], breeds[$1].name) }
  }

  /// The positions of the entries that pass `test`, in order of name.
  func positions(where test: (Entry) -> Bool) -> [Int] {
    alphabetical.filter { test(entries[$0]) }
  }
}
