import WebGroundwork

/// An account under which the app has kept this person's data before it had a scope, a `baseURL` or its present
/// backend.
struct FormerAccount: Sendable {
  /// How the links of one base become those of another.
  struct Move: Sendable {
    /// Each ends with a slash. The first pair that fits counts.
    private let prefixes: [(old: String, new: String)]

    init(from old: Backend, to new: Backend) {
      func link(_ path: String, of backend: Backend) -> String {
        URL(string: path, relativeTo: backend.credentials.requestURL)?.absoluteString ?? ""
      }
      let (base, origin) = ((link("./", of: old), link("./", of: new)), (link("/", of: old), link("/", of: new)))
      // A link that is already below the new base stays, also if that lies below the old one.
      prefixes = (base.1.hasPrefix(base.0) ? [(base.1, base.1)] : []) + [base, origin]
    }

    /// Tells this move from another one.
    var digest: String { String(Digest.of(prefixes.map { $0.old + " " + $0.new }.joined(separator: " ")), radix: 16) }
    var changesNothing: Bool { prefixes.allSatisfy { $0.old == $0.new } }

    func link(_ link: String) -> String { Self.replacing(prefixes, in: link) }

    /// The same for the path of an `Endpoint`.
    func endpointPath(_ path: String) -> String {
      func digests(_ link: String) -> String { URL(string: link).map { Endpoint(url: $0, scope: nil).path } ?? link }
      return Self.replacing(prefixes.map { (digests($0.old), digests($0.new)) }, in: path)
    }

    private static func replacing(_ prefixes: [(old: String, new: String)], in text: String) -> String {
      prefixes.first { text.hasPrefix($0.old) }.map { $0.new + text.dropFirst($0.old.count) } ?? text
    }
  }

  let account: Account
  var move: Move?
  /// True for the account at the feed's origin. Its changes were meant for the feed's server, and the app may still use
  /// it.
  var givesOnlyFavorites: Bool = false

  /// The accounts whose data a repository takes over, in the order in which it does so.
  static func all(for backend: Backend, world: World, feed: BreedFeed, options: BreedRepository.Options) -> [Self] {
    func former(at base: URL?) -> Backend {
      var options = options
      options.baseURL = base
      return Backend(world: world, feed: feed, options: options)
    }
    let own = backend.account
    var places = [FormerAccount(account: own)]
    if let old = options.formerBaseURL.map(former), case let move = Move(from: old, to: backend), !move.changesNothing {
      places = [FormerAccount(account: old.account, move: move)] + (old.account == own ? [] : places)
    }
    if options.baseURL != nil, case let account = former(at: nil).account,
      !places.contains(where: { $0.account == account })
    {
      places.append(FormerAccount(account: account, givesOnlyFavorites: true))
    }
    let unscoped = places.filter { _ in options.adoptsUnscopedData && !own.scope.isEmpty }.map {
      FormerAccount(
        account: Account(origin: $0.account.origin, scope: ""), move: $0.move, givesOnlyFavorites: $0.givesOnlyFavorites
      )
    }
    return places.filter { $0.account != own || $0.move != nil } + unscoped
  }
}
