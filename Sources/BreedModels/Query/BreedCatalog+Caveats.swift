import WebGroundwork

extension BreedCatalog {
  /// Something that the answer to a query does not show, and without which it could mislead.
  package enum Caveat: Sendable, Hashable {
    /// These many breeds were left out only because the values of these keys are unknown or unreadable.
    case leftOut(count: Int, keys: [String], unreadableExample: String?)
    /// No breed has this value.
    case noSuchValue(key: String, value: String, nearest: [String])
    /// These many of the results come last, because the value of this key is unknown or unreadable.
    case unsorted(count: Int, key: String, unreadableExample: String?)
    /// These many breeds were left out although their ranges overlap what was asked for.
    case onlyOverlaps(count: Int)
    /// The key's values are in kilograms and in pounds, and were compared in kilograms.
    case convertedToKilograms(key: String)
    /// The dots in the key's numbers may be decimal points or separate thousands, and were read in one of those ways.
    case ambiguousDots(key: String, example: String, areThousands: Bool)
  }

  package func caveats(of query: Query) -> [Caveat] {
    guard !query.conditions.isEmpty || !query.orderKeys.isEmpty else { return [] }
    let candidates = positions(matchingTextOf: query)
    let results = candidates.filter(meetsAll(query.conditions))
    let rules = query.conditions.flatMap(\.rules)
    let overlaps = candidates.count(where: meetsAll(query.conditions, acceptsOverlap: true)) - results.count
    let columns = Set(rules.map(\.key) + query.orderKeys).sorted().map(column)
    return rules.compactMap(missingValue) + (overlaps > 0 ? [.onlyOverlaps(count: overlaps)] : [])
      + leftOut(of: candidates, by: query.conditions) + query.orderKeys.compactMap { unsorted(results, by: column($0)) }
      + columns.flatMap(readings)
  }

  private func readings(of column: Column) -> [Caveat] {
    let converted: [Caveat] = column.numbers.isConverted ? [.convertedToKilograms(key: column.name)] : []
    guard let dots = column.dots, !dots.isCertain, column.kind == .number else { return converted }
    return converted + [.ambiguousDots(key: column.name, example: dots.example, areThousands: dots.areThousands)]
  }

  private func unsorted(_ results: [Int], by column: Column) -> Caveat? {
    let ranges = column.numbers.ranges
    let unknown = results.filter { ranges[$0] == nil }
    let example = unknown.lazy.compactMap { column.values[$0]?.description }.first
    return unknown.isEmpty ? nil : .unsorted(count: unknown.count, key: column.name, unreadableExample: example)
  }

  private func leftOut(of candidates: [Int], by conditions: [Query.Condition]) -> [Caveat] {
    let tests = conditions.map { $0.test(in: self) }
    let undecided = candidates.filter { position in
      let results = tests.map { $0(position) }
      return results.contains(nil) && !results.contains(false)
    }
    guard !undecided.isEmpty else { return [] }
    var keys: [String] = []
    var example: String?
    for (key, rule) in conditions.flatMap(\.rules) {
      let test = column(key).test(rule)
      let unknown = undecided.filter { test($0) == nil }
      if !unknown.isEmpty, !keys.contains(key) { keys.append(key) }
      example = example ?? unknown.lazy.compactMap { column(key).values[$0]?.description }.first
    }
    return [.leftOut(count: undecided.count, keys: keys, unreadableExample: example)]
  }

  private func missingValue(key: String, rule: Query.Condition.Rule) -> Caveat? {
    guard case .equals(let value) = rule, !column(key).contains(value) else { return nil }
    guard column(key).kind != .number else { return .noSuchValue(key: key, value: value, nearest: []) }
    let typed = FoldedText(value)
    let letters = Array(typed.text.unicodeScalars.prefix(64))
    let limit = max(letters.count / 3, 1)
    let scored = facets(of: key).map { facet in
      let name = FoldedText(facet.name)
      let isPart = letters.count > 2 && name.hasWord(startingWith: typed)
      return (
        name: facet.name,
        distance: isPart ? 1 : Spelling.distance(letters, Array(name.text.unicodeScalars), limit: limit)
      )
    }
    let best = min(scored.map(\.distance).min() ?? limit, limit)
    return .noSuchValue(key: key, value: value, nearest: scored.filter { $0.distance == best }.prefix(3).map(\.name))
  }
}
