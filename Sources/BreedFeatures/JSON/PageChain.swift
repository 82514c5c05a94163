import WebGroundwork

/// The pages of a list that have been requested, and their combined items.
///
/// Each page says where the next one is, so the pages are joined in order. Adding a page at the end processes only that
/// page's items.
@MainActor
final class PageChain<Item: Decodable & Identifiable & Sendable> {
  typealias Fetched = Slot<ListPage<Item>>.Fetched

  /// The first pages, as they were joined.
  private struct Joined {
    var pager: Pager?
    /// When each page was requested.
    var dates: [Date] = []
    var bodies: [Data] = []
    /// The total that each page states.
    var totals: [Int?] = []
    var firstIDs: [Item.ID] = []
    var ids: Set<Item.ID> = []
    var digests: Set<UInt64> = []
    var error: BreedError?
    /// Whether the last page added no item.
    var isStalled: Bool = false
  }

  private let request: JSONRequest
  private(set) var slots: [Slot<ListPage<Item>>]
  /// The URL of each slot's page; nil for the first page.
  private var urls: [URL?] = [nil]
  private var joined = Joined()
  /// The first page's items when they last changed.
  private var firstIDs: [Item.ID]?
  /// When the list was last seen to have changed. A page that was requested earlier may no longer fit the others.
  private var changedAt: Date = .distantPast

  init(_ request: JSONRequest) {
    self.request = request
    slots = [request.slot(forPageAt: nil)]
  }

  var hasMore: Bool { joined.pager.map { $0.next != nil } ?? true }
  var byteCount: Int { joined.bodies.reduce(0) { $0 + $1.count } }

  /// The first page that could not be loaded.
  var failedSlot: Slot<ListPage<Item>>? { slots.first { $0.error != nil && !isMissing($0) } }

  var error: BreedError? {
    failedSlot?.error.map { joined.pager?.explaining($0) ?? $0 } ?? joined.error ?? joined.pager?.shortfall
  }

  /// Returns the slot of the first page that is not shown yet, adding one if there is a next page.
  func nextSlot() -> Slot<ListPage<Item>>? {
    guard hasMore else { return nil }
    if slots.count == joined.dates.count { addPage() }
    return slots[joined.dates.count]
  }

  /// Takes in what the slots show now. Returns the items to append, or to show in place of all others.
  func join() -> (items: [Item], replaces: Bool) {
    let isValid =
      joined.dates.indices.allSatisfy { joined.dates[$0] == slots[$0].requestedAt }
      && (hasMore || slots.count == joined.dates.count)
    let oldBodies = isValid ? [] : exchange(&joined, with: Joined()).bodies
    var items: [Item] = []
    while hasMore, joined.dates.count < slots.count {
      let index = joined.dates.count
      if let url = urls[index], let next = joined.pager?.next, url != next {
        // The old page stays on screen until the new one has come.
        (urls[index], slots[index]) = (next, request.slot(forPageAt: next, showing: slots[index].shown))
      }
      if isMissing(slots[index]) { joined.pager?.end() }
      guard let page = slots[index].shown else { break }
      items += add(page)
    }
    dropOrAddPages()
    guard !isValid else { return (items, false) }
    // An item need not be `Equatable`, so the JSON decides whether views are redrawn.
    return joined.bodies == oldBodies ? ([], false) : (items, true)
  }

  /// Reloads the pages that were read before the first page or the total changed. Otherwise an item would be skipped if
  /// the server deleted another between the reads of two pages.
  func reloadOutdatedPages() {
    guard let first = joined.dates.first else { return }
    if exchange(&firstIDs, with: joined.firstIDs) != firstIDs { changedAt = max(changedAt, first) }
    if let date = dateOfNewTotal { changedAt = max(changedAt, date) }
    for (index, date) in joined.dates.enumerated() where date < changedAt { slots[index].receive(.refresh) }
  }

  /// When the first of the pages that state the newest total was requested, if an earlier page states another.
  private var dateOfNewTotal: Date? {
    let stated = zip(joined.dates, joined.totals).filter { $1 != nil }
    let newest = stated.max { $0.0 < $1.0 }?.1
    guard let lastOld = stated.filter({ $1 != newest }).map(\.0).max() else { return nil }
    return stated.map(\.0).filter { $0 > lastOld }.min()
  }

  /// Whether the server has no such page, which ends the list.
  private func isMissing(_ slot: Slot<ListPage<Item>>) -> Bool {
    slot !== slots[0] && slot.error.map(Pager.isMissingPage) == true && slot.isGone
  }

  private func add(_ page: Fetched) -> [Item] {
    let list = page.value
    let new = list.items.filter { joined.ids.insert($0.id).inserted }
    let isRepeat = !joined.digests.insert(Digest.of(page.body)).inserted || (new.isEmpty && !list.items.isEmpty)
    let headers = page.headers
    let hints = list.layout.hints { headers[$0.lowercased()] }
    if joined.dates.isEmpty { joined.firstIDs = list.items.map(\.id) }
    joined.dates.append(page.requestedAt)
    joined.bodies.append(page.body)
    joined.totals.append(hints.total?.value)
    joined.error = joined.error ?? list.error
    joined.isStalled = new.isEmpty
    do {
      joined.pager = try joined.pager ?? Pager(start: request.url(), paging: request.paging?.rule, guessing: .always)
      try joined.pager?.add(
        count: list.count, newCount: isRepeat ? 0 : new.count + list.count - list.items.count, hints: hints,
        base: page.location)
    } catch {
      joined.error = error as? BreedError
    }
    return new
  }

  private func dropOrAddPages() {
    let count = joined.dates.count
    if hasMore {
      // A view asks for more only when it gets new rows, so after a page that added none, the next page is added here.
      if joined.isStalled, count == slots.count, !joined.ids.isEmpty || joined.error == nil { addPage() }
    } else if !slots[count - 1].needsLoad {
      // A page that is about to be reloaded may turn out not to be the last. One that is missing may come to exist.
      let excess = slots.count - count - (count < slots.count && isMissing(slots[count]) ? 1 : 0)
      slots.removeLast(excess)
      urls.removeLast(excess)
    }
  }

  private func addPage() {
    urls.append(joined.pager?.next)
    slots.append(request.slot(forPageAt: joined.pager?.next))
  }
}
