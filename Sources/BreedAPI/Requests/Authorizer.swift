import WebGroundwork

/// Gets the `Authorization` header from the app, and lets the requests that were rejected together share one renewal.
package final class Authorizer: Sendable {
  /// A header, and how many renewals had ended when it was asked for.
  struct Grant: Sendable {
    let header: String
    fileprivate let endedRenewals: Int
  }

  private struct Renewal {
    let result: Promise<String>
    /// Its place among the renewals that have ended, once it has.
    var number: Int?
  }

  private struct State {
    var endedRenewals: Int = 0
    /// By the header that was rejected.
    var renewals: [String: Renewal] = [:]
    var headers: [String] = []
  }

  /// How many headers are remembered. An older one is in no request any more, so no reply can repeat it.
  private static let memory: Int = 16
  /// The app may renew its token through the repository. That request must not ask it for a token in turn.
  @TaskLocal static var isAsking: Bool = false

  private let provide: @Sendable (String?) async throws -> String
  private let state = Locked(State())

  package init(_ provide: @escaping @Sendable (String?) async throws -> String) {
    self.provide = provide
  }

  /// The last headers that the app gave, which are secrets.
  var headers: [String] { state.value.headers }

  func grant() async throws -> Grant {
    let endedRenewals = state.value.endedRenewals
    return Grant(header: try await ask(replacing: nil), endedRenewals: endedRenewals)
  }

  /// Returns the header to use in place of a rejected one. A renewal goes on even if its callers leave, since a server
  /// may already have replaced the app's refresh token.
  func renew(_ rejected: Grant, by deadline: Deadline) async throws -> String {
    let fresh = Promise<String>()
    let result = state.withLock { state in
      if let renewal = state.renewals[rejected.header], renewal.number ?? .max > rejected.endedRenewals {
        return renewal.result
      }
      state.renewals = state.renewals.filter { state.headers.contains($0.key) }
      state.renewals[rejected.header] = Renewal(result: fresh)
      return fresh
    }
    if result === fresh {
      Task {
        await fresh.resolve { [self] in
          defer { endRenewal(of: rejected.header) }
          return try await deadline.enforce { try await self.ask(replacing: rejected.header) }
        }
      }
    }
    return try await result.value
  }

  private func endRenewal(of header: String) {
    state.withLock { state in
      state.endedRenewals += 1
      let number = state.endedRenewals
      state.renewals[header]?.number = number
    }
  }

  private func ask(replacing rejected: String?) async throws -> String {
    let header: String
    do {
      header = try await Self.$isAsking.withValue(true) { try await provide(rejected) }
    } catch {
      try Task.checkCancellation()
      // A token server that cannot be reached is a failure of the network, and no reason to sign out.
      let isOfNetwork = error is URLError || error is BreedError
      let failure =
        isOfNetwork
        ? BreedError(transport: error, url: nil) : BreedError(.unauthorized, "The app could not authorize the request.")
      throw failure.caused(by: error)
    }
    guard header.fitsInHeader else {
      throw BreedError(.invalidRequest, "The authorization has characters that cannot be sent in a header.")
    }
    state.withLock { $0.headers = ($0.headers.filter { $0 != header } + [header]).suffix(Self.memory) }
    return header
  }
}
