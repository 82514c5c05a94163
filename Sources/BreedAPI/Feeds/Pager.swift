/// Collects a feed that comes in pages, by TheCatAPI's `Pagination-*` headers, and checks that they add up.
struct Pager {
  private static let pageLimit: Int = 1000

  private let url: URL
  private var total: Int?
  private var recordCount: Int = 0
  private var names: Set<String> = []
  private var expectedPage: Int?
  private var hasRewound: Bool = false
  private(set) var pages: [Data] = []
  private(set) var limit: SizeLimit = FeedReader.sizeLimit

  init(url: URL) {
    self.url = url
  }

  static func isPaged(_ response: Reply) -> Bool {
    response.header("Pagination-Count") != nil
  }

  /// Takes a page, and returns the URL of the next one, or nil once the feed is whole.
  mutating func add(_ response: Reply) throws -> URL? {
    let body = response.body
    let asked = expectedPage ?? parameter("page").flatMap { Int($0) } ?? 0
    let page = try Self.number("Pagination-Page", in: response) ?? asked
    let size = try Self.number("Pagination-Limit", in: response)
    if pages.isEmpty, !hasRewound, asked > 0 {
      // The URL points into the middle of the feed.
      hasRewound = true
      return address(page: 0, size: size)
    }
    guard pages.isEmpty || page == asked else {
      throw Self.failure("Paging does not advance: page \(asked) was asked for and page \(page) came.")
    }
    let announced = try Self.number("Pagination-Count", in: response) ?? total ?? 0
    guard announced == total ?? announced else {
      throw Self.failure("The feed changed while its pages were being read.", isRetryable: true)
    }
    total = announced
    guard announced <= FeedDecoder.breedLimit else { throw FeedDecoder.tooManyBreeds }
    try count(body, page: page, of: announced)
    pages.append(body)
    limit.remaining -= body.count
    guard recordCount < announced else { return nil }
    guard pages.count < Self.pageLimit else {
      throw BreedError(code: .tooLarge, message: "The feed has more than the limit of 1,000 pages.")
    }
    expectedPage = page + 1
    return address(page: page + 1, size: size)
  }

  private mutating func count(_ body: Data, page: Int, of total: Int) throws {
    let found: [String?]
    do {
      found = try FeedDecoder.names(in: body)
    } catch {
      throw pages.isEmpty ? error : error.reworded { "Page \(page): \($0)" }
    }
    guard !found.isEmpty || recordCount >= total else {
      throw Self.failure("The feed's pages ended after \(recordCount) of the \(total) breeds that it announced.")
    }
    let ids = Set(found.compactMap { $0.map(Breed.id) })
    // A repeated name here and there is the feed's own fault. A page made mostly of them overlaps the pages before it.
    let repeats = ids.intersection(names).count
    let isRepeat = repeats * 2 > ids.count && (repeats > 1 || recordCount == pages.count)
    guard !isRepeat else { throw Self.failure("Paging does not advance: page \(page) repeats earlier breeds.") }
    names.formUnion(ids)
    recordCount += found.count
  }

  private func parameter(_ name: String) -> String? {
    guard !hasRewound else { return nil }
    return URLComponents(url: url, resolvingAgainstBaseURL: true)?.queryItems?.last { $0.name == name }?.value
  }

  private func address(page: Int, size: Int?) -> URL {
    var parts = URLComponents(url: url, resolvingAgainstBaseURL: true)
    let paging = [("limit", size), ("page", page)].compactMap { name, value in
      value.map { URLQueryItem(name: name, value: String($0)) }
    }
    let others = (parts?.percentEncodedQueryItems ?? []).filter { !paging.map(\.name).contains($0.name) }
    parts?.percentEncodedQueryItems = others + paging
    return parts?.url ?? url
  }

  private static func number(_ name: String, in response: Reply) throws -> Int? {
    guard let text = response.header(name) else { return nil }
    guard let number = Int(text), (0..<Int.max).contains(number) else {
      throw failure("The feed's \(name) header is not a count.")
    }
    return number
  }

  private static func failure(_ message: String, isRetryable: Bool = false) -> BreedError {
    BreedError(code: .malformedFeed, message: message, isRetryable: isRetryable)
  }
}
