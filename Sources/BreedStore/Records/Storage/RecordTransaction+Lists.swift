import WebGroundwork

/// What a read does to its list: the order of the members, their removal, and the list's state.
extension RecordTransaction {
  /// Puts these rows first, and the earlier members after them.
  func place(_ rows: [RowID], _ placed: Set<RowID>, in list: StoredList) throws {
    let old = try tables.order(ofList: list.id) ?? []
    guard !old.starts(with: rows) else { return }
    try tables.save(order: rows + old.filter { !placed.contains($0) }, ofList: list.id, at: revision)
  }

  /// What the end of a read has found of the members that it lacked.
  struct Absences {
    /// Whether one stays, because the read may lag behind the write that added it.
    var isLagging: Bool = false
    /// The id of a record that was created in the list, and that no read has shown although the minute allowed for lag
    /// has passed.
    var neverShown: String?
  }

  /// Removes the members that a read has lacked, unless they came or were written after it began.
  ///
  /// `isEnd` says that the read has reached the end. In a list with no filter, the server has then most likely deleted
  /// them, unless the list has filled its own limit.
  func removeMembers(of list: StoredList, besides seen: Set<RowID>, stamp: ReadStamp, isEnd: Bool = false) throws
    -> Absences
  {
    let notesGone = try isEnd && tables.filter(ofList: list.id).map { $0.isEmpty && $0.limit != seen.count } == true
    var absences = Absences()
    var removed: Set<RowID> = []
    for (row, changed) in try tables.members(ofList: list.id) where !seen.contains(row) {
      let (segment, copy) = try (tables.identity(of: row)?.segment, tables.copy(of: row, inList: list.id))
      let write = try segment.flatMap { try tables.write(kind: list.kind, segment: $0) }
      // Values that another list's read has written through do not show that the record is still in this list.
      let isWrittenThrough = copy.map { $0.given != nil && $0.readAt <= stamp.date } == true
      guard changed <= stamp.number || (isWrittenThrough && write?.number ?? 0 <= stamp.number) else { continue }
      if let write, write.effect.joined.contains(list.id) {
        guard !write.mayBeLagged(byReadSince: stamp.number, at: now) else {
          absences.isLagging = true
          continue
        }
        if write.effect.isCreate, !write.isShown { absences.neverShown = segment }
      }
      let last = notesGone ? copy : nil
      let fingerprint = try last.map { CopyRules.fingerprint(of: try RecordFields(parsing: $0.given ?? $0.json)) }
      try tables.remove(row, fromList: list.id, at: revision, now: now, fingerprint: fingerprint)
      removed.insert(row)
      // The record has been deleted or changed, and its own model has to find out which.
      for other in try isEnd ? tables.copies(of: row) : [] where try tables.filter(ofList: other.list) == nil {
        try tables.invalidate(list: other.list, at: revision)
      }
    }
    if !removed.isEmpty, let order = try tables.order(ofList: list.id) {
      try tables.save(order: order.filter { !removed.contains($0) }, ofList: list.id, at: revision)
    }
    return absences
  }

  /// Removes the list's records, and resets its state to that of a list that has never been read.
  func empty(_ list: StoredList, stamp: ReadStamp) throws {
    _ = try removeMembers(of: list, besides: [], stamp: stamp)
    try tables.save(StoredList(id: list.id, kind: list.kind, openedAt: now))
  }

  /// The id of the record that follows a read's last one in the list's earlier order, unless it was deleted here.
  func segment(after progress: ListRead.Progress, in list: StoredList) throws -> String? {
    guard let last = progress.rows.last, let order = try tables.order(ofList: list.id),
      let next = order.drop(while: { $0 != last }).dropFirst().first, try tables.copy(of: next, inList: list.id) != nil
    else { return nil }
    return try tables.identity(of: next)?.segment
  }

  /// Notes in the list's state that a page has been stored.
  func noteRead(_ progress: ListRead.Progress, of list: inout StoredList, isOnDemand: Bool) throws {
    (list.openedAt, list.state.readAt, list.state.missingCount) = (now, now, nil)
    list.state.requestCount = max(list.state.requestCount, progress.requestCount + (progress.pager.next == nil ? 0 : 1))
    let isFirstPage = progress.requestCount == 1
    if isFirstPage { list.state.firstPageNumber = max(list.state.firstPageNumber, progress.start.number) }
    guard isFirstPage || isOnDemand, let total = progress.total, progress.pager.next != nil else { return }
    list.state.missingCount = try total - tables.count(ofList: list.id)
    guard isFirstPage else { return }
    list.state.requestCount = max(list.state.requestCount, total / max(progress.pageSize, 1))
    list.state.hasOtherTotal = list.state.missingCount != 0
    if list.state.missingCount == 0 { (list.state.knownAt, list.state.count) = (now, total) }
  }

  /// Ends a read that has reached the end of its list. Returns the id of a created record that no read has ever shown.
  func end(_ progress: inout ListRead.Progress, of list: inout StoredList) throws -> String? {
    // The pages of a list that shifted during the read do not add up to its total, so a shortfall is then not reported
    // as a paging problem.
    progress.problem = progress.problem ?? (progress.hasShifted ? nil : progress.pager.shortfall?.message)
    // A read ends with an overlap only if the read before it has shifted too.
    if progress.hasOverlapped, progress.problem == nil {
      progress.problem =
        "The list's pages keep overlapping, so records may be missing. End its order with a unique key."
    }
    var absences = Absences()
    if !progress.hasShifted {
      absences = try removeMembers(
        of: list, besides: progress.rowSet, stamp: progress.start, isEnd: progress.problem == nil)
    }
    let count = progress.rows.count
    if list.state.cutLength != count { list.state.cutLength = nil }
    progress.isLagging = progress.isLagging || absences.isLagging
    if !progress.isLagging, !progress.hasShifted {
      try tables.noteDeletesShown(by: list, since: progress.start.number, at: revision)
    }
    progress.hasEnded = true
    progress.isWhole =
      progress.problem == nil && progress.rule != .firstPageOnly && list.state.cutLength == nil
      && absences.neverShown == nil && !progress.pager.startsLater
    if progress.hasShifted || progress.pager.shortfall == nil { list.state.completedAt = now }
    list.state.completedNumber = progress.start.number
    list.state.requestCount = progress.requestCount
    list.state.isUnsettled = progress.hasShifted || progress.isLagging
    list.state.hasOtherTotal = false
    list.state.problem = progress.problem
    list.state.longest = max(list.state.longest, count)
    if !progress.hasShifted, progress.problem == nil { (list.state.knownAt, list.state.count) = (now, count) }
    return absences.neverShown
  }
}
