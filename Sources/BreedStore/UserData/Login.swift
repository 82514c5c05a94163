import WebGroundwork

/// Who is using an account, as far as can be told. An account with no scope may serve one person after another, who
/// differ by their API key or by a sign-in with a password.
///
/// Each action is stored with the login that made it, and is withheld from every other. Nothing is rewritten when the
/// login changes, so a key that comes back has its actions again, and two keys may be in use at once.
struct Login: Sendable, Equatable {
  /// The login of every account that has a scope.
  static let scoped: Login = Login(name: "", mayChange: false)

  /// What an action and the server's records are stored with.
  let name: String
  var mayChange: Bool = true
  /// True from a sign-in with a password until the sign-out.
  var isByPassword: Bool = false

  /// Reads the login of an account with no scope from its own store. `schema` names an attached one.
  static func current(withKey keyDigest: String, in database: Database?, schema: String = "main") throws -> Login {
    let settings = database.map { SettingTable($0, schema: schema) }
    guard let count = try settings?.integer(.signIns) else { return Login(name: keyDigest) }
    return Login(name: "\(keyDigest) \(count)", isByPassword: try settings?.integer(.isSignedIn) == 1)
  }
}

extension Backend {
  /// A short digest of the keys that the backend gets; empty if there are none. Unlike that of the cache's `Owner`, it
  /// stays the same when the backend moves.
  func keyDigest(in world: World) -> String {
    let keys = Set(credentials.keys + world.sessionCredentials).sorted()
    return keys.isEmpty ? "" : String(Digest.of(keys.joined(separator: " ")) >> 32, radix: 16)
  }
}

extension BreedError {
  /// The error that a withheld action is shown with.
  static let withheld: BreedError = BreedError(
    .invalidRequest,
    "The change was made with another API key or before a sign-in, so it may be another person's. A retry sends it as yours."
  )
  static let needsScope: BreedError = BreedError(
    .invalidRequest,
    "The change was not stored, because after a sign-in with a password nothing tells whose it is. Name the account with `scoped(to:)` on the feed."
  )
  static let recordsOfAnotherLogin: BreedError = BreedError(
    .invalidRequest,
    "A repository with another API key has read records since. To use both at once, give each a name with `scoped(to:)`."
  )
}

extension ActionQueue.Editor {
  /// Runs `body` on the actions of another login, or for nil on those of all.
  func acting<Value>(as name: String?, _ body: () throws -> Value) rethrows -> Value {
    let own = exchange(&table.login, with: name.map { Login(name: $0) })
    defer { table.login = own }
    return try body()
  }

  /// Gives a withheld action to the current login. The other changes to its record move too, as do the changes of
  /// unsent records that it refers to or that refer to it, since none of them could be sent or discarded alone.
  func takeOver(_ action: QueuedAction) throws {
    guard let maker = action.withheldFor else { return }
    var (keys, seen) = ([action.key].compactMap { $0 }, Set<String>())
    while let key = keys.popLast() {
      guard seen.insert(key).inserted else { continue }
      let (own, dependent) = try acting(as: maker) { try (table.actions(withKey: key), table.actions(naming: key)) }
      keys += own.compactMap(\.needs) + dependent.compactMap(\.key)
      try own.forEach(save)
    }
  }
}

/// The server's records are those of one login at a time.
extension RecordTransaction {
  /// Whether the stored records are this login's. Those that release 2.0 left belong to the first one that reads.
  var holdsRecords: Bool {
    get throws {
      guard let login = editor.table.login, login.mayChange else { return true }
      return try tables.settings.text(.recordsLogin) ?? login.name == login.name
    }
  }

  /// Whether ``claimRecordsForLogin()`` has anything to do.
  var needsToClaimRecords: Bool {
    get throws {
      guard let login = editor.table.login, login.mayChange else { return false }
      return try tables.settings.text(.recordsLogin) != login.name
    }
  }

  /// Removes the records of another login, and notes that those which come next are this one's.
  func claimRecordsForLogin() throws {
    guard try needsToClaimRecords else { return }
    if try !holdsRecords { try removeServerRecords() }
    try tables.settings.set(.recordsLogin, to: .text(editor.table.login?.name))
  }
}
