import BreedStore
import WebGroundwork

/// Breeds as a table for a spreadsheet, by RFC 4180.
enum CSV {
  /// Without a byte order mark, Excel reads UTF-8 as its system's encoding.
  static func table(of breeds: [Breed], columns: [String]) -> Data {
    let rows = breeds.map(\.flattened).map { values in columns.map { values[$0] } }
    let lines = ([columns.map(Breed.Detail.init)] + rows).map { $0.map(cell).joined(separator: ",") + "\r\n" }
    return Data(("\u{FEFF}" + lines.joined()).utf8)
  }

  private static func cell(_ value: Breed.Detail?) -> String {
    guard let value else { return "" }
    guard value.number == nil else { return value.description }
    // Line breaks and tabs are kept. Other control characters are replaced, since a terminal would interpret them.
    var text = value.description.map { ["\n", "\r\n", "\t"].contains($0) ? String($0) : String($0).printable }.joined()
    if let first = text.trimmed.unicodeScalars.first, "=+-@＝＋－＠".unicodeScalars.contains(first) { text = "'" + text }
    // In some locales a spreadsheet splits at semicolons, and a formula could start after one.
    guard text.unicodeScalars.contains(where: "\",;\t\r\n".unicodeScalars.contains) else { return text }
    return "\"" + text.replacingOccurrences(of: "\"", with: "\"\"", options: .literal) + "\""
  }
}
