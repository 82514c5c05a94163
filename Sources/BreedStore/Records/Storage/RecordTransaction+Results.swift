import WebGroundwork

/// What a write that has succeeded does to the store. Its change leaves the queue in the same transaction.
extension RecordTransaction {
  /// Ends a create. If the server has dropped fields, or files are still to be uploaded, the create becomes an update
  /// of those and keeps its place in the queue.
  /// - Parameters:
  ///   - queued: The create, as it is stored now.
  ///   - evidence: What the server has said of its record.
  ///   - storesValues: False after a sign-out or a change of login. Only the id is then kept.
  func finishCreate(_ queued: QueuedChange, by evidence: CreateResult.Evidence, storesValues: Bool) throws {
    var (queued, change) = (queued, queued.change)
    let (kind, segment) = (try noteWrite(to: change.list), evidence.id.scalarText ?? "")
    var write = try continuedWrite(kind: kind, segment: segment)
    (write.effect.isDelete, write.effect.isCreate) = (false, true)
    var identity = RecordTables.Identity(
      row: change.row, kind: kind, segment: segment, serverID: evidence.id, isOwn: true)
    identity.changed = revision

    let other = try tables.identity(kind: kind, segment: segment).map { identity in
      CreateResult.StoredRecord(
        identity: identity, copies: try tables.copies(of: identity.row).map { try RecordFields(parsing: $0.json) },
        isDeleted: try isDeleted(identity.row))
    }
    let result = CreateResult(of: change, by: evidence, other: other)
    let (sent, theirs, fields) = (result.sent, result.theirs, result.fields)
    // The person has deleted the new row, and not the record that the server had before it.
    if result.mayHaveExisted, try isDeleted(change.row) { return try remove(from: queued.action) }
    if let other {
      write.isShown = result.isStoredRecord || change.post?.matches.contains(other.identity.row) == true
      try result.isStoredRecord ? absorb(other.identity, into: identity) : retire(other.identity)
    }
    try tables.save(identity)
    if storesValues {
      write.note(result.isStoredRecord ? [] : other?.copies ?? [], replacedBy: fields)
      (write.effect.own, write.effect.arrays) = (nil, change.arrays)
      write.effect.noteSet(sent.keys.filter { theirs.key(for: $0) == nil }.map { [$0] }, in: fields)
      write.effect.joined = try join(change, as: fields, from: nil, kind: kind)
      try tables.save(write, kind: kind, segment: segment)
    }

    (change.kind, change.edits, change.serverID) = (.update, result.edits, segment)
    change.state = result.needsRead ? .patched(settlesAt: .distantPast) : .unsent
    change.creation = RecordCreation(of: fields, readAt: now)
    change.fileKeys = change.fileKeys.map { fields.key(for: $0) ?? $0 }
    let files = queued.change.uploads.values
    (queued.change, queued.change.value) = (change, change.value.spelled(as: sent))
    try end(queued, files: files)
    let saved = sent.map { FieldEdit(path: [$0], value: $1, base: nil, original: .null) }
    try updateLaterChanges(than: queued, saved: saved, serverID: segment, record: fields, where: result.hasSet)
    try resolveReferences(to: change.row)
    for var other in try createsInDoubt() where other.change.post?.matches.isEmpty == false {
      // The record of this create is not that of another one with the same values.
      let matches = try other.change.post?.matches.filter { try tables.identity(of: $0)?.segment != nil } ?? []
      other.change.post?.matches = matches
      try save(other)
    }
  }

