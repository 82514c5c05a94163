import WebGroundwork

/// The rules for updating one list's copy of a record from another source, and for recognising a reused id. They are
/// pure functions.
enum CopyRules {
  enum Source: Equatable {
    /// The record's own URL, which gives the whole record.
    case ownURL
    /// A list, which may give only a summary. `gave` is the record as that list last gave it, if the list had it.
    case list(gave: RecordFields?)
  }

  private static let creationKeys: Set<String> = [
    "created", "createdat", "createdon", "createddate", "datecreated", "insertedat",
  ]
  private static let creationMark: String = "@"

  /// The values of `record` that may be written through to `copy`.
  ///
  /// From a list, only the values that have changed since that list's last reply count. A list may shorten a text or an
  /// array without saying so. Such a value is therefore copied only if `copy` is known to have the list's form: `copy`
  /// had the list's earlier value, or belongs to a list and has the same keys.
  static func valuesToCopy(in record: RecordFields, from source: Source, for copy: RecordFields, isOfList: Bool)
    -> RecordFields
  {
    guard case .list(let gave) = source else { return record }
    let hasSameForm = isOfList && Set(copy.keys) == Set(record.keys)
    return record.changes(from: gave ?? [:]).filter { key, new in
      guard let old = copy[key], !old.isEmpty, new.text != nil || new.plainText == nil, gave?[key] != old else {
        return true
      }
      guard let text = old.text, let start = (gave?[key] ?? new).text else { return hasSameForm }
      return hasSameForm && !new.isLikeExcerpt && !(start.utf8.count < text.utf8.count && text.hasPrefix(start))
    }
  }

  /// Whether `record` shows that a copy is current. It does not if the copy has a field that it lacks, or has in another form.
  static func confirms(_ record: RecordFields, _ copy: RecordFields) -> Bool {
    copy.allSatisfy { key, value in
      record[key].map { value.hasSameForm(as: $0) && JSON.haveSameKinds([value], [$0]) } == true
    }
  }

  /// Digests of a record's texts, and when it was created. They recognise it after it has left a list, and keep nothing
  /// of what it said.
  static func fingerprint(of record: RecordFields) -> [String] {
    let texts = record.compactMap { key, value -> String? in
      guard key != "id", !value.isEmpty, let text = value.text else { return nil }
      return String(Digest.of(key + "=" + text) >> 32, radix: 36)
    }
    return texts.sorted() + (creation(of: record).map { [creationMark + $0] } ?? [])
  }

  /// Whether a record that has the id of one that had gone by `date` is a new one, as when a server reuses ids. A record
  /// that was only archived or hidden still has its time of creation, or else one of its texts.
  static func isAnotherRecord(_ record: RecordFields, than fingerprint: [String], goneBy date: Date) -> Bool {
    let old = fingerprint.last.flatMap { $0.hasPrefix(creationMark) ? String($0.dropFirst()) : nil }
    return old.flatMap { RecordCreation(time: $0, readAt: date).precedes(record) }
      ?? (!fingerprint.isEmpty && Set(self.fingerprint(of: record)).isDisjoint(with: fingerprint))
  }

  /// Whether `record`, which has the id of `copy`, is a different record that was created later. They are one record
  /// whose dates were edited if only dates differ.
  static func isAnotherRecord(_ record: RecordFields, than copy: RecordFields, readAt: Date) -> Bool {
    RecordCreation(of: copy, readAt: readAt)?.precedes(record) == true
      && copy.contains { key, old in old.text.flatMap(JSON.date) == nil && record[key].map(old.isStored) == false }
  }

  /// Whether two records with one id were created at the same time, to the second or finer.
  static func haveSameCreation(_ record: RecordFields, _ other: RecordFields) -> Bool {
    creation(of: record).map { $0.count >= 19 && $0 == creation(of: other) } == true
  }

  static func creation(of record: RecordFields) -> String? { creationKey(of: record).flatMap { record[$0]?.text } }

  static func creationKey(of record: RecordFields) -> String? {
    record.keys.filter { $0.utf8.count < 16 && creationKeys.contains($0.looseKey) }.min()
  }
}

/// A record's time of creation as the server gave it, and when a read last showed that.
struct RecordCreation: Sendable, Equatable, Codable {
  let time: String
  /// On the world's clock.
  let readAt: Date

  /// Whether `record`, which has the same id, was created later and so is another one. A later time that lies before
  /// the read is a date that someone has edited.
  ///
  /// Nil unless both are times of one form, since a list and a write's reply may give one time in different zones.
  func precedes(_ record: RecordFields) -> Bool? {
    guard let other = CopyRules.creation(of: record) else { return nil }
    guard other != time else { return false }
    let zones = [time, other].map { $0.dropFirst(19).drop { $0 == "." || $0.isNumber } }
    guard zones[0] == zones[1], time.count >= 19, other.count >= 19, let old = JSON.date(in: time),
      let new = JSON.date(in: other)
    else { return nil }
    return new.timeIntervalSince(old) >= 1 && new > readAt - RecordTimes.clockError
  }
}

extension RecordCreation {
  init?(of record: RecordFields, readAt: Date) {
    guard let time = CopyRules.creation(of: record) else { return nil }
    self.init(time: time, readAt: readAt)
  }
}
