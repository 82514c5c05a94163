import WebGroundwork

extension BreedRepository {
  private static let open = WeakList<BreedRepository>()

  /// Removes what the account has from the server, and closes each of its repositories in this process.
  ///
  /// It removes the account's breeds, JSON, private photos and cookies. Its favourites and unsent changes are kept for
  /// its return. With no scope, it also removes an injected session's cookies for the backend.
  ///
  /// Afterwards the state is idle, work in flight stores nothing and is not sent again, and later requests fail as
  /// `signedOut`. The same holds in another process that shares the account's `userData`.
  /// - Throws: A `BreedError` if a file cannot be written. The repository is closed all the same; call this again to
  ///   remove the data. With no scope it throws, and does nothing, while changes are unsent.
  public func signOut() async throws {
    let account = backend.account
    let repositories = repositoriesOfAccount
    if account.scope.isEmpty, repositories.contains(where: { (try? $0.accountData.counts()) ?? (0, 0) != (0, 0) }) {
      throw BreedError(
        .invalidRequest,
        "Changes are unsent, and with no scope the next person would send them. Send them, or call `removeUserData()`, and then sign out."
      )
    }
    for repository in repositories { repository.close(because: .signedOut, state: .idle) }
    AccountCookies.remove(usedIn: places, of: account)
    for repository in repositories where repository.world.usesSessionCookies(for: account) {
      repository.world.session.removeCookies { $0.isOfHost(of: backend.credentials.requestURL) }
    }
    // In a task of its own, because the view that calls this is likely to disappear and cancel it.
    try await Task {
      var results: [Result<Void, any Error>] = []
      var cacheIDs: Set<String> = []
      for repository in [self] + repositories.filter({ $0 !== self }) {
        let (cache, data) = (repository.cacheStore, repository.accountData)
        if cacheIDs.insert(cache.id).inserted {
          results.append(
            await Task { try await cache.removeAccount(account, feedAt: repository.publisher.source) }.result)
          // The person's JSON from before the backend moved, or from before the app had a scope, is theirs too.
          for former in FormerAccount.all(for: backend, world: world, feed: feed, options: options)
          where !former.givesOnlyFavorites && former.account != account {
            results.append(await Task { try await cache.removeReplies(of: former.account) }.result)
          }
        }
        results.append(await Task { try await offload { _ in try data.recordSignOut() } }.result)
      }
      for result in results { try result.get() }
    }.value
  }

  /// The repositories in this process that have the same account and share a place of storage with this one. The result
  /// includes this repository.
  nonisolated var repositoriesOfAccount: [BreedRepository] {
    Self.open.all.filter { $0.backend.account == backend.account && !$0.places.isDisjoint(with: places) }
  }

  /// Registers the repository for a later sign-out, and with a scope, checks that each token belongs to that scope. A
  /// repository with a token and no scope is closed if it would store data on disk, since nothing would tell whose data
  /// that is.
  nonisolated func registerAccount() {
    Self.open.add(self)
    guard backend.account.scope.isEmpty else {
      let tokens = TokenGuard(of: accountData, places: places)
      backend.credentials.authorizer?.checkHeaders { await tokens.admits($0) }
      return
    }
    let isOnDisk = world.cache.directoryURL != nil || world.userData?.directoryURL != nil
    guard options.authorization != nil, isOnDisk else { return }
    let error = BreedError(
      .invalidRequest,
      "A token cannot tell whose data is on the disk. Name the account with `scoped(to:)` on the feed, or keep the cache and `userData` in memory."
    )
    close(because: error, state: .failed(error, cached: nil))
  }

  nonisolated func close(because error: BreedError, state: BreedState) {
    pipeline.close(because: error)
    accountData.close(because: error)
    publisher.close(as: state)
  }
}
