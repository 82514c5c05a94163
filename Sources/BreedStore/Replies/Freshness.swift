import WebGroundwork

/// How long a reply may be used without revalidation, by RFC 9111 and RFC 5861.
struct Freshness: Sendable {
  /// When the origin sent or confirmed the reply, on the world's clock.
  var date: Date
  var lifetime: TimeInterval
  /// For how long after that it may be used while it is revalidated.
  var staleWhileRevalidate: TimeInterval

  func isFresh(on clock: WallClock) -> Bool { clock.isRecent(date, within: lifetime) }

  func allowsStaleUse(on clock: WallClock) -> Bool { clock.isRecent(date, within: lifetime + staleWhileRevalidate) }
}

extension Freshness {
  /// Returns nil if the reply must not be stored.
  ///
  /// An expired redirect may lead elsewhere, so the reply is fresh only while every redirect that led to it is fresh.
  init?(of reply: Reply, defaultLifetime: TimeInterval, now: Date) {
    self.init(headersOf: reply, defaultLifetime: defaultLifetime, now: now)
    let hops = reply.redirects.map { redirect in
      let isPermanent = redirect.status == 301 || redirect.status == 308
      return Freshness(headersOf: redirect, defaultLifetime: isPermanent ? .infinity : 0, now: now)
    }
    for hop in hops + (reply.hadUnseenRedirect ? [nil] : []) {
      let left = hop.map { $0.lifetime + $0.date.timeIntervalSince(date) } ?? 0
      let usable = min(lifetime + staleWhileRevalidate, left + (hop?.staleWhileRevalidate ?? 0))
      lifetime = min(lifetime, left)
      staleWhileRevalidate = usable - lifetime
    }
  }

  /// The age is the `Age` header alone, as RFC 9111 (4.2.3) allows, since a device's clock may be wrong.
  private init?(headersOf reply: Reply, defaultLifetime: TimeInterval, now: Date) {
    let directives = Self.directives(in: reply.header("Cache-Control") ?? "")
    guard directives["no-store"] == nil else { return nil }
    // `Vary: *` matches no later request, so such a reply must always be revalidated.
    let mustRevalidate = directives["no-cache"] == "" || reply.header("Vary")?.items.contains("*") == true
    // An `Expires` that is not a date means "already expired".
    let expiry = reply.header("Expires").map { _ in reply.timeUntilDate(in: "Expires", now: now) ?? 0 }
    let stated = mustRevalidate ? 0 : directives["max-age"].map(Self.seconds) ?? expiry
    let age = stated == nil ? 0 : Self.seconds(reply.header("Age")?.items.first ?? "")
    date = now - age
    lifetime = max(stated ?? defaultLifetime, 0)
    let window = directives["stale-while-revalidate"].map(Self.seconds)
    staleWhileRevalidate = mustRevalidate || directives["must-revalidate"] != nil ? 0 : window ?? 0
  }

  /// For how many seconds a cache has held a reply with these headers. Some caches send no `Age`, and keep the `Expires`
  /// that the server set `max-age` seconds after it made the reply.
  static func age(by header: (String) -> String?) -> TimeInterval {
    guard header("Age") == nil, let expiry = header("Expires").flatMap({ Date(httpDate: $0) }),
      let date = header("Date").flatMap({ Date(httpDate: $0) }),
      let lifetime = directives(in: header("Cache-Control") ?? "")["max-age"].map(seconds)
    else { return TimeInterval(ageHeader: header("Age")) }
    let age = lifetime - expiry.timeIntervalSince(date)
    // The two dates are rounded to seconds.
    return age > 1 && age <= lifetime ? age : 0
  }

  /// Of a repeated directive, the first counts.
  fileprivate static func directives(in header: String) -> [String: String] {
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

extension Reply {
  /// Whether the server has marked this reply, or a redirect that led to it, as one person's.
  var isPrivate: Bool {
    (redirects + [self]).contains { Freshness.directives(in: $0.header("Cache-Control") ?? "")["private"] != nil }
  }
}
