import WebGroundwork

/// Collects the pages of a feed. A sync removes every breed that it did not receive, so a paging fault that would
/// merely end an app's list is an error for a feed.
struct FeedPages {
  private static let pageLimit: Int = 1000

  private let start: URL
  private let rule: BreedFeed.Format.Paging.Rule?
  private var pager: Pager
  /// The records of the earlier pages, by name and `id`. A feed of one page never needs them.
  private var identities: Set<[String?]> = []
  /// The `Pagination-Count` of a feed that is paged as TheCatAPI's is.
  private var count: Int?
  private var replyCount: Int = 0
  private(set) var pages: [FeedPage] = []

  init(start: URL, paging: BreedFeed.Format.Paging?) {
    self.start = start
    rule = start.isFileURL ? .firstPageOnly : paging?.rule
    pager = Pager(start: start, paging: rule, guessing: .never)
  }

  /// Whether the requested page is past the end. A server may answer that with an error instead of an empty page.
  func isPastTheEnd(after error: BreedError) -> Bool {
    switch rule {
    case _ where error.httpStatus == 416: true
    case .number, .offset: pager.hasWholeTotal && [400, 404].contains(error.httpStatus)
    default: false
    }
  }

  /// Whether there may be more than this reply.
  func isPaged(_ reply: Reply) -> Bool {
    let hints = PagingHints(nil, header: reply.header)
    return (rule != nil && rule != .firstPageOnly) || reply.header("Pagination-Count") != nil
      || hints.nextKey != nil || hints.pageCount?.value ?? 0 > 1
  }

  /// Adds the next page, and returns the URL of the one after it, or nil after the last. `reply` is nil for a file.
  mutating func add(_ page: FeedPage, reply: Reply?) throws(BreedError) -> URL? {
    let hints = PagingHints(page.envelope, count: page.records.count) { reply?.header($0) }
    if rule == nil, let reply, reply.header("Pagination-Count") != nil {
      // TheCatAPI's feed is read whole, at whichever page its URL starts.
      if pages.isEmpty, pager.nextNumber ?? 0 > 0 {
        let sized = hints.limit.map { start.settingQuery("limit", to: $0) } ?? start
        pager = Pager(start: sized.settingQuery("page", to: "0"), paging: nil, guessing: .never)
        return pager.next
      }
      try checkCount(in: reply, hints: hints)
    }
    replyCount += 1
    let isRepeat = try isHarmlessRepeat(page)
    if !isRepeat { pages.append(page) }
    let size = page.records.count
    try pager.add(count: size, newCount: isRepeat ? 0 : size, hints: hints, base: reply?.url)
    guard pager.itemCount <= FeedDecoder.breedLimit else { throw FeedDecoder.tooManyBreeds }
    guard pager.next == nil || replyCount < Self.pageLimit else {
      throw BreedError(.tooLarge, "The feed has more than the limit of 1,000 pages.")
    }
    return pager.next
  }

  mutating func end() { pager.end() }

  /// Returns the failure of the request for the next page, with advice if that page was a guess.
  func explaining(_ error: BreedError) -> BreedError { pager.explaining(error) }

  /// Throws if the feed has more pages than were read. If only a part was wanted, as when the feed is a file, this
  /// returns a warning instead.
  func finish() throws(BreedError) -> String? {
    guard let sign = pager.signOfMore else { return nil }
    let isPartOnPurpose = rule == .firstPageOnly || (pager.startsLater && (rule != nil || replyCount > 1))
    if let missing = pager.missingItems, pager.itemCount == 0 || (replyCount > 1 && !isPartOnPurpose) {
      throw Self.failure("The feed's pages ended early: \(missing).")
    }
    guard isPartOnPurpose else {
      throw Self.failure("The feed has more pages, and no link to them: \(sign).").suggesting(.paging)
    }
    return "The feed may have more pages, which were not read: \(sign)."
  }

  private mutating func checkCount(in reply: Reply, hints: PagingHints) throws(BreedError) {
    guard let stated = reply.header("Pagination-Count").flatMap({ Int($0) }), stated >= 0 else {
      throw Self.failure("The feed's Pagination-Count header is not a count.")
    }
    if let asked = pager.nextNumber, let number = hints.number, count != nil, number != asked {
      throw Self.failure("Paging does not advance: page \(asked) was asked for and page \(number) came.")
    }
    guard stated == count ?? stated else {
      throw BreedError(.malformedFeed, "The feed changed while its pages were being read.", isRetryable: true)
    }
    guard stated <= FeedDecoder.breedLimit else { throw FeedDecoder.tooManyBreeds }
    count = stated
  }

  /// Returns true if the page repeats earlier ones in a way that some servers are known to. Throws if the page overlaps
  /// earlier ones in any other way.
  private mutating func isHarmlessRepeat(_ page: FeedPage) throws(BreedError) -> Bool {
    guard let last = pages.last else { return false }
    identities.formUnion(Self.identities(in: last))
    let found = Self.identities(in: page)
    let repeats = found.intersection(identities).count
    let isSameAsLast = page.records.map(\.breed) == last.records.map(\.breed)
    if repeats == found.count, repeats > 0 {
      // Some servers answer a page past the end with the last one again.
      if pager.hasWholeTotal { return true }
      // A server that counts from 1 repeats its first reply as page 1. A server that pages only when asked has already
      // sent the whole feed in its first reply.
      let isPartOfFirst = pager.nextNumber != nil && page.records.count < last.records.count && repeats > 1
      if pages.count == 1, isPartOfFirst || (isSameAsLast && pager.nextNumber == 1) { return true }
    }
    // A page made mostly of known breeds overlaps the earlier ones. But a feed may have two breeds of one name, so a
    // page that repeats just one counts only if it is the same as the page before.
    guard repeats * 2 <= found.count || (repeats == 1 && !isSameAsLast) else {
      throw Self.failure("Paging does not advance: a page repeats earlier breeds.").suggesting(.paging)
    }
    return false
  }

  private static func identities(in page: FeedPage) -> Set<[String?]> {
    Set(page.records.compactMap(\.breed).map { [$0.id, $0.sourceID] })
  }

  private static func failure(_ message: String) -> BreedError { BreedError(.malformedFeed, message) }
}
