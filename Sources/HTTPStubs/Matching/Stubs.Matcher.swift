extension Stubs {
  /// A test of a request. Combine matchers with `&&`, `||` and `!`.
  public struct Matcher: Sendable, CustomStringConvertible {
    /// One predicate on a request, with a way to describe a mismatch.
    struct Condition: Sendable {
      let expectation: String
      let holds: @Sendable (Request) -> Bool
      let finding: @Sendable (Request) -> String?
      /// The path that it expects, if it is about the path. A miss is then ranked by how much the two paths differ.
      var expectedPath: String?
      /// Whether the request would satisfy it if secret values did not count. A message shows neither value.
      var differsOnlyInSecrets: @Sendable (Request) -> Bool = { _ in false }
      /// How far a request is from satisfying the condition, from 0 to 1, if that can be measured.
      var gap: (@Sendable (Request) -> Double)?
    }

    var conditions: [Condition] = []
    var templates: [PathTemplate] = []

    init() {}

    init(
      _ expectation: String, found finding: @escaping @Sendable (Request) -> String? = { _ in nil },
      holds: @escaping @Sendable (Request) -> Bool
    ) {
      conditions = [Condition(expectation: expectation, holds: holds, finding: finding)]
    }

    /// What the matcher expects, in words.
    public var description: String {
      conditions.isEmpty ? "any request" : conditions.map(\.expectation).joined(separator: ", ")
    }

    /// Matches every request.
    public static let any: Matcher = Matcher()

    /// Matches when `test` returns true. It runs on the session's queue, so it must be quick and start no request.
    public static func `where`(
      _ description: String = "a custom test", _ test: @escaping @Sendable (Request) -> Bool
    ) -> Matcher {
      Matcher(description, holds: test)
    }

    /// Matches when both do.
    public static func && (lhs: Matcher, rhs: Matcher) -> Matcher { .all([lhs, rhs]) }

    /// Matches when either does.
    public static func || (lhs: Matcher, rhs: Matcher) -> Matcher {
      var either = Matcher("(\(lhs)) or (\(rhs))") { lhs.matches($0) || rhs.matches($0) }
      either.templates = lhs.templates + rhs.templates
      return either
    }

    /// Matches when `matcher` does not.
    public static prefix func ! (matcher: Matcher) -> Matcher {
      Matcher("not (\(matcher))") { !matcher.matches($0) }
    }

    /// Returns this matcher of one condition, with that condition changed.
    func configured(_ change: (inout Condition) -> Void) -> Matcher {
      var matcher = self
      change(&matcher.conditions[0])
      return matcher
    }

    static func all(_ matchers: [Matcher]) -> Matcher {
      var all = Matcher()
      all.conditions = matchers.flatMap(\.conditions)
      all.templates = matchers.flatMap(\.templates)
      return all
    }

    func matches(_ request: Request) -> Bool {
      conditions.allSatisfy { $0.holds(request) }
    }

    func captures(in request: Request) -> [String: String] {
      templates.compactMap { $0.captures(in: request.address.segments) }
        .reduce(into: [:]) { $0.merge($1) { first, _ in first } }
    }
  }
}
