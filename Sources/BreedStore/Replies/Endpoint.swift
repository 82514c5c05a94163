import WebGroundwork

/// The scope and the path of a reply, in the form in which the cache compares them with those of a write.
package struct Endpoint: Sendable, Hashable {
  /// Empty for a feed with no scope. Nil for a photo that every scope shares.
  let scope: String?
  /// The origin and a digest of each segment, each followed by a slash. A segment may hold a key, so it is not stored.
  let path: String

  /// Whether one path is the other, or lies above or below it, in the same scope.
  package func overlaps(_ other: Endpoint) -> Bool {
    (scope == nil || other.scope == nil || scope == other.scope)
      && (path.hasPrefix(other.path) || other.path.hasPrefix(path))
  }
}

extension Endpoint {
  init(url: URL, scope: String?, spelling: (_ segment: String) -> String = { $0 }) {
    let digests = url.path(percentEncoded: true).split(separator: "/").map {
      String(Digest.of(spelling($0.removingPercentEncoding ?? String($0))), radix: 16) + "/"
    }
    self.init(scope: scope, path: url.origin + "/" + digests.joined())
  }

  /// The endpoints that a write to this URL changes. Swift writes a UUID in upper case and most servers in lower case, so
  /// an app may read at one spelling and write at the other. The digests are stored, and cannot ignore case.
  static func changed(byWriteTo url: URL, scope: String) -> Set<Endpoint> {
    let own = Endpoint(url: url, scope: scope)
    guard url.pathComponents.contains(where: { UUID(uuidString: $0) != nil }) else { return [own] }
    return [
      own, Endpoint(url: url, scope: scope, spelling: \.lowercasingUUIDs),
      Endpoint(url: url, scope: scope) { UUID(uuidString: $0)?.uuidString ?? $0 },
    ]
  }
}
