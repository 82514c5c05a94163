import Observation
import WebGroundwork

/// The observable state behind a list of records, and behind one record, which is a list of one.
@available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
@MainActor @Observable
final class RecordList<Record: Codable & Sendable>: RecordsModel {
  /// An error that makes the reload loop read again after a back-off. The person never sees it.
  private static var passingFault: BreedError { BreedError(.other, "The list is not current yet.", isRetryable: true) }

  private(set) var isLoading: Bool = false
  private(set) var error: BreedError?
  private(set) var isStale: Bool = false
  private(set) var updatedAt: Date?
  private(set) var isComplete: Bool = false
  private(set) var hasMore: Bool

  let loop: ReloadLoop
  private let repository: BreedRepository
  private let queue: RecordQueue
  private let loader: ListLoader
  /// The list's rows, or the error if its path is invalid.
  private let content: Result<RecordRows<Record>, BreedError>
  private let coding: JSONCoding
  /// Incremented when the rows change. Reading the rows also reads this property, so that Observation redraws the view.
  private var version: Int = 0
  private var redrawCount: Int = 0
  @ObservationIgnored private var isSubscribed: Bool = false
  @ObservationIgnored private var isObserved: Bool = false
  @ObservationIgnored private var loadError: BreedError?
  /// Whether a load has found the stored list current.
  @ObservationIgnored private var isValidated: Bool = false
  @ObservationIgnored private var hasOpened: Bool = false
  @ObservationIgnored private var wantsMore: Bool = false

  init(
    at address: Result<RecordAddress, BreedError>, maxAge: Duration?, repository: BreedRepository, queue: RecordQueue
  ) {
    self.repository = repository
    self.queue = queue
    let coding = (try? repository.coding(of: address.get())) ?? repository.coding()
    self.coding = coding
    content = address.map { RecordRows(at: $0, coding: coding) }
    hasMore = (try? address.get().isOnDemand) ?? false
    loader = ListLoader(repository, maxAge: maxAge)
    loop = ReloadLoop(clock: repository.clock)
    queue.models.add(self)
  }

  // MARK: What it shows

  /// Returns this model after loading the stored rows, if they are not loaded yet, so that a view's first frame shows
  /// them.
  var observed: RecordList {
    isSubscribed = true
    // A load may have set `isSubscribed` and still be reading the store, so `isSubscribed` does not show that the rows
    // are loaded.
    if !exchange(&isObserved, with: true), (try? content.get().isLoaded) == false { queue.reloadWhileDrawing() }
    _ = redrawCount
    return self
  }

  var isShown: Bool { isObserved && (try? content.get().isLoaded) == true }

  func redraw() { redrawCount += 1 }

  var observedRows: RecordRows<Record>? {
    _ = observed.version
    return try? content.get()
  }

  var byteCount: Int { ((try? content.get().count) ?? 0) * 500 }

  /// False for a list whose reads have all failed, which shows nothing that a write could have made stale.
  var isInvalidated: Bool {
    guard let status = try? content.get().status else { return false }
    return status.isBehindWrite && (status.hasBeenRead || loadError == nil)
  }

  var subscription: (cursor: ListUpdate.Cursor, decode: Decode)? {
    guard isSubscribed, let rows = try? content.get() else { return nil }
    let decode: Decode = { [weak self, coding] update in
      let decoded = RecordRows<Record>.Decoded(update, coding: coding)
      return { [weak self] pending, touched in self?.show(decoded, pending: pending, touched: touched) }
    }
    return (rows.cursor, decode)
  }

  func queueChanged() {
    guard isSubscribed else { return }
    publish()
    // The list is read once after a series of writes, when the sender has stopped. A load in progress makes the same
    // check when it ends.
    if isInvalidated, !queue.runner.isSending, !loop.isLoading, loadError == nil { loop.invalidate() }
  }

  func handle(_ change: RepositoryChange) {
    switch change {
    // The write may have created what was missing, or have given the person access to it.
    case .invalidated(let written) where loadError?.isRefusal == true:
      let url = try? content.get().address.url
      if url.map(repository.endpoint)?.overlaps(written) == true { loop.invalidate() }
    case .cleared:
      (loadError, isValidated) = (nil, false)
      loop.interrupt()
      try? queue.reloadNow()
    case .state, .invalidated, .removedPhotos:
      break
    }
  }

  private func show(_ update: RecordRows<Record>.Decoded, pending: PendingChanges, touched: Set<RowID>) {
    guard let rows = try? content.get() else { return }
    let (wasLoaded, old) = (rows.isLoaded, rows.status)
    // No view has read the rows before their first update.
    if rows.apply(update, pending: pending, touched: touched), wasLoaded || hasOpened { version += 1 }
    // The parent record has just got its server id. The list is read even if the store has it, since the stored list
    // may belong to a deleted record that had the same id.
    if old.isBelowUnsent, !rows.status.isBelowUnsent { loop.reload(.refresh) }
    // A read in progress began before this write, so an outbox's action has to stay pending until the next one.
    if isLoading, rows.status.invalidation ?? -1 > old.invalidation ?? -1 { loop.invalidate() }
    queueChanged()
  }

