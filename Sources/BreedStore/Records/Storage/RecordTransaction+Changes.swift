import WebGroundwork

/// What the person does to records.
extension RecordTransaction {
  func create(_ record: EncodedRecord, in list: RecordAddress) throws -> RowID {
    var change = RecordChange(.create, of: try tables.newRow(), in: list, value: record.fields)
    change.fileKeys = record.fileKeys
    change.arrays = ArrayDigests(of: record.fields, at: record.fields.keys.map { [$0] })
    // The id is not sent if it is a placeholder such as 0, or belongs to a known record, as in a copy of that record.
    // The server would refuse such an id, or overwrite the other record.
    if let id = change.value.value(for: list.idKey) {
      change.omitsID = try id.isPlaceholderID || isTaken(id, by: change)
    }
    try append(change, files: record.files)
    return change.row
  }

  /// Whether a listed record of this kind has a create's id, and is not being deleted.
  ///
  /// A number or a random id also counts if its record has left the lists, or is below another parent. That needs a typed
  /// text in the create, since a record with none may be a favourite whose id is that of a product. So is a row of
  /// a join table.
  func isTaken(_ id: JSON, by create: RecordChange, onlyIfOwn: Bool = false) throws -> Bool {
    let (list, segment) = (create.list, id.scalarText ?? "")
    let kind = try tables.kind(at: list.kind)?.id
    let mayBeCopy =
      (id.isRandomID || Int64(segment) != nil) && create.value.values.contains(where: \.isTypedText)
      && !list.hasKeyFilter
    return try tables.identities(likeKind: list.kind, segment: segment).contains { known in
      try (known.isOwn || !onlyIfOwn) && (mayBeCopy || (known.kind == kind && !tables.copies(of: known.row).isEmpty))
        && !isDeleted(known.row)
    }
  }

  /// Adds an update or a delete. After a failure, it corrects or replaces the change that has failed.
  /// An update ends a conflict only if `showsConflict` says that it was made in a row that had that error.
  /// `encode` gives a record as the app's type has it.
  func add(
    _ new: RecordChange, files: [String: Data] = [:], showsConflict: Bool = true,
    encode: (RecordFields) -> RecordFields? = { _ in nil }
  ) throws {
    let earlier = try changes(of: new.row)
    let identity = try tables.identity(of: new.row)
    let isDeleted = earlier.last.map { $0.change.kind == .delete && !earlier.contains(where: \.hasFailed) } ?? false
    guard !isDeleted, identity?.segment != nil || !earlier.isEmpty else { throw BreedError.unknownRow }
    var new = new
    new.serverID = new.namedID ?? identity?.serverID?.scalarText ?? identity?.segment
    new.creation =
      try earlier.last?.change.creation
      ?? tables.copies(of: new.row).first.flatMap {
        RecordCreation(of: try RecordFields(parsing: $0.json), readAt: $0.readAt)
      }
    // An edit is dropped if it only replaces a server id with the row id of the same record.
    let resolved = try new.replacingRowIDs(by: serverID).edits
    new.edits = zip(new.edits, resolved).filter { $1.value != $1.base && $1.value != $1.original }.map(\.0)
    guard new.kind == .delete || !new.edits.isEmpty else { return }
    new.arrays = ArrayDigests(of: new.value, at: new.edits.map(\.path))
    new.edits = new.edits.map { MergeRules.completing($0, of: new, after: earlier.map(\.change), encode: encode) }
    for old in earlier where old.change.kind == .delete { try editor.remove(old.action) }
    try append(new, files: files)
    guard !earlier.isEmpty else { return }
    guard earlier.contains(where: \.hasFailed) else { return try mergeChanges(of: new.row) }
    if new.kind == .update, let first = earlier.first?.change, case .conflict(let server) = first.state,
      !showsConflict || !UpdateRules.isAnswered(first, by: new.edits, server: server)
    {
      return try mergeChanges(of: new.row)
    }
    // The person has seen the failure. A create that may have arrived still waits for a retry or a discard.
    for var failed in try changes(of: new.row) where failed.hasFailed && failed.change.post == nil {
      failed.change = MergeRules.retried(failed.change)
      if failed.change.mayHaveArrived, new.kind == .update, failed.action.error?.reason != .unconfirmed {
        failed.action.startAgain()
      }
      try save(failed)
    }
    try mergeChanges(of: new.row)
    guard var first = try changes(of: new.row).first, first.hasFailed, first.change.state == .unsent else { return }
    // The correction could not be merged, and must not wait for good behind the failure.
    first.action.startAgain()
    try resolveReferences(of: &first)
    try save(first)
  }

  /// Throws if a form's row is from a list of other records, in which its server's id would name another one.
  func require(_ row: RowID, isOfKindAt list: RecordAddress) throws {
    let kind = try list.replacingRowIDs(by: serverID).kind
    let isOfKind =
      try tables.identity(of: row).map { try $0.kind == tables.kind(at: kind)?.id }
      ?? changes(of: row).contains { $0.change.list.kind == kind }
    guard isOfKind else { throw BreedError.unknownRow }
  }

  /// Throws if an update would undo an unsent edit of an array that its row could not show, as when one list has ids where
  /// another has objects.
  func requireShownArrays(in update: RecordChange) throws {
    let hidden = try update.edits.filter { edit in
      guard let base = edit.base, base.list != nil else { return false }
      let last = try changes(of: update.row).flatMap(\.change.edits).last { $0.path == edit.path }
      return last.map { !base.hasSameForm(as: $0.value) } == true
    }
    guard !hidden.isEmpty else { return }
    throw BreedError(
      .conflict, "This list cannot show an unsent change to \(hidden.quotedNames), which the edit would undo.")
  }

