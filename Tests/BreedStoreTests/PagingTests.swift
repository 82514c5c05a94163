import TestSupport
import Testing

private func page(_ number: Int?, of total: Int, _ names: String...) -> Stubs.Reply {
  let headers = [
    "Pagination-Count": "\(total)", "Pagination-Limit": "2", "Pagination-Page": number.map(String.init), "ETag": "same",
  ]
  return .json(feed(names)).headers(headers.compactMapValues { $0 })
}

@Suite(.timeLimit(.minutes(2))) struct PagingTests {
  let bench: Bench

  init() throws {
    bench = try Bench()
  }

  @Test func pagesAreFollowedWithTheKeyAndTheRestOfTheQuery() async throws {
    bench.serve(page(0, of: 5, "A", "B"), page(1, of: 5, "C", "{}"), page(2, of: 5, "A"))
    let state = try await bench.repository(.url(url("https://a.invalid/b?q=a%2Bb")).withAPIKey("k")).sync()
    #expect(state.names == ["A", "B", "C"])
    #expect(state.catalog?.warnings.map { $0.prefix(8) } == ["Record 4", "Record 5"])
    #expect(bench.stubs.requests.map(\.url.query) == ["q=a%2Bb", "q=a%2Bb&limit=2&page=1", "q=a%2Bb&limit=2&page=2"])
    #expect(bench.stubs.requests.allSatisfy { $0.header("x-api-key") == "k" })
  }

  @Test func aURLThatPointsIntoTheMiddleStillGivesTheWholeFeed() async throws {
    bench.stubs.on(.query(["page": "0"])).reply(page(0, of: 3, "A", "B"))
    bench.stubs.on(.query(["page": "1"])).reply(page(1, of: 3, "C"))
    #expect(try await bench.repository(.url(url("https://a.invalid/b?page=1"))).sync().names == ["A", "B", "C"])
  }

  @Test func aChangeOnALaterPageIsSeen() async throws {
    bench.serve(page(0, of: 3, "A", "B"), page(1, of: 3, "C"), page(0, of: 3, "A", "B"), page(1, of: 3, "D"))
    try await bench.repository().sync()
    #expect(try await bench.repository().sync().names == ["A", "B", "D"])
    #expect(bench.stubs.requests.allSatisfy { $0.header("If-None-Match") == nil })
  }

  @Test(arguments: [
    (Stubs.Reply.status(500), "HTTP 500"), (page(0, of: 4, "C", "D"), "does not advance"),
    (page(nil, of: 4, "B", "A"), "does not advance"),
    (page(1, of: 4, "A", "B", "C"), "does not advance"), (page(1, of: 4), "2 of the 4"),
    (page(1, of: 3, "C"), "changed"), (.text("<html>"), "Page 2"),
    (.breeds("C").headers(["Pagination-Count": "many"]), "not a count"),
  ])
  func allPagesAreStoredOrNone(second: Stubs.Reply, cause: String) async throws {
    bench.serve(.breeds("Old"), page(0, of: 4, "A", "B"), second)
    try await bench.repository().sync()
    #expect(try await bench.repository().sync().error?.message.contains(cause) == true)
    #expect(await bench.repository().state().names == ["Old"])
  }

  @Test(arguments: [(100_001, 1), (5000, 1000)])
  func tooManyBreedsOrPagesAreRefused(total: Int, requests: Int) async throws {
    bench.stubs.on(.any).reply { page(nil, of: total, "Cat \($0.query["page"] ?? "0")") }
    #expect(try await bench.repository().sync().error?.code == .tooLarge)
    #expect(bench.stubs.requests.count == requests)
  }

  @Test func theSizeLimitCoversAllPagesTogether() async throws {
    bench.serve(page(0, of: 2, "A"), .data(Data(count: 64 << 20)))
    #expect(try await bench.repository().sync().error?.code == .tooLarge)
  }

  @Test func aRefusalSaysThatAKeyIsNeeded() async throws {
    bench.serve(.json(#"{"message": "Sign up first"}"#, status: 403))
    let message = try await bench.repository(.theCatAPI).sync().error?.message
    #expect(
      message == "api.thecatapi.com answered HTTP 403 (Forbidden): \"Sign up first\". The feed may need an API key.")
  }

  private static func linked(_ style: String, _ name: String, next: String?) -> Stubs.Reply {
    let link = next.map { "\"\($0)\"" } ?? "null"
    let beside = ["links": "\"links\": {\"next\": \(link)}", "Link": "\"n\": 1"][style] ?? "\"\(style)\": \(link)"
    let header =
      next.map { "</a,b>; title=\"; rel=next\"; rel=prev, <\($0)>; REL=\"last next\"" } ?? "<?p=1>; rel=first"
    return .json("{\"data\": [{\"name\": \"\(name)\"}], \(beside)}").headers(style == "Link" ? ["Link": header] : [:])
  }

  @Test(arguments: ["Link", "next", "next_page_url", "links"])
  func aLinkToTheNextPageIsFollowedWithTheFeedsKey(style: String) async throws {
    bench.serve(
      Self.linked(style, "A", next: "?p=2").headers(["ETag": "1"]),
      Self.linked(style, "B", next: "https://a.invalid/c"),
      Self.linked(style, "C", next: nil))
    let repository = bench.repository(.url(url("https://a.invalid/b?api_key=sesame")))
    let catalog = try await repository.sync().catalog
    #expect(catalog?.breeds.map(\.name) == ["A", "B", "C"])
    #expect(catalog?.warnings == [])
    #expect(bench.stubs.requests.map(\.url.query) == ["api_key=sesame", "p=2&api_key=sesame", "api_key=sesame"])
    try await repository.sync()
    #expect(bench.stubs.requests.last?.header("If-None-Match") == nil)
  }

  @Test(
    arguments: ["Link", "next"],
    [("https://other.invalid/2", "another origin"), ("/breeds.json", "already read"), ("file:///2", "not an http")])
  func aLinkThatLeadsAwayOrBackFailsTheWholeSync(style: String, fault: (link: String, cause: String)) async throws {
    bench.serve(Self.linked(style, "A", next: "?p=2"), Self.linked(style, "B", next: fault.link))
    let state = try await bench.repository().sync()
    #expect(state.error?.message.contains(fault.cause) == true)
    #expect(state.catalog == nil)
    #expect(bench.stubs.requests.count == 2)
  }

  @Test func pagesThatCannotBeReadAreAnnounced() async throws {
    bench.serve(Self.linked("next", "A", next: "Y3Vyc29y"))
    let file = try bench.folder.write("page.json", #"{"breeds": [{"name": "A"}], "next": "https://a.invalid/2"}"#)
    for feed in [BreedFeed.standard, .url(file)] {
      #expect(try await bench.repository(feed).sync().catalog?.warnings.map { $0.contains("not read") } == [true])
    }
    #expect(bench.stubs.requests.count == 1)
  }

  @Test func aFeedThatGrowsASecondPageBehindA304IsReadAgain() async throws {
    let link = ["Link": "<?p=2>; rel=next"]
    bench.serve(
      .breeds("A").headers(["ETag": "1"]), .status(304, headers: link), .breeds("A").headers(link), .breeds("B"))
    try await bench.repository().sync()
    #expect(try await bench.repository().sync().names == ["A", "B"])
  }

  @Test(arguments: [#"{"name": "A", "id": 2}"#, #"{"name": "A", "origin": "X"}"#])
  func aNamesakeOnTheNextPageIsNoLoop(namesake: String) async throws {
    bench.serve(page(0, of: 3, "A"), page(1, of: 3, namesake), page(2, of: 3, "B"))
    #expect(try await bench.repository().sync().names == ["A", "B"])
  }
}
