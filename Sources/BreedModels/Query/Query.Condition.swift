import WebGroundwork

extension BreedCatalog.Query {
  /// Something that a breed must meet. A range meets it only as a whole, and an unknown value meets none.
  public struct Condition: Sendable, Hashable {
    package enum Rule: Sendable, Hashable {
      case flag(Bool)
      case within(ClosedRange<Double>)
      case equals(String)
    }

    private let key: String
    private let rule: Rule

    /// `key` is one of the catalogue's `keys`.
    package init(_ key: String, _ rule: Rule) {
      self.key = key
      self.rule = rule
    }

    /// The feed says that the breed has this trait.
    public static func has(_ trait: Breed.Trait) -> Condition { Condition(trait.rawValue, .flag(true)) }

    /// The feed says that it does not.
    public static func lacks(_ trait: Breed.Trait) -> Condition { Condition(trait.rawValue, .flag(false)) }

    /// Its rating is in this range.
    public static func rating(_ trait: Breed.Trait, in range: ClosedRange<Int>) -> Condition {
      Condition(trait.rawValue, .within(Double(range.lowerBound)...Double(range.upperBound)))
    }

    /// This is its origin or one of them, whatever the case and accents.
    public static func origin(_ place: String) -> Condition { Condition("origin", .equals(place)) }

    /// Its whole range of weight, in kilograms, is in this one.
    public static func weight(in kilograms: ClosedRange<Double>) -> Condition {
      Condition("weight", .within(kilograms))
    }

    /// Its whole range of life, in years, is in this one.
    public static func lifeSpan(in years: ClosedRange<Double>) -> Condition { Condition("life_span", .within(years)) }

    /// Returns whether the breed at a position meets it.
    func test(in catalog: BreedCatalog) -> (Int) -> Bool {
      let value = catalog.values(under: key)
      let range = catalog.ranges(under: key)
      switch rule {
      case .flag(let flag):
        return { value($0)?.truth == flag }
      case .within(let bounds):
        return { range($0).map { bounds.contains($0.lowerBound) && bounds.contains($0.upperBound) } ?? false }
      case .equals(let text):
        if let number = Breed.Detail(text).range, catalog.breeds.indices.contains(where: { range($0) != nil }) {
          return { range($0) == number }
        }
        let wanted = FoldedText(text)
        return { position in
          guard let whole = value(position)?.description else { return false }
          // "Iran (Persia)" and "calm, loyal" each name two things.
          let items = whole.unicodeScalars.split { ",;/()".unicodeScalars.contains($0) }.map { String($0) }
          return wanted.isEmpty ? whole == text : Set(items + [whole]).contains { FoldedText($0) == wanted }
        }
      }
    }
  }
}
