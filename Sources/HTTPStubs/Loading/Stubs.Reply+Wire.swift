extension Stubs.Reply {
  /// Whether the reply is a response that can be sent whole, at once.
  var isImmediate: Bool {
    guard case .http(let status) = outcome else { return false }
    return gate == nil && delay <= .zero && bytesPerSecond == nil && !Redirect.statuses.contains(status)
  }

  /// Builds the response, or throws the reply's error.
  func response(for url: URL) throws -> URLResponse {
    if case .failure(let error) = outcome { throw error }
    guard case .http(let status) = outcome else {
      return URLResponse(url: url, mimeType: nil, expectedContentLength: body.count, textEncodingName: nil)
    }
    var fields = Platform.safeHeaders(headers, status: status)
    if header("Content-Length") == nil { fields["Content-Length"] = String(body.count) }
    guard let response = HTTPURLResponse(url: url, statusCode: status, httpVersion: "HTTP/1.1", headerFields: fields)
    else { throw Stubs.Failure(.invalidReply, "Foundation refuses a response with status \(status).") }
    return response
  }

  /// The part of the body that reaches the client.
  func sentBody(for request: Stubs.Request) -> Data {
    request.method == "HEAD" ? Data() : interruption.map { body.prefix($0.byteCount) } ?? body
  }

  /// The body from `offset` on, and the ending.
  func closingEvents(for request: Stubs.Request, from offset: Int) -> [Connection.Event] {
    let body = sentBody(for: request)
    let ending: Connection.Event = interruption.map { .failure($0.error) } ?? .finish
    return offset < body.count ? [.data(offset == 0 ? body : Data(body.dropFirst(offset))), ending] : [ending]
  }
}
