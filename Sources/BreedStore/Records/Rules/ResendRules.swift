import WebGroundwork

/// What must be sent again because the server's record shows that a write did not reach it as it was meant. These are
/// functions of their arguments alone.
enum ResendRules {
  /// The edits that give a new record the fields that came back empty, `false` or 0, or that it has not taken as they were spelled.
  /// If it was sent as a form, they also give it each list or object that has come back as a text or a number,
  /// or with only texts in it.
  static func edits(after create: RecordChange, in record: RecordFields, wasForm: Bool = false) -> [FieldEdit] {
    let (sent, isCamelCase) = (create.plainValue, showsCamelCase(record, after: create))
    let merged = mergedEdits(of: create, lackingIn: record)
    return merged
      + sent.sorted { $0.key < $1.key }.compactMap { own, value in
        let edit = FieldEdit(path: [record.key(for: own, of: sent) ?? own], value: value, base: nil, original: .null)
        guard !own.isSpelling(of: create.list.idKey), !value.isEmpty, !merged.overlap(edit) else { return nil }
        guard let returned = edit.value(in: record),
          (wasForm && value.isFlattened(in: returned))
            || (!value.isStored(as: returned)
              && (returned.isEmpty || (returned.plainText == "0" && value.text == nil && value.plainText != nil)
                || edit.key != own
                || (wasForm && value.plainText == nil && returned.plainText != nil)))
        else {
          return respelled(edit, in: record, isCamelCase: isCamelCase)
        }
        return FieldEdit(path: edit.path, value: value, base: returned, original: returned)
      }
  }

  /// Whether the reply to a create may be a record that the server already had: it is older than the POST, has other
  /// words in a text, or has an id such as a day that another device may have chosen too.
  static func looksExisting(_ record: RecordFields, after create: RecordChange) -> Bool {
    let sent = create.plainValue
    let hasOtherWords = sent.contains { key, value in
      value.text?.trimmed.contains(" ") == true
        && record.value(for: key, of: sent).map { $0.isTypedText && !value.resembles($0) && value.hasSameForm(as: $0) }
          == true
    }
    return isOlder(record, than: create) || hasOtherWords || create.list.id(of: sent)?.isRandomID == false
  }

  /// Whether the server says that it made the record before the create's POST, or before the one that this repeats.
  static func isOlder(_ record: RecordFields, than create: RecordChange) -> Bool {
    guard let key = CopyRules.creationKey(of: record), create.plainValue.key(for: key) == nil, create.mayRepeat != true,
      let time = record[key]?.text, let created = JSON.date(in: time),
      let post = create.earlierPost ?? create.post
    else { return false }
    // A day with no time counts from its end.
    return created + (time.count > 10 ? 0 : 86_400) < post.date - RecordTimes.clockError
  }

  /// A server may answer a create with a record that it already had, and keep that record's values. Returns edits that
  /// end as conflicts for those values.
  static func conflicts(of create: RecordChange, with record: RecordFields) -> [FieldEdit] {
    let sent = create.plainValue
    return sent.sorted { $0.key < $1.key }.compactMap { own, value in
      let key = record.key(for: own, of: sent) ?? own
      guard !own.isSpelling(of: create.list.idKey), !value.isEmpty, let theirs = record.value(at: [key]),
        !theirs.isEmpty, value.hasSameForm(as: theirs), !value.isStored(as: theirs),
        key != CopyRules.creationKey(of: record)
      else { return nil }
      return FieldEdit(path: [key], value: value, base: .null, original: .null)
    }
  }

