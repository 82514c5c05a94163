import BreedStore
import WebGroundwork

/// Suggests options of the `list` command for search words that name a trait, since a search cannot filter by a rating
/// and finds a flag only by its name. The hint asks for high or low values only if every word that qualifies the trait
/// is understood.
struct TraitHint {
  private enum Direction {
    case high, low, unknown
  }

  private static let lowWords: Set<String> = [
    "low", "lower", "lowest", "less", "least", "little", "few", "minimal", "no", "non", "not", "never", "without",
    "free",
  ]
  private static let highWords: Set<String> = ["high", "higher", "highest", "highly", "more", "most", "lots", "much"]
  private static let neutralWords: Set<String> = [
    "a", "and", "are", "breed", "breeds", "cat", "cats", "is", "level", "levels", "of", "that", "the", "very", "with",
  ]

  /// Each option, followed by its value.
  private(set) var options: [(flag: String, value: String)] = []

  init(for text: String, in catalog: BreedCatalog) {
    let words = text.keyAsWords.split { !$0.isLetter }.map(String.init)
    let traits = Self.traits(namedBy: words, in: catalog)
    let named = Set(traits.flatMap(\.positions))
    let qualifiers = words.indices.filter { !named.contains($0) && !Self.neutralWords.contains(words[$0]) }
    var unknown: [String] = []
    for (key, positions) in traits {
      let start = positions.min() ?? 0
      let previous = named.filter { $0 < start }.max() ?? -1
      // With several traits, a word after the last one may belong to any of them.
      let trailing = qualifiers.filter { $0 > named.max() ?? 0 }
      let own = qualifiers.filter { $0 > previous && $0 < start } + trailing
      // In "low shedding and grooming", the first word covers both.
      let mayInherit = own.isEmpty && qualifiers.contains { $0 < start } && !key.lowercased().hasSuffix("friendly")
      let isUnclear = mayInherit || (traits.count > 1 && !trailing.isEmpty)
      switch (isUnclear ? .unknown : Self.direction(of: own.map { words[$0] }), Breed.Trait.isRating(key)) {
      case (.high, let isRating): options.append(("--where", isRating ? key + ">=4" : key))
      case (.low, let isRating): options.append(("--where", isRating ? key + "<=2" : key + "=no"))
      case (.unknown, let isRating): if isRating { unknown.append(key) }
      }
    }
    if !unknown.isEmpty { options.append(("--sort", unknown.joined(separator: ","))) }
  }

  /// The ratings and flags whose names are among the words, with the positions of those words.
  private static func traits(namedBy words: [String], in catalog: BreedCatalog) -> [(key: String, positions: [Int])] {
    Set(catalog.breeds.lazy.flatMap(\.details.keys)).sorted().compactMap { key in
      let parts = key.keyAsWords.split(separator: " ").filter { $0 != "level" }
      let positions = parts.compactMap { part in words.firstIndex { $0.hasPrefix(part) } }
      guard !parts.isEmpty, positions.count == parts.count else { return nil }
      return Breed.Trait.isRating(key) || catalog.column(key).kind == .flag ? (key, positions) : nil
    }
  }

  private static func direction(of qualifiers: [String]) -> Direction {
    if qualifiers.allSatisfy(highWords.contains) { return .high }
    return qualifiers.count == 1 && lowWords.contains(qualifiers[0]) ? .low : .unknown
  }
}
