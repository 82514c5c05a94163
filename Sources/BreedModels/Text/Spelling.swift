/// Measures how far a typed word is from a known one.
package enum Spelling {
  /// The number of insertions, deletions, replacements and swaps of neighbours, or `limit + 1` if it is more.
  package static func distance(_ lhs: [Unicode.Scalar], _ rhs: [Unicode.Scalar], limit: Int) -> Int {
    guard abs(lhs.count - rhs.count) <= limit else { return limit + 1 }
    var previous = Array(0...rhs.count)
    var (current, beforePrevious) = (previous, previous)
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

  /// The distance from `typed` to the nearest start of `word`.
  static func distance(_ typed: [Unicode.Scalar], toStartOf word: [Unicode.Scalar], limit: Int) -> Int {
    (max(typed.count - limit, 0)...typed.count + limit).lazy
      .map { distance(typed, Array(word.prefix($0)), limit: limit) }.min() ?? limit + 1
  }
}
