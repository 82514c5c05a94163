import WebGroundwork

/// An array is sent whole. These functions keep what the server has in its elements beyond what the app knows.
extension FieldEdit {
  /// Each new element is laid over the server's element that it came from, which keeps the keys that the app does not
  /// know.
  static func elements(_ new: [JSON], replacing old: [JSON], over stored: [JSON]) -> [JSON] {
    let server = pair(old, with: stored)
    var unused = Dictionary(grouping: old.indices.reversed()) { old[$0] }
    var origins = new.map { unused[$0]?.popLast() }
    var left = Set(unused.values.joined())
    let byID = Dictionary(left.compactMap { index in old[index].object?.value(for: "id").map { ($0, index) } }) {
      min($0, $1)
    }
    // If elements were also removed, a value that several old elements shared cannot show which of them was kept.
    let values = new.count < old.count ? left.flatMap { old[$0].object ?? [:] } : []
    let counts = Dictionary(values.map { ([$0: $1], 1) }, uniquingKeysWith: +)
    var previous = -1
    for index in new.indices {
      // An element with no id was edited if it stands where an old one has gone, and still has one of its values.
      if origins[index] == nil, let fields = new[index].object {
        let id = fields.value(for: "id")
        let origin = id.map { byID[$0] } ?? previous + 1
        let isAlike = origin.flatMap { left.contains($0) ? old[$0].object : nil }.map { before in
          // An element with no id is new where the old one had one.
          guard before.value(for: "id") == nil || id != nil else { return false }
          return id != nil || fields.contains { before[$0] == $1 && counts[[$0: $1], default: 1] == 1 }
            || (fields.count == 1 && new.count == old.count)
        }
        if let origin, isAlike == true { origins[index] = left.remove(origin) }
      }
      previous = origins[index] ?? previous
    }
    return zip(new, origins).map { element, origin in
      guard let origin else { return element }
      guard let new = element.object, let old = old[origin].object, let fields = server[origin].object else {
        return server[origin]
      }
      return .object(fields.applying(edits(from: old, to: new, over: fields)))
    }
  }

  /// Returns the server's element for each of the app's. Their order may differ, since the app may use a `Set` or sort
  /// them, and so may the server. An element that the server lacks, or that cannot be recognised, stays as the app has it.
  private static func pair(_ own: [JSON], with stored: [JSON]) -> [JSON] {
    var equal = Dictionary(grouping: stored.indices.reversed()) { stored[$0] }
    var matches = own.map { equal[$0]?.popLast() }
    var left = equal.values.joined().sorted()
    // An element with fewer keys may also fit the stored form of one with more, so it chooses later.
    for index in own.indices.sorted(by: { own[$0].object?.count ?? 0 > own[$1].object?.count ?? 0 })
    where matches[index] == nil {
      matches[index] = left.firstIndex { own[index].isStored(as: stored[$0]) }.map { left.remove(at: $0) }
    }
    let isInOrder = own.count == stored.count && zip(matches, 0...).allSatisfy { $0 ?? $1 == $1 }
    for index in own.indices where matches[index] == nil {
      let fields = own[index].object ?? [:]
      let scores = left.map { other in fields.count { stored[other].object?.value(for: $0).map($1.isStored) == true } }
      let best = scores.max() ?? 0
      let candidates = zip(left, scores).filter { $1 == best }.map(\.0)
      guard own.count == stored.count || best * 2 > fields.count else { continue }
      matches[index] = candidates.count == 1 ? candidates[0] : candidates.first { isInOrder && $0 == index }
      left.removeAll { $0 == matches[index] }
    }
    return zip(own, matches).map { element, match in match.map { stored[$0] } ?? element }
  }
}
