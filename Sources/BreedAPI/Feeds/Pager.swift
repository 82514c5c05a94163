import WebGroundwork

/// Collects the pages of a feed, gives the URL of the next one, and checks that no records are missing.
///
/// The order of precedence is the format's own paging, TheCatAPI's `Pagination-*` headers, a `Link` header, and a link
/// in the page's metadata.
struct Pager {
  private static let pageLimit: Int = 1000

  private let start: URL
  private let paging: BreedFeed.Format.Paging.Rule?
  /// The origins that a page may have: the feed's, and the one to which the feed redirects.
  private var origins: Set<String>
  private var visited: Set<URL> = []
  private var recordCount: Int = 0
  /// The records of the earlier pages, by name and `id`. A feed of one page never needs them.
  private var identities: Set<[String?]> = []
  private var hints: [PagingHints] = []
  private var counted: CountedPaging?
  /// Whether the server began to repeat itself after the whole total had come.
  private var hasEnded: Bool = false
  private(set) var pages: [FeedPage] = []

  init(start: URL, paging: BreedFeed.Format.Paging?) {
    self.start = start
    self.paging = paging?.rule
    origins = [start.origin]
  }

  var firstURL: URL {
    guard case .number(let name) = paging else { return start }
    return start.settingQuery(name, to: String(firstNumber))
  }

  /// Whether the requested page is past the end. A server may answer that with an error instead of an empty page.
  var isPastTheEnd: Bool {
    if case .number = paging { hasWholeTotal } else { false }
  }

  /// Whether some page has stated a total, and all of it has come.
  private var hasWholeTotal: Bool { missingRecords == nil && hints.contains { $0.total != nil || $0.pageCount != nil } }

  /// Whether there may be more than this reply.
  func isPaged(_ reply: Reply) -> Bool {
    paging != nil || reply.header("Pagination-Count") != nil || reply.nextLink != nil
  }

  /// Adds the page from `url`, and returns the URL of the next one, or nil after the last.
  mutating func add(_ page: FeedPage, from url: URL, reply: Reply) throws(BreedError) -> URL? {
    if visited.isEmpty {
      origins.insert((reply.url ?? url).origin)
      counted = paging == nil ? CountedPaging(start: start, reply: reply) : nil
    }
    visited.formUnion([url, reply.url ?? url])
    if let last = pages.last { identities.formUnion(Self.identities(in: last)) }
    // Some servers answer a page past the end with the last one again.
    if counted == nil, hasWholeTotal, !page.records.isEmpty, Self.identities(in: page).isSubset(of: identities) {
      hasEnded = true
      return nil
    }
    if let first = try counted?.restart(after: reply) { return first }
    let nextByCount = try counted?.nextURL(after: reply, count: page.records.count, countBefore: recordCount)
    try append(page, reply: reply)
    let next = counted == nil ? try nextURL(after: page, base: reply.url ?? url) : nextByCount
    guard next == nil || pages.count < Self.pageLimit else {
      throw BreedError(.tooLarge, "The feed has more than the limit of 1,000 pages.")
    }
    return next
  }

  /// Adds the only page of a file.
  mutating func addFile(_ page: FeedPage) throws(BreedError) {
    try append(page, reply: nil)
  }

  /// Returns a warning if the feed seems to have more pages. It throws if pages were followed and records are missing,
  /// since a sync removes every breed that it did not receive.
  func finish() throws(BreedError) -> String? {
    guard counted == nil, !hasEnded else { return nil }
    let isPagedByFormat = paging != nil && !start.isFileURL
    let wasFollowed = pages.count > 1 || isPagedByFormat
    // A URL that starts at a later page leaves some out on purpose.
    if let missingRecords, wasFollowed || recordCount == 0, firstNumber <= 1 {
      throw Self.failure("The feed's pages ended early: \(missingRecords).")
    }
    // Paging by number continues until a page is empty, and that page may still link to a next one.
    let nextKey = pages.last?.records.isEmpty == true && wasFollowed ? nil : hints.last?.nextKey
    guard let sign = nextKey.map({ "its \"\($0)\" says so" }) ?? missingRecords else { return nil }
    return "The feed may have more pages, which were not read: \(sign)."
  }

