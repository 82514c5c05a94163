/// The SQL for what a ``UserStore`` notes of its account and its file. Use it inside a transaction.
struct SettingTable {
  struct Name {
    /// How many sign-ins with a password an account with no scope has had.
    static let signIns: Name = Name(text: "sign_ins")
    /// Whether the last of those has not been followed by a sign-out.
    static let isSignedIn: Name = Name(text: "is_signed_in")
    /// The login whose records are stored.
    static let recordsLogin: Name = Name(text: "records_login")
    /// A digest of the user that the account's JWTs have named since its last sign-out.
    static let tokenSubject: Name = Name(text: "token_subject")
    /// Whether the account has ever sent a token. It outlasts a sign-out, as the unsent changes do.
    static let hasHadToken: Name = Name(text: "has_had_token")
    /// The names of the cookies that held the account's last login, joined by semicolons. They outlast a sign-out too.
    static let loginCookies: Name = Name(text: "login_cookies")
    /// Whether the file has had a ``BackupMarker`` beside it.
    static let hasMarker: Name = Name(text: "has_marker")
    /// A digest of the scope that first took over this account's data. Its outboxes' own files go to that scope too.
    static let adopter: Name = Name(text: "adopter")
    /// Whether an account at a backend has been given a copy of the favourites.
    static let gaveFavorites: Name = Name(text: "gave_favorites")
    /// The highest id that has been given to a row.
    static let lastRow: Name = Name(text: "last_row")
    /// The revision at which the server's records were last removed as a whole.
    static let lastRemoval: Name = Name(text: "last_removal")
    /// When old lists were last removed, in seconds since 2001.
    static let lastSweep: Name = Name(text: "last_sweep")

    let text: String

    static func unsettledWrites(of accountID: String, in queue: String) -> Name {
      Name(text: "unsettled \(accountID) \(queue)")
    }

    /// The setting which records that `account` has taken over the data of `former`.
    static func takeover(of former: Account, by account: Account) -> Name {
      Name(text: "\(account.id) took \(former.id)")
    }
  }

  private let database: Database
  private let table: String

  init(_ database: Database, schema: String = "main") {
    self.database = database
    table = schema + ".setting"
  }

  func integer(_ name: Name) throws -> Int? { try value(name) { $0.integer(0) } }

  func long(_ name: Name) throws -> Int64? { try value(name) { $0.long(0) } }

  func text(_ name: Name) throws -> String? { try value(name) { $0.text(0) } }

  func set(_ name: Name, to value: SQLValue) throws {
    try database.run("INSERT OR REPLACE INTO \(table) VALUES (?, ?)", [.text(name.text), value])
  }

  func remove(_ name: Name) throws {
    try database.run("DELETE FROM \(table) WHERE name = ?", [.text(name.text)])
  }

  /// Lets an account take over again what it has taken before, as when a backend moves back and forth.
  func forgetTakeovers(by account: Account) throws {
    try database.run("DELETE FROM \(table) WHERE instr(name, ?) = 1", [.text("\(account.id) took ")])
  }

  private func value<Value>(_ name: Name, read: (Row) -> Value?) throws -> Value? {
    try database.rows("SELECT value FROM \(table) WHERE name = ?", [.text(name.text)], read: read).first ?? nil
  }
}
