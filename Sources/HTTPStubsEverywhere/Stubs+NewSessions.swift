@_exported import HTTPStubs

extension Stubs {
  /// Answers every session whose `.default` or `.ephemeral` configuration is made while `body` runs, as inside an SDK,
  /// and `URLSession.shared` too, since an SDK may use either.
  ///
  /// ```swift
  /// try await stubs.interceptingNewSessions { try await SomeSDK().fetch() }
  /// ```
  ///
  /// Requests belong to scopes as they do on `URLSession.shared`. A session that outlives its scope never reaches the
  /// network: a later scope answers it, and outside any it fails. Link this product into tests only, since it replaces
  /// two of Foundation's getters.
  public func interceptingNewSessions<Result>(
    isolation: isolated (any Actor)? = #isolation, _ body: () async throws -> Result
  ) async rethrows -> Result {
    // The shared session creates its configuration on first use, and would otherwise be intercepted permanently.
    _ = URLSession.shared
    Getters.replaceOnce
    return try await interceptingSharedSession { try await Scopes.newSessions.run(body, answeredBy: self) }
  }
}
