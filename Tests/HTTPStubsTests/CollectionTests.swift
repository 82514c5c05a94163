import TestSupport
import Testing

@Suite(.timeLimit(.minutes(2))) struct CollectionTests {
  struct Note: Codable, Equatable {
    var text: String
    var dueOn: Date?
    var isDone: Bool?
  }

  let stubs = Stubs()

  /// Returns the status and the body.
  @discardableResult
  private func send(_ method: String, _ path: String, _ body: String? = nil, type: String = "application/json")
    async throws -> String
  {
    var request = URLRequest(url: url(path.contains("://") ? path : "https://api.invalid" + path))
    request.httpMethod = method
    request.httpBody = body.map { Data($0.utf8) }
    request.setValue(type, forHTTPHeaderField: "Content-Type")
    let (data, response) = try await stubs.session.data(for: request)
    return "\((response as? HTTPURLResponse)?.statusCode ?? 0) \(data.text)"
  }

  @Test(arguments: ["/notes", "notes/"], ["", "/"])
  func itAnswersEachMethodWithOrWithoutALastSlash(path: String, slash: String) async throws {
    stubs.collection(at: path, [Note(text: "a", isDone: true)])
    #expect(try await send("POST", "/notes" + slash, #"{"text":"b"}"#) == #"201 {"id":2,"text":"b"}"#)
    #expect(
      try await send("PATCH", "/notes/1" + slash, #"{"id":9,"text":"c"}"#)
        == #"200 {"id":1,"is_done":true,"text":"c"}"#)
    #expect(try await send("PUT", "/notes/1" + slash, #"{"text":"d"}"#) == #"200 {"id":1,"text":"d"}"#)
    #expect(try await send("DELETE", "/notes/2" + slash) == "204 ")
    #expect(try await send("POST", "/notes" + slash, #"{"text":"e"}"#) == #"201 {"id":3,"text":"e"}"#)
    #expect(try await send("GET", "/notes/3" + slash) == #"200 {"id":3,"text":"e"}"#)
    #expect(
      try await send("GET", "/notes" + slash)
        == #"200 [{"id":1,"text":"d"},{"id":3,"text":"e"}]"#)
  }

  @Test(arguments: [
    ("GET", "/notes/2", nil, 404), ("DELETE", "/notes/2", nil, 404), ("PATCH", "/notes/2", "{}", 404),
    ("POST", "/notes", "[]", 400), ("POST", "/notes", #"{"id":1}"#, 409), ("DELETE", "/notes", nil, 405),
  ])
  func aBadRequestIsRefusedAndChangesNothing(method: String, path: String, body: String?, status: Int) async throws {
    let server = stubs.collection(at: "/notes", [Note(text: "a")])
    #expect(try await send(method, path, body).hasPrefix("\(status) "))
    #expect(try server.records(as: Note.self) == [Note(text: "a")])
  }

  @Test(arguments: [
    ("", 3, "?page=2", [1, 2]), ("?page=2", 3, nil, [3]), ("?page=\(Int.max)", 3, nil, []),
    ("?isDone=1", 1, nil, [2]), ("?text=a&order=up", 2, nil, [1, 3]), ("?due_on=x", 0, nil, []),
  ])
  func aListIsPagedAndFilteredByItsFields(query: String, count: Int, next: String?, ids: [Int]) async throws {
    struct Item: Decodable { let id: Int }
    stubs.collection(at: "/notes", [Note(text: "a"), Note(text: "b", isDone: true), Note(text: "a")], pageSize: 2)
    let (data, response) = try await stubs.session.data(from: url("https://api.invalid/notes" + query))
    let page = try #require(response as? HTTPURLResponse)
    #expect(page.value(forHTTPHeaderField: "X-Total-Count") == String(count))
    #expect(page.value(forHTTPHeaderField: "Link") == next.map { #"<https://api.invalid/notes\#($0)>; rel="next""# })
    #expect(try JSONDecoder().decode([Item].self, from: data).map(\.id) == ids)
  }

  @Test func typedRecordsHaveKeysInSnakeCaseAndDatesInISO8601() async throws {
    let server = stubs.collection(at: "/notes", [Note(text: "a", isDone: true)])
    let date = Date(timeIntervalSince1970: 86_400.5)
    server.update(id: 1, ["dueOn": date, "isDone": nil])
    #expect(
      try await send("GET", "/notes/1")
        == #"200 {"due_on":"1970-01-02T00:00:00.500Z","id":1,"is_done":null,"text":"a"}"#
    )
    #expect(try server.records(as: Note.self) == [Note(text: "a", dueOn: date)])
  }

  @Test func aRecordIsReadBackWhateverItsKeysLookLike() throws {
    struct Visit: Codable, Equatable {
      enum CodingKeys: String, CodingKey { case day = "due_on" }
      var day: Date?
    }
    struct Cat: Codable, Equatable {
      var ownerID: Int?
      var photoURL: URL?
      var visits: [Visit?]
      var prices: [String: Decimal]
    }
    let cat = Cat(
      ownerID: 7, photoURL: url("https://p.invalid/a"), visits: [Visit(day: Date(timeIntervalSince1970: 0)), nil],
      prices: ["dry_food": 12.5, "wetFood": 3])
    let server = stubs.collection(at: "/cats", [cat])
    #expect(try server.records(as: Cat.self) == [cat])
    #expect(throws: DecodingError.self) { try server.records(as: Note.self) }
    #expect(throws: DecodingError.self) { try server.records(as: Int.self) }
  }

  @Test func anEncoderAndRecordsWithIDsStandForAnotherBackend() async throws {
    struct Tag: Encodable { let id: String, fullName: String }
    let server = stubs.collection(at: "/tags", [Tag(id: "7", fullName: "a")], encoder: JSONEncoder())
    #expect(server.insert(["fullName": "b"]) == "8")
    #expect(try await send("GET", "/tags/7") == #"200 {"fullName":"a","id":"7"}"#)
    #expect(try await send("GET", "/tags/8") == #"200 {"fullName":"b","id":"8"}"#)
  }

  @Test(arguments: [("POST", "/notes"), ("PATCH", "/notes/1")])
  func aFileBecomesALinkThatIsServed(method: String, path: String) async throws {
    struct Stored: Decodable { let isDone: Bool, photo: String? }
    let server = stubs.collection(at: "/notes", [Note(text: "a", isDone: true)])
    let parts = [(#"name="is_done""#, "0"), (#"name="photo"; filename="tom cat.jpg""#, "bytes")]
    let body = parts.map { "--b\r\nContent-Disposition: form-data; \($0)\r\n\r\n\($1)\r\n" }.joined() + "--b--\r\n"
    try await send(method, path, body, type: "multipart/form-data; boundary=b")
    let stored = try #require(try server.records(as: Stored.self).last)
    #expect(!stored.isDone)
    #expect(stored.photo?.hasSuffix("/tom%20cat.jpg") == true)
    #expect(try await send("GET", try #require(stored.photo)) == "200 bytes")
  }

  @Test func aValidationSeesTheRecordAsTheWriteWouldLeaveIt() async throws {
    let server = stubs.collection(at: "/notes", [Note(text: "a", isDone: true)])
    server.validate { $0["isDone"] == "true" && $0["text"] == "" ? ["text": ["Blank."]] : [:] }
    #expect(try await send("PATCH", "/notes/1", #"{"text":""}"#) == #"422 {"text":["Blank."]}"#)
    #expect(try server.records(as: Note.self).map(\.text) == ["a"])
    #expect(try await send("PUT", "/notes/1", #"{"text":""}"#).hasPrefix("200"))
  }

  @Test func onlyTheNextWriteLosesItsReply() async throws {
    let server = stubs.collection(at: "/notes")
    server.loseNextReply()
    try await send("GET", "/notes")
    let error = await #expect(throws: URLError.self) { try await send("POST", "/notes", #"{"text":"a"}"#) }
    #expect(error?.code == .networkConnectionLost)
    try await send("POST", "/notes", #"{"text":"b"}"#)
    #expect(try server.records(as: Note.self).map(\.text) == ["a", "b"])
  }

  @Test func aListBelowARecordBelongsToAnotherStub() async throws {
    stubs.on(.get("/notes/1/tags")).reply(.text("earlier"))
    stubs.collection(at: "/notes", [Note(text: "a")])
    #expect(try await send("GET", "/notes/1/tags") == "200 earlier")
  }

  @Test func aChangeThatCannotBeMadeIsReported() throws {
    let server = stubs.collection(at: "/notes")
    try stubs.verify()
    server.remove(id: 1)
    server.insert(7)
    #expect(
      #expect(throws: Stubs.Failure.self) { try stubs.verify() }?.description == """
        The collection /notes has no record 1 to remove.
        The collection /notes was given a record that is not a JSON object.
        """)
  }
}
