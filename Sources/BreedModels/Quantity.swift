import Foundation
import WebGroundwork

/// A number or a range, with its unit, as people write it in a feed: "10", "10-13 inches" or "12 à 15 ans".
package struct Quantity: Sendable, Hashable {
  static let kilograms: String = "kg"
  static let pounds: String = "lb"
  static let years: String = "years"

  private static let lengthLimit: Int = 200
  private static let dashes: Set<Character> = ["-", "–", "—", "‐", "‑", "−", "~"]
  /// The words that may come between the ends of a range, as a dash does.
  private static let connectors: Set<String> = ["to", "à", "a", "bis", "tot", "til", "till", "do", "до"]
  private static let sexes: Set<String> = [
    "male", "males", "female", "females", "mâle", "mâles", "femelle", "femelles",
  ]
  /// Words that follow a number and are no unit, since they make the range open.
  private static let bounds: Set<String> = ["plus", "max", "maximum", "min", "minimum", "up", "more", "less"]
  private static let unitsBySpelling: [String: String] = [
    kilograms: "kg kgs kilo kilos kilogram kilograms", pounds: "lb lbs pound pounds",
    years: "y yr yrs year years an ans année années año años anos anni jahr jahre jaar år lat лет",
    "inches": "in ins inch inches \" ″ ”", "cm": "cm cms centimeter centimeters centimetre centimetres",
  ].reduce(into: [:]) { units, entry in
    for spelling in entry.value.split(separator: " ") { units[String(spelling)] = entry.key }
  }

  private enum Token: Equatable {
    case number(Double)
    case word(String)
    case dash
    /// Punctuation between two ranges.
    case separator
  }

  let range: ClosedRange<Double>
  /// In one spelling for each unit; nil for bare numbers.
  let unit: String?

  /// Reads numbers that have one unit throughout, or ranges by sex, which are joined into one that spans them.
  /// Returns nil if the text contains anything else.
  package init?(text: String) {
    guard let parts = Self.parts(of: text), let only = Self.span(of: parts, isBySex: Self.isBySex(text)) else {
      return nil
    }
    self = only
  }

  init(range: ClosedRange<Double>, unit: String?) {
    self.range = range
    self.unit = unit
  }

  package static func isBySex(_ text: String) -> Bool {
    text.lowercased().split { !$0.isLetter }.contains { sexes.contains(String($0)) }
  }

  /// Each range in the text. Returns nil if anything else is in it, besides punctuation and the names of the sexes.
  static func parts(of text: String) -> [Quantity]? {
    guard text.utf8.count <= lengthLimit, text.contains(where: \.isNumber), var tokens = tokens(in: text) else {
      return nil
    }
    // In "males - 75 to 105", the dash belongs to the word and not to a range.
    let isSex: (Token?) -> Bool = { if case .word(let word)? = $0 { sexes.contains(word) } else { false } }
    tokens = tokens.indices.map { index in
      let isBesideSex = isSex(tokens[..<index].last) || isSex(tokens.dropFirst(index + 1).first)
      return isSex(tokens[index]) || (tokens[index] == .dash && isBesideSex) ? .separator : tokens[index]
    }
    let groups = tokens.split(separator: .separator)
    let parts = groups.compactMap(Quantity.init(tokens:))
    return parts.count == groups.count ? parts : nil
  }

  /// One range that covers all of `parts`. Several are joined only if they are by sex and have at most one unit.
  static func span(of parts: [Quantity], isBySex: Bool) -> Quantity? {
    let units = Set(parts.compactMap(\.unit))
    guard parts.count == 1 || isBySex, units.count <= 1, let low = parts.map(\.range.lowerBound).min(),
      let high = parts.map(\.range.upperBound).max()
    else { return nil }
    return Quantity(range: low...high, unit: units.first)
  }

  /// The range in `target`. Bare numbers are taken to be in it, and only pounds and kilograms are converted.
  func range(in target: String?) -> ClosedRange<Double>? {
    let kilogramsPerPound = 0.453_592_37
    switch (unit, target) {
    case (nil, _), (target, _): return range
    case (Self.pounds, Self.kilograms):
      return range.lowerBound * kilogramsPerPound...range.upperBound * kilogramsPerPound
    case (Self.kilograms, Self.pounds):
      return range.lowerBound / kilogramsPerPound...range.upperBound / kilogramsPerPound
    default: return nil
    }
  }

  /// Reads `NUMBER [UNIT]`, or two of those with a dash between them.
  private init?(tokens: ArraySlice<Token>) {
    let ends = tokens.split(separator: .dash, omittingEmptySubsequences: false)
    var numbers: [Double] = []
    var units: Set<String> = []
    for end in ends {
      guard case .number(let number)? = end.first, end.count <= 2, ends.count <= 2 else { return nil }
      numbers.append(number)
      guard end.count == 2 else { continue }
      guard case .word(let word)? = end.last, !Self.bounds.contains(word) else { return nil }
      units.insert(
        Self.unitsBySpelling[word] ?? (word.count > 2 && word.hasSuffix("s") ? String(word.dropLast()) : word))
    }
    guard units.count <= 1, let low = numbers.min(), let high = numbers.max() else { return nil }
    self.init(range: low...high, unit: units.first)
  }

  private static func tokens(in text: String) -> [Token]? {
    var tokens: [Token] = []
    var rest = text.lowercased()[...]
    while let first = rest.first {
      var length = 1
      if first.isNumber || (first == "." && rest.dropFirst().first?.isNumber == true) {
        var digits = rest.prefix { $0.isNumber || $0 == "." || $0 == "," }
        while digits.last?.isNumber == false { digits = digits.dropLast() }
        // A comma is a decimal mark, unless three digits follow it: in "4,500" it could be a thousands separator.
        // A longer whole part is a code, whereas a long fraction is only the noise of a conversion.
        guard digits.prefix(while: \.isNumber).count < 16,
          digits.components(separatedBy: ",").dropFirst().allSatisfy({ $0.count != 3 }),
          let number = Double(digits.replacingOccurrences(of: ",", with: "."))
        else { return nil }
        tokens.append(.number(number))
        length = digits.count
      } else if first.isLetter {
        let word = String(rest.prefix(while: \.isLetter))
        tokens.append(connectors.contains(word) ? .dash : ["and", "or"].contains(word) ? .separator : .word(word))
        length = word.count
      } else if dashes.contains(first) {
        tokens.append(.dash)
      } else if "\"″”%".contains(first) {
        tokens.append(.word(String(first)))
      } else if ",;:/|()[]=".contains(first) || first.isNewline {
        tokens.append(.separator)
      } else if !first.isWhitespace, first != "." {
        return nil
      }
      rest = rest.dropFirst(length)
    }
    return tokens
  }
}
