import WebGroundwork

/// The records of a collection, in the order in which they were added.
struct RecordTable: Sendable {
  typealias Record = [String: JSON]

  private(set) var ids: [String] = []
  /// The key of every field that a record has had.
  var fieldNames: Set<String> = []
  private var records: [String: Record] = [:]
  /// The latest value of each field besides `null`. It gives the field's type.
  private var latestValues: [String: JSON] = [:]
  private var lastNumber: Int64 = 0

  subscript(id: String) -> Record? { records[id] }

  func records(withIDs ids: ArraySlice<String>) -> [JSON] { ids.compactMap { records[$0].map(JSON.object) } }

  /// The ids of the records that have the value of each query item that names a field.
  func ids(matching query: [String: String]) -> [String] {
    query.filter { fieldNames.spelling(of: $0.key) != nil }.reduce(ids) { ids, item in
      let wanted = value(of: item.value, for: item.key).plainText ?? ""
      return ids.filter { records[$0]?[anySpellingOf: item.key]?.plainText ?? "" == wanted }
    }
  }

  /// Reads the text of a form or a query as the type that the field has had so far.
  func value(of text: String, for key: String) -> JSON {
    switch latestValues[anySpellingOf: key] {
    case nil, .text: .text(text)
    case .flag where text == "0" || text == "1": .flag(text == "1")
    default: text.isEmpty ? .null : (try? JSON(parsing: Data(text.utf8))) ?? .text(text)
    }
  }

  /// Returns the new record's id, or nil if the record brings one that is in use. An id of 0 or "" counts as none.
  mutating func insert(_ fields: Record) -> String? {
    var record = fields
    if ["", "0"].contains(record["id"]?.scalarText ?? "") {
      let number = String(lastNumber + 1)
      record["id"] = if case .text? = record["id"] ?? latestValues["id"] { .text(number) } else { .number(number) }
    }
    guard let id = record["id"]?.scalarText, records[id] == nil else { return nil }
    if let number = Int64(id), number < .max / 2 { lastNumber = max(lastNumber, number) }
    ids.append(id)
    store(record, as: id)
    return id
  }

  /// Returns the changed record, or nil if there is none with that id.
  mutating func update(_ id: String, with fields: Record, replacing: Bool) -> Record? {
    guard let old = records[id] else { return nil }
    store(Self.applying(fields, to: old, replacing: replacing), as: id)
    return records[id]
  }

  mutating func remove(_ id: String) -> Bool {
    guard records.removeValue(forKey: id) != nil, let index = ids.firstIndex(of: id) else { return false }
    ids.remove(at: index)
    return true
  }

  /// A field keeps the spelling that the record has for it, and the id never changes.
  static func applying(_ fields: Record, to old: Record, replacing: Bool) -> Record {
    var record = replacing ? [:] : old
    for (key, value) in fields { record[old.spelling(of: key) ?? key] = value }
    record["id"] = old["id"] ?? record["id"]
    return record
  }

  private mutating func store(_ record: Record, as id: String) {
    records[id] = record
    fieldNames.formUnion(record.keys)
    for (key, value) in record where value != .null { latestValues[key] = value }
  }
}

extension JSON {
  /// A text with no quotes, nil for `null`, and any other value as JSON.
  var plainText: String? { self == .null ? nil : scalarText ?? String(decoding: data, as: UTF8.self) }
}
