import BreedSupport

extension BreedError {
  private struct ErrorBody: Decodable {
    let message: String
  }

  private static let reasons: [Int: String] = [
    304: "Not Modified, to a request that had nothing cached", 400: "Bad Request", 401: "Unauthorized",
    403: "Forbidden",
    404: "Not Found", 408: "Request Timeout", 410: "Gone", 429: "Too Many Requests", 500: "Internal Server Error",
    502: "Bad Gateway", 503: "Service Unavailable", 504: "Gateway Timeout",
  ]

  /// The error for a status other than success. `conceal` removes secrets from what the server said.
  package init(response: HTTPURLResponse, body: Data, now: Date, conceal: (String) -> String = { $0 }) {
    let status = response.statusCode
    let reason = Self.reasons[status].map { " (\($0))" } ?? ""
    let said = body.count < 65_536 ? (try? JSONDecoder().decode(ErrorBody.self, from: body))?.message : nil
    let quote = said.map { ": \"\(conceal($0).excerpt(limit: 200))\"" } ?? ""
    self.init(
      code: .httpStatus,
      message: "\(response.url?.serverName ?? "The server") answered HTTP \(status)\(reason)\(quote).",
      httpStatus: status, isRetryable: [408, 429, 500, 502, 503, 504].contains(status),
      retryAfter: response.retryAfter(now: now))
  }
}
