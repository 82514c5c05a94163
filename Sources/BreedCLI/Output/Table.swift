import BreedStore
import WebGroundwork

/// Rows of cells: aligned under titles on a terminal, and separated by tabs in a pipe.
struct Table {
  private static let gap: String = "  "
  /// A column that would be cut shorter than this is left out.
  private static let narrowest: Int = 10

  let titles: [String]
  let rows: [[String?]]

  func lines(width: Int?, style: Style) -> [String] {
    guard let width else {
      return rows.map { row in
        let cells = row[...(row.lastIndex { $0 != nil } ?? 0)].map { ($0 ?? "").printable }
        return ([style.bold(cells[0])] + cells.dropFirst()).joined(separator: "\t")
      }
    }
    let columns = layout(in: width)
    func line(_ cells: [String?], paintFirst: (String) -> String) -> String {
      let last = columns.lastIndex { cells[$0.index] != nil } ?? 0
      let fitted = columns[...last].map { TextLayout.fit(cells[$0.index] ?? "", width: $0.width) }
      let texts = fitted.dropLast() + [fitted[last].trimmed]
      return ([paintFirst(texts[0])] + texts.dropFirst()).joined(separator: Self.gap)
    }
    return rows.isEmpty ? [] : [style.dim(line(titles) { $0 })] + rows.map { line($0, paintFirst: style.bold) }
  }

  /// Assigns widths to the non-empty columns from left to right, until there is no room left.
  private func layout(in width: Int) -> [(index: Int, width: Int)] {
    var columns: [(index: Int, width: Int)] = []
    var room = max(width, 2)
    for index in titles.indices {
      let sizes = rows.compactMap { $0[index].map { TextLayout.columns(of: $0.printable) } }
      guard let longest = sizes.max() else { continue }
      // One very long name must not push out every other column.
      let wanted = min(max(longest, titles[index].count), index == 0 ? max(width / 2, 32) : .max)
      guard index == 0 || room >= min(wanted, Self.narrowest) else { break }
      columns.append((index, min(wanted, room)))
      room -= wanted + Self.gap.count
    }
    return columns
  }
}
