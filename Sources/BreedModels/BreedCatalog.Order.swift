extension BreedCatalog {
  /// A way to order breeds. More may be added.
  public struct Order: Sendable, Hashable, RawRepresentable, CaseIterable {
    /// A stable name, fit for storing in settings.
    public let rawValue: String

    /// Returns the order of that name, or `nil` if there is none.
    public init?(rawValue: String) {
      guard let order = Self.allCases.first(where: { $0.rawValue == rawValue }) else { return nil }
      self = order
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

    /// Every order.
    public static var allCases: [Order] { [.name, .popularity, .feed] }
  }

  /// Returns the breeds in `order`. The result is the same in every locale.
  public func sorted(by order: Order) -> [Breed] {
    positions(in: order).map { breeds[$0] }
  }

  func positions(in order: Order) -> [Int] {
    guard order != .feed else { return Array(breeds.indices) }
    let byName = names.alphabetical
    guard order == .popularity else { return byName }
    let ranked = byName.compactMap { position in breeds[position].popularity.map { (position, $0) } }
    return ranked.sorted { $0.1 < $1.1 }.map(\.0) + byName.filter { breeds[$0].popularity == nil }
  }
}