  private var firstNumber: Int {
    guard case .number(let name) = paging else { return 1 }
    return start.queryValue(name).flatMap { Int32($0) }.map(Int.init) ?? 1
  }

  /// Describes the records or pages that the feed announced and did not send.
  private var missingRecords: String? {
    if let total = hints.compactMap(\.total).first(where: { $0.value > recordCount }) {
      return "its \"\(total.name)\" is \(total.value), but \(recordCount) came"
    }
    // A feed with no breeds may still count one page.
    let fullPages = max(pages.count { !$0.records.isEmpty }, 1)
    guard let count = hints.compactMap(\.pageCount).first(where: { $0.value > fullPages }) else { return nil }
    return "its \"\(count.name)\" is \(count.value), but \(fullPages) came"
  }

  private mutating func nextURL(after page: FeedPage, base: URL) throws(BreedError) -> URL? {
    let next: URL
    switch paging {
    case .number(let name):
      return page.records.isEmpty ? nil : start.settingQuery(name, to: String(firstNumber + pages.count))
    case .cursor(let name, let path):
      guard let cursor = page.envelope.cursor(at: path) else { return nil }
      next = start.settingQuery(name, to: cursor)
      // Some servers end with an empty page that repeats its cursor.
      if page.records.isEmpty, visited.contains(next) { return nil }
    case nil:
      guard let link = hints.last?.link else { return nil }
      next = try target(of: link, base: base)
    }
    guard visited.contains(next) else { return next }
    guard hasWholeTotal else { throw Self.failure("Paging does not advance: the next page was already read.") }
    hasEnded = true
    return nil
  }

  private func target(of link: String, base: URL) throws(BreedError) -> URL {
    guard var target = URL(link: link, relativeTo: base), target.isWebLink else {
      throw Self.failure("The link to the feed's next page is not an http or https URL.")
    }
    // A server behind a proxy often does not know that it is reached over https.
    if base.isSecure, !target.isSecure, target.host?.lowercased() == base.host?.lowercased() {
      var parts = URLComponents(url: target, resolvingAgainstBaseURL: true)
      parts?.scheme = "https"
      parts?.port = base.port
      target = parts?.url ?? target
    }
    guard origins.contains(target.origin) else {
      throw Self.failure("The feed's next page is at another origin, \(target.origin), and was not asked for.")
    }
    return Credentials(in: target, apiKey: nil).requestURL
  }

  private mutating func append(_ page: FeedPage, reply: Reply?) throws(BreedError) {
    if let last = pages.last {
      let found = Self.identities(in: page)
      let repeats = found.intersection(identities).count
      // A page made mostly of known breeds overlaps the earlier ones. But a feed may have two breeds of one name, so a
      // page that repeats just one counts only if it is the same as the page before.
      let mayShareAName = repeats == 1 && page.records.map(\.breed) != last.records.map(\.breed)
      guard repeats * 2 <= found.count || mayShareAName else {
        throw Self.failure("Paging does not advance: a page repeats earlier breeds.")
      }
    }
    recordCount += page.records.count
    guard recordCount <= FeedDecoder.breedLimit else { throw FeedDecoder.tooManyBreeds }
    pages.append(page)
    hints.append(PagingHints(page.envelope, reply: reply))
  }

  private static func identities(in page: FeedPage) -> Set<[String?]> {
    Set(page.records.compactMap(\.breed).map { [$0.id, $0.sourceID] })
  }

  private static func failure(_ message: String) -> BreedError { BreedError(.malformedFeed, message) }
}

extension Envelope {
  /// The text or the number at a path from the top of the page. A path with dots may also be one key.
  fileprivate func cursor(at path: String) -> String? {
    let steps = path.split(separator: ".").map { String($0).looseKey }
    let node = allValues.first { [steps, [path.looseKey]].contains($0.path.map(\.looseKey)) }
    guard let node, !node.isBlank, node.value.text != nil || node.value.number != nil else { return nil }
    return node.value.description
  }
}
