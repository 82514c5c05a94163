import WebGroundwork

/// A HAR entry for encoding, with every field that HAR 1.2 requires. Fields that start with `_` are extensions.
struct WrittenEntry: Encodable {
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
      // A reader encodes text in the stated charset, so a body that would not survive that round trip is stored as
      // bytes.
      let text = Body(body, contentType: nil).text.flatMap { Charset.encode($0, as: mimeType) == body ? $0 : nil }
      size = body.count
      self.mimeType = mimeType ?? ""
      self.text = text ?? body.base64EncodedString()
      encoding = text == nil ? "base64" : nil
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

  /// The date of every entry, so that the same traffic gives the same file.
  static let epoch: String = "1970-01-01T00:00:00.000Z"

  private let startedDateTime: String = epoch
  /// The version of the digest in its placeholders. Release 1.1 wrote no version.
  private let _marks: Int = 2
  private let time: Int = 0
  private let request: Request
  private let response: Response
  private let cache: [String: String] = [:]
  private let timings: [String: Int] = ["send": 0, "wait": 0, "receive": 0]

  init(_ sent: Stubs.Request, reply: Stubs.Reply, redactor: Redactor) {
    func pairs(_ headers: [String: String]) -> [Pair] {
      headers.filter { !["date", "age"].contains($0.key.lowercased()) }
        .sorted { $0.key.lowercased() < $1.key.lowercased() }
        .map { Pair(name: $0.key, value: redactor.header($0.key, value: $0.value)) }
    }

    let body = Content(redactor.body(sent.content), mimeType: sent.header("Content-Type"))
    let postData = ["mimeType": body.mimeType, "text": body.text, "_encoding": body.encoding].compactMapValues { $0 }
    let query = sent.address.query.map { item in
      Pair(name: item.name, value: item.value.map { redactor.value($0, named: item.name) } ?? "")
    }
    // A fragment is never sent, and HAR has no place for one.
    request = Request(
      method: sent.method, url: redactor.url(String(sent.url.absoluteString.prefix { $0 != "#" })),
      headers: pairs(sent.urlRequest.allHTTPHeaderFields ?? [:]), queryString: query,
      postData: sent.body.isEmpty ? nil : postData, bodySize: body.size)

    var status = 0
    var errorCode: Int?
    if case .http(let received) = reply.outcome { status = received }
    if case .failure(let error) = reply.outcome { errorCode = (error as? URLError)?.code.rawValue }
    let type = reply.header("Content-Type")
    let received = redactor.replyBody(
      Body(reply.body, contentType: type ?? ""), echoes: Self.secrets(in: sent, by: redactor.redaction))
    response = Response(
      status: status, headers: pairs(reply.headers), content: Content(received, mimeType: type),
      redirectURL: redactor.url(reply.header("Location") ?? ""),
      _error: status == 0 ? "No HTTP response was received." : nil, _errorCode: errorCode)
  }

  /// The request's credentials that a reply may echo, the longest first. A short one could be an ordinary word.
  private static func secrets(in request: Stubs.Request, by redaction: Stubs.Redaction) -> [String] {
    let headers = (request.urlRequest.allHTTPHeaderFields ?? [:]).map {
      (name: $0.key, value: $0.value.components(separatedBy: " ").last)
    }
    let named = (request.address.query.map { ($0.name, $0.value) } + headers).filter {
      redaction.sensitivity(of: $0.0) == .credential || redaction.sensitivity(of: $0.0, inJSON: true) == .credential
        || (redaction.readsValues && NameSensitivity(of: $0.0, value: $0.1 ?? "") != NameSensitivity(of: $0.0))
    }
    let inBody = request.content.parts.filter { $0.isText && $0.isSecret(by: redaction) }.map(\.value)
    return (named.map(\.1) + inBody).compactMap { $0 }.filter { $0.count >= 6 }.sorted {
      ($0.count, $0) > ($1.count, $1)
    }
  }
}
