import WebGroundwork

/// What the server has made of a create, and what is still to be sent. It is a function of its arguments alone.
struct CreateResult {
  /// What the server has said of the new record.
  struct Evidence {
    /// The server's id of the record.
    let id: JSON
    /// The record, if the server has given it.
    let record: RecordFields?
    /// Whether the files went with the create.
    let hasSentFiles: Bool
    /// Whether a read has given the record after a lost reply, so that someone may have edited it.
    var mayHaveChanged: Bool = false
    /// Whether the reply's status says that the record is a new one.
    var saysCreated: Bool = true
    /// Whether the server has refused every POST, because it had the record already.
    var wasThere: Bool = false
  }

  /// A record that the store already has under the id that the create has got.
  struct StoredRecord {
    let identity: RecordTables.Identity
    let copies: [RecordFields]
    /// Whether the person has deleted it, and that delete is still unsent.
    let isDeleted: Bool
  }

  /// Whether the stored record is the create's own. Otherwise it is gone, and the server has reused its id.
  let isStoredRecord: Bool
  /// Whether the server may have had the record before the create.
  let mayHaveExisted: Bool
  /// The fields that were sent, as the server spells them.
  let sent: RecordFields
  /// Those of them that someone else may have edited since, as they have none of the values that the person gave them.
  let theirs: RecordFields
  /// The record to store.
  let fields: RecordFields
  /// The fields that the server has dropped, and the files that are still to be uploaded.
  let edits: [FieldEdit]
  /// Whether the server may have taken one of those edits after all, so that the record must be read before it is sent.
  let needsRead: Bool
  /// Whether someone else may have written to the record.
  private let isShared: Bool

  init(of create: RecordChange, by evidence: Evidence, other: StoredRecord?) {
    let (record, copy) = (evidence.record, other?.copies.first)
    let (row, lastKnownRow) = (other?.identity.row ?? create.row, create.post?.lastKnownRow ?? create.row)
    // A server may answer with a record that it already had, and Django's `get_or_create` does so with a 201.
    let isOld = row <= lastKnownRow && create.post?.matches.isEmpty == true
    let isListed = isOld && copy.flatMap { copy in record.map { DeleteRules.isUnchanged($0, since: copy) } } == true
    // The server may also have changed that record, as when a create adds to a line of a cart.
    let isKept = isListed || CopyRules.haveSameCreation(copy ?? [:], record ?? [:])
    // After a 200, only a time of creation can show that the record is a new one with a reused id.
    let mayBeOld = !evidence.saysCreated && Set([copy, record].compactMap { $0.flatMap(CopyRules.creation) }).count < 2
    let wasKnown = other != nil && isOld && row <= create.earlierPost?.lastKnownRow ?? row
    mayHaveExisted =
      evidence.wasThere || (wasKnown && (isKept || mayBeOld))
      || (!wasKnown && !evidence.saysCreated && ResendRules.isOlder(record ?? [:], than: create))
    // A waiting delete was meant for the old record, also if a new one has the same values.
    isStoredRecord = other.map { (isKept && !$0.isDeleted) || (!$0.identity.isOwn && row > lastKnownRow) } ?? false

    let isExisting =
      mayHaveExisted || (isOld && isKept)
      || (!evidence.saysCreated && ResendRules.looksExisting(record ?? [:], after: create))
    let isShared = isExisting || evidence.mayHaveChanged
    let theirs = create.plainValue.filter { key, value in
      guard isShared, let stored = record?.value(for: key) else { return false }
      return !value.isStored(as: stored) && create.firstValues?.value(for: key)?.isStored(as: stored) != true
    }
    let conflicts = isExisting ? ResendRules.conflicts(of: create, with: record ?? [:]) : []
    let missing =
      record.map { ResendRules.edits(after: create, in: $0, wasForm: evidence.hasSentFiles) }
      ?? ResendRules.mergedEdits(of: create, lackingIn: nil)
    let dropped = missing.compactMap { edit -> FieldEdit? in
      guard !evidence.mayHaveChanged || theirs.key(for: edit.key) == nil, !conflicts.overlap(edit) else { return nil }
      // The value of a record that was there before is no default, so it is cleared only if the person has seen it.
      guard isExisting, edit.value.isEmpty, let first = create.firstValues?.value(for: edit.key) else { return edit }
      return FieldEdit(path: edit.path, value: edit.value, base: first, original: first)
    }
    let sent = create.plainValue.spelled(as: (record ?? [:]).applying(conflicts + dropped))

    var fields = sent.merging([create.list.idKey: evidence.id]) { $1 }
    if let record {
      fields = fields.writingThrough(record).merging(record.filter { $0.value == .null }) { old, _ in old }
      fields = NestedAttributes.removing(from: fields, of: record)
      for key in UpdateRules.writeOnlyKeys(among: Array(sent.keys), reply: record, copies: []) { fields[key] = nil }
    }
    if evidence.hasSentFiles { fields.merge(create.uploads.mapValues { .text($0.name) }) { old, _ in old } }
    let uploads = create.uploads.sorted { $0.key < $1.key }.map { key, file in
      FieldEdit(path: [fields.key(for: key) ?? key], value: .text(file.token), base: nil, original: .null)
    }

    (self.sent, self.theirs, self.fields, self.isShared) = (sent, theirs, fields, isShared)
    // A server may store the record, and then fail to store its file.
    edits = conflicts + dropped + uploads.filter { !evidence.hasSentFiles || record?[$0.key]?.isEmpty == true }
    // A reply may lack the key of a merged edit, and may give a list or an object as empty without having loaded it.
    needsRead = dropped.contains { edit in
      edit.base.map { record?[edit.key] == nil || UpdateRules.mayBeUnloaded($0, inPlaceOf: edit.value) } == true
    }
  }

  /// Whether the record's value in the field of a later edit is the create's work, and so no conflict for that edit. A
  /// field that is sent again is still the base of the later edits.
  func hasSet(_ later: FieldEdit) -> Bool {
    let isSent = sent.value(at: [sent.key(for: later.key) ?? later.key] + later.path.dropFirst()) ?? .null != .null
    return !edits.overlap(later) && theirs.key(for: later.key) == nil && (isSent || !isShared)
  }
}
