import WebGroundwork

/// The `ETag` and `Last-Modified` of a reply, for a conditional request. They are valid only for the URL that sent
/// them, since another URL may have an older date or the same tag for different content.
package struct Validators: Sendable, Equatable {
  /// The headers on which a reply may vary, and which are the same in each of our requests.
  private static let constantHeaders: Set<String> = ["accept", "accept-encoding", "origin"]

  /// The storage key of the URL that answered.
  package let urlKey: String
  package let etag: String?
  package let lastModified: String?

  /// Returns nil if there is no validator, or no URL.
  package init?(urlKey: String?, etag: String?, lastModified: String?) {
    guard let urlKey, etag != nil || lastModified != nil else { return nil }
    self.urlKey = urlKey
    self.etag = etag
    self.lastModified = lastModified
  }

  /// The validators to store from the reply to `request`. A 304 that omits a validator keeps the earlier one.
  package init?(of reply: Reply, to request: Request) {
    // A value that is not a valid header would break every later request, and one that echoes a key must not be stored.
    func usable(_ name: String) -> String? {
      guard let value = reply.header(name), (1...1024).contains(value.utf8.count), value.fitsInHeader else {
        return nil
      }
      return request.credentials.redact(value) == value ? value : nil
    }
    let previous = reply.isNotModified ? request.validators : nil
    // Two languages of one file have the same date, so only an `ETag` can distinguish such variants.
    let varies = !Self.constantHeaders.isSuperset(of: reply.header("Vary")?.lowercased().items ?? [])
    let date = reply.isNotModified ? previous?.lastModified : usable("Last-Modified")
    self.init(
      urlKey: reply.url.map(Self.key), etag: usable("ETag") ?? previous?.etag, lastModified: varies ? nil : date)
  }

  func belong(to url: URL?) -> Bool { url.map(Self.key) == urlKey }

  func added(to request: URLRequest) -> URLRequest {
    var request = request
    request.setValue(etag, forHTTPHeaderField: "If-None-Match")
    request.setValue(lastModified, forHTTPHeaderField: "If-Modified-Since")
    return request
  }

  private static func key(of url: URL) -> String { Credentials(in: url, apiKey: nil).publicURL.storageKey }
}