  /// Ends the sending of some of an update's edits. The others stay in its place.
  /// - Parameters:
  ///   - queued: The update, as it is stored now. It has the error, if the edits that are left have failed.
  ///   - saved: The edits that the server has now.
  ///   - reply: The record, if the server has given it.
  ///   - theirs: The edits whose fields another device has changed again in that record.
  ///   - storesValues: False after a sign-out or a change of login.
  func finishUpdate(
    _ queued: QueuedChange, saved: [FieldEdit], reply: RecordFields?, theirs: [FieldEdit], storesValues: Bool
  ) throws {
    var queued = queued
    let (change, files) = (queued.change, queued.change.uploads.values)
    queued.change.edits.removeAll { saved.overlap($0) }
    queued.change.state = .unsent
    try end(queued, files: files)
    guard var identity = try tables.identity(of: change.row), var segment = identity.segment else { return }
    let oldSegment = segment
    // The server has its own name for a file. Until it gives that, the field has the one that was sent.
    let edits = saved.map { edit in
      var edit = edit
      edit.value = edit.value.text.flatMap(StoredFile.init(token:)).map { .text($0.name) } ?? edit.value
      return edit
    }
    let kind = try noteWrite(to: change.list)
    // Only the server knows whether an edit has moved the record to another parent, and to which page of its list.
    for id in saved.flatMap(\.changedIDs) {
      for list in try tables.lists(likeKind: change.list.kind, belowID: id) {
        try tables.invalidate(list: list, at: revision)
      }
    }
    if storesValues { try keepShownRow(of: change) }
    let copies = try tables.copies(of: change.row).map { (copy: $0, fields: try RecordFields(parsing: $0.json)) }
    let home = try tables.list(at: change.list)?.id
    let old = (copies.first { $0.copy.list == home } ?? copies.first)?.fields
    let unloaded =
      reply?.filter { key, value in
        UpdateRules.mayBeUnloaded(value, inPlaceOf: old?[key]) && !change.edits.contains { $0.key == key }
      } ?? [:]
    let reply = reply?.filter { unloaded[$0.key] == nil }
    let edited = (old ?? change.value).applying(edits)
    var new = NestedAttributes.removing(
      from: edited.writingThrough(reply ?? [:]),
      of: (old ?? [:]).merging(reply ?? [:]) { $1 })
    let sentKeys = edits.map(\.key).filter { !change.fileKeys.contains($0) }
    for key in UpdateRules.writeOnlyKeys(among: sentKeys, reply: reply, copies: copies.map(\.fields)) { new[key] = nil }

    if change.list.segment == nil || identity.serverID?.scalarText == segment,
      reply.flatMap(change.list.id) != nil || edits.contains(where: { $0.key.isSpelling(of: change.list.idKey) }),
      let id = change.list.id(of: new),
      let newSegment = id.scalarText, !newSegment.isSameID(as: segment)
    {
      if let other = try tables.identity(kind: kind, segment: newSegment) { try retire(other) }
      // A lagging read must not show the record under its old id as another one.
      try tables.save(
        RecentWrite(number: revision, date: now, effect: .init(isDelete: true)), kind: kind, segment: segment)
      try moveRecords(below: change.list.itemsPath, from: segment, to: newSegment)
      (segment, identity.segment, identity.serverID) = (newSegment, newSegment, id)
    }
    identity.changed = revision
    try tables.save(identity)
    try updateLaterChanges(than: queued, saved: edits, serverID: identity.serverID?.scalarText, record: new) { later in
      // An edit of the object around a saved field also replaces that object's other fields, which may have changed.
      let isOnlyOwn =
        edits.contains { $0.path.leads(to: later.path) }
        || later.base?.isUnchanged(in: later.value(in: edited) ?? .null) != false
      return edits.overlap(later) && isOnlyOwn && !theirs.overlap(later)
    }
    guard storesValues else { return }

    var write = try continuedWrite(kind: kind, segment: segment)
    let parents = write.effect.ownParents(of: edits, from: old?.reverting(edits) ?? [:], to: new)
    write.effect.noteSet(edits.filter { !theirs.overlap($0) }.map(\.path) + parents, in: new)
    write.effect.arrays = .merging(write.effect.arrays, change.arrays)
    let news = new.filter { key, _ in edits.contains { $0.key == key } }.merging(reply ?? [:]) { own, _ in own }
    for (copy, fields) in copies {
      // A read may have stored the update's values before its reply came.
      let before = fields.reverting(edits)
      let exact = edits.filter { $0.base != nil && $0.base == $0.value(in: before) }
      let changed = copy.list == home ? new : fields.applying(exact).writingThrough(news)
      let forms = [fields, before] + (try copy.given.map { [try RecordFields(parsing: $0)] } ?? [])
      write.note(forms, replacedBy: changed, edited: Set(edits.map(\.key)))
      if try tables.filter(ofList: copy.list)?.isLeft(from: before, to: changed) == true {
        try tables.remove(change.row, fromList: copy.list, at: revision, now: now)
      } else {
        // Only a read shows whether a relation that the reply gives as empty really is.
        let readAt = unloaded.isEmpty ? reply.flatMap { CopyRules.confirms($0, changed) ? now : nil } : .distantPast
        try replace(copy, with: changed, readAt: readAt)
      }
    }
    if segment != oldSegment { write.effect.joined += copies.map(\.copy.list) }
    write.effect.joined += try join(change, as: new, from: (old ?? change.value).reverting(edits), kind: kind)
    try tables.save(write, kind: kind, segment: segment)
  }

