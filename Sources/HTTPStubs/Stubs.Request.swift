extension Stubs {
  /// A request as a server would see it, with its body read.
  public struct Request: Sendable, CustomStringConvertible {
    /// The request itself. Its body, however it was supplied, is in `httpBody`.
    public let urlRequest: URLRequest
    /// The URL asked for.
    public let url: URL
    /// The method, in capitals.
    public let method: String
    /// The values of the `{placeholders}` in the path template that matched.
    public internal(set) var captures: [String: String] = [:]

    let address: Address
    var isMatched: Bool = false

    init(_ urlRequest: URLRequest) {
      self.urlRequest = urlRequest
      url = urlRequest.url ?? URL(fileURLWithPath: "/")
      method = urlRequest.httpMethod?.uppercased() ?? "GET"
      address = Address(url)
    }

    /// The body; empty if there is none.
    public var body: Data { urlRequest.httpBody ?? Data() }

    /// The body as UTF-8 text.
    public var text: String { String(decoding: body, as: UTF8.self) }

    /// The query's decoded values by name. Of a repeated name, the last value is given.
    public var query: [String: String] {
      Dictionary(address.query.map { ($0.name, $0.value ?? "") }) { _, last in last }
    }

    /// The text fields of a form, URL-encoded or multipart, by name. Of a repeated name, the last value is given.
    public var form: [String: String] {
      Dictionary(content.formFields.map { ($0.name, $0.value ?? "") }) { _, last in last }
    }

    var content: Body { Body(body, contentType: header("Content-Type")) }

    /// Returns a header's value, whatever the case of its name.
    public func header(_ name: String) -> String? {
      urlRequest.value(forHTTPHeaderField: name)
    }

    /// The method and the URL, with credentials redacted.
    public var description: String { "\(method) \(Redactor.forMessages.url(url.absoluteString))" }
  }
}
