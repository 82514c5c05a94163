extension Stubs {
  /// Answers the requests that `body` makes through `URLSession.shared`, and restores that session afterwards.
  ///
  /// A request belongs to the innermost scope of the task that resumes it, so scopes can overlap. A request from
  /// outside any scope's tasks, as from a dispatch queue, goes to the only open scope; while there are several it fails,
  /// since its owner cannot be told.
  public func interceptingSharedSession<Result>(
    isolation: isolated (any Actor)? = #isolation, _ body: () async throws -> Result
  ) async rethrows -> Result {
    try await Scopes.sharedSession.run(body, answeredBy: self)
  }

  /// Opens a scope on `URLSession.shared` that lasts until ``stopInterceptingSharedSession()``, as from XCTest's `setUp`.
  ///
  /// No task belongs to this scope, so it gets requests only while it is the only one.
  public func startInterceptingSharedSession() {
    Scopes.sharedSession.open(ObjectIdentifier(self), table: table)
  }

  /// Ends the scope that ``startInterceptingSharedSession()`` opened, if there is one.
  public func stopInterceptingSharedSession() {
    Scopes.sharedSession.close(ObjectIdentifier(self))
  }
}

/// Tracks the open scopes on sessions that a test cannot configure, and decides which scope a request belongs to.
package final class Scopes: Sendable {
  private final class Ticket: Sendable {}

  private struct State {
    var tables: [ObjectIdentifier: StubTable] = [:]
    var restore: (() -> Void)?
  }

  fileprivate static let sharedSession: Scopes = Scopes(on: "URLSession.shared") {
    Platform.interceptSharedSession(with: SharedSessionProtocol.self)
  }
  /// `HTTPStubsEverywhere` hands every new configuration to `adopt`.
  package static let newSessions: Scopes = Scopes(on: "new sessions") { {} }

  /// The innermost scope of each kind that the current task is in.
  @TaskLocal private static var tickets: [String: Ticket] = [:]

  private let subject: String
  /// Runs as the first scope opens, and returns what to run as the last one closes.
  private let intercept: @Sendable () -> () -> Void
  private let state = Monitor(State())

  private init(on subject: String, intercept: @escaping @Sendable () -> () -> Void) {
    self.subject = subject
    self.intercept = intercept
  }

  /// Routes a new configuration's requests to the scopes on new sessions, unless it was created outside every scope.
  package static func adopt(_ configuration: URLSessionConfiguration) {
    guard tickets[newSessions.subject] != nil || newSessions.state.read({ !$0.tables.isEmpty }) else { return }
    configuration.protocolClasses = [NewSessionProtocol.self] + (configuration.protocolClasses ?? [])
    configuration.urlCache = Platform.stubbedCache
  }

  /// The configuration's protocols without the kit's, for a session that no scope should answer.
  static func unscopedProtocols(of configuration: URLSessionConfiguration) -> [AnyClass] {
    (configuration.protocolClasses ?? []).filter { $0 != NewSessionProtocol.self }
  }

  package func run<Result>(
    _ body: () async throws -> Result, answeredBy stubs: Stubs, isolation: isolated (any Actor)? = #isolation
  ) async rethrows -> Result {
    let ticket = Ticket()
    open(ObjectIdentifier(ticket), table: stubs.table)
    defer { withExtendedLifetime(ticket) { close(ObjectIdentifier(ticket)) } }
    return try await Self.$tickets.withValue(Self.tickets.merging([subject: ticket]) { $1 }) { try await body() }
  }

  fileprivate func open(_ id: ObjectIdentifier, table: StubTable) {
    state.update { state in
      if state.tables.isEmpty { state.restore = intercept() }
      state.tables[id] = table
    }
  }

  fileprivate func close(_ id: ObjectIdentifier) {
    state.update { state in
      state.tables[id] = nil
      if state.tables.isEmpty { state.restore.take()?() }
    }
  }

  fileprivate func findOwner(configuration: URLSessionConfiguration?) -> Result<BaseProtocol.Owner, Stubs.Failure> {
    let tables = state.read { $0.tables }
    let ticket = Self.tickets[subject]
    if let table = ticket.map({ tables[ObjectIdentifier($0)] }) ?? (tables.count == 1 ? tables.values.first : nil) {
      return .success(BaseProtocol.Owner(table: table, configuration: configuration))
    }
    let reason =
      ticket != nil || tables.isEmpty
      ? "its scope on \(subject) has ended."
      : "it came from outside the tasks of the \(tables.count) open scopes on \(subject). Run such tests serially."
    return .failure(Stubs.Failure(.unmatched, reason))
  }
}

private final class SharedSessionProtocol: StubProtocol {
  override class func findOwner() -> Result<Owner, Stubs.Failure> {
    Scopes.sharedSession.findOwner(configuration: URLSession.shared.configuration)
  }
}

private final class NewSessionProtocol: StubProtocol {
  override class func findOwner() -> Result<Owner, Stubs.Failure> { Scopes.newSessions.findOwner(configuration: nil) }
}
