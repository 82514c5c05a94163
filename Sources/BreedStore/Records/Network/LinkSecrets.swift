import WebGroundwork

/// Keeps the credentials in a list's query out of the store. They are known again once the app opens that list.
struct LinkSecrets: Sendable {
  private static let loginNames: Set<String> = [
    "accesstoken", "authtoken", "apitoken", "usertoken", "sessiontoken", "auth", "authorization", "jwt", "bearer",
  ]

  /// Whether the account has a scope. The scope then identifies the person, so a list stays the same list when its
  /// token is renewed.
  let isScoped: Bool
  private let values = Locked<[String: String]>([:])

  /// The error for a change whose list has not been opened since the launch.
  static let unknown: BreedError = BreedError(
    .invalidRequest,
    "The list's query has a credential, which is not stored. The change waits until that list is opened.",
    isRetryable: true)

  /// Returns the link with a placeholder for each credential.
  func hiding(in link: String) -> String {
    mappingQuery(of: link) { name, value in
      guard isSecret(name) || mayBeSecret(name, value), RowID.all(in: value).isEmpty else { return value }
      let exact = NameSensitivity.placeholder + "-" + String(Digest.of(value) >> 32, radix: 16)
      let placeholder = isScoped && isLogin(name) ? NameSensitivity.placeholder : exact
      values.withLock { $0[key(of: name, placeholder, in: link)] = value }
      return placeholder
    }
  }

  func restoring(in link: String) throws(BreedError) -> String {
    guard link.contains(NameSensitivity.placeholder) else { return link }
    var isWhole = true
    let restored = mappingQuery(of: link) { name, value in
      guard value.hasPrefix(NameSensitivity.placeholder), NameSensitivity(of: name) != .ordinary else { return value }
      let known = values.withLock {
        $0[key(of: name, value, in: link)] ?? $0[key(of: name, NameSensitivity.placeholder, in: link)]
      }
      if known == nil { isWhole = false }
      return known ?? value
    }
    guard isWhole else { throw Self.unknown }
    return restored
  }

  /// The URL with only those query items that are certainly credentials. Any other may be a value of the records.
  /// So is an item such as `key` that `record`, one of the list's, has as its own field.
  func credentials(in url: URL, of record: RecordFields) -> URL {
    let kept = mappingQuery(of: url.absoluteString) { name, value in
      let isFilter =
        NameSensitivity(ofJSONKey: name) == .ordinary && record[name]?.text == value.removingPercentEncoding
      return isSecret(name) && !isFilter ? value : ""
    }
    return URL(string: kept) ?? url
  }

  private func isSecret(_ name: String) -> Bool {
    NameSensitivity(of: name) == .credential && !name.looseKey.hasSuffix("id")
  }

  /// A short value under a name such as `session` is an id or a word, and so is a UUID that is not called a token.
  private func mayBeSecret(_ name: String, _ value: String) -> Bool {
    NameSensitivity(of: name) != .ordinary && value.utf8.count >= 8
      && (UUID(uuidString: value) == nil || name.looseKey.hasSuffix("token"))
  }

  /// Whether the query item only authenticates the person. A `token`, a `key` or a `session_id` does not count, since
  /// it may also select the records, as the token of a shared list does.
  private func isLogin(_ name: String) -> Bool { Self.loginNames.contains(name.looseKey) }

  /// A credential is restored only for its own origin.
  private func key(of name: String, _ placeholder: String, in link: String) -> String {
    "\(URL(string: link)?.origin ?? "") \(name) \(placeholder)"
  }

  private func mappingQuery(of link: String, _ transform: (_ name: String, _ value: String) -> String) -> String {
    guard let mark = link.firstIndex(of: "?") else { return link }
    let items = link[mark...].dropFirst().split(separator: "&").map { item -> String in
      let (name, value) = String(item).keyAndValue
      return value.isEmpty ? String(item) : name + "=" + transform(name.removingPercentEncoding ?? name, value)
    }
    return link[...mark] + items.joined(separator: "&")
  }
}
