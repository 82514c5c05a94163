/// An exchange as it is written, with every field that HAR 1.2 requires. Fields that start with `_` are extensions.
struct RecordedEntry: Encodable, Sendable {
  struct Log: Encodable {
    let version: String = "1.2"
    let creator: [String: String] = ["name": "HTTPStubs", "version": "1"]
    let entries: [RecordedEntry]
  }

  private struct Pair: Encodable {
    let name: String
    let value: String
  }

  private struct Content: Encodable {
    let size: Int
    let mimeType: String
    let text: String
    let encoding: String?

    init(_ body: Data, mimeType: String?) {
      let text = String(decoding: body, as: UTF8.self)
      let isText = text.utf8.elementsEqual(body) && !body.contains(0)
      (size, self.mimeType) = (body.count, mimeType ?? "")
      (self.text, encoding) = isText ? (text, nil) : (body.base64EncodedString(), "base64")
    }
  }

  private struct Request: Encodable {
    let method: String
    let url: String
    let httpVersion: String = "HTTP/1.1"
    let cookies: [Pair] = []
    let headers: [Pair]
    let queryString: [Pair]
    let postData: [String: String]?
    let headersSize: Int = -1
    let bodySize: Int
  }

  private struct Response: Encodable {
    let status: Int
    let statusText: String = ""
    let httpVersion: String = "HTTP/1.1"
    let cookies: [Pair] = []
    let headers: [Pair]
    let content: Content
    let redirectURL: String
    let headersSize: Int = -1
    let bodySize: Int = -1
    let _error: String?
    let _errorCode: Int?
  }

  private let startedDateTime: String = "1970-01-01T00:00:00.000Z"
  private let time: Int = 0
  private let request: Request
  private let response: Response
  private let cache: [String: String] = [:]
  private let timings: [String: Int] = ["send": 0, "wait": 0, "receive": 0]

  init(_ sent: Stubs.Request, reply: Stubs.Reply, redaction: Stubs.Redaction) {
    func pairs(_ headers: [String: String]) -> [Pair] {
      headers.filter { !["date", "age"].contains($0.key.lowercased()) }
        .sorted { $0.key.lowercased() < $1.key.lowercased() }
        .map { Pair(name: $0.key, value: redaction.apply(toHeader: $0.key, value: $0.value)) }
    }

    // A POST with no stated type goes out as a form.
    let type = sent.header("Content-Type")
    let isForm = type?.contains("x-www-form-urlencoded") ?? (sent.text.contains("=") && !sent.text.hasPrefix("{"))
    let body = Content(isForm ? Data(redaction.apply(toForm: sent.text).utf8) : sent.body, mimeType: type)
    let postData = ["mimeType": body.mimeType, "text": body.text, "_encoding": body.encoding].compactMapValues { $0 }
    request = Request(
      method: sent.method, url: redaction.apply(toURL: sent.url.absoluteString),
      headers: pairs(sent.urlRequest.allHTTPHeaderFields ?? [:]),
      queryString: sent.address.query.map { Pair(name: $0.name, value: redaction.apply(to: $0.value, named: $0.name)) },
      postData: sent.body.isEmpty ? nil : postData, bodySize: body.size)

    var (status, errorCode): (Int, Int?) = (0, nil)
    if case .http(let received) = reply.outcome { status = received }
    if case .failure(let error) = reply.outcome { errorCode = (error as? URLError)?.code.rawValue }
    response = Response(
      status: status, headers: pairs(reply.headers),
      content: Content(reply.body, mimeType: reply.header("Content-Type")),
      redirectURL: redaction.apply(toURL: reply.header("Location") ?? ""),
      _error: status == 0 ? "No HTTP response was received." : nil, _errorCode: errorCode)
  }
}
