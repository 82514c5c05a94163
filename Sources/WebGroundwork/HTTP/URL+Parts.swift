import Foundation

extension URL {
  /// A URL written in the source, which no input can make invalid.
  package init(literal: StaticString) {
    guard let url = URL(string: "\(literal)") else { preconditionFailure("Invalid URL literal: \(literal)") }
    self = url
  }

  /// Parses a link as a browser would: characters that are invalid in a URL are escaped, and existing escapes are kept.
  ///
  /// `URL(string:)` escapes a partly escaped link a second time, and before iOS 17 it refuses one.
  package init?(link: String, relativeTo base: URL? = nil) {
    let plain = URL(string: link, relativeTo: base)
    guard let url = plain?.relativeString == link ? plain : URL(string: Self.escaping(link), relativeTo: base) else {
      return nil
    }
    self = url.absoluteURL
  }

  package var isWebLink: Bool {
    ["http", "https"].contains(scheme?.lowercased()) && host?.isEmpty == false
  }

  package var isSecure: Bool { scheme?.lowercased() == "https" }

  package var origin: String { "\(scheme ?? "")://\(host ?? ""):\(port ?? (isSecure ? 443 : 80))".lowercased() }

  /// The URL's key in a cache. The path and the query may hold a secret, so the key has only their digest.
  package var storageKey: String {
    let path = path(percentEncoded: true)
    return origin + "/" + String(Digest.of((path.isEmpty ? "/" : path) + "?" + (query ?? "")), radix: 16)
  }

  /// The host and any port: the part of a URL that is always safe to show.
  package var serverName: String? { host.map { $0 + (port.map { ":\($0)" } ?? "") } }

  package func queryValue(_ name: String) -> String? {
    URLComponents(url: self, resolvingAgainstBaseURL: true)?.queryItems?.last { $0.name == name }?.value
  }

  /// Returns the URL with this query item in the place of any of that name. `URLComponents` would leave a plus sign as it
  /// is, which servers read as a space.
  package func settingQuery(_ name: String, to value: String) -> URL {
    func escaped(_ text: String) -> String { text.addingPercentEncoding(withAllowedCharacters: .unreserved) ?? "" }
    var parts = URLComponents(url: self, resolvingAgainstBaseURL: true)
    let others = (parts?.percentEncodedQueryItems ?? []).filter { $0.name.removingPercentEncoding != name }
    parts?.percentEncodedQueryItems = others + [URLQueryItem(name: escaped(name), value: escaped(value))]
    return parts?.url ?? self
  }

  /// Escapes everything but the host, which Foundation converts to Punycode.
  private static func escaping(_ link: String) -> String {
    let authority =
      link.range(of: "^([^/?#]*:)?//[^/?#]*", options: .regularExpression) ?? link.startIndex..<link.startIndex
    let hostStart = link[authority].lastIndex(of: "@") ?? authority.lowerBound
    let rest = link.unicodeScalars[authority.upperBound...].split(
      separator: "#", maxSplits: 1, omittingEmptySubsequences: false)
    return escapingPart(link[..<hostStart]) + link[hostStart..<authority.upperBound]
      + rest.map { escapingPart(Substring($0)) }.joined(separator: "#")
  }

  private static func escapingPart(_ text: Substring) -> String {
    let allowed = CharacterSet.urlQueryAllowed.union(CharacterSet(charactersIn: "%"))
    return text.replacingOccurrences(of: "%(?![0-9A-Fa-f]{2})", with: "%25", options: .regularExpression)
      .addingPercentEncoding(withAllowedCharacters: allowed) ?? ""
  }
}

extension CharacterSet {
  /// The characters with no special meaning in any part of a URL (RFC 3986, 2.3).
  package static let unreserved: CharacterSet = CharacterSet(
    charactersIn: "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~")
}
