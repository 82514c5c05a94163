import WebGroundwork

/// A photo, or an app's JSON, as the cache holds it.
struct StoredReply: Sendable {
  /// Its row in the cache.
  let key: String
  let body: Data
  let headers: StoredHeaders
  let validators: Validators?
  let freshness: Freshness
  /// When the reply or its last 304 arrived, on the world's clock.
  let receivedAt: Date
  /// When it was requested, on the system's clock. Of two replies for one key, the one requested later is kept.
  let requestedAt: Date
  let endpoint: Endpoint
  /// Whether a write may have changed it on the server since.
  var isInvalidated: Bool = false
  /// Whether it is JSON that a release before 2.0 stored, with no record of its API key.
  var isUnowned: Bool = false
}

/// A reply's headers, without cookies, credentials and the headers of the connection.
///
/// They stay text until one is asked for, because most reads need none.
struct StoredHeaders: Sendable, Equatable {
  private static let connectionHeaders: Set<String> = [
    "connection", "keep-alive", "proxy-connection", "proxy-authenticate", "te", "trailer", "transfer-encoding",
    "upgrade",
  ]

  /// The name of the line that holds ``location``. No header can have it.
  private static let locationName: String = ":location"

  /// One line for each header: its name in lowercase, an equals sign, and its value.
  let text: String

  init(text: String) {
    self.text = text
  }

  init(of reply: Reply, hiding credentials: Credentials, keepsLocation: Bool = false) {
    let excluded = Self.connectionHeaders.union(reply.header("Connection")?.lowercased().items ?? [])
    var kept = reply.headers.filter { !excluded.contains($0.key) && NameSensitivity(of: $0.key) == .ordinary }
    let isRedirected = !reply.redirects.isEmpty || reply.hadUnseenRedirect
    kept[Self.locationName] = keepsLocation && isRedirected ? reply.linkBase?.absoluteString : nil
    let scrubber = credentials.scrubber
    text = kept.map { "\($0)=\(scrubber.redact(content: $1))".printable }.sorted().joined(separator: "\n")
  }

  /// The URL that answered after a redirect, without its query, if it was kept.
  var location: URL? { fields[Self.locationName].flatMap { URL(string: $0) } }

  /// The values by lowercase name.
  var fields: [String: String] {
    Dictionary(text.split(separator: "\n").map { String($0).keyAndValue }) { first, _ in first }
  }
}
