import TestSupport

@testable import BreedStore

/// Short forms of the values that the rules for records take. In their JSON, an apostrophe stands for a quotation mark.
enum Sample {
  static let now: Date = Date(timeIntervalSinceReferenceDate: 800_000_000)
  static let row: RowID = RowID(4_000_000_000_000_000)
  static let otherRow: RowID = RowID(4_000_000_000_000_001)

  static func json(_ text: String) throws -> JSON { try JSON(parsing: Data(text.replacing("'", with: "\"").utf8)) }

  static func fields(_ text: String) throws -> RecordFields { try json("{\(text)}").object ?? [:] }

  static func list(_ query: String = "", path: String = "notes") -> RecordAddress {
    let link = "https://api.invalid/" + path
    return RecordAddress(
      link: query.isEmpty ? link : link + "?" + query, postLink: link, itemsLink: "https://api.invalid/notes")
  }

  /// The edits from one value of the app's to another, over a record that is the first unless `server` is given.
  static func edits(_ old: String, _ new: String, over server: String? = nil) throws -> [FieldEdit] {
    try FieldEdit.edits(from: fields(old), to: fields(new), over: fields(server ?? old))
  }

  static func create(_ value: String, in list: RecordAddress = list()) throws -> RecordChange {
    try RecordChange(.create, of: row, in: list, value: fields(value))
  }

  static func update(_ old: String, _ new: String, in list: RecordAddress = list()) throws -> RecordChange {
    var change = try RecordChange(.update, of: row, in: list, value: fields(new))
    change.edits = try edits(old, new)
    return change
  }

  static func delete(_ value: String = "", in list: RecordAddress = list()) throws -> RecordChange {
    try RecordChange(.delete, of: row, in: list, value: fields(value))
  }

  static func post(knownCount: Int? = 4) -> RecordChange.Post {
    RecordChange.Post(number: 1, date: Sample.now, lastKnownRow: row, knownCount: knownCount)
  }
}
