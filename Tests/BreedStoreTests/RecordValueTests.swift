import TestSupport
import Testing

@testable import BreedStore

/// How the fields of records are compared, edited and copied.
struct RecordValueTests {
  @Test(arguments: [
    ("' Shy\\n'", "'shy'", true), ("''", "null", true), ("12.5", "'12.50'", true), ("1e2", "100", true),
    ("true", "1", true), ("false", "'0'", true), ("[1, 'A']", "['1', 'a']", true),
    ("'2027-01-15T08:00:00Z'", "'2027-01-15 08:00:00.000Z'", true),
    ("'2027-01-15T08:00:00Z'", "'2027-01-15 08:00:00 +0000'", true),
    ("'2027-01-15T08:00:00Z'", "'2027-01-15T17:00:00+09:00'", true),
    ("'2027-01-15'", "'2027-01-15T00:00:00Z'", true), ("'2027-01-15'", "'2027-01-14'", false),
    ("9007199254740993", "9007199254740992", false), ("1.000000000000000001", "1", false), ("'007'", "'7'", false),
    ("0", "null", false), ("false", "null", false), ("'a b'", "'ab'", false), ("[1, 2]", "[2, 1]", false),
    ("[1]", "1", false), ("{'a': 1}", "{'b': 1}", false), ("'0x10'", "'0'", false), ("'0x10'", "'16'", false),
    ("'-0x10'", "'-0x20'", false), ("'1e400'", "'2e400'", false), ("'1e200'", "'2e200'", false),
    ("'+4930123'", "'+4930124'", false),
  ])
  func valuesAreComparedAsServersStoreThem(sent: String, returned: String, isSame: Bool) throws {
    let values = try [sent, returned].map { try Sample.fields("'a': \($0)")["a"] ?? .null }
    #expect(values[0].isStored(as: values[1]) == isSame)
  }

  @Test(arguments: [
    ("'a': 1, 'b': 1", "'a': 2", "'a': 2, 'b': 1"),
    ("'a': 1", "'a': null", "'a': null"),
    ("'a': null", "'a': {'id': 1}", "'a': {'id': 1}"),
    ("'due_on': 1", "'dueOn': 2", "'due_on': 2"),
    ("'id': 1, '_id': 2", "'_id': 3, 'id': 1", "'id': 1, '_id': 3"),
    ("'cat': {'id': 1}", "'cat': 2", "'cat': {'id': 1}"),
    ("'cat': 1", "'cat': {'id': 2}", "'cat': 1"),
    ("'tags': [{'id': 1}]", "'tags': [1, 2]", "'tags': [{'id': 1}]"),
    ("'tags': [{'id': 1}]", "'tags': []", "'tags': []"),
    ("'cat': {'id': 1, 'a': 1, 'b': 1}", "'cat': {'id': 1, 'a': 2}", "'cat': {'id': 1, 'a': 2, 'b': 1}"),
    ("'cat': {'id': 1, 'b': 1}", "'cat': {'id': 2}", "'cat': {'id': 2}"),
    ("'meta': {'cat': {'id': 1}}", "'meta': {'cat': 1}", "'meta': {'cat': {'id': 1}}"),
    ("'lines': [{'cat': {'id': 1}}]", "'lines': [{'cat': 1}]", "'lines': [{'cat': {'id': 1}}]"),
    ("'l': [{'c': null}, {'c': {}}]", "'l': [{'c': 1}]", "'l': [{'c': null}, {'c': {}}]"),
    ("'l': [{'c': null}, {'c': 1}]", "'l': [{'c': 2, 'd': {}}]", "'l': [{'c': 2, 'd': {}}]"),
    ("'a': 'A long text'", "'a': 'A long…'", "'a': 'A long text'"),
    ("'a': 'Wait'", "'a': 'Wait...'", "'a': 'Wait...'"),
  ])
  func onlyValuesOfTheSameKindAreWrittenThrough(copy: String, learned: String, expected: String) throws {
    #expect(try Sample.fields(copy).writingThrough(Sample.fields(learned)) == Sample.fields(expected))
  }

