import TestSupport
import Testing

@Suite(.timeLimit(.minutes(2))) struct ErrorReportTests {
  private func refusal(_ body: String, status: Int = 422, headers: [String: String] = [:], over kind: String = "stub")
    async throws -> BreedError
  {
    let wire = try Wire(kind) { _ in Answer(status: status, headers: headers, body: Data(body.utf8)) }
    return try #require(await #expect(throws: BreedError.self) { try await wire.repository().send(.post, "notes") })
  }

  @Test(arguments: [
    #"{"due_on": ["Too late."]}"#,
    #"{"message": "Invalid.", "errors": {"due_on": ["Too late."]}}"#,
    #"{"title": "Invalid.", "status": 400, "errors": {"due_on": ["Too late."]}}"#,
    #"{"errors": {"due_on": {"name": "ValidatorError", "message": "Too late."}}}"#,
    #"{"detail": [{"loc": ["body", "due_on"], "msg": "Too late."}]}"#,
    #"{"detail": "Validation failed", "extra": [{"key": "due_on", "message": "Too late."}]}"#,
    #"{"message": "failed", "data": [{"instancePath": "/due_on", "params": {}, "message": "Too late."}]}"#,
    #"{"data": [{"instancePath": "", "params": {"missingProperty": "due_on"}, "message": "Too late."}]}"#,
    #"{"error": {"due_on": ["Too late."]}}"#,
    #"{"errors": {"json": {"due_on": ["Too late."]}}}"#,
    #"{"message": "Failed.", "status": 400, "data": {"due_on": {"code": "max", "message": "Too late."}}}"#,
    #"{"_status": "ERR", "_issues": {"due_on": "Too late."}, "_error": {"code": 422, "message": "Failed."}}"#,
    #"{"message": "Failed.", "details": [{"location": "body", "name": "due_on", "description": "Too late."}]}"#,
    #"{"errors": [{"title": "Invalid", "detail": "Too late.", "source": {"pointer": "/data/attributes/due_on"}}]}"#,
    #"{"error": "Bad Request", "errors": [{"field": "due_on", "defaultMessage": "Too late."}]}"#,
    #"{"errors": [{"location": "body", "path": "due_on", "msg": "Too late."}]}"#,
    #"{"data": null, "error": {"message": "Failed.", "details": {"errors": [{"path": ["due_on"], "message": "Too late."}]}}}"#,
  ])
  func theErrorsOfFieldsAreReadAndQuoted(body: String) async throws {
    let error = try await refusal(body)
    #expect(error.fieldErrors == ["due_on": ["Too late."]])
    #expect(error.message.hasSuffix(#": "due_on: Too late."."#))
  }

  @Test(arguments: [
    #"{"detail": "No."}"#, #"{"status": 404, "error": "No."}"#, #"["No."]"#, #"{"errors": ["No."]}"#,
    #"{"code": "23505", "details": "Key (id) exists.", "hint": null, "message": "No."}"#, #"{"db_error": "No."}"#,
    #"{"type": "about:blank", "title": "Invalid", "detail": "No."}"#, #"{"errors": {"detail": "No."}}"#,
    #"{"message": "No.", "data": {}}"#, #"{"message": "No.", "data": {"title": "Tom", "tags": ["a"]}}"#,
    #"{"message": ["No."], "error": "Bad Request", "statusCode": 400}"#, #"{"error": {"message": "No."}}"#,
    #"{"detail": [{"loc": ["body", 12], "msg": "No."}]}"#, #"{"errors": [{"name": "Failure", "message": "No."}]}"#,
    #"{"message": "No.", "details": [{"location": "body", "name": null, "description": "Bad."}]}"#,
    #"{"errors": [{"detail": "No.", "source": {"pointer": "/data"}}]}"#,
  ])
  func aFormThatNamesNoFieldIsOnlyQuoted(body: String) async throws {
    let error = try await refusal(body, status: 400)
    #expect(error.fieldErrors == [:] && error.message.hasSuffix(#": "No."."#), "\(error)")
  }

  @Test func aTextWithNoTypeIsQuoted() async throws {
    #expect(try await refusal("No.", status: 400, over: "socket").message.hasSuffix(#": "No."."#))
  }

  @Test func aFieldMayBeNestedOrBeNamedLikeAnEnvelope() async throws {
    let error = try await refusal(
      #"{"message": ["a"], "data": ["b"], "care": {"food": ["c"]}, "visits": [{}, {"day": ["d", "e"]}]}"#)
    #expect(error.fieldErrors == ["message": ["a"], "data": ["b"], "care.food": ["c"], "visits.1.day": ["d", "e"]])
  }

  @Test(arguments: [
    ("dueOn", ["a"]), ("due_on", ["a"]), ("catID", ["b"]), ("cat_id", ["b"]), ("owner", ["c"]), ("title", ["d"]),
    ("tags", ["e"]), ("price", ["f"]), ("due", []), ("", []), ("id", []),
  ])
  func aKeyIsFoundInAnySpelling(key: String, messages: [String]) async throws {
    let body = #"{"due_on": ["a"], "cat": ["b"], "owner_id": ["c"], "Title": ["d"], "tags.0": ["e"], "$.price": ["f"]}"#
    #expect(try await refusal(body).messages(for: key) == messages)
  }

  @Test func aBodyThatIsNestedTooDeeplyIsNotRead() async throws {
    let body = String(repeating: #"{"a":"#, count: 400) + #"["b"]"# + String(repeating: "}", count: 400)
    #expect(try await refusal(body).fieldErrors == [:])
  }

  @Test(arguments: Wire.kinds) func a406SaysWhatTheServerWants(kind: String) async throws {
    let error = try await refusal(
      #"{"errors": [{"title": "Not acceptable"}]}"#, status: 406, headers: ["Content-Type": "application/vnd.api+json"],
      over: kind)
    #expect(error.message.hasSuffix(#""Not acceptable". It wants the media type application/vnd.api+json."#))
  }

  @Test(
    arguments: Wire.kinds,
    [
      (["Retry-After": "30"], true), (["X-RateLimit-Remaining": "0"], true), (["RateLimit": "\"day\";r=0;t=9"], true),
      (["X-RateLimit-Remaining": "10"], false), (["Retry-After-Seconds": "30"], false),
    ])
  func a403MayBeARateLimit(kind: String, reply: (headers: [String: String], isLimit: Bool)) async throws {
    let error = try await refusal("", status: 403, headers: reply.headers, over: kind)
    #expect(error.reason == (reply.isLimit ? .rateLimited : .unauthorized))
    #expect(error.isRetryable == reply.isLimit && error.isRefusal != reply.isLimit && !error.needsSignIn)
  }
}
