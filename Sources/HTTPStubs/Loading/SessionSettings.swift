/// The settings of a session that Foundation applies only to its own protocols, so that the kit must apply them.
struct SessionSettings: @unchecked Sendable {
  /// Nil if the session is unknown. Stubs then answer with the default settings.
  let configuration: URLSessionConfiguration?
  /// The kit's protocol in that configuration.
  let protocolClass: AnyClass

  /// The protocols after this set's, which would handle a request that it declines.
  var laterProtocols: [AnyClass] {
    Array((configuration?.protocolClasses ?? []).drop { $0 != protocolClass }.dropFirst())
  }

  /// Where a reply's cookies go. `httpShouldSetCookies` decides only whether they are sent.
  var storageForNewCookies: HTTPCookieStorage? {
    configuration?.httpCookieAcceptPolicy == .never ? nil : configuration?.httpCookieStorage
  }

  /// How long the request may go without data.
  func timeout(for request: URLRequest) -> Duration {
    let isDefault = request.timeoutInterval == 60
    let seconds = isDefault ? configuration?.timeoutIntervalForRequest ?? 60 : request.timeoutInterval
    return .seconds(seconds > 0 ? min(seconds, 1e9) : 60)
  }

  /// Adds the session's headers and cookies, unless the request has its own.
  func apply(to request: URLRequest) -> URLRequest {
    var request = request
    for case (let name as String, let value as String) in configuration?.httpAdditionalHeaders ?? [:]
    where request.value(forHTTPHeaderField: name) == nil {
      request.setValue(value, forHTTPHeaderField: name)
    }
    return Platform.addsCookies ? request : addingCookies(to: request)
  }

  func addingCookies(to request: URLRequest) -> URLRequest {
    guard request.httpShouldHandleCookies, configuration?.httpShouldSetCookies == true, let url = request.url,
      let stored = configuration?.httpCookieStorage?.cookies(for: url), !stored.isEmpty
    else { return request }
    var request = request
    request.setValue(HTTPCookie.requestHeaderFields(with: stored)["Cookie"], forHTTPHeaderField: "Cookie")
    return request
  }
}
