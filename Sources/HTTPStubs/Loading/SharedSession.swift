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
    var original: (protocols: [AnyClass]?, cache: URLCache?)
  }

  @TaskLocal static var scope: UUID?
  private static let state = Monitor(State())

  static func enter(_ table: StubTable) -> UUID {
    state.update { state in
      if state.tables.isEmpty {
        #if canImport(FoundationNetworking)
          // `registerClass` misses the shared session once any session exists, but its configuration is live.
          // With the empty cache, the protocol is created in the resuming task, where the scope can be read.
          let configuration = URLSession.shared.configuration
          state.original = (configuration.protocolClasses, configuration.urlCache)
          configuration.protocolClasses = [ScopeProtocol.self] + (configuration.protocolClasses ?? [])
          configuration.urlCache = EmptyCache.instance
        #else
          URLProtocol.registerClass(ScopeProtocol.self)
        #endif
      }
      let scope = UUID()
      state.tables[scope] = table
      return scope
    }
  }

  static func leave(_ scope: UUID) {
    state.update { state in
      state.tables[scope] = nil
      guard state.tables.isEmpty else { return }
      #if canImport(FoundationNetworking)
        (URLSession.shared.configuration.protocolClasses, URLSession.shared.configuration.urlCache) = state.original
      #else
        URLProtocol.unregisterClass(ScopeProtocol.self)
      #endif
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
  override class func findTable() -> Result<StubTable, Stubs.Failure> { SharedSession.findTable() }
}
