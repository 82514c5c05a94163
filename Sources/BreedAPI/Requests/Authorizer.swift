import WebGroundwork

/// Gets the `Authorization` header from the app. Requests that were rejected with the same header share one renewal.
package final class Authorizer: Sendable {
  /// A header, and how many renewals had finished when it was asked for.
  struct Grant: Sendable {
    let header: String
    fileprivate let finishedRenewals: Int
  }

  private struct Renewal {
    let result: Promise<String>
    /// Completion order; nil while it is running.
    var number: Int?
  }

  private struct State {
    var finishedRenewals: Int = 0
    /// Keyed by the header that was rejected.
    var renewals: [String: Renewal] = [:]
    var headers: [String] = []
    var admit: (@Sendable (String) async -> Bool)?
  }

  /// A call of the app's closure. A task that was started from it may outlive it.
  private struct Call: Sendable {
    let authorizer: ObjectIdentifier
    let isRunning = Locked(true)
  }

  /// How many headers are remembered. An older one is in no request any more, so no reply can repeat it.
  private static let headerLimit: Int = 16
  /// The calls of an authorization closure that the current task runs in, or was started from.
  @TaskLocal private static var enclosingCalls: [Call] = []

  private let provide: @Sendable (String?) async throws -> String
  private let state = Locked(State())

  package init(_ provide: @escaping @Sendable (String?) async throws -> String) {
    self.provide = provide
  }

  /// The last headers that the app gave, which are secrets.
  var headers: [String] { state.withLock { $0.headers } }

  /// Whether the current task belongs to a running call of this authorizer's closure. The app may renew its token
  /// through the repository, and that request must not call the closure again.
  var isCalledFromItsClosure: Bool { Self.runningCalls.contains { $0.authorizer == ObjectIdentifier(self) } }

  private static var runningCalls: [Call] { enclosingCalls.filter(\.isRunning.value) }

  /// Makes a request fail as needing a sign-in if `admit` returns false for its header.
  package func checkHeaders(with admit: @escaping @Sendable (String) async -> Bool) {
    state.withLock { $0.admit = admit }
  }

  func grant() async throws -> Grant {
    let finishedRenewals = state.withLock { $0.finishedRenewals }
    return Grant(header: try await ask(replacing: nil), finishedRenewals: finishedRenewals)
  }

  /// Throws for a guest's header, such as an empty one, if the account has had a token.
  func requireToken(_ header: String) async throws(BreedError) {
    guard TokenClaims.isOfGuest(header), await state.withLock({ $0.admit })?(header) == false else { return }
    throw BreedError.unusableToken("The request was not sent, because the app has no token. Sign in again.")
  }

  /// Returns the header to use in place of a rejected one.
  ///
  /// A renewal continues when its callers are cancelled or time out, because the server may already have replaced the
  /// app's refresh token. It has a deadline of its own, as long as `deadline`'s limit.
  func renew(_ rejected: Grant, within deadline: Deadline) async throws -> String {
    let new = Promise<String>()
    let result = state.withLock { state in
      if let renewal = state.renewals[rejected.header], renewal.number ?? .max > rejected.finishedRenewals {
        return renewal.result
      }
      state.renewals = state.renewals.filter { state.headers.contains($0.key) }
      state.renewals[rejected.header] = Renewal(result: new)
      return new
    }
    if result === new {
      let ownDeadline = deadline.restarted()
      Task {
        await new.resolve { [self] in
          defer { finishRenewal(of: rejected.header) }
          return try await ownDeadline.enforce { try await self.ask(replacing: rejected.header) }
        }
      }
    }
    return try await result.value
  }

  private func finishRenewal(of header: String) {
    state.withLock { state in
      state.finishedRenewals += 1
      let number = state.finishedRenewals
      state.renewals[header]?.number = number
    }
  }

  private func ask(replacing rejected: String?) async throws -> String {
    let (call, outerCalls) = (Call(authorizer: ObjectIdentifier(self)), Self.runningCalls)
    defer { call.isRunning.withLock { $0 = false } }
    let header: String
    do {
      header = try await Self.$enclosingCalls.withValue(outerCalls + [call]) {
        try await provide(rejected).emptyIfWithoutToken
      }
    } catch {
      try Task.checkCancellation()
      var failure = Self.failure(from: error, isRenewal: rejected != nil).caused(by: error)
      failure.isOfAuthorization = true
      throw failure
    }
    guard header.fitsInHeader else {
      throw BreedError(.invalidRequest, "The authorization has characters that cannot be sent in a header.")
    }
    state.withLock { $0.headers = ($0.headers.filter { $0 != header } + [header]).suffix(Self.headerLimit) }
    // One repository may renew the tokens of every account, and such a request has none of its own account's data.
    guard outerCalls.isEmpty, !TokenClaims.isOfGuest(header), await state.withLock({ $0.admit })?(header) == false
    else {
      return header
    }
    throw BreedError.unusableToken(
      "The request was not sent, because its token belongs to another account. Sign in to this one, with a new repository."
    )
  }

  /// A token server that cannot be reached is a network failure, and no reason to sign out. One that refuses is.
  private static func failure(from error: any Error, isRenewal: Bool) -> BreedError {
    let wrapped = BreedError(wrappedIn: error)
    if let wrapped, ![400, 401, 403].contains(wrapped.httpStatus) { return wrapped }
    // A renewal follows a 401, which remains the result if the renewal fails.
    return BreedError(
      code: wrapped?.code ?? .transport, reason: .unauthorized,
      message: "The app could not authorize the request." + (wrapped.map { " \($0.message)" } ?? ""),
      httpStatus: isRenewal ? 401 : wrapped?.httpStatus)
  }
}

extension String {
  /// An app with no token often gives the scheme alone, as in `"Bearer \(token ?? "")"`, or with `nil` after it.
  fileprivate var emptyIfWithoutToken: String {
    let words = split(separator: " ").map { $0.lowercased() }.filter { $0 != "nil" && $0 != "null" }
    return words.count <= 1 && words.allSatisfy(["bearer", "token", "basic", "jwt"].contains) ? "" : self
  }
}