  @Test(arguments: [
    ("'a': 1, 'b': 1", "'a': 2", "'a': 1, 'b': 1, 'x': 9", "'a': 2, 'b': null, 'x': 9"),
    ("'due_on': 1", "'due_on': 2", "'dueOn': 1", "'dueOn': 2"),
    ("'o': {'a': 1, 'b': 1}", "'o': {'a': 2}", "'o': {'a': 1, 'b': 1, 'x': 9}", "'o': {'a': 2, 'b': null, 'x': 9}"),
    ("'o': {'k': 1}", "'o': {'k': 1, 'K': 2}", "'o': {'k': 1}", "'o': {'k': 1, 'K': 2}"),
    ("'o': {'k': 1}", "'o': {'K': 1}", "'o': {'k': 1}", "'o': {'k': null, 'K': 1}"),
    (
      "'l': [{'a': 1}, {'a': 2}]", "'l': [{'a': 2}, {'a': 1}]", "'l': [{'a': 1, 'x': 8}, {'a': 2, 'x': 9}]",
      "'l': [{'a': 2, 'x': 9}, {'a': 1, 'x': 8}]"
    ),
    (
      "'l': [{'a': 1}, {'a': 2}]", "'l': [{'a': 2}]", "'l': [{'a': 1, 'x': 8}, {'a': 2, 'x': 9}]",
      "'l': [{'a': 2, 'x': 9}]"
    ),
    (
      "'l': [{'a': 1, 'b': 1}]", "'l': [{'a': 1, 'b': 2}, {'a': 3, 'b': 3}]", "'l': [{'a': 1, 'b': 1, 'x': 9}]",
      "'l': [{'a': 1, 'b': 2, 'x': 9}, {'a': 3, 'b': 3}]"
    ),
    (
      "'l': [{'id': 1, 'a': 1}]", "'l': [{'id': 2, 'a': 1}, {'id': 1, 'a': 2}]", "'l': [{'id': 1, 'a': 1, 'x': 9}]",
      "'l': [{'id': 2, 'a': 1}, {'id': 1, 'a': 2, 'x': 9}]"
    ),
    (
      "'l': [{'a': 1, 'b': 1}]", "'l': [{'a': 2, 'b': 2}]", "'l': [{'a': 1, 'b': 1, 'x': 9}]", "'l': [{'a': 2, 'b': 2}]"
    ),
  ])
  func anEditKeepsTheKeysThatTheAppDoesNotKnow(old: String, new: String, server: String, expected: String) throws {
    #expect(try Sample.fields(server).applying(Sample.edits(old, new, over: server)) == Sample.fields(expected))
  }

  @Test(arguments: [
    (["'a': 1", "'a': 2", "'a': 3"], ["a"]), (["'a': 1", "'a': 2", "'a': 1"], []), (["", "'a': 2", ""], []),
    (["'a': 1, 'b': 1", "'a': 2, 'b': 1", "'a': 1, 'b': 2"], ["b"]),
    (["'o': {'a': 1}", "'o': {'a': 2}", ""], ["o"]), (["'o': {'a': 1}", "", "'o': {'a': 1}"], []),
    (["", "'o': {'a': 1}", "'o': {'a': 2}"], ["o"]), (["'o': {'a': 1}", "'o': {'a': 2}", "", "'o': {'a': 1}"], []),
    (["'o': {'a': 1}", "'o': {'a': 1, 'b': 1}", "'o': {'a': 1}"], []),
  ])
  func mergedEditsLeadFromTheFirstValueToTheLast(values: [String], names: [String]) throws {
    let edits = try zip(values, values.dropFirst()).reduce([FieldEdit]()) {
      try $0.merged(with: Sample.edits($1.0, $1.1))
    }
    let (first, last) = try (Sample.fields(values[0]), Sample.fields(values[values.count - 1]))
    #expect(edits.map(\.name) == names && first.applying(edits).filter { $0.value != .null } == last)
    #expect(edits.allSatisfy { $0.base == $0.value(in: first) })
  }

