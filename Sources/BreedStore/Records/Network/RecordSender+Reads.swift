import WebGroundwork

/// What a change learns of its record, from the store and from the server.
extension RecordSender {
  /// What the store has of the record.
  struct Stored: Sendable {
    var segment: String
    let serverID: JSON?
    let settlesAt: Date?
    /// Whether this queue created it. Its copies may then have keys that were only sent.
    let isOwn: Bool
    var kind: RecordTables.Kind
    /// The copy of the change's own list comes first.
    let copies: [RecordFields]
    let readAt: Date?
    /// The revision at which its values last changed.
    var changed: Int
    /// Whether the record was created so recently that a read may still lack it. Its absence then does not show that it
    /// is gone.
    let mayBeUnlisted: Bool
    /// Of the keys that an update fills in, those that the server leaves out while they have no value.
    var omittedKeys: Set<String>

    /// The ids by which a reply is known to be this record. A record such as `me` may have none.
    var ids: [String] { serverID == nil ? [] : [segment, serverID?.scalarText ?? segment] }
  }

  /// Nil if the record is gone.
  func stored() async throws -> Stored? {
    let found = try await store.read { [change] transaction -> Stored? in
      let tables = transaction.tables
      guard let identity = try tables.identity(of: change.row), let segment = identity.segment,
        let kind = try tables.kind(at: change.list.kind)
      else { return nil }
      let ordered = try tables.copies(of: change.row, startingWith: change.list)
      let write = try tables.write(kind: kind.id, segment: segment)
      return Stored(
        segment: segment, serverID: identity.serverID, settlesAt: identity.settlesAt, isOwn: identity.isOwn, kind: kind,
        copies: try ordered.map { try RecordFields(parsing: $0.json) }, readAt: ordered.first?.readAt,
        changed: identity.changed,
        mayBeUnlisted: write?.effect.isCreate == true && write?.mayBeLagged(at: transaction.now) == true,
        omittedKeys: try Self.omittedKeys(of: change, in: tables))
    }
    return found ?? nil
  }

  /// If a list gives a key for any record, it is no summary that lacks the field. The server has then left the key out
  /// of this record because it had no value.
  private static func omittedKeys(of change: RecordChange, in tables: RecordTables) throws -> Set<String> {
    let unset = change.edits.filter { $0.fillsMissingKey && !change.fileKeys.contains($0.key) }
    let keys = Set(unset.compactMap(\.path.last))
    // If a sign-out has removed the list, a needless conflict does less harm than a missed one.
    guard !keys.isEmpty, change.isOfOneList, let list = try tables.list(at: change.list), list.state.readAt != nil
    else { return keys }
    return try keys.filter {
      try [$0, $0.relationName].compactMap { $0 }.contains { try tables.hasGiven(key: $0, inList: list.id) }
    }
  }

  /// Returns the record with `null` for each of these keys that it lacks, and that the list gives for records that were
  /// not made here. Such a key is not write-only, so the server leaves it out while it has no value.
  func fillingOmitted(_ keys: [String], in record: RecordFields) async throws -> RecordFields {
    let lacking = keys.filter { record.key(for: $0) == nil && record.key(for: $0.relationName ?? $0) == nil }
    guard !lacking.isEmpty else { return record }
    let omitted = try await store.read { [address = inList.change.list] transaction in
      guard let list = try transaction.tables.list(at: address) else { return [String]() }
      return try lacking.filter { try transaction.tables.hasGiven(key: $0, inList: list.id, skippingOwn: true) }
    }
    return record.merging((omitted ?? []).map { ($0, .null) }) { $1 }
  }

  /// Throws if the change was made at a name that now gives a record with another id.
  func requireSameRecord(_ found: FoundRecord) throws {
    guard let id = otherID(in: found) else { return }
    attempt.correction = actionEdit { _, change in change.otherID = id }
    let doubt = change.mayHaveArrived ? " The change may have arrived." : ""
    throw BreedError(
      change.mayHaveArrived ? .unconfirmed : .conflict,
      "Its path gives another record now than when the change was made.\(doubt) A retry changes that other record.")
  }

  /// For a change at a name, the record's id if that is not the one that the person saw.
  func otherID(in found: FoundRecord) -> String? {
    let id = change.list.id(of: found.given ?? [:])?.scalarText
    return change.namedID?.isSameID(as: id) != false ? nil : id
  }

  func hasLaterChanges() async throws -> Bool {
    try await store.read { [row = change.row] in try $0.changes(of: row).count > 1 } == true
  }

  /// Reads the change's list, or continues a read that an earlier attempt began. Returns nil if the server refuses it.
  func readList(
    _ extent: ListRead.Extent, provesEnd: Bool = false,
    until isEnough: (@Sendable (ListRead.Progress) async throws -> Bool)? = nil
  ) async throws -> ListRead.Progress? {
    let earlier = memory.withLock { $0.read.take() }.flatMap { $0.actionID == attempt.action.id ? $0.read : nil }
    let read =
      await earlier?.isResumable == true ? earlier ?? ListRead(endpoint) : ListRead(endpoint, provesEnd: provesEnd)
    do {
      try await read.run(extent, retries: false, until: isEnough)
      return await read.progress
    } catch let error as BreedError where error.isRefusedRead {
      return nil
    } catch {
      // A read from before the records were removed is cancelled each time.
      if extent == .whole, Task.isCancelled || !(error is CancellationError) {
        memory.withLock { $0.read = (attempt.action.id, read) }
      }
      throw error
    }
  }

