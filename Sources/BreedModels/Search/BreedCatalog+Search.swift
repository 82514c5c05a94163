import WebGroundwork

extension BreedCatalog {
  /// Returns the breeds in which every word of `text` starts some word, best first.
  ///
  /// Names, alternate names, known for, origin, temperament, description and the names of the flags that are true are
  /// searched, whatever their case and accents. So are text details that are no link or id, and those matches rank last.
  /// Matches in names rank first, and one typo in a name is tolerated. Blank text gives every breed, so one
  /// call can fill a list under a search field.
  /// - Parameters:
  ///   - text: What the person typed. No character has a special meaning.
  ///   - order: The order among equally good matches, and for blank text.
  public func search(_ text: String, order: Order = .name) -> [Breed] {
    positions(matching: text, order: order).map { breeds[$0] }
  }

  /// Builds the indexes that the first search and sort would build, so that this can be done off the main actor.
  package func prepare() {
    _ = (textIndex, column("life_span"), column("weight"))
  }

  func positions(matching text: String, order: Order) -> [Int] {
    guard !text.trimmed.isEmpty else { return positions(in: [order]) }
    let ranks = textIndex.ranks(for: FoldedText(text))
    return positions(in: [order]).compactMap { position in ranks[position].map { (position, $0) } }
      .sorted { $0.1 < $1.1 }.map(\.0)
  }

  private var textIndex: SearchIndex { searchIndex.value { SearchIndex(breeds, names: names) } }
}