  @Test func aStoredChangeComesBackInEveryStateAndTellsANullFromNoValue() throws {
    var change = try Sample.update("'a': null", "'a': 1.000000000000000001, 'b': 2", in: Sample.list("cat=7"))
    change.list.conventions = .postgREST
    (change.list.conventions.wrapper, change.list.conventions.updates) = ("note", .allFields)
    (change.list.conventions.keys, change.list.conventions.conflicts) = (.camelCase, .overwrite)
    (change.list.conventions.forbiddenMeansSignIn, change.list.paging) = (true, .offset("skip"))
    let states: [RecordChange.State] = [
      .unsent, .posted(post: Sample.post()), .patched(settlesAt: Sample.now), .deleted(before: change.value),
      .conflict(server: change.value),
    ]
    for state in states {
      change.state = state
      #expect(try QueuedChange(QueuedChange(change).encoded()).change == change)
    }
    #expect(change.edits.map(\.base) == [.null, nil])
  }

  @Test func aRowsIDIsReplacedInATextAndInALink() throws {
    let (name, resolve): (String, RowResolver) = (Sample.row.name, { $0 == Sample.row ? .number("7") : nil })
    let json = try Sample.json("{'a': ['\(name)'], 'b': 'see \(name)', '\(name)': '\(Sample.otherRow.name)'}")
    let expected = try Sample.json("{'a': [7], 'b': 'see 7', '7': '\(Sample.otherRow.name)'}")
    #expect(try json.replacingRowIDs(by: resolve) == expected)
    #expect(try "/cats/\(name)/notes?cat=eq.\(name)".replacingRowIDs(by: resolve) == "/cats/7/notes?cat=eq.7")
    #expect("/cats/\(name)".replacingRowIDs { _ in .text("a/b?") } == "/cats/a%2Fb%3F")
    #expect(JSON.text("tag:\(name) /tags/\(name)").replacingRowIDs { _ in .text("é") } == .text("tag:é /tags/%C3%A9"))
  }

  @Test(arguments: [
    ("https://a.invalid/m/tom%201.jpg?sig=1", "tom 1.jpg", true), ("tom.jpg", "tom.jpg", false),
    ("cats/tom.jpg", "tom.jpg", false), ("file:///etc/tom.jpg", "tom.jpg", false),
    ("file~tom.jpg", "file~tom.jpg", false),
    ("/media/tom.jpg?sig=a/b", "tom.jpg", false),
  ])
  func aFileDecodesFromALinkOrAName(text: String, name: String, hasURL: Bool) throws {
    let file = try JSONDecoder().decode(RecordFile.self, from: JSON.text(text).data)
    #expect(file.name == name && (file.url != nil) == hasURL)
    #expect(try JSON(parsing: JSONEncoder().encode(file)) == .text(text))
  }

  @Test(arguments: [("7", "7"), ("\"a\"", "a"), ("\"\"", nil), ("true", nil), ("[7]", nil)] as [(String, String?)])
  func aReferenceDecodesFromANumberOrAText(json: String, id: String?) throws {
    let reference = try? JSONDecoder().decode(RecordReference.self, from: Data(json.utf8))
    #expect(reference?.serverID == id)
    #expect(try reference.map { try JSONEncoder().encode($0).text } == id.map { _ in json })
  }

  // MARK: Replies and bodies

  @Test(
    arguments: [
      ("{'id': 5, 'text': 'a', 'tag': 'b'}", 201, "9", true, "5"),
      ("{'id': 5, 'text': 'rewritten', 'tag': null}", 200, nil, true, "5"),
      ("{'data': {'id': 5, 'text': 'a'}, 'id': 'request'}", 200, nil, true, "5"),
      ("[{'id': 5, 'text': 'a'}]", 201, nil, true, "5"),
      ("{'id': 5, 'message': 'Created'}", 201, "9", false, "9"),
      ("{'id': 5, 'message': 'Created'}", 200, nil, false, "5"),
      ("null", 201, "9", false, "9"),
      ("{'id': 5, 'text': 'a'}", 202, nil, false, nil),
      ("{'text': 'a', 'owner': {'id': 1}}", 201, nil, false, nil),
      ("{'text': 'a', 'parent': {'id': 1, 'text': 'a'}}", 201, nil, false, nil),
      ("{'job': {'id': 1}}", 200, nil, false, nil),
      ("{'a': {'b': {'id': 5, 'text': 'a'}}}", 200, nil, false, nil),
      ("[{'id': 5, 'text': 'a'}, {'id': 6, 'text': 'a'}]", 200, nil, false, nil),
      ("{'id': '..', 'text': 'a'}", 201, nil, false, nil),
    ] as [(String, Int, String?, Bool, String?)])
  func theIDOfANewRecordComesFromItThenFromTheLocationThenFromTheTop(
    json: String, status: Int, location: String?, hasRecord: Bool, id: String?
  ) throws {
    let reply = try WriteReply(
      Sample.json(json), status: status, location: location, address: Sample.list(),
      known: Sample.fields("'text': 'a', 'tag': 'b'"), ids: nil)
    #expect((reply.record != nil) == hasRecord && reply.id?.scalarText == id)
  }

