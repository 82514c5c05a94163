import WebGroundwork

/// A field of a record that is a file, such as a photo.
///
/// A new one is stored with its change, and is uploaded as multipart. One that the server has decodes from its link or
/// its name, and is not uploaded again.
///
/// ```swift
/// try cats.update(id) { $0.photo = RecordFile(jpeg, named: "tom.jpg") }
/// ```
public struct RecordFile: Sendable, Hashable, Codable {
  /// The server's link or name, or the token of a file that is not sent yet.
  package let text: String
  /// The bytes of a file that has just been made.
  package private(set) var data: Data?

  /// Creates a file of up to 25 MiB. The extension of `name` gives its type.
  public init(_ data: Data, named name: String) {
    text = StoredFile(id: UUID().uuidString, name: name).token
    self.data = data
  }

  /// Reads a link or a name.
  public init(from decoder: any Decoder) throws {
    text = try decoder.singleValueContainer().decode(String.self)
  }

  /// The file's name, which the server may have changed.
  public var name: String {
    // A path on the server's own host is escaped as a link is, and may have a signature in its query.
    let link = text.hasPrefix("/") ? URL(string: text) : url
    return stored?.name ?? link?.lastPathComponent ?? String(text.split(separator: "/").last ?? "")
  }

  /// Where the server has the file; `nil` until it is sent, and if the server gives only a name.
  public var url: URL? { stored == nil ? URL(link: text).flatMap { $0.isWebLink ? $0 : nil } : nil }

  /// Nil once the server has it.
  package var stored: StoredFile? { StoredFile(token: text) }

  /// Returns whether both are the same file.
  public static func == (lhs: RecordFile, rhs: RecordFile) -> Bool { lhs.text == rhs.text }

  /// Hashes its link, its name or its id.
  public func hash(into hasher: inout Hasher) { hasher.combine(text) }

  /// Writes the server's link or name. A new file can be encoded only as part of a change to a record.
  public func encode(to encoder: any Encoder) throws {
    var container = encoder.singleValueContainer()
    guard let files = EncodedRecord.files else {
      guard stored != nil else { return try container.encode(text) }
      let reason = "A new file is sent only as a field of a record, by `create` or `update`"
      throw EncodingError.invalidValue(self, .init(codingPath: encoder.codingPath, debugDescription: reason))
    }
    if let data { files.withLock { $0[text] = data } }
    try container.encode([EncodedRecord.fileMark: text])
  }
}

/// A file that waits in the store. The JSON of its change has a token in its place.
package struct StoredFile: Sendable, Hashable {
  static let sizeLimit: Int = 25 << 20
  private static let prefix: String = "file~"

  let id: String
  let name: String

  var token: String { "\(Self.prefix)\(id)/\(name)" }
}

extension StoredFile {
  init?(token: String) {
    guard token.hasPrefix(Self.prefix) else { return nil }
    let rest = token.unicodeScalars.dropFirst(Self.prefix.count)
    guard UUID(uuidString: String(rest.prefix(36))) != nil else { return nil }
    self.init(id: String(rest.prefix(36)), name: String(rest.dropFirst(37)))
  }
}
