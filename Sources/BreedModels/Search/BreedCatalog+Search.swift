import BreedSupport

extension BreedCatalog {
  /// Returns the breeds in which every word of `text` starts some word, best first.
  ///
  /// Names, alternate names, known for, origin, temperament, description and the names of the flags that are true are
  /// searched, whatever their case and accents.
  /// Matches in names rank first, and one typo in a name is forgiven. Blank text gives every breed, so one
  /// call can fill a list under a search field.
  /// - Parameters:
  ///   - text: What the person typed. No character has a special meaning.
  ///   - order: The order among equally good matches, and for blank text.
  public func search(_ text: String, order: Order = .name) -> [Breed] {
    guard !text.trimmed.isEmpty else { return sorted(by: order) }
    let ranks = searchIndex.value { SearchIndex(breeds, names: names) }.ranks(for: FoldedText(text))
    return positions(in: order).compactMap { position in ranks[position].map { (position, $0) } }
      .sorted { $0.1 < $1.1 }.map { breeds[$0.0] }
  }
}
