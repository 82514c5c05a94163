import WebGroundwork

/// The folded text of a catalogue's breeds. A linear scan is fast enough, so there is no inverted index.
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
    case details
  }

  private struct Entry: Sendable {
    let names: NameIndex.Entry
    let traits: FoldedText
    let description: FoldedText
    let details: FoldedText

    func hasInAlternates(_ word: FoldedText) -> Bool { names.alternates.contains { $0.hasWord(startingWith: word) } }

    func hasInNames(_ word: FoldedText) -> Bool { names.name.hasWord(startingWith: word) || hasInAlternates(word) }
  }

  /// The words of a breed's names as Unicode scalars, for measuring edit distance.
  private typealias Spellings = (own: [[Unicode.Scalar]], alternate: [[Unicode.Scalar]])

  /// One word of a query, and the flags that it names.
  private struct Term {
    let word: FoldedText
    let flags: [String]
  }

  private let breeds: [Breed]
  private let entries: [Entry]
  /// The keys that are flags, and their words.
  private let flags: [(key: String, words: FoldedText)]
  private let spellings = Lazy<[Spellings]>()

  init(_ breeds: [Breed], names: NameIndex) {
    self.breeds = breeds
    var flagKeys: Set<String> = []
    var textKeys: Set<String> = []
    for details in breeds.lazy.map(\.details) {
      for (key, value) in details {
        if value.booleanValue == true { flagKeys.insert(key) } else if value.number == nil { textKeys.insert(key) }
      }
    }
    func kind(of key: String) -> BreedCatalog.Column.Kind {
      .init(of: breeds.compactMap { $0.details[key] }, under: key)
    }
    flags = flagKeys.filter { kind(of: $0) == .flag }.map { ($0, FoldedText($0.keyAsWords)) }
    let searchedKeys = textKeys.filter { !Self.namesLinkOrID($0) && kind(of: $0) == .text }
    entries = breeds.indices.map { position in
      let breed = breeds[position]
      var traits = FoldedText(breed.temperament ?? "")
      traits.append(breed.knownFor ?? "")
      traits.append(breed.origin ?? "")
      var details = FoldedText("")
      for text in searchedKeys.flatMap({ breed.details[$0].map(Self.texts) ?? [] }) { details.append(text) }
      return Entry(
        names: names.entries[position], traits: traits, description: FoldedText(breed.description ?? ""),
        details: details)
    }
  }

  /// How well each breed matches, by position; nil where it does not.
  func ranks(for query: FoldedText) -> [Rank?] {
    let terms = query.words.map { word in
      Term(word: word, flags: flags.filter { $0.words.hasWord(startingWith: word) }.map(\.key))
    }
    guard !terms.isEmpty else { return entries.map { _ in nil } }
    let compact = query.compact
    var ranks = entries.indices.map { rank(at: $0, terms: terms, compact: compact) }
    // A typo is assumed only if no name matches as typed. A typo in a word's prefix is assumed only if nothing matches
    // at all.
    guard ranks.allSatisfy({ $0 ?? .typoInName > .alternateName }) else { return ranks }
    let isLastResort = ranks.allSatisfy { $0 == nil }
    let typed = terms.map { Array($0.word.text.unicodeScalars) }
    let spellings = spellings.value { entries.map { Self.spellings(of: $0.names) } }
    for position in entries.indices where ranks[position] ?? .details == .details {
      func hasTypo(in words: [[Unicode.Scalar]]) -> Bool {
        typed.indices.contains { suspect in
          words.contains { Self.isTypo(typed[suspect], for: $0, isLastResort: isLastResort) }
            && terms.indices.allSatisfy { $0 == suspect || has(terms[$0], at: position) }
        }
      }
      if hasTypo(in: spellings[position].own) {
        ranks[position] = .typoInName
      } else if hasTypo(in: spellings[position].alternate) {
        ranks[position] = .typoInAlternateName
      }
    }
    return ranks
  }

  /// The texts in a detail, however deep, without links and ids.
  private static func texts(in detail: Breed.Detail) -> [String] {
    if let text = detail.text {
      let isLink = text.hasPrefix("/") || text.hasPrefix("www.") || text.utf8.firstRange(of: "://".utf8) != nil
      return isLink ? [] : [text]
    }
    let members = detail.list ?? detail.object?.filter { !namesLinkOrID($0.key) }.map(\.value) ?? []
    return members.flatMap(texts)
  }

  private static func namesLinkOrID(_ key: String) -> Bool {
    let lastWord = key.keyAsWords.split(separator: " ").last ?? ""
    return ["id", "ids", "uuid", "guid", "url", "urls", "uri", "link", "links", "href"].contains(lastWord)
  }

  private func hasInTraits(_ term: Term, at position: Int) -> Bool {
    entries[position].traits.hasWord(startingWith: term.word)
      || term.flags.contains { breeds[position].details[$0]?.booleanValue == true }
  }

  private func has(_ term: Term, at position: Int) -> Bool {
    entries[position].hasInNames(term.word) || hasInTraits(term, at: position)
      || entries[position].description.hasWord(startingWith: term.word)
  }

  private func rank(at position: Int, terms: [Term], compact: FoldedText) -> Rank? {
    let entry = entries[position]
    let name = entry.names.compactName
    if name.hasPrefix(compact) { return name == compact ? .wholeName : .startOfName }
    guard terms.allSatisfy({ has($0, at: position) }) else {
      return terms.allSatisfy { entry.details.hasWord(startingWith: $0.word) || has($0, at: position) } ? .details : nil
    }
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
