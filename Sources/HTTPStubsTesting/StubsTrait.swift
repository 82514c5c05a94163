@_exported import HTTPStubs
import Testing

/// Gives each test a fresh set, as `Stubs.current`, and verifies it when the test ends.
///
/// ```swift
/// @Test(.stubs) func loads() async throws {
///   Stubs.current.on(.get("/users")).reply(.json("[]"))
/// }
/// ```
public struct StubsTrait: TestTrait, SuiteTrait, TestScoping {
  @TaskLocal fileprivate static var current: Stubs?

  /// On a suite, it applies to each test inside.
  public var isRecursive: Bool { true }

  /// Runs one test case. What `verify()` finds is recorded at the test, also if the test has thrown.
  public func provideScope(for test: Test, testCase: Test.Case?, performing function: @Sendable () async throws -> Void)
    async throws
  {
    let stubs = Stubs()
    defer {
      do { try stubs.verify() } catch { Issue.record("\(error)", sourceLocation: test.sourceLocation) }
    }
    try await Self.$current.withValue(stubs) { try await function() }
  }
}

extension Trait where Self == StubsTrait {
  /// Gives each test a fresh set, as `Stubs.current`, and verifies it when the test ends.
  public static var stubs: Self { StubsTrait() }
}

extension Stubs {
  /// The set of the running test. Without the trait `.stubs`, this fails the test and gives an empty set.
  public static var current: Stubs {
    if let stubs = StubsTrait.current { return stubs }
    let advice =
      "Stubs.current needs the trait .stubs on the test or its suite, and cannot be read from a detached task."
    Issue.record("\(advice)", sourceLocation: Test.current?.sourceLocation ?? #_sourceLocation)
    return Stubs()
  }
}
