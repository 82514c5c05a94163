import BreedSupport

/// Decides whether a redirect is followed, and what it may carry.
enum RedirectRule {
  private static let credentials: [String] = ["Authorization", "x-api-key", "Cookie"]

  static func apply(to proposed: URLRequest, after response: HTTPURLResponse, original: URLRequest?) throws(BreedError)
    -> URLRequest
  {
    let server = response.url?.serverName ?? "The server"
    guard let target = proposed.url, target.isWebLink else {
      throw BreedError(code: .transport, message: "\(server) redirected to something that is not an http or https URL.")
    }
    guard target.isSecure || response.url?.isSecure != true else {
      throw BreedError(
        code: .transport, message: "\(server) redirected from https to http, which is refused as unsafe.")
    }
    var request = proposed
    // Linux carries credentials to any origin. Once they have been left behind, they stay behind.
    let staysHome = [target, response.url].allSatisfy { $0?.origin == original?.url?.origin }
    for name in credentials where !staysHome { request.setValue(nil, forHTTPHeaderField: name) }
    return request
  }
}
