@_exported import HTTPStubs
import Testing
import WebGroundwork

/// Gives each test a fresh set, as `Stubs.current`, and verifies it when the test ends. If the test passes, the cassettes
/// that it recorded are saved.
///
/// ```swift
/// @Test(.stubs) func loads() async throws {
///   Stubs.current.on(.get("/users")).reply(.json("[]"))
/// }
/// ```
public struct StubsTrait: TestTrait, SuiteTrait, TestScoping {
  /// Cleared when the test ends. A reply's closure keeps the test's task-local values, which would otherwise make a
  /// retain cycle with its set.
  @TaskLocal fileprivate static var current: Locked<Stubs?>?

  /// On a suite, it applies to each test inside.
  public var isRecursive: Bool { true }

  /// Runs one test case. What `verify()` finds is recorded at the test, also if the test has thrown.
  public func provideScope(for test: Test, testCase: Test.Case?, performing function: @Sendable () async throws -> Void)
    async throws
  {
    let stubs = Stubs()
    let current = Locked<Stubs?>(stubs)
    let cassettes = Locked<[Stubs.Cassette]>([])
    let listener = Stubs.Cassette.Listener { cassette in cassettes.withLock { $0.append(cassette) } }
    let hasFailed = Locked(false)
    let watcher = IssueHandlingTrait.filterIssues { issue in
      if issue.failsTheTest { hasFailed.withLock { $0 = true } }
      return true
    }
    try await watcher.provideScope(for: test, testCase: testCase) {
      defer {
        current.withLock { $0 = nil }
        report(at: test, stubs.verify)
      }
      try await Stubs.Cassette.$listener.withValue(listener) {
        try await Self.$current.withValue(current) { try await function() }
      }
    }
    guard !hasFailed.value, !Task.isCancelled else { return }
    for cassette in cassettes.value where cassette.needsSaving { report(at: test, cassette.save) }
  }

  private func report(at test: Test, _ step: () throws -> Void) {
    do { try step() } catch { Issue.record("\(error)", sourceLocation: test.sourceLocation) }
  }
}

extension Trait where Self == StubsTrait {
  /// Gives each test a fresh set, as `Stubs.current`, verifies it when the test ends, and saves a passing test's cassettes.
  public static var stubs: Self { StubsTrait() }
}

extension Stubs {
  /// The set of the running test. Without the trait `.stubs`, this fails the test and gives an empty set.
  public static var current: Stubs {
    if let stubs = StubsTrait.current?.value { return stubs }
    let advice =
      if StubsTrait.current != nil {
        "Stubs.current was read after its test had ended."
      } else if Test.current != nil {
        "Stubs.current needs the trait .stubs on the test or its suite."
      } else {
        "Stubs.current was read outside any test's tasks, as in a detached task or a matcher. Capture it beforehand."
      }
    Issue.record("\(advice)", sourceLocation: Test.current?.sourceLocation ?? #_sourceLocation)
    return Stubs()
  }
}

extension Issue {
  /// Before Swift 6.3, a known issue cannot be told from a failure.
  fileprivate var failsTheTest: Bool {
    #if compiler(>=6.3)
      isFailure
    #else
      true
    #endif
  }
}
