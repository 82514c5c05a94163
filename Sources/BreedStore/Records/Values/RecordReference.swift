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
  /// True while an outbox's action is encoded. A reference to a sent record is then its server's id and its row's. The
  /// first outlasts a delete, and the second shows that the action has to follow the earlier changes to records.
  @TaskLocal package static var isInAction: Bool = false

  private let id: JSON
  /// The server's id that an action has stored with the row's, for when the store no longer knows that row.
  private var storedID: JSON?

  /// Refers to the record of a row. Any other text is taken for the server's id of a record.
  public init(_ rowID: String) {
    id = .text(rowID)
  }

  /// Reads a number or a text.
  public init(from decoder: any Decoder) throws {
    let value = try decoder.singleValueContainer().decode(JSON.self)
    if let pair = value.list, pair.count == 2, pair[1].text.flatMap(RowID.init(name:)) != nil {
      (storedID, id) = (pair[0], pair[1])
    } else {
      id = value
    }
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
    // The store gets the row's id, so that it can tell later whether the server's id still names that record.
    guard EncodedRecord.files == nil, let resolved else { return try container.encode(id) }
    try container.encode(Self.isInAction && row != nil ? JSON.list([resolved, id]) : resolved)
  }

  private var resolved: JSON? { row.map { RecordStore.serverID(ofAny: $0) ?? storedID } ?? id }
}
