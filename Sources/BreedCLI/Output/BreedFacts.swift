import BreedStore
import WebGroundwork

/// A breed's values in words, each beside its label. Nil is unknown.
struct BreedFacts {
  typealias Row = (label: String, value: String?)

  /// A longer detail is only named.
  private static let detailLimit: Int = 80

  private let breed: Breed

  init(_ breed: Breed) {
    self.breed = breed
  }

  var weight: String? {
    Self.list([breed.weight?.metric.map { amount($0, "kg") }, breed.weight?.imperial.map { amount($0, "lb") }])
  }

  var fields: [Row] {
    [
      ("Also called", Self.list(breed.alternateNames)), ("Known for", breed.knownFor),
      ("Popularity", breed.popularity.map { "rank \($0)" }), ("Origin", breed.origin),
      ("Temperament", breed.temperament),
      ("Life span", breed.lifeSpan.map { amount($0, "years") }), ("Weight", weight),
    ]
  }

  /// TheCatAPI's flags, and any other detail that is true or false.
  var flags: [(key: String, value: Bool?)] {
    Breed.Trait.flags.map { ($0.rawValue, breed.has($0)) }
      + otherDetails.filter { $0.value.flag != nil }.map { ($0.key, $0.value.flag) }
  }

  func ratings(withBars: Bool) -> [Row] {
    Breed.Trait.ratings.map { trait in
      (Self.label(trait.rawValue), breed.rating(trait).map { (withBars ? bar($0) : "") + "\($0)" })
    }
  }

  var shortDetails: [Row] {
    texts.filter { (1...Self.detailLimit).contains($0.text.count) }.map { (Self.label($0.key), $0.text) }
  }

  var keysOfLongDetails: [String] { texts.filter { $0.text.count > Self.detailLimit }.map(\.key) }

  static func label(_ key: String) -> String {
    let words = key.keyAsWords.excerpt(limit: 30).split(separator: " ").map {
      ["id", "url"].contains($0) ? $0.uppercased() : String($0)
    }
    let text = words.joined(separator: " ")
    return text.prefix(1).uppercased() + text.dropFirst()
  }

  static func list(_ items: [String?]) -> String? {
    let known = items.compactMap { $0 }
    return known.isEmpty ? nil : known.joined(separator: ", ")
  }

  private var texts: [(key: String, text: String)] {
    otherDetails.filter { $0.value.flag == nil }.map { ($0.key, $0.value.description) }
  }

  /// The details that are not among TheCatAPI's ratings and flags, by key.
  private var otherDetails: [(key: String, value: Breed.Detail)] {
    let shown =
      Breed.Trait.ratings.filter { breed.rating($0) != nil } + Breed.Trait.flags.filter { breed.has($0) != nil }
    let keys = Set(shown.map(\.rawValue.looseKey))
    return breed.details.filter { !keys.contains($0.key.looseKey) }.sorted { $0.key < $1.key }
  }

  private func bar(_ rating: Int) -> String {
    guard (0...5).contains(rating) else { return "" }
    return String(repeating: "█", count: rating) + String(repeating: "░", count: 5 - rating) + " "
  }

  private func amount(_ text: String, _ unit: String) -> String {
    text.last?.isNumber == true ? "\(text) \(unit)" : text
  }
}
