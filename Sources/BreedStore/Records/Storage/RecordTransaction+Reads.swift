import WebGroundwork

/// A record in a reply.
struct ServerRecord: Sendable {
  /// The end of its URL.
  let segment: String
  let serverID: JSON?
  let fields: RecordFields
  /// The fields as they are stored, with sorted keys and no credential.
  let json: Data
}

/// When a read began.
struct ReadStamp: Sendable {
  /// The store's revision.
  let number: Int
  /// When the request began, on the world's clock. For a reply from an HTTP cache, the reply's `Age` is subtracted.
  var date: Date
}

/// What the server's pages and records do to the store.
extension RecordTransaction {
  /// What has become of the records of a page.
  struct Intake {
    /// Those that are in the list, in order.
    var rows: [RowID] = []
    /// Whether one of them is behind what the store knows.
    var isLagging: Bool = false
  }

  /// Throws if the server's records were removed after the read began, which must not bring them back.
  func requireNoRemoval(since stamp: ReadStamp) throws {
    guard try (lastRemoval..<revision).contains(stamp.number) else { throw CancellationError() }
  }

  /// Stores records as a list gave them, and writes what is new in them through to their other copies.
  func take(_ records: [ServerRecord], into list: StoredList, at address: RecordAddress, stamp: ReadStamp) throws
    -> Intake
  {
    var intake = Intake()
    var creates = try undecidedCreates(like: address)
    let hasWrites = try tables.kind(at: address.kind)?.lastWrite ?? 0 > 0
    for record in records {
      let (known, copies) = try stored(record, in: list, stamp: stamp)
      let verdict = try judge(record, known: known, kind: list.kind, hasWrites: hasWrites, stamp: stamp)
      guard verdict == .current else {
        let kept = try known.flatMap { try keep($0.row, inSpiteOf: record, in: list, at: address, stamp: stamp) }
        intake.rows += kept.map { [$0.row] } ?? []
        intake.isLagging = intake.isLagging || kept?.json != record.json
        continue
      }
      var identity = try known ?? RecordTables.Identity(row: tables.newRow(), kind: list.kind, segment: record.segment)
      let own = copies.first { $0.list == list.id }
      intake.rows.append(identity.row)
      // Something later than this read has taken the record out of the list.
      if known != nil, own == nil, try tables.hasLeftList(identity.row, list.id, since: stamp.number) {
        intake.isLagging = true
        continue
      }
      try noteMatch(of: record, as: identity, before: own ?? copies.first, among: &creates)
      if let own, own.json == record.json, own.given == nil, identity.serverID == record.serverID {
        try tables.confirm(own, at: stamp.date)
        continue
      }
      let others = copies.filter { $0.list != list.id }
      let given = others.isEmpty ? nil : try own.map { try RecordFields(parsing: $0.given ?? $0.json) }
      let hasChangedOthers = try writeThrough(
        others.isEmpty ? [:] : RecordFields(parsing: record.json), to: others,
        from: address.segment == nil ? .list(gave: given) : .ownURL)
      if hasChangedOthers || copies.isEmpty || own.map({ $0.json != record.json }) == true {
        identity.changed = revision
      }
      identity.serverID = record.serverID ?? identity.serverID
      try tables.save(identity)
      try tables.save(
        RecordCopy(
          list: list.id, row: identity.row, changed: revision, readAt: stamp.date, json: record.json))
    }
    return intake
  }

