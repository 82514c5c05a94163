import TestSupport
import Testing

@testable import BreedAPI

@Suite struct PagingHintsTests {
  private func hints(beside: String, headers: [String: String] = [:]) throws -> PagingHints {
    let json = "{'items': [{'id': 1}], \(beside)}".replacingOccurrences(of: "'", with: "\"")
    return try ListLayout(of: Data(json.utf8), itemsAt: nil, name: "cats").hints { headers[$0] }
  }

  @Test(arguments: [
    ("'ok': true", true, false), ("'total': 12999", true, false), ("'total': 1", false, false),
    ("'next': null", false, true), ("'cursor': null", false, true), ("'cursor': 'a'", false, false),
    ("'pages': 1", false, false), ("'page': 1, 'perPage': 30, 'totalItems': -1", false, true),
    ("'page': 1, 'perPage': 1, 'totalItems': -1", false, false),
  ])
  func aBodyIsSilentOrStatesItsEnd(beside: String, isSilent: Bool, isLast: Bool) throws {
    let hints = try hints(beside: beside)
    #expect(hints.isSilent == isSilent && hints.isLast == isLast)
  }

  @Test(arguments: [
    ("Link", "</a.css>; rel=preload", true, false), ("Link", "<?page=1>; rel=prev", false, true),
    ("X-Next-Page", "", false, true), ("Content-Range", "0-0/1", false, true), ("Content-Range", "*/*", false, true),
    ("Content-Range", "0-0/*", false, false), ("Content-Range", "bytes 0-9/30", true, false),
  ])
  func aHeaderIsSilentOrStatesTheEnd(name: String, value: String, isSilent: Bool, isLast: Bool) throws {
    let hints = try hints(beside: "'ok': true", headers: [name: value])
    #expect(hints.isSilent == isSilent && hints.isLast == isLast)
  }

  @Test(arguments: [
    ("'total': 12999", nil), ("'total': 10000", 10_000), ("'total': 12999, 'page': 1", 12_999),
    ("'total_count': 12999", 12_999), ("'totalItems': -1", nil),
  ])
  func aLargeTotalThatStandsAloneMayBeAPrice(beside: String, total: Int?) throws {
    #expect(try hints(beside: beside).total?.value == total)
  }
}
