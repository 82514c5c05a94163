import WebGroundwork

extension BreedCatalog {
  /// A value that some breeds have, as a choice in a filter sheet.
  public struct Facet: Sendable, Hashable, Identifiable {
    /// The value, for display and for a condition.
    public let name: String
    /// How many breeds meet the condition for this value.
    public let count: Int

    /// The name.
    public var id: String { name }
  }

  /// The breeds' origins, by name, for ``Query/Condition/origin(_:)``. A breed with several counts under each.
  public var origins: [Facet] { facets(of: "origin") }

  /// The breeds' temperaments, in lowercase and by name, for ``Query/Condition/temperament(_:)``.
  public var temperaments: [Facet] {
    facets(of: "temperament").map { Facet(name: $0.name.lowercased(), count: $0.count) }
  }

  /// Values that differ only in case, accents or punctuation are one facet, in the spelling that comes first.
  func facets(of key: String) -> [Facet] {
    let column = column(key)
    var counts: [FoldedText: Int] = [:]
    for item in column.items.lazy.flatMap(Set.init) { counts[item, default: 0] += 1 }
    let names = Set(column.values.flatMap { $0?.description.listItems ?? [] }).sorted()
    let spellings = Dictionary(names.map { (FoldedText($0), $0) }) { first, _ in first }
    return spellings.filter { !$0.key.isEmpty }.sorted { $0.key < $1.key }.map {
      Facet(name: $1, count: counts[$0] ?? 0)
    }
  }
}
