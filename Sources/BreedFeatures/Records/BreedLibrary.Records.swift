import Observation
import WebGroundwork

@available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
extension BreedLibrary {
  /// A list of a REST backend that the person can change, also while offline.
  ///
  /// A change is on the disk and in ``rows`` when its call returns. It is sent while the library or any list of records
  /// runs.
  @MainActor
  public final class Records<Record: Codable & Sendable>: ObservedModel, Observable, ScreenModel {
    /// One record, as the person should see it.
    public typealias Row = RecordRow<Record>

    let list: RecordList<Record>

    init(_ list: RecordList<Record>) {
      self.list = list
    }

    /// The server's records with the unsent changes applied. New rows come last until the server has placed them.
    ///
    /// Each page is shown as it arrives. Until the read ends, the rows of an earlier read stay below the new ones.
    public var rows: [Row] { list.observedRows?.rows ?? [] }

    /// Why the list could not be loaded, or a record was left out of it.
    public var error: BreedError? { list.observed.error }
    /// Whether a request for the list is in flight.
    public var isLoading: Bool { list.isLoading }
    /// Whether the server may have newer records than ``rows``.
    public var isStale: Bool { list.observed.isStale }
    /// When a read last reached the end of the list, on the world's clock; `nil` unless ``isComplete``.
    public var updatedAt: Date? { list.observed.updatedAt }
    /// Whether a read has reached the end of the list, and no `refresh()` of a list on demand has dropped pages since.
    public var isComplete: Bool { list.observed.isComplete }
    /// Whether a list that loads on demand has another page.
    public var hasMore: Bool { list.observed.hasMore }

    /// Returns the row with this id, if the list has it.
    public func row(_ id: Row.ID) -> Row? { list.observedRows?.row(id) }

    /// Returns the row of the record that the server knows by this id, if the list has it.
    public func row(serverID: String) -> Row? { list.observedRows?.row(serverID: serverID) }

    /// Returns the row of the record that a reference names, if the list has it.
    public func row(_ reference: RecordReference) -> Row? {
      reference.row.flatMap { row($0.name) } ?? reference.serverID.flatMap(row(serverID:))
    }

    /// For the view's `.task`: keeps the list current, and sends the account's changes, until the task is cancelled.
    ///
    /// It reads the later pages only if they are older than `maxAge`, or have been invalidated.
    public func run() async { await list.run() }

    /// Reads every page, even if the list is fresh, and returns when that has succeeded or failed. A list that loads on
    /// demand reads its first page, and drops the later ones.
    public func refresh() async { await list.refresh() }

    /// Reads the next page of a list that loads on demand, and returns when that has succeeded or failed.
    public func loadMore() async { await list.loadMore() }

    /// Adds a record, and returns the id of its row.
    /// - Throws: A `BreedError` if it is no JSON object, is past a limit or cannot be stored. Nothing has changed then.
    @discardableResult
    public func create(_ record: Record) throws -> Row.ID { try list.create(record) }

    /// Changes a record. By default only the fields that differ are sent. After a refusal or a conflict, this sends the
    /// corrected change.
    /// - Throws: What `change` throws; or a `BreedError` if there is no such row, or the change cannot be stored.
    public func update(_ id: Row.ID, _ change: (inout Record) throws -> Void) throws {
      try list.update(id, change)
    }

    /// Saves a form: changes the fields in which `draft` differs from `row`, which is the row that the form opened
    /// with.
    /// - Returns: The row with the draft as its value. A form that stays open passes this row to its next save.
    /// - Throws: A `BreedError` if the record has been deleted or the change cannot be stored. The error is a
    ///   `conflict` if the draft would undo an earlier save from the same `row`, or drop a list element that the person
    ///   has added since.
    @discardableResult
    public func update(_ row: Row, to draft: Record) throws -> Row { try list.save(draft, openedAs: row) }

