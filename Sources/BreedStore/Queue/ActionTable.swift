/// The SQL for one queue of one account. Use it inside a transaction.
struct ActionTable {
  private static let selection: String = """
    SELECT position, id, key, needs, is_in_doubt, error, progress, body, login FROM action
    WHERE account = ?1 AND queue = ?2
    """

  let database: Database
  /// The login that is using the table. Actions of other logins are withheld, and a search by key does not find them.
  /// With nil, no action is withheld, and a saved action keeps its login.
  var login: Login?
  let accountID: String
  let queue: String
  private var names: [SQLValue] { [.text(accountID), .text(queue)] }

  init(_ database: Database, accountID: String, queue: String, login: Login? = nil) {
    self.login = login
    self.database = database
    self.accountID = accountID
    self.queue = queue
  }

  /// How many actions wait in each of an account's queues, and how many have failed.
  static func counts(of account: Account, for login: Login = .scoped, in database: Database) throws -> [(
    queue: String, pending: Int, failed: Int
  )] {
    let sql = """
      SELECT queue, sum(waits), sum(NOT waits) FROM (
        SELECT queue, error IS NULL AND coalesce(login, '') = ? AS waits FROM action WHERE account = ?
      ) GROUP BY queue
      """
    return try database.rows(sql, [.text(login.name), .text(account.id)]) {
      ($0.text(0) ?? "", $0.integer(1) ?? 0, $0.integer(2) ?? 0)
    }
  }

  /// Removes the actions of all of an account's queues.
  static func removeAll(of account: Account, in database: Database) throws {
    try database.run("DELETE FROM action WHERE account = ?", [.text(account.id)])
    try database.run("UPDATE queue SET revision = revision + 1, count = 0 WHERE account = ?", [.text(account.id)])
  }

  func header() throws -> QueueHeader {
    try database.rows("SELECT revision, claim, count FROM queue WHERE account = ? AND name = ?", names) {
      QueueHeader(revision: $0.integer(0) ?? 0, claim: try $0.json(1), count: $0.integer(2) ?? 0)
    }.first ?? QueueHeader()
  }

  func save(_ header: QueueHeader) throws {
    try database.run(
      "INSERT INTO queue VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET revision = ?3, claim = ?4, count = ?5",
      names + [.integer(header.revision), .json(header.claim), .integer(header.count)])
  }

  /// Oldest first, as are the results of the other methods.
  func all() throws -> [QueuedAction] { try select("ORDER BY position") }

  func action(at position: Int) throws -> QueuedAction? { try select("AND position = ?3", .integer(position)).first }

  func last() throws -> QueuedAction? { try select("ORDER BY position DESC LIMIT 1").first }

  func action(after position: Int) throws -> QueuedAction? {
    try select("AND position > ?3 ORDER BY position LIMIT 1", .integer(position)).first
  }

  func actions(withKey key: String) throws -> [QueuedAction] {
    try select("AND key = ?3 ORDER BY +position", .text(key)).filter { !$0.isWithheld }
  }

  /// The actions that wait for others, and name this key. Each needs the lowest of the keys that it waits for.
  func actions(naming key: String) throws -> [QueuedAction] {
    try select(
      "AND position IN (SELECT position FROM action WHERE needs <= ?3) AND instr(body, ?3) ORDER BY +position",
      .text(key)
    ).filter { !$0.isWithheld }
  }

  func actionsInDoubt() throws -> [QueuedAction] {
    try select("AND is_in_doubt = 1 ORDER BY +position").filter { !$0.isWithheld }
  }

  /// The first action that has not failed, needs no other, and has no earlier one with its key.
  func next(skipping skipped: Set<UUID>) throws -> QueuedAction? {
    let condition = """
      AND position > ?3 AND error IS NULL AND needs IS NULL AND coalesce(login, '') = ?4 AND NOT EXISTS (
        SELECT 1 FROM action AS earlier INDEXED BY action_by_key
        WHERE earlier.key = action.key AND earlier.account = ?1 AND earlier.queue = ?2
          AND earlier.position < action.position AND coalesce(earlier.login, '') = ?4)
      ORDER BY position LIMIT 1
      """
    var position = 0
    while let action = try select(condition, .integer(position), .text(login?.name ?? "")).first {
      guard skipped.contains(action.id) else { return action }
      position = action.position
    }
    return nil
  }

  /// Adds the action after all others, and returns its position.
  func insert(_ action: QueuedAction) throws -> Int {
    try write(action, at: nil)
    return database.lastRowID
  }

  func update(_ action: QueuedAction) throws {
    try write(action, at: action.position)
  }

  func remove(_ action: QueuedAction) throws {
    try database.run("DELETE FROM action WHERE position = ?", [.integer(action.position)])
  }

  private func select(_ condition: String, _ values: SQLValue...) throws -> [QueuedAction] {
    try database.rows(Self.selection + " " + condition, names + values) { row in
      guard let id = row.text(1).flatMap(UUID.init) else { throw SQLiteError.damaged("an action has no id") }
      var action = QueuedAction(id: id, key: row.text(2), body: row.data(7))
      action.position = row.integer(0) ?? 0
      action.needs = row.text(3)
      action.isInDoubt = row.flag(4)
      action.error = try (row.json(5) as StoredError?)?.breedError
      action.progress = try row.json(6) ?? action.progress
      action.login = row.text(8)
      action.isWithheld = login.map { $0.name != action.login ?? "" } == true
      if action.isWithheld { action.error = .withheld }
      return action
    }
  }

  private func write(_ action: QueuedAction, at position: Int?) throws {
    let progress = action.progress == QueuedAction.Progress() ? nil : action.progress
    try database.run(
      "INSERT OR REPLACE INTO action VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      [.integer(position)] + names + [
        .text(action.id.uuidString), .text(action.key), .text(action.needs), .flag(action.isInDoubt),
        .json(action.isWithheld ? nil : action.error.map(StoredError.init)), .json(progress), .utf8(action.body),
        .text(action.withheldFor ?? login?.name ?? action.login),
      ])
  }
}
