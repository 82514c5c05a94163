import WebGroundwork

/// What becomes of an update, given the server's record. These are functions of their arguments alone.
enum UpdateRules {
  enum Verdict: Sendable, Equatable {
    /// These edits are still needed. With none, the update is done.
    case send([FieldEdit])
    /// Another device has changed the fields of these edits.
    case conflict([FieldEdit])
  }

  /// The length in bytes from which a text may be an excerpt that does not say so.
  private static let shortestExcerpt: Int = 32

  // MARK: Before the request

  /// Compares an update with the server's record.
  /// - Parameters:
  ///   - update: The update. Its files have no conflicts, and are left out.
  ///   - record: The server's record.
  ///   - isCurrent: False if the record may be an old copy, which does not show that an edit is needless.
  ///   - omittedKeys: The keys that this server leaves out while they have no value.
  /// - Returns: What to send, or what is in conflict.
  static func verdict(
    on update: RecordChange, against record: RecordFields, isCurrent: Bool = true, omittedKeys: Set<String> = []
  ) -> Verdict {
    let uploads = update.uploads
    let placed = update.edits(over: record).filter { uploads[$0.key] == nil }
    let edits = placed.compactMap { NestedAttributes.unsent(in: $0.keepingUnknownKeys(of: record), of: record) }
    guard update.list.conventions.conflicts == .ask else { return .send(edits) }
    let displaced = update.displacedEdits(over: record)
    guard displaced.isEmpty else { return .conflict(displaced) }
    let bases = edits.map { base(of: $0, omittedKeys: omittedKeys) }
    // With nothing to compare, the record may not have been read.
    guard bases.contains(where: { $0 != nil }) else { return .send(edits) }
    var (needed, conflicts): ([FieldEdit], [FieldEdit]) = ([], [])
    for (edit, base) in zip(edits, bases) {
      let current = edit.value(in: record)
      guard current != edit.value else { continue }
      // Another device's change of case or form counts as no conflict, so it is kept in the elements that were not edited.
      if let current, current.list != nil, let base = edit.base, base != current, base.isUnchanged(in: current) {
        needed += [edit].following(record) { _ in true }
        continue
      }
      guard let current, let base, !base.isUnchanged(in: current), base.hasComparableForm(to: current),
        current != .null || edit.base != nil
      else {
        needed.append(edit)
        continue
      }
      // A value that differs only as servers normalise it counts as saved only if an attempt may have arrived. Only then
      // can the server have added keys to it.
      if update.mayHaveArrived {
        if !edit.value.isSaved(as: current) { conflicts.append(edit) }
      } else if edit.value.isUnchanged(in: current) {
        needed.append(edit)
      } else {
        conflicts.append(edit)
      }
    }
    return conflicts.isEmpty ? .send(isCurrent ? needed : edits) : .conflict(conflicts)
  }

  /// Whether the record must be read before the fields of an update are sent.
  /// - Parameters:
  ///   - update: The update. Its files are left out.
  ///   - copies: The store's copies of the record, starting with that of the update's list.
  ///   - isRecent: Whether the first copy was read in the last minute.
  ///   - omittedKeys: The keys that this server leaves out while they have no value.
  /// - Returns: True if a copy may be out of date where that matters.
  static func needsRead(
    before update: RecordChange, copies: [RecordFields], isRecent: Bool, omittedKeys: Set<String> = []
  ) -> Bool {
    let uploads = update.uploads
    let edits = update.edits.filter { uploads[$0.key] == nil }
    // With `.allFields` the unchanged fields are sent too, and a list's copy may have old values in them, or none. The
    // same holds for an object or an array, which is sent whole, and which a list may give in part or as empty.
    let sendsObjects = edits.contains { edit in
      edit.path.count > 1 || [edit.value, edit.base].contains { $0?.list != nil || $0?.object != nil }
    }
    if update.list.conventions.updates == .allFields || sendsObjects { return true }
    guard update.list.conventions.conflicts == .ask else { return false }
    let isFresh = isRecent && !update.mayHaveArrived
    let compared = edits.compactMap { edit in base(of: edit, omittedKeys: omittedKeys).map { (edit, $0) } }
    // With nothing to compare, a read can still show that another device has filled in a field, or that the server has
    // given the id to another record.
    guard !compared.isEmpty else {
      return !isFresh && (edits.contains(where: \.fillsMissingKey) || update.hasCreationTime(orIn: copies.first))
    }
    return !isFresh
      || compared.contains { edit, base in
        // The stored copy is not the server's value if that was shortened, or had a credential that is now hidden.
        base.isLikeExcerpt || base.text?.utf8.count ?? 0 >= shortestExcerpt
          || base.data.range(of: Data(NameSensitivity.placeholder.utf8)) != nil
          || copies.contains { edit.value(in: $0).map(base.isUnchanged) == false }
          // A recent copy that lacks the field says nothing of its value, unless its list gives it for other records.
          || ((edit.base != nil || !update.isOfOneList) && copies.first.flatMap(edit.value) == nil)
      }
  }

  /// Whether the record has another value in a field that the update fills in, and for which its list has given no key.
  static func hasUnseenValue(_ record: RecordFields, for update: RecordChange, omittedKeys: Set<String>) -> Bool {
    update.list.conventions.conflicts == .ask
      && update.edits.contains { edit in
        edit.fillsMissingKey && base(of: edit, omittedKeys: omittedKeys) == nil && !update.fileKeys.contains(edit.key)
          && edit.value(in: record).map {
            !$0.isEmpty && !edit.value.isUnchanged(in: $0) && !edit.original.isUnchanged(in: $0)
          } == true
      }
  }

