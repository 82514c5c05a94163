import WebGroundwork

extension Breed {
  /// The key of a rating or a flag among a breed's details. TheCatAPI's are constants; make any other from its key.
  ///
  /// ```swift
  /// let suitable = catalog.breeds.filter { $0.rating(.dogFriendly) ?? 0 >= 4 && $0.has(.hypoallergenic) == true }
  /// ```
  public struct Trait: Sendable, Hashable, RawRepresentable {
    /// The key in a feed. Its letter case, spaces, `_` and `-` do not count when a detail is looked up.
    public let rawValue: String

    /// Creates the trait with that key.
    public init(rawValue: String) {
      self.rawValue = rawValue
    }

    /// TheCatAPI's ratings, which run from 1 to 5.
    public static let ratings: [Trait] = [
      .adaptability, .affectionLevel, .bidability, .catFriendly, .childFriendly, .dogFriendly, .energyLevel, .grooming,
      .healthIssues, .intelligence, .sheddingLevel, .socialNeeds, .strangerFriendly, .vocalisation,
    ]
    /// TheCatAPI's flags.
    public static let flags: [Trait] = [
      .experimental, .hairless, .hypoallergenic, .indoor, .lap, .natural, .rare, .rex, .shortLegs, .suppressedTail,
    ]

    /// How well it takes to change.
    public static let adaptability: Trait = Trait(rawValue: "adaptability")
    /// How affectionate it is.
    public static let affectionLevel: Trait = Trait(rawValue: "affection_level")
    /// How willing it is to be trained. The spelling is TheCatAPI's.
    public static let bidability: Trait = Trait(rawValue: "bidability")
    /// How well it gets on with other cats.
    public static let catFriendly: Trait = Trait(rawValue: "cat_friendly")
    /// How well it gets on with children.
    public static let childFriendly: Trait = Trait(rawValue: "child_friendly")
    /// How well it gets on with dogs.
    public static let dogFriendly: Trait = Trait(rawValue: "dog_friendly")
    /// How active it is.
    public static let energyLevel: Trait = Trait(rawValue: "energy_level")
    /// How much grooming it needs.
    public static let grooming: Trait = Trait(rawValue: "grooming")
    /// How prone it is to illness.
    public static let healthIssues: Trait = Trait(rawValue: "health_issues")
    /// How clever it is.
    public static let intelligence: Trait = Trait(rawValue: "intelligence")
    /// How much it sheds.
    public static let sheddingLevel: Trait = Trait(rawValue: "shedding_level")
    /// How much company it needs.
    public static let socialNeeds: Trait = Trait(rawValue: "social_needs")
    /// How well it takes to strangers.
    public static let strangerFriendly: Trait = Trait(rawValue: "stranger_friendly")
    /// How much it talks.
    public static let vocalisation: Trait = Trait(rawValue: "vocalisation")

    /// It is still being developed.
    public static let experimental: Trait = Trait(rawValue: "experimental")
    /// It has no coat.
    public static let hairless: Trait = Trait(rawValue: "hairless")
    /// It is said to cause fewer allergies.
    public static let hypoallergenic: Trait = Trait(rawValue: "hypoallergenic")
    /// It is best kept indoors.
    public static let indoor: Trait = Trait(rawValue: "indoor")
    /// It likes a lap.
    public static let lap: Trait = Trait(rawValue: "lap")
    /// It arose without selective breeding.
    public static let natural: Trait = Trait(rawValue: "natural")
    /// It is rare.
    public static let rare: Trait = Trait(rawValue: "rare")
    /// It has a curly coat.
    public static let rex: Trait = Trait(rawValue: "rex")
    /// It has short legs.
    public static let shortLegs: Trait = Trait(rawValue: "short_legs")
    /// It has a short tail, or none.
    public static let suppressedTail: Trait = Trait(rawValue: "suppressed_tail")

    /// Whether a feed's key is one of TheCatAPI's ratings, in any spelling.
    package static func isRating(_ key: String) -> Bool { ratings.contains { $0.rawValue.isSpelling(of: key) } }
  }

  /// Returns the whole number that the feed gives for `trait`, as a number or as text.
  public func rating(_ trait: Trait) -> Int? {
    guard let detail = detail(for: trait) else { return nil }
    return detail.integer ?? detail.text.flatMap { Int($0) }
  }

  /// Returns whether the feed flags the breed with `trait`, by 1 and 0, true and false or yes and no; `nil` if it does
  /// not say.
  public func has(_ trait: Trait) -> Bool? {
    detail(for: trait)?.booleanValue
  }

  package func detail(for trait: Trait) -> Detail? {
    details[anySpellingOf: trait.rawValue]
  }

  /// The key under which this breed has the trait: the exact one, or else another spelling of it.
  package func key(for trait: Trait) -> String? {
    details.spelling(of: trait.rawValue)
  }
}

extension Breed.Detail {
  /// The value interpreted as a flag.
  package var booleanValue: Bool? {
    if let integer { return integer == 0 || integer == 1 ? integer == 1 : nil }
    guard let text, text.utf8.count <= "false".utf8.count else { return flag }
    switch text.lowercased() {
    case "true", "yes", "1": return true
    case "false", "no", "0": return false
    default: return nil
    }
  }
}
