import Foundation

/// How to read one key's numbers if each of their dots has three digits after it, as in "1.250". Such a dot may be a
/// decimal point, or may separate thousands.
struct DottedNumbers: Sendable {
  private static let grouped: String = #"(?<![\d.,])[1-9]\d{0,2}(\.\d{3})+(?!\d|\.\d)"#

  /// One of the values that have such a dot.
  let example: String
  let areThousands: Bool
  /// Whether some value allows only this reading, as "1.250.000" and "1.250,50" do.
  let isCertain: Bool

  /// Returns nil if no number has a dot, or if one of the dots can only be a decimal point.
  init?(among values: [Breed.Detail]) {
    let dotted = values.filter { $0.number == nil ? $0.text?.hasDotInNumber == true : $0.integer == nil }
    let texts = dotted.compactMap(\.text)
    guard let first = texts.first, texts.count == dotted.count,
      texts.allSatisfy({
        !$0.replacingOccurrences(of: Self.grouped, with: "", options: .regularExpression).hasDotInNumber
      })
    else { return nil }
    example = first
    isCertain = texts.contains { $0.range(of: #"\.\d{3}[.,]\d"#, options: .regularExpression) != nil }
    // Beside 900, "1.250" is more likely 1250. Beside 4, it is more likely one and a quarter.
    let plain = values.filter { $0.text?.hasDotInNumber != true }.compactMap { $0.quantity?.range.upperBound }
    areThousands = isCertain || (plain.contains { $0 >= 100 } && plain.allSatisfy { $0 == 0 || $0 >= 100 })
  }

  /// Removes the dots that separate thousands.
  func normalized(_ text: String) -> String {
    guard areThousands else { return text }
    return text.replacingOccurrences(of: #"(?<=\d)\.(?=\d{3}(?!\d))"#, with: "", options: .regularExpression)
  }
}

extension String {
  var hasDotInNumber: Bool {
    zip(utf8, utf8.dropFirst()).contains { $0 == UInt8(ascii: ".") && (0x30...0x39).contains($1) }
  }
}
