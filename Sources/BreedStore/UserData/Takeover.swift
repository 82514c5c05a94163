import WebGroundwork

/// Moves a former account's own data to an account. It is one transaction on both files, which also notes that it is
/// done. So after a kill or a race, each change is in exactly one of them.
struct Takeover {
  /// The name under which the former account's file is attached.
  static let attached: String = "former"

  let former: FormerAccount
  let account: Account
  let keyDigest: String

  /// The value of the setting that marks this takeover as done. For a move within one account it is the move's digest,
  /// since an account can move from one path to another more than once.
  private var note: String { former.account == account ? former.move?.digest ?? "" : "" }

  /// Whether a scope takes over what had none.
  private var isAdoption: Bool { former.account.scope != account.scope }

  private var scopeDigest: String { String(Digest.of(account.scope), radix: 16) }

  // MARK: The account's own file

  func run(from source: UserStore, to store: UserStore) throws {
    guard !former.givesOnlyFavorites else { return try copyFavorites(from: source, to: store) }
    guard try store.read(isDone) != true else { return }
    if source === store {
      try store.write { try once(in: $0) { try moveChanges(in: $0, from: "main") } }
    } else {
      // The former account's file notes who has adopted it, so it is needed even if no guest has stored anything.
      if isAdoption { try source.write { _ in } }
      try store.write(attaching: source, as: Self.attached) { try once(in: $0, moveEverything) }
    }
    for changed in [source, store] { changed.announceChange() }
  }

  /// Moves the actions in an outbox's own file. `formerStore` tells under which logins this person made them.
  func run(inOutboxFile store: UserStore, formerStore: UserStore?) throws {
    guard !former.givesOnlyFavorites else { return }
    let isDue =
      try store.read { try !isDone(in: $0) && (isAdoption || !ActionTable.counts(of: former.account, in: $0).isEmpty) }
      ?? isAdoption
    let adopter = try [formerStore, store].compactMap { try $0?.read { try SettingTable($0).text(.adopter) } ?? nil }
      .first
    guard isDue, mayAdopt(after: adopter) else { return }
    let logins = try formerStore?.read { try ownLogins(in: $0, schema: "main") } ?? ownLogins(in: nil, schema: "main")
    try store.write { database in
      try once(in: database) { try moveActions(in: $0, from: "main", ownLogins: logins) { _ in } }
      if isAdoption { try SettingTable(database).set(.adopter, to: .text(scopeDigest)) }
    }
    store.announceChange()
  }

  /// Only one scope adopts what had none, since a later guest may be the first one's person again.
  private func mayAdopt(after adopter: String?) -> Bool {
    !isAdoption || adopter ?? scopeDigest == scopeDigest
  }

  private func isDone(in database: Database) throws -> Bool {
    try SettingTable(database).text(.takeover(of: former.account, by: account)) == note
  }

  private func once(in database: Database, _ body: (Database) throws -> Void) throws {
    guard try !isDone(in: database) else { return }
    try body(database)
    try SettingTable(database).set(.takeover(of: former.account, by: account), to: .text(note))
  }

  /// The favourites go to one account only, and not to one that has chosen its own.
  private func copyFavorites(from source: UserStore, to store: UserStore) throws {
    func isDue(in database: Database, schema: String) throws -> Bool {
      try SettingTable(database, schema: schema).integer(.gaveFavorites) == nil
        && database.integer("SELECT count(*) FROM \(schema).favorite") > 0
    }
    guard try source.read({ try isDue(in: $0, schema: "main") }) == true else { return }
    try store.write(attaching: source, as: Self.attached) { database in
      guard try isDue(in: database, schema: Self.attached) else { return }
      if try FavoriteTable(database).load().favorites.isEmpty { try addFavorites(in: database) }
      try SettingTable(database, schema: Self.attached).set(.gaveFavorites, to: .flag(true))
    }
    store.announceChange()
  }

