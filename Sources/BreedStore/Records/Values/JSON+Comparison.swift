import WebGroundwork

/// Compares a value with what a server has made of it, or with another form of it.
extension JSON {
  /// Whether the value is `null`, a blank text, or an empty list or object. A server may store any of these in place of
  /// another.
  var isEmpty: Bool {
    switch self {
    case .null: true
    case .text(let text): text.trimmed.isEmpty
    case .list(let items): items.isEmpty
    case .object(let members): members.values.allSatisfy { $0 == .null }
    case .flag, .number: false
    }
  }

  /// The value without the keys that are `null`, at any depth. A cleared key stays as `null`, and is read as absent.
  var withoutNulls: JSON {
    switch self {
    case .list(let items): .list(items.map(\.withoutNulls))
    case .object(let members): .object(members.filter { $1 != .null }.mapValues(\.withoutNulls))
    default: self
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
      return sent.filter { $0 != "id" || !$1.isPlaceholderID }.keysStored(in: returned)?.isEmpty == false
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

  /// Whether `other` shows this edited value. An object that lacks one of its keys does not.
  func isSaved(as other: JSON) -> Bool { isStored(as: other) && lacksNoKey(in: other) }

  /// Whether `other` is this list or object as a form gives it, with texts for values and without the empty ones.
  func isFlattened(in other: JSON) -> Bool {
    plainText == nil && !isEmpty && self != other && flattened == other.flattened
  }

  /// Whether a value that the server has given is still the same in `other`. Unlike an object that was sent, such an
  /// object must still have each of its keys.
  func isUnchanged(in other: JSON) -> Bool {
    if let old = list, let new = other.list {
      return old.count == new.count && zip(old, new).allSatisfy { $0.isUnchanged(in: $1) }
    }
    guard let old = object, let new = other.object else { return unsigned.isStored(as: other.unsigned) }
    return Set(old.keys).union(new.keys).allSatisfy { (old[$0] ?? .null).isUnchanged(in: new[$0] ?? .null) }
  }

  /// Whether it is a text that a person may have typed, and no id such as a number or a UUID.
  var isTypedText: Bool {
    guard let text, !isEmpty, Int(text) == nil else { return false }
    return text.count < 12 || text.contains(where: \.isWhitespace) || !text.contains(where: \.isNumber)
  }

  /// Whether it is an id such as a UUID, which no two records ever get.
  var isRandomID: Bool {
    guard let text, text.count >= 15 else { return false }
    return UUID(uuidString: text) != nil || (text.allSatisfy { $0.isLetter || $0.isNumber } && !isTypedText)
  }

  /// Whether it is an id that only stands in for one, such as 0 or the UUID of zeros.
  var isPlaceholderID: Bool { isEmpty || scalarText == "0" || text == "00000000-0000-0000-0000-000000000000" }

  /// Whether a server may escape or round this value, which ``isStored(as:)`` would not recognise.
  var mayBeRewritten: Bool {
    switch self {
    case .null, .flag: false
    case .number(let digits): Int64(digits) == nil
    case .text(let text): text.contains { "&<>\"'\n".contains($0) }
    case .list, .object: true
    }
  }

  /// Whether `other` may be what a server has made of this value, as by escaping, rounding or cutting it.
  func resembles(_ other: JSON) -> Bool {
    guard !isStored(as: other) else { return true }
    if let own = plainText.flatMap(Double.init), let other = other.plainText.flatMap(Double.init) {
      return abs(own - other) < 1
    }
    guard let own = text, let other = other.text else { return text == nil }
    let words = [own.letters, other.letters].sorted { $0.count < $1.count }
    var rest = words[1].makeIterator()
    return words[0].allSatisfy { letter in IteratorSequence(AnyIterator { rest.next() }).contains(letter) }
  }

  /// Whether one may take the other's place in a copy of a record.
  func hasSameForm(as other: JSON) -> Bool {
    switch (self, other) {
    case (.null, _), (_, .null), (.object, .object):
      return true
    case (.list(let own), .list(let others)):
      guard let first = own.first(where: { $0 != .null }), let otherFirst = others.first(where: { $0 != .null }) else {
        return true
      }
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

  private func lacksNoKey(in other: JSON) -> Bool {
    if let own = list, let others = other.list { return zip(own, others).allSatisfy { $0.lacksNoKey(in: $1) } }
    guard let own = object, let fields = other.object else { return true }
    // Some servers leave out a `false` or a 0.
    return own.allSatisfy { key, value in
      fields.value(for: key, of: own).map(value.lacksNoKey) ?? (value.isEmpty || value.plainText == "0")
    }
  }

  /// A signed link without its query, which is new in each reply.
  private var unsigned: JSON {
    guard let text, text.hasPrefix("http"), text.contains("Signature=") || text.contains("sig="),
      !text.contains(where: \.isWhitespace)
    else { return self }
    return .text(String(text.prefix { $0 != "?" }))
  }

  private var flattened: JSON {
    let members = object.map { JSON.object($0.mapValues(\.flattened).filter { $1 != .null }) }
    let value = members ?? list.map { .list($0.map(\.flattened)) } ?? plainText.map(JSON.text) ?? .null
    return value.isEmpty ? .null : value
  }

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
    guard text.utf8.count < 40, text.utf8.dropFirst(4).first == UInt8(ascii: "-") else { return Date(httpDate: text) }
    return Date(iso8601: text.utf8.count == 10 ? text + "T00:00:00Z" : text) ?? Date(iso8601: text + "Z")
  }
}

extension String {
  /// Its letters and digits, in lower case.
  var letters: String { lowercased().filter { $0.isLetter || $0.isNumber } }
}
