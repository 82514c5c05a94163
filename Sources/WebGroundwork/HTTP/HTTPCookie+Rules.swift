import Foundation

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// The rules of RFC 6265 that FoundationNetworking leaves out.
extension HTTPCookie {
  /// Reads the `Set-Cookie` headers of a reply, which a response joins with commas. A date has a comma too, but no
  /// name and equals sign follow it.
  package static func cookies(inHeader header: String, from url: URL) -> [HTTPCookie] {
    header.replacingOccurrences(of: #",\s*(?=[^;,=\s]+=)"#, with: "\n", options: .regularExpression)
      .split(separator: "\n").compactMap { cookie(in: String($0), from: url) }
  }

  package static func cookie(name: String, value: String, domain: String, path: String, expiry: Date?, isSecure: Bool)
    -> HTTPCookie?
  {
    var properties: [HTTPCookiePropertyKey: Any] = [.name: name, .value: value, .domain: domain, .path: path]
    properties[.expires] = expiry
    properties[.secure] = isSecure ? "TRUE" : nil
    return HTTPCookie(properties: properties)
  }

  /// The `Cookie` header for `url`; nil if none of the cookies may be sent there.
  package static func header(of cookies: [HTTPCookie], for url: URL) -> String? {
    let pairs = cookies.filter { $0.applies(to: url) }.sorted { $0.path.count > $1.path.count }
    return pairs.isEmpty ? nil : pairs.map { "\($0.name)=\($0.value)" }.joined(separator: "; ")
  }

  /// Foundation ignores `Max-Age`, with which a server expires a session, and takes the default path to be the root.
  private static func cookie(in line: String, from url: URL) -> HTTPCookie? {
    guard let parsed = cookies(withResponseHeaderFields: ["Set-Cookie": line], for: url).first, parsed.isOfHost(of: url)
    else { return nil }
    let pairs = line.split(separator: ";").dropFirst().map { String($0).keyAndValue }
    let attributes = Dictionary(pairs.map { ($0.trimmed.lowercased(), $1.trimmed) }) { $1 }
    let maxAge = attributes["max-age"].flatMap { Int64($0) }
    let expiry = maxAge.map { $0 > 0 ? Date() + Duration.seconds($0).bounded.timeInterval : .distantPast }
    let folder = url.path(percentEncoded: true).split(separator: "/", omittingEmptySubsequences: false).dropLast()
    let path = attributes["path"].flatMap { $0.hasPrefix("/") ? $0 : nil } ?? folder.joined(separator: "/")
    return cookie(
      name: parsed.name, value: parsed.value, domain: parsed.domain, path: path.isEmpty ? "/" : path,
      expiry: expiry ?? parsed.expiresDate, isSecure: parsed.isSecure)
  }

  /// A domain that starts with a dot includes its subdomains, unless it is a top-level domain such as `.com`.
  package func isOfHost(of url: URL) -> Bool {
    let (host, domain) = (url.host?.lowercased() ?? "", domain.lowercased())
    let includesSubdomains = domain.hasPrefix(".") && domain.dropFirst().contains(".") && host.last?.isNumber == false
    return [host, "." + host].contains(domain) || (includesSubdomains && host.hasSuffix(domain))
  }

  private func applies(to url: URL) -> Bool {
    let isOnPath = (url.path(percentEncoded: true) + "/").hasPrefix(path.hasSuffix("/") ? path : path + "/")
    return isOfHost(of: url) && isOnPath && (url.isSecure || !isSecure) && (expiresDate ?? .distantFuture) > Date()
  }
}
