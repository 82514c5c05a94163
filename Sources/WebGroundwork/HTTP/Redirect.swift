import Foundation

/// A redirect's target and its effect on the request's method and body, by the rules that browsers follow.
package struct Redirect: Sendable {
  package static let statuses: Set<Int> = [301, 302, 303, 307, 308]
  /// The maximum number of redirects for one request.
  package static let limit: Int = 20
  /// The headers to remove when a redirect drops the request's body.
  package static let bodyHeaders: [String] = ["Content-Type", "Content-Length"]

  package let target: URL
  /// Whether the next request is a GET with no body.
  package let becomesGet: Bool

  /// Returns nil if the reply is not a redirect, or if its location is not a URL.
  package init?(status: Int, location: String?, method: String, from url: URL) {
    guard Self.statuses.contains(status), let target = location.flatMap({ URL(link: $0, relativeTo: url) }) else {
      return nil
    }
    self.target = target
    becomesGet = status == 303 ? method != "HEAD" : status < 303 && method == "POST"
  }
}
