import WebGroundwork

/// The store's own id of a record. Later rows have higher ones.
///
/// Its name has a form that no ordinary text has, so it can be found in a path, a query or a field. Each store starts
/// at a random number, so the id of another account's row is unknown.
package struct RowID: Sendable, Hashable, Comparable {
  private static let prefix: String = "row~"
  private static let digitCount: Int = 11
  /// The lowest number that has that many digits in base 36.
  private static let lowest: Int64 = 3_656_158_440_062_976

  let number: Int64

  init(_ number: Int64) {
    self.number = number
  }

  package init?(name: String) {
    guard name.utf8.count == Self.prefix.utf8.count + Self.digitCount, name.hasPrefix(Self.prefix),
      let number = Int64(name.dropFirst(Self.prefix.count), radix: 36), number >= Self.lowest
    else { return nil }
    self.number = number
  }

  package static func < (lhs: RowID, rhs: RowID) -> Bool { lhs.number < rhs.number }

  static func randomStart() -> RowID { RowID(.random(in: lowest..<30 * lowest)) }

  /// The ids that occur anywhere in a text, in order.
  static func all(in text: String) -> [RowID] {
    guard text.utf8.contains(UInt8(ascii: "~")) else { return [] }
    return text.components(separatedBy: prefix).dropFirst().compactMap { RowID(name: prefix + $0.prefix(digitCount)) }
  }

  package var name: String { Self.prefix + String(number, radix: 36) }
}

extension RowID: Codable {
  package init(from decoder: any Decoder) throws {
    self.init(try Int64(from: decoder))
  }

  package func encode(to encoder: any Encoder) throws { try number.encode(to: encoder) }
}

/// Gives the server's id of a row, or nil to leave the row's id as it is.
typealias RowResolver = (RowID) throws -> JSON?

extension String {
  /// This link, with the server's ids in place of those of rows.
  func replacingRowIDs(by resolve: RowResolver) rethrows -> String {
    try RowID.all(in: self).reduce(self) { link, row in
      guard let id = try resolve(row)?.scalarText else { return link }
      return link.replacingOccurrences(of: row.name, with: id.asSegment)
    }
  }

  /// This text, with the server's ids in place of those of rows. An id is escaped only where it is part of a link.
  fileprivate func replacingWords(by resolve: RowResolver) rethrows -> String {
    try RowID.all(in: self).reduce(self) { text, row in
      guard let id = try resolve(row)?.scalarText else { return text }
      let linked = ["/", "="].reduce(text) { $0.replacingOccurrences(of: $1 + row.name, with: $1 + id.asSegment) }
      return linked.replacingOccurrences(of: row.name, with: id)
    }
  }

  /// Whether one of its words is a row's id, as in a link, in `cat:ID` or in a mention.
  fileprivate var namesRow: Bool {
    utf8.contains(UInt8(ascii: "~"))
      && split { !$0.isASCII || !($0.isLetter || $0.isNumber || $0 == "~") }.contains { RowID(name: String($0)) != nil }
  }

  /// The text escaped as one segment of a path, or as one value of a query.
  var asSegment: String { addingPercentEncoding(withAllowedCharacters: .unreserved) ?? "" }
}

extension JSON {
  /// The ids of rows that are among its texts and keys.
  var rowIDs: [RowID] {
    switch self {
    case .text(let text): RowID(name: text).map { [$0] } ?? (text.namesRow ? RowID.all(in: text) : [])
    case .list(let items): items.flatMap(\.rowIDs)
    case .object(let members): members.keys.compactMap(RowID.init(name:)) + members.values.flatMap(\.rowIDs)
    case .null, .flag, .number: []
    }
  }

  /// This value, with the server's ids in place of the texts and keys that are ids of rows.
  func replacingRowIDs(inTexts: Bool = true, by resolve: RowResolver) rethrows -> JSON {
    switch self {
    case .text(let text) where inTexts:
      return try RowID(name: text).flatMap(resolve)
        ?? (text.namesRow ? .text(text.replacingWords(by: resolve)) : self)
    case .list(let items):
      return .list(try items.map { try $0.replacingRowIDs(inTexts: inTexts, by: resolve) })
    case .object(let members):
      var members = try members.mapValues { try $0.replacingRowIDs(inTexts: inTexts, by: resolve) }
      // A dictionary that was decoded has the server's id, so a value under the row's id is the later one.
      for key in members.keys {
        if let id = try RowID(name: key).flatMap(resolve)?.scalarText { members[id] = members.removeValue(forKey: key) }
      }
      return .object(members)
    case .null, .flag, .number, .text:
      return self
    }
  }
}

extension BreedError {
  package static let unknownRow: BreedError = BreedError(
    .invalidRequest, "There is no row with that id. It may have been deleted, or belong to another list or account.")
  static let unknownReference: BreedError = BreedError(
    .invalidRequest, "It refers to a record that was discarded or deleted, or that belongs to another account.")
}
