import WebGroundwork

/// A record as a JSON object. What the app sends and what the server returns may spell a key differently.
typealias RecordFields = [String: JSON]

extension RecordFields {
  init(parsing json: Data) throws {
    guard let fields = try JSON(parsing: json).object else { throw SQLiteError.damaged("a record is unreadable") }
    self = fields
  }

  var data: Data { JSON.object(self).data }

  /// Returns this object's spelling of `key`, which is a key of `other`. A spelling that `other` also has as a separate
  /// key is not used, so `id` does not match `_id` if `other` has both.
  func key(for key: String, of other: RecordFields = [:]) -> String? { spelling(of: key) { other[$0] != nil } }

  func value(for key: String, of other: RecordFields = [:]) -> JSON? {
    self.key(for: key, of: other).flatMap { self[$0] }
  }

  /// These fields, with each key as `sample` spells it.
  func spelled(as sample: RecordFields) -> RecordFields {
    let pairs = map { own, value -> (String, JSON) in
      guard let key = sample.key(for: own, of: self) else { return (own, value) }
      guard let inner = value.object, let innerSample = sample[key]?.object else { return (key, value) }
      // An inner object may be a dictionary, in which another case is another key.
      let styled = innerSample.filter { other, _ in
        inner[other] != nil || !inner.keys.contains { $0.caseInsensitiveCompare(other) == .orderedSame }
      }
      return (key, .object(inner.spelled(as: styled)))
    }
    return Dictionary(pairs) { $1 }
  }

  /// This copy of a record, with values that were learned from another source.
  ///
  /// A value in another form is left out, such as an id where this copy has an object, at any depth. So is a change
  /// between a text and its excerpt.
  func writingThrough(_ learned: RecordFields) -> RecordFields {
    var copy = self
    for (learnedKey, value) in learned {
      let key = key(for: learnedKey, of: learned) ?? learnedKey
      guard let old = self[key] else {
        if value != .null { copy[key] = value }
        continue
      }
      guard old.hasSameForm(as: value) else { continue }
      // An object with an id is another record, of which each source may give different fields.
      if let inner = old.object, let new = value.object, inner["id"] != nil, inner["id"] == new["id"] {
        copy[key] = .object(inner.writingThrough(new))
      } else if old == value || JSON.haveSameKinds([old], [value]) {
        copy[key] = value
      }
    }
    return copy
  }

  /// These fields, with the value of `other` wherever one is missing or is of another kind than in `sample`. An object keeps
  /// its other keys.
  func takingForms(like sample: RecordFields, from other: RecordFields) -> RecordFields {
    var fields = self
    for (key, value) in other {
      if let own = self[key]?.object, let inner = value.object {
        fields[key] = .object(own.takingForms(like: sample[key]?.object ?? [:], from: inner))
      } else if self[key].map({ JSON.haveSameKinds([$0], [sample[key] ?? .null]) }) != true {
        fields[key] = value
      }
    }
    return fields
  }

  /// The fields that differ from `old`, with `null` for one that is no longer there.
  func changes(from old: RecordFields) -> RecordFields {
    old.mapValues { _ in .null }.merging(self) { $1 }.filter { $0.value != old[$0.key] ?? .null }
  }

  /// Of these fields that were sent, the keys that `record` has too; nil if it has another value for one of them.
  func keysStored(in record: RecordFields) -> [String]? {
    var keys: [String] = []
    for (key, sent) in self {
      guard let returned = record.value(for: key, of: self) else { continue }
      guard sent.isStored(as: returned) else { return nil }
      keys.append(key)
    }
    return keys
  }
}

extension JSON {
  var text: String? { if case .text(let text) = self { text } else { nil } }

  /// Whether the value is `null`, a blank text, or an empty list or object. A server may store any of these in place of
  /// another.
  var isEmpty: Bool {
    switch self {
    case .null: true
    case .text(let text): text.trimmed.isEmpty
    case .list(let items): items.isEmpty
    case .object(let members): members.isEmpty
    case .flag, .number: false
    }
  }

  /// Whether it is a text that ends as a shortened one does.
  var isLikeExcerpt: Bool { text.map { $0.hasSuffix("…") || $0.hasSuffix("...") } ?? false }

  /// Whether a server that was sent this value may return `other`. It may trim a text and change its case, write a date
  /// with its own offset and precision, and write a number or a flag as text.
  func isStored(as other: JSON) -> Bool {
    if self == other || (isEmpty && other.isEmpty) { return true }
    switch (self, other) {
    case (.list(let sent), .list(let returned)):
      return sent.count == returned.count && zip(sent, returned).allSatisfy { $0.isStored(as: $1) }
    case (.object(let sent), .object(let returned)):
      return sent.keysStored(in: returned)?.isEmpty == false
    case (.object, _), (_, .object), (.list, _), (_, .list):
      return false
    default:
      guard let sent = plainText?.trimmed, let returned = other.plainText?.trimmed else { return false }
      if sent.lowercased() == returned.lowercased() { return true }
      if let number = Self.number(in: sent) { return number == Self.number(in: returned) }
      guard let date = Self.date(in: sent), let stored = Self.date(in: returned) else { return false }
      return abs(date.timeIntervalSince(stored)) < 1
    }
  }

