import TestSupport
import Testing

private func page(_ number: Int?, of total: Int, _ names: String...) -> Stubs.Reply {
  let headers = [
    "Pagination-Count": "\(total)", "Pagination-Limit": "2", "Pagination-Page": number.map(String.init), "ETag": "same",
  ]
  return .json(feed(names)).headers(headers.compactMapValues { $0 })
}

@Suite(.timeLimit(.minutes(2))) struct PagingTests {
  let harness: Harness

  init() throws {
    harness = try Harness()
  }

  @Test func pagesAreFollowedWithTheKeyAndTheRestOfTheQuery() async throws {
    harness.serve(page(0, of: 5, "A", "B"), page(1, of: 5, "C", "{}"), page(2, of: 5, "A"))
    let state = try await harness.repository(.url(url("https://a.invalid/b?q=a%2Bb")).withAPIKey("k")).sync()
    #expect(state.names == ["A", "B", "C"])
    #expect(state.catalog?.warnings.map { $0.prefix(8) } == ["Record 4", "Record 5"])
    #expect(harness.stubs.requests.map(\.url.query) == ["q=a%2Bb", "q=a%2Bb&limit=2&page=1", "q=a%2Bb&limit=2&page=2"])
    #expect(harness.stubs.requests.allSatisfy { $0.header("x-api-key") == "k" })
  }

  @Test func aURLThatPointsIntoTheMiddleStillGivesTheWholeFeed() async throws {
    harness.stubs.on(.query(["page": "0"])).reply(page(0, of: 3, "A", "B"))
    harness.stubs.on(.query(["page": "1"])).reply(page(1, of: 3, "C"))
    #expect(try await harness.repository(.url(url("https://a.invalid/b?page=1"))).sync().names == ["A", "B", "C"])
  }

  @Test func aChangeOnALaterPageIsSeen() async throws {
    harness.serve(page(0, of: 3, "A", "B"), page(1, of: 3, "C"), page(0, of: 3, "A", "B"), page(1, of: 3, "D"))
    try await harness.repository().sync()
    #expect(try await harness.repository().sync().names == ["A", "B", "D"])
    #expect(harness.stubs.requests.allSatisfy { $0.header("If-None-Match") == nil })
  }

  @Test(arguments: [
    (Stubs.Reply.status(500), "HTTP 500"), (page(0, of: 4, "C", "D"), "does not advance"),
    (page(nil, of: 4, "B", "A"), "does not advance"),
    (page(1, of: 4, "A", "B", "C"), "does not advance"), (page(1, of: 4), "is 4, but 2 came"),
    (page(1, of: 3, "C"), "changed"), (.text("<html>"), "Page 2"),
    (.breeds("C").headers(["Pagination-Count": "many"]), "not a count"),
  ])
  func allPagesAreStoredOrNone(second: Stubs.Reply, cause: String) async throws {
    harness.serve(.breeds("Old"), page(0, of: 4, "A", "B"), second)
    try await harness.repository().sync()
    #expect(try await harness.repository().sync().error?.message.contains(cause) == true)
    #expect(await harness.repository().state().names == ["Old"])
  }

  @Test(arguments: [(100_001, 1), (5000, 1000)])
  func tooManyBreedsOrPagesAreRefused(total: Int, requests: Int) async throws {
    harness.stubs.on(.any).reply { page(nil, of: total, "Cat \($0.query["page"] ?? "0")") }
    #expect(try await harness.repository().sync().error?.code == .tooLarge)
    #expect(harness.stubs.requests.count == requests)
  }

  @Test func theSizeLimitCoversAllPagesTogether() async throws {
    harness.serve(page(0, of: 2, "A"), .data(Data(count: 64 << 20)))
    #expect(try await harness.repository().sync().error?.code == .tooLarge)
  }

  @Test func aRefusalSaysThatAKeyIsNeeded() async throws {
    harness.serve(.json(#"{"message": "Sign up first"}"#, status: 403))
    let message = try await harness.repository(.theCatAPI).sync().error?.message
    #expect(
      message
        == "api.thecatapi.com answered HTTP 403 (\(HTTPURLResponse.localizedString(forStatusCode: 403))): \"Sign up first\". The feed may need an API key."
    )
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
    harness.serve(
      Self.linked(style, "A", next: "?p=2").headers(["ETag": "1"]),
      Self.linked(style, "B", next: "https://a.invalid/c"),
      Self.linked(style, "C", next: nil))
    let repository = harness.repository(.url(url("https://a.invalid/b?api_key=sesame")))
    let catalog = try await repository.sync().catalog
    #expect(catalog?.breeds.map(\.name) == ["A", "B", "C"])
    #expect(catalog?.warnings == [])
    #expect(harness.stubs.requests.map(\.url.query) == ["api_key=sesame", "p=2&api_key=sesame", "api_key=sesame"])
    try await repository.sync()
    #expect(harness.stubs.requests.last?.header("If-None-Match") == nil)
  }

  @Test(
    arguments: ["Link", "next"],
    [("https://other.invalid/2", "another origin"), ("/breeds.json", "already read"), ("file:///2", "not an http")])
  func aLinkThatLeadsAwayOrBackFailsTheWholeSync(style: String, fault: (link: String, cause: String)) async throws {
    harness.serve(Self.linked(style, "A", next: "?p=2"), Self.linked(style, "B", next: fault.link))
    let state = try await harness.repository().sync()
    #expect(state.error?.message.contains(fault.cause) == true)
    #expect(state.catalog == nil)
    #expect(harness.stubs.requests.count == 2)
  }

  @Test func pagesThatCannotBeReadFailUnlessOnePageWasAskedFor() async throws {
    harness.serve(Self.linked("next", "A", next: "Y3Vyc29y"))
    #expect(try await harness.repository().sync().error?.message.contains("more pages") == true)
    let file = try harness.folder.write("page.json", #"{"breeds": [{"name": "A"}], "next": "https://a.invalid/2"}"#)
    for feed in [BreedFeed.standard.reading(.init(paging: .firstPageOnly)), .url(file)] {
      #expect(try await harness.repository(feed).sync().catalog?.warnings.map { $0.contains("not read") } == [true])
    }
    #expect(harness.stubs.requests.count == 2)
  }

  @Test(arguments: [(0, false), (1, false), (1, true)])
  func noPageIsSkippedOrRepeatedWhereverTheServerCountsFrom(first: Int, sendsAllUnlessAsked: Bool) async throws {
    harness.stubs.on(.any).reply { request in
      guard let number = request.query["p"].flatMap(Int.init) ?? (sendsAllUnlessAsked ? nil : first) else {
        return Self.data("ABCDEF")
      }
      return Self.data(String("ABCDEF".dropFirst((number - first) * 2).prefix(2)))
    }
    #expect(try await repository(.byNumber("p")).sync().names == ["A", "B", "C", "D", "E", "F"])
  }

  @Test func aFeedThatGrowsASecondPageBehindA304IsReadAgain() async throws {
    let link = ["Link": "<?p=2>; rel=next"]
    harness.serve(
      .breeds("A").headers(["ETag": "1"]), .status(304, headers: link), .breeds("A").headers(link), .breeds("B"))
    try await harness.repository().sync()
    #expect(try await harness.repository().sync().names == ["A", "B"])
  }

  @Test(arguments: [#"{"name": "A", "id": 2}"#, #"{"name": "A", "origin": "X"}"#])
  func aRepeatedNameOnTheNextPageIsNotALoop(namesake: String) async throws {
    harness.serve(page(0, of: 3, "A"), page(1, of: 3, namesake), page(2, of: 3, "B"))
    #expect(try await harness.repository().sync().names == (namesake.contains("id") ? ["A", "A", "B"] : ["A", "B"]))
  }

  private static func data(_ names: String, _ beside: String = "") -> Stubs.Reply {
    let records = names.map { "{\"name\": \"\($0)\"}" }.joined(separator: ", ")
    return .json("{\"data\": [\(records)], \(beside.replacingOccurrences(of: "'", with: "\""))}")
  }

  private func repository(_ paging: BreedFeed.Format.Paging, at address: String = "https://a.invalid/b?q=1")
    -> BreedRepository
  {
    var format = BreedFeed.Format()
    format.paging = paging
    return harness.repository(.url(url(address)).reading(format))
  }

  @Test(arguments: [
    ("'total': 50", true), ("'a': {'b': {'total': '3'}}", true), ("'offset': 'itr/rec'", true),
    ("'total_pages': 2", true),
    ("'meta': {'pagination': {'pageCount': 2}}", true), ("'count': 2, 'next': false, 'offset': 0", false),
    ("'likes': {'count': 9}, 'total_pages': 1", false), ("'page': 1, 'pages': 3", true), ("'total': 12999", true),
    ("'cursor': 'abc'", true), ("'cursor': 'abc', 'count': 2", true), ("'cursor': 'abc', 'total': 2", false),
    ("'continuationToken': 'abc'", true), ("'paging': {'cursors': {'after': 'abc'}}", true),
    ("'pagy': {'next': 2}", true), ("'page': 1, 'perPage': 2, 'totalItems': -1", true),
    ("'page': 1, 'perPage': 30, 'totalItems': -1", false), ("'page': 1, 'limit': 2", true),
  ])
  func aFirstPageNeverPassesForTheWholeFeed(beside: String, hasMore: Bool) async throws {
    harness.serve(Self.data("ABC"), Self.data("AB", beside))
    try await harness.repository().sync()
    let state = try await harness.repository().sync()
    #expect((state.error?.message.contains("more pages") == true) == hasMore)
    #expect(state.names?.count == (hasMore ? 3 : 2))
  }

  @Test(arguments: Wire.kinds, [["X-Next-Page": "2"], ["X-Total-Pages": "3"], ["Content-Range": "0-0/*"]])
  func aSignInAHeaderIsHeededEvenIfTheBodyIsTheSame(kind: String, sign: [String: String]) async throws {
    let headers = Locked(["X-Next-Page": ""])
    let wire = try Wire(kind) { _ in Answer(headers: headers.value, body: Data(feed("A").utf8)) }
    #expect(try await wire.repository().sync().error == nil)
    headers.withLock { $0 = sign }
    #expect(try await wire.repository().sync().error?.remedy == .paging)
  }

  @Test(arguments: Wire.kinds, [(200, "*"), (206, "3")])
  func aContentRangeIsFollowedByOffset(kind: String, reply: (status: Int, total: String)) async throws {
    let wire = try Wire(kind) { seen in
      let offset = url("http://a.invalid" + seen.target).queryValue("offset").flatMap(Int.init) ?? 0
      let names = Array(["A", "B", "C"].dropFirst(offset).prefix(2))
      let range = names.isEmpty ? "*" : "\(offset)-\(offset + names.count - 1)"
      let headers = ["Content-Range": "\(range)/\(reply.total)"]
      return Answer(status: reply.status, headers: headers, body: Data(feed(names).utf8))
    }
    #expect(try await wire.repository().sync().names == ["A", "B", "C"])
  }

  @Test func anOffsetCountsTheRecordsAndTheFormatIsStored() async throws {
    harness.serve(Self.data("AB"), Self.data("C"), Self.data(""))
    let repository = repository(.byOffset("skip"))
    #expect(try await repository.sync().names == ["A", "B", "C"])
    #expect(harness.stubs.requests.map(\.url.query) == ["q=1", "q=1&skip=2", "q=1&skip=3"])
    #expect(try await repository.cache.usage().feeds.first?.format.paging == .byOffset("skip"))
  }

  @Test(arguments: Wire.kinds) func aTotalInAHeaderIsCheckedEvenIfTheBodyIsTheSame(kind: String) async throws {
    let total = Locked("1")
    let wire = try Wire(kind) { seen in
      let headers = ["ETag": "1", "X-Total-Count": total.value]
      return seen.headers["if-none-match"] == nil
        ? Answer(headers: headers, body: Data(feed("A").utf8)) : Answer(status: 304, headers: headers)
    }
    #expect(try await wire.repository().sync().catalog?.warnings == [])
    total.withLock { $0 = "9" }
    #expect(try await wire.repository().sync().error?.message.contains("X-Total-Count") == true)
  }

  @Test(arguments: [data(""), data("C", "'total': 3"), data("", "'total': 0")])
  func linkedPagesMustAddUpToAnyTotal(second: Stubs.Reply) async throws {
    harness.serve(Self.data("AB", "'total': 4, '@odata.nextLink': 'b?$skip=2'"), second)
    #expect(try await harness.repository().sync().error?.message.contains("\"total\" is 4") == true)
  }

  @Test(
    arguments: Wire.kinds,
    [
      (#"<?p=2>; title="a < b"; rel="next""#, 2), (#"<?p=2>; title="say \"hi, <x>"; rel=next"#, 2),
      (#"<?p=2>; rel=next; anchor="/other""#, 1), (#"<?p=2>; rel=prev; rel=next"#, 1),
    ])
  func aLinkHeaderIsReadByItsGrammar(kind: String, link: (header: String, count: Int)) async throws {
    let wire = try Wire(kind) {
      $0.target.hasSuffix("p=2") ? .right : Answer(headers: ["Link": link.header], body: Data(feed("A").utf8))
    }
    #expect(try await wire.repository().sync().names?.count == link.count)
  }

  @Test func anHTTPLinkToTheHostOfASecureFeedIsAskedOverHTTPS() async throws {
    harness.serve(Self.data("A", "'next': 'http://a.invalid/b?p=2'"), Self.data("B"))
    #expect(try await harness.repository(.url(url("https://a.invalid/b"))).sync().names == ["A", "B"])
    #expect(harness.stubs.requests.last?.url == url("https://a.invalid/b?p=2"))
  }

  @Test(arguments: [("?q=1", ["q=1", "q=1&p=1", "q=1&p=2"]), ("?p=0", ["p=0", "p=1", "p=2"])])
  func pagesAreCountedUntilOneIsEmpty(query: String, asked: [String]) async throws {
    harness.serve(Self.data("AB", "'has_more': true"), Self.data("C"), Self.data(""))
    let catalog = try await repository(.byNumber("p"), at: "https://a.invalid/b" + query).sync().catalog
    #expect(catalog?.breeds.count == 3)
    #expect(catalog?.warnings == [])
    #expect(harness.stubs.requests.map(\.url.query) == asked)
  }

  @Test(arguments: [("'total': 2", ["A", "B"]), ("'total': 3", nil), ("", nil)])
  func aMissingPageIsTheEndOnlyOnceTheTotalHasCome(beside: String, names: [String]?) async throws {
    harness.serve(Self.data("AB", beside), .status(404))
    #expect(try await repository(.byNumber("p")).sync().names == names)
  }

  @Test(
    arguments: [("'total': 3", true), ("'total_pages': 2", true), ("'total': 4", false), ("", false)], [false, true])
  func aRepeatedLastPageIsTheEndOnlyOnceTheTotalHasCome(total: (text: String, isEnd: Bool), isLinked: Bool) async throws
  {
    let beside = total.text.isEmpty ? "" : total.text + ", "
    harness.serve(Self.data("AB", beside + "'next': '?p=2'"), Self.data("C", beside + "'next': '?p=2'"))
    let state = try await (isLinked ? harness.repository() : repository(.byNumber("p"))).sync()
    #expect(state.names == (total.isEnd ? ["A", "B", "C"] : nil))
    #expect(state.catalog?.warnings ?? [] == [])
  }

  @Test func aServerThatIgnoresTheNumberIsAnError() async throws {
    harness.serve(Self.data("AB"))
    #expect(try await repository(.byNumber("pgae")).sync().error?.message.contains("does not advance") == true)
  }

  @Test func aCursorIsSentBackUntilThereIsNoneAndTheFormatIsStored() async throws {
    harness.serve(
      Self.data("A", "'m': {'c': 'a+b/&=é'}"), Self.data("B", "'m': {'c': 7}"), Self.data("C", "'m': {'c': null}"))
    let repository = repository(.byCursor("after", from: "m.c"))
    #expect(try await repository.sync().names == ["A", "B", "C"])
    #expect(harness.stubs.requests.map(\.url.query) == ["q=1", "q=1&after=a%2Bb%2F%26%3D%C3%A9", "q=1&after=7"])
    #expect(try await repository.cache.usage().feeds.first?.format.paging == .byCursor("after", from: "m.c"))
  }
}
