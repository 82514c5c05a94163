extension Stubs.Matcher {
  /// Says why the stub that came nearest did not match `request`.
  static func explainMiss(of request: Stubs.Request, among matchers: [Self]) -> String {
    let misses = matchers.reversed().map { matcher in
      let failed = matcher.conditions.filter { !$0.holds(request) }
      return (matcher: matcher, failed: failed, distance: failed.map { $0.distance(from: request) }.reduce(0, +))
    }
    guard let nearest = misses.min(by: { $0.distance < $1.distance }) else {
      return "No stub matches \(request): the set has no stubs."
    }
    let reasons = nearest.failed.map { $0.explainMiss(of: request) }
    return "No stub matches \(request). The nearest is [\(nearest.matcher)]: \(reasons.joined(separator: "; "))."
  }
}

extension Stubs.Matcher.Condition {
  fileprivate func explainMiss(of request: Stubs.Request) -> String {
    if differsOnlyInSecrets(request) { return "expected \(expectation), found a different value (both are redacted)" }
    return "expected \(expectation)" + (finding(request).map { ", found \($0)" } ?? "")
  }

  /// How far the request is from matching. A wrong path weighs more than any other mismatch, in proportion to how much
  /// it differs.
  fileprivate func distance(from request: Stubs.Request) -> Double {
    guard let expectedPath else { return gap?(request) ?? (finding(request) == nil ? 2 : 1) }
    let expected = Array(expectedPath.prefix(200))
    let found = Array(request.address.path.prefix(200))
    return 1 + 3 * Double(found.difference(from: expected).count) / Double(expected.count + found.count)
  }
}