  /// The value that an edit has replaced, if that is known. An edit that fills in an omitted key has replaced `null`,
  /// or the default of the app's type.
  private static func base(of edit: FieldEdit, omittedKeys: Set<String>) -> JSON? {
    edit.base ?? (edit.fillsMissingKey && omittedKeys.contains(edit.path.last ?? "") ? edit.original : nil)
  }

  /// Whether the person's later edits have given a value to each field in which an update has a conflict.
  static func isAnswered(_ update: RecordChange, by later: [FieldEdit], server: RecordFields) -> Bool {
    let fields = update.edits.filter { !update.fileKeys.contains($0.key) }.map { $0.keepingUnknownKeys(of: server) }
    let conflicts = fields.filter { edit in
      let current = edit.value(in: server) ?? edit.base ?? .null
      return !(edit.base ?? .null).isUnchanged(in: current) && !edit.value.isUnchanged(in: current)
    }
    return (conflicts.isEmpty ? fields : conflicts).allSatisfy(later.overlap)
  }

  /// Whether the record has a key for each of these edits, and shows none of them.
  static func lacksEach(of edits: [FieldEdit], _ record: RecordFields) -> Bool {
    edits.allSatisfy { edit in
      record[edit.key] != nil && edit.value(in: record).map { $0 == edit.base || !edit.value.isSaved(as: $0) } == true
    }
  }

  /// The edits that a server may apply twice, and of which its record shows nothing. It may add the objects of a list
  /// that it does not give back, as Rails does with nested attributes, or add a text as a comment and a number to a stock.
  static func unrepeatable(_ edits: [FieldEdit], in record: RecordFields, omittedKeys: Set<String>) -> [FieldEdit] {
    // An edit whose field still has its old value shows that the request has not arrived.
    let isMissing = !unsaved(edits, in: record, before: [:]).isEmpty
    return edits.filter { edit in
      guard edit.value(in: record) == nil else { return false }
      guard let text = edit.value.scalarText else {
        return edit.value.list?.contains { $0.object != nil && $0.elementID == nil } == true
      }
      return !isMissing && !omittedKeys.contains(edit.key) && !edit.value.isEmpty && text != "0"
        && (Int(text) == nil || edit.key.relationName == nil) && StoredFile(token: text) == nil
    }
  }

  // MARK: After the reply

  /// Returns the edits whose fields still have their old values in `record`. For an edit with no base, the old value is
  /// taken from `before`.
  static func unsaved(_ edits: [FieldEdit], in record: RecordFields, before: RecordFields) -> [FieldEdit] {
    edits.filter { edit in
      guard let current = edit.value(in: record), !edit.value.isSaved(as: current) else { return false }
      // PocketBase stores `null` as 0 or `false`.
      if edit.value == .null, current.plainText == "0" { return false }
      return (edit.base ?? edit.value(in: before)).map { $0 == current || ($0.isEmpty && current.isEmpty) }
        ?? current.isEmpty
    }
  }

  /// The keys that these edits have filled in, if `record` has all the keys of the list's `copy` and so is no summary.
  static func keysExpected(in record: RecordFields, after edits: [FieldEdit], like copy: RecordFields?) -> [String] {
    guard copy?.keys.allSatisfy({ record[$0] != nil }) == true else { return [] }
    return edits.filter { $0.fillsMissingKey && !$0.value.isEmpty && $0.value.plainText != "0" }.map(\.key)
  }

  /// Of the keys that were sent, those that the server takes and never gives. They are not stored, since they may be
  /// secret, and a later update could send them again. A reply that lacks a key of a copy is a summary, so only a
  /// credential's name counts then.
  static func writeOnlyKeys(among sent: [String], reply: RecordFields?, copies: [RecordFields]) -> [String] {
    let isWhole = copies.first?.keys.allSatisfy { reply?[$0] != nil } == true
    return sent.filter { key in
      (copies + [reply ?? [:]]).allSatisfy { $0.value(for: key) == nil }
        && (isWhole || NameSensitivity(ofJSONKey: key) == .credential)
    }
  }

  /// Whether a reply's value may be a relation that the server has not loaded for this reply.
  static func mayBeUnloaded(_ value: JSON, inPlaceOf old: JSON?) -> Bool {
    value.isEmpty && old.map { !$0.isEmpty && $0.plainText == nil } == true
  }

  /// Whether a record shows a new file, under its key or under one such as `photo_url`. A link's signature does not
  /// count.
  static func hasNewFile(_ record: RecordFields, at key: String, since before: RecordFields) -> Bool {
    record.contains { name, value in
      let forms = [value, before[name] ?? .null].map {
        $0.text.map { JSON.text(String($0.prefix { $0 != "?" })) } ?? $0
      }
      return name.looseKey.hasPrefix(key.looseKey) && !value.isEmpty && forms[0] != forms[1]
    }
  }
}

extension JSON {
  /// Whether a difference between the two values can show a conflict. It cannot if the forms differ, as when a list
  /// gives an id and the record's URL gives an object. Two texts are always compared, even if one is an excerpt. Some
  /// servers give a blank text for any field with no value.
  fileprivate func hasComparableForm(to other: JSON) -> Bool {
    hasSameForm(as: other) || (text != nil && (other.text != nil || isEmpty)) || isOtherCase(than: other)
      || other.isOtherCase(than: self)
  }

  /// Whether this is an enum's case with a value, as in `{"Weekly": 3}`, and `other` is the name of a case with none.
  private func isOtherCase(than other: JSON) -> Bool {
    guard let members = object, members.count == 1, elementID == nil, other.isTypedText else { return false }
    return members.values.allSatisfy { $0.text == nil || !other.resembles($0) }
  }
}
