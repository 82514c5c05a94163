import Foundation
import WebGroundwork

extension Breed {
  /// ``lifeSpan`` as numbers, from text such as "14 - 15", "12 à 15 ans" or "10"; `nil` if it says anything more.
  public var lifeSpanYears: ClosedRange<Double>? {
    lifeSpan.flatMap(Quantity.init(text:))?.range(in: Quantity.years)
  }

  /// ``temperament`` as a list, in lowercase and without repeats.
  public var temperaments: [String] {
    var seen: Set<String> = []
    let items = (temperament ?? "").lowercased().replacingOccurrences(of: ";", with: ",").items
    return items.filter { seen.insert($0).inserted }
  }
}

extension Breed.Weight {
  /// The range in kilograms. It is converted from pounds if only those can be read. A range by sex spans both.
  public var kilograms: ClosedRange<Double>? {
    func range(of text: String?, in unit: String) -> ClosedRange<Double>? {
      guard let quantity = text.flatMap(Quantity.init(text:)), quantity.unit ?? unit == unit else { return nil }
      return Quantity(range: quantity.range, unit: unit).range(in: Quantity.kilograms)
    }
    return range(of: metric, in: Quantity.kilograms) ?? range(of: imperial, in: Quantity.pounds)
  }

  /// Reads a weight that names its units, such as "4-6 kg" or "Male: 9–12 lb (4–5.5 kg), female: 7–9 lb (3–4 kg)".
  /// Returns nil if the text contains anything else.
  package init?(text: String) {
    let parts = Quantity(text: text).map { [$0] } ?? Quantity.parts(of: text) ?? []
    let spans = Dictionary(grouping: parts, by: \.unit).mapValues {
      Quantity.span(of: $0, isBySex: Quantity.isBySex(text))
    }
    let isReadable = spans.allSatisfy { [Quantity.kilograms, Quantity.pounds].contains($0.key) && $0.value != nil }
    guard isReadable, !spans.isEmpty else { return nil }
    self.init(metric: spans[Quantity.kilograms]??.range.text, imperial: spans[Quantity.pounds]??.range.text)
  }
}

extension Breed.Detail {
  /// A number, or a text such as "4" or "20 - 25 cm".
  var quantity: Quantity? {
    if let number = number ?? text?.plainNumber {
      return number.isNaN ? nil : Quantity(range: number...number, unit: nil)
    }
    return text.flatMap(Quantity.init(text:))
  }
}

extension String {
  /// A number as a program writes it, such as "7", "-3.5" or "1e-05". A code such as "12e4" is none.
  fileprivate var plainNumber: Double? {
    if let integer = Int(self) { return Double(integer) }
    let bytes = utf8
    guard bytes.allSatisfy("0123456789.+-eE".utf8.contains), bytes.contains(where: ".+-".utf8.contains) else {
      return nil
    }
    return Double(self).flatMap { $0.isFinite ? $0 : nil }
  }
}

extension ClosedRange<Double> {
  /// Such as "4-6", or "4" if both ends are the same.
  fileprivate var text: String {
    let ends = lowerBound == upperBound ? [lowerBound] : [lowerBound, upperBound]
    return ends.map { Breed.Detail($0).description }.joined(separator: "-")
  }
}
