extension Stubs.Matcher {
  /// Matches a request that has the header, with exactly `value` if one is given.
  public static func header(_ name: String, _ value: String? = nil) -> Self {
    let shown: @Sendable (String) -> String = { Stubs.Redaction.standard.apply(to: $0, named: name) }
    return Self(
      "header \(name)" + (value.map { ": " + shown($0) } ?? ""),
      found: { $0.header(name).map(shown) ?? "no such header" },
      holds: { request in request.header(name).map { value == nil || $0 == value } ?? false })
  }

  /// Matches exactly these bytes as the body.
  public static func body(_ data: Data) -> Self {
    Self("body \(excerpt(data))", found: { excerpt($0.body) }, holds: { $0.body == data })
  }

  /// Matches exactly this UTF-8 text as the body.
  public static func body(_ text: String) -> Self { body(Data(text.utf8)) }

  /// Matches a body that is the same JSON value, whatever its spacing and the order of its keys.
  public static func jsonBody(_ text: String) -> Self {
    let data = Data(text.utf8)
    guard let expected = JSONValue(data) else { return Self("the invalid JSON \(excerpt(data))") { _ in false } }
    return Self("JSON body \(excerpt(data))", found: { excerpt($0.body) }, holds: { JSONValue($0.body) == expected })
  }

  /// Matches a body that is the same JSON value as the encoding of `value`.
  public static func jsonBody(encoding value: some Encodable, encoder: JSONEncoder = JSONEncoder()) -> Self {
    do {
      return jsonBody(String(decoding: try encoder.encode(value), as: UTF8.self))
    } catch {
      return Self("a value that cannot be encoded (\(error))") { _ in false }
    }
  }

  private static func excerpt(_ body: Data) -> String {
    guard !body.isEmpty else { return "an empty body" }
    return String(decoding: body.prefix(200), as: UTF8.self) + (body.count > 200 ? "… (\(body.count) bytes)" : "")
  }
}
