extension BreedCatalog {
  /// A way to order breeds. More may be added.
  public struct Order: Sendable, Hashable, RawRepresentable, CaseIterable {
    private static let ratingPrefix: String = "rating:"

    /// A stable name, fit for storing in settings.
    public let rawValue: String

    /// Returns the order of that name, or `nil` if there is none.
    public init?(rawValue: String) {
      let usual = Order(rawValue).usual
      guard usual.rawValue.hasPrefix(Self.ratingPrefix) || Self.allCases.contains(usual) else { return nil }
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

    /// The opposite direction. Unknown values still come last, and ties are still by name.
    public var reversed: Order { isReversed ? usual : Order("-" + rawValue) }

    /// The key of the numbers that it goes by; nil for the order by name and the feed's own.
    package var key: String? {
      let name = usual.rawValue
      if name.hasPrefix(Self.ratingPrefix) { return String(name.dropFirst(Self.ratingPrefix.count)) }
      return usual == .name || usual == .feed ? nil : name
    }

    fileprivate var isReversed: Bool { rawValue.hasPrefix("-") }
    fileprivate var usual: Order { isReversed ? Order(String(rawValue.dropFirst())) : self }
  }

  /// Returns the breeds in `order`. The result is the same in every locale.
  public func sorted(by order: Order) -> [Breed] {
    positions(in: [order]).map { breeds[$0] }
  }

  /// Each order breaks the ties of the one before, and the name breaks the rest.
  func positions(in orders: [Order]) -> [Int] {
    guard orders != [.feed] else { return Array(breeds.indices) }
    // The sort is stable, so the last order is applied first.
    return orders.reversed().reduce(names.alphabetical) { positions, order in
      guard order != .name else { return names.alphabetical }
      let values = sortValues(for: order)
      let known = positions.compactMap { position in values[position].map { (position, $0) } }
      return known.sorted { order.isReversed ? $0.1 > $1.1 : $0.1 < $1.1 }.map(\.0)
        + positions.filter { values[$0] == nil }
    }
  }

  /// A number for each breed, which is lowest for the one that comes first in the order's usual direction.
  private func sortValues(for order: Order) -> [Double?] {
    guard let key = order.key else {
      var values: [Double?] = breeds.indices.map(Double.init)
      guard order.usual == .name else { return values }
      for (rank, position) in names.alphabetical.enumerated() { values[position] = Double(rank) }
      return values
    }
    let sign: Double = order.usual == .popularity || order.usual == .weight ? 1 : -1
    return column(key).numbers.ranges.map { $0.map { sign * ($0.lowerBound + $0.upperBound) } }
  }
}
