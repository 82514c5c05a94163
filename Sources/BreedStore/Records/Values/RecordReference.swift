import WebGroundwork

/// A field that names another record, also one that has not been sent yet.
///
/// It decodes from a number or a text. Two references to one record are equal, even if one was taken before that record
/// had its id.
///
/// ```swift
/// try notes.create(Note(cat: RecordReference(tom), text: "Shy"))
/// ```
public struct RecordReference: Sendable, Hashable, Codable, CustomStringConvertible {
  /// True while a change or an action is encoded for the store. The row's id shows later whether the server's id still
  /// names that record, and that an action has to follow the record's changes.
  @TaskLocal package static var keepsRowID: Bool = false

  private let id: JSON

  /// Refers to the record of a row. Any other text is taken for the server's id of a record.
  public init(_ rowID: String) {
    id = .text(rowID)
  }

  /// Reads a number or a text.
  public init(from decoder: any Decoder) throws {
    id = try decoder.singleValueContainer().decode(JSON.self)
    guard id.scalarText?.isEmpty == false else {
      throw DecodingError.typeMismatch(Self.self, .init(codingPath: decoder.codingPath, debugDescription: "Not an id."))
    }
  }

  /// The server's id of the record; `nil` until it has been created there.
  public var serverID: String? { resolved?.scalarText }

  /// The server's id, or else the row's. Either names the record in a path or a query.
  public var description: String { (resolved ?? id).scalarText ?? "" }

  /// Nil if it was made from the server's id.
  package var row: RowID? { id.text.flatMap(RowID.init(name:)) }

  /// Returns whether both name the same record.
  public static func == (lhs: RecordReference, rhs: RecordReference) -> Bool {
    lhs.id == rhs.id || lhs.description.isSameID(as: rhs.description)
  }

  /// Hashes nothing, because a reference to an unsent record becomes equal to one with an id that is not known yet. To
  /// group many records, use a row's `id` as the key.
  public func hash(into hasher: inout Hasher) {}

  /// Writes the server's id with the server's type, or else the row's id.
  public func encode(to encoder: any Encoder) throws {
    var container = encoder.singleValueContainer()
    try container.encode(Self.keepsRowID ? id : resolved ?? id)
  }

  private var resolved: JSON? { row.map(RecordStore.serverID(ofAny:)) ?? id }
}
