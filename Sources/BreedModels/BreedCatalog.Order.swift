extension BreedCatalog {
  /// A way to order breeds. More may be added.
  public struct Order: Sendable, Hashable, RawRepresentable, CaseIterable {
    private static let ratingPrefix: String = "rating:"

    /// A stable name, fit for storing in settings.
    public let rawValue: String

    /// Returns the order of that name, or `nil` if there is none.
    public init?(rawValue: String) {
      guard rawValue.hasPrefix(Self.ratingPrefix) || Self.allCases.contains(Order(rawValue)) else { return nil }
      self.rawValue = rawValue
    }

    private init(_ rawValue: String) {
      self.rawValue = rawValue
    }

    /// By name, whatever the case; an accented letter sorts with its plain one.
    public static let name: Order = Order("name")
    /// Most popular first, unknown last, ties by name.
    public static let popularity: Order = Order("popularity")
    /// As the feed lists them.
    public static let feed: Order = Order("feed")
    /// Longest life first, by the middle of its range; unknown last, ties by name.
    public static let lifeSpan: Order = Order("life_span")
    /// Lightest first, by the middle of its range; unknown last, ties by name.
    public static let weight: Order = Order("weight")

    /// Highest rating first, unknown last, ties by name.
    public static func rating(_ trait: Breed.Trait) -> Order { Order(ratingPrefix + trait.rawValue) }

    /// Every order but those by a rating.
    public static var allCases: [Order] { [.name, .popularity, .feed, .lifeSpan, .weight] }

    package var trait: Breed.Trait? {
      rawValue.hasPrefix(Self.ratingPrefix)
        ? Breed.Trait(rawValue: String(rawValue.dropFirst(Self.ratingPrefix.count))) : nil
    }
  }

  /// Returns the breeds in `order`. The result is the same in every locale.
  public func sorted(by order: Order) -> [Breed] {
    positions(in: order).map { breeds[$0] }
  }

  func positions(in order: Order) -> [Int] {
    guard order != .feed else { return Array(breeds.indices) }
    let byName = names.alphabetical
    guard order != .name else { return byName }
    let values = sortValues(for: order)
    let known = byName.compactMap { position in values[position].map { (position, $0) } }
    return known.sorted { $0.1 < $1.1 }.map(\.0) + byName.filter { values[$0] == nil }
  }

  /// Each breed's number under an order by numbers. The lowest comes first.
  package func sortValues(for order: Order) -> [Double?] {
    switch order {
    case .popularity: return breeds.map { $0.popularity.map(Double.init) }
    case .lifeSpan: return lifeSpans.map { $0.map { -($0.lowerBound + $0.upperBound) } }
    case .weight: return weights.map { $0.map { $0.lowerBound + $0.upperBound } }
    default:
      let range = ranges(under: order.trait?.rawValue ?? "")
      return breeds.indices.map { range($0).map { -($0.lowerBound + $0.upperBound) } }
    }
  }
}