  /// Updates every copy of a record that was read at its own URL, and returns the record's fields. A field that lags
  /// behind a recent write is returned with the stored value. Returns nil if another read has changed the record
  /// meanwhile, since either read may be the later one.
  func learn(_ record: ServerRecord, of row: RowID, stamp: ReadStamp) throws -> RecordFields? {
    guard var identity = try tables.identity(of: row), record.segment.isSameID(as: identity.segment) else {
      return record.fields
    }
    guard identity.changed <= stamp.number else { return nil }
    var (fields, stored) = (record.fields, try RecordFields(parsing: record.json))
    let copies = try tables.copies(of: row)
    if try isAnother(record, than: identity, copies: copies, stamp: stamp) {
      try retire(identity)
      return fields
    }
    _ = try judge(record, known: nil, kind: identity.kind, hasWrites: true, stamp: stamp)
    if let write = try tables.write(kind: identity.kind, segment: record.segment),
      stamp.number < write.number || (write.date <= now && stamp.date < write.date + RecentWrite.lag)
    {
      let latest = try copies.first.map { try RecordFields(parsing: $0.json) } ?? [:]
      let old = write.oldKeys(in: fields).filter { fields[$0] != latest[$0] }
      // Another read has shown the write, so this one lags or another device has set the value back. The next write
      // may send that value, and only a later read can tell which it is.
      let wait = (write.date + RecentWrite.lag).timeIntervalSince(now)
      if !old.isEmpty, write.isShown || write.effect.isUndo == true, stamp.number >= write.number,
        stamp.date >= write.date, wait > 0
      {
        throw BreedError.waiting("The server's replies disagree about the record.", for: wait)
      }
      for key in old { (fields[key], stored[key]) = (latest[key], latest[key]) }
    }
    if try writeThrough(stored, to: copies, from: .ownURL) {
      identity.changed = revision
      try tables.save(identity)
    }
    for copy in copies where CopyRules.confirms(stored, try RecordFields(parsing: copy.json)) {
      try tables.confirm(copy, at: stamp.date)
    }
    return fields
  }

  /// Removes a record that the server no longer has from every list. Returns false, and keeps it, if the read may lag
  /// behind its create.
  func removeRecord(at address: RecordAddress, stamp: ReadStamp) throws -> Bool {
    guard let kind = try tables.kind(at: address.kind)?.id, let segment = address.segment,
      let identity = try tables.identity(kind: kind, segment: segment)
    else { return true }
    if let write = try tables.write(kind: kind, segment: segment), write.effect.isCreate,
      write.mayBeLagged(byReadSince: stamp.number, at: now)
    {
      return false
    }
    if identity.changed <= stamp.number { try removeCopies(of: identity.row) }
    return true
  }

  func removeCopies(of row: RowID) throws {
    for copy in try tables.copies(of: row) { try tables.remove(row, fromList: copy.list, at: revision, now: now) }
  }

  /// Stores new fields for a copy, and returns whether they differ.
  @discardableResult
  func replace(_ copy: RecordCopy, with fields: RecordFields, readAt: Date? = nil) throws -> Bool {
    let json = fields.data
    guard json != copy.json || readAt != nil else { return false }
    let given = copy.given ?? copy.json
    try tables.save(
      RecordCopy(
        list: copy.list, row: copy.row, changed: json == copy.json ? copy.changed : revision,
        readAt: readAt ?? copy.readAt,
        json: json, given: given == json ? nil : given))
    return json != copy.json
  }

  private func judge(
    _ record: ServerRecord, known: RecordTables.Identity?, kind: Int, hasWrites: Bool, stamp: ReadStamp
  ) throws -> RecentWrite.Verdict {
    if hasWrites, var write = try tables.write(kind: kind, segment: record.segment) {
      let verdict = write.verdict(on: record.fields, readSince: stamp.number, now: now)
      guard verdict == .current else { return verdict }
      let isCertain = write.effect.isUndo != true || !write.mayBeLagged(at: now)
      if isCertain, !exchange(&write.isShown, with: true) {
        write.effect.shownNumber = revision
        try tables.save(write, kind: kind, segment: record.segment)
      }
    }
    return known?.changed ?? 0 > stamp.number && known?.changed != revision ? .outdated : .current
  }