  @Test(arguments: [
    ("{'id': 5, 'message': 'hi'}", true), ("{'note': {'id': '5', 'message': 'x', 'tag': 'y'}}", true),
    ("{'message': 'Updated'}", false), ("{'id': 5, 'message': 'Updated'}", false),
    ("{'id': 6, 'message': 'hi', 'tag': 'b'}", false), ("{'id': 5}", false),
  ])
  func theReplyToAnUpdateIsTheRecordOnlyWithItsID(json: String, isRecord: Bool) throws {
    let reply = try WriteReply(
      Sample.json(json), status: 200, location: nil, address: Sample.list(),
      known: Sample.fields("'id': 5, 'message': 'hi', 'tag': 'b'"), ids: ["5"])
    #expect((reply.record != nil) == isRecord)
  }

  /// Each part, without its boundary and the start of its header.
  private func parts(of body: MultipartBody) throws -> [String] {
    let boundary = try body.contentType.components(separatedBy: "boundary=").at(1)
    let parts = body.data.text.components(separatedBy: "--" + boundary)
    #expect(parts.first == "" && parts.last == "--\r\n")
    return parts.dropFirst().dropLast().map {
      $0.replacing("\r\nContent-Disposition: form-data; name=", with: "").replacing("\r\n", with: "|")
        .replacing("\"", with: "'")
    }
  }

  @Test(
    arguments: [
      (nil, "PUT", ["'_method'||PUT|", "'l[]'||1|", "'l[]'||2|", "'n'|||", "'o[x]'||1|", "'t'||1|", "'photo'"]),
      (nil, nil, ["'l'||1|", "'l'||2|", "'n'|||", "'o'||{'x':1}|", "'t'||1|", "'photo'"]),
      ("c", nil, ["'c[l][]'||1|", "'c[l][]'||2|", "'c[n]'|||", "'c[o][x]'||1|", "'c[t]'||1|", "'c[photo]'"]),
    ] as [(String?, String?, [String])])
  func thePartsOfAnUploadAreNamedAsTheServerReadsThem(wrapper: String?, method: String?, expected: [String]) throws {
    let body = try MultipartBody(
      Sample.fields("'l': [1, 2], 'n': null, 'o': {'x': 1}, 'photo': 'token', 't': true"),
      files: [.init(key: "photo", name: "Tom.JPG", bytes: Data("bytes".utf8))], wrapper: wrapper, method: method)
    let file = try expected.at(expected.count - 1) + "; filename='Tom.JPG'|Content-Type: image/jpeg||bytes|"
    #expect(try parts(of: body) == expected.dropLast() + [file])
  }

  @Test(arguments: [("a\"\r\nX: 1", "a%22%0D%0AX: 1"), ("../a\\", "..%2Fa%5C"), ("", "file"), ("Käse 猫", "Käse 猫")])
  func aNameCannotBreakOutOfItsHeader(name: String, sent: String) throws {
    let body = MultipartBody([:], files: [.init(key: "f", name: name, bytes: Data())], wrapper: nil, method: nil)
    #expect(try parts(of: body) == ["'f'; filename='\(sent)'|Content-Type: application/octet-stream|||"])
  }

  @Test(
    arguments: [
      (nil, ["'i[0][n]'||1|", "'i[1][a]'||2|", "'i[1][n]'||3|"]),
      ("c", ["'c[i][][a]'|||", "'c[i][][n]'||1|", "'c[i][][a]'||2|", "'c[i][][n]'||3|"]),
    ] as [(String?, [String])])
  func theElementsOfAListInAnUploadStayApart(wrapper: String?, expected: [String]) throws {
    let body = try MultipartBody(
      Sample.fields("'i': [{'n': 1}, {'a': 2, 'n': 3}]"), files: [], wrapper: wrapper, method: "PUT")
    #expect(try parts(of: body) == ["'_method'||PUT|"] + expected)
  }

