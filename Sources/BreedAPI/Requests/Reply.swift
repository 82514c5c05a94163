import WebGroundwork

/// An HTTP response with its body, and accessors that parse its headers.
package struct Reply: Sendable {
  package var body: Data
  package let response: HTTPURLResponse
  /// The redirects that led here, in order.
  package internal(set) var redirects: [Reply] = []
  /// Whether the client followed a redirect by itself, so that the redirect's headers are unknown.
  package internal(set) var hadUnseenRedirect: Bool = false
  /// For a 303 whose target has answered with a failure, the status of that answer.
  package var targetStatus: Int? = nil
  /// Whether this is a 401 that stands for the server's reply to a request with an expired token.
  var isForExpiredToken: Bool = false

  package var url: URL? { response.url }
  package var status: Int { response.statusCode }
  var serverName: String { url?.serverName ?? "The server" }

  /// Whether the status is a success with the complete resource.
  var isSuccess: Bool { (200..<300).contains(status) && status != 206 }

  package var isNotModified: Bool { status == 304 }

  /// The body, for a JSON decoder. An empty one counts as `null`.
  package var json: Data { isEmpty ? Data("null".utf8) : body }

  /// Whether the body has nothing but whitespace.
  package var isEmpty: Bool { body.allSatisfy(" \t\r\n".utf8.contains) }

  /// Whether the body is an HTML page. Its start decides, since many servers send JSON as `text/html`.
  package var isWebPage: Bool {
    let blanks = " \t\r\n\u{FEFF}".utf8
    let start = String(decoding: body.drop(while: blanks.contains).prefix(1024), as: UTF8.self).lowercased()
    guard start.utf8.first == UInt8(ascii: "<") else { return false }
    let firstTag = String(start.dropFirst().prefix { $0.isLetter || $0.isNumber })
    return mediaType?.contains("html") == true || start.contains("<html") || start.contains("<!doctype html")
      || ["head", "body", "meta", "script", "div", "form", "h1", "p", "br"].contains(firstTag)
  }

  /// The `Content-Type` in lowercase, without its parameters.
  var mediaType: String? { header("Content-Type").map { String($0.prefix { $0 != ";" }).trimmed.lowercased() } }

  /// Whether the server asks the client to slow down. GitHub and others say so with a 403.
  var isRateLimit: Bool {
    guard status == 403 else { return status == 429 }
    let remaining = ["X-RateLimit-Remaining", "X-Rate-Limit-Remaining", "RateLimit-Remaining"].compactMap(header)
    let parameters = header("RateLimit")?.split { ";, ".contains($0) } ?? []
    return header("Retry-After") != nil || remaining.contains("0")
      || parameters.contains { $0 == "r=0" || $0 == "remaining=0" }
  }

  /// All headers, by lowercase name.
  package var headers: [String: String] {
    Dictionary(response.allHeaderFields.map { ("\($0.key)".lowercased(), "\($0.value)".trimmed) }) { first, _ in first }
  }

  /// Returns this 304 with the stored headers that it does not repeat (RFC 9111, 3.2).
  ///
  /// The stored `Date` and `Age` describe the earlier reply, and a 304's own length and encoding describe no body.
  package func updating(storedHeaders: [String: String]) -> Reply {
    let stored = storedHeaders.filter { !["date", "age"].contains($0.key) }
    let new = headers.filter { !["content-length", "content-encoding"].contains($0.key) }
    let merged = url.flatMap {
      HTTPURLResponse(url: $0, statusCode: status, httpVersion: nil, headerFields: stored.merging(new) { $1 })
    }
    return Reply(body: body, response: merged ?? response, redirects: redirects, hadUnseenRedirect: hadUnseenRedirect)
  }

  package func header(_ name: String) -> String? {
    response.value(forHTTPHeaderField: name)?.trimmed
  }

  /// The time until the date in a header. It counts from the reply's `Date` if there is one, since the device's clock
  /// may be wrong.
  package func timeUntilDate(in name: String, now: Date) -> TimeInterval? {
    guard let end = date(in: name, now: now) else { return nil }
    return end.timeIntervalSince(date(in: "Date", now: now) ?? now)
  }

  func retryAfter(now: Date) -> Duration? {
    // TheCatAPI sends `Retry-After-Seconds` with every reply, so it counts only along with a 429.
    let text = header("Retry-After") ?? (status == 429 ? header("Retry-After-Seconds") : nil)
    guard let seconds = text.flatMap(Double.init) ?? timeUntilDate(in: "Retry-After", now: now), !seconds.isNaN
    else { return nil }
    return .seconds(min(max(seconds, 0), 1e9))
  }

  func date(in name: String, now: Date) -> Date? { header(name).flatMap { Date(httpDate: $0, now: now) } }
}

extension TimeInterval {
  /// For how many seconds a cache has held a reply with this `Age` header; 0 if it has none that can be read.
  package init(ageHeader: String?) { self = ageHeader.flatMap { UInt32($0) }.map(TimeInterval.init) ?? 0 }
}

extension String {
  var fitsInHeader: Bool { utf8.allSatisfy { (0x20...0x7E).contains($0) } }
}

extension Reply {
  /// A 204 that stands for a success whose own reply was lost.
  package init?(noContentAt url: URL) {
    guard let response = HTTPURLResponse(url: url, statusCode: 204, httpVersion: nil, headerFields: nil) else {
      return nil
    }
    self.init(body: Data(), response: response)
  }
}