  /// Handles a record of which the read has older values than the store. Returns the list's copy with the newer values,
  /// or nil if the record no longer belongs in the list.
  private func keep(
    _ row: RowID, inSpiteOf record: ServerRecord, in list: StoredList, at address: RecordAddress, stamp: ReadStamp
  ) throws -> RecordCopy? {
    let copies = try tables.copies(of: row)
    if let own = copies.first(where: { $0.list == list.id }) { return own }
    guard let latest = try copies.first.map({ try RecordFields(parsing: $0.json) }) else { return nil }
    let given = try RecordFields(parsing: record.json)
    let fields = given.writingThrough(latest)
    guard address.segment != nil || !ListFilter(query: address.query).isLeft(from: given, to: fields) else {
      return nil
    }
    let copy = RecordCopy(
      list: list.id, row: row, changed: revision, readAt: fields == given ? stamp.date : .distantPast,
      json: fields.data,
      given: fields == given ? nil : record.json)
    try tables.save(copy)
    return copy
  }

  /// Returns whether a copy has changed.
  private func writeThrough(_ record: RecordFields, to copies: [RecordCopy], from source: CopyRules.Source) throws
    -> Bool
  {
    var hasChanged = false
    for copy in copies {
      let fields = try RecordFields(parsing: copy.json)
      let isOfList = try tables.filter(ofList: copy.list) != nil
      let news = CopyRules.valuesToCopy(in: record, from: source, for: fields, isOfList: isOfList)
      // A list's new value may be shortened, so only the record's own URL can bring its model up to date.
      if !isOfList, case .list(let gave) = source,
        !record.changes(from: gave ?? [:]).filter({ news[$0.key] == nil }).hasNoChange(since: fields)
      {
        try tables.invalidate(list: copy.list, at: revision)
      }
      guard case let new = fields.writingThrough(news), new != fields else { continue }
      // What a list gave may be shortened, so the next update of this copy reads the record first.
      try replace(copy, with: new, readAt: source == .ownURL ? nil : .distantPast)
      hasChanged = true
    }
    return hasChanged
  }

  /// What the store has of a record in a read. If the server has given an old record's id to this one, the old one is
  /// gone.
  private func stored(_ record: ServerRecord, in list: StoredList, stamp: ReadStamp) throws -> (
    RecordTables.Identity?, [RecordCopy]
  ) {
    guard let known = try tables.identity(kind: list.kind, segment: record.segment) else { return (nil, []) }
    let copies = try tables.copies(of: known.row)
    guard try isAnother(record, than: known, copies: copies, stamp: stamp) else { return (known, copies) }
    try retire(known)
    return (nil, [])
  }

  private func isAnother(
    _ record: ServerRecord, than known: RecordTables.Identity, copies: [RecordCopy], stamp: ReadStamp
  ) throws -> Bool {
    // A record such as `me` is the same under any id, and no server reuses a random id.
    guard known.changed <= stamp.number, record.serverID?.scalarText == record.segment,
      !copies.contains(where: { $0.json == record.json }), record.serverID?.isRandomID != true
    else { return false }
    if let old = try tables.fingerprintIfAbsent(of: known.row) {
      return CopyRules.isAnotherRecord(record.fields, than: old.digests, goneBy: old.leftAt)
    }
    // A sign-out or a filter may have taken every copy of a record whose changes still wait.
    guard let copy = copies.first else {
      return try editor.acting(as: nil) { try changes(of: known.row) }.first.map {
        $0.change.creation?.precedes(record.fields) == true && !$0.change.mayHaveArrived
      } == true
    }
    // A recent or unconfirmed write may explain the difference: the copy may have the values that were sent, and the
    // read those from before the write.
    return try CopyRules.isAnotherRecord(record.fields, than: RecordFields(parsing: copy.json), readAt: copy.readAt)
      && tables.write(kind: known.kind, segment: record.segment).map {
        $0.isShown || !($0.effect.isCreate || $0.mayBeLagged(at: now))
      } != false
      && !changes(of: known.row).contains(where: \.change.mayHaveArrived)
  }
}
