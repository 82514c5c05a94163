import WebGroundwork

/// Paging as TheCatAPI does it: `Pagination-Count` says how many records there are, and `page` counts from 0.
struct CountedPaging {
  private let start: URL
  /// The number of the last page that was requested.
  private var asked: Int
  private var total: Int?

  /// Returns nil if the feed's first reply is not paged in this way.
  init?(start: URL, reply: Reply) {
    guard reply.header("Pagination-Count") != nil else { return nil }
    self.start = start
    asked = start.queryValue("page").flatMap { Int($0) } ?? 0
  }

  /// Returns the URL of page 0, if the feed's own URL starts at a later page.
  mutating func restart(after reply: Reply) throws(BreedError) -> URL? {
    total == nil && asked > 0 ? try ask(for: 0, after: reply) : nil
  }

  /// Returns the URL after a page of `count` records, with `countBefore` in the earlier pages. Returns nil after the
  /// last page.
  mutating func nextURL(after reply: Reply, count: Int, countBefore: Int) throws(BreedError) -> URL? {
    let number = try Self.number("Pagination-Page", in: reply) ?? asked
    guard total == nil || number == asked else {
      throw BreedError(.malformedFeed, "Paging does not advance: page \(asked) was asked for and page \(number) came.")
    }
    let stated = try Self.number("Pagination-Count", in: reply) ?? total ?? 0
    guard stated == total ?? stated else {
      throw BreedError(.malformedFeed, "The feed changed while its pages were being read.", isRetryable: true)
    }
    total = stated
    guard stated <= FeedDecoder.breedLimit else { throw FeedDecoder.tooManyBreeds }
    guard countBefore + count < stated else { return nil }
    guard count > 0 else {
      throw BreedError(
        .malformedFeed, "The feed's pages ended after \(countBefore) of the \(stated) breeds that it announced.")
    }
    return try ask(for: number + 1, after: reply)
  }

  private mutating func ask(for page: Int, after reply: Reply) throws(BreedError) -> URL {
    asked = page
    let sized = try Self.number("Pagination-Limit", in: reply).map { start.settingQuery("limit", to: String($0)) }
    return (sized ?? start).settingQuery("page", to: String(page))
  }

  private static func number(_ name: String, in reply: Reply) throws(BreedError) -> Int? {
    guard let text = reply.header(name) else { return nil }
    guard let number = Int(text), (0..<Int.max).contains(number) else {
      throw BreedError(.malformedFeed, "The feed's \(name) header is not a count.")
    }
    return number
  }
}
