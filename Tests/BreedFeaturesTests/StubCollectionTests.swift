import BreedFeatures
import TestSupport
import Testing

/// Each way to read a list, against `stubs.collection`.
@MainActor @Suite(.timeLimit(.minutes(2))) struct StubCollectionTests {
  struct Item: Codable, Identifiable, Equatable { var id: Int }

  let stubs = Stubs()

  /// Lengths of 5 and 10 are those at which a list with no word on paging would be probed.
  @Test(arguments: [(0, nil, 1), (5, nil, 1), (5, 5, 1), (10, 5, 2), (11, 5, 3)], ["records", "pages"])
  @available(iOS 17, macOS 14, *)
  func aListEndsWithOneRequestForEachPage(list: (count: Int, pageSize: Int?, requests: Int), reader: String) async {
    let items = (0..<list.count).map { Item(id: $0 + 1) }
    stubs.collection(at: "/items", items, pageSize: list.pageSize)
    let library = BreedLibrary(BreedRepository(world: .test(stubs: stubs), feed: .off))
    if reader == "records" {
      let records = library.records(of: Item.self, at: "items")
      await records.refresh()
      #expect(records.rows.map(\.value) == items && records.isComplete && records.error == nil)
    } else {
      let pages = library.pages(of: Item.self, at: "items")
      for _ in 0..<5 { await pages.loadMore() }
      #expect(pages.items == items && !pages.hasMore && pages.error == nil)
    }
    #expect(stubs.requests.count == list.requests)
  }

  @Test func aPageIsFetchedAsAnArrayOverASocket() async throws {
    let collection = stubs.collection(at: "/items", (1...3).map(Item.init), pageSize: 2)
    let server = try LoopbackServer(serving: [collection])
    let world = World(session: URLSession(configuration: .ephemeral), urls: URLSet(base: url(server.origin)))
    let page = try await BreedRepository(world: world).fetch([Item].self, at: "items")
    #expect(page.value.map(\.id) == [1, 2] && page.header("X-Total-Count") == "3")
    #expect(page.header("Link") == #"<\#(server.origin)/items?page=2>; rel="next""#)
  }
}
