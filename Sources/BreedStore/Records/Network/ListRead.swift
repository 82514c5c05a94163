import WebGroundwork

/// One read of a list, page by page. Each page is stored as it arrives, and after a failure the read continues from the
/// page that failed.
actor ListRead {
  /// How far to read.
  enum Extent: Sendable {
    case firstPage
    /// To the end if that takes at most three requests. The read stops earlier once the list is known to be longer, and
    /// after the first page for a list on demand.
    case short
    case whole
    /// To the first page that adds a row.
    case more
  }

  static let shortRequestCount: Int = 3
  /// How many records one transaction stores, so that a change by the person never waits long for the store.
  private static let batchSize: Int = 64

  let endpoint: RecordEndpoint
  private(set) var progress: Progress?
  /// Whether a list that says nothing of paging is probed, whatever its length.
  private let provesEnd: Bool
  /// Whether the rows that its first page lacks are removed at once.
  private var dropsLaterPages: Bool
  private var hasRestarted: Bool = false
  private var retries: Bool = false

  init(_ endpoint: RecordEndpoint, provesEnd: Bool = false, dropsLaterPages: Bool = false) {
    self.endpoint = endpoint
    self.provesEnd = provesEnd
    self.dropsLaterPages = dropsLaterPages
  }

  private var address: RecordAddress { endpoint.address }
  private var store: RecordStore { endpoint.repository.records }

  /// Whether the read may be continued. An old read may not, since its pages may no longer line up with the server's
  /// next page.
  var isResumable: Bool {
    progress.map { !$0.hasEnded && store.clock.isRecent($0.start.date, within: RecordTimes.knownTime) } ?? true
  }

  /// Reads pages up to `extent`, or until `isEnough` returns true after a page.
  func run(_ extent: Extent, retries: Bool, until isEnough: (@Sendable (Progress) async throws -> Bool)? = nil)
    async throws
  {
    self.retries = retries
    var extent = extent
    if extent == .more { hasRestarted = false }
    let countBefore = extent == .more ? try await store.list(at: address).count : 0
    while progress?.hasEnded != true {
      try Task.checkCancellation()
      let stored = try await store.list(at: address)
      if let progress, progress.pager.next == nil {
        // The first reply looked like the whole list, and a probe has found more pages, so all of them are read.
        if try await probeAndEnd(progress, stored), !address.isOnDemand { extent = .whole }
        continue
      }
      try await readPage(stored)
      guard let progress else { continue }
      if try await isEnough?(progress) == true { return }
      guard progress.pager.next != nil else { continue }
      switch extent {
      case .firstPage: return
      case .short where address.isOnDemand || progress.requestCount >= Self.shortRequestCount: return
      case .short where max(progress.total ?? 0, stored.state.count) > progress.pageSize * Self.shortRequestCount:
        return
      case .more where try await store.list(at: address).count > countBefore: return
      case .short, .whole, .more: break
      }
    }
  }

  private func readPage(_ stored: RecordStore.ListSummary) async throws {
    var stamp = ReadStamp(number: stored.revision, date: store.clock.now)
    let rule = address.paging ?? stored.state.probedPaging
    var new =
      try progress
      ?? Progress(
        pager: Pager(start: endpoint.url(address.link), paging: rule, guessing: .ifAnnounced), rule: rule, start: stamp)
    guard let url = new.pager.next else { return }
    let page: RecordEndpoint.Page
    let followsWrite = stored.list?.isOutdated(isOnDemand: address.isOnDemand) == true
    do {
      page = try await endpoint.page(
        at: url, retries: retries, bypassesCaches: stored.mayLag || followsWrite || provesEnd)
    } catch let error as BreedError where new.requestCount > 0 {
      guard Pager.isMissingPage(error) else { throw new.pager.explaining(error) }
      new.pager.end()
      progress = restarts(afterEmptyPage: new) ? nil : new
      return
    }
    stamp.date -= page.age
    if page.age > 0 { new.cachedAt = min(new.cachedAt ?? stamp.date, stamp.date) }
    if try await hasLostRow(since: new) { new.hasShifted = true }
    let records = try new.add(page, idKey: address.idKey)
    // With no total, the only sign of a delete on an earlier page is that this page lacks the record in `expectedNext`.
    if !hasRestarted, !records.isEmpty || page.count == 0, new.expectedNext.take().map(new.segments.contains) == false {
      new.hasShifted = true
    }
    // A record that has moved to an earlier page is missing, so the list is read once more.
    if (new.hasShifted && !exchange(&hasRestarted, with: true)) || (page.count == 0 && restarts(afterEmptyPage: new)) {
      progress = nil
      return
    }
    guard new.segments.count <= RecordStore.countLimit else { throw RecordStore.tooLarge }

    let ends = new.pager.next == nil && !needsProbe(new, stored.state)
    let dropsRest = dropsLaterPages && !ends
    for start in stride(from: 0, through: max(records.count - 1, 0), by: Self.batchSize) {
      let batch = Array(records.dropFirst(start).prefix(Self.batchSize))
      let isLast = start + Self.batchSize >= records.count
      new = try await save(new, since: stamp, ends: ends && isLast) { [address, stamp] transaction, list, progress in
        let intake = try transaction.take(batch, into: list, at: address, stamp: stamp)
        progress.rows += intake.rows.filter { progress.rowSet.insert($0).inserted }
        progress.isLagging = progress.isLagging || intake.isLagging
        if isLast, !dropsRest, progress.total == nil, progress.pager.next != nil {
          progress.expectedNext = try transaction.segment(after: progress, in: list)
        }
        try transaction.place(progress.rows, progress.rowSet, in: list)
        guard isLast else { return }
        if dropsRest {
          _ = try transaction.removeMembers(of: list, besides: progress.rowSet, stamp: progress.start)
          list.state.completedAt = nil
        }
        try transaction.noteRead(progress, of: &list, isOnDemand: address.isOnDemand)
      }
      // A change by the person takes the store's lock several times, on the main actor. It ends before the next batch.
      if !isLast { await MainActor.run {} }
    }
    (progress, dropsLaterPages) = (new, false)
  }

  /// A page that was announced may be empty or missing because a record has been deleted since. The list is then read
  /// once more.
  private func restarts(afterEmptyPage progress: Progress) -> Bool {
    progress.pager.shortfall != nil && !progress.segments.isEmpty && !exchange(&hasRestarted, with: true)
  }

  /// Whether the person's own change has taken a record out of the pages that were read. The later records have then
  /// moved forward, which a list with no total does not show.
  private func hasLostRow(since progress: Progress) async throws -> Bool {
    guard !progress.rows.isEmpty else { return false }
    return try await store.read { [address] transaction in
      let tables = transaction.tables
      guard try tables.kind(at: address.kind)?.lastWrite ?? 0 > progress.start.number,
        let list = try tables.list(at: address)
      else { return false }
      return try !progress.rowSet.isSubset(of: tables.members(ofList: list.id).map { row, _ in row })
    } == true
  }

  /// Stores a step of the read in one transaction, and returns the progress after it.
  private func save(
    _ progress: Progress, since stamp: ReadStamp, ends: Bool,
    _ step: @escaping @Sendable (RecordTransaction, inout StoredList, inout Progress) throws -> Void
  ) async throws -> Progress {
    let language = address.language ?? endpoint.repository.options.language
    let (new, neverShown) = try await store.storePage { [address] transaction in
      try transaction.requireNoRemoval(since: progress.start)
      var (list, progress) = (try transaction.tables.requireList(at: address, now: transaction.now), progress)
      try step(transaction, &list, &progress)
      let neverShown = ends ? try transaction.end(&progress, of: &list) : nil
      if ends || address.isOnDemand { list.state.language = language }
      try transaction.tables.save(list)
      return (progress, neverShown)
    }
    if let neverShown, ListFilter(query: address.query).isEmpty, !new.fillsLimit(of: address) {
      try await noteIfCut(lacking: neverShown, at: new.rows.count)
    }
    return new
  }

  // MARK: Lists that the server truncates without saying so

  /// Whether to ask for a second page of a list that has no paging information. Servers truncate a list at a round
  /// number, so only a multiple of five is suspect. A list that has been longer before is not truncated at this length.
  private func needsProbe(_ progress: Progress, _ state: StoredList.State) -> Bool {
    let count = progress.segments.count
    guard address.segment == nil, progress.rule == nil, count > 0 else { return false }
    // The server has announced more, and has ignored the page's number.
    guard progress.isSilent else { return progress.pager.shortfall != nil && progress.segments == progress.firstPage }
    guard !provesEnd, count.isMultiple(of: 5), count >= state.longest else { return provesEnd }
    // A new record may have pushed an old one to a second page.
    return !store.clock.now.isWithin(RecordTimes.freshTime, after: state.probedAt)
      || state.probedIDs != progress.idDigest
  }

  /// Ends the read, unless a probe finds that the list has more pages. In that case the read starts again with the
  /// paging that was found, and this returns true.
  private func probeAndEnd(_ old: Progress, _ stored: RecordStore.ListSummary) async throws -> Bool {
    let isProbed = needsProbe(old, stored.state)
    let (rule, isAnswered) = isProbed ? try await endpoint.probePaging(after: old.segments) : (nil, true)
    var new = try await save(old, since: old.start, ends: rule == nil) { transaction, list, _ in
      if isProbed { (list.state.probedAt, list.state.probedIDs) = (transaction.now, old.idDigest) }
      if let rule { (list.state.probedPaging, list.state.probedPagingNumber) = (rule, transaction.revision) }
    }
    new.isWhole = new.isWhole && isAnswered && !old.fillsLimit(of: address)
    progress = rule == nil ? new : nil
    return rule != nil
  }

  /// A record that was created and never came in the list shows that the list is cut, unless it has been deleted.
  private func noteIfCut(lacking segment: String, at length: Int) async throws {
    let record = RecordEndpoint(address: address.record(segment), repository: endpoint.repository)
    do {
      _ = try await record.readOnce()
    } catch {
      if (error as? BreedError)?.reason == .notFound { return }
    }
    try await store.storePage { [address] transaction in
      guard var list = try transaction.tables.list(at: address) else { return }
      list.state.cutLength = length
      try transaction.tables.save(list)
    }
  }
}
