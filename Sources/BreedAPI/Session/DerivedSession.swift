import WebGroundwork

/// A session with the injected session's configuration and our delegate. It is needed because only a session's own
/// delegate receives a body in chunks on every platform, and so can stop it at the size limit. Its connections close
/// when it is deallocated.
final class DerivedSession: Sendable {
  let injected: URLSession
  /// The injected session's headers that are named like credentials. It would send them to every host.
  let credentialHeaders: [String: String]
  private let session: URLSession
  private let delegate: TransferDelegate

  init(from injected: URLSession) {
    self.injected = injected
    let configuration = Platform.copyConfiguration(of: injected)
    // A URLCache would answer requests itself, and bypass our validators.
    configuration.urlCache = nil
    let credentialHeaders = configuration.credentialHeaders
    self.credentialHeaders = credentialHeaders
    var headers = (configuration.httpAdditionalHeaders ?? [:]).filter { credentialHeaders["\($0.key)"] == nil }
    if !headers.keys.contains(where: { "\($0)".lowercased() == "user-agent" }) {
      headers["User-Agent"] = "breeds/\(releaseVersion)"
    }
    configuration.httpAdditionalHeaders = headers
    delegate = TransferDelegate(injected: injected, platform: Platform(adapting: configuration))
    session = URLSession(configuration: configuration, delegate: delegate, delegateQueue: nil)
  }

  deinit {
    Platform.release(session)
  }

  /// Runs one task. `failures` is the number of passwords that the server has refused for this request.
  func run(_ request: URLRequest, limit: SizeLimit, failures: Int) async throws -> TransferDelegate.Outcome {
    defer { withExtendedLifetime(self) {} }
    let task = session.dataTask(with: delegate.platform.addingCookies(to: request))
    let outcome = delegate.begin(task, limit: limit, failures: failures)
    task.resume()
    do {
      return try await outcome.value
    } catch is CancellationError {
      // Cancelling on the delegate's queue avoids a race with the task's callbacks.
      session.delegateQueue.addOperation { [delegate] in delegate.abandon(task) }
      throw CancellationError()
    }
  }
}

extension URLSessionConfiguration {
  package var credentialHeaders: [String: String] {
    Dictionary((httpAdditionalHeaders ?? [:]).map { ("\($0.key)", "\($0.value)") }) { first, _ in first }
      .filter { NameSensitivity(of: $0.key) != .ordinary }
  }
}

extension URLSession {
  package func removeCookies(where isRemoved: (HTTPCookie) -> Bool) {
    guard let storage = configuration.httpCookieStorage else { return }
    for cookie in storage.cookies ?? [] where isRemoved(cookie) { storage.deleteCookie(cookie) }
  }
}
