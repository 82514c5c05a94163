import BreedStore
import WebGroundwork

/// Fits text to a terminal's columns. Its output never contains control characters.
enum TextLayout {
  /// The East Asian wide and full-width blocks. `wcwidth` would depend on the locales that are installed.
  private static let wideRanges: [ClosedRange<UInt32>] = [
    0x1100...0x115F, 0x2E80...0x303E, 0x3041...0xA4CF, 0xA960...0xA97F, 0xAC00...0xD7A3, 0xF900...0xFAFF,
    0xFE10...0xFE19, 0xFE30...0xFE6F, 0xFF00...0xFF60, 0xFFE0...0xFFE6, 0x2_0000...0x3_FFFD,
  ]

  static func columns(of text: some StringProtocol) -> Int {
    text.reduce(0) { $0 + columns(of: $1) }
  }

  /// Truncates `text` with an ellipsis, or pads it, to exactly `width` columns.
  static func fit(_ text: String, width: Int) -> String {
    let text = text.printable
    let shown = columns(of: text) <= width ? text : prefix(of: text[...], width: width - 1) + "…"
    return shown + String(repeating: " ", count: max(width - columns(of: shown), 0))
  }

  /// Breaks `text` into lines, unless `width` is nil. A link stays whole, so that it can be opened.
  static func wrap(_ text: String, width: Int?) -> [String] {
    guard let width = width.map({ min(max($0, 10), 100) }) else { return [text.printable] }
    var lines: [String] = []
    var used = 0
    for var word in text.printable.split(separator: " ") {
      let size = columns(of: word)
      if !lines.isEmpty, used + 1 + size <= width {
        lines[lines.count - 1] += " " + word
        used += 1 + size
        continue
      }
      let isLink = word.contains("://") || word.hasPrefix("/")
      while !word.isEmpty {
        let piece = isLink ? word : prefix(of: word, width: width)
        lines.append(String(piece))
        word = word[piece.endIndex...]
        used = columns(of: piece)
      }
    }
    return lines
  }

  /// Lays out labels beside their wrapped values. A label that is too wide gets a line of its own.
  static func definitions(_ pairs: [(String, String)], width: Int?, label paint: (String) -> String = { $0 })
    -> [String]
  {
    let room = width.map { min($0 / 2, 26) } ?? .max
    let indent = (pairs.map { columns(of: $0.0) }.filter { $0 <= room }.max() ?? 0) + 2
    let margin = String(repeating: " ", count: indent)
    return pairs.flatMap { label, value in
      let lines = wrap(value, width: width.map { $0 - indent })
      guard columns(of: label) <= room else { return [paint(label)] + lines.map { margin + $0 } }
      return [paint(label) + margin.dropFirst(columns(of: label)) + (lines.first ?? "")]
        + lines.dropFirst().map { margin + $0 }
    }
  }

  /// Lays out rows of a label and its values in columns of equal width, below the first row. In a pipe, tabs separate
  /// them.
  static func sideBySide(_ rows: [[String]], width: Int?, style: Style) -> [String] {
    guard let width else { return rows.map { $0.map(\.printable).joined(separator: "\t") } }
    let labelWidth = min(rows.map { columns(of: $0[0]) }.max() ?? 0, max(width / 3, 10))
    let valueWidth = min(max((width - labelWidth) / (rows[0].count - 1) - 2, 10), 40)
    let widths = [labelWidth] + Array(repeating: valueWidth, count: rows[0].count - 1)
    return rows.enumerated().flatMap { number, row in
      let cells = zip(row, widths).map { wrap($0, width: $1) }
      return (0..<(cells.map(\.count).max() ?? 0)).map { line in
        let parts = zip(cells, widths).map { fit($0.dropFirst(line).first ?? "", width: $1) }
        let values = String(parts.dropFirst().joined(separator: "  ").reversed().drop { $0 == " " }.reversed())
        return style.dim(parts[0]) + "  " + (number == 0 ? style.bold(values) : values)
      }
    }
  }

  private static func prefix(of text: Substring, width: Int) -> Substring {
    var used = 0
    return text.prefix {
      used += columns(of: $0)
      return used <= width
    }
  }

  private static func columns(of character: Character) -> Int {
    guard !character.isASCII, let first = character.unicodeScalars.first else { return 1 }
    if [.nonspacingMark, .enclosingMark, .format].contains(first.properties.generalCategory) { return 0 }
    let isEmoji = first.properties.isEmojiPresentation || character.unicodeScalars.contains("\u{FE0F}")
    return isEmoji || wideRanges.contains { $0.contains(first.value) } ? 2 : 1
  }
}
