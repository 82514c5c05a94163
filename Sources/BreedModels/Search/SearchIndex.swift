import WebGroundwork

/// The folded text of a catalogue's breeds. Scanning it is quick enough that no word list is worth building.
struct SearchIndex: Sendable {
  enum Rank: Comparable {
    case wholeName
    case startOfName
    case name
    case alternateName
    case partlyName
    case partlyAlternateName
    case traits
    case description
    case typoInName
    case typoInAlternateName
  }

  private struct Entry: Sendable {
    let names: NameIndex.Entry
    let nameWords: [[Unicode.Scalar]]
    let alternateWords: [[Unicode.Scalar]]
    let traits: FoldedText
    let description: FoldedText

    func contains(_ needle: String) -> Bool {
      hasInNames(needle) || traits.hasWord(startingWith: needle) || description.hasWord(startingWith: needle)
    }

    func hasInNames(_ needle: String) -> Bool {
      names.name.hasWord(startingWith: needle) || names.alternates.hasWord(startingWith: needle)
    }
  }

  private let entries: [Entry]

  init(_ breeds: [Breed], names: NameIndex) {
    let flags = Self.flagWords(in: breeds)
    entries = zip(breeds, names.entries).map { breed, names in
      let trueFlags = breed.details.filter { $0.value.truth == true }.compactMap { flags[$0.key] }
      let traits = ([breed.knownFor, breed.origin, breed.temperament].compactMap { $0 } + trueFlags).joined(
        separator: " ")
      let words = Set(names.name.words + [names.compactName])
      return Entry(
        names: names, nameWords: words.map { Array($0.unicodeScalars) },
        alternateWords: Set(names.alternates.words).map { Array($0.unicodeScalars) }, traits: FoldedText(traits),
        description: FoldedText(breed.description ?? ""))
    }
  }

  /// The words of each key that is a flag. A 1 may as well be a low rating, so a key is a flag only if it is one of
  /// TheCatAPI's, or if no breed has anything but true, false, 1 or 0 under it and some breed has other than 1.
  private static func flagWords(in breeds: [Breed]) -> [String: String] {
    var values: [String: Set<Breed.Detail?>] = [:]
    for breed in breeds {
      for (key, value) in breed.details { values[key, default: []].insert(value.truth == nil ? nil : value) }
    }
    let known = Set(Breed.Trait.flags.map(\.rawValue.looseKey))
    let ratings = Set(Breed.Trait.ratings.map(\.rawValue.looseKey))
    let flags = values.filter { key, values in
      if known.contains(key.looseKey) || values.contains(where: { $0?.flag != nil }) { return true }
      return !ratings.contains(key.looseKey) && !values.contains(nil) && values.contains { $0?.truth == false }
    }
    return Dictionary(uniqueKeysWithValues: flags.keys.map { ($0, $0.keyAsWords) })
  }

  /// How well each breed matches, by position; nil where it does not.
  func ranks(for query: FoldedText) -> [Rank?] {
    let needles = query.words
    let compact = query.compact
    guard !needles.isEmpty else { return entries.map { _ in nil } }
    var ranks = entries.map { rank(of: $0, needles: needles, compact: compact) }
    // A typo is assumed only if no name fits as typed, and in half a word only if nothing at all fits.
    guard ranks.allSatisfy({ $0 ?? .typoInName > .alternateName }) else { return ranks }
    let isLastResort = ranks.allSatisfy { $0 == nil }
    let typed = query.words.map { Array($0.unicodeScalars) }
    for position in entries.indices where ranks[position] == nil {
      let entry = entries[position]
      func isForgiven(in words: [[Unicode.Scalar]]) -> Bool {
        typed.indices.contains { suspect in
          words.contains { Self.isTypo(typed[suspect], for: $0, isLastResort: isLastResort) }
            && needles.indices.allSatisfy { $0 == suspect || entry.contains(needles[$0]) }
        }
      }
      if isForgiven(in: entry.nameWords) {
        ranks[position] = .typoInName
      } else if isForgiven(in: entry.alternateWords) {
        ranks[position] = .typoInAlternateName
      }
    }
    return ranks
  }

  private func rank(of entry: Entry, needles: [String], compact: String) -> Rank? {
    let name = entry.names.compactName
    if name.utf8.starts(with: compact.utf8) { return name == compact ? .wholeName : .startOfName }
    guard needles.allSatisfy(entry.contains) else { return nil }
    if needles.allSatisfy(entry.names.name.hasWord) { return .name }
    if needles.allSatisfy(entry.hasInNames) { return .alternateName }
    if needles.contains(where: entry.names.name.hasWord) { return .partlyName }
    if needles.contains(where: entry.names.alternates.hasWord) { return .partlyAlternateName }
    return needles.allSatisfy(entry.traits.hasWord) ? .traits : .description
  }

  private static func isTypo(_ typed: [Unicode.Scalar], for word: [Unicode.Scalar], isLastResort: Bool) -> Bool {
    typed.count >= (isLastResort ? 3 : 4)
      && Spelling.isOneEdit(from: typed, to: word, allowsStart: isLastResort && typed.count >= 4)
  }
}
