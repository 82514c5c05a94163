import BreedSupport

/// How long a reply may be used without asking again, by RFC 9111 and RFC 5861.
struct Freshness: Sendable {
  /// For a reply that says nothing: a day from its arrival.
  private static let defaultLifetime: TimeInterval = 86_400

  /// When the origin sent or confirmed the reply, on the world's clock.
  var date: Date
  var lifetime: TimeInterval
  /// For how long after that it may be used while it is revalidated.
  var staleWhileRevalidate: TimeInterval

  func isFresh(on clock: WallClock) -> Bool { clock.isRecent(date, within: lifetime) }

  func allowsStaleUse(on clock: WallClock) -> Bool { clock.isRecent(date, within: lifetime + staleWhileRevalidate) }
}

extension Freshness {
  /// Returns nil if the reply must not be stored. A 304 keeps what it does not repeat of `previous`.
  ///
  /// The age is the `Age` header alone, as RFC 9111 (4.2.3) allows, since a device's clock may be wrong.
  init?(of reply: Reply, previous: Freshness?, now: Date) {
    let directives = Self.directives(in: reply.header("Cache-Control") ?? "")
    guard directives["no-store"] == nil else { return nil }
    // `Vary: *` matches no later request, so such a reply is good only once the server has confirmed it.
    let mustAsk = directives["no-cache"] == "" || reply.header("Vary")?.items.contains("*") == true
    // An `Expires` that is no date means "already expired".
    let expiry = reply.header("Expires").map { _ in reply.timeUntilDate(in: "Expires", now: now) ?? 0 }
    let stated = mustAsk ? 0 : directives["max-age"].map(Self.seconds) ?? expiry
    let age = stated == nil ? 0 : Self.seconds(reply.header("Age")?.items.first ?? "")
    date = now - age
    lifetime = max(stated ?? previous?.lifetime ?? Self.defaultLifetime, 0)
    let window =
      directives.isEmpty ? previous?.staleWhileRevalidate : directives["stale-while-revalidate"].map(Self.seconds)
    staleWhileRevalidate = mustAsk || directives["must-revalidate"] != nil ? 0 : window ?? 0
  }

  /// Of a repeated directive, the first counts.
  private static func directives(in header: String) -> [String: String] {
    let pairs = header.lowercased().items.map { directive in
      let name = directive.prefix { $0 != "=" }
      return (String(name).trimmed, directive.dropFirst(name.count + 1).filter { $0 != "\"" }.trimmed)
    }
    return Dictionary(pairs) { first, _ in first }
  }

  /// Anything but digits is zero, and a number too large to hold is 2^31.
  private static func seconds(_ text: String) -> TimeInterval {
    guard text.utf8.allSatisfy({ (0x30...0x39).contains($0) }), let seconds = Double(text) else { return 0 }
    return min(seconds, 2_147_483_648)
  }
}