  func finishDelete(_ queued: QueuedChange, storesValues: Bool) throws {
    try editor.remove(queued.action)
    guard let identity = try tables.identity(of: queued.change.row), let segment = identity.segment else { return }
    let kind = try noteWrite(to: queued.change.list)
    var write = try continuedWrite(kind: kind, segment: segment)
    let copies = try tables.copies(of: identity.row)
    let forms = copies.flatMap { [$0.json, $0.given ?? $0.json] }
    write.note(try forms.map(RecordFields.init(parsing:)), replacedBy: nil)
    (write.effect.isDelete, write.effect.own, write.effect.arrays) = (true, nil, nil)
    write.effect.joined = copies.map(\.list)
    if var list = try tables.list(at: queued.change.list), list.state.count > 0 {
      list.state.count -= 1
      try tables.save(list)
    }
    if storesValues { try tables.save(write, kind: kind, segment: segment) }
    // The record may be that of an `unconfirmed` create. A server would answer a retry under the same key with it.
    for var create in try createsInDoubt()
    where create.hasFailed && create.change.list.kind == queued.change.list.kind
      && identity.row > create.change.post?.lastKnownRow ?? identity.row
      && CreateRules.resembles(queued.change.value, create.change)
    {
      create.change.idempotencyKey = UUID()
      try save(create)
    }
    try retire(identity)
  }

  /// After a sign-out, an update may be all that the store has of its record. Its row becomes the list's copy, so that
  /// it stays in the list, and a read that lags behind the update is recognised.
  private func keepShownRow(of update: RecordChange) throws {
    guard try tables.copies(of: update.row).isEmpty else { return }
    // A form may go on saving a row that has left its list's filter.
    if try tables.hasLeftList(update.row, since: lastRemoval),
      !ListFilter(query: update.list.query).admits(update.value)
    {
      return
    }
    let list = try tables.requireList(at: update.list, now: now).id
    try tables.save(
      RecordCopy(list: list, row: update.row, changed: revision, readAt: .distantPast, json: update.valueBefore.data))
  }

  /// Removes an update that has no edits left, or else stores it.
  private func end(_ queued: QueuedChange, files: some Sequence<StoredFile>) throws {
    var queued = queued
    (queued.action.progress, queued.change.doubtCount) = (QueuedAction.Progress(), nil)
    try queued.change.edits.isEmpty ? editor.remove(queued.action) : save(queued)
    try removeFilesIfUnused(files)
  }

  /// Rebases the later changes of the record. Their edits were made over the values that were sent, and must now be
  /// compared with those values as the server stored them.
  private func updateLaterChanges(
    than done: QueuedChange, saved: [FieldEdit], serverID: String?, record: RecordFields,
    where isAffected: (FieldEdit) -> Bool
  ) throws {
    var rebased: [FieldEdit] = []
    for var later in try changes(of: done.change.row) where later.action.position > done.action.position {
      let edits = later.change.edits
      later.change.serverID = later.change.namedID ?? serverID
      // Only the first later edit of a field is rebased. Any further edit of that field still replaces the edit before
      // it.
      later.change.edits = edits.following(record) { isAffected($0) && !rebased.overlap($0) }
      // A server may give an inner object a new id each time that it is written.
      for index in edits.indices where saved.contains(where: { $0.key == edits[index].key }) {
        later.change.edits[index].parentID = nil
      }
      rebased += edits
      // A list with no copy of the record shows the later change's `value`. That value may come from a form that opened
      // before the saved edits were made, so those edits are applied to it.
      for var edit in saved where !rebased.overlap(edit) {
        edit.path[0] = later.change.value.key(for: edit.key) ?? edit.key
        later.change.value = later.change.value.applying([edit])
        let given = record.value(for: edit.key) ?? record.relatedValue(for: edit.key, own: edit.value)
        if given == nil, later.change.kind == .update { later.change.value[edit.path[0]] = nil }
      }
      later.change.creation = RecordCreation(of: record, readAt: now) ?? later.change.creation
      try save(later)
    }
  }

