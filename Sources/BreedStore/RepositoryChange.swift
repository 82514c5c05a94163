import WebGroundwork

/// Something that happened to what a repository shows.
package enum RepositoryChange: Sendable {
  /// The feed's state is new, or that of the network or the login.
  case state
  /// A write may have changed the replies that overlap this endpoint.
  case invalidated(Endpoint)
  case removedPhotos
  /// The account has signed out, or the whole cache was removed. After a sign-in, `reloads` is true, and the
  /// running models load the new person's data.
  case cleared(reloads: Bool)
}

package protocol RepositoryObserver: AnyObject, Sendable {
  /// Called on any thread, before the call that caused the change returns.
  func repositoryChanged(_ change: RepositoryChange)
}

/// Passes on to a repository's observers what happens to it, and what happens in its cache that concerns it.
final class ChangeRelay: CacheObserver {
  let observers = WeakList<any RepositoryObserver>()
  private let account: Account

  init(for account: Account) {
    self.account = account
  }

  func announce(_ change: RepositoryChange) {
    for observer in observers.all { observer.repositoryChanged(change) }
  }

  func cacheChanged(_ change: CacheChange) {
    switch change {
    case .removedAll, .removedAccount(account, _): announce(.cleared(reloads: false))
    case .removedReplies(account): announce(.cleared(reloads: true))
    case .invalidated(let endpoint): announce(.invalidated(endpoint))
    case .removedPhotos: announce(.removedPhotos)
    case .saved, .repaired, .removedAccount, .removedReplies: break
    }
  }
}
