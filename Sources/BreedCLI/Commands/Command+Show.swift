import BreedStore

extension Command {
  static let show: Command = Command(
    name: "show", summary: "Show one cached breed", operands: .breedName, takesSource: true, options: [.photo],
    examples: ["breeds show Abyssinian", "breeds show maine coon --photo", "breeds show aby --json"]
  ) { context in
    let (breed, feed) = try await context.namedBreed()
    let console = context.console
    if context.invocation.has(.photo) { try await Picture.draw(breed, in: context) }
    guard !context.wantsJSON else { return try console.print(json: breed) }

    let (width, style) = (console.width, console.style)
    let fields: ([(String, String?)]) -> [String] = { pairs in
      TextLayout.definitions(
        pairs.compactMap { label, value in value.map { (label, $0) } }, width: width, label: style.dim)
    }
    let weights = [breed.weight?.metric.map { "\($0) kg" }, breed.weight?.imperial.map { "\($0) lb" }].compactMap { $0 }
    let facts = fields([
      ("Also called", breed.alternateNames.isEmpty ? nil : breed.alternateNames.joined(separator: ", ")),
      ("Known for", breed.knownFor), ("Popularity", breed.popularity.map { "rank \($0)" }), ("Origin", breed.origin),
      ("Temperament", breed.temperament),
      ("Life span", breed.lifeSpan.map { $0.last?.isNumber == true ? "\($0) years" : $0 }),
      ("Weight", weights.isEmpty ? nil : weights.joined(separator: ", ")),
    ])
    let paragraphs = (breed.description ?? "").split(whereSeparator: \.isNewline).map {
      TextLayout.wrap(String($0), width: width)
    }
    let provenance = fields([
      ("More", breed.infoURL?.absoluteString), ("Photo", breed.photoURL?.absoluteString), ("Credit", breed.credit),
      ("Licence", breed.license.map { license in license.name + (license.url.map { ", \($0.absoluteString)" } ?? "") }),
      ("Source", "\(Source.label(for: feed.source)), synced \(context.age(of: feed.syncedAt))"),
    ])
    let sections = [TextLayout.wrap(breed.name, width: width).map(style.bold) + facts] + paragraphs + [provenance]
    try console.print(Array(sections.filter { !$0.isEmpty }.joined(separator: [""])))
  }
}
