import BreedSupport
import Foundation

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
  /// The range in kilograms. It is converted from pounds if only those can be read.
  public var kilograms: ClosedRange<Double>? {
    if let range = metric.flatMap({ ClosedRange(text: $0, units: ["kilograms", "kilos", "kgs", "kg"]) }) {
      return range
    }
    let pounds = imperial.flatMap { ClosedRange(text: $0, units: ["pounds", "lbs", "lb"]) }
    let kilogramsPerPound = 0.453_592_37
    return pounds.map { $0.lowerBound * kilogramsPerPound...$0.upperBound * kilogramsPerPound }
  }
}

extension ClosedRange<Double> {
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
