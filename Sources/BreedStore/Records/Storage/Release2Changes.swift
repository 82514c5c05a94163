import WebGroundwork

/// A change to a record as release 2.0 stored it, and its conversion. A change that had succeeded was kept as a result,
/// to be laid over the cached lists that were older.
struct Release2Changes {
  struct Change: Decodable {
    struct List: Decodable {
      let url: String
      let postURL: String
      let itemsURL: String
      let itemsAt: String?
      let paging: BreedFeed.Format.Paging.Rule?
      let idKey: String
    }

    struct End: Decodable {
      let systemDate: Date
    }

    let kind: RecordChange.Kind
    let list: List
    let rowID: String
    let serverID: String?
    let value: RecordFields
    let patch: RecordFields
    let idempotencyKey: UUID
    let twinIDs: [String]
    let knownIDs: [String]?
    let hasSucceeded: Bool
    let isRetry: Bool
    let end: End?

    var address: RecordAddress {
      RecordAddress(
        link: list.url, postLink: list.postURL, itemsLink: list.itemsURL, itemsAt: list.itemsAt, paging: list.paging,
        idKey: list.idKey
      ).mappingLinks(LinkSecrets(isScoped: false).hiding)
    }
  }

  private let tables: RecordTables
  /// The rows of the records that were still unsent, by their ids in release 2.0.
  private var rows: [String: RowID] = [:]

  /// Converts the queue of records. A change that cannot be read stays as it is, and can then be discarded.
  static func convert(in database: Database) throws {
    var converter = Release2Changes(tables: RecordTables(database))
    let results = try results(in: database)
    for result in results where result.change.kind == .create {
      _ = try converter.row(of: result.change.serverID ?? "", in: result.change.address, isOwn: true)
    }
    // A result's links may have a credential.
    for (position, result) in results {
      let sql = """
        UPDATE old_result SET body = json_set(body, '$.list.url', ?, '$.list.postURL', '', '$.list.itemsURL', ?)
        WHERE position = ?
        """
      try database.run(sql, [.text(result.address.link), .text(result.address.kind), .integer(position)])
    }
    for account in try database.rows(
      "SELECT DISTINCT account FROM action WHERE queue = 'records'", read: { $0.text(0) })
    {
      let table = ActionTable(database, accountID: account ?? "", queue: ActionQueue.recordsName)
      let old = try table.all().compactMap { action in
        (try? JSONDecoder().decode(Change.self, from: action.body)).map { (action, $0) }
      }
      // The records that each POST knew get their row ids first, so that every other record has a higher id and counts
      // as new to that POST.
      var posts: [UUID: RecordChange.Post] = [:]
      for (action, change) in old.sorted(by: { $0.1.knownIDs?.count ?? 0 < $1.1.knownIDs?.count ?? 0 })
      where change.kind == .create && mayHaveArrived(action) && !change.isRetry {
        posts[action.id] = try converter.post(of: change, hasFailed: action.error?.reason == .unconfirmed)
      }
      for (action, change) in old { try table.update(converter.convert(change, of: action, post: posts[action.id])) }
    }
  }

  /// The results that the cached lists of release 2.0 may lack, oldest first.
  static func results(in database: Database) throws -> [(position: Int, change: Change)] {
    let rows = try database.rows("SELECT position, body FROM old_result") { ($0.integer(0) ?? 0, $0.data(1)) }
    return rows.compactMap { position, body in
      (try? JSONDecoder().decode(Change.self, from: body)).map { (position, $0) }
    }
    .sorted { $0.change.end?.systemDate ?? .distantPast < $1.change.end?.systemDate ?? .distantPast }
  }

  private static func mayHaveArrived(_ action: QueuedAction) -> Bool {
    !action.progress.writes.isEmpty && action.error?.isRefusal != true
  }

  private func post(of change: Change, hasFailed: Bool) throws -> RecordChange.Post {
    for id in (change.knownIDs ?? []) + change.twinIDs { _ = try row(of: id, in: change.address) }
    // Only their ids are known, so none of them may be taken for a record that has changed since the POST.
    try tables.settings.set(.lastRemoval, to: .integer(1))
    var post = RecordChange.Post(
      number: 0, date: .distantFuture, lastKnownRow: try tables.newRow(), knownCount: change.knownIDs?.count)
    (post.hasSucceeded, post.failedAt) = (change.hasSucceeded, hasFailed ? .distantPast : nil)
    return post
  }

