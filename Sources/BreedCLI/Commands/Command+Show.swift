import BreedStore
import BreedSupport

extension Command {
  static let show: Command = Command(
    name: "show", summary: "Show one cached breed", operands: .breedName, takesSource: true, options: [.photo],
    examples: ["breeds show Abyssinian", "breeds show maine coon --photo", "breeds show aby --json"]
  ) { context in
    let (breed, feed) = try await context.namedBreed()
    if context.invocation.has(.photo) { try await Picture.draw(breed, of: context.feed(behind: feed), in: context) }
    guard !context.wantsJSON else { return try context.console.print(json: breed) }
    let source = "\(Source.label(for: feed.source)), synced \(context.age(of: feed.syncedAt))"
    let card = BreedCard(breed: breed, source: source, width: context.console.width, style: context.console.style)
    try context.console.print(card.lines)
  }
}

/// Everything about a breed, laid out in sections.
private struct BreedCard {
  /// A longer detail is only named.
  private static let detailLimit: Int = 80

  let breed: Breed
  let source: String
  /// Nil in a pipe.
  let width: Int?
  let style: Style

  var lines: [String] {
    let title = TextLayout.wrap(breed.name, width: width).map(style.bold)
    let paragraphs = (breed.description ?? "").split(whereSeparator: \.isNewline).map {
      TextLayout.wrap(String($0), width: width)
    }
    let sections = [title + table(facts)] + paragraphs + [table(ratings), table(details), table(provenance)]
    return Array(sections.filter { !$0.isEmpty }.joined(separator: [""]))
  }

  private var facts: [(String, String?)] {
    let weights = [breed.weight?.metric.map { amount($0, "kg") }, breed.weight?.imperial.map { amount($0, "lb") }]
    let known = Breed.Trait.flags.filter { breed.has($0) == true }.map(\.rawValue)
    let flags = known + otherDetails.filter { $0.value.flag == true }.map(\.key)
    return [
      ("Also called", list(breed.alternateNames)), ("Known for", breed.knownFor),
      ("Popularity", breed.popularity.map { "rank \($0)" }), ("Origin", breed.origin),
      ("Temperament", breed.temperament),
      ("Life span", breed.lifeSpan.map { amount($0, "years") }), ("Weight", list(weights.compactMap { $0 })),
      ("Traits", list(flags.map(\.keyAsWords))),
    ]
  }

  private var ratings: [(String, String?)] {
    Breed.Trait.ratings.map { trait in
      (label(trait.rawValue), breed.rating(trait).map { width == nil ? "\($0)" : bar($0) + "\($0)" })
    }
  }

  private var details: [(String, String?)] {
    let texts = otherDetails.filter { $0.value.flag == nil }.map { (key: $0.key, text: $0.value.description) }
    let long = texts.filter { $0.text.count > Self.detailLimit }.map(\.key)
    let short = texts.filter { (1...Self.detailLimit).contains($0.text.count) }.map {
      (label($0.key), Optional($0.text))
    }
    return short + [("Only in --json", list(long))]
  }

  private var provenance: [(String, String?)] {
    [
      ("More", breed.infoURL?.absoluteString), ("Photo", breed.photoURL?.absoluteString), ("Credit", breed.credit),
      ("Licence", breed.license.flatMap { list([$0.name, $0.url?.absoluteString].compactMap { $0 }) }),
      ("Source", source),
    ]
  }

  /// The details that are not among TheCatAPI's ratings and flags, by key.
  private var otherDetails: [(key: String, value: Breed.Detail)] {
    let shown =
      Breed.Trait.ratings.filter { breed.rating($0) != nil } + Breed.Trait.flags.filter { breed.has($0) != nil }
    let keys = Set(shown.map(\.rawValue.looseKey))
    return breed.details.filter { !keys.contains($0.key.looseKey) }.sorted { $0.key < $1.key }
  }

  private func table(_ pairs: [(String, String?)]) -> [String] {
    TextLayout.definitions(
      pairs.compactMap { label, value in value.map { (label, $0) } }, width: width, label: style.dim)
  }

  private func bar(_ rating: Int) -> String {
    guard (0...5).contains(rating) else { return "" }
    return String(repeating: "█", count: rating) + String(repeating: "░", count: 5 - rating) + " "
  }

  private func label(_ key: String) -> String {
    let words = key.keyAsWords.excerpt(limit: 30).split(separator: " ").map {
      ["id", "url"].contains($0) ? $0.uppercased() : String($0)
    }
    let text = words.joined(separator: " ")
    return text.prefix(1).uppercased() + text.dropFirst()
  }

  private func amount(_ text: String, _ unit: String) -> String {
    text.last?.isNumber == true ? "\(text) \(unit)" : text
  }

  private func list(_ items: [String]) -> String? { items.isEmpty ? nil : items.joined(separator: ", ") }
}
