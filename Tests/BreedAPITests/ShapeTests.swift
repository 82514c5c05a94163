import TestSupport
import Testing

@testable import BreedAPI

private func read(_ text: String, _ format: BreedFeed.Format = .init()) throws -> FeedContent {
  try FeedDecoder.decode(Data(text.replacingOccurrences(of: "'", with: "\"").utf8), format: format)
}

/// The breeds as compact JSON. Here, as in the feeds, a single quote stands for a double one.
private func listing(_ content: FeedContent) throws -> String {
  let encoder = JSONEncoder()
  encoder.outputFormatting = [.sortedKeys, .withoutEscapingSlashes]
  return try encoder.encode(content.breeds).text.replacingOccurrences(of: "\"", with: "'")
}

@Suite struct ShapeTests {
  static let list = "[{'name': 'Manx'}, {'name': 'Korat'}]"

  @Test(
    arguments: ["Breeds", "cat_breeds", "cats", "DATA", "results", "items", "records"].map {
      "{'n': 2, '\($0)': \(list)}"
    } + [
      "{'data': {'breeds': \(list)}, 'errors': [], 'error': false}", "{'breeds': \(list), 'data': []}",
      "{'catBreeds': ['Manx', ' Korat']}", "{'name': 'Manx'}\r\n\r\n{'name': 'Korat'}",
      "[{'name': 'Manx'}, {'name': 'Korat'},]",
    ])
  func theUsualWrappersReadTheSame(text: String) throws {
    let content = try read(text)
    #expect(content.breeds == [Breed(name: "Manx"), Breed(name: "Korat")])
    #expect(content.warnings == [])
  }

  @Test(arguments: [
    ("{'breeds': [], 'error': 'Quota'}", "is an error"), ("{'breeds': {'Manx': {}}}", "--records breeds,"),
    ("{'errors': [{'name': 'Quota'}]}", "is an error"), ("{'data': [], 'error': 'Quota'}", "says \"Quota\""),
    ("{'data': {'items': \(list), 'errors': ['x']}}", "--records data.items"),
    ("{'success': false, 'data': []}", "is an error"), ("{'status': 'error', 'results': []}", "is an error"),
    ("{'message': 'Try later', 'data': []}", "Try later"), ("{'name': 'Quota', 'message': 'Later'}", "--records PATH"),
    ("['Quota']", "--field name="), ("{'data': ['Quota']}", "--field name="),
    ("{'cats': \(list), 'data': []}", "\"cats\", \"data\""), ("{'a': {'b': {'cats': \(list)}}}", "--records a.b.cats"),
    ("{'name': 'Manx'}\n{'error': 'Quota'}", "last line"), ("{'name': 'Manx'} {'name': 'Van'}", "line 1, column"),
    ("{'name': 'A'}\n{'name': 'B'}\n{'name' 'C'}\n{'name': 'D'}", "line 3, column"),
    ("name,origin\nManx,Isle of Man", "CSV"), ("'name';'origin'\r\n'Manx';'x'", "CSV"), ("Name\nManx", "CSV"),
    ("{'breeds': \(list), 'other': [1 2]}", "not valid JSON"), ("[{'name': 'A'} {'name': 'B'}]", "not valid JSON"),
  ])
  func whatCouldBeAnErrorIsNeverGuessedAt(text: String, cause: String) throws {
    let error = try #require(throws: BreedError.self) { try read(text) }
    #expect(error.code == .malformedFeed)
    #expect(error.message.contains(cause))
  }

  @Test func aListThatRelease1ReadBesideAnErrorLoadsWithAWarning() throws {
    #expect(try read("{'breeds': \(Self.list), 'error': 'Partial'}").warnings.map { $0.contains("Partial") } == [true])
  }

