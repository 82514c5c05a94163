/// What a response says about keeping it.
struct CacheControl {
  /// For a response that says nothing: a day.
  static let defaultLifetime: TimeInterval = 86_400

  let forbidsStorage: Bool
  /// How long from now the response is fresh, if it says.
  let lifetime: TimeInterval?

  init(_ response: Reply, now: Date) {
    let directives = (response.header("Cache-Control") ?? "").lowercased().filter { $0 != " " && $0 != "\"" }
      .split(separator: ",")
    let seconds: (Substring) -> TimeInterval = { UInt64($0).map { TimeInterval($0) } ?? 0 }
    forbidsStorage = directives.contains("no-store")
    if directives.contains("no-cache") {
      lifetime = 0
    } else if let maxAge = directives.first(where: { $0.hasPrefix("max-age=") }) {
      lifetime = seconds(maxAge.dropFirst("max-age=".count)) - seconds((response.header("Age") ?? "")[...])
    } else {
      // An `Expires` that is no date means "already expired".
      lifetime = response.header("Expires").map { _ in response.timeUntilDate(in: "Expires", now: now) ?? 0 }
    }
  }
}
