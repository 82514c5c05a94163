import WebGroundwork

/// An account's cookies. Those with an expiry are in its store, if it has a scope and a store on disk. The rest last as
/// long as the process, for every repository of the account in one world.
struct AccountCookies: CookieJar {
  private struct Key: Hashable {
    let worldID: String
    let account: Account
  }

  private struct Entry {
    var cookies: [HTTPCookie] = []
    /// The places of the repositories that have stored or sent them.
    var places: Set<String> = []
    /// Where the lasting ones are, if there are any.
    var location: UserDataLocation?
  }

  /// An account has an entry only once it has a cookie.
  private static let entries = Locked<[Key: Entry]>([:])

  private let key: Key
  private let places: Set<String>
  private let data: AccountData
  /// Nil if no cookie is kept on disk. With no scope, nobody can tell whose login the next launch would get.
  private let location: UserDataLocation?

  init(of data: AccountData, in world: World, places: Set<String>) {
    key = Key(worldID: world.id, account: data.account)
    self.places = places
    self.data = data
    location = data.account.scope.isEmpty || world.userData?.directoryURL == nil ? nil : world.userData
  }

  private var store: UserStore? { location == nil ? nil : data.store }

  /// Removes the cookies that were used in any of these places, of one account or else of all.
  static func remove(usedIn places: Set<String>, of account: Account? = nil, fromDisk: Bool = true) {
    let removed = entries.withLock { entries in
      let removed = entries.filter { $0.account == account ?? $0.account && !$1.places.isDisjoint(with: places) }
      for key in removed.keys { entries[key] = nil }
      return removed
    }
    for (key, entry) in removed where fromDisk {
      try? AccountData(of: key.account, at: entry.location).store?.write { try $0.execute("DELETE FROM cookie") }
    }
  }

  func cookies() throws(BreedError) -> [HTTPCookie] {
    var stored: [HTTPCookie] = []
    do {
      stored = try lastingCookies()
    } catch let error as BreedError where error.isTemporary {
      throw BreedError(
        code: .storage, reason: error.reason,
        message: "The request was not sent, because its cookies cannot be read. \(error.message)",
        isRetryable: true)
    } catch {
      // If the store is damaged, the request is sent without the stored cookies. The damage is reported when the
      // person's data is next changed.
    }
    guard !stored.isEmpty || Self.entries.withLock({ $0[key] != nil }) else { return [] }
    let inMemory = update(hasLasting: !stored.isEmpty) { _ in }
    return stored.filter { cookie in !inMemory.contains(where: cookie.hasSameName) } + inMemory
  }

  func store(_ new: [HTTPCookie]) {
    // A server may give a guest a cookie with the name of the login's, so a login that is lost stays so.
    if let names = (try? data.cookieLogin)?.names, new.contains(where: { names.contains($0.name) }),
      (try? cookies())?.contains(where: { names.contains($0.name) && $0.lifetime ?? 1 > 0 }) == false
    {
      try? data.save(loginCookies: [])
    }
    let stored = try? lastingCookies()
    // A server may repeat a cookie in every reply, and a durable write is too slow for that.
    let changes = new.filter { cookie in
      guard let old = stored?.first(where: cookie.hasSameName) else { return stored == nil || cookie.lifetime ?? 0 > 0 }
      return old.value != cookie.value || abs((old.lifetime ?? 0) - (cookie.lifetime ?? 0)) > (old.lifetime ?? 0) / 100
    }
    let isSaved = store != nil && (changes.isEmpty || (try? save(changes)) != nil)
    update(hasLasting: isSaved && !changes.isEmpty) { cookies in
      for cookie in new {
        cookies.removeAll(where: cookie.hasSameName)
        // A cookie stays in memory if it has no expiry, or was not saved to disk. That includes an expired cookie that
        // could not be saved, since it must hide the older one on disk.
        if cookie.lifetime.map({ !isSaved && ($0 > 0 || store != nil) }) ?? true { cookies.append(cookie) }
      }
    }
  }

  func hasLostLogin(at url: URL) -> Bool {
    guard let login = try? data.cookieLogin, login.names != nil || login.hasHadToken, let cookies = try? cookies()
    else {
      return false
    }
    return HTTPCookie.header(
      of: cookies.filter { login.names?.contains($0.name) == true }, for: url) == nil
  }

  @discardableResult
  private func update(hasLasting: Bool, _ change: (inout [HTTPCookie]) -> Void) -> [HTTPCookie] {
    Self.entries.withLock { entries in
      var entry = entries[key] ?? Entry()
      entry.places.formUnion(places)
      if hasLasting { entry.location = location }
      change(&entry.cookies)
      entries[key] = entry
      return entry.cookies
    }
  }

  private func lastingCookies() throws -> [HTTPCookie] {
    guard let store else { return [] }
    let rows = try store.read { database in
      try data.requireSignIn(in: store, database)
      return try database.rows("SELECT name, value, domain, path, expires_at, is_secure FROM cookie") { row in
        HTTPCookie.cookie(
          name: row.text(0) ?? "", value: row.text(1) ?? "", domain: row.text(2) ?? "", path: row.text(3) ?? "",
          expiry: row.date(4), isSecure: row.flag(5))
      }
    }
    if rows == nil { try data.noteSignOuts(in: store, nil) }
    return (rows ?? []).compactMap { $0 }
  }

  private func save(_ cookies: [HTTPCookie]) throws {
    guard let store else { return }
    try store.write { database in
      try data.requireSignIn(in: store, database)
      for cookie in cookies {
        try database.insert(
          into: "cookie",
          [
            "domain": .text(cookie.domain), "path": .text(cookie.path), "name": .text(cookie.name),
            "value": .text(cookie.value), "is_secure": .flag(cookie.isSecure),
            "expires_at": .date(cookie.expiresDate ?? .distantPast),
          ])
      }
      try database.run("DELETE FROM cookie WHERE expires_at <= ?", [.date(Date())])
    }
  }
}

extension BreedError {
  /// Whether the store may be readable later, as after a lock or an iPhone's first unlock.
  fileprivate var isTemporary: Bool {
    isRetryable || [.cacheLocked, .cacheReadOnly, .cacheFailed, .diskFull].contains(reason)
  }
}

extension HTTPCookie {
  /// The seconds until it expires; nil if it lasts for the session.
  fileprivate var lifetime: TimeInterval? { expiresDate?.timeIntervalSinceNow }

  fileprivate func hasSameName(as other: HTTPCookie) -> Bool {
    name == other.name && domain == other.domain && path == other.path
  }
}
