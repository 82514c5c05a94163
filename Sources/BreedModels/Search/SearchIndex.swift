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
    let traits: FoldedText
    let description: FoldedText

    func hasInAlternates(_ word: FoldedText) -> Bool { names.alternates.contains { $0.hasWord(startingWith: word) } }

    func hasInNames(_ word: FoldedText) -> Bool { names.name.hasWord(startingWith: word) || hasInAlternates(word) }
  }

  /// The words of a breed's names, letter by letter, as a typo is measured.
  private typealias Spellings = (own: [[Unicode.Scalar]], alternate: [[Unicode.Scalar]])

  /// One word of a query, and the flags that it names.
  private struct Term {
    let word: FoldedText
    let flags: [String]
  }

  private let breeds: [Breed]
  private let entries: [Entry]
  /// The keys that may be flags, and their words.
  private let keys: [(key: String, words: FoldedText)]
  private let spellings = Lazy<[Spellings]>()

  init(_ breeds: [Breed], names: NameIndex) {
    self.breeds = breeds
    entries = breeds.indices.map { position in
      var traits = FoldedText(breeds[position].temperament ?? "")
      traits.append(breeds[position].knownFor ?? "")
      traits.append(breeds[position].origin ?? "")
      return Entry(
        names: names.entries[position], traits: traits, description: FoldedText(breeds[position].description ?? ""))
    }
    var keys: Set<String> = []
    for details in breeds.lazy.map(\.details) {
      for (key, value) in details where value.truth == true { keys.insert(key) }
    }
    self.keys = keys.map { ($0, FoldedText($0.keyAsWords)) }
  }

  /// How well each breed matches, by position; nil where it does not.
  func ranks(for query: FoldedText) -> [Rank?] {
    let terms = query.words.map { word in
      Term(word: word, flags: keys.filter { $0.words.hasWord(startingWith: word) && isFlag($0.key) }.map(\.key))
    }
    guard !terms.isEmpty else { return entries.map { _ in nil } }
    let compact = query.compact
    var ranks = entries.indices.map { rank(at: $0, terms: terms, compact: compact) }
    // A typo is assumed only if no name fits as typed, and in half a word only if nothing at all fits.
    guard ranks.allSatisfy({ $0 ?? .typoInName > .alternateName }) else { return ranks }
    let isLastResort = ranks.allSatisfy { $0 == nil }
    let typed = terms.map { Array($0.word.text.unicodeScalars) }
    let spellings = spellings.value { entries.map { Self.spellings(of: $0.names) } }
    for position in entries.indices where ranks[position] == nil {
      func isForgiven(in words: [[Unicode.Scalar]]) -> Bool {
        typed.indices.contains { suspect in
          words.contains { Self.isTypo(typed[suspect], for: $0, isLastResort: isLastResort) }
            && terms.indices.allSatisfy { $0 == suspect || has(terms[$0], at: position) }
        }
      }
      if isForgiven(in: spellings[position].own) {
        ranks[position] = .typoInName
      } else if isForgiven(in: spellings[position].alternate) {
        ranks[position] = .typoInAlternateName
      }
    }
    return ranks
  }

  /// A 1 may as well be a low rating. So a key is a flag only if it is one of TheCatAPI's, if some breed has true or false
  /// under it, or if all have yes or no and some have no.
  private func isFlag(_ key: String) -> Bool {
    let values = breeds.compactMap { $0.details[key] }
    if Breed.Trait.flags.contains(where: { $0.rawValue.isSpelling(of: key) })
      || values.contains(where: { $0.flag != nil })
    {
      return true
    }
    guard !Breed.Trait.isRating(key) else { return false }
    return values.allSatisfy { $0.truth != nil } && values.contains { $0.truth == false }
  }

  private func hasInTraits(_ term: Term, at position: Int) -> Bool {
    entries[position].traits.hasWord(startingWith: term.word)
      || term.flags.contains { breeds[position].details[$0]?.truth == true }
  }

  private func has(_ term: Term, at position: Int) -> Bool {
    entries[position].hasInNames(term.word) || hasInTraits(term, at: position)
      || entries[position].description.hasWord(startingWith: term.word)
  }

  private func rank(at position: Int, terms: [Term], compact: FoldedText) -> Rank? {
    let entry = entries[position]
    let name = entry.names.compactName
    if name.hasPrefix(compact) { return name == compact ? .wholeName : .startOfName }
    guard terms.allSatisfy({ has($0, at: position) }) else { return nil }
    let words = terms.map(\.word)
    if words.allSatisfy(entry.names.name.hasWord) { return .name }
    if words.allSatisfy(entry.hasInNames) { return .alternateName }
    if words.contains(where: entry.names.name.hasWord) { return .partlyName }
    if words.contains(where: entry.hasInAlternates) { return .partlyAlternateName }
    return terms.allSatisfy { hasInTraits($0, at: position) } ? .traits : .description
  }

  private static func spellings(of names: NameIndex.Entry) -> Spellings {
    let letters: (FoldedText) -> [Unicode.Scalar] = { Array($0.text.unicodeScalars) }
    return ((names.name.words + [names.compactName]).map(letters), names.alternates.flatMap(\.words).map(letters))
  }

  private static func isTypo(_ typed: [Unicode.Scalar], for word: [Unicode.Scalar], isLastResort: Bool) -> Bool {
    typed.count >= (isLastResort ? 3 : 4)
      && Spelling.isOneEdit(from: typed, to: word, allowsStart: isLastResort && typed.count >= 4)
  }
}
