import WebGroundwork

/// What an account remembers of its sign-ins, by which it knows that a request would be a guest's.
struct CookieLogin {
  /// The cookies that hold its login. It is nil if no sign-in has set one, and empty once they have gone.
  let names: Set<String>?
  let hasHadToken: Bool
}

extension AccountData {
  /// Nil while the account has stored nothing.
  var cookieLogin: CookieLogin? {
    get throws {
      try store?.read { database in
        let settings = SettingTable(database)
        return try CookieLogin(
          names: settings.text(.loginCookies).map { Set($0.split(separator: ";").map(String.init)) },
          hasHadToken: settings.integer(.hasHadToken) == 1)
      }
    }
  }

  /// Notes the cookies that a successful write has set. Without a password, as in the second step of a sign-in, they
  /// count only for an account that has signed in before.
  func noteLoginCookies(among set: Set<String>, hadPassword: Bool) throws {
    let new = set.filter(NameSensitivity.mayHoldLogin)
    guard !new.isEmpty else { return }
    let old = try cookieLogin?.names
    guard old.map({ !new.isSubset(of: $0) }) ?? hadPassword else { return }
    try save(loginCookies: new.union(old ?? []))
  }

  func save(loginCookies names: Set<String>) throws {
    try store?.write { try SettingTable($0).set(.loginCookies, to: .text(names.sorted().joined(separator: ";"))) }
  }
}
