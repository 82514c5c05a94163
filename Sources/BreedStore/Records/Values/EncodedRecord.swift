import WebGroundwork

/// A value of the app's type as JSON, with the files in it set apart.
struct EncodedRecord {
  /// A file encodes itself as an object with this key, by which it is told from an ordinary text.
  static let fileMark: String = "file~"
  /// Collects the bytes of new files, by their tokens. The encoder may be the app's, so its `userInfo` cannot.
  @TaskLocal static var files: Locked<[String: Data]>?

  /// The record's fields, in which each file is a text: its link, its name or its token.
  private(set) var fields: RecordFields = [:]
  private(set) var fileKeys: [String] = []
  /// The bytes of the new files, by their tokens.
  let files: [String: Data]

  init(_ record: some Encodable, coding: JSONCoding) throws {
    let collected = Locked<[String: Data]>([:])
    let json = try Self.$files.withValue(collected) { try coding.encode(record) }
    files = collected.value
    try JSONScanner(of: json, subject: "record")
    guard let marked = try? JSON(parsing: json).object else {
      throw BreedError(
        .invalidRequest, "A record must be encoded as a JSON object, and this \(type(of: record)) is not.")
    }
    for (key, value) in marked {
      if value.object?[Self.fileMark] != nil { fileKeys.append(key) }
      fields[key] = try Self.unmarked(value, under: key, isNested: false)
    }
    if let size = files.values.map(\.count).max(), size > StoredFile.sizeLimit {
      throw BreedError(.tooLarge, "The change was not stored, as a file has \(size) bytes, and the limit is 25 MiB.")
    }
  }

  private static func unmarked(_ value: JSON, under key: String, isNested: Bool) throws -> JSON {
    if let items = value.list { return .list(try items.map { try unmarked($0, under: key, isNested: true) }) }
    guard let members = value.object else { return value }
    guard let text = members[fileMark]?.text else {
      return .object(try members.mapValues { try unmarked($0, under: key, isNested: true) })
    }
    guard !isNested || StoredFile(token: text) == nil else {
      throw BreedError(
        .invalidRequest, "A new file must be a field of the record itself, and this one is inside \"\(key.excerpt())\"."
      )
    }
    return .text(text)
  }
}
