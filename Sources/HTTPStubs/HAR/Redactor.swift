import WebGroundwork

/// Applies a redaction to URLs, headers and bodies, and leaves the rest of each as it was written.
struct Redactor {
  static let placeholder: String = NameSensitivity.placeholder
  static let digestPlaceholderPrefix: String = placeholder + "-"
  /// A redactor for messages, whose placeholders have no digest.
  static let forMessages: Redactor = Redactor(redaction: .standard, digestsAmbiguousValues: false)

  let redaction: Stubs.Redaction
  var digestsAmbiguousValues: Bool = true
  /// The values that must remain distinguishable, each with its own placeholder, such as `REDACTED-3fa`.
  var placeholders: [String: String] = [:]

  /// Returns the placeholder with the first `digits` hexadecimal digits of the value's digest. That is enough to
  /// distinguish values, and too little to reveal a key.
  static func digestPlaceholder(for value: String, digits: Int = 4, asInRelease11: Bool = false) -> String {
    let digest = asInRelease11 ? Digest.ofRelease11Cassette(value) : Digest.of(value)
    return digestPlaceholderPrefix + String(digest | 1 << 63, radix: 16).dropFirst().prefix(digits)
  }

  /// Whether `value` could have been recorded as `recorded`. It uses only the placeholders and not the list of secret
  /// names, so that a recording still works after that list changes.
  static func value(_ value: String, fits recorded: String, hasRelease11Digests: Bool) -> Bool {
    func fits(_ value: String, _ recorded: String) -> Bool {
      guard recorded != value, recorded != placeholder else { return true }
      guard recorded.hasPrefix(digestPlaceholderPrefix) else { return false }
      return digestPlaceholder(
        for: value, digits: recorded.count - digestPlaceholderPrefix.count, asInRelease11: hasRelease11Digests)
        == recorded
    }
    // A link or a cookie is redacted only in part, so it is compared item by item.
    func items(_ text: String) -> [(key: String, value: String)] {
      withoutPassword(text).split { "?&#;".contains($0) }.map { String($0).keyAndValue }
    }
    return fits(value, recorded)
      || items(value).elementsEqual(items(recorded)) { sent, held in
        guard sent != held else { return true }
        return sent.key == held.key && fits(sent.value.removingPercentEncoding ?? sent.value, held.value)
      }
  }

