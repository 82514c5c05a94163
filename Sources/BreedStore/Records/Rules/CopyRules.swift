import WebGroundwork

/// What one copy of a record learns from another source. These are functions of their arguments alone.
enum CopyRules {
  enum Source: Equatable {
    /// It gives the whole record.
    case ownURL
    /// It may give a summary. `gave` is what it gave before, if it had the record.
    case list(gave: RecordFields?)
  }

  /// The values of `record` that may be written through to `copy`.
  ///
  /// A list tells only what it has changed. It may shorten a text or an array with no sign of that, so such a value goes
  /// only to a copy that is known to have the list's form: it had the list's earlier value, or is a list's with the same keys.
  static func news(in record: RecordFields, from source: Source, for copy: RecordFields, isOfList: Bool) -> RecordFields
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

  /// Digests of a record's texts. They recognise it after it has left a list, and keep nothing of what it said.
  static func fingerprint(of record: RecordFields) -> [String] {
    record.compactMap { key, value in
      guard key != "id", !value.isEmpty, let text = value.text else { return nil }
      return String(Digest.of(key + "=" + text) >> 32, radix: 36)
    }.sorted()
  }

  /// Whether a record that has the id of one that had gone is a new one, as when a server reuses ids.
  static func isAnotherRecord(_ record: RecordFields, than fingerprint: [String]) -> Bool {
    !fingerprint.isEmpty && Set(self.fingerprint(of: record)).intersection(fingerprint).count * 2 <= fingerprint.count
  }
}
