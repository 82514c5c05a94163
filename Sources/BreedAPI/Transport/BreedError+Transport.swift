import BreedSupport

extension BreedError {
  /// Words a transport's error anew: Linux reports garbage as "unsupported URL" and a short body as "unknown".
  init(transport error: any Error, url: URL?) {
    let server = url?.serverName ?? "the server"
    guard let urlError = error as? URLError else {
      let detail = (error as? any LocalizedError)?.errorDescription ?? "\(error)"
      self = error as? BreedError ?? BreedError(code: .transport, message: "The request to \(server) failed: \(detail)")
      return
    }
    let detail = urlError.userInfo[NSLocalizedDescriptionKey] as? String ?? "error \(urlError.code.rawValue)"
    let lost = "The connection to \(server) was lost before the reply was complete."
    let (message, isRetryable): (String, Bool) =
      switch urlError.code {
      case .timedOut: ("The connection to \(server) timed out.", true)
      case .networkConnectionLost, .badServerResponse: (lost, true)
      case .unknown where Self.soundsLikeLostConnection(detail): (lost, true)
      case .unknown where detail.contains("writing header"): ("\(server) sent a header that cannot be read.", false)
      case .unknown where detail.contains("unencoding"): ("The compressed reply from \(server) is corrupt.", false)
      case .cannotConnectToHost: ("Could not connect to \(server). Check the address and the network.", true)
      case .cannotFindHost, .dnsLookupFailed: ("Could not find \(server). Check the address and the network.", true)
      case .notConnectedToInternet, .dataNotAllowed, .internationalRoamingOff:
        ("There is no internet connection.", true)
      case .unsupportedURL, .cannotParseResponse: ("The reply from \(server) is not HTTP.", false)
      case .httpTooManyRedirects: ("\(server) redirected too many times.", false)
      case .cancelled: ("The request to \(server) was cancelled by its session.", false)
      default: ("The request to \(server) failed: \(detail)", false)
      }
    self.init(code: urlError.code == .timedOut ? .timeout : .transport, message: message, isRetryable: isRetryable)
    isOffline = [.cannotFindHost, .dnsLookupFailed, .notConnectedToInternet, .dataNotAllowed, .internationalRoamingOff]
      .contains(urlError.code)
  }

  /// libcurl's words are all that tell a cut-off body from a bad certificate or a corrupt encoding.
  private static func soundsLikeLostConnection(_ detail: String) -> Bool {
    let text = detail.lowercased()
    return [
      "transfer closed", "bytes missing", "partial file", "reset", "recv failure", "send failure", "unexpected eof",
    ]
    .contains { text.contains($0) }
  }
}
