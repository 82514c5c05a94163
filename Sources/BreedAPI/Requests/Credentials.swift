import WebGroundwork

/// The credentials of a URL, the origin to which they may be sent, and the URL without them.
package struct Credentials: Sendable {
  /// The URL to request, without its user name and password.
  package private(set) var requestURL: URL
  /// The URL to store and show, also without the keys in its query.
  package private(set) var publicURL: URL
  /// Whether ``publicURL`` lacks something that a request needs.
  package private(set) var areInURL: Bool = false
  private let apiKey: String?
  private var basicToken: String?
  private var queryCredentials: [URLQueryItem] = []
  /// Gives the `Authorization` header for ``requestURL``'s origin.
  package var authorizer: Authorizer?
  private var hidden: SecretScrubber = SecretScrubber()
  /// Values that may be keys or ids. They are hidden in URLs and messages, and stay in a reply's data.
  private var possibleKeys: SecretScrubber = SecretScrubber()

  package init(in url: URL, apiKey: String?) {
    self.apiKey = apiKey
    requestURL = url.isFileURL ? URL(fileURLWithPath: url.standardizedFileURL.path, isDirectory: false) : url
    publicURL = requestURL
    hidden.add(apiKey)
    guard !url.isFileURL, var parts = URLComponents(url: url, resolvingAgainstBaseURL: true) else { return }
    if parts.user != nil || parts.password != nil {
      basicToken = Data("\(parts.user ?? ""):\(parts.password ?? "")".utf8).base64EncodedString()
      areInURL = true
      hidden.add(basicToken)
      hidden.add(parts.password?.isEmpty == false ? parts.password : parts.user)
    }
    parts.scheme = parts.scheme?.lowercased()
    parts.user = nil
    parts.password = nil
    parts.fragment = nil
    requestURL = parts.url ?? url
    parts.percentEncodedQueryItems = parts.percentEncodedQueryItems?.map { hideValue(of: $0) }
    publicURL = parts.url ?? url
  }

  /// A scrubber for every current secret. It is built on each use, because the app's tokens change.
  package var scrubber: SecretScrubber {
    var scrubber = hidden
    for header in authorizer?.headers ?? [] { scrubber.add(header: header) }
    return scrubber
  }

  /// The secrets that say whose data a reply is. The app's token is not among them, since it changes.
  package var keys: [String] { [apiKey, basicToken].compactMap { $0 } + queryCredentials.compactMap(\.value) }

  package func redact(_ message: String) -> String { possibleKeys.redact(scrubber.redact(message)) }

  /// Returns the credentials for another request. This URL's credentials are sent only to its own origin, but are
  /// always redacted from messages.
  package func forRequest(to url: URL) -> Credentials {
    guard url.origin == requestURL.origin else { return Credentials(in: url, apiKey: nil).alsoHiding(self) }
    var credentials = Credentials(in: addingQueryCredentials(to: url), apiKey: apiKey).alsoHiding(self)
    credentials.basicToken = credentials.basicToken ?? basicToken
    credentials.areInURL = credentials.areInURL || areInURL
    credentials.authorizer = authorizer
    return credentials
  }

  /// Also hides the values of those headers whose names suggest a credential.
  package mutating func hide(headers: [String: String]) {
    for (name, value) in headers where NameSensitivity(of: name) != .ordinary {
      guard name.lowercased() == "cookie" else {
        hidden.add(header: value)
        continue
      }
      // A short cookie, such as a language, is an ordinary word.
      let values = value.split(separator: ";").map { String($0).keyAndValue.value.trimmed }
      for value in values where value.utf8.count >= SecretScrubber.unmistakableLength { hidden.add(value) }
    }
  }

  /// The headers that carry the credentials, if `url` is at the origin to which they belong.
  func headers(for url: URL) -> [String: String] {
    guard url.origin == requestURL.origin else { return [:] }
    return ["x-api-key": apiKey, "Authorization": basicToken.map { "Basic \($0)" }].compactMapValues { $0 }
  }

  /// Returns these credentials, with `other`'s also redacted from messages. A photo's link may repeat the feed's key.
  package func alsoHiding(_ other: Credentials) -> Credentials {
    var both = self
    both.hidden.add(contentsOf: other.scrubber)
    both.possibleKeys.add(contentsOf: other.possibleKeys)
    return both
  }

  /// Returns a URL with its secrets redacted. A redirect or a link to a next page may have secrets of its own.
  func address(of url: URL) -> String { redact(Credentials(in: url, apiKey: nil).publicURL.absoluteString) }

  /// A sentence on why a server may have answered 401 or 403.
  func explain(refusal reply: Reply) -> String {
    guard hasCredentials else { return "" }
    let isKeyAlone = apiKey != nil && authorizer == nil
    let subject = isKeyAlone ? "The API key was" : "The credentials were"
    guard let url = reply.url, !reached(reply) else { return " \(subject) refused." }
    return " \(subject) left behind by a redirect to \(address(of: url)). If you trust that address, use it."
  }

  /// Whether the request that got this reply still had the credentials. Headers are dropped at the first redirect to
  /// another origin, and a query survives only if the redirect repeats it.
  func reached(_ reply: Reply) -> Bool {
    guard headers(for: requestURL).isEmpty, authorizer == nil else {
      return (reply.redirects + [reply]).compactMap(\.url).allSatisfy { $0.origin == requestURL.origin }
    }
    return reply.redirects.isEmpty || scrubber.matches(reply.url?.absoluteString ?? "")
  }

  package var hasCredentials: Bool { apiKey != nil || areInURL || authorizer != nil }

  /// Adds the keys in the feed's query to the link of a next page, since servers often omit them.
  func addingQueryCredentials(to url: URL) -> URL {
    guard url.origin == requestURL.origin, var parts = URLComponents(url: url, resolvingAgainstBaseURL: true) else {
      return url
    }
    let items = parts.percentEncodedQueryItems ?? []
    let missing = queryCredentials.filter { credential in !items.contains { $0.name == credential.name } }
    guard !missing.isEmpty else { return url }
    parts.percentEncodedQueryItems = items + missing
    return parts.url ?? url
  }

  private mutating func hideValue(of item: URLQueryItem) -> URLQueryItem {
    guard let escaped = item.value else { return item }
    let value = escaped.removingPercentEncoding ?? escaped
    let name = item.name.removingPercentEncoding ?? item.name
    let kind = value == apiKey ? .credential : NameSensitivity(of: name, value: value)
    let isSecret = kind != .ordinary || NameSensitivity.mayBeKey(value, named: name)
    let isHidden = value.hasPrefix(NameSensitivity.placeholder)
    areInURL = areInURL || isHidden || isSecret
    guard isSecret, !isHidden else { return item }
    if kind == .credential { queryCredentials.append(item) }
    if kind == .ordinary {
      possibleKeys.add(value)
    } else if kind == .credential || value.utf8.count >= SecretScrubber.unmistakableLength {
      hidden.add(value)
    }
    let digestSuffix = kind == .credential ? "" : "-" + String(Digest.of(value) >> 32, radix: 16)
    return URLQueryItem(name: item.name, value: NameSensitivity.placeholder + digestSuffix)
  }
}
