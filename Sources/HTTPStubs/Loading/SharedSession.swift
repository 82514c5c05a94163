extension Stubs {
  /// Answers the requests that `body` makes through `URLSession.shared`, and restores that session afterwards.
  ///
  /// A request belongs to the innermost scope of the task that resumes it, so scopes can overlap. A request from
  /// outside any scope's tasks, as from a dispatch queue, goes to the only open scope; while there are several it fails,
  /// since its owner cannot be told.
  public func interceptingSharedSession<Result>(
    isolation: isolated (any Actor)? = #isolation, _ body: () async throws -> Result
  ) async rethrows -> Result {
    let scope = SharedSession.enter(table)
    defer { SharedSession.leave(scope) }
    return try await SharedSession.$scope.withValue(scope) { try await body() }
  }
}

/// The open scopes on `URLSession.shared`, which stays intercepted from the first entry to the last exit.
private enum SharedSession {
  private struct State {
    var tables: [UUID: StubTable] = [:]
    var restore: (() -> Void)?
  }

  @TaskLocal static var scope: UUID?
  private static let state = Monitor(State())

  static func enter(_ table: StubTable) -> UUID {
    state.update { state in
      if state.tables.isEmpty { state.restore = Platform.interceptSharedSession(with: ScopeProtocol.self) }
      let scope = UUID()
      state.tables[scope] = table
      return scope
    }
  }

  static func leave(_ scope: UUID) {
    state.update { state in
      state.tables[scope] = nil
      if state.tables.isEmpty { state.restore.take()?() }
    }
  }

  static func findTable() -> Result<StubTable, Stubs.Failure> {
    let tables = state.read { $0.tables }
    if let table = scope.map({ tables[$0] }) ?? (tables.count == 1 ? tables.values.first : nil) {
      return .success(table)
    }
    let reason =
      scope != nil || tables.isEmpty
      ? "its scope on URLSession.shared has ended."
      : "it came from outside the tasks of the \(tables.count) open scopes on URLSession.shared. Run such tests serially."
    return .failure(Stubs.Failure(.unmatched, reason))
  }
}

private final class ScopeProtocol: StubProtocol {
  override class func findOwner() -> Result<Owner, Stubs.Failure> {
    SharedSession.findTable().map { Owner(table: $0, configuration: URLSession.shared.configuration) }
  }
}
