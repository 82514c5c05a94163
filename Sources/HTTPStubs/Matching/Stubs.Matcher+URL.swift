import WebGroundwork

extension Stubs.Matcher {
  /// Matches a GET of `target`: a path or path template, perhaps with a query, or a whole URL.
  public static func get(_ target: String) -> Self { request("GET", target) }

  /// Matches a POST to `target`, which is read as in ``get(_:)``.
  public static func post(_ target: String) -> Self { request("POST", target) }

  /// Matches a PUT to `target`, which is read as in ``get(_:)``.
  public static func put(_ target: String) -> Self { request("PUT", target) }

  /// Matches a PATCH of `target`, which is read as in ``get(_:)``.
  public static func patch(_ target: String) -> Self { request("PATCH", target) }

  /// Matches a DELETE of `target`, which is read as in ``get(_:)``.
  public static func delete(_ target: String) -> Self { request("DELETE", target) }

  /// Matches a method, whatever its case.
  public static func method(_ method: String) -> Self {
    let method = method.uppercased()
    return Self("method \(method)", found: { $0.method }, holds: { $0.method == method })
  }

  /// Matches a whole URL. The query's order, the fragment, a default port and the host's case do not count.
  public static func url(_ url: URL) -> Self { whole(Address(url), allowsTemplate: false) }

  /// Matches a whole URL given as text, whose path may be a template as in ``path(_:)``.
  public static func url(_ text: String) -> Self {
    URL(link: text).map { whole(Address($0), allowsTemplate: text.contains("{")) }
      ?? Self("the invalid URL \(text)") { _ in false }
  }

  /// Matches a host, whatever its case.
  public static func host(_ host: String) -> Self {
    let host = host.lowercased()
    return Self("host \(host)", found: { $0.address.host }, holds: { $0.address.host == host })
  }

  /// Matches a whole path. A `{name}` stands for any text within one segment, which the reply finds in `captures`.
  public static func path(_ pattern: String) -> Self {
    path(template: Address.segments(of: pattern))
  }

  /// Matches a path that starts with these whole segments: `/api` matches `/api/users`, but not `/apiary`.
  public static func pathPrefix(_ prefix: String) -> Self {
    let segments = Address.segments(of: prefix).filter { !$0.isEmpty }
    return Self("path prefix \(Address.path(of: segments))", found: { $0.address.path }) {
      $0.address.segments.starts(with: segments)
    }.configured { $0.expectedPath = Address.path(of: segments) }
  }

  /// Matches a URL in which the regular expression is found. The URL is searched as it is sent, with its escapes.
  public static func url(matching pattern: String) -> Self {
    guard let expression = try? NSRegularExpression(pattern: pattern) else {
      return Self("the invalid regular expression \(pattern)") { _ in false }
    }
    return Self("URL matching \(pattern)", found: { Redactor.forMessages.url($0.url.absoluteString) }) { request in
      let text = request.url.absoluteString
      return expression.firstMatch(in: text, range: NSRange(text.startIndex..., in: text)) != nil
    }
  }

  /// Matches the path's file extension, whatever its case, given with or without its dot.
  public static func fileExtension(_ fileExtension: String) -> Self {
    let suffix = "." + fileExtension.drop { $0 == "." }.lowercased()
    return Self("extension \(suffix)", found: { $0.address.path }) { $0.address.path.lowercased().hasSuffix(suffix) }
  }

  /// Matches a query that has these values, in any order, among any others. An empty value matches both `?flag=` and
  /// `?flag`; to tell those apart, write the query out, as in `.get("/users?flag")`.
  public static func query(_ values: [String: String]) -> Self {
    query(
      including: values.sorted { $0.key < $1.key }.map { Address.Parameter(name: $0.key, value: $0.value) },
      bareIsEmpty: true)
  }

  /// Matches all of a URL but its query.
  static func location(_ expected: Address, allowsTemplate: Bool = false, ignoresPort: Bool = false) -> Self {
    let expected = ignoresPort ? expected.withoutPort : expected
    let origin: @Sendable (Address) -> String = { "\($0.scheme)://\($0.host)" + ($0.port.map { ":\($0)" } ?? "") }
    return (allowsTemplate ? path(template: expected.segments) : path(segments: expected.segments))
      && Self("origin \(origin(expected))", found: { origin($0.address) }) {
        (ignoresPort ? $0.address.withoutPort : $0.address).hasSameOrigin(as: expected)
      }
  }

  static func describe(_ query: [Address.Parameter]) -> String {
    let pairs = redacted(Address.sorted(query)).map { $0.name + ($0.value.map { "=" + $0 } ?? "") }
    return pairs.isEmpty ? "no query" : "query " + pairs.joined(separator: "&")
  }

  private static func redacted(_ query: [Address.Parameter]) -> [Address.Parameter] {
    query.map { item in
      Address.Parameter(name: item.name, value: item.value.map { Redactor.forMessages.value($0, named: item.name) })
    }
  }

  private static func whole(_ expected: Address, allowsTemplate: Bool) -> Self {
    let query = expected.sortedQuery
    return location(expected, allowsTemplate: allowsTemplate)
      && Self(describe(query), found: { describe($0.address.query) }, holds: { $0.address.sortedQuery == query })
        .configured { $0.differsOnlyInSecrets = { redacted($0.address.sortedQuery) == redacted(query) } }
  }

  private static func path(template segments: [String]) -> Self {
    guard let template = PathTemplate(segments) else { return path(segments: segments) }
    var matcher = Self("path \(Address.path(of: segments))", found: { $0.address.path }) {
      template.captures(in: $0.address.segments) != nil
    }
    matcher.templates = [template]
    return matcher.configured { $0.expectedPath = Address.path(of: segments) }
  }

  private static func path(segments: [String]) -> Self {
    let path = Address.path(of: segments)
    return Self("path \(path)", found: { $0.address.path }) {
      $0.address.path == path && $0.address.segments == segments
    }.configured { $0.expectedPath = path }
  }

  private static func query(including expected: [Address.Parameter], bareIsEmpty: Bool = false) -> Self {
    Self(describe(expected), found: { describe($0.address.query) }) { request in
      var found = request.address.query
      if let text = request.url.query, text.utf8.contains(UInt8(ascii: "+")) {
        found += Address.parameters(in: text, plusIsSpace: true)
      }
      if bareIsEmpty { found = found.map { Address.Parameter(name: $0.name, value: $0.value ?? "") } }
      return expected.allSatisfy(found.contains)
    }.configured { $0.differsOnlyInSecrets = { redacted(expected).allSatisfy(redacted($0.address.query).contains) } }
  }

  private static func request(_ verb: String, _ target: String) -> Self {
    let parts = target.split(separator: "?", maxSplits: 1, omittingEmptySubsequences: false).map(String.init)
    guard !parts[0].contains("://") else { return method(verb) && url(target) }
    return .all(
      [method(verb), path(parts[0])] + parts.dropFirst().map { query(including: Address.parameters(in: $0)) })
  }
}
