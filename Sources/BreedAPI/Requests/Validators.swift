import WebGroundwork

/// What lets a server answer "not modified". They mean something only to the URL that gave them: another URL may well
/// have an older date, or the same tag, on different content.
package struct Validators: Sendable, Equatable {
  /// The headers on which a reply may vary, and which are the same in each of our requests.
  private static let constantHeaders: Set<String> = ["accept", "accept-encoding", "origin"]

  /// The storage key of the URL that answered.
  package let urlKey: String
  package let etag: String?
  package let lastModified: String?

  /// Returns nil if there is nothing to send, or nowhere to send it.
  package init?(urlKey: String?, etag: String?, lastModified: String?) {
    guard let urlKey, etag != nil || lastModified != nil else { return nil }
    self.urlKey = urlKey
    self.etag = etag
    self.lastModified = lastModified
  }

  /// The validators to keep from the reply to `request`. A 304 leaves those that it does not repeat as they were.
  package init?(of reply: Reply, to request: Request) {
    // A value that cannot be sent back would spoil every later request, and one that repeats a key must not be stored.
    func usable(_ name: String) -> String? {
      guard let value = reply.header(name), (1...1024).contains(value.utf8.count), value.fitsInHeader else {
        return nil
      }
      return request.credentials.redact(value) == value ? value : nil
    }
    let previous = reply.isNotModified ? request.validators : nil
    // Two languages of one file have one date, so a date cannot tell such variants apart. A tag can.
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
