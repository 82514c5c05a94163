import Foundation

extension URL {
  /// A URL written in the source, which no input can make invalid.
  package init(literal: StaticString) {
    guard let url = URL(string: "\(literal)") else { preconditionFailure("Invalid URL literal: \(literal)") }
    self = url
  }

  /// Reads a link as a browser would: what may not stand in a URL is escaped, and what is escaped already is left alone.
  ///
  /// `URL(string:)` escapes a partly escaped link a second time, and before iOS 17 it refuses one.
  package init?(link: String, relativeTo base: URL? = nil) {
    var link = link
    let escaped = link.withUTF8 { bytes in Self.escaping(bytes) }
    guard let url = URL(string: escaped ?? link, relativeTo: base) else { return nil }
    self = base == nil ? url : url.absoluteURL
  }

  package var isWebLink: Bool {
    ["http", "https"].contains(scheme?.lowercased()) && host?.isEmpty == false
  }

  package var isSecure: Bool { scheme?.lowercased() == "https" }

  package var origin: String { "\(scheme ?? "")://\(host ?? ""):\(port ?? (isSecure ? 443 : 80))".lowercased() }

  /// Stands for the URL in a cache. The path and the query may hold a key, so only their digest is in it.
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

  /// Returns nil if nothing needs escaping.
  private static func escaping(_ link: UnsafeBufferPointer<UInt8>) -> String? {
    // Letters, digits and a few signs are all that most links have.
    if link.allSatisfy({ (0x26...0x3B).contains($0) || ($0 | 0x20) &- 0x61 < 26 || $0 == UInt8(ascii: "_") }) {
      return nil
    }
    let host = hostRange(in: link)
    let fragment = link.firstIndex(of: UInt8(ascii: "#"))
    func mayStay(_ index: Int) -> Bool {
      switch Unicode.Scalar(link[index]) {
      case "%": index + 2 < link.count && link[index + 1...index + 2].allSatisfy { $0.hexValue != nil }
      case "#": index == fragment
      case "\"", "<", ">", "[", "\\", "]", "^", "`", "{", "|", "}": host.contains(index)
      case "!"..."~": true
      default: host.contains(index)
      }
    }
    guard !link.indices.allSatisfy(mayStay) else { return nil }
    let digits = Array("0123456789ABCDEF".utf8)
    let bytes = link.enumerated().flatMap { index, byte in
      mayStay(index) ? [byte] : [UInt8(ascii: "%"), digits[Int(byte >> 4)], digits[Int(byte & 0xF)]]
    }
    return String(decoding: bytes, as: UTF8.self)
  }

  /// A host is not escaped but spelled in Punycode, which is Foundation's job.
  private static func hostRange(in link: UnsafeBufferPointer<UInt8>) -> Range<Int> {
    let isDelimiter: (UInt8) -> Bool = { $0 == UInt8(ascii: "/") || $0 == UInt8(ascii: "?") || $0 == UInt8(ascii: "#") }
    guard let slashes = link.firstIndex(where: isDelimiter), link[slashes...].starts(with: "//".utf8) else {
      return 0..<0
    }
    let authority = link[(slashes + 2)...].prefix { !isDelimiter($0) }
    let start = authority.lastIndex(of: UInt8(ascii: "@")).map { $0 + 1 } ?? authority.startIndex
    return start..<authority.endIndex
  }
}

extension CharacterSet {
  /// What means nothing special in any part of a URL (RFC 3986, 2.3).
  package static let unreserved: CharacterSet = CharacterSet(
    charactersIn: "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~")
}

extension UInt8 {
  /// The value of this byte as a hexadecimal digit in ASCII.
  package var hexValue: UInt8? {
    Character(Unicode.Scalar(self)).hexDigitValue.map { UInt8($0) }
  }
}
