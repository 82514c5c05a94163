import WebGroundwork

extension Stubs.Reply {
  /// Whether the reply is a response that can be sent whole, at once.
  var isImmediate: Bool {
    guard case .http(let status) = outcome else { return false }
    return gate == nil && delay <= .zero && bytesPerSecond == nil && chunks == nil
      && !Redirect.statuses.contains(status)
  }

  var isComputed: Bool { if case .computed = outcome { true } else { false } }

  /// Builds the response, or throws the reply's error.
  func response(for url: URL) throws -> URLResponse {
    if case .failure(let error) = outcome { throw error }
    guard case .http(let status) = outcome else {
      return URLResponse(url: url, mimeType: nil, expectedContentLength: body.count, textEncodingName: nil)
    }
    var fields = Platform.safeHeaders(headers, status: status)
    if statesLength, header("Content-Length") == nil { fields["Content-Length"] = String(body.count) }
    guard let response = HTTPURLResponse(url: url, statusCode: status, httpVersion: "HTTP/1.1", headerFields: fields)
    else { throw Stubs.Failure(.invalidReply, "Foundation refuses a response with status \(status).") }
    return response
  }

  /// The part of the body that reaches the client.
  func sentBody(for request: Stubs.Request) -> Data {
    request.method == "HEAD" ? Data() : interruption.map { body.prefix($0.byteCount) } ?? body
  }

  /// The pieces in which the sent body goes out, and the wait before each; none if it goes out at once.
  func pieces(for request: Stubs.Request) -> [(data: Data, wait: Duration)] {
    let body = sentBody(for: request)
    let step = bytesPerSecond.map { max($0 / 10, 1) }
    let sizes = chunks?.sizes ?? step.map { Array(repeating: $0, count: (body.count + $0 - 1) / $0) } ?? []
    let time: (Int) -> Duration = { count in bytesPerSecond.map { .seconds(count) / $0 } ?? .zero }
    var start = 0
    return sizes.compactMap { size in
      let piece = Data(body.dropFirst(start).prefix(size))
      defer { start += piece.count }
      return piece.isEmpty ? nil : (piece, time(start + piece.count) - time(start) + (chunks?.interval ?? .zero))
    }
  }

  /// The events for the body from `offset` on, and the final event.
  func closingEvents(for request: Stubs.Request, from offset: Int) -> [Connection.Event] {
    let body = sentBody(for: request)
    let ending: Connection.Event = interruption.map { .failure(request.failing(with: $0.error)) } ?? .finish
    return offset < body.count ? [.data(offset == 0 ? body : Data(body.dropFirst(offset))), ending] : [ending]
  }
}

extension Stubs.Request {
  /// Gives a `URLError` this request's URL, as Foundation's own errors have it.
  func failing(with error: any Error) -> any Error {
    guard let error = error as? URLError, error.failingURL == nil else { return error }
    let place: [String: Any] = [NSURLErrorFailingURLErrorKey: url, "NSErrorFailingURLStringKey": url.absoluteString]
    return URLError(error.code, userInfo: error.userInfo.merging(place) { $1 })
  }
}