  /// Returns the id of the kind.
  private func noteWrite(to address: RecordAddress) throws -> Int {
    let kind = try tables.requireKind(at: address.kind).id
    try tables.noteWrite(toKind: kind, at: revision)
    // A write below a record may change that one too, as a like does the count of a note's likes.
    let segments = address.path.split(separator: "/", omittingEmptySubsequences: false)
    for count in stride(from: segments.count - 2, through: 3, by: -2) {
      try tables.noteWrite(toKindsAt: segments.prefix(count).joined(separator: "/"), at: revision)
    }
    // That makes a list read only its first page, and the record may be on a later one.
    for list in try URL(string: address.path).map(tables.lists(withRecordAtOrAbove:)) ?? [] {
      try tables.noteOldRow(inList: list, at: revision)
    }
    return kind
  }

  /// Returns the entry for a new write. If no read has shown the previous write yet, the entry keeps that write's
  /// replaced values, since a replica may lag behind both.
  private func continuedWrite(kind: Int, segment: String) throws -> RecentWrite {
    let earlier = try tables.write(kind: kind, segment: segment)
    let effect = earlier.flatMap { $0.mayBeLagged(at: now) ? $0.effect : nil }
    return RecentWrite(
      number: revision, date: now,
      effect: effect ?? RecentWrite.Effect(own: earlier?.effect.own, arrays: earlier?.effect.arrays))
  }

  /// Adds the record to the lists that it has joined, and returns those. `old` is nil for a new record.
  private func join(_ change: RecordChange, as fields: RecordFields, from old: RecordFields?, kind: Int) throws -> [Int]
  {
    let home = old == nil && !change.hasLeftList ? try tables.requireList(at: change.list, now: now).id : nil
    let homeFilter = change.homeFilter
    let lists = try change.joinedPaths.flatMap { try tables.filters(ofListsAt: $0, kind: kind) }.filter {
      list, filter in
      try (list == home || filter.isJoined(from: old, to: fields, knownFrom: homeFilter))
        && tables.copy(of: change.row, inList: list) == nil
    }
    let json = lists.isEmpty ? Data() : fields.data
    for (list, _) in lists {
      try tables.save(RecordCopy(list: list, row: change.row, changed: revision, readAt: now, json: json))
    }
    return lists.map(\.list)
  }

  /// Marks a record as deleted, and empties the lists below it. The server may reuse its id, and the new record must
  /// neither get the old one's changes nor show the old one's lists.
  func retire(_ record: RecordTables.Identity) throws {
    for list in try tables.lists(below: record) { try empty(list, stamp: ReadStamp(number: revision, date: now)) }
    var record = record
    (record.segment, record.serverID, record.changed) = (nil, nil, revision)
    try tables.save(record)
    try removeCopies(of: record.row)
  }

  /// Moves the copies and the changes of `other` to the create's row. This is needed when a read has stored the new
  /// record as a row of its own before the create was decided.
  private func absorb(_ other: RecordTables.Identity, into identity: RecordTables.Identity) throws {
    for copy in try tables.copies(of: other.row) {
      try tables.save(
        RecordCopy(list: copy.list, row: identity.row, changed: revision, readAt: copy.readAt, json: copy.json))
      guard let order = try tables.order(ofList: copy.list) else { continue }
      try tables.save(order: order.map { $0 == other.row ? identity.row : $0 }, ofList: copy.list, at: revision)
    }
    try removeCopies(of: other.row)
    for var queued in try changes(of: other.row) {
      (queued.change.row, queued.action.key) = (identity.row, identity.row.name)
      try save(queued)
    }
    // Its id stays, so that a reference to the other row still names the record.
    var other = other
    other.segment = nil
    try tables.save(other)
  }
}
