import WebGroundwork

/// One read of a list, page by page. Each page is stored as it arrives, and after a failure the read continues from the
/// page that failed.
actor ListRead {
  /// How far to read.
  enum Extent: Sendable {
    case firstPage
    /// To the end if that takes up to three requests, and otherwise the first page.
    case short
    case whole
    /// To the first page that adds a row.
    case more
  }

  /// What the pages so far have shown.
  struct Progress: Sendable {
    var pager: Pager
    let rule: BreedFeed.Format.Paging.Rule?
    /// When its first page was requested.
    let start: ReadStamp
    var rows: [RowID] = []
    var rowSet: Set<RowID> = []
    var segments: Set<String> = []
    var firstPage: Set<String> = []
    var pageDigests: Set<Int> = []
    var requestCount: Int = 0
    var total: Int?
    /// Whether no page has had a word on paging.
    var isSilent: Bool = true
    /// The record that came after the last page's when the list was read before.
    var expectedNext: String?
    var hasShifted: Bool = false
    var isLagging: Bool = false
    /// When a cache made the oldest page that came from one.
    var cachedAt: Date?
    /// Why the server may have records that are not here.
    var problem: String?
    var hasEnded: Bool = false
    /// Whether it has ended where the list does, with nothing left out.
    var isWhole: Bool = false

    var pageSize: Int { firstPage.count }
  }

  static let shortRequestCount: Int = 3
  /// How many records one transaction stores, so that a change by the person never waits long for the store.
  private static let batchSize: Int = 125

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

  /// Whether it may be continued. The pages of an old one would no longer fit the next.
  var isResumable: Bool {
    progress.map { !$0.hasEnded && store.clock.isRecent($0.start.date, within: RecordRules.knownTime) } ?? true
  }

  /// Reads until it has come that far, or until `isEnough` says so after a page.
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
        // A list that turns out to be cut was meant to be read whole.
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
    do {
      page = try await endpoint.page(at: url, retries: retries, bypassesCaches: stored.mayLag || provesEnd)
    } catch let error as BreedError where new.requestCount > 0 {
      guard Pager.isMissingPage(error) else { throw new.pager.explaining(error) }
      new.pager.end()
      progress = new
      return
    }
    stamp.date -= page.age
    if page.age > 0 { new.cachedAt = min(new.cachedAt ?? stamp.date, stamp.date) }
    if try await hasLostRow(since: new) { new.hasShifted = true }
    let records = try new.add(page, idKey: address.idKey)
    // With no total, that record's absence is the only sign of a delete on an earlier page.
    if !hasRestarted, !records.isEmpty || page.count == 0, new.expectedNext.take().map(new.segments.contains) == false {
      new.hasShifted = true
    }
    // A record that has moved to an earlier page is missing, so the list is read once more.
    if new.hasShifted, !exchange(&hasRestarted, with: true) {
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
        if dropsRest { _ = try transaction.removeMembers(of: list, besides: progress.rowSet, stamp: progress.start) }
        try transaction.noteRead(progress, of: &list)
      }
    }
    (progress, dropsLaterPages) = (new, false)
  }

  /// Whether the person's own change has taken a record out of the pages that were read. The later records have then moved
  /// forward, which a list with no total does not show.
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
    let language = endpoint.repository.options.language
    let (new, neverShown) = try await store.storePage { [address] transaction in
      try transaction.requireNoRemoval(since: progress.start)
      var (list, progress) = (try transaction.tables.requireList(at: address, now: transaction.now), progress)
      try step(transaction, &list, &progress)
      let neverShown = ends ? try transaction.end(&progress, of: &list) : nil
      if ends || address.isOnDemand { list.state.language = language }
      try transaction.tables.save(list)
      return (progress, neverShown)
    }
    if let neverShown, ListFilter(query: address.query).isEmpty {
      try await noteIfCut(lacking: neverShown, at: new.rows.count)
    }
    return new
  }

  // MARK: Lists that are cut in silence

  /// Servers cut a list at a round number. One that has been longer is not cut there.
  private func needsProbe(_ progress: Progress, _ state: StoredList.State) -> Bool {
    let count = progress.segments.count
    guard address.segment == nil, progress.rule == nil, progress.isSilent, count > 0 else { return false }
    let isDue = !store.clock.now.isWithin(RecordRules.freshTime, after: state.probedAt)
    return provesEnd || (count.isMultiple(of: 5) && count >= state.longest && isDue)
  }

  /// Ends the read, unless a probe finds that the list has pages. It then starts again with those, and returns true.
  private func probeAndEnd(_ old: Progress, _ stored: RecordStore.ListSummary) async throws -> Bool {
    let isProbed = needsProbe(old, stored.state)
    let (rule, isAnswered) = isProbed ? try await probe(after: old.segments) : (nil, true)
    var new = try await save(old, since: old.start, ends: rule == nil) { transaction, list, _ in
      if isProbed { list.state.probedAt = transaction.now }
      if let rule { (list.state.probedPaging, list.state.probedPagingNumber) = (rule, transaction.revision) }
    }
    new.isWhole = new.isWhole && isAnswered
    progress = rule == nil ? new : nil
    return rule != nil
  }

  /// Returns the paging that gives mostly new records, and whether the server has answered every probe.
  private func probe(after known: Set<String>) async throws -> (BreedFeed.Format.Paging.Rule?, Bool) {
    let (url, count) = (try endpoint.url(address.link), String(known.count))
    var probes: [(name: String, value: String)] = [("page", "2"), ("offset", count), ("skip", count)]
    var isAnswered = true
    // The app has chosen a page of its own.
    guard probes.allSatisfy({ url.queryValue($0.name) == nil }) else { return (nil, false) }
    while !probes.isEmpty {
      let (name, value) = probes.removeFirst()
      do {
        let records = try await endpoint.page(
          at: url.settingQuery(name, to: value), retries: false, bypassesCaches: true
        ).records
        if records.count(where: { !known.contains($0.segment) }) * 2 > records.count {
          return (name == "page" ? .number(name) : .offset(name), true)
        }
        // A server that counts from 0 has its second page at 1.
        if records.isEmpty, name == "page", value == "2" { probes.append((name, "1")) }
      } catch let error as BreedError where !error.isUnrelatedToAction {
        if error.isServerError { isAnswered = false }
      }
    }
    return (nil, isAnswered)
  }

  /// A record that was created and never came in the list shows that the list is cut, unless it has been deleted.
  private func noteIfCut(lacking segment: String, at length: Int) async throws {
    let record = RecordEndpoint(address: address.record(segment), repository: endpoint.repository)
    do {
      _ = try await record.page(at: record.url(record.address.link), retries: false, bypassesCaches: true)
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

extension ListRead.Progress {
  /// Takes in a page, and returns its records that no earlier page had.
  fileprivate mutating func add(_ page: RecordEndpoint.Page, idKey: String) throws -> [ServerRecord] {
    let ids = page.records.map(\.segment)
    let hasRepeat = ids.contains(where: segments.contains)
    let new = page.records.filter { segments.insert($0.segment).inserted }
    if requestCount == 0 { firstPage = segments }
    requestCount += 1
    // A server that counts from 1 repeats its first page as page 1, and one that pages only when asked repeats a part of it.
    let isRepeatedWhole = !pageDigests.insert(ids.hashValue).inserted || firstPage.isSuperset(of: ids)
    let stated = page.hints?.total?.value
    if (hasRepeat && !isRepeatedWhole) || (total ?? stated != stated ?? total && page.count > 0) { hasShifted = true }
    total = page.count > 0 ? stated ?? total : total ?? stated
    if page.records.count < page.count {
      problem = "A record was left out, as it has no \"\(idKey)\". Name its id with `idKey:`."
    }
    guard let hints = page.hints else {
      pager.end()
      return new
    }
    isSilent = isSilent && hints.isSilent
    do {
      let newCount = new.isEmpty ? 0 : new.count + page.count - page.records.count
      try pager.add(count: page.count, newCount: newCount, hints: hints, base: page.url)
    } catch {
      problem = error.message
    }
    return new
  }
}

extension RecordTransaction {
  /// The id of the record that follows a read's last one in the list's earlier order, unless it was deleted here.
  fileprivate func segment(after progress: ListRead.Progress, in list: StoredList) throws -> String? {
    guard let last = progress.rows.last, let order = try tables.order(ofList: list.id),
      let next = order.drop(while: { $0 != last }).dropFirst().first, try tables.copy(of: next, inList: list.id) != nil
    else { return nil }
    return try tables.identity(of: next)?.segment
  }

  /// Notes in the list's state that a page has been stored.
  fileprivate func noteRead(_ progress: ListRead.Progress, of list: inout StoredList) throws {
    (list.openedAt, list.state.readAt) = (now, now)
    list.state.requestCount = max(list.state.requestCount, progress.requestCount + (progress.pager.next == nil ? 0 : 1))
    guard progress.requestCount == 1 else { return }
    list.state.firstPageNumber = max(list.state.firstPageNumber, progress.start.number)
    guard let total = progress.total, progress.pager.next != nil else { return }
    list.state.requestCount = max(list.state.requestCount, total / max(progress.pageSize, 1))
    let hasAll = try tables.count(ofList: list.id) == total
    list.state.hasOtherTotal = !hasAll
    if hasAll { (list.state.knownAt, list.state.count) = (now, total) }
  }

  /// Ends a read that has reached the end of its list. Returns the id of a created record that no read has ever shown.
  fileprivate func end(_ progress: inout ListRead.Progress, of list: inout StoredList) throws -> String? {
    // A list that has shifted does not add up, and that is no fault of its paging.
    progress.problem = progress.problem ?? (progress.hasShifted ? nil : progress.pager.shortfall?.message)
    var absences = Absences()
    if !progress.hasShifted {
      absences = try removeMembers(
        of: list, besides: progress.rowSet, stamp: progress.start, isEnd: progress.problem == nil)
    }
    let count = progress.rows.count
    if list.state.cutLength != count { list.state.cutLength = nil }
    progress.isLagging = progress.isLagging || absences.isLagging
    if !progress.isLagging, !progress.hasShifted { try tables.noteDeletesShown(by: list, since: progress.start.number) }
    progress.hasEnded = true
    progress.isWhole =
      progress.problem == nil && progress.rule != .firstPageOnly && list.state.cutLength == nil
      && absences.neverShown == nil
    (list.state.completedAt, list.state.completedNumber) = (now, progress.start.number)
    list.state.requestCount = progress.requestCount
    list.state.isUnsettled = progress.hasShifted || progress.isLagging
    list.state.hasOtherTotal = false
    list.state.problem = progress.problem
    list.state.longest = max(list.state.longest, count)
    if !progress.hasShifted, progress.problem == nil { (list.state.knownAt, list.state.count) = (now, count) }
    return absences.neverShown
  }
}
