import WebGroundwork

/// Decides how much of a list its model has to read, and keeps a read that has failed so that it can be continued.
package actor ListLoader {
  /// Why a load is wanted.
  package enum Reason: Sendable {
    /// To continue with what is unfinished.
    case resume
    /// A record of its kind has been written, or `send` has invalidated it.
    case write
    /// Its screen has appeared, or the app has come back.
    case appear
    case refresh
    /// The person has scrolled to the end.
    case more
  }

  /// For how long the later pages are fresh if the app does not say.
  private static let standardMaxAge: Duration = .seconds(300)

  private let repository: BreedRepository
  private let maxAge: Duration?
  /// The read to run next.
  private var planned: (read: ListRead, extent: ListRead.Extent)?
  /// For a list on demand, the read that the next page continues.
  private var paged: ListRead?
  /// Whether the planned read continues one whose first page is old by now.
  private var owesFirstPage: Bool = false
  /// Whether the last read was behind a write, so that the list is to be read again.
  package private(set) var isLagging: Bool = false

  package init(_ repository: BreedRepository, maxAge: Duration?) {
    self.repository = repository
    self.maxAge = maxAge
  }

  /// Whether a list on demand has another page; nil until its first has come.
  package var hasMore: Bool? {
    get async { await paged?.progress.map { !$0.hasEnded } }
  }

  /// Plans a load, and returns whether there is anything to read.
  package func plan(_ reason: Reason, at address: RecordAddress) async throws -> Bool {
    let stored = try await repository.records.list(at: address)
    let endpoint = RecordEndpoint(address: address, repository: repository)
    // A list on demand starts again from its first page when its screen comes back.
    if reason == .appear, planned?.extent == .more { planned = nil }
    if reason == .refresh || planned?.read.endpoint.address != address { planned = nil }
    if let (read, extent) = planned, extent != .more, let start = await read.progress?.start.number,
      await !read.isResumable || stored.list?.invalidated ?? -1 > start
    {
      planned = (ListRead(endpoint), extent)
    }
    if paged?.endpoint.address != address { paged = nil }
    let extent = extent(for: reason, of: stored, isOnDemand: address.isOnDemand)
    // The first page may have failed before the next one was asked for.
    if reason == .more, planned?.read === paged, let paged { planned = (paged, .more) }
    if reason == .more, planned == nil {
      // A write may move records to the pages that were read, and nothing would show that.
      if let progress = await paged?.progress, !progress.hasEnded, stored.lastWrite > progress.start.number {
        paged = nil
      }
      paged = paged ?? ListRead(endpoint)
      planned = await hasMore == false ? nil : paged.map { ($0, .more) }
    } else if let extent, planned == nil || (extent == .whole && planned?.extent != .whole) {
      let read = ListRead(endpoint, dropsLaterPages: address.isOnDemand && reason == .refresh)
      planned = (read, address.isOnDemand ? .firstPage : extent)
      // The next page has to follow the latest first page. Only a write leaves a list that has ended as it is, since its
      // view would otherwise read all of it again.
      let keepsEnd = await hasMore == false && extent != .whole && reason != .appear
      if address.isOnDemand, !keepsEnd { paged = read }
    } else if reason == .appear, let start = await planned?.read.progress?.start.date {
      owesFirstPage = !repository.clock.now.isWithin(RecordTimes.freshTime, after: start)
    }
    return planned != nil
  }

  /// Runs what was planned.
  /// - Throws: A `BreedError`, or `CancellationError`.
  package func load() async throws {
    guard let (read, extent) = planned else { return }
    let address = read.endpoint.address
    let before = try await repository.records.list(at: address)
    if before.list == nil { await repository.records.addList(at: address) }
    do {
      try await read.run(extent, retries: true)
      (planned, isLagging) = (nil, await read.progress?.isLagging == true)
      // If the first page has a new record, more may follow it. That includes the person's own from another list.
      if let rows = await read.progress?.rowSet, await paged?.progress?.rowSet.isSuperset(of: rows) == false {
        paged = read
      }
      guard exchange(&owesFirstPage, with: false), extent == .whole else { return }
      planned = (ListRead(read.endpoint), .firstPage)
    } catch let error as BreedError where !error.isRetryable && !error.isUnrelatedToAction {
      guard error.isRefusal, await read.progress == nil else {
        planned = nil
        throw error
      }
      // What the server no longer gives to this person is no longer shown.
      let stamp = ReadStamp(number: before.revision, date: repository.clock.now)
      isLagging = try await !repository.records.removeRefused(
        address, isGone: error.reason == .notFound, stamp: stamp)
      // The read stays planned, since only the server can take its refusal back.
      guard isLagging else { throw error }
      planned = nil
    } catch is CancellationError where !Task.isCancelled {
      // The stored records were removed during the read, including the pages that it had stored, so the read cannot be
      // continued.
      (planned, paged) = (nil, nil)
    }
    try await load()
  }

  /// Whether the stored list needs no request when its screen appears.
  package nonisolated func isFresh(_ list: StoredList, isOnDemand: Bool) -> Bool {
    maxAge != nil && !isOld(list, isOnDemand: isOnDemand)
  }

  private func extent(for reason: Reason, of stored: RecordStore.ListSummary, isOnDemand: Bool) -> ListRead.Extent? {
    guard reason != .refresh, let list = stored.list else {
      return (reason == .resume && !isLagging) || reason == .more ? nil : .whole
    }
    let needsFirstPage = stored.lastWrite > list.state.firstPageNumber
    switch reason {
    case .appear where isOld(list, isOnDemand: isOnDemand), .write where list.isInvalidated(isOnDemand: isOnDemand):
      return .whole
    case .write where list.state.readAt == nil:
      return .whole
    case .appear where maxAge == nil || needsFirstPage, .write where needsFirstPage:
      return .firstPage
    default:
      return isLagging && reason != .more ? .short : nil
    }
  }

  private nonisolated func isOld(_ list: StoredList, isOnDemand: Bool) -> Bool {
    let date = isOnDemand ? list.state.readAt : list.state.completedAt
    return !repository.clock.now.isWithin((maxAge ?? Self.standardMaxAge).bounded.timeInterval, after: date)
      || list.isOutdated(isOnDemand: isOnDemand) || list.state.isUnsettled
      || list.state.settlesAt.map { $0 <= repository.clock.now && date ?? $0 < $0 } == true
      || list.state.language != repository.options.language
  }
}