  @Test(arguments: [
    ("[3, 1, 2]", "[3, 2]", "[1, 2, 3]", "[3,2]"),
    ("[2, 1]", "[2]", "[{'id': 1}, {'id': 2}]", "[2]"),
    ("[1, 2]", "[2]", "[1, 1, 2]", "[2]"),
    ("['a', 'b']", "['b']", "['a', 'skipped', 'b']", "['b','skipped']"),
    ("['other', 'a']", "['other']", "['x', 'y', 'a']", "['x','y']"),
    (
      "[{'id': 1, 'n': ''}, {'id': 2, 'n': 'z'}]", "[{'id': 2, 'n': 'z'}]",
      "[{'id': 2, 'n': null}, {'id': 1, 'n': 'z'}]", "[{'id':2,'n':null}]"
    ),
    (
      "[{'id': 0, 'n': 'a'}]", "[{'id': 0, 'n': 'b'}, {'id': 0, 'n': 'c'}]", "[{'id': 7, 'n': 'a'}]",
      "[{'id':0,'n':'b'},{'id':0,'n':'c'}]"
    ),
    ("{'daily': {'at': 1}}", "{'weekly': {'on': 2}}", "{'daily': {'at': 1}}", "{'weekly':{'on':2}}"),
    ("[{'text': {'a': 1}}]", "[{'title': {'a': 1}}]", "[{'text': {'a': 1}}]", "[{'title':{'a':1}}]"),
    ("[{'n': 'Bob'}]", "[{'n': 'Eve'}]", "[{'n': 'Bob', 'h': 1}]", "[{'n':'Eve'}]"),
    ("[{'n': 'Bob'}]", "[{'n': 'Bobby'}]", "[{'n': 'Bob', 'h': 1}]", "[{'h':1,'n':'Bobby'}]"),
    ("{'id': 'a', 'en': 'b'}", "{'id': 'c', 'en': 'b'}", "{'id': 'a', 'en': 'b', 'h': 1}", "{'en':'b','h':1,'id':'c'}"),
    ("{}", "{'Milk': 5}", "{'milk': null}", "{'Milk':5,'milk':null}"),
    ("{}", "{'imageURL': 5}", "{'imageUrl': null}", "{'imageUrl':5}"),
    ("{'id': 1, 'n': 'a'}", "{'id': 2, 'n': 'a'}", "{'id': 1, 'n': 'a', 'h': 1}", "{'id':2,'n':'a'}"),
    ("['A', 'a']", "['a']", "['a', 'A']", "['a']"),
    ("['other', 'b', 'other']", "['other', 'other']", "['x', 'b', 'y']", "['x','y']"),
    (
      "[{'n': 'a', 'q': 1}, {'n': 'b', 'q': 1}]", "[{'n': 'a', 'q': 2}]",
      "[{'n': 'b', 'q': 1, 'h': 2}, {'n': 'a', 'q': 1, 'h': 1}]", "[{'h':1,'n':'a','q':2}]"
    ),
    (
      "[{'n': 'a'}, {'n': 'a', 'm': 1}]", "[{'n': 'a'}]", "[{'n': 'a', 'm': 1, 'h': 2}, {'n': 'a', 'h': 1}]",
      "[{'h':1,'n':'a'}]"
    ),
    ("[{'_id': 1, 'q': 1}]", "[{'q': 1}]", "[{'_id': 1, 'q': 1, 'h': 1}]", "[{'q':1}]"),
    ("{'id': 1, 'n': 'a'}", "{'id': 2, 'n': 'b'}", "{'id': 1, 'n': 'a', 'h': 1}", "{'id':2,'n':'b'}"),
  ])
  func anElementKeepsOnlyItsOwnHiddenValuesWhateverTheOrder(old: String, new: String, server: String, sent: String)
    throws
  {
    let fields = try [old, new, server].map { try Sample.fields("'a': " + $0) }
    let edits = FieldEdit.edits(from: fields[0], to: fields[1], over: fields[2])
    #expect(fields[2].applying(edits)["a"]?.data.text.replacing("\"", with: "'") == sent)
  }
}
