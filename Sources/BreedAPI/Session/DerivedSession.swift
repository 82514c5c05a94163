import WebGroundwork

/// A session with the injected session's configuration and our delegate. Only a session's own delegate sees a body
/// arrive on every platform, and so can stop it at the size limit. Its connections close when the last user lets go.
final class DerivedSession: Sendable {
  let injected: URLSession
  private let session: URLSession
  private let delegate: TransferDelegate

  init(from injected: URLSession) {
    self.injected = injected
    let configuration = Platform.copyConfiguration(of: injected)
    // A URLCache would answer in place of our validators.
    configuration.urlCache = nil
    var headers = configuration.httpAdditionalHeaders ?? [:]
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
      // On the delegate's queue, the cancellation cannot cross one of the task's callbacks.
      session.delegateQueue.addOperation { [delegate] in delegate.abandon(task) }
      throw CancellationError()
    }
  }
}