  private static func withoutPassword(_ text: String) -> String {
    text.replacingOccurrences(of: #"://[^/?#\s]*@"#, with: "://", options: .regularExpression)
  }

  func value(_ value: String, named name: String) -> String {
    let sensitivity = redaction.sensitivity(of: name, value: value)
    if sensitivity == .ambiguous, digestsAmbiguousValues, placeholders[value] == nil, !value.hasPrefix(Self.placeholder)
    {
      return Self.digestPlaceholder(for: value)
    }
    return sensitivity == .ordinary ? value : hide(value)
  }

  /// Keeps a cookie's name and attributes, so that a replay still sets it, and looks inside headers that hold URLs.
  func header(_ name: String, value: String) -> String {
    let name = name.lowercased()
    guard redaction.sensitivity(of: name) != .ordinary else {
      if isToken(value) { return hide(value) }
      return value.contains("?") || value.contains("://") ? url(value) : value
    }
    guard name == "cookie" || name == "set-cookie", value.contains("="), placeholders[value] == nil else {
      return hide(value)
    }
    let pair = name == "cookie" ? #"((?:^|;)\s*[^=;]+=)[^;]*"# : #"((?:^|,)\s*[^=;,\s]+=)(?:[^;,]|,(?![^;,]*=))*"#
    return value.replacingOccurrences(of: pair, with: "$1" + Self.placeholder, options: .regularExpression)
  }

  /// Redacts the URL, or the URLs within a text.
  func url(_ text: String) -> String {
    var rest = redaction.sensitivity(of: "password") == .ordinary ? text[...] : Self.withoutPassword(text)[...]
    var result = ""
    while let separator = rest.firstIndex(where: { $0 == "?" || $0 == "#" }) {
      result += rest[...separator]
      rest = rest[separator...].dropFirst()
      let pairs = rest.prefix { !"#> ".contains($0) }
      result += form(String(pairs), plusIsSpace: false)
      rest = rest[pairs.endIndex...]
    }
    return result + rest
  }

  /// Redacts a request's body.
  func body(_ body: Body) -> Data {
    redact(body, secretNumber: { "\"\(hide($0))\"" }, echoes: [])
  }

  /// Redacts a reply's body, which must still decode: a secret number becomes 0. `echoes` are hidden under any key.
  func replyBody(_ body: Body, echoes: [String]) -> Data {
    redact(body, secretNumber: { _ in "0" }, echoes: echoes)
  }

  private func isToken(_ text: String) -> Bool { redaction.readsValues && text.isJWT }

  private func hide(_ value: String) -> String {
    placeholders[value] ?? (value.hasPrefix(Self.placeholder) ? value : Self.placeholder)
  }

  private func redact(_ body: Body, secretNumber: (String) -> String, echoes: [String]) -> Data {
    let body = body.rewritten(by: redaction.rewriteBody)
    let hideEchoes: (String) -> String = { echoes.reduce($0) { $0.replacingOccurrences(of: $1, with: hide($1)) } }
    switch body.kind {
    case .json: return Data(json(Array(body.data), secretNumber: secretNumber, other: hideEchoes))
    case .form: return Data(hideEchoes(form(body.text ?? "", plusIsSpace: true)).utf8)
    case .multipart: return multipart(body)
    case .other: return body.text.map { Data(hideEchoes($0).utf8) } ?? body.data
    }
  }

  private func form(_ text: String, plusIsSpace: Bool) -> String {
    let pairs = text.split(separator: "&", omittingEmptySubsequences: false).map { pair in
      guard let field = Address.parameters(in: String(pair), plusIsSpace: plusIsSpace).first, let plain = field.value,
        case let shown = value(plain, named: field.name), shown != plain
      else { return String(pair) }
      return "\(pair.prefix { $0 != "=" })=\(shown)"
    }
    return pairs.joined(separator: "&")
  }

  private func multipart(_ body: Body) -> Data {
    body.multipartFields.reversed().reduce(into: body.data) { data, field in
      guard let text = String(data: body.data[field.range], encoding: .utf8) else { return }
      data.replaceSubrange(field.range, with: Data(value(text, named: field.name).utf8))
    }
  }

  /// Scans the JSON, valid or not, and replaces each value under a secret key, at any depth.
  private func json(_ bytes: [UInt8], secretNumber: (String) -> String, other: (String) -> String) -> [UInt8] {
    var result: [UInt8] = []
    // For each open object, whether its current key is secret.
    var secretKeys: [Bool] = []
    var start = 0
    while start < bytes.count {
      let end = Self.endOfToken(at: start, in: bytes)
      var token = bytes[start..<end]
      switch Unicode.Scalar(bytes[start]) {
      case "{":
        secretKeys.append(false)
      case "}":
        _ = secretKeys.popLast()
      case "\"":
        let text = (try? JSONDecoder().decode(String.self, from: Data(token))) ?? String(decoding: token, as: UTF8.self)
        if bytes[end...].first(where: { $0 > 0x20 }) == UInt8(ascii: ":"), !secretKeys.isEmpty {
          secretKeys[secretKeys.count - 1] = redaction.sensitivity(of: text, inJSON: true) != .ordinary
        } else {
          let isSecret = (secretKeys.contains(true) && !text.isEmpty) || isToken(text)
          let shown = isSecret ? hide(text) : other(text.contains("://") ? url(text) : text)
          if shown != text { token = ArraySlice(JSON.text(shown).data) }
        }
      case "-", "0"..."9":
        if secretKeys.last == true { token = ArraySlice(secretNumber(String(decoding: token, as: UTF8.self)).utf8) }
      default:
        break
      }
      result += token
      start = end
    }
    return result
  }

  /// Returns the end of the string or number at `start`. Any other byte is a token by itself.
  private static func endOfToken(at start: Int, in bytes: [UInt8]) -> Int {
    guard bytes[start] == UInt8(ascii: "\"") else {
      guard "-0123456789".utf8.contains(bytes[start]) else { return start + 1 }
      return bytes[start...].firstIndex { !"+-.0123456789Ee".utf8.contains($0) } ?? bytes.count
    }
    var end = start + 1
    while end < bytes.count, bytes[end] != UInt8(ascii: "\"") { end += bytes[end] == UInt8(ascii: "\\") ? 2 : 1 }
    return min(end + 1, bytes.count)
  }
}
