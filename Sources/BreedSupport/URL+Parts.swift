import Foundation

extension URL {
  /// A URL written in the source, which no input can make invalid.
  package init(literal: StaticString) {
    guard let url = URL(string: "\(literal)") else { preconditionFailure("Invalid URL literal: \(literal)") }
    self = url
  }

  package var isWebLink: Bool {
    ["http", "https"].contains(scheme?.lowercased()) && host?.isEmpty == false
  }

  package var isSecure: Bool { scheme?.lowercased() == "https" }

  package var origin: String { "\(scheme ?? "")://\(host ?? ""):\(port ?? (isSecure ? 443 : 80))".lowercased() }

  /// The host and any port: the part of a URL that is always safe to show.
  package var serverName: String? { host.map { $0 + (port.map { ":\($0)" } ?? "") } }
}