  private func publish() {
    guard let rows = try? content.get() else {
      error = loadError
      return
    }
    let status = rows.status
    let isCurrent = isValidated || status.list.map { loader.isFresh($0, isOnDemand: rows.address.isOnDemand) } == true
    error = loadError ?? queue.storeError ?? status.error ?? rows.error
    updatedAt = status.completedAt
    isComplete = status.completedAt != nil
    isStale =
      (status.hasBeenRead || (rows.count > 0 && !status.isBelowUnsent))
      && (!isCurrent || loadError != nil || status.isBehindWrite || status.isUnsettled)
  }

  // MARK: Loading

  func run() async {
    async let _: Void = queue.runner.run()
    await loop.run(load)
  }

  func refresh() async {
    await loop.loadOnce(.refresh, load)
  }

  func loadMore() async {
    guard hasMore else { return }
    wantsMore = true
    await loop.loadOnce(.resume, load)
  }

  private func load(_ trigger: ReloadLoop.Trigger) async -> BreedError? {
    var (isLagging, isForMore) = (false, false)
    do {
      let rows = try content.get()
      isSubscribed = true
      try await queue.reload()
      guard !rows.status.isBelowUnsent else {
        (loadError, hasMore) = (nil, false)
        publish()
        return nil
      }
      if !hasOpened { await open(rows.address) }
      // A `.resume` read would continue a read that has failed. `.more` does that too, so running both would load two
      // pages for one call of `loadMore()`.
      isForMore = exchange(&wantsMore, with: false)
      if !isForMore || trigger != .resume { try await read(for: ListLoader.Reason(trigger), at: rows.address) }
      if isForMore { try await read(for: .more, at: rows.address) }
      isLagging = await loader.isLagging
      (loadError, isValidated) = (nil, !isLagging)
    } catch {
      if !Task.isCancelled { loadError = error as? BreedError }
      // The view asks once for each page, so the next load has to bring it.
      wantsMore = wantsMore || (isForMore && loadError?.isRetryable == true)
    }
    if (try? content.get().address.isOnDemand) == true { hasMore = await loader.hasMore ?? true }
    try? await queue.reload()
    isLoading = false
    publish()
    if loadError == nil, isInvalidated, !queue.runner.isSending { loop.invalidate() }
    return isLagging || loadError?.reason == .diskFull ? Self.passingFault : loadError
  }

  private func read(for reason: ListLoader.Reason, at address: RecordAddress) async throws {
    guard try await loader.plan(reason, at: address) else { return }
    isLoading = true
    try await loader.load()
  }

  /// Errors are ignored here, so that the stored rows are shown even if the store cannot be written.
  private func open(_ address: RecordAddress) async {
    hasOpened = true
    try? await repository.importCachedList(at: address)
    try? await queue.store.noteUse(of: address)
  }

  // MARK: Changes

  /// Returns the row as the store has it now. A nil `id` means the only row of a model of one record.
  func currentRow(_ id: String?) throws -> RecordRow<Record> {
    let rows = try currentRows()
    guard let row = id.map({ rows.row($0) }) ?? rows.rows.first else { throw BreedError.unknownRow }
    return row
  }

  func create(_ record: Record) throws -> String {
    let rows = try currentRows()
    guard rows.address.isOnDemand || rows.count < RecordStore.countLimit else { throw RecordStore.tooLarge }
    return try queue.runner.edit { try queue.store.create(record, in: rows.address, coding: coding) }
  }

  func update(_ id: String?, _ change: (inout Record) throws -> Void) throws {
    let row = try currentRow(id)
    var record = row.value
    try change(&record)
    let address = try content.get().address
    try queue.runner.edit { try queue.store.update(row, to: record, in: address, coding: coding) }
  }

  func save(_ draft: Record, openedAs row: RecordRow<Record>) throws -> RecordRow<Record> {
    let rows = try currentRows()
    return try queue.runner.edit {
      try queue.store.save(draft, openedAs: row, in: rows.address, isListed: rows.row(row.id) != nil, coding: coding)
    }
  }

  func delete(_ row: RecordRow<Record>) throws {
    let rows = try content.get()
    try queue.runner.edit {
      try queue.store.delete(
        row, in: rows.address, hasOthers: rows.hasSentRow(besides: row), cookieNames: repository.cookieNames)
    }
  }

  func retry(_ row: RecordRow<Record>) throws {
    try queue.runner.edit { try queue.store.retry(rowID: row.id) }
  }

  func discard(_ row: RecordRow<Record>) throws {
    try queue.runner.edit { try queue.store.discard(rowID: row.id) }
  }

  private func currentRows() throws -> RecordRows<Record> {
    let rows = try content.get()
    try repository.accountData.requireOpen()
    isSubscribed = true
    try rows.isLoaded ? queue.catchUp() : queue.reloadNow()
    return rows
  }
}

extension ListLoader.Reason {
  fileprivate init(_ trigger: ReloadLoop.Trigger) {
    switch trigger {
    case .resume: self = .resume
    case .written: self = .write
    case .ifStale: self = .appear
    case .refresh: self = .refresh
    }
  }
}
