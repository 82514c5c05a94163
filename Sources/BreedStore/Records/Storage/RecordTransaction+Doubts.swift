import WebGroundwork

/// What the store knows of a create that may have arrived: the list before its POST, and the records that reads have
/// shown since.
extension RecordTransaction {
  /// Returns what the store knows of the list as a create's POST is sent, for comparison with later reads.
  func post(in address: RecordAddress) throws -> RecordChange.Post {
    var post = RecordChange.Post(number: revision, date: now, lastKnownRow: try tables.lastRow())
    guard let list = try tables.list(at: address) else { return post }
    if now.isWithin(RecordTimes.knownTime, after: list.state.knownAt) {
      post.knownCount = list.state.count
    } else if now.isWithin(RecordTimes.freshTime, after: list.state.readAt), let missing = list.state.missingCount {
      post.statedCount = try tables.count(ofList: list.id) + missing
    }
    return post
  }

  /// The create as it is stored now, and what the store and a read say of it; nil if it has been removed.
  func evidence(of action: QueuedAction, after read: ListRead.Progress?) throws -> (
    RecordChange, CreateRules.ListEvidence
  )? {
    guard let change = try editor.current(action).map(QueuedChange.init)?.change else { return nil }
    var evidence = CreateRules.ListEvidence()
    guard let post = change.post, let list = try tables.list(at: change.decidingList) else { return (change, evidence) }
    evidence.match = try post.matches.first { try tables.copy(of: $0, inList: list.id) != nil }
    evidence.hasNewPaging = list.state.probedPagingNumber > post.number
    guard let read else { return (change, evidence) }
    // A list that was shorter than one page was known in full, so paging that was found later hid no old records.
    if post.knownCount ?? .max < read.pageSize { evidence.hasNewPaging = false }
    let new = read.rows.filter { $0 > post.lastKnownRow }
    evidence.hasNewRecord = try new.contains { try tables.identity(of: $0)?.isOwn != true }
    evidence.oldCount = read.rows.count - new.count
    evidence.isWhole = read.isWhole
    evidence.hasShifted = read.hasShifted
    (evidence.readAt, evidence.cachedAt) = (read.start.date, read.cachedAt)
    evidence.isLagging = read.isLagging
    guard let stated = post.statedCount, let total = read.total, !read.hasShifted,
      try tables.kind(at: change.list.kind)?.lastWrite ?? 0 < post.number,
      let newest = try newest(of: read.rows, in: list)
    else { return (change, evidence) }
    evidence.growth = total - stated
    evidence.newestMatch = post.matches.contains(newest.row) ? newest.row : nil
    evidence.isNewestUnrelated =
      try newest.row <= post.lastKnownRow || !CreateRules.resembles(RecordFields(parsing: newest.json), change)
    return (change, evidence)
  }

  /// The copy of the newest of these rows, by its id if that is a number, or else by its time of creation.
  private func newest(of rows: [RowID], in list: StoredList) throws -> RecordCopy? {
    var ranks = try rows.compactMap { try serverID(of: $0)?.scalarText.flatMap { Int64($0) }.map(Double.init) }
    if ranks.count < rows.count {
      ranks = try rows.compactMap { row in
        try tables.copy(of: row, inList: list.id).flatMap { CopyRules.creation(of: try RecordFields(parsing: $0.json)) }
          .flatMap(JSON.date)?.timeIntervalSince1970
      }
    }
    guard ranks.count == rows.count, let highest = ranks.max() else { return nil }
    let newest = zip(rows, ranks).filter { $1 == highest }.map(\.0)
    return newest.count == 1 ? try tables.copy(of: newest[0], inList: list.id) : nil
  }

  /// Ends a create whose record a read has stored.
  func finishCreate(_ queued: QueuedChange, as match: RowID, isDuplicate: Bool, storesValues: Bool) throws {
    guard let id = try serverID(of: match) else { return }
    var queued = queued
    let record = try tables.copies(of: match).first.map { try RecordFields(parsing: $0.json) }
    // The record is another device's, so what the person has cleared in their own is not cleared in it.
    if isDuplicate { queued.change.firstValues = nil }
    if isDuplicate, case let row = queued.change.row { queued.change.post?.lastKnownRow = row }
    let evidence = CreateResult.Evidence(
      id: id, record: record, hasSentFiles: !isDuplicate && queued.change.post?.hasFiles == true,
      mayHaveChanged: !isDuplicate && queued.change.post?.hasSucceeded != true,
      wasThere: isDuplicate && queued.change.earlierPost == nil && queued.change.mayRepeat != true)
    try finishCreate(queued, by: evidence, storesValues: storesValues)
  }

  /// The creates of this kind of record for which reads still look.
  func undecidedCreates(like address: RecordAddress) throws -> [QueuedChange] {
    try createsInDoubt().filter { create in
      let failedAt = create.change.post?.failedAt
      return create.change.list.kind == address.kind
        && (failedAt == nil || now.isWithin(RecordTimes.knownTime, after: failedAt))
    }
  }

  /// Notes the record in each undecided create that may have made it. A record counts as new if the store lacked it
  /// when the POST was sent, or if it has since changed to the values that were sent, as when a server reuses an id.
  func noteMatch(
    of record: ServerRecord, as identity: RecordTables.Identity, before: RecordCopy?,
    among creates: inout [QueuedChange]
  ) throws {
    for index in creates.indices {
      let change = creates[index].change
      guard var post = change.post, !post.matches.contains(identity.row) else { continue }
      switch try likeness(of: record, as: identity, before: before, to: change, post: post) {
      case .match:
        post.matches.append(identity.row)
        // The create has failed as `unconfirmed`. Clearing its error lets the sender decide it again, with this match.
        if post.knownCount != nil, post.failedAt != nil { creates[index].action.startAgain() }
      case .lookalike where post.hasLookalike != true:
        post.hasLookalike = true
      case .lookalike, .unrelated:
        continue
      }
      creates[index].change.post = post
      try save(creates[index])
    }
  }

  private func likeness(
    of record: ServerRecord, as identity: RecordTables.Identity, before: RecordCopy?, to create: RecordChange,
    post: RecordChange.Post
  ) throws -> CreateRules.Likeness {
    guard identity.row <= post.lastKnownRow || identity.isOwn else {
      return CreateRules.isMade(by: create, record.fields) ? .match : .unrelated
    }
    guard before?.json != record.json || before?.given != nil else { return .unrelated }
    var hasOtherCause = try changes(of: identity.row).contains(where: \.change.mayHaveArrived)
    if before == nil, !hasOtherCause {
      // The record has left the lists. Its fingerprint shows whether it has changed, and so does a list that was known
      // to lack it when the POST was sent.
      let fingerprint = try tables.fingerprintIfAbsent(of: identity.row).map { Set($0.digests) }
      hasOtherCause =
        try fingerprint?.isSubset(of: CopyRules.fingerprint(of: record.fields))
        ?? (lastRemoval > post.number || post.knownCount == nil || tables.hasLeftList(identity.row, since: post.number))
    }
    return CreateRules.likeness(
      ofOld: record.fields, to: create,
      before: try [before?.json, before?.given].compactMap { $0 }.map(RecordFields.init(parsing:)),
      hasOtherCause: hasOtherCause)
  }
}
