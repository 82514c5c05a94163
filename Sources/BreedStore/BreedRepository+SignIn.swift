import WebGroundwork

/// How a repository reacts to a change of person that the app does not announce: a sign-in with no scope, or a sign-out
/// in another process.
extension BreedRepository {
  /// Runs `send`. A request with a password whose reply sets a cookie is a sign-in. With no scope, it may be another
  /// person's.
  nonisolated func noticingSignIn(in request: Request, _ send: () async throws -> Reply) async throws -> Reply {
    guard request.url.origin == backend.account.origin else { return try await send() }
    guard backend.account.scope.isEmpty else { return try await notingLoginCookies(of: request, send) }
    guard request.original?.hasPassword == true else { return try await send() }
    // The new cookie is stored before the sign-in is recorded. The counter keeps a waiting change from being sent with
    // that cookie in between.
    let store = accountData.recordStore
    store.signInsInFlight.withLock { $0 += 1 }
    let result: Result<Reply, any Error>
    do { result = .success(try await send()) } catch { result = .failure(error) }
    if !request.trace.value.setCookieNames.isEmpty {
      // In a task of its own, because a screen for signing in closes when it has succeeded.
      try await Task {
        let noted = await Task { try await offload { [accountData] _ in try accountData.recordSignIn() } }.result
        try await cacheStore.removeReplies(of: backend.account)
        try noted.get()
      }.value
    }
    // If the sign-in could not be recorded, the error above skips this line on purpose, so the changes go on waiting.
    store.signInsInFlight.withLock { $0 -= 1 }
    return try result.get()
  }

  /// The cookies are noted also if `send` fails, as it does when a sign-in redirects to a page that cannot be read.
  private nonisolated func notingLoginCookies(of request: Request, _ send: () async throws -> Reply) async throws
    -> Reply
  {
    let result: Result<Reply, any Error>
    do { result = .success(try await send()) } catch { result = .failure(error) }
    if case let names = request.trace.value.setCookieNames, !names.isEmpty {
      let hadPassword = request.original?.hasPassword == true
      // In a task of its own, because a screen for signing in closes when it has succeeded.
      _ = await Task { [accountData] in
        try await offload { _ in try accountData.noteLoginCookies(among: names, hadPassword: hadPassword) }
      }.result
    }
    return try result.get()
  }

  /// Makes the repository close when it learns from the account's store that another process has signed out.
  nonisolated func watchForSignOut() {
    pipeline.beforeUse { [accountData] in accountData.lookForSignOut() }
    accountData.onSignOut { [weak self] in
      guard let self else { return }
      close(because: .signedOut, state: .idle)
      relay.announce(.cleared(reloads: false))
      Task { await self.removeWhatSignOutHasLeft() }
    }
  }

  /// Removes the account's cookies in memory and its cached data. The process that signed out cannot reach this
  /// process's memory, or a cache that the two do not share.
  private nonisolated func removeWhatSignOutHasLeft() async {
    // An open repository of the account was created after the sign-out, and needs the cookies and the cache.
    guard !repositoriesOfAccount.contains(where: { (try? $0.pipeline.requireOpen()) != nil }) else { return }
    AccountCookies.remove(usedIn: places, of: backend.account, fromDisk: false)
    try? await cacheStore.removeAccount(backend.account, feedAt: publisher.source)
  }
}

extension URLRequest {
  /// Whether its body is JSON or a form with a field that is named like a password.
  var hasPassword: Bool {
    guard let body = httpBody else { return false }
    let type = value(forHTTPHeaderField: "Content-Type")?.lowercased() ?? ""
    let text = String(decoding: body, as: UTF8.self)
    let names: [String]
    if type.hasPrefix("multipart/") {
      names = text.components(separatedBy: "; name=\"").dropFirst().map { String($0.prefix { $0 != "\"" }) }
    } else if let json = JSON(withinLimits: body) {
      names = json.allKeys
    } else {
      names = text.split(separator: "&").compactMap { String($0).keyAndValue.key.removingPercentEncoding }
    }
    return names.contains { name in
      let letters = name.lowercased().filter(\.isLetter)
      return ["passw", "passphrase", "passcode"].contains(where: letters.contains) || letters.hasSuffix("pwd")
        || ["pass", "userpass", "pw"].contains(letters)
    }
  }
}

extension JSON {
  fileprivate var allKeys: [String] {
    object?.flatMap { [$0.key] + $0.value.allKeys } ?? list?.flatMap(\.allKeys) ?? []
  }
}