  /// The record as a list shows it, and which of its values the person has set.
  func ownValues(of row: RowID, in list: RecordAddress) throws -> OwnValues {
    var own = OwnValues()
    if let identity = try tables.identity(of: row), let segment = identity.segment {
      own.written = try tables.write(kind: identity.kind, segment: segment)?.effect ?? own.written
    }
    own.arrays = own.written.arrays
    let copy = try tables.copies(of: row, startingWith: list).first
    var record = try copy.map { try RecordFields(parsing: $0.json) }
    for change in try changes(of: row).map(\.change) {
      record = change.kind == .create ? change.value : (record ?? change.value).applying(change.edits)
      own.unsent += change.kind == .create ? [[]] : change.edits.map(\.path)
      own.arrays = .merging(own.arrays, change.arrays)
    }
    own.record = record ?? [:]
    return own
  }

  /// Merges a row's changes as far as ``MergeRules`` allows.
  func mergeChanges(of row: RowID) throws {
    let changes = try changes(of: row)
    guard changes.count > 1 else { return }
    let inFlight = editor.header.inFlight
    // A delete cancels its record's create, and drops its failed update, whatever stands between them.
    let isDeleted = changes[changes.count - 1].change.kind == .delete
    // A correction is merged into a refused create, unless a change between them has one of its fields.
    let isCorrection =
      changes[0].hasFailed && changes[0].change.kind == .create
      && !changes[1..<changes.count - 1].contains {
        $0.change.edits.contains(where: changes[changes.count - 1].change.edits.overlap)
      }
    let pairs = (isDeleted || isCorrection ? [(0, changes.count - 1)] : []) + (1..<changes.count).map { ($0 - 1, $0) }
    for (start, end) in pairs where !changes[start...end].contains(where: { $0.action.id == inFlight }) {
      var (first, second) = (changes[start], changes[end])
      // An edit cannot be merged into a create if it refers to that record, or to a record that waits for it. Such
      // edits stay in the update. If the create was refused, the update's other edits are merged, since they may
      // correct it.
      var rest = second
      rest.change.edits = try second.change.edits.filter {
        try first.change.kind == .create && leads(from: $0.rowIDs, to: row)
      }
      let isSplit = first.hasFailed && rest.change.edits.count < second.change.edits.count
      if isSplit { second.change.edits.removeAll(where: rest.change.edits.contains) }
      let situation = MergeRules.Situation(
        areAdjacent: try editor.table.action(after: first.action.position)?.id == second.action.id,
        hasFirstFailed: first.hasFailed
          || (first.action.progress.serverErrorCount >= 3 && !first.change.mayHaveArrived),
        isFirstBlocked: first.action.needs != nil,
        wouldMakeCycle: try first.change.kind == .create && leads(from: second.change.references, to: row))
      switch MergeRules.merge(first.change, second.change, in: situation) {
      case .separate:
        continue
      case .nothing:
        for queued in changes[start...end] { try editor.remove(queued.action) }
        if first.change.kind == .create { try resolveReferences(to: row) }
      case .second:
        try editor.remove(first.action)
      case .one(let merged)
      where first.action.body.count + second.action.body.count > ActionQueue.sizeLimit
        && merged.sentFields.data.count > ActionQueue.sizeLimit:
        continue
      case .one(let merged):
        try rest.change.edits.isEmpty ? editor.remove(second.action) : save(rest)
        first.change = merged
        if first.hasFailed { first.action.startAgain() }
        try resolveReferences(of: &first)
        try save(first)
      }
      try removeFilesIfUnused(changes[start...end].flatMap(\.change.uploads.values))
      return try mergeChanges(of: row)
    }
  }

  /// Whether one of these rows is `target`, or has a create that refers to it through any number of others.
  private func leads(from rows: [RowID], to target: RowID) throws -> Bool {
    var (waiting, seen) = (rows, Set<RowID>())
    while let row = waiting.popLast() {
      guard row != target else { return true }
      guard seen.insert(row).inserted, let create = try changes(of: row).first, create.change.kind == .create else {
        continue
      }
      waiting += create.change.dependencies
    }
    return false
  }

  private func append(_ change: RecordChange, files: [String: Data]) throws {
    var queued = QueuedChange(change)
    try resolveReferences(of: &queued)
    guard try queued.change.references.allSatisfy(isUnsent) || change.kind == .delete else {
      throw BreedError.unknownReference.reworded { "The change was not stored. " + $0 }
    }
    // A delete sends none of its list's query, and is never refused.
    if change.kind == .delete {
      (queued.action.error, queued.action.needs) = (nil, nil)
      // A list below an unsent record cannot be read, so the list of all such records shows whether it has arrived.
      if queued.change.list.segment == nil, !queued.change.list.rowIDs.isEmpty,
        case let all = queued.change.list.itemsLink
      {
        (queued.change.list.link, queued.change.list.postLink) = (all, all)
      }
    }
    let action = try queued.encoded()
    if change.kind != .delete {
      // The stored change includes values that are not sent. So its size is only an upper bound, and the sent fields
      // are measured only if that bound is past the limit.
      let byteCount = action.body.count <= ActionQueue.sizeLimit ? 0 : change.sentFields.data.count
      let mayMerge =
        try editor.header.count >= ActionQueue.countLimit && changes(of: change.row).contains(where: \.hasFailed)
      try editor.requireRoom(for: byteCount, isNew: !mayMerge)
    }
    for file in change.uploads.values {
      if let bytes = files[file.token] {
        try tables.save(file, bytes: bytes)
      } else if try !tables.has(file) {
        throw BreedError(
          .invalidRequest, "The file \"\(file.name.excerpt())\" is no longer stored. Add its bytes again.")
      }
    }
    try editor.append(action)
  }
}
