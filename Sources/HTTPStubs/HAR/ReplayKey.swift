/// What makes two entries repeats of one request.
struct ReplayKey: Sendable {
  let method: String
  let address: Address

  init(method: String, url: URL?) {
    self.method = method.uppercased()
    address = Address(url ?? URL(fileURLWithPath: "/"))
  }

  /// Equal for equivalent URLs, so that sorting by it keeps repeats in their order.
  var sortKey: String {
    let query = address.sortedQuery.map { "\($0.name)=\($0.value)" }.joined(separator: "&")
    return "\(address.scheme)://\(address.host):\(address.port ?? 0)\(address.path)?\(query) \(method)"
  }

  /// A redacted query value stands for any value.
  var matcher: Stubs.Matcher {
    let expected = address.sortedQuery
    let hidden = Set(expected.filter { $0.value == Stubs.Redaction.placeholder }.map(\.name))
    let query = Stubs.Matcher(Stubs.Matcher.describe(expected), found: { Stubs.Matcher.describe($0.address.query) }) {
      $0.address.sortedQuery.elementsEqual(expected) {
        $0.name == $1.name && ($0.value == $1.value || hidden.contains($0.name))
      }
    }
    return .all([.method(method), .location(address), query])
  }
}
