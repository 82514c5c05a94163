import BreedFeatures
import TestSupport
import Testing

private struct Cat: Codable, Identifiable, Equatable {
  let id: Int
}

private func cats(_ ids: some Sequence<Int>) -> String {
  "[" + ids.map { #"{"id": \#($0)}"# }.joined(separator: ",") + "]"
}

/// Five cats, two to a page, as each kind of backend sends them by default. `pages` and `records` read them with no option.
@MainActor @Suite(.timeLimit(.minutes(2))) struct PageShapeTests {
  private nonisolated static func reply(of backend: String, to target: String) -> (headers: [String], body: String)? {
    let request = url("http://a.invalid" + target)
    let isFromZero = ["spring", "spring-dto", "hal", "thecatapi"].contains(backend)
    let number = request.queryValue(backend == "strapi" ? "pagination[page]" : "page").flatMap(Int.init)
    let isByOffset = ["postgrest", "postgrest-counted", "skip"].contains(backend)
    let offset = request.queryValue(backend == "skip" ? "skip" : "offset").flatMap(Int.init) ?? 0
    let page = isByOffset ? (offset + 1) / 2 + 1 : number.map { isFromZero ? $0 + 1 : $0 } ?? 1
    let range = page > 3 ? "*" : "\(page * 2 - 2)-\(min(page * 2 - 1, 4))"
    let nextNumber = page < 3 ? "\(page + 1)" : nil
    // A request that has lost the filter gets other cats.
    let items = cats((1...5).dropFirst(page * 2 - 2).prefix(2).map { request.queryValue("kind") == nil ? -$0 : $0 })
    let next = page < 3 ? "/cats?kind=calm&page=\(page + (isFromZero ? 0 : 1))" : nil
    let (link, bareLink) = (next.map { "'\($0)'" } ?? "null", next == nil ? "null" : "'/cats?page=\(page + 1)'")
    let laravel =
      "'current_page': \(page), 'last_page': 3, 'links': [{'url': null}], 'path': '/cats', 'per_page': 2, 'total': 5"
    let spring = "'size': 2, 'number': \(page - 1), 'totalElements': 5, 'totalPages': 3"
    let links = ["Link: " + (next.map { "<\($0)>; rel=\"next\"" } ?? "</cats?page=2>; rel=\"prev\"")]
    return switch backend {
    case "django": page > 3 ? nil : ([], "{'count': 5, 'next': \(link), 'previous': null, 'results': \(items)}")
    case "laravel": ([], "{'data': \(items), 'next_page_url': \(bareLink), \(laravel)}")
    case "laravel-resource": ([], "{'data': \(items), 'links': {'next': \(bareLink)}, 'meta': {\(laravel)}}")
    case "rails-pagy": (["Current-Page: \(page)", "Total-Count: 5"], items)
    case "rails-meta":
      ([], "{'cats': \(items), 'meta': {'current_page': \(page), 'next_page': \(page < 3 ? "\(page + 1)" : "null")}}")
    case "spring": ([], "{'content': \(items), 'sort': [{'property': 'id'}], 'last': \(page == 3), \(spring)}")
    case "spring-dto": ([], "{'content': \(items), 'page': {\(spring)}}")
    case "hal":
      (
        [],
        "{'_embedded': {'catList': \(items)}, '_links': {\(next.map { "'next': {'href': '\($0)'}" } ?? "")}, 'page': {\(spring)}}"
      )
    case "strapi":
      ([], "{'data': \(items), 'meta': {'pagination': {'page': \(page), 'pageSize': 2, 'pageCount': 3, 'total': 5}}}")
    case "github": (links, items)
    case "github-search": (links, "{'total_count': 5, 'incomplete_results': false, 'items': \(items)}")
    case "thecatapi": (["Pagination-Count: 5", "Pagination-Page: \(page - 1)"], items)
    case "count-from-1": (["X-Total-Count: 5"], items)
    case "postgrest": (["Content-Range: \(range)/*"], items)
    case "postgrest-counted", "range-by-page": (["Content-Range: cats \(range)/5"], items)
    case "skip": ([], "{'cats': \(items), 'total': 5, 'skip': \(offset), 'limit': 2}")
    case "kinto": (next.map { ["Next-Page: \($0)"] } ?? [], "{'data': \(items)}")
    case "gitlab": (["X-Next-Page: \(nextNumber ?? "")"], items)
    case "total-pages": (["X-Total-Pages: 3"], items)
    case "pages": ([], "{'items': \(items), 'page': \(page), 'pages': 3}")
    case "packed": ([#"X-Pagination: {"CurrentPage": \#(page), "HasNext": \#(page < 3)}"#], items)
    case "pagy":
      (
        [],
        "{'data': \(items), 'pagy': {'count': 5, 'page': \(page), 'last': 3, 'next': \(nextNumber ?? "null"), 'next_url': '/cats?kind=calm&page=\(nextNumber ?? "")'}}"
      )
    case "pocketbase": ([], "{'items': \(items), 'page': \(page), 'perPage': 2, 'totalItems': -1, 'totalPages': -1}")
    case "404-at-end": page > 3 ? nil : ([], items)
    default: ([], items)
    }
  }

  let stubs = Stubs()

  @available(iOS 17, macOS 14, *) private var library: BreedLibrary {
    BreedLibrary(BreedRepository(world: .test(stubs: stubs)))
  }

  @Test(arguments: [
    ("django", 3), ("laravel", 3), ("laravel-resource", 3), ("rails-pagy", 3), ("rails-meta", 3), ("spring", 3),
    ("spring-dto", 3),
    ("hal", 3), ("strapi", 3), ("github", 3), ("github-search", 3), ("thecatapi", 3), ("count-from-1", 4), ("rails", 5),
    ("404-at-end", 5), ("postgrest", 4), ("postgrest-counted", 3), ("skip", 3), ("kinto", 3), ("gitlab", 3),
    ("total-pages", 4), ("pages", 3), ("packed", 3), ("pagy", 3), ("pocketbase", 3), ("range-by-page", 5),
  ])
  @available(iOS 17, macOS 14, *) func everyPageIsRead(backend: String, requestCount: Int) async throws {
    let server = try LoopbackServer { exchange in
      guard let (headers, body) = Self.reply(of: backend, to: exchange.target) else { return exchange.reply(404) }
      exchange.reply(
        backend == "postgrest-counted" ? 206 : 200, headers, text: body.replacingOccurrences(of: "'", with: "\""))
    }
    let library = BreedLibrary(BreedRepository(world: .live(urls: URLSet(base: url(server.origin)), cache: .inMemory)))
    let list = library.pages(of: Cat.self, at: "cats", query: ["kind": "calm"])
    for count in [2, 4, 5, 5, 5] {
      await list.loadMore()
      #expect(list.items.map(\.id) == Array(1...count))
    }
    #expect(!list.hasMore && list.error == nil && server.requests.count == requestCount)

    let isSilent = ["rails", "404-at-end"].contains(backend)
    let records = library.records(
      of: Cat.self, at: "cats", query: ["kind": "calm"], paging: isSilent ? .byNumber("page") : nil)
    await records.refresh()
    #expect(records.rows.map(\.value.id) == Array(1...5) && records.error == nil)
  }

  @Test(arguments: [#"{"page": {"totalElements": 0}}"#, #"{"data": null}"#, #"{"content": [], "sort": []}"#, "null"])
  @available(iOS 17, macOS 14, *)
  func anEmptyListMayBeLeftOut(json: String) async {
    stubs.on(.any).reply(.json(json))
    let list = library.pages(of: Cat.self, at: "cats")
    await list.loadMore()
    #expect(list.items.isEmpty && !list.hasMore && list.error == nil)
  }

  @Test(arguments: [
    (#"{"pets": [{"id": 1}], "items": [{"id": 2}]}"#, [], #""items", "pets""#), (#"{"id": 1}"#, [], "no list"),
    (#"{"error": "No.", "data": []}"#, [], "is an error"),
    (#"{"data": [{"id": 1}], "total": 9}"#, [1], "is 9, but 1 came"),
    (#"{"data": [{"id": 1}], "next_cursor": "a"}"#, [1], "paging:"),
    (#"{"data": [{"id": 1}], "cursor": "a"}"#, [1], "paging:"),
    (#"{"data": [{"id": 1}], "count": 1, "continuationToken": "a"}"#, [1], "paging:"),
    (#"{"data": [{"id": 1}], "next": "https://other.invalid/2"}"#, [1], "another origin"),
    (#"{"data": [{"id": 1}, {"ID": "x"}], "total": 2}"#, [1], "data[1].ID"),
  ])
  @available(iOS 17, macOS 14, *) func whatIsMissingFromAListIsNamed(json: String, ids: [Int], cause: String) async {
    stubs.on(.any).reply(.json(json))
    let list = library.pages(of: Cat.self, at: "cats")
    for _ in 0..<3 { await list.loadMore() }
    #expect(list.items.map(\.id) == ids)
    #expect(list.error?.message.contains(cause) == true, "\(list.error?.message ?? "")")
  }

  @Test(arguments: [true, false]) @available(iOS 17, macOS 14, *) func aDeletionBetweenTwoPagesSkipsNothing(
    hasTotal: Bool
  ) async {
    let ids = Locked(Array(1...6))
    stubs.on(.any).reply { request in
      let page = ids.value.dropFirst((request.query["page"].flatMap(Int.init) ?? 0) * 2).prefix(2)
      return .json(cats(page)).headers(hasTotal ? ["X-Total-Count": "\(ids.value.count)"] : [:])
    }
    let library = library
    let list = library.pages(of: Cat.self, at: "cats", maxAge: .seconds(60))
    for _ in 0..<2 { await list.loadMore() }
    ids.withLock { $0.removeFirst() }
    if !hasTotal {
      // Only the first page is read again, as by another screen, and the second is still fresh.
      _ = try? await library.repository.value([Cat].self, at: "cats", maxAge: .zero)
      let view = Task { await list.run() }
      try? await eventually { list.items.first?.id == 2 && !list.isLoading }
      view.cancel()
    }
    for _ in 0..<4 { await list.loadMore() }
    #expect(list.items.map(\.id) == Array(2...6) && list.error == nil)
  }

  @Test(arguments: [Stubs.Reply.json(#"{"data": []}"#), .status(404), .status(400)])
  @available(iOS 17, macOS 14, *) func aGuessThatTheServerDoesNotTakeNamesTheOption(later: Stubs.Reply) async {
    stubs.on(.any).reply(.json(#"{"data": [{"id": 1}], "has_more": true}"#), later)
    let list = library.pages(of: Cat.self, at: "cats")
    for _ in 0..<3 { await list.loadMore() }
    #expect(list.items.map(\.id) == [1] && list.error?.message.contains("paging:") == true)
  }

  @Test(arguments: [
    #""total": 12999"#, #""cursor": "a", "has_more": false"#, #""cursor": "a", "total": 1"#, #""cursor": null"#,
  ])
  @available(iOS 17, macOS 14, *) func aValueThatPromisesNoFurtherPageIsNoError(beside: String) async {
    stubs.on(.any).reply(.json(#"{"items": [{"id": 1}], \#(beside)}"#))
    let list = library.pages(of: Cat.self, at: "cats")
    for _ in 0..<3 { await list.loadMore() }
    #expect(list.items.map(\.id) == [1] && !list.hasMore && list.error == nil)
  }

  @Test @available(iOS 17, macOS 14, *) func anOffsetCountsOnFromThatOfTheQuery() async {
    stubs.on(.any).reply { .json(cats((1...5).dropFirst($0.query["from"].flatMap(Int.init) ?? 0).prefix(3))) }
    let list = library.pages(of: Cat.self, at: "cats", query: ["from": "1"], paging: .byOffset("from"))
    for _ in 0..<4 { await list.loadMore() }
    #expect(list.items.map(\.id) == [2, 3, 4, 5] && !list.hasMore && list.error == nil)
    #expect(stubs.requests.map { $0.query["from"] } == ["1", "4", "5"])
  }

  @Test @available(iOS 17, macOS 14, *) func aRefreshAfterADeletionAsksForEachPageOnce() async {
    let ids = Locked(Array(1...8))
    stubs.on(.any).reply { request in
      let page = ids.value.dropFirst((request.query["page"].flatMap(Int.init) ?? 0) * 2).prefix(2)
      return .json(cats(page)).headers(["X-Total-Count": "\(ids.value.count)"])
    }
    let list = library.pages(of: Cat.self, at: "cats", maxAge: .seconds(60))
    for _ in 0..<4 { await list.loadMore() }
    ids.withLock { $0.removeFirst() }
    await list.refresh()
    await list.loadMore()
    #expect(list.items.map(\.id) == Array(2...8))
    #expect(stubs.requests.dropFirst(4).map { $0.query["page"] } == [nil, "1", "2", "3"])
  }

  @Test(arguments: ["?page=2", "https://www.a.invalid/v2/cats?page=2"]) @available(iOS 17, macOS 14, *)
  func linksAreFollowedFromWhereARedirectLedAlsoOutOfTheCache(link: String) async {
    stubs.on(.any).reply { request in
      guard request.url.host == "www.a.invalid" else {
        return .redirect(to: "https://www.a.invalid/v2/cats", status: 301)
      }
      return request.query.isEmpty ? .json(cats([1])).headers(["Link": "<\(link)>; rel=next"]) : .json(cats([2]))
    }
    let repository = BreedRepository(world: .test(stubs: stubs))
    for _ in 0..<2 {
      let list = BreedLibrary(repository).pages(of: Cat.self, at: "cats", maxAge: .seconds(60))
      for _ in 0..<3 { await list.loadMore() }
      #expect(list.items.map(\.id) == [1, 2] && list.error == nil)
    }
    #expect(stubs.requests.count == 3)
  }

  @Test(arguments: ["code", "shelter_key"]) @available(iOS 17, macOS 14, *)
  func aLinkGetsBackTheKeyThatWasNotStored(name: String) async {
    let key = "Zk3xQ9vLm2Rt7WbY"
    stubs.on(.any).reply(.json(cats([1])).headers(["Link": "<?page=2&\(name)=\(key)>; rel=next"]), .json(cats([2])))
    let list = library.pages(of: Cat.self, at: "cats", query: [name: key])
    for _ in 0..<2 { await list.loadMore() }
    #expect(list.items.map(\.id) == [1, 2] && stubs.requests.map { $0.query[name] } == [key, key])
  }

  @Test @available(iOS 17, macOS 14, *) func aCursorThatChangesLeadsToItsNewPage() async {
    let cursor = Locked("a&b")
    stubs.on(.any).reply { request in
      guard let after = request.query["after"] else {
        return .json(#"{"p": {"c": \#(cats([1]))}, "m": "\#(cursor.value)"}"#)
      }
      return .json(#"{"p": {"c": \#(cats([after.count]))}, "m": null}"#)
    }
    let list = library.pages(of: Cat.self, at: "cats", itemsAt: "p.c", paging: .byCursor("after", from: "m"))
    for _ in 0..<3 { await list.loadMore() }
    #expect(list.items.map(\.id) == [1, 3] && !list.hasMore)
    cursor.withLock { $0 = "other" }
    await list.refresh()
    #expect(list.items.map(\.id) == [1, 5] && !list.hasMore)
  }

  @Test(arguments: [
    (#""_mark": "a", "mark": "b""#, "mark"), (#""Meta": {"next_mark": "b"}"#, "meta.nextMark"),
    (#""meta.next_mark": "b""#, "meta.nextMark"),
  ])
  @available(iOS 17, macOS 14, *)
  func aCursorIsAtItsExactKeyOrElseAtAnotherSpelling(members: String, path: String) async {
    stubs.on(.any).reply(.json(#"{"data": \#(cats([1])), \#(members)}"#), .json(#"{"data": []}"#))
    let library = BreedLibrary(BreedRepository(world: .test(stubs: stubs)))
    let list = library.pages(of: Cat.self, at: "cats", paging: .byCursor("after", from: path))
    for _ in 0..<2 { await list.loadMore() }
    #expect(stubs.requests.map { $0.query["after"] } == [nil, "b"])
  }

  @Test @available(iOS 17, macOS 14, *) func aListKeepsWorkingWithoutItsLibrary() async throws {
    stubs.on(.any).reply(.json(cats([1])), .json(cats([2])))
    let repository = BreedRepository(world: .test(stubs: stubs))
    let list = BreedLibrary(repository).pages(of: Cat.self, at: "cats")
    let view = Task { await list.run() }
    try await eventually { list.items.map(\.id) == [1] }
    await repository.invalidate("cats")
    try await eventually { list.items.map(\.id) == [2] }
    view.cancel()
  }
}
