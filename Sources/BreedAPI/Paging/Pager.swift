import WebGroundwork

/// Says which page of a list comes next, and whether the pages add up. It serves a feed, `pages` and `records`.
///
/// The order of precedence is the app's own paging, a `Link` header, a link in the page's metadata, the offset that a
/// page states, and page numbers.
package struct Pager: Sendable {
  /// When to ask for a page by its number, if the app has not said how the list is paged.
  package enum Guessing: Sendable {
    /// Only by TheCatAPI's headers, or by a `Content-Range`. A wrong guess at a feed would remove breeds.
    case never
    /// If the server says that there is more.
    case ifAnnounced
    /// Until the server says that there is no more.
    case always
  }

  /// The URL of the page to add next; nil once the list has ended.
  package private(set) var next: URL?
  /// The number in that URL, if the pages are numbered.
  private(set) var nextNumber: Int?
  /// How many different items have come.
  package private(set) var itemCount: Int = 0

  private let start: URL
  private let rule: BreedFeed.Format.Paging.Rule?
  private let guessing: Guessing
  /// Whether the URL starts at a later page, which leaves some out on purpose.
  package private(set) var startsLater: Bool
  /// The origins that a page may have: the list's, and the one to which it redirects.
  private var origins: Set<String>
  private var visited: Set<URL> = []
  private var usesLinks: Bool = false
  /// The offset that was asked for last, if the pages are asked for in that way.
  private var offset: Int?
  /// Whether the server has answered an offset that was guessed with items that had already come.
  package private(set) var ignoresOffset: Bool = false
  /// Whether ``next`` is the first URL to have a query item that the server may not know.
  private var isFirstGuess: Bool = false
  private var fullPageCount: Int = 0
  /// How many pages in a row have had nothing new.
  private var idlePageCount: Int = 0
  /// How many of the first reply's items smaller pages may still repeat. A server that pages only when asked gives those
  /// again before it gives a new one.
  private var repeatableCount: Int = 0
  /// The largest total that any page has stated.
  private var total: PagingHints.Count?
  private var pageCount: PagingHints.Count?
  /// The key by which the last page announced another.
  private var nextKey: String?

  package init(start: URL, paging: BreedFeed.Format.Paging.Rule?, guessing: Guessing) {
    self.start = start
    self.guessing = guessing
    rule = paging
    next = start
    nextNumber = start.queryValue(paging.numberName).flatMap { Int32($0) }.map(Int.init)
    startsLater = nextNumber ?? 0 > 1
    origins = [start.origin]
  }

  /// Whether some page has stated a total, and all of it has come.
  var hasWholeTotal: Bool { missingItems == nil && (total != nil || pageCount != nil) }

  /// Describes the items or pages that the list announced and has not sent.
  var missingItems: String? {
    if let total, total.value > itemCount { return "its \"\(total.name)\" is \(total.value), but \(itemCount) came" }
    // A list with no items may still count one page.
    guard let pageCount, pageCount.value > max(fullPageCount, 1) else { return nil }
    return "its \"\(pageCount.name)\" is \(pageCount.value), but \(max(fullPageCount, 1)) came"
  }

  /// Describes the sign that there is more than has come, if there is one.
  var signOfMore: String? { nextKey.map { "its \"\($0)\" says so" } ?? missingItems }

  /// The error for a list that has ended short of what it announced.
  package var shortfall: BreedError? {
    guard next == nil, rule != .firstPageOnly, !startsLater, let sign = signOfMore else { return nil }
    return failure("The list has more items than its pages gave: \(sign).")
  }

  /// Whether this failure of a later page means that the server has no such page. The caller then calls ``end()``.
  package static func isMissingPage(_ error: BreedError) -> Bool {
    error.reason == .notFound || error.httpStatus == 416
  }

  /// Returns the error of the request for ``next``. If the server may have refused a guessed query item, the error
  /// gains advice to state the paging.
  package func explaining(_ error: BreedError) -> BreedError {
    guard isFirstGuess, [400, 422].contains(error.httpStatus) else { return error }
    return advising(error)
  }

  /// Takes in the page at ``next``.
  /// - Parameters:
  ///   - count: How many items it has.
  ///   - newCount: How many of them no earlier page had.
  ///   - hints: What it says about the list.
  ///   - base: The URL that answered, if there was a redirect.
  /// - Throws: A `BreedError` if its link cannot be followed. The list has then ended.
  package mutating func add(count: Int, newCount: Int, hints: PagingHints, base: URL? = nil) throws(BreedError) {
    guard let url = next.take() else { return }
    let isFirst = visited.isEmpty
    if isFirst { origins.insert((base ?? url).origin) }
    visited.formUnion([url, base ?? url])
    itemCount += newCount
    fullPageCount += newCount > 0 ? 1 : 0
    repeatableCount = isFirst ? count : repeatableCount - count
    let isCatchingUp = count > 0 && count < itemCount && repeatableCount >= 0
    idlePageCount = newCount > 0 || isCatchingUp ? 0 : idlePageCount + 1
    total = [total, hints.total].compactMap { $0 }.max { $0.value < $1.value }
    pageCount = [pageCount, hints.pageCount].compactMap { $0 }.max { $0.value < $1.value }
    // A page past the end may be empty or repeat the last one, and still link to a next.
    let isPastTheEnd = newCount == 0 && (hasWholeTotal || (count == 0 && (visited.count > 1 || rule != nil)))
    let isFiltered = mayBeFiltered && count == 0 && hints.number == nil
    // A key named `count` may count only one page's items, so reaching it does not show that the list has ended.
    let isCountedOut = hasWholeTotal && total?.name.lowercased().hasSuffix("count") != true
    if !isFiltered { nextKey = isPastTheEnd ? nil : hints.nextKey ?? (isCountedOut ? nil : hints.markerKey) }
    if offset != nil, newCount == 0, count > 0, fullPageCount == 1 { ignoresOffset = true }
    isFirstGuess = false
    guard !(isPastTheEnd && count > 0), idlePageCount < 2 || guessing == .never else { return }

    switch rule {
    case .firstPageOnly:
      return
    case .cursor(let name, let path):
      guard let cursor = hints.envelope?.cursor(at: path) else { return }
      try follow(start.settingQuery(name, to: cursor), after: count)
    case .number(let name):
      // A feed is read until a page is empty, since a key named `count` may count only one page's items.
      if guessing == .never || !hasEnded(by: hints) { askForNumber(name, after: count, hints: hints) }
    case .offset(let name):
      let position = offset ?? max(start.queryValue(name).flatMap { Int32($0) }.map(Int.init) ?? 0, 0)
      if isFirst, position > 0 { startsLater = true }
      if guessing == .never || !hasEnded(by: hints) { askForOffset(name, position, after: count) }
    case nil:
      let isCounted = hints.total?.name == "Pagination-Count"
      if let link = hints.link, !(isCounted && guessing == .never) {
        usesLinks = true
        return try follow(target(of: link, base: base ?? url, keepingQuery: hints.dropsQuery), after: count)
      }
      if isFirst, let name = hints.offset?.name, start.queryValue(name).flatMap(Int.init) ?? 0 > 0 {
        startsLater = true
      }
      guard !usesLinks, !hasEnded(by: hints), !hints.needsCursor || nextKey == nil else { return }
      guess(after: count, hints: hints, isCounted: isCounted)
    }
  }

  /// Asks by the offset that the page states, or else by number.
  private mutating func guess(after count: Int, hints: PagingHints, isCounted: Bool) {
    let isAnnounced = guessing == .always || signOfMore != nil
    let isNumbered = nextNumber != nil || hints.number != nil || isCounted || ignoresOffset
    if let stated = hints.offset, !isNumbered, isAnnounced, guessing != .never || hints.hasRange {
      isFirstGuess = offset == nil
      askForOffset(stated.name, stated.value, after: count)
    } else if isCounted || (isAnnounced && guessing != .never) {
      // The page that answered the offset does not count as one with nothing new.
      if offset.take() != nil { idlePageCount = 0 }
      isFirstGuess = nextNumber == nil && hints.number == nil
      askForNumber(hints.numberName, after: count, hints: hints)
    }
  }

  /// Ends the list at a page that the server does not have.
  package mutating func end() {
    next = nil
    if hasWholeTotal || !(usesLinks || mayBeFiltered) { nextKey = nil }
  }

  /// Whether the server may have taken the guessed query item for a filter. An empty reply then does not show that the
  /// list has ended.
  private var mayBeFiltered: Bool { isFirstGuess && offset == nil }

  private func hasEnded(by hints: PagingHints) -> Bool { hints.isLast || (hasWholeTotal && nextKey == nil) }

  /// After a first page with no number comes page 1. A server that counts from 1 repeats itself then, and page 2
  /// follows.
  private mutating func askForNumber(_ name: String, after count: Int, hints: PagingHints) {
    guard count > 0, idlePageCount < 2 else { return }
    let number = (nextNumber ?? hints.number ?? 0) + 1
    let sized = hints.limit.flatMap { rule == nil ? start.settingQuery("limit", to: $0) : nil }
    nextNumber = number
    next = (sized ?? start).settingQuery(name, to: String(number))
  }

  /// `position` is the offset of the page that has just come. `count` includes that page's repeated items, since the
  /// server has counted them.
  private mutating func askForOffset(_ name: String, _ position: Int, after count: Int) {
    guard count > 0, idlePageCount < 2 else { return }
    offset = position + count
    next = start.settingQuery(name, to: String(position + count))
  }

  private mutating func follow(_ url: URL, after count: Int) throws(BreedError) {
    guard visited.contains(url) else {
      next = url
      return
    }
    // Some servers end with a page that repeats its own link or cursor.
    guard hasWholeTotal || (count == 0 && !usesLinks) else {
      throw failure("Paging does not advance: the next page was already read.")
    }
    nextKey = nil
  }

  private func target(of link: String, base: URL, keepingQuery: Bool) throws(BreedError) -> URL {
    guard let url = URL(link: link, relativeTo: base), url.isWebLink,
      var parts = URLComponents(url: Credentials(in: url, apiKey: nil).requestURL, resolvingAgainstBaseURL: true)
    else { throw failure("The link to the next page is not an http or https URL.") }
    // A server behind a proxy often does not know that it is reached over https.
    if base.isSecure, !url.isSecure, url.host?.lowercased() == base.host?.lowercased() {
      parts.scheme = "https"
      parts.port = base.port
    }
    let first = URLComponents(url: start, resolvingAgainstBaseURL: true)?.percentEncodedQueryItems ?? []
    // A stored link has a placeholder for its API key. The key is copied from the list's own URL if that URL has it.
    // Otherwise the item is dropped here, and the request adds the key.
    var items = (parts.percentEncodedQueryItems ?? []).compactMap { item in
      guard item.value == NameSensitivity.placeholder else { return item }
      return url.origin == start.origin ? first.first { $0.name == item.name } : nil
    }
    if keepingQuery, items.count == 1 { items += first.filter { $0.name != items[0].name } }
    parts.percentEncodedQueryItems = items.isEmpty ? nil : items
    guard let target = parts.url, origins.contains(target.origin) else {
      throw failure("The next page is at another origin, \(url.origin), and was not asked for.")
    }
    return target
  }

  private func failure(_ message: String) -> BreedError { advising(BreedError(.malformedFeed, message)) }

  /// A feed's paging is set by its format or by a flag of the command, so its message names neither.
  private func advising(_ error: BreedError) -> BreedError {
    guessing == .never ? error.suggesting(.paging) : error.reworded { $0 + " Say how it is paged, with `paging:`." }
  }
}

extension BreedFeed.Format.Paging.Rule? {
  /// The query item that takes a page's number.
  package var numberName: String {
    if case .number(let name) = self { name } else { "page" }
  }
}

extension Envelope {
  /// The text or the number at a path from the top of the page. A path with dots may also be one key.
  fileprivate func cursor(at path: String) -> String? {
    let nodes = Dictionary(allValues.map { ($0.path.joined(separator: "."), $0) }) { first, _ in first }
    let node = nodes[anySpellingOf: path]
    guard let node, !node.isBlank, node.value.text != nil || node.value.number != nil else { return nil }
    return node.value.description
  }
}
