import TestSupport
import Testing

@testable import BreedStore

private let cats = "[" + (0..<6).map { "{'id': \($0), 'name': 'Cat \($0)'}" }.joined(separator: ", ") + "]"

/// A single quote stands for a double one.
private func json(_ text: String) -> Stubs.Reply { .json(text.replacingOccurrences(of: "'", with: "\"")) }

@Suite(.timeLimit(.minutes(2))) struct DataLossGuardTests {
  let harness: Harness

  init() throws {
    harness = try Harness()
  }

  @Test(arguments: [
    ("{'results': \(cats), 'status': 'OK'}", "{'results': [], 'status': 'DENIED'}", "\"status\" says \"DENIED\""),
    ("{'data': \(cats), 'meta': {'kod': 0}}", "{'data': [], 'meta': {'kod': 17}}", "\"meta.kod\" says \"17\""),
    ("{'data': \(cats)}", "{'code': 422, 'data': [{'name': 'api_key'}]}", "\"code\" says \"422\""),
    ("{'data': \(cats), 'version': 2}", "[]", "it has no \"version\""),
    ("{'breeds': \(cats)}", "{'deleted_breeds': []}", "now \"deleted_breeds\""),
    (cats, "[{'name': 'limit', 'reason': 'too high'}]", "have \"reason\""),
    (cats, "[{'name': 'limit', 'description': 'too high'}]", "have \"description\""),
  ])
  func aDestructiveReplyWithChangedMetadataKeepsTheCacheUntilAReload(good: String, destructive: String, quote: String)
    async throws
  {
    harness.serve(json(good), json(destructive), json(destructive))
    try await harness.repository().sync()
    let state = try await harness.repository().sync()
    #expect(state.error?.code == .malformedFeed)
    #expect(state.error?.message.contains(quote) == true, "\(state)")
    #expect(await harness.repository().state().names?.count == 6)
    #expect(try #require(try await harness.repository().reload().names).count < 2)
  }

  @Test(arguments: [
    (cats, "[{'id': 9, 'name': 'Other'}]", 1), (cats, "[{'name': 'Cat 1', 'coat': 'long'}]", 1), (cats, "[]", 0),
    ("{'breeds': \(cats), 'version': 2}", "{'breeds': [], 'version': 2}", 0),
    ("{'data': \(cats), 'meta': {'totalCount': 6, 'to': 6}}", "{'data': [], 'meta': {'totalCount': 0}}", 0),
    ("{'data': \(cats), 'message': 'Found'}", "{'data': [], 'success': true, 'message': 'None'}", 0),
    ("{'data': \(cats), 'made': 1}", "{'data': [{'name': 'Cat 1'}], 'made': 2}", 1),
    ("{'data': \(cats), 'made': 1}", "{'data': [{'id': 1, 'name': 'Chat 1'}], 'made': 2}", 1),
    ("{'data': \(cats), 'made': 1}", "{'data': [{'name': 'A'}, {'name': 'B'}, {'name': 'C'}], 'made': 2}", 3),
  ])
  func aFeedCanStillShrink(before: String, after: String, count: Int) async throws {
    harness.serve(json(before), json(after))
    try await harness.repository().sync()
    let state = try await harness.repository().sync()
    #expect(state.error == nil)
    #expect(state.names?.count == count)
  }

  @Test(arguments: [
    ("'2026-01-01T10:00:00.123Z'", "'2026-01-02T11:30:00+01:00'", true), ("1767225600", "1767225699.5", true),
    ("'1767225600000'", "'1767225699000'", true), ("'01.02.2026 10:00'", "'02/02/2026 9:00 PM CEST'", true),
    ("'Thu, 01 Jan 2026 00:00:00 GMT'", "'Fri Jan  2 00:00:00 UTC 2026'", true), ("0", "17", false),
    ("'2026-01-01'", "'2026-01-02 quota exceeded'", false), ("'2026-01-01'", "'Marked 1'", false),
  ])
  func aDateBesideAnEmptyListIsNoDifference(before: String, after: String, isEmptied: Bool) async throws {
    harness.serve(json("{'data': \(cats), 'meta': {'at': \(before)}}"), json("{'data': [], 'meta': {'at': \(after)}}"))
    try await harness.repository().sync()
    #expect(try await harness.repository().sync().names?.count == (isEmptied ? 0 : 6))
  }

  @Test(arguments: [
    ("[{'id': 0, 'name': 'Cat 0'}, {'id': 1, 'name': null}]", 2), ("[{'name': 'Cat 0'}, {'x': 1}, {'x': 2}]", 6),
    ("[{'name': 'Cat 0'}, {'x': 1}]", 1),
  ])
  func aRecordThatHasLostItsNameKeepsItsBreed(after: String, count: Int) async throws {
    harness.serve(json(cats), json(after))
    try await harness.repository().sync()
    #expect(try await harness.repository().sync().names?.count == count)
  }

  @Test func aFeedThatWasStoredWithItsKeyOpensAndLosesTheKeyAtItsNextSync() async throws {
    let address = "https://a.invalid/b?code=Zk3xQ9vLm2Rt7WbY4nHs8JdC"
    let feed = BreedFeed.url(url(address)).scoped(to: "ada")
    harness.serve(json(cats))
    try await harness.repository(feed).sync()
    try harness.database().execute("UPDATE feed SET source = '\(address)#scope=ada', needs_credentials = 0")
    #expect(await harness.repository(feed).state().names?.count == 6)
    #expect(try await harness.repository().cache.usage().feeds.map(\.source) == [feed.source(in: .bundled)])
    #expect(try await harness.repository(feed).sync().catalog?.changes.added == 0)
    #expect(try !harness.cacheContains("Zk3xQ9"))
  }

  @Test func aChangeOfFormatBypassesTheGuard() async throws {
    harness.serve(json("{'data': \(cats), 'other': [{'name': 'A'}]}"))
    try await harness.repository().sync()
    #expect(try await harness.repository(.standard.reading(.init(records: "other"))).sync().names == ["A"])
  }

  @Test(arguments: [("'kod': 17, 'made': 4", 6), ("'kod': 0, 'made': 4", 1)])
  func anEmptyLastPageIsCheckedToo(beside: String, count: Int) async throws {
    let first = "{'data': [{'name': 'Cat 0'}], 'next': '?p=2', 'kod': 0, 'made': 3}"
    harness.serve(json("{'data': \(cats), 'kod': 0, 'made': 1}"), json(first), json("{'data': [], \(beside)}"))
    try await harness.repository().sync()
    #expect(try await harness.repository().sync().names?.count == count)
  }

  @Test(arguments: ["Abyssinian", "short-hair"])
  func aKeyThatIsAlsoAWordOfTheFeedDoesNotCorruptIt(key: String) async throws {
    harness.stubs.on(.any).reply(.breeds(#"{"name": "Abyssinian", "coat": "short-hair"}"#).headers(["ETag": "1"]))
    harness.stubs.on(.header("If-None-Match")).reply(.status(304))
    #expect(try await harness.repository(.standard.withAPIKey(key)).sync().names == ["Abyssinian"])
    let catalog = try await harness.repository(.standard.withAPIKey("corrected-1")).sync().catalog
    #expect(catalog?.breeds.first?.details["coat"]?.text == "short-hair")
    #expect(catalog?.warnings == [])
  }
}
