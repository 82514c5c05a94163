import WebGroundwork

/// Keeps the repository of one scope from using another person's token, as it would with a closure that gives whichever
/// token is current. Only digests are kept.
///
/// A JWT names its user. Any other token is attributed to the person whose token the repository had before it, so
/// scopes that have shared a token also share its renewals.
final class TokenGuard: Sendable {
  /// One repository's use of a token.
  private struct Use: Sendable {
    let token: UInt64
    /// The first token that this person is known by.
    let person: UInt64
    let account: Account
    let places: Set<String>
  }

  private struct State {
    var last: Use?
    /// The user that the repository's JWTs have named.
    var subject: UInt64?
    /// Whether the account's store has that user too.
    var isStored: Bool = false
    /// Whether the account's store says that it has had a token.
    var isNoted: Bool = false
  }

  /// The most uses that are remembered. The limit is needed because an app that signs each request has a new header
  /// each time.
  private static let useLimit: Int = 1000
  /// Oldest first. They outlast their repositories, since a person's tokens may be renewed through one that is then
  /// released.
  private static let uses = Locked<[Use]>([])

  private let data: AccountData
  private let places: Set<String>
  private let state = Locked(State())

  init(of data: AccountData, places: Set<String>) {
    self.data = data
    self.places = places
  }

  /// Whether the account may send this `Authorization` header. If so, the header counts as its own from now on. A
  /// guest's header is admitted only for an account that has never had a token.
  func admits(_ header: String) async -> Bool {
    guard !TokenClaims.isOfGuest(header) else {
      guard state.value.last == nil else { return false }
      return (try? await offload { [data] _ in try data.hasHadToken }) == false
    }
    if !state.value.isNoted, (try? await offload { [data] _ in try data.noteToken() }) != nil {
      state.withLock { $0.isNoted = true }
    }
    let subject = TokenClaims(in: header)?.subject.map { Digest.of("subject " + $0) }
    let known = state.value
    if let subject, known.subject ?? subject == subject, !known.isStored {
      // While the store cannot be read, no change in it can be sent. So after a failure, the next request checks again.
      let isOwn = try? await offload { [data] _ in try data.claim(forSubject: String(subject, radix: 16)) }
      guard isOwn != false else { return false }
      if isOwn == true { state.withLock { $0.isStored = true } }
    }
    return state.withLock { state in
      guard subject == nil || state.subject == nil || subject == state.subject,
        let use = use(of: subject ?? Digest.of(header), after: state.last)
      else { return false }
      (state.last, state.subject) = (use, state.subject ?? subject)
      return true
    }
  }

  /// Notes the use of a token, or returns nil if it is another person's. A repository's first token is taken as its
  /// own.
  private func use(of token: UInt64, after last: Use?) -> Use? {
    guard token != last?.token else { return last }
    let account = data.account
    return Self.uses.withLock { uses in
      let earlier = uses.filter {
        $0.token == token && $0.account.origin == account.origin && !$0.places.isDisjoint(with: places)
      }
      let own = earlier.first { last == nil || $0.person == last?.person || $0.account == account }
      guard own != nil || earlier.isEmpty else { return nil }
      let use = Use(token: token, person: own?.person ?? last?.person ?? token, account: account, places: places)
      uses.append(use)
      if uses.count > Self.useLimit { uses.removeFirst() }
      return use
    }
  }
}

extension AccountData {
  fileprivate var hasHadToken: Bool {
    get throws { try cookieLogin?.hasHadToken == true }
  }

  fileprivate func noteToken() throws {
    if try !hasHadToken { try store?.write { try SettingTable($0).set(.hasHadToken, to: .flag(true)) } }
  }

  /// Records which user the account's JWTs name. Returns false, and records nothing, if another user's changes are
  /// unsent. With no unsent changes a new user is accepted, since a person may have deleted their account and
  /// registered again.
  fileprivate func claim(forSubject subject: String) throws -> Bool {
    guard let store else { return true }
    let stored = try store.read { try SettingTable($0).text(.tokenSubject) }
    guard stored != subject else { return true }
    guard try stored == nil || counts() == (0, 0) else { return false }
    try store.write { database in
      try requireSignIn(in: store, database)
      try SettingTable(database).set(.tokenSubject, to: .text(subject))
      try SettingTable(database).set(.hasHadToken, to: .flag(true))
    }
    return true
  }
}