  /// A server may ignore in a create what it takes in an update. Returns the edits that were merged into a create and
  /// that the record does not show.
  static func mergedEdits(of create: RecordChange, lackingIn record: RecordFields?) -> [FieldEdit] {
    let (sent, uploads) = (create.plainValue, create.uploads)
    return (create.firstValues ?? [:]).sorted { $0.key < $1.key }.compactMap { own, first in
      let value = sent.value(for: own) ?? .null
      guard value != first, !uploads.keys.contains(where: own.isSpelling), !own.isSpelling(of: create.list.idKey),
        !create.list.conventions.readOnlyKeys.contains(where: own.isSpelling)
      else { return nil }
      let key = record?.key(for: own, of: sent) ?? sent.key(for: own) ?? own
      var edit = FieldEdit(path: [key], value: value, base: first, original: first)
      // A server may add the objects of a list that it does not give back, as Rails does with nested attributes.
      // No read gives a password back.
      guard let returned = record?.value(at: [key]) else {
        let isWriteOnly = value.list?.first?.object != nil || NameSensitivity(ofJSONKey: key) == .credential
        return record != nil && isWriteOnly ? nil : edit
      }
      // A server may add seconds to a time, and PocketBase stores `null` as 0 or `false`.
      let isExtended = value.text.map { returned.text?.hasPrefix($0) == true } == true
      let isRewritten =
        value == .null
        ? returned.plainText == "0"
        : isExtended || value.plainText != nil && value.mayBeRewritten && value.resembles(returned)
      guard !value.isStored(as: returned), !isRewritten || returned.isEmpty || first.isStored(as: returned) else {
        return nil
      }
      // Another text, or a value where there was none, is the server's default. Another number, list or object may be
      // its own work, as when it adds to a cart, so the edit keeps its first base and ends as a conflict.
      let isDefault =
        returned.isEmpty || returned.plainText == "0" || value == .null || value.text != nil
        || (first == .null && returned.plainText != nil)
      if isDefault { (edit.base, edit.original) = (returned, returned) }
      return edit
    }
  }

  /// The objects, lists and links that a record had before an upload. `record` is what the server has now.
  ///
  /// If an earlier attempt may have arrived and a link has changed since, that attempt may have emptied a dictionary. The
  /// new link counts as its work only if it has the file's name, since another device may have sent a file too.
  static func values(before upload: RecordChange, in record: RecordFields) -> RecordFields {
    let earlier = upload.beforeUpload ?? [:]
    var values = record.filter { $1.plainText == nil && !$1.isEmpty }
    for (key, file) in upload.uploads {
      let link = record[key] ?? .null
      // The link may also be under a key such as `photo_url`.
      values.merge(record.filter { $0.key.looseKey.hasPrefix(key.looseKey) }) { $1 }
      values[key] = link
      guard let old = earlier[key], UpdateRules.hasNewFile(record, at: key, since: earlier) else { continue }
      values.merge(earlier.filter { $1.plainText == nil && $0 != key }) { now, old in
        old.isFlattened(in: now) ? old : now
      }
      if link.text?.looseKey.contains(String(file.name.prefix { $0 != "." }).looseKey) == true { values[key] = old }
    }
    return values
  }

  /// The edits that put back what the form of an upload has changed. Django REST Framework up to 3.16 reads a dictionary
  /// that a form lacks as an empty one, and a list in a JSON field as its last element. PHP and Rails read each value as a text.
  static func edits(restoring before: RecordFields, in record: RecordFields) -> [FieldEdit] {
    before.sorted { $0.key < $1.key }.compactMap { key, old in
      guard let now = record[key],
        old.isFlattened(in: now) || (now == .object([:]) && old.object != nil && !old.isEmpty)
          || (now.plainText != nil && old.list?.last?.isStored(as: now) == true)
      else { return nil }
      return FieldEdit(path: [key], value: old, base: now, original: now)
    }
  }

  /// The links to files that a PUT of these edits, with the fields `sent`, leaves out of `record`. They include the link
  /// that a later upload is to replace, since that upload may be refused.
  static func links(
    omittedFrom sent: RecordFields, with edits: [FieldEdit], of update: RecordChange, over record: RecordFields
  )
    -> RecordFields
  {
    record.filter { key, link in
      update.fileKeys.contains(key) && !link.isEmpty && sent.value(for: key) == nil && !edits.contains { $0.key == key }
    }
  }

  /// The edits that put back the links that a PUT has left out, and that the whole `record` now lacks. A server that
  /// replaces the record clears them.
  static func edits(restoringLinks links: RecordFields, in record: RecordFields) -> [FieldEdit] {
    links.sorted { $0.key < $1.key }.compactMap { key, link in
      guard record[key]?.isEmpty != false else { return nil }
      return FieldEdit(path: [key], value: link, base: record[key], original: record[key] ?? .null)
    }
  }