  @Test(arguments: [
    ("'Name': 'A', 'knownFor': 'x', 'LIFE SPAN': 9", "'known_for':'x','life_span':'9','name':'A'"),
    ("'breed_name': 'A', 'image': 'http://a.invalid', '_id': 7", "'id':'7','name':'A','photo_url':'http://a.invalid'"),
    ("'name': 'A', 'temperament': ['calm', null, ' loyal']", "'name':'A','temperament':'calm, loyal'"),
    ("'knownFor': 'new', 'known_for': 'old', 'name': 'A'", "'knownFor':'new','known_for':'old','name':'A'"),
    ("'known_for': null, 'knownFor': 'x', 'name': 'A', 'y': null", "'known_for':'x','name':'A'"),
    (
      "'name': 'A', 'photoUrl': 'http://new.invalid', 'image': {'url': 'http://old.invalid', 'id': 1}",
      "'image':{'id':1},'name':'A','photoUrl':'http://new.invalid','photo_url':'http://old.invalid'"
    ),
    ("'name': 'A', ' name': 'B'", "' name':'B','name':'A'"),
    ("'name': 'A', 'country': 'X'", "'name':'A','origin':'X'"),
    ("'name': 'A', 'country': 'X', 'origin': 'Y'", "'country':'X','name':'A','origin':'Y'"),
    ("'breed': 'A', 'country': 'X', 'origin': 'Natural'", "'name':'A','origin':'X','origin_type':'Natural'"),
    ("'breed': 'A', 'country': '', 'origin': 'Natural'", "'name':'A','origin_type':'Natural'"),
    ("'name': 'A', 'id': {'oid': 1}, 'country': ['X']", "'country':['X'],'feed_id':{'oid':1},'name':'A'"),
    (
      "'name': 'A', 'weight': {'metric': 3, 'note': 'x'}",
      "'feed_weight':{'note':'x'},'name':'A','weight':{'metric':'3'}"
    ),
    ("'name': 'A', 'b': [], 'c': '', 'd': -2.5, 'e\\u0301': ' e\\u0301'", "'b':[],'c':'','d':-2.5,'name':'A','é':'é'"),
  ])
  func aRecordLosesNothingAndItsListingReadsTheSame(record: String, json: String) throws {
    let content = try read("[{\(record)}]")
    #expect(try listing(content) == "[{\(json)}]")
    #expect(content.warnings == [])
    #expect(try read(listing(content)).breeds == content.breeds)
  }

  @Test(arguments: [
    "'knownFor': [1]", "'image_url': 'cat.jpg'", "'weight': '4 kg'", "'x': 1e999", "'x': ['\\ud800']", "'x': 01",
    "'image': {'url': 'http://a.invalid', '\0': 1}",
    "'x': " + String(repeating: "[", count: 33) + String(repeating: "]", count: 33),
  ])
  func whatIsDroppedIsNamedAndDoesNotComeBackAsADetail(member: String) throws {
    let content = try read("[{'name': 'A', \(member)}]")
    #expect(content.breeds == [Breed(name: "A")])
    #expect(content.warnings.map { $0.hasSuffix("was dropped.") } == [true])
  }

  @Test(arguments: [
    (
      "{'a': {'B': [{'title': 'A', 'name': 'n', 'media': {'large': 'http://a.invalid', 'small': 's'}}]}}",
      BreedFeed.Format(records: "a.b", fields: [.name: "title", .photoURL: "media.large"]),
      "{'feed_name':'n','media':{'small':'s'},'name':'A','photo_url':'http://a.invalid'}"
    ),
    ("{'A': {'origin': 'X'}, 'k': {'name': 'B'}}", .init(records: "."), "{'name':'A','origin':'X'},{'name':'B'}"),
    ("{'names': ['A']}", .init(records: "names"), "{'name':'A'}"),
    (
      "[{'a.b': 'A', 'c': ['x', 'y']}]", .init(fields: [.name: "a.b", .origin: "c.1"]),
      "{'c':['x','y'],'name':'A','origin':'y'}"
    ),
  ])
  func anyOtherShapeCanBeMapped(text: String, format: BreedFeed.Format, json: String) throws {
    let content = try read(text, format)
    #expect(try listing(content) == "[\(json)]")
    #expect(content.warnings == [])
  }

  @Test(arguments: [
    ("{'a': {'c': []}}", "a.b", "\"a\" has no \"b\"; its keys are \"c\""), ("{'error': {'code': 1}}", ".", "neither"),
    ("{}", ".", "neither"), ("{'a': [], 'error': 'Quota'}", "a", "is an error"), ("{'a': 5}", "a", "neither"),
  ])
  func aPathThatLeadsToNoRecordsIsRefused(text: String, path: String, cause: String) throws {
    #expect(try #require(throws: BreedError.self) { try read(text, .init(records: path)) }.message.contains(cause))
  }

  @Test(arguments: [("'total': 50", 1), ("'meta': {'totalCount': 3}", 1), ("'count': 2, 'next': false", 0)])
  func aTotalThatDidNotComeIsReported(beside: String, warnings: Int) throws {
    #expect(try read("{'data': \(Self.list), \(beside)}").warnings.count { $0.contains("more pages") } == warnings)
  }

  @Test func aFieldsPathThatNoRecordHasIsReported() throws {
    #expect(try read(Self.list, .init(fields: [.origin: "contry"])).warnings.map { $0.contains("contry") } == [true])
  }

  @Test func aCancelledDecodeStopsBeforeItsNextSlice() async {
    let task = Task {
      withUnsafeCurrentTask { $0?.cancel() }
      return try await offload { try FeedDecoder().decodePage(Data(feed("Manx").utf8), unless: $0) }
    }
    await #expect(throws: CancellationError.self) { try await task.value }
  }
}
