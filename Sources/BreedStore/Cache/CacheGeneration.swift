import WebGroundwork

/// How many times a part of the cache had been cleared when some work began.
///
/// The cache rejects a write whose generation is no longer current. Otherwise a reply that was in flight during a
/// removal would bring the removed data back.
struct CacheGeneration: Sendable, Hashable {
  /// A part of the cache that can be cleared by itself. Clearing `all` also clears every other part.
  enum Part: Sendable, Hashable {
    case all
    case photos
    case feed(source: URL)
    case json(scope: String)
  }

  /// Counts the removals of one cache in this process.
  struct Counter: Sendable {
    private let counts = Locked<[Part: Int]>([:])

    func current(for part: Part) -> CacheGeneration {
      let count = counts.withLock { $0[.all, default: 0] + $0[part, default: 0] }
      return CacheGeneration(part: part, count: count, counter: self)
    }

    func increment(_ part: Part) {
      counts.withLock { $0[part, default: 0] += 1 }
    }
  }

  /// Thrown in place of a write whose generation is no longer current.
  struct Outdated: Error {}

  private let part: Part
  let count: Int
  private let counter: Counter

  var isCurrent: Bool { counter.current(for: part) == self }

  static func == (lhs: CacheGeneration, rhs: CacheGeneration) -> Bool { lhs.part == rhs.part && lhs.count == rhs.count }

  func hash(into hasher: inout Hasher) { hasher.combine(count) }
}
