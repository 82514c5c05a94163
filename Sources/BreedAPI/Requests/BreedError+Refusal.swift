import WebGroundwork

extension BreedError {
  private static let bodyLimit: Int = 64 << 10

  /// The error for a status other than success.
  init(refusal reply: Reply, hiding scrubber: SecretScrubber, now: Date) {
    let body = Self.body(of: reply, hiding: scrubber)
    let text =
      reply.mediaType ?? "text/plain" == "text/plain" ? body.map { String(decoding: $0, as: UTF8.self).trimmed } : nil
    let quote = Self.quote(ErrorReport(in: body, status: reply.status).summary ?? text) ?? ""
    let name = HTTPURLResponse.localizedString(forStatusCode: reply.status)
    let advice = reply.wantedMediaType.map { " It wants the media type \($0.excerpt())." } ?? ""
    let answer =
      reply.isForExpiredToken
      ? "a request whose token had expired, which counts as HTTP 401" : "HTTP \(reply.status) (\(name))\(quote)"
    self.init(
      code: .httpStatus, reason: reply.isRateLimit ? .rateLimited : nil,
      message: "\(reply.serverName) answered \(answer).\(advice)",
      httpStatus: reply.status, isRetryable: reply.isRateLimit || [408, 500, 502, 503, 504].contains(reply.status),
      retryAfter: reply.retryAfter(now: now))
    self.body = body
  }

  /// The error for a success whose JSON reports one.
  init(reportedIn reply: Reply, hiding scrubber: SecretScrubber) {
    let body = Self.body(of: reply, hiding: scrubber)
    let quote =
      Self.quote(ErrorReport(in: body, status: reply.status).summary)
      ?? body.flatMap(ErrorReport.marker).map { ": \($0.quotation)" } ?? ""
    self.init(
      code: .httpStatus, reason: .unexpectedStatus,
      message: "\(reply.serverName) answered HTTP \(reply.status), but reported an error\(quote).",
      httpStatus: reply.status)
    self.body = body
  }

  /// The error for a web page that came in place of JSON, and shows that the login has ended.
  package static func signInPage(_ message: String, httpStatus: Int?) -> BreedError {
    var error = BreedError(code: .httpStatus, reason: .unauthorized, message: message, httpStatus: httpStatus)
    error.isOfEndedLogin = true
    return error
  }

  /// The error for a request that was not sent, because the app has given no token that the account may use.
  package static func unusableToken(_ message: String) -> BreedError {
    var error = BreedError(.unauthorized, message)
    error.isOfAuthorization = true
    return error
  }

  /// Whether the login is missing or has expired. That says nothing against the request, which may succeed later.
  package var needsSignIn: Bool {
    let isClientError = (400..<500).contains(httpStatus ?? 0) && !isRetryable
    if isOfAuthorization { return reason == .unauthorized || isClientError }
    return isOfEndedLogin || (reason == .unauthorized && httpStatus != 403)
  }

  /// Whether the server has refused the request itself, so that sending it again would not help.
  package var isRefusal: Bool {
    guard let httpStatus, !isRetryable, !needsSignIn else { return false }
    // A 206 is unexpected because it has only a part of the resource. Any other success has reported an error.
    if (200..<300).contains(httpStatus) { return reason == .unexpectedStatus && httpStatus != 206 }
    return (400..<500).contains(httpStatus) && reason != .proxyFailed && reason != .rateLimited
  }

  /// The body is scrubbed before it is cut, so that the cut cannot leave the first half of a credential.
  private static func body(of reply: Reply, hiding scrubber: SecretScrubber) -> Data? {
    let body = Data(scrubber.redact(bytes: Array(reply.body.prefix(2 * bodyLimit))).prefix(bodyLimit))
    return body.isEmpty ? nil : body
  }

  private static func quote(_ text: String?) -> String? { text.map { ": \"\($0.excerpt(limit: 200))\"" } }
}

extension Reply {
  /// The media type that a 406 or a 415 asks for. A JSON:API server shows it only as the type of its own reply.
  fileprivate var wantedMediaType: String? {
    guard status == 406 || status == 415 else { return nil }
    return header("Accept") ?? mediaType.flatMap { $0.hasPrefix("application/vnd.") ? $0 : nil }
  }
}
