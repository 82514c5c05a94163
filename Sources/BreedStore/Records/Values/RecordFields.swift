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
  /// key is not used, so `id` does not match `_id` if `other` has both. Besides `_id`, a key with an underscore in
  /// front is the server's metadata, so `_status` is never `status`.
  func key(for key: String, of other: RecordFields = [:]) -> String? {
    spelling(of: key) { other[$0] != nil || ($0.hasPrefix("_") != key.hasPrefix("_") && !key.isSpelling(of: "id")) }
  }

  func value(for key: String, of other: RecordFields = [:]) -> JSON? {
    self.key(for: key, of: other).flatMap { self[$0] } ?? relatedID(for: key)
  }

  /// Many servers take a relation as `cat_id`, and give it under `cat`, as an object or an id. Returns that id.
  func relatedID(for key: String) -> JSON? {
    guard let relation = key.relationName.flatMap({ self.key(for: $0) }).flatMap({ self[$0] }) else { return nil }
    let isID = relation == .null || relation.isRandomID || relation.scalarText.flatMap { Int64($0) } != nil
    return isID ? relation : relation.elementID
  }

  /// What to send under a key that the app writes for one of this record's relations, such as the `name` in `category`
  /// for `category_name`. For `member_ids` it is the app's `own` list, since the ids in `members` may be a join table's.
  func relatedValue(for key: String, own: JSON) -> JSON? {
    if own.list?.isEmpty == false, let name = String(key.dropLast()).relationName?.looseKey {
      return contains { $1.list != nil && $0.singulars.contains(name) } ? own : nil
    }
    let name = key.looseKey
    return relatedID(for: key)
      ?? keys.sorted().filter { name.hasPrefix($0.looseKey) }.compactMap {
        self[$0]?.object?.value(for: String(name.dropFirst($0.looseKey.count)))
      }.first
  }

  /// These fields, with a text in place of each number that a `Double` may round, if `sample` has a text there too.
  /// Python and JavaScript read a JSON number as a `Double`, which is why their servers give decimals as texts.
  func quotingLongNumbers(asIn sample: RecordFields) -> RecordFields {
    var fields = self
    for case (let key, .number(let digits)) in self where digits.count(where: \.isNumber) > 15 {
      if sample.value(for: key)?.text.flatMap(Double.init) != nil { fields[key] = .text(digits) }
    }
    return fields
  }

  /// These fields, with each key as `sample` spells it.
  func spelled(as sample: RecordFields) -> RecordFields {
    let pairs = map { own, value -> (String, JSON) in
      guard let key = sample.key(for: own, of: self) else { return (own, value) }
      guard let inner = value.object, let innerSample = sample[key]?.object else { return (key, value) }
      let styled = innerSample.filter { other, _ in
        inner[other] != nil || inner.keys.contains { $0.isProperty(spelledAs: other) }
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
    // An id that the app has sent follows the object that the server gives in its place.
    for (key, old) in self
    where key.relationName != nil && learned.key(for: key) == nil && relatedID(for: key).map(old.isStored) == true {
      if let id = learned.relatedID(for: key), !old.isStored(as: id) { copy[key] = id }
    }
    return copy
  }

  /// These fields, with the value of `other` wherever one is missing or is of another kind than in `sample`. An object
  /// keeps its other keys.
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

  /// Whether each of these fields that `old` has too is as it was there.
  func hasNoChange(since old: RecordFields) -> Bool { allSatisfy { old[$0] ?? $1 == $1 } }

  /// Of these fields that were sent, the keys that `record` has too; nil if it has another value for one of them.
  func keysStored(in record: RecordFields) -> [String]? {
    var keys: [String] = []
    for (key, sent) in self {
      guard let returned = record.value(for: key, of: self) else { continue }
      // A server may take a relation as an id, and give it as an object under the same key.
      guard sent.isStored(as: sent.scalarText == nil ? returned : returned.elementID ?? returned) else { return nil }
      keys.append(key)
    }
    return keys
  }
}

extension String {
  /// Whether this key of an inner object is a property's name, of which `other` is another style. The object may be a
  /// dictionary, in which `A` and `A-` are two keys.
  func isProperty(spelledAs other: String) -> Bool {
    first?.isLowercase == true && [.snakeCase, .camelCase].contains(KeyStyle(of: self)) && isSpelling(of: other)
      && [self, other].allSatisfy { $0.last?.isLetter == true || $0.last?.isNumber == true }
  }
}
