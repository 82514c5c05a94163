import WebGroundwork

/// The rows of one list: its copies of the server's records, with the unsent changes laid over them.
///
/// An update processes only the rows that it touches. The array of rows is built only when it is asked for.
package final class RecordRows<Record: Decodable & Sendable> {
  /// An update whose records have been decoded, which can be done off the main actor.
  package struct Decoded: Sendable {
    fileprivate let update: ListUpdate
    /// One result for each entry of the update; nil for an entry whose record has left the list.
    fileprivate let rows: [Result<RecordRow<Record>, BreedError>?]

    package init(_ update: ListUpdate, coding: JSONCoding) {
      self.update = update
      // One pass over all of them is much faster than a pass over each.
      let jsons = update.entries.compactMap(\.json)
      var array = Data("[".utf8)
      for json in jsons {
        if array.count > 1 { array.append(UInt8(ascii: ",")) }
        array.append(json)
      }
      array.append(UInt8(ascii: "]"))
      var values = (jsons.isEmpty ? nil : try? coding.decode([Record].self, from: array))?.makeIterator()
      rows = update.entries.map { entry in
        guard let json = entry.json else { return nil }
        if let value = values?.next() {
          return .success(RecordRow(entry.row, json: json, value: value, serverID: entry.serverID))
        }
        let subject = "The record \(entry.serverID?.excerpt() ?? "")"
        let row = RecordRows.decode(
          entry.row, json: json, serverID: entry.serverID, subject: subject, coding: coding, learns: true)
        guard case .failure = row, let given = entry.given else { return row }
        return RecordRows.decode(
          entry.row, json: Self.decodablePart(of: json, over: given, coding: coding), serverID: entry.serverID,
          subject: subject, coding: coding, learns: true)
      }
    }

    /// A value that was copied from another list or from a write may not decode as this list's type. Its field then has
    /// the value that this list itself last gave.
    private static func decodablePart(of json: Data, over given: Data, coding: JSONCoding) -> Data {
      guard var fields = try? RecordFields(parsing: given), let new = try? RecordFields(parsing: json) else {
        return given
      }
      for (key, value) in new.changes(from: fields).sorted(by: { $0.key < $1.key }) {
        let edited = fields.merging([key: value]) { $1 }
        if (try? coding.decode(Record.self, from: edited.data, learns: false)) != nil { fields = edited }
      }
      return fields.data
    }
  }

  package private(set) var cursor: ListUpdate.Cursor
  /// The last update, without its entries; nil until the list has been read from the store.
  private var last: ListUpdate?
  private var overlay: RowOverlay?
  private let coding: JSONCoding
  private var copies: [RowID: RecordRow<Record>] = [:]
  private var order: [RowID] = []
  /// The rows that have changes; nil for one that they take out of the list.
  private var changed: [RowID: RecordRow<Record>?] = [:]
  /// For each create that may have arrived, the new records that it may have made. They are hidden until the create is
  /// decided.
  private var twins: [RowID: [RowID]] = [:]
  private var copyErrors: [RowID: BreedError] = [:]
  private var changeErrors: [RowID: BreedError] = [:]
  private var array: [RecordRow<Record>]?
  private var indices: [RowID: Int]?
  private var rowsByServerID: [String: RowID]?

  package init(at address: RecordAddress, coding: JSONCoding) {
    cursor = ListUpdate.Cursor(address: address)
    self.coding = coding
  }

  package var isLoaded: Bool { last != nil }

  /// The address with the server's ids in it.
  package var address: RecordAddress { last?.address ?? cursor.address }

  package var status: ListStatus { last.map(ListStatus.init) ?? ListStatus() }

  /// Why a record is left out.
  package var error: BreedError? {
    (copyErrors.isEmpty ? changeErrors : copyErrors).min { $0.key < $1.key }?.value
  }

  /// How many rows it has, with those that an undecided create hides.
  package private(set) var count: Int = 0

  package var rows: [RecordRow<Record>] {
    if let array { return array }
    let hidden = Set(twins.values.joined())
    var rows = order.compactMap { hidden.contains($0) || copies[$0] == nil ? nil : shown($0) }
    // Those that the server has not placed come last, in the order in which they were made.
    if !changed.isEmpty || rows.count < copies.count {
      let placed = Set(rows.lazy.map(\.row))
      let others = Set(copies.keys.filter { !placed.contains($0) }).union(changed.keys.filter { !placed.contains($0) })
      rows += others.subtracting(hidden).sorted().compactMap(shown)
    }
    array = rows
    return rows
  }

  package func row(_ id: String) -> RecordRow<Record>? {
    RowID(name: id).flatMap { row in twins.values.contains { $0.contains(row) } ? nil : shown(row) }
  }

  /// Whether the server is known to have another record in this list.
  package func hasSentRow(besides row: RecordRow<Record>) -> Bool {
    copies.keys.contains { $0 != row.row && shown($0) != nil }
  }

  package func row(serverID: String) -> RecordRow<Record>? {
    let index =
      rowsByServerID
      ?? Dictionary(rows.compactMap { row in row.serverID.map { ($0.lowercasingUUIDs, row.row) } }) {
        copies[$1] == nil ? $0 : $1
      }
    rowsByServerID = index
    return index[serverID.lowercasingUUIDs].flatMap(shown)
  }

  /// Takes in what has changed, and returns whether the rows or ``error`` look different.
  /// - Parameters:
  ///   - decoded: What has changed in the list.
  ///   - pending: The changes that are unsent now.
  ///   - touched: The rows whose changes differ from the last call's.
  /// - Returns: Whether a view has to be drawn again.
  package func apply(_ decoded: Decoded, pending: PendingChanges, touched: Set<RowID>) -> Bool {
    var update = decoded.update
    let isNew = last?.address != update.address || last?.row != update.row || last?.isSignedOut != update.isSignedOut
    let (oldError, oldTwins, oldOrder) = (error, twins, order)
    // The rows as they were. They are not needed while nobody has asked for them.
    var before: [RowID: RecordRow<Record>?] = [:]
    func note(_ row: RowID) { if isLoaded, before[row] == nil { before[row] = .some(shown(row)) } }

    var affected = isNew ? Set(pending.rows).union(changed.keys) : touched
    if update.isWhole, !copies.isEmpty || !copyErrors.isEmpty {
      let kept = Set(update.entries.map(\.row))
      for row in Array(copies.keys) + copyErrors.keys where !kept.contains(row) {
        note(row)
        (copies[row], copyErrors[row]) = (nil, nil)
        if pending.has(row) { affected.insert(row) }
      }
    }
    copies.reserveCapacity(update.entries.count)
    for (entry, result) in zip(update.entries, decoded.rows) {
      note(entry.row)
      copies[entry.row] = try? result?.get()
      if case .failure(let error)? = result {
        copyErrors[entry.row] = error
      } else if !copyErrors.isEmpty {
        copyErrors[entry.row] = nil
      }
      if pending.has(entry.row) { affected.insert(entry.row) }
    }
    order = update.order ?? (update.isWhole ? [] : order)
    if isNew { overlay = RowOverlay(at: update.address, row: update.row) }
    for row in affected {
      note(row)
      lay(update.isSignedOut ? [] : pending.changes(of: row), over: row, or: pending.record)
    }

    let wasLoaded = isLoaded
    if !wasLoaded {
      count = copies.count + changed.reduce(0) { $0 + ($1.value == nil ? 0 : 1) - (copies[$1.key] == nil ? 0 : 1) }
    }
    (update.entries, update.order) = ([], nil)
    (last, cursor.listID, cursor.revision, cursor.connection) = (
      update, update.list?.id, update.revision, update.connection
    )
    let hasNewLayout = twins != oldTwins || order != oldOrder
    return updateArray(from: before, hasNewLayout: hasNewLayout || !wasLoaded) || error != oldError
  }

  private func shown(_ row: RowID) -> RecordRow<Record>? { changed.isEmpty ? copies[row] : changed[row] ?? copies[row] }

  /// Replaces the rows that have changed in the array, or drops it if rows have come, left or moved.
  private func updateArray(from before: [RowID: RecordRow<Record>?], hasNewLayout: Bool) -> Bool {
    var (hasChanged, needsRebuild) = (hasNewLayout, hasNewLayout)
    for (row, old) in before {
      let new = shown(row)
      guard let old, let new else {
        if (old == nil) != (new == nil) { (hasChanged, needsRebuild) = (true, true) }
        count += (new == nil ? 0 : 1) - (old == nil ? 0 : 1)
        continue
      }
      guard !old.looksLike(new) else { continue }
      hasChanged = true
      if old.serverID != new.serverID { rowsByServerID = nil }
      guard !needsRebuild, array != nil else { continue }
      indices = indices ?? array.map { Dictionary(uniqueKeysWithValues: zip($0.lazy.map(\.row), 0...)) }
      if let index = indices?[row] { array?[index] = new }
    }
    if needsRebuild { (array, indices, rowsByServerID) = (nil, nil, nil) }
    return hasChanged
  }

  private func lay(_ changes: [QueuedChange], over row: RowID, or record: (RecordChange) -> RecordFields) {
    let copy = copies[row]
    (changeErrors[row], twins[row]) = (nil, nil)
    guard let overlay, let first = changes.first, overlay.concerns(first.change) else {
      changed[row] = nil
      return
    }
    let stored = copy.flatMap { try? RecordFields(parsing: $0.json) }
    let result = overlay.lay(changes, over: stored, or: record)
    if !result.twins.isEmpty { twins[row] = result.twins }
    guard let fields = result.fields else {
      changed[row] = copy == nil ? nil : .some(nil)
      return
    }
    let serverID = copy?.serverID ?? changes.last?.change.serverID
    func decode(_ fields: RecordFields) -> Result<RecordRow<Record>, BreedError> {
      Self.decode(
        row, json: fields.data, serverID: serverID, subject: "A change that is stored", coding: coding, learns: false)
    }
    do throws(BreedError) {
      // An edit may not fit the form that this list has. The row then shows what the app gave, or else the other edits.
      var shown = try decode(fields).flatMapError { _ in decode(changes[changes.count - 1].change.value) }
        .flatMapError { error in stored.map { decode(fields.takingForms(like: $0, from: $0)) } ?? .failure(error) }
        .get()
      shown.isPending = true
      shown.error = changes.lazy.compactMap(\.action.error).first
      if case .conflict(let server) = first.change.state {
        // The other fields are as the row has them now, so that a form which starts from this record undoes no later edit.
        let theirs = first.change.edits(over: server).compactMap { edit in
          edit.value(in: server).map { FieldEdit(path: edit.path, value: $0, base: nil, original: .null) }
        }
        let current = server.merging(stored ?? [:]) { $1 }.applying(theirs)
        shown.serverValue = try? decode(current).flatMapError { _ in decode(server) }.get().value
      }
      changed[row] = shown
    } catch {
      changed[row] = nil
      if result.isHome { changeErrors[row] = error }
    }
  }

  private static func decode(
    _ row: RowID, json: Data, serverID: String?, subject: String, coding: JSONCoding, learns: Bool
  )
    -> Result<RecordRow<Record>, BreedError>
  {
    do {
      return .success(
        RecordRow(
          row, json: json, value: try coding.decode(Record.self, from: json, learns: learns), serverID: serverID))
    } catch {
      return .failure(
        BreedError(.malformedFeed, "\(subject) cannot be shown: \(coding.explain(error, in: json)).").caused(by: error))
    }
  }
}

