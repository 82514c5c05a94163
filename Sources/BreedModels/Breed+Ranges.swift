import Foundation
import WebGroundwork

extension Breed {
  /// ``lifeSpan`` as numbers, from text such as "14 - 15", "12–17 years" or "10"; `nil` if it says anything more.
  public var lifeSpanYears: ClosedRange<Double>? {
    lifeSpan.flatMap { ClosedRange(text: $0, units: ["years", "year", "yrs", "yr", "y"]) }
  }

  /// ``temperament`` as a list, in lowercase and without repeats.
  public var temperaments: [String] {
    var seen: Set<String> = []
    let items = (temperament ?? "").lowercased().replacingOccurrences(of: ";", with: ",").items
    return items.filter { seen.insert($0).inserted }
  }
}

extension Breed.Weight {
  private static let metricUnits: [String] = ["kilograms", "kilogram", "kilos", "kgs", "kg"]
  private static let imperialUnits: [String] = ["pounds", "pound", "lbs", "lb"]

  /// The range in kilograms. It is converted from pounds if only those can be read. A range by sex spans both.
  public var kilograms: ClosedRange<Double>? {
    func range(_ text: String?, units: [String]) -> ClosedRange<Double>? {
      text.flatMap { Self.span(of: Self.isBySex($0) ? Self.parts(of: $0) : [$0], units: units) }
    }
    if let kilograms = range(metric, units: Self.metricUnits) { return kilograms }
    let kilogramsPerPound = 0.453_592_37
    return range(imperial, units: Self.imperialUnits)
      .map { $0.lowerBound * kilogramsPerPound...$0.upperBound * kilogramsPerPound }
  }

  /// Reads a weight that names its units, such as "4-6 kg" or "Male: 9–12 lb (4–5.5 kg), female: 7–9 lb (3–4 kg)".
  /// Returns nil if the text says anything more.
  package init?(text: String) {
    guard text.utf8.count <= 200 else { return nil }
    let parts = Self.parts(of: text)
    let metricParts = parts.filter { $0.contains("k") }
    let imperialParts = parts.filter { $0.contains("lb") || $0.contains("pound") }
    self.init(
      metric: Self.span(of: metricParts, units: Self.metricUnits)?.text,
      imperial: Self.span(of: imperialParts, units: Self.imperialUnits)?.text)
    let readCount = (metric == nil ? 0 : metricParts.count) + (imperial == nil ? 0 : imperialParts.count)
    let hasOneRangeForEachUnit = metricParts.count <= 1 && imperialParts.count <= 1
    guard readCount == parts.count, readCount > 0, hasOneRangeForEachUnit || Self.isBySex(text) else { return nil }
  }

  package static func isBySex(_ text: String) -> Bool { text.lowercased().contains("male") }

  private static func parts(of text: String) -> [String] {
    var text = text.lowercased()
    for separator in ["females", "female", "males", "male", ", ", " and ", " or "] {
      text = text.replacingOccurrences(of: separator, with: ";")
    }
    return text.split { ";:/|()".contains($0) || $0.isNewline }.map { String($0).trimmed }.filter { !$0.isEmpty }
  }

  /// Returns nil unless every part is a range.
  private static func span(of parts: [String], units: [String]) -> ClosedRange<Double>? {
    let ranges = parts.compactMap { ClosedRange(text: $0, units: units) }
    guard ranges.count == parts.count, let low = ranges.map(\.lowerBound).min(),
      let high = ranges.map(\.upperBound).max()
    else { return nil }
    return low...high
  }
}

extension Breed.Detail {
  /// A number, or a text such as "4" or "20 - 25".
  var range: ClosedRange<Double>? {
    if let number { return number.isNaN ? nil : number...number }
    guard let text, text.utf8.count <= 40, text.first?.isLetter == false else { return nil }
    return Int(text).map { Double($0)...Double($0) } ?? ClosedRange(text: text, units: [])
  }
}

extension ClosedRange<Double> {
  /// Such as "4-6", or "4" if both ends are the same.
  fileprivate var text: String {
    let ends = lowerBound == upperBound ? [lowerBound] : [lowerBound, upperBound]
    return ends.map { Breed.Detail($0).description }.joined(separator: "-")
  }

  /// Reads one number, or two with a dash or "to" between them. Each may be followed by one of `units`.
  fileprivate init?(text: String, units: [String]) {
    var text = text.lowercased()
    for separator in ["to", "–", "—", "‐", "‑", "−", "~"] { text = text.replacingOccurrences(of: separator, with: "-") }
    let parts = text.split(separator: "-", omittingEmptySubsequences: false)
    let numbers = parts.compactMap { Self.number(in: String($0).trimmed, units: units) }
    guard numbers.count == parts.count, numbers.count <= 2, let low = numbers.min(), let high = numbers.max() else {
      return nil
    }
    self = low...high
  }

  private static func number(in text: String, units: [String]) -> Double? {
    let digits = text.prefix { "0123456789.,".contains($0) }
    let unit = String(text.dropFirst(digits.count)).trimmed
    guard unit.isEmpty || units.contains(where: { unit == $0 || unit == $0 + "." }) else { return nil }
    // A comma is a decimal mark, unless three digits follow it: "4,500" could as well be thousands.
    guard digits.count < 16, digits.components(separatedBy: ",").dropFirst().allSatisfy({ $0.count < 3 }) else {
      return nil
    }
    return Double(digits.replacingOccurrences(of: ",", with: "."))
  }
}
