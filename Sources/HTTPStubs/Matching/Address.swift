/// The parts of a URL that matchers compare, decoded once, in a form in which equivalent URLs are equal.
struct Address: Sendable {
  struct Parameter: Sendable, Hashable {
    let name: String
    /// Nil if no `=` follows the name.
    let value: String?
  }

  let scheme: String
  let host: String
  private(set) var port: Int?
  let segments: [String]
  /// The path in one string, which is quicker to compare than its segments.
  let path: String
  let query: [Parameter]

  init(_ url: URL) {
    scheme = url.scheme?.lowercased() ?? ""
    host = url.host?.lowercased() ?? ""
    port = url.port ?? ["http": 80, "https": 443][scheme]
    segments = Self.segments(of: url.path(percentEncoded: true))
    path = Self.path(of: segments)
    query = url.query.map { Self.parameters(in: $0) } ?? []
  }

  static func segments(of path: String) -> [String] {
    let parts = path.utf8.drop { $0 == UInt8(ascii: "/") }
      .split(separator: UInt8(ascii: "/"), omittingEmptySubsequences: false)
    return parts.map { decode(Substring($0)) }
  }

  static func path(of segments: [String]) -> String {
    "/" + segments.joined(separator: "/")
  }

  /// Forms send a space as a plus sign, while `URLComponents` sends a plus sign as itself.
  static func parameters(in query: String, plusIsSpace: Bool = false) -> [Parameter] {
    (plusIsSpace ? query.replacingOccurrences(of: "+", with: "%20") : query).split(separator: "&").map { pair in
      let parts = pair.split(separator: "=", maxSplits: 1, omittingEmptySubsequences: false)
      return Parameter(name: decode(parts[0]), value: parts.count > 1 ? decode(parts[1]) : nil)
    }
  }

  private static func decode(_ text: Substring) -> String {
    text.utf8.contains(UInt8(ascii: "%")) ? text.removingPercentEncoding ?? String(text) : String(text)
  }

  var sortedQuery: [Parameter] { query.sorted { ($0.name, $0.value ?? "") < ($1.name, $1.value ?? "") } }

  /// Sorts by name. The values of one name keep their order, which may matter to a server.
  static func sorted(_ parameters: [Parameter]) -> [Parameter] { parameters.sorted { $0.name < $1.name } }

  var withoutPort: Address {
    var address = self
    address.port = nil
    return address
  }

  func hasSameOrigin(as other: Address) -> Bool {
    host == other.host && port == other.port && scheme == other.scheme
  }
}
