import WebGroundwork

/// What has changed in a queue between two revisions.
package struct QueueUpdate: Sendable {
  var header: QueueHeader = QueueHeader()
  /// The positions that have changed; nil if ``actions`` is the whole queue.
  var touched: Set<Int>?
  /// Oldest first.
  package internal(set) var actions: [QueuedAction] = []
  /// The action that a sender would attempt next.
  package internal(set) var nextID: UUID?
  /// Whether another sender is attempting an action.
  package internal(set) var isBusy: Bool = false

  package var revision: Int { header.revision }
}

/// A copy of a queue for a model to show, which updates keep current.
package struct QueueContents: Sendable {
  /// Oldest first.
  package private(set) var actions: [QueuedAction] = []
  package private(set) var failedCount: Int = 0
  /// Nil until the queue has been read.
  package private(set) var revision: Int?
  /// The id of the action that some sender is attempting.
  package private(set) var inFlight: UUID?

  package init() {}

  /// Returns the actions that have left or changed, as they were, and those that have come or changed, as they are.
  @discardableResult
  package mutating func apply(_ update: QueueUpdate) -> (old: [QueuedAction], new: [QueuedAction]) {
    (revision, inFlight) = (update.revision, update.header.inFlight)
    let current = Dictionary(uniqueKeysWithValues: update.actions.map { ($0.position, $0) })
    var (old, new): ([QueuedAction], [QueuedAction]) = ([], [])
    if let touched = update.touched, touched.count < 100 {
      for position in touched.sorted() {
        let index = index(of: position)
        let before = index < actions.count && actions[index].position == position ? actions[index] : nil
        guard before != current[position] else { continue }
        let after = current[position].map { [$0] } ?? []
        actions.replaceSubrange(index..<index + (before == nil ? 0 : 1), with: after)
        old += before.map { [$0] } ?? []
        new += after
      }
    } else {
      let known = Dictionary(uniqueKeysWithValues: actions.map { ($0.position, $0) })
      let kept = actions.filter { update.touched?.contains($0.position) == false || current[$0.position] == $0 }
      old = actions.filter { update.touched?.contains($0.position) != false && current[$0.position] != $0 }
      new = update.actions.filter { known[$0.position] != $0 }
      actions = (kept + new).sorted { $0.position < $1.position }
    }
    failedCount += new.count { $0.error != nil } - old.count { $0.error != nil }
    return (old, new)
  }

  /// The index of the first action that is not before `position`.
  private func index(of position: Int) -> Int {
    var range = actions.indices
    while !range.isEmpty {
      let middle = range.lowerBound + range.count / 2
      range = actions[middle].position < position ? middle + 1..<range.upperBound : range.lowerBound..<middle
    }
    return range.lowerBound
  }
}

/// The positions that this process's latest transactions have touched in the queues of one store. With it, a model
/// reads only those. After another process's transaction it reads the whole queue.
struct QueueLog: Sendable {
  private static let limit: Int = 256

  private let entries = Locked<[String: [(revision: Int, touched: Set<Int>)]]>([:])

  func lastRevision(of queue: String) -> Int? { entries.withLock { $0[queue]?.last?.revision } }

  func add(_ touched: Set<Int>, to queue: String, at revision: Int) {
    entries.withLock { entries in
      if entries[queue]?.last?.revision != revision - 1 { entries[queue] = [] }
      entries[queue]?.append((revision, touched))
      if entries[queue]?.count ?? 0 > Self.limit { entries[queue]?.removeFirst() }
    }
  }

  /// Call it after a change that no queue has made.
  func removeAll() { entries.withLock { $0 = [:] } }

  /// Nil unless the log has every revision in between.
  func touched(in queue: String, after old: Int, upTo new: Int) -> Set<Int>? {
    guard old != new else { return [] }
    return entries.withLock { entries in
      guard let log = entries[queue], log.last?.revision == new, (1...log.count).contains(new - old) else { return nil }
      return log.suffix(new - old).reduce(into: []) { $0.formUnion($1.touched) }
    }
  }
}