/// What the store says of a list as a whole.
package struct ListStatus: Sendable {
  package private(set) var list: StoredList?
  /// When a read last reached its end, on the world's clock.
  package private(set) var completedAt: Date?
  /// Whether a write has come since its last read began.
  package private(set) var isBehindWrite: Bool = false
  /// Whether the last read failed to establish that the stored records are all that the server has.
  package private(set) var isUnsettled: Bool = false
  /// Whether it is below a record that is unsent, so that it cannot be read yet.
  package private(set) var isBelowUnsent: Bool = false
  /// The revision at which it was last invalidated.
  package var invalidation: Int? { list?.invalidated }
  package private(set) var hasBeenRead: Bool = false
  package private(set) var error: BreedError?

  fileprivate init() {}

  fileprivate init(_ update: ListUpdate) {
    (list, error, isBelowUnsent) = (update.list, update.error, !update.address.rowIDs.isEmpty)
    guard let list = update.list else { return }
    let isOnDemand = update.address.isOnDemand
    completedAt = list.state.completedAt
    hasBeenRead = list.state.readAt != nil || completedAt != nil
    isBehindWrite = update.lastWrite > list.state.firstPageNumber || list.isInvalidated(isOnDemand: isOnDemand)
    isUnsettled =
      list.state.isUnsettled || (list.state.hasOtherTotal && !isOnDemand)
      || list.hasOldRow(isOnDemand: isOnDemand)
    let cut = "A record that was created is not in the list, which may be cut. Say how it is paged, with `paging:`."
    error =
      error ?? (list.state.problem ?? list.state.cutLength.map { _ in cut }).map { BreedError(.malformedFeed, $0) }
  }
}