  private func addFavorites(in database: Database) throws {
    var list = try FavoriteTable(database).load()
    let (old, ids) = (try FavoriteTable(database).load(from: Self.attached), list.ids)
    list.favorites = old.favorites.filter { !ids.contains($0.breed.id) } + list.favorites
    list.feedNames.merge(old.feedNames) { own, _ in own }
    try FavoriteTable(database).save(list)
  }

  /// Moves the favourites, the changes and their files. The cookies are removed and not moved, since they were set for
  /// another host or another account.
  private func moveEverything(in database: Database) throws {
    let (old, settings) = (Self.attached, SettingTable(database, schema: Self.attached))
    guard try mayAdopt(after: settings.text(.adopter)) else { return }
    try addFavorites(in: database)
    try moveChanges(in: database, from: old)
    try database.execute(
      """
      INSERT OR IGNORE INTO main.file SELECT * FROM \(old).file;
      INSERT OR IGNORE INTO main.key_spelling SELECT * FROM \(old).key_spelling;
      """)
    for table in ["favorite", "feed_names", "file", "cookie"] { try database.execute("DELETE FROM \(old).\(table)") }
    // With no scope, the count of sign-ins is part of the logins that the actions were made with.
    if account.scope.isEmpty, let count = try settings.integer(.signIns) {
      try SettingTable(database).set(.signIns, to: .integer(max(count, SettingTable(database).integer(.signIns) ?? 0)))
    }
    if isAdoption {
      if try settings.text(.adopter) == nil { try settings.set(.adopter, to: .text(scopeDigest)) }
    } else if let user = try settings.text(.tokenSubject), try SettingTable(database).text(.tokenSubject) == nil {
      try SettingTable(database).set(.tokenSubject, to: .text(user))
    }
    if let names = try settings.text(.loginCookies), try SettingTable(database).text(.loginCookies) == nil {
      try SettingTable(database).set(.loginCookies, to: .text(names))
    }
    if try settings.integer(.hasHadToken) == 1 { try SettingTable(database).set(.hasHadToken, to: .flag(true)) }
    try settings.forgetTakeovers(by: former.account)
    try database.execute("PRAGMA \(old).incremental_vacuum")
  }

  // MARK: Changes

  /// Moves the actions, and the ids of the records. The lists hold replies from other URLs, so they are read again.
  private func moveChanges(in database: Database, from schema: String) throws {
    let tables = RecordTables(database)
    let records = try database.rows(
      """
      SELECT row, url, segment, server_id, is_own
      FROM \(schema).record JOIN \(schema).kind ON kind.id = record.kind ORDER BY row
      """
    ) { (row: $0.row(0), kind: $0.text(1) ?? "", segment: $0.text(2), serverID: $0.serverID(3), isOwn: $0.flag(4)) }
    let bodies = try database.rows("SELECT coalesce(key, '') || body FROM \(schema).action") { $0.text(0) ?? "" }
    let named = Set(bodies.flatMap(RowID.all))
    for table in ["copy", "list_order", "list", "write", "record", "kind", "old_result"] {
      try database.execute("DELETE FROM \(schema).\(table)")
    }
    // Row ids from two stores do not show which record is older. So if this store already has records, only the rows
    // that an action names are moved.
    let hadRecords = try database.integer("SELECT count(*) FROM main.record") > 0
    var twins: [RowID: RowID] = [:]
    for record in records where !hadRecords || named.contains(record.row) {
      let url = former.move.map { String($0.link(record.kind + "/").dropLast()) } ?? record.kind
      let kind = try tables.requireKind(at: url).id
      twins[record.row] = try record.segment.flatMap { try tables.identity(kind: kind, segment: $0) }?.row
      // A row whose record is known here already keeps its server's id, for the references that the app still has.
      let segment = twins[record.row] == nil ? record.segment : nil
      try tables.save(
        .init(row: record.row, kind: kind, segment: segment, serverID: record.serverID, isOwn: record.isOwn))
    }
    for name in [SettingTable.Name.lastRow, .lastSweep] {
      let values = try [tables.settings, SettingTable(database, schema: schema)].compactMap { try $0.long(name) }
      if let highest = values.max() { try tables.settings.set(name, to: .long(highest)) }
    }
    try moveActions(in: database, from: schema, ownLogins: ownLogins(in: database, schema: schema)) { queued in
      queued.change.list = queued.change.list.mappingLinks { former.move?.link($0) ?? $0 }
      queued.change.row = twins[queued.change.row] ?? queued.change.row
      queued.action.key = queued.change.row.name
      guard hadRecords || !twins.isEmpty else { return }
      // After rows of two stores are mixed, a row id no longer shows whether its record is older than the POST, so any
      // record may be the one that the create made.
      queued.change.post?.lastKnownRow = RowID(0)
      queued.change.post?.knownCount = nil
    }
    // A read that is in flight for the former account must not bring its lists back. And the ids have come without
    // their values, so a create that may have arrived must not take an old record for one that has changed.
    for schema in [schema, "main"] {
      let sql = "SELECT revision FROM \(schema).queue WHERE name = ?"
      for revision in try database.rows(sql, [.text(ActionQueue.recordsName)], read: { $0.value(0) }) {
        try SettingTable(database, schema: schema).set(.lastRemoval, to: revision)
      }
    }
  }

