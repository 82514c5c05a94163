import WebGroundwork

/// The credentials that go with a URL, and the means to keep them out of the cache and of messages.
package struct Secrets: Sendable {
  private static let unmistakableLength: Int = 8

  /// The URL to ask for, without its user name and password.
  package private(set) var requestURL: URL
  /// The URL to store and show, also without the keys in its query.
  package private(set) var publicURL: URL
  /// Whether ``publicURL`` lacks something that a request needs.
  package private(set) var areInURL: Bool = false
  private let apiKey: String?
  private var basicToken: String?
  private var queryCredentials: [URLQueryItem] = []
  /// Gives the `Authorization` header for ``requestURL``'s origin.
  package var authorizer: Authorizer?
  private var hidden: [[UInt8]] = []

  package init(in url: URL, apiKey: String?) {
    self.apiKey = apiKey
    requestURL = url.isFileURL ? URL(fileURLWithPath: url.standardizedFileURL.path, isDirectory: false) : url
    publicURL = requestURL
    hide(apiKey)
    guard !url.isFileURL, var parts = URLComponents(url: url, resolvingAgainstBaseURL: true) else { return }
    if parts.user != nil || parts.password != nil {
      basicToken = Data("\(parts.user ?? ""):\(parts.password ?? "")".utf8).base64EncodedString()
      areInURL = true
      hide(basicToken)
      hide(parts.password?.isEmpty == false ? parts.password : parts.user)
    }
    parts.scheme = parts.scheme?.lowercased()
    parts.user = nil
    parts.password = nil
    parts.fragment = nil
    requestURL = parts.url ?? url
    parts.percentEncodedQueryItems = parts.percentEncodedQueryItems?.map { hideValue(of: $0) }
    publicURL = parts.url ?? url
  }

  /// Every text to hide, the longest first. The app's tokens come and go, so they are asked for each time.
  private var values: [[UInt8]] {
    guard let authorizer else { return hidden }
    var all = self
    for header in authorizer.headers { all.hide(header: header) }
    return all.hidden
  }

  /// The credentials for another request. Those of this URL go along only within its origin, and stay hidden anywhere.
  package func forRequest(to url: URL) -> Secrets {
    guard url.origin == requestURL.origin else { return Secrets(in: url, apiKey: nil).alsoHiding(self) }
    var secrets = Secrets(in: addingQueryCredentials(to: url), apiKey: apiKey).alsoHiding(self)
    secrets.basicToken = secrets.basicToken ?? basicToken
    secrets.areInURL = secrets.areInURL || areInURL
    secrets.authorizer = authorizer
    return secrets
  }

  /// Keeps a header's value out of messages, bar a scheme such as "Bearer".
  package mutating func hide(header: String?) {
    hide(header?.split(separator: " ", maxSplits: 1).last.map(String.init))
  }

  /// The headers that carry the credentials, if `url` is at the origin to which they belong.
  func headers(for url: URL) -> [String: String] {
    guard url.origin == requestURL.origin else { return [:] }
    return ["x-api-key": apiKey, "Authorization": basicToken.map { "Basic \($0)" }].compactMapValues { $0 }
  }

  /// The same credentials, which also keep `other`'s out of messages. A photo's link may repeat the feed's key.
  package func alsoHiding(_ other: Secrets) -> Secrets {
    var both = self
    both.hidden = (hidden + other.values).sorted { $0.count > $1.count }
    return both
  }

  /// Any URL, fit to be shown. A redirect or a next page may bring secrets of its own.
  func address(of url: URL) -> String { redact(Secrets(in: url, apiKey: nil).publicURL.absoluteString) }

  /// A sentence on why a server may have answered 401 or 403.
  func explain(refusal reply: Reply) -> String {
    guard hasCredentials else { return "" }
    let isKeyAlone = apiKey != nil && authorizer == nil
    let subject = isKeyAlone ? "The API key was" : "The credentials were"
    guard let url = reply.url, !reached(reply) else { return " \(subject) refused." }
    return " \(subject) left behind by a redirect to \(address(of: url)). If you trust that address, use it."
  }

  /// Whether the credentials got as far as this reply. Headers are dropped for good at the first other origin, and a query
  /// goes only where a redirect repeats it.
  func reached(_ reply: Reply) -> Bool {
    guard headers(for: requestURL).isEmpty, authorizer == nil else {
      return (reply.redirects + [reply]).compactMap(\.url).allSatisfy { $0.origin == requestURL.origin }
    }
    return reply.redirects.isEmpty || appear(in: reply.url?.absoluteString ?? "")
  }

  var hasCredentials: Bool { apiKey != nil || areInURL || authorizer != nil }

  var isEmpty: Bool { values.isEmpty }

  /// Gives the link to a next page the keys of the feed's query, which servers tend to leave out of it.
  func addingQueryCredentials(to url: URL) -> URL {
    guard url.origin == requestURL.origin, var parts = URLComponents(url: url, resolvingAgainstBaseURL: true) else {
      return url
    }
    let items = parts.percentEncodedQueryItems ?? []
    let missing = queryCredentials.filter { credential in !items.contains { $0.name == credential.name } }
    guard !missing.isEmpty else { return url }
    parts.percentEncodedQueryItems = items + missing
    return parts.url ?? url
  }

  /// Whether the whole of some secret stands in the text, in any spelling. A short one counts only as a word by itself.
  func appear(in text: String) -> Bool {
    let bytes = Array(text.utf8)
    func isInWord(_ index: Int) -> Bool {
      bytes.indices.contains(index) && (isalnum(Int32(bytes[index])) != 0 || bytes[index] == UInt8(ascii: "_"))
    }
    return values.contains { secret in
      // An escape or a blank starts with a byte that is at most "+".
      bytes.indices.lazy.filter { bytes[$0] == secret[0] || bytes[$0] <= UInt8(ascii: "+") }.contains { start in
        guard let end = Self.end(of: secret, in: bytes, from: start, mayBeCut: false) else { return false }
        return secret.count >= Self.unmistakableLength || !isInWord(start - 1) && !isInWord(end)
      }
    }
  }

  /// Whether a reply would bring a secret to the disk.
  package func areRepeated(inJSON json: Data) -> Bool {
    guard !isEmpty else { return false }
    let text = String(decoding: json, as: UTF8.self).replacingOccurrences(of: "\\/", with: "/")
    return redact(content: text) != text
  }

  /// Removes the secrets from a feed's own text, which stands under `key`. A secret that could be an ordinary word counts
  /// only where a credential would stand: after an equals sign, or under a credential's name.
  package func redact(content text: String, under key: String = "") -> String {
    guard appear(in: text) else { return text }
    var likely = self
    likely.authorizer = nil
    likely.hidden = values
    likely.hidden.removeAll { secret in
      let word = String(decoding: secret, as: UTF8.self)
      return Self.couldBeOrdinary(word) && Secrecy(of: key) == .ordinary && !text.contains("=" + word)
    }
    return likely.appear(in: text) ? likely.redact(text) : text
  }

  /// Removes the secrets from text that a server may have echoed them in: as they are, percent-encoded, or cut short
  /// by an ellipsis.
  package func redact(_ text: String) -> String {
    let values = values
    guard !values.isEmpty else { return text }
    let bytes = Array(text.utf8)
    var redacted: [UInt8] = []
    var index = 0
    while index < bytes.count {
      if let end = values.lazy.compactMap({ [index] in Self.end(of: $0, in: bytes, from: index, mayBeCut: true) }).first
      {
        redacted += Secrecy.placeholder.utf8
        index = end
      } else {
        redacted.append(bytes[index])
        index += 1
      }
    }
    return String(decoding: redacted, as: UTF8.self)
  }

  private static func couldBeOrdinary(_ secret: String) -> Bool {
    if secret.allSatisfy({ $0.isLetter || $0 == " " }) { return secret.count < 2 * unmistakableLength }
    let mixesLettersAndDigits = secret.contains(where: \.isLetter) && secret.contains(where: \.isNumber)
    return secret.count < unmistakableLength && !mixesLettersAndDigits
  }

  private mutating func hide(_ value: String?) {
    // A secret of one or two characters is found in any sentence, and its blanks would spell it out.
    guard let value, value.utf8.count > 2 else { return }
    hidden.append(Array(value.utf8))
    hidden.sort { $0.count > $1.count }
  }

  private mutating func hideValue(of item: URLQueryItem) -> URLQueryItem {
    guard let escaped = item.value else { return item }
    let value = escaped.removingPercentEncoding ?? escaped
    let kind = value == apiKey ? .credential : Secrecy(of: item.name.removingPercentEncoding ?? item.name)
    let isHidden = value.hasPrefix(Secrecy.placeholder)
    areInURL = areInURL || isHidden || kind != .ordinary
    guard kind != .ordinary, !isHidden else { return item }
    if kind == .credential { queryCredentials.append(item) }
    if kind == .credential || value.utf8.count >= Self.unmistakableLength { hide(value) }
    let mark = kind == .credential ? "" : "-" + String(Digest.of(value) >> 32, radix: 16)
    return URLQueryItem(name: item.name, value: Secrecy.placeholder + mark)
  }

  /// Where `secret` ends, if it starts at `start`.
  private static func end(of secret: [UInt8], in text: [UInt8], from start: Int, mayBeCut: Bool) -> Int? {
    var index = start
    for (count, byte) in secret.enumerated() {
      if let next = end(of: byte, in: text, from: index) {
        index = next
      } else {
        guard mayBeCut, count > 2 else { return nil }
        // The cut may have fallen inside an escape.
        let rest = text[index...].starts(with: "%".utf8) ? text[index...].prefix(5) : text[index...].prefix(3)
        return String(decoding: rest, as: UTF8.self).contains("…") ? index : nil
      }
    }
    return index
  }

  /// Where `byte` ends, if it stands at `start`: as itself, escaped once or twice, or as a form spells a space.
  private static func end(of byte: UInt8, in text: [UInt8], from start: Int) -> Int? {
    guard start < text.count else { return nil }
    if text[start] == UInt8(ascii: "%") {
      for digits in [start + 3, start + 1] where digits + 1 < text.count {
        guard digits == start + 1 || text[start...].starts(with: "%25".utf8) else { continue }
        if text[digits].hexValue == byte >> 4, text[digits + 1].hexValue == byte & 0xF { return digits + 2 }
      }
    }
    let blanks = [UInt8(ascii: " "), UInt8(ascii: "+")]
    return text[start] == byte || blanks.contains(byte) && blanks.contains(text[start]) ? start + 1 : nil
  }
}
