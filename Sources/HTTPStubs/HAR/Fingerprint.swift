/// Identifies a request in a recording by its method, its URL, its body and any headers that the cassette matches on.
struct Fingerprint: Sendable, Hashable {
  let method: String
  /// The URL without its query.
  let location: String
  let parts: [Body.Part]
  var hasRelease11Digests: Bool = false

  /// A body that is nil was not recorded.
  init(method: String, address: Address, body: Body?, header: (String) -> String?, rules: Stubs.Cassette.Matching) {
    self.method = method.uppercased()
    location = "\(address.scheme)://\(address.host):\(rules.ignoresPort ? 0 : address.port ?? 0)\(address.path)"
    let query = Address.sorted(address.query).filter { !rules.ignoredQueryItems.contains($0.name) }
    let headers = rules.headers.sorted().compactMap { name in
      header(name).map { Body.Part(place: "the header", keys: [name], value: $0) }
    }
    let content = (body?.parts ?? []).filter { part in
      !rules.ignoredBodyKeys.contains { part.keys.contains($0) || part.name == $0 || part.name.hasPrefix($0 + ".") }
    }
    parts = query.map { Body.Part(place: "the query item", keys: [$0.name], value: $0.value) } + headers + content
  }

  init(_ request: Stubs.Request, rules: Stubs.Cassette.Matching, redaction: Stubs.Redaction, withBody: Bool = true) {
    let body = withBody ? request.content.rewritten(by: redaction.rewriteBody) : nil
    self.init(method: request.method, address: request.address, body: body, header: request.header, rules: rules)
  }

  /// How many of its values are redacted, and so match any value.
  var wildcardCount: Int { parts.count { $0.value == Redactor.placeholder } }

  /// Equal for equal requests, so that sorting by it keeps repeats in their order.
  var sortKey: String {
    ([location, method] + parts.map { "\($0.name)=\($0.value ?? "")" }).joined(separator: " ")
  }

  /// Describes how `sent` differs from this recorded request. A redacted value matches any value that its placeholder
  /// allows.
  func difference(from sent: Fingerprint, redaction: Stubs.Redaction) -> String? {
    parts.difference(from: sent.parts, redaction: redaction) { actual, recorded in
      guard let value = actual.value, let held = recorded.value, held.contains(Redactor.placeholder) else {
        return actual == recorded
      }
      return Redactor.value(value, fits: held, hasRelease11Digests: hasRelease11Digests)
    }
  }
}