  /// The edit to send in place of one of an update's, or nil if the record has taken that as it was meant.
  static func edit(replacing edit: FieldEdit, of update: RecordChange, in record: RecordFields) -> FieldEdit? {
    let old = edit.base?.object?.filter { $1 != .null } ?? [:]
    let isOtherCase = FieldEdit.areOtherCases(old, edit.value.object ?? [:])
    if isOtherCase || edit.followsClear == true, let current = edit.value(in: record),
      case let own = isOtherCase ? .object(old) : edit.original,
      case let value = clearingKept(in: edit.value, from: .object(old), knownAs: own, stored: current),
      value != edit.value
    {
      return FieldEdit(path: edit.path, value: value, base: current, original: current)
    }
    return respelled(edit, in: record, isCamelCase: showsCamelCase(record, after: update))
  }

  /// Returns an object that was sent in place of the server's `old` one, with `null` for each key that a server which
  /// merges objects has kept, and that the app had in `own`. An object with an id may be another record, whose fields stay.
  private static func clearingKept(in sent: JSON, from old: JSON, knownAs own: JSON, stored: JSON) -> JSON {
    guard var fields = sent.object, let before = old.object, let current = stored.object, sent.elementID == nil,
      fields.allSatisfy({ current[$0] != nil || ($1.isEmpty && $1.object == nil) })
    else { return sent }
    for (key, known) in own.object ?? [:] where !key.isSpelling(of: "id") {
      guard let value = before[key], let kept = current[key], kept != .null else { continue }
      fields[key] =
        fields[key].map { clearingKept(in: $0, from: value, knownAs: known, stored: kept) }
        ?? (value == kept ? .null : nil)
    }
    return .object(fields)
  }

  /// Keys are sent in snake_case until the backend has shown another style, and a backend with no record has shown
  /// none. Most backends drop a key that they do not know. Mongoose, which adds `__v`, is used with camelCase.
  private static func showsCamelCase(_ record: RecordFields, after change: RecordChange) -> Bool {
    let styles = Set(record.keys.compactMap(KeyStyle.init))
    return change.list.conventions.keys == nil && (styles == [.camelCase] || (styles.isEmpty && record["__v"] != nil))
  }

  private static func respelled(_ edit: FieldEdit, in record: RecordFields, isCamelCase: Bool) -> FieldEdit? {
    let (path, sent) = (Array(edit.path.dropLast()), JSON.object([edit.path.last ?? "": edit.value]))
    guard let parent = path.isEmpty ? record : record.value(at: path)?.object,
      let restored = restoring(sent, in: .object(parent), isCamelCase: isCamelCase).object,
      let (name, value) = restored.first(where: { parent[$0] != $1 })
    else { return nil }
    return FieldEdit(path: path + [name], value: value, base: parent[name], original: parent[name] ?? .null)
  }

  /// Returns what the server has, with each value that it has dropped because it spells the key in another way.
  private static func restoring(_ sent: JSON, in returned: JSON, isCamelCase: Bool) -> JSON {
    if let items = sent.list, let stored = returned.list, items.count == stored.count {
      // The server may have sorted the elements, so each must agree in the keys that it has taken.
      let pairs = zip(items, stored)
      let isInOrder = pairs.allSatisfy { item, other in
        (item.object ?? [:]).allSatisfy { other.object?[$0].map($1.resembles) ?? true }
          && (item.isStored(as: other) || !stored.contains(where: item.isStored))
      }
      return isInOrder ? .list(pairs.map { restoring($0, in: $1, isCamelCase: isCamelCase) }) : returned
    }
    guard let fields = sent.object, var stored = returned.object else { return returned }
    for (own, value) in fields {
      if let inner = stored[own] {
        stored[own] = restoring(value, in: inner, isCamelCase: isCamelCase)
      } else if [.snakeCase, .camelCase].contains(KeyStyle(of: own)), !value.isEmpty,
        let key = stored.key(for: own, of: fields) ?? (isCamelCase && own.contains("_") ? own.camelCased : nil),
        stored[key].map(value.isStored) != true
      {
        stored[key] = value
      }
    }
    return .object(stored)
  }
}
