import WebGroundwork

extension BreedCatalog {
  /// The outcome of looking up a name.
  public struct Lookup: Sendable, Equatable {
    /// The breed that the name identifies, if there is exactly one.
    public internal(set) var breed: Breed?
    /// If there is no such breed: every match of an ambiguous name, or else up to five similar names, best first.
    public internal(set) var suggestions: [Breed] = []
    /// Whether the name fits several breeds equally well.
    public internal(set) var isAmbiguous: Bool = false
  }

  /// Returns the breed with exactly this ``Breed/id``, as for a link or a stored selection.
  public func breed(id: Breed.ID) -> Breed? {
    idIndex.value { Self.positions(of: breeds.map(\.id)) }[id].map { breeds[$0] }
  }

  /// Returns the first breed with exactly this ``Breed/sourceID``, which stays the same when a breed is renamed.
  public func breed(sourceID: String) -> Breed? {
    breeds.first { $0.sourceID == sourceID }
  }

  /// Returns the breed that `name` identifies, by the rules of ``lookUp(_:)``.
  public func breed(named name: String) -> Breed? {
    let found = positions(named: name)
    return found.count == 1 ? breeds[found[0]] : nil
  }

  /// Finds a breed by name, whatever its case, accents, spacing and punctuation.
  ///
  /// The first of these that fits any breed decides: the exact name, the name loosely written, an alternate name, the
  /// start of a name, the start of an alternate name. Of two breeds with one name it finds the first, and the other by
  /// its ``Breed/id``.
  public func lookUp(_ name: String) -> Lookup {
    let found = positions(named: name).map { breeds[$0] }
    guard found.count != 1 else { return Lookup(breed: found[0]) }
    return Lookup(suggestions: found.isEmpty ? nearest(to: name) : found, isAmbiguous: !found.isEmpty)
  }

  /// Groups typed words into names, so that "ragdoll maine coon" gives two. It joins the longest run of words that stands
  /// for one breed, unless each of those words is a whole name by itself.
  package func groupedIntoNames(_ words: [String]) -> [String] {
    func isWholeName(_ word: String) -> Bool { names.entries.contains { $0.compactName == FoldedText(word).compact } }
    var groups: [String] = []
    var rest = words[...]
    while !rest.isEmpty {
      let runs = (1...min(rest.count, 8)).reversed().map { rest.prefix($0) }
      let run =
        runs.first { breed(named: $0.joined(separator: " ")) != nil && !$0.allSatisfy(isWholeName) } ?? rest.prefix(1)
      groups.append(run.joined(separator: " "))
      rest = rest.dropFirst(run.count)
    }
    return groups
  }

  private static func positions(of ids: [Breed.ID]) -> [Breed.ID: Int] {
    Dictionary(zip(ids, ids.indices)) { first, _ in first }
  }

  private func positions(named name: String) -> [Int] {
    let id = Breed.id(for: name)
    let key = FoldedText(name).compact
    let index = names
    let loose = index.positions { $0.compactName == key }
    if let exact = loose.first(where: { breeds[$0].id == id }) { return [exact] }
    if let namesake = breeds.firstIndex(where: { $0.isNamesake && FoldedText($0.id).compact == key }) {
      return [namesake]
    }
    guard !key.isEmpty else { return [] }
    let rules: [(NameIndex.Entry) -> Bool] = [
      { $0.alternates.contains { $0.compact == key } },
      { $0.compactName.hasPrefix(key) },
      { $0.alternates.contains { $0.compact.hasPrefix(key) } },
    ]
    let found = loose.isEmpty ? rules.lazy.map(index.positions).first { !$0.isEmpty } ?? [] : loose
    let ids = Set(found.map { breeds[$0].id })
    return found.filter { !breeds[$0].isNamesake || !ids.contains(breeds[$0].nameID) }
  }

  /// The breeds whose names are within an edit distance of about a third of the length. A primary name ranks before an
  /// alternate one.
  private func nearest(to name: String) -> [Breed] {
    let typed = Array(FoldedText(name).compact.text.unicodeScalars.prefix(64))
    let limit = (typed.count + 1) / 3
    func distance(to spellings: [FoldedText]) -> Int {
      let distances = spellings.map { spelling in
        let known = Array(spelling.text.unicodeScalars)
        let toStart = Spelling.distance(typed, Array(known.prefix(typed.count)), limit: limit)
        return min(Spelling.distance(typed, known, limit: limit), toStart + 1)
      }
      return distances.min() ?? limit + 1
    }
    guard !typed.isEmpty else { return [] }
    let index = names
    let scored = index.alphabetical.map { position in
      let entry = index.entries[position]
      let own = distance(to: [entry.compactName] + entry.name.words)
      return (position: position, distance: min(own, distance(to: entry.alternates.map(\.compact))), own: own)
    }
    let cutoff = min((scored.map(\.distance).min() ?? 0) + 1, limit)
    return scored.filter { $0.distance <= cutoff }.sorted { ($0.distance, $0.own) < ($1.distance, $1.own) }.prefix(5)
      .map { breeds[$0.position] }
  }
}