  /// Reads the record at its own URL. Returns nil if that gives none.
  func readAtOwnURL(_ segment: String) async throws -> FoundRecord? {
    try await read(at: change.list.record(segment))
  }

  /// Reads the record at one of its URLs, and stores what that shows.
  func read(at address: RecordAddress, triesLeft: Int = 2) async throws -> FoundRecord? {
    let own = RecordEndpoint(address: address, repository: repository)
    let (revision, start) = (try await store.list(at: own.address).revision, now)
    let page = try await own.readPastCaches()
    let stamp = ReadStamp(number: revision, date: start - page.age)
    if change.list.segment == nil, let record = page.records.first,
      let key = FindingRules.otherKey(selecting: record, at: address.segment ?? "")
    {
      let key = key.excerpt()
      throw BreedError(
        .invalidRequest, "The record's URL gives another record, by its \"\(key)\". Pass idKey: \"\(key)\".")
    }
    // Some servers give the same reply at every path, so the reply must have this record's id or one of its fields.
    guard let record = page.records.first,
      change.list.segment != nil || record.segment.isSameID(as: record.serverID?.scalarText)
        || (record.serverID == nil && change.value.keys.contains { record.fields.key(for: $0) != nil })
    else { return nil }
    let fields = try await store.storePage { [row = change.row] in
      try $0.requireNoRemoval(since: stamp)
      return try $0.learn(record, of: row, stamp: stamp)
    }
    if let fields { return FoundRecord(fields: fields, given: record.fields, etag: page.etag, age: page.age) }
    guard triesLeft > 0 else { throw BreedError.waiting("The record changed each time while it was read.", for: 1) }
    return try await read(at: address, triesLeft: triesLeft - 1)
  }

  /// Reads the record at its own URL, or else in its list.
  /// - Parameters:
  ///   - segment: The end of its URL.
  ///   - needsWhole: Whether a list's summary will do only if the record has no URL of its own.
  /// - Returns: What the server says of it.
  func readRecord(_ segment: String, needsWhole: Bool = false) async throws -> RecordFinding {
    let isInList = change.list.segment == nil
    var failure: BreedError?
    do {
      if let found = try await readAtOwnURL(segment) { return .found(found) }
    } catch let error as BreedError
      where FindingRules.triesList(after: error, isInList: isInList, needsWhole: needsWhole)
    {
      failure = error
    }
    var listed = isInList ? try await findInList() : failure?.reason == .notFound ? .absent : .refused
    if case .absent = listed, FindingRules.mayHaveNoURL(after: failure), let whole = withoutFilter {
      do { listed = try await whole.findInList() } catch let error as BreedError where error.isOfMissingFilter {}
    }
    // A proxy may have answered while the backend restarted, and the list's summary would then erase fields.
    if needsWhole, failure?.isFromAPI == false || failure?.isServerError == true {
      do {
        if let found = try await readAtOwnURL(segment) { return .found(found) }
      } catch let error as BreedError where FindingRules.triesList(after: error, isInList: isInList, needsWhole: true) {
      }
    }
    return try FindingRules.finding(listed, after: failure, query: change.list.query)
  }

  /// This sender, or for a change through one record's model, one that reads the list above that record.
  var inList: RecordSender {
    guard change.list.segment != nil else { return self }
    var list = change.list
    (list.link, list.segment) = (list.itemsLink, nil)
    return reading(list)
  }

  /// A sender that reads the change's list without the app's query; nil if that selects no records.
  var withoutFilter: RecordSender? {
    var list = endpoint.address
    guard list.segment == nil, list.link != list.postLink, !ListFilter(query: list.query).isEmpty(for: change.value)
    else { return nil }
    list.link = list.postLink
    return reading(list)
  }

  func reading(_ list: RecordAddress) -> RecordSender {
    var change = change
    change.list = list
    let endpoint = RecordEndpoint(address: list, repository: repository)
    return RecordSender(change: change, attempt: attempt, endpoint: endpoint, memory: Locked(Memory()))
  }

  /// Reads the change's list as far as the record.
  func findInList() async throws -> RecordFinding {
    let (row, list) = (change.row, change.list)
    let read = try await readList(.whole) { $0.rowSet.contains(row) }
    guard let read else { return .refused }
    guard read.rowSet.contains(row) else {
      // A server may take the caller for a guest, who has an empty list.
      return (read.segments.isEmpty && change.hadOthers) || read.fillsLimit(of: list) ? .unknown : .absent
    }
    let copy = try await store.read { transaction in
      try transaction.tables.list(at: list).flatMap { try transaction.tables.copy(of: row, inList: $0.id) }
    }
    guard let copy = copy ?? nil else {
      throw BreedError.waiting("The record left its list while that was read.", for: 1)
    }
    let age = read.cachedAt.map(now.timeIntervalSince) ?? 0
    return .found(FoundRecord(fields: try RecordFields(parsing: copy.json), age: age))
  }
}
