import BreedSupport

/// Collects the pages of a feed, says which comes next, and checks that they add up.
///
/// TheCatAPI's `Pagination-*` headers come first, then a `Link` header, then a link beside the list.
struct Pager {
  private static let pageLimit: Int = 1000

  private let start: URL
  /// The origins that a page may have: the feed's, and the one to which the feed redirects.
  private var origins: Set<String>
  private var visited: Set<URL> = []
  private var recordCount: Int = 0
  /// The records of the pages before the last, by name and `id`.
  private var identities: Set<[String?]> = []
  private var announcedCount: Int?
  /// The number of the page that was asked for by number.
  private var expectedNumber: Int?
  private(set) var pages: [FeedPage] = []

  init(start: URL) {
    self.start = start
    origins = [start.origin]
  }

  /// Whether the headers say that there may be more than this reply.
  static func isPaged(_ reply: Reply) -> Bool {
    reply.header("Pagination-Count") != nil || nextLink(in: reply) != nil
  }

  /// Takes the page that `url` gave, and returns the URL of the next one, or nil once the feed is whole.
  mutating func add(_ page: FeedPage, from url: URL, reply: Reply) throws -> URL? {
    if visited.isEmpty, let landing = reply.url { origins.insert(landing.origin) }
    visited.formUnion([url, reply.url ?? url])
    let isCounted = announcedCount != nil || pages.isEmpty && reply.header("Pagination-Count") != nil
    let next =
      isCounted ? try addCounted(page, reply: reply) : try addLinked(page, base: reply.url ?? url, reply: reply)
    guard next == nil || pages.count < Self.pageLimit else {
      throw BreedError(.tooLarge, "The feed has more than the limit of 1,000 pages.")
    }
    return next
  }

  private mutating func addLinked(_ page: FeedPage, base: URL, reply: Reply) throws -> URL? {
    try append(page)
    guard let link = Self.nextLink(in: reply) ?? page.hints?.next?.link else {
      if let key = page.hints?.next?.key {
        pages[pages.count - 1].warnings.append(
          "The feed has more pages, which were not read: its \"\(key)\" is not a link that could be followed.")
      }
      return nil
    }
    guard let target = URL(link: link, relativeTo: base), target.isWebLink else {
      throw Self.failure("The link to the feed's next page is not an http or https URL.")
    }
    guard origins.contains(target.origin) else {
      throw Self.failure("The feed's next page is at another origin, \(target.origin), and was not asked for.")
    }
    let next = Secrets(in: target, apiKey: nil).requestURL
    guard !visited.contains(next) else {
      throw Self.failure("Paging does not advance: the next page was already read.")
    }
    return next
  }

  private mutating func addCounted(_ page: FeedPage, reply: Reply) throws -> URL? {
    let query = URLComponents(url: start, resolvingAgainstBaseURL: true)?.queryItems
    let asked = expectedNumber ?? query?.last { $0.name == "page" }?.value.flatMap { Int($0) } ?? 0
    let number = try Self.number("Pagination-Page", in: reply) ?? asked
    let size = try Self.number("Pagination-Limit", in: reply)
    // If the URL points into the middle of the feed, start again.
    if expectedNumber == nil, asked > 0 { return address(page: 0, size: size) }
    guard pages.isEmpty || number == asked else {
      throw Self.failure("Paging does not advance: page \(asked) was asked for and page \(number) came.")
    }
    let total = try Self.number("Pagination-Count", in: reply) ?? announcedCount ?? 0
    guard total == announcedCount ?? total else {
      throw BreedError(.malformedFeed, "The feed changed while its pages were being read.", isRetryable: true)
    }
    announcedCount = total
    guard total <= FeedDecoder.breedLimit else { throw FeedDecoder.tooManyBreeds }
    guard !page.records.isEmpty || recordCount >= total else {
      throw Self.failure("The feed's pages ended after \(recordCount) of the \(total) breeds that it announced.")
    }
    try append(page)
    return recordCount < total ? address(page: number + 1, size: size) : nil
  }

  /// A repeated name here and there is the feed's own fault. A page made mostly of them overlaps the pages before it.
  private mutating func append(_ page: FeedPage) throws {
    if let last = pages.last {
      identities.formUnion(Self.identities(in: last))
      let found = Self.identities(in: page)
      let repeats = found.intersection(identities).count
      // One namesake proves nothing, unless it is the last page all over again.
      guard repeats * 2 <= found.count || repeats == 1 && page.records.map(\.breed) != last.records.map(\.breed) else {
        throw Self.failure("Paging does not advance: a page repeats earlier breeds.")
      }
    }
    recordCount += page.records.count
    guard recordCount <= FeedDecoder.breedLimit else { throw FeedDecoder.tooManyBreeds }
    pages.append(page)
  }

  private static func identities(in page: FeedPage) -> Set<[String?]> {
    Set(page.records.filter { $0.breed != nil }.map { [$0.id, $0.breed?.sourceID] })
  }

  private mutating func address(page: Int, size: Int?) -> URL {
    expectedNumber = page
    var parts = URLComponents(url: start, resolvingAgainstBaseURL: true)
    let paging = [("limit", size), ("page", page)].compactMap { name, value in
      value.map { URLQueryItem(name: name, value: String($0)) }
    }
    let others = (parts?.percentEncodedQueryItems ?? []).filter { !paging.map(\.name).contains($0.name) }
    parts?.percentEncodedQueryItems = others + paging
    return parts?.url ?? start
  }

  /// The target of `<…>; rel="next"` in the `Link` header (RFC 8288).
  private static func nextLink(in reply: Reply) -> String? {
    guard let header = reply.header("Link") else { return nil }
    let relation = #"^("[^"]*"|[^"])*?;\s*rel\s*=\s*("([^"]*\s)?next[\s"]|next\s*([;,]|$))"#
    return header.components(separatedBy: "<").dropFirst().lazy.compactMap { link -> String? in
      guard let end = link.firstIndex(of: ">") else { return nil }
      let isNext =
        link[end...].prefix(1000).range(of: relation, options: [.regularExpression, .caseInsensitive]) != nil
      return isNext ? String(link[..<end]).trimmed : nil
    }.first
  }

  private static func number(_ name: String, in reply: Reply) throws -> Int? {
    guard let text = reply.header(name) else { return nil }
    guard let number = Int(text), (0..<Int.max).contains(number) else {
      throw failure("The feed's \(name) header is not a count.")
    }
    return number
  }

  private static func failure(_ message: String) -> BreedError { BreedError(.malformedFeed, message) }
}
