/// Measures how far a typed word is from a known one.
package enum Spelling {
  /// The candidate that was most likely meant: one that starts with the word, or is at most `limit` edits away.
  package static func nearest(to typed: String, among candidates: [String], limit: Int) -> String? {
    let letters: (String) -> [Unicode.Scalar] = { Array($0.lowercased().unicodeScalars.drop { $0 == "-" }) }
    let word = letters(typed)
    let scored = candidates.map { candidate in
      let isStart = word.count > 1 && letters(candidate).starts(with: word)
      return (name: candidate, distance: isStart ? 1 : distance(word, letters(candidate), limit: limit))
    }
    return scored.filter { $0.distance <= limit }.min { $0.distance < $1.distance }?.name
  }

  /// The number of insertions, deletions, replacements and swaps of neighbours, or `limit + 1` if it is more.
  package static func distance(_ lhs: [Unicode.Scalar], _ rhs: [Unicode.Scalar], limit: Int) -> Int {
    guard abs(lhs.count - rhs.count) <= limit else { return limit + 1 }
    var previous = Array(0...rhs.count)
    var current = previous
    var beforePrevious = previous
    for row in lhs.indices {
      current[0] = row + 1
      var best = current[0]
      for column in rhs.indices {
        var cost = min(
          previous[column + 1] + 1, current[column] + 1, previous[column] + (lhs[row] == rhs[column] ? 0 : 1))
        if row > 0, column > 0, lhs[row] == rhs[column - 1], lhs[row - 1] == rhs[column] {
          cost = min(cost, beforePrevious[column - 1] + 1)
        }
        current[column + 1] = cost
        best = min(best, cost)
      }
      guard best <= limit else { return limit + 1 }
      swap(&beforePrevious, &previous)
      swap(&previous, &current)
    }
    return min(previous[rhs.count], limit + 1)
  }

  /// Whether one edit turns `typed` into `word`, or into the start of it if `allowsStart`.
  package static func isOneEdit(from typed: [Unicode.Scalar], to word: [Unicode.Scalar], allowsStart: Bool) -> Bool {
    let shared = zip(typed, word).prefix { $0 == $1 }.count
    func fits(skipping typedCount: Int, _ wordCount: Int) -> Bool {
      let rest = typed.dropFirst(shared + typedCount)
      let wordRest = word.dropFirst(shared + wordCount)
      return allowsStart ? wordRest.starts(with: rest) : wordRest == rest
    }
    let isSwap =
      shared + 1 < min(typed.count, word.count) && typed[shared] == word[shared + 1]
      && typed[shared + 1] == word[shared]
    if isSwap, fits(skipping: 2, 2) { return true }
    return fits(skipping: 1, 1) || fits(skipping: 1, 0) || fits(skipping: 0, 1)
  }
}
