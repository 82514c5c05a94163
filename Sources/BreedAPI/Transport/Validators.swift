/// What lets a server answer "not modified".
package struct Validators: Sendable, Equatable {
  package var etag: String?
  package var lastModified: String?

  package init(etag: String? = nil, lastModified: String? = nil) {
    self.etag = etag
    self.lastModified = lastModified
  }

  /// Takes the response's validators; a 304 leaves those that it does not repeat as they were.
  package init(_ response: HTTPURLResponse, previous: Validators?) {
    let kept = response.statusCode == 304 ? previous : nil
    etag = response.header("ETag").flatMap(Self.sendable) ?? kept?.etag
    lastModified = response.header("Last-Modified").flatMap(Self.sendable) ?? kept?.lastModified
  }

  package var isEmpty: Bool { etag == nil && lastModified == nil }

  package func add(to request: inout URLRequest) {
    request.setValue(etag, forHTTPHeaderField: "If-None-Match")
    request.setValue(lastModified, forHTTPHeaderField: "If-Modified-Since")
  }

  /// A value that cannot be sent back would spoil every later request.
  private static func sendable(_ value: String) -> String? {
    (1...1024).contains(value.utf8.count) && value.fitsInHeader ? value : nil
  }
}

extension String {
  var fitsInHeader: Bool { utf8.allSatisfy { (0x20...0x7E).contains($0) } }
}
