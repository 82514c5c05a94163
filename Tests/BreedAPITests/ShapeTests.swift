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
  static let menu = "[{'name': 'Home', 'href': '/'}, {'name': 'About', 'href': '/a'}, {'name': 'Shop', 'href': '/s'}]"

  @Test(
    arguments: ["Breeds", "cat_breeds", "cats", "DATA", "results", "items", "records"].map {
      "{'n': 2, '\($0)': \(list)}"
    } + [
      "{'data': {'breeds': \(list)}, 'errors': [], 'error': false}", "{'breeds': \(list), 'data': []}",
      "{'catBreeds': ['Manx', ' Korat']}", "{'name': 'Manx'}\r\n\r\n{'name': 'Korat'}",
      "[{'name': 'Manx'}, {'name': 'Korat'},]", "{'data': \(list), 'fields': ['name', 'id']}",
      "{'cats': \(list), 'colours': ['red', 'blue', 'cream']}",
    ])
  func theUsualWrappersReadTheSame(text: String) throws {
    let content = try read(text)
    #expect(content.breeds == [Breed(name: "Manx"), Breed(name: "Korat")])
    #expect(content.warnings == [])
  }

  @Test(arguments: [
    ("{'breeds': [], 'error': 'Quota'}", "is an error"), ("{'breeds': {'Manx': {}}}", "seem to be at \"breeds\""),
    ("{'errors': [{'name': 'Quota'}]}", "is an error"), ("{'data': [], 'error': 'Quota'}", "says \"Quota\""),
    ("{'data': {'items': \(list), 'errors': ['x']}}", "beside \"data.items\""),
    ("{'success': false, 'data': []}", "is an error"), ("{'status': 'error', 'results': []}", "is an error"),
    ("{'message': 'Try later', 'data': []}", "Try later"),
    ("{'name': 'Quota', 'message': 'Later'}", "no \"breeds\" list"),
    ("[{'name': 'ValidationError', 'message': 'Bad limit'}]", "Bad limit"), ("['Quota']", "usable"),
    ("{'data': ['Quota']}", "usable"),
    ("{'breeds': [], 'code': 500, 'message': 'db down'}", "db down"),
    ("{'data': [], 'message': 'Unsuccessful'}", "is an error"),
    ("{'data': [], 'message': 'It was not successful'}", "is an error"),
    ("{'animals': \(list), 'deleted_breeds': []}", "\"animals\" has named records"),
    ("{'cats': \(list), 'data': []}", "\"cats\", \"data\""), ("{'a': {'b': {'cats': \(list)}}}", "at \"a.b.cats\""),
    ("{'name': 'Manx'}\n{'error': 'Quota'}", "last line"), ("{'name': 'Manx'} {'name': 'Van'}", "line 1, column"),
    ("{'name': 'A'}\n{'name': 'B'}\n{'name' 'C'}\n{'name': 'D'}", "line 3, column"),
    ("name,origin\nManx,Isle of Man", "starts with \"name,origin"), ("'name';'origin'\r\n'Manx';'x'", "line 1"),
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
    ("'name': 'A', 'id': {'oid': 1}, 'feed_id': 7", "'feed_feed_id':{'oid':1},'feed_id':7,'name':'A'"),
    ("'name': 'A', 'sizes': [2, null, 4]", "'name':'A','sizes':[2,null,4]"),
    ("'name': 'A', 'Weight': '4 – 6,5 kg'", "'name':'A','weight':{'metric':'4-6.5'}"),
    ("'name': 'A', 'weight': '9 lbs (4 kg)'", "'name':'A','weight':{'imperial':'9','metric':'4'}"),
    (
      "'name': 'A', 'weight': 'Male: 5-7 kg, female: 3-5 kg'",
      "'feed_weight':'Male: 5-7 kg, female: 3-5 kg','name':'A','weight':{'metric':'3-7'}"
    ),
    (
      "'name': 'A', 'weight': {'male': '12 lb', 'female': '8 lb'}",
      "'feed_weight':{'female':'8 lb','male':'12 lb'},'name':'A','weight':{'imperial':'8-12'}"
    ),
    (
      "'id': 7, 'type': 't', 'attributes': {'name': 'A', 'type': 'u'}", "'feed_type':'t','id':'7','name':'A','type':'u'"
    ),
    ("'pk': 1, 'fields': {'Name': 'A', 'lap': 1}", "'lap':1,'name':'A','pk':1"),
    ("'name': 'A', 'fields': {'name': 'B'}", "'fields':{'name':'B'},'name':'A'"),
    ("'name': 'A', 'b': [], 'c': '', 'd': -2.5, 'e\\u0301': ' e\\u0301'", "'b':[],'c':'','d':-2.5,'name':'A','é':'é'"),
  ])
  func aRecordLosesNothingAndItsListingReadsTheSame(record: String, json: String) throws {
    let content = try read("[{\(record)}]")
    #expect(try listing(content) == "[{\(json)}]")
    #expect(content.warnings == [])
    #expect(try read(listing(content)).breeds == content.breeds)
  }

  @Test(arguments: [
    "'known_for': '\\ud800'", "'x': 1e999", "'x': ['\\ud800']", "'x': 01",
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
    ("{'m': {'z': [], 'a': ['x']}}", .init(records: "m"), "{'name':'z','varieties':[]},{'name':'a','varieties':['x']}"),
    (
      "[{'name': 'A', 'size': '4 kg'}]",
      .init(fields: [.metricWeight: "size.metric", .imperialWeight: "size.imperial"]),
      "{'name':'A','weight':{'metric':'4'}}"
    ),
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
    ("{'breed': ['A'], 'url': ['x']}", ".", "neither"), ("{'cats': [{'name': 'A'}]}", ".", "neither"),
  ])
  func aPathThatLeadsToNoRecordsIsRefused(text: String, path: String, cause: String) throws {
    #expect(try #require(throws: BreedError.self) { try read(text, .init(records: path)) }.message.contains(cause))
  }

  @Test func aFieldsPathThatNoRecordHasIsReported() throws {
    #expect(try read(Self.list, .init(fields: [.origin: "contry"])).warnings.map { $0.contains("contry") } == [true])
  }

  @Test func aCancelledDecodeStops() async {
    let task = Task {
      withUnsafeCurrentTask { $0?.cancel() }
      return try await offload {
        try FeedDecoder(format: .init()).decodePage(Data(feed("Manx").utf8), base: nil, unless: $0)
      }
    }
    await #expect(throws: CancellationError.self) { try await task.value }
  }

  @Test(arguments: [
    ("{'name': 'Manx', 'similar_breeds': ['Cymric']}", "the reply is itself a named record"),
    ("{'result': \(list), 'facets': {'data': [{'name': 'origin'}]}}", "\"result\" has named records"),
    ("{'items': \(menu), 'felines': ['Manx']}", "\"felines\" has names"),
    ("{'items': \(menu), 'katzen': ['Manx', 'Van']}", "\"katzen\" has names"),
    ("{'items': \(menu), 'page': {'rows': [{'title': 'Manx'}, {'title': 'Van'}]}}", "\"page.rows\" has names"),
    ("{'items': \(menu), 'felines': {'Manx': {'origin': 'X'}}}", "\"felines\" has names"),
  ])
  func aGuessedListIsRefusedForAnotherCandidate(text: String, candidate: String) throws {
    #expect(#expect(throws: BreedError.self) { try read(text) }?.message.contains(candidate) == true)
  }

  @Test(arguments: [
    ("{'message': {'manx': [], 'rex': ['cornish', 'devon']}, 'status': 'success'}", "message"),
    ("{'manx': {'origin': 'X'}, 'rex': {'origin': 'Y', 'colours': ['red']}}", "."),
    ("{'tags': ['a'], 'x': {'pets': [{'name': 'manx'}, {'name': 'rex'}]}}", "x.pets"),
    ("{'breed': ['manx', 'rex'], 'url': ['http://a.invalid/1', 'http://a.invalid/2']}", nil),
    ("{'title': {'0': 'manx'}, 'origin': {'0': 'X'}}", nil), ("{'name': 'manx', 'photos': [{'name': 'front'}]}", nil),
    ("{'columns': [{'name': 'title'}], 'rows': [['manx', 1], ['rex', 2]]}", nil),
    ("{'a': \(list), 'b': \(list)}", nil), ("{'a.b': \(list)}", nil),
  ])
  func aHintGivesTheRightBreedsOrNoPath(text: String, path: String?) throws {
    #expect(try #require(throws: BreedError.self) { try read(text) }.remedy == .records(path))
    if let path { #expect(try read(text, .init(records: path)).breeds.map(\.name) == ["manx", "rex"]) }
  }

  @Test func anObjectOfRecordsKeepsItsOrderAndNamesARepeatedKey() throws {
    let names = (0..<40).map { "Cat \($0 * 7 % 40)" }
    let members = (names + ["Cat 7"]).map { "'\($0)': {'x': {'y': 1}}" }.joined(separator: ", ")
    let content = try read("{'a': {'b': {\(members)}}, 'c': {'d': {'e': 1}}}", .init(records: "a.b"))
    #expect(content.breeds.map(\.name) == names)
    #expect(content.warnings.map { $0.contains("\"Cat 7\" is repeated") } == [true])
  }

  @Test(arguments: [
    "'known_for': 'a', 'KnownFor': 'b'", "'KnownFor': 'b', 'known_for': 'a'", "'knownFor': 'b', 'KnownFor': 'a'",
  ])
  func twoSpellingsAreDecidedByRankAndNotByPlace(members: String) throws {
    #expect(try read("[{'name': 'A', \(members)}]").breeds.first?.knownFor == "a")
  }
}