  /// The logins with no scope that count as this person's: the present one, with this key or with none.
  private func ownLogins(in database: Database?, schema: String) throws -> [String] {
    try [keyDigest, ""].map { try Login.current(withKey: $0, in: database, schema: schema).name }
  }

  /// Appends the former account's actions to the queues of the same names.
  private func moveActions(
    in database: Database, from schema: String, ownLogins: [String], rewrite: (inout QueuedChange) -> Void
  ) throws {
    let last = try database.integer("SELECT max(position) FROM main.action")
    let ids: [SQLValue] = [.text(former.account.id), .text(account.id)]
    let isMove = former.account != account
    if isMove {
      try database.run(
        """
        INSERT INTO main.action SELECT NULL, ?2, queue, id, key, needs, is_in_doubt, error, progress, body, login
        FROM \(schema).action WHERE account = ?1 ORDER BY position
        """, ids)
      try database.run("DELETE FROM \(schema).action WHERE account = ?", [ids[0]])
      // A create that may have arrived stores the revision of its POST. Later reads must have higher revisions, so the
      // queue takes the higher of the two.
      try database.run(
        """
        INSERT INTO main.queue SELECT ?2, name, revision + 1, NULL, count FROM \(schema).queue WHERE account = ?1
        ON CONFLICT DO UPDATE SET revision = max(revision + 1, excluded.revision), count = count + excluded.count
        """, ids)
      try database.run(
        "UPDATE \(schema).queue SET revision = revision + 1, claim = NULL, count = 0 WHERE account = ?", [ids[0]])
    }
    for name in try database.rows("SELECT name FROM main.queue WHERE account = ?", [ids[1]], read: { $0.text(0) }) {
      let editor = try ActionQueue.Editor(ActionTable(database, accountID: account.id, queue: name ?? ""))
      for var action in try editor.table.all() where !isMove || action.position > last {
        if isAdoption {
          action.login = action.login.map(ownLogins.contains) == false ? "unscoped" : Login.scoped.name
        }
        action.progress.writes = action.progress.writes.map {
          NotedWrite(method: $0.method, path: former.move?.endpointPath($0.path) ?? $0.path, key: $0.key)
        }
        if name == ActionQueue.recordsName, var queued = try? QueuedChange(action) {
          rewrite(&queued)
          action = try queued.encoded()
        }
        try editor.save(action)
      }
      try editor.finish()
    }
  }
}