  /// Whether a server may store this value in another form.
  var mayBeNormalised: Bool {
    switch self {
    case .null, .flag: false
    case .number(let digits): Int64(digits) == nil
    case .text, .list, .object: true
    }
  }

  /// Whether a server may escape or round this value, which ``isStored(as:)`` would not recognise.
  var mayBeRewritten: Bool {
    guard let text else { return mayBeNormalised }
    return text.contains { "&<>\"'\n".contains($0) }
  }

  /// Whether `other` may be what a server has made of this value, as by escaping, rounding or cutting it.
  func resembles(_ other: JSON) -> Bool {
    guard !isStored(as: other) else { return true }
    if let own = plainText.flatMap(Double.init), let other = other.plainText.flatMap(Double.init) {
      return abs(own - other) < 1
    }
    guard let own = text, let other = other.text else { return text == nil }
    let words = [own, other].map { $0.lowercased().filter { $0.isLetter || $0.isNumber } }.sorted {
      $0.count < $1.count
    }
    var rest = words[1].makeIterator()
    return words[0].allSatisfy { letter in IteratorSequence(AnyIterator { rest.next() }).contains(letter) }
  }

  /// Whether one may take the other's place in a copy of a record.
  func hasSameForm(as other: JSON) -> Bool {
    switch (self, other) {
    case (.null, _), (_, .null), (.object, .object):
      return true
    case (.list(let own), .list(let others)):
      guard let first = own.first, let otherFirst = others.first else { return true }
      return (first.object == nil) == (otherFirst.object == nil)
    case (.text, .text):
      return !isExcerpt(of: other) && !other.isExcerpt(of: self)
    case (.flag, .text(let text)), (.text(let text), .flag):
      return Self.number(in: text) != nil
    default:
      return plainText != nil && other.plainText != nil
    }
  }

  /// Whether both sides have objects and lists in the same places. The elements of lists cannot be paired, so all the
  /// values that stand in one place are compared together.
  static func haveSameKinds(_ own: [JSON], _ others: [JSON]) -> Bool {
    let sides = [own, others].map { $0.filter { $0 != .null } }
    guard !sides.contains(where: \.isEmpty) else { return true }
    let (lists, objects) = (sides.map { $0.compactMap(\.list) }, sides.map { $0.compactMap(\.object) })
    guard lists[0].isEmpty == lists[1].isEmpty, objects[0].isEmpty == objects[1].isEmpty else { return false }
    let members = objects.map { Dictionary(grouping: $0.joined(), by: \.key).mapValues { $0.map(\.value) } }
    return haveSameKinds(Array(lists[0].joined()), Array(lists[1].joined()))
      && members[0].allSatisfy { haveSameKinds($1, members[1][$0] ?? []) }
  }

  /// A flag, a number or a text as a form would send it.
  var plainText: String? { if case .flag(let flag) = self { flag ? "1" : "0" } else { scalarText } }

  private func isExcerpt(of whole: JSON) -> Bool {
    guard isLikeExcerpt, let text, let whole = whole.text else { return false }
    let start = String(text.dropLast(text.hasSuffix("…") ? 1 : 3)).trimmed
    // A text to which the person has added a few dots is no excerpt of the one before.
    return whole.utf8.count > text.utf8.count && whole.hasPrefix(start) && !whole.hasPrefix(text)
  }

  /// A text with a leading zero is a code, whose digits all count.
  private static func number(in text: String) -> Decimal? {
    if let flag = Bool(text.lowercased()) { return flag ? 1 : 0 }
    let digits = text.drop { $0 == "-" || $0 == "+" }
    let isCode = digits.utf8.count > 1 && digits.hasPrefix("0") && !digits.hasPrefix("0.")
    return isCode || Double(text)?.isFinite != true || text.utf8.count > 38 ? nil : Decimal(string: text)
  }

  /// Reads a day or a time. A time with no offset is read as UTC, since times are sent in UTC and a server that drops
  /// the offset keeps the digits.
  static func date(in text: String) -> Date? {
    guard text.utf8.count < 40, text.utf8.dropFirst(4).first == UInt8(ascii: "-") else { return nil }
    return Date(iso8601: text.utf8.count == 10 ? text + "T00:00:00Z" : text) ?? Date(iso8601: text + "Z")
  }
}
