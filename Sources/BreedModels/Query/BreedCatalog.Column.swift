import WebGroundwork

extension BreedCatalog {
  /// Every breed's value for one field or detail, and how those values can be compared.
  package struct Column: Sendable {
    package enum Kind: String, Sendable {
      case flag, number, text
    }

    /// The key. One inside an object has its path, such as `weight.metric`.
    package let name: String
    /// By the breeds' positions. Nil is unknown.
    let values: [Breed.Detail?]
    private let lazyHasThousands = Lazy<Bool>()
    private let lazyDots = Lazy<DottedNumbers?>()
    private let lazyNumbers = Lazy<Numbers>()
    private let lazyItems = Lazy<[[FoldedText]]>()

    /// The values as numbers in one unit.
    struct Numbers: Sendable {
      var ranges: [ClosedRange<Double>?]
      var unit: String?
      var isConverted: Bool = false
      /// The units that the breeds use, if they cannot be converted into each other. No range is known then.
      var conflictingUnits: [String] = []
    }

    init(name: String, values: [Breed.Detail?], numbers: Numbers? = nil) {
      self.name = name
      self.values = values.map { $0?.text == "" ? nil : $0 }
      guard let numbers else { return }
      _ = lazyNumbers.value { numbers }
      // Those numbers are a weight or a life span, which have no thousands.
      _ = lazyDots.value { nil }
    }

    package var kind: Kind { Kind(of: values.compactMap { $0.map(withoutThousands) }, under: name) }

    /// Whether every value is a yes or a no. That includes ones and zeros, which are also numbers.
    package var isYesOrNo: Bool { values.allSatisfy { $0 == nil || $0?.booleanValue != nil } }

    package var hasNumbers: Bool { numbers.ranges.contains { $0 != nil } }

    package var conflictingUnits: [String] { numbers.conflictingUnits }

    var numbers: Numbers { lazyNumbers.value { Numbers(values.map { $0.map(withoutThousands)?.quantity }) } }

    /// How its numbers are read, if their dots could separate thousands.
    var dots: DottedNumbers? { lazyDots.value { DottedNumbers(among: values.compactMap { $0 }) } }

    /// For each breed, the texts that `=` matches: its whole value, and each thing that the value names.
    var items: [[FoldedText]] {
      lazyItems.value {
        values.map { value in
          guard let whole = value?.description else { return [] }
          // "Iran (Persia)", "calm, loyal" and "Burma and Thailand" each name two things.
          let smallest = whole.unicodeScalars.split(whereSeparator: ",;/()".unicodeScalars.contains).map { String($0) }
          let joined = smallest.flatMap { $0.components(separatedBy: " and ") }.flatMap {
            $0.components(separatedBy: " & ")
          }
          return Set([whole] + whole.listItems + smallest + joined).map(FoldedText.init)
        }
      }
    }

    /// Reads a number that a person typed, such as "5" or "11 lb", in this column's unit.
    package func number(from text: String) -> Double? {
      if let number = Double(dots?.normalized(text) ?? text) { return number.isFinite ? number : nil }
      guard let range = range(from: text), range.lowerBound == range.upperBound else { return nil }
      return range.lowerBound
    }

    func range(from text: String) -> ClosedRange<Double>? {
      withoutThousands(Breed.Detail(text)).quantity?.range(in: numbers.unit)
    }

    /// A comma in a number separates thousands only if every one in this key does. Else "1,250" may be 1.25.
    private func withoutThousands(_ value: Breed.Detail) -> Breed.Detail {
      if let text = value.text, text.hasDotInNumber, let dots, dots.areThousands {
        return Breed.Detail(dots.normalized(text))
      }
      guard let text = value.text, text.utf8.contains(UInt8(ascii: ",")), !text.hasDecimalComma,
        lazyHasThousands.value(orMake: { !values.contains { $0?.text?.hasDecimalComma == true } })
      else { return value }
      return Breed.Detail(text.replacingOccurrences(of: #"(?<=\d),(?=\d)"#, with: "", options: .regularExpression))
    }
  }
}

extension BreedCatalog.Column.Kind {
  /// The one rule for a key's kind. Search, conditions and the command line's output all go by it.
  package init(of values: @autoclosure () -> [Breed.Detail], under key: String) {
    if ["weight", "life_span", "popularity"].contains(where: key.isSpelling) || Breed.Trait.isRating(key) {
      self = .number
      return
    }
    let stated = values().filter { $0.text != "" }
    let isYesOrNo = !stated.isEmpty && stated.allSatisfy { $0.booleanValue != nil }
    // A key that has nothing but ones may as well be a low rating, unless it is one of TheCatAPI's flags.
    let isAllOnes = stated.allSatisfy { $0.description == "1" }
    let isKnownFlag = Breed.Trait.flags.contains { $0.rawValue.isSpelling(of: key) }
    let hasTrueOrFalse = stated.contains { isKnownFlag ? $0.booleanValue != nil : $0.flag != nil }
    if hasTrueOrFalse || (isYesOrNo && !isAllOnes) {
      self = .flag
      return
    }
    // Any text may start with a number and a word, so numbers with units count only if most values have them.
    let quantities = stated.compactMap(\.quantity)
    self = quantities.contains { $0.unit == nil } || quantities.count * 2 > stated.count ? .number : .text
  }
}

extension BreedCatalog.Column.Numbers {
  /// Bare numbers are taken to be in the unit that the others name. If those are kilograms and pounds, they are unknown.
  fileprivate init(_ quantities: [Quantity?]) {
    let units = Set(quantities.compactMap { $0?.unit }).sorted()
    if units.count <= 1 {
      self.init(ranges: quantities.map { $0?.range }, unit: units.first)
    } else if units == [Quantity.kilograms, Quantity.pounds] {
      self.init(
        ranges: quantities.map { $0?.unit == nil ? nil : $0?.range(in: Quantity.kilograms) }, unit: Quantity.kilograms,
        isConverted: true)
    } else {
      self.init(ranges: quantities.map { _ in nil }, unit: nil, conflictingUnits: units)
    }
  }
}

extension String {
  /// Whether a comma in a number cannot separate thousands, as in "2,5" and "0,250".
  fileprivate var hasDecimalComma: Bool {
    range(of: #"\d,(\d{1,2}|\d{4,})(?!\d)|(?<![\d,])(0|\d{4,}),\d"#, options: .regularExpression) != nil
  }

  /// The parts between commas, semicolons and slashes, unless those are in brackets.
  var listItems: [String] {
    var depth = 0
    let parts = split { character in
      depth = Swift.max(depth + (character == "(" ? 1 : character == ")" ? -1 : 0), 0)
      return depth == 0 && ",;/".contains(character)
    }
    return parts.map { String($0).trimmed }.filter { !$0.isEmpty }
  }
}