    /// Deletes a record. Its row goes at once, and comes back with an error if the server refuses.
    /// - Throws: A `BreedError` if there is no such row, or the change cannot be stored.
    public func delete(_ id: Row.ID) throws { try list.delete(list.currentRow(id)) }

    /// Sends the failed change of a row again. After a conflict, that overwrites the server's value. It does nothing
    /// for a row with no error.
    /// - Throws: A `BreedError` if there is no such row, or the store cannot be written.
    public func retry(_ id: Row.ID) throws { try list.retry(list.currentRow(id)) }

    /// Gives up the unsent changes of a row with an error. The row then shows the server's record, or goes if there is
    /// none.
    /// - Throws: A `BreedError` if there is no such row, its change is only waiting, or the store cannot be written.
    public func discard(_ id: Row.ID) throws { try list.discard(list.currentRow(id)) }

    var loop: ReloadLoop { list.loop }
    var byteCount: Int { list.byteCount }
    var isInvalidated: Bool { list.isInvalidated }

    func handle(_ change: RepositoryChange) { list.handle(change) }
  }

  /// One record of a REST backend, for a detail screen or a deep link.
  ///
  /// The record shares its store with the lists above its path. So it opens offline if one of those lists has it, and
  /// it shows the unsent changes that were made in them.
  @MainActor
  public final class Record<Content: Codable & Sendable>: ObservedModel, Observable, ScreenModel {
    let list: RecordList<Content>

    init(_ list: RecordList<Content>) {
      self.list = list
    }

    /// The record with its unsent changes; `nil` until it has been read, and once it is deleted.
    public var row: RecordRow<Content>? { list.observedRows?.rows.first }
    /// Why the record could not be loaded.
    public var error: BreedError? { list.observed.error }
    /// Whether a request for it is in flight.
    public var isLoading: Bool { list.isLoading }
    /// Whether the server may have a newer value than ``row``.
    public var isStale: Bool { list.observed.isStale }

    /// For the view's `.task`: keeps the record current, and sends the account's changes, until the task is cancelled.
    public func run() async { await list.run() }

    /// Reads the record even if it is fresh, and returns when that has succeeded or failed.
    public func refresh() async { await list.refresh() }

    /// Changes the record. By default only the fields that differ are sent.
    /// - Throws: What `change` throws; or a `BreedError` if there is no ``row``, or the change cannot be stored.
    public func update(_ change: (inout Content) throws -> Void) throws {
      try list.update(nil, change)
    }

    /// Saves a form: changes the fields in which `draft` differs from `row`, which is the row that the form opened
    /// with.
    /// - Returns: The row with the draft as its value. A form that stays open passes this row to its next save.
    /// - Throws: A `BreedError` if the record has been deleted or the change cannot be stored. The error is a
    ///   `conflict` if the draft would undo an earlier save from the same `row`, or drop a list element that the person
    ///   has added since.
    @discardableResult
    public func update(_ row: RecordRow<Content>, to draft: Content) throws -> RecordRow<Content> {
      try list.save(draft, openedAs: row)
    }

    /// Deletes the record. Its row goes at once, and comes back with an error if the server refuses.
    /// - Throws: A `BreedError` if there is no ``row``, or the change cannot be stored.
    public func delete() throws { try list.delete(list.currentRow(nil)) }

    /// Sends its failed change again.
    /// - Throws: A `BreedError` if there is no ``row``, or the store cannot be written.
    public func retry() throws { try list.retry(list.currentRow(nil)) }

    /// Gives up its failed change.
    /// - Throws: A `BreedError` if there is no ``row``, its change is only waiting, or the store cannot be written.
    public func discard() throws { try list.discard(list.currentRow(nil)) }

    var loop: ReloadLoop { list.loop }
    var byteCount: Int { list.byteCount }
    var isInvalidated: Bool { list.isInvalidated }

    func handle(_ change: RepositoryChange) { list.handle(change) }
  }
}