  private mutating func convert(_ old: Change, of action: QueuedAction, post: RecordChange.Post?) throws -> QueuedAction
  {
    let row = try old.serverID.map { try self.row(of: $0, in: old.address) } ?? rows[old.rowID] ?? tables.newRow()
    rows[old.rowID] = row
    var change = RecordChange(old.kind, of: row, in: old.address, value: old.value)
    (change.serverID, change.idempotencyKey) = (old.serverID, old.idempotencyKey)
    // Release 2.0 did not store the value that an edit replaced, so a converted edit cannot have a conflict.
    change.edits = old.patch.sorted { $0.key < $1.key }.map {
      FieldEdit(path: [$0], value: $1, base: nil, original: FieldEdit.unknownOriginal)
    }
    change.post = post
    if Self.mayHaveArrived(action), old.kind != .create {
      change.state = old.kind == .delete ? .deleted(before: [:]) : .patched(settlesAt: .distantPast)
    }
    var queued = QueuedChange(change)
    queued.action = action
    queued.action.key = row.name
    return try queued.encoded()
  }

  private func row(of segment: String, in address: RecordAddress, isOwn: Bool = false) throws -> RowID {
    let kind = try tables.requireKind(at: address.kind).id
    if let known = try tables.identity(kind: kind, segment: segment) { return known.row }
    let row = try tables.newRow()
    try tables.save(
      RecordTables.Identity(row: row, kind: kind, segment: segment, serverID: .text(segment), isOwn: isOwn))
    return row
  }
}

extension BreedRepository {
  private struct Release2List: Decodable {
    let records: [RecordFields]
  }

  /// Takes in the list that release 2.0 has cached at this address, with its results applied, unless the store has read
  /// it.
  package nonisolated func importCachedList(at address: RecordAddress) async throws {
    let endpoint = RecordEndpoint(address: address, repository: self)
    guard address.segment == nil, !address.isOnDemand, try await records.list(at: address).state == StoredList.State(),
      let url = try? endpoint.url(address.link), let items = try? endpoint.url(address.itemsLink)
    else { return }
    let arguments = "\(address.itemsAt ?? "") \(address.paging.map { "\($0)" } ?? "") \(address.idKey)"
    let digests = [Endpoint(url: items, scope: nil).path, arguments].map { String(Digest.of($0), radix: 16) }
    let resource = Resource(
      key: "list \(digests[0]) \(url.storageKey) \(digests[1]) \(backend.account.scope)", owner: backend.owner,
      policy: .json,
      generation: generation, lastWrite: 0)
    let cached = try? await cacheStore.reply(of: resource)
    let results = try await records.read { try Release2Changes.results(in: $0.tables.database).map(\.change) } ?? []
    var list = cached.flatMap { try? JSONDecoder().decode(Release2List.self, from: $0.body).records } ?? []
    for result in results
    where result.list.itemsURL == address.kind
      && result.end?.systemDate ?? .distantPast > cached?.requestedAt ?? .distantPast
    {
      let index = list.firstIndex { address.id(of: $0)?.scalarText == result.serverID }
      if let index {
        if result.kind == .delete {
          list.remove(at: index)
        } else {
          list[index] = list[index].writingThrough(result.patch)
        }
      } else if result.kind == .create, result.list.url == address.link, let id = result.serverID {
        list.append(result.value.merging([address.idKey: .text(id)]) { $1 }.writingThrough(result.patch))
      }
    }
    guard cached != nil || !list.isEmpty else { return }
    let imported = list.compactMap { fields in
      address.id(of: fields).map {
        ServerRecord(segment: $0.scalarText ?? "", serverID: $0, fields: fields, json: fields.data)
      }
    }
    try await records.storePage { transaction in
      var list = try transaction.tables.requireList(at: address, now: transaction.now)
      guard list.state == StoredList.State() else { return }
      // The imported list counts as older than every write.
      let rows = try transaction.take(
        imported, into: list, at: address, stamp: ReadStamp(number: 0, date: .distantPast)
      ).rows
      try transaction.place(rows, Set(rows), in: list)
      (list.state.completedAt, list.state.isUnsettled) = (cached?.receivedAt, true)
      try transaction.tables.save(list)
    }
    try? await cacheStore.removeReply(of: resource)
  }
}
