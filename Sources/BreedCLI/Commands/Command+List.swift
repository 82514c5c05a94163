import BreedStore
import BreedSupport

extension Command {
  static let list: Command = Command(
    name: "list", summary: "List the cached breeds", takesSource: true, options: [.sort, .limit],
    examples: ["breeds list --sort popularity --limit 5", "breeds list --json > feed.json"]
  ) { context in
    try await printBreeds(context, ifNone: "The feed has no breeds.") { catalog, order in
      catalog.sorted(by: order ?? .name)
    }
  }

  static let search: Command = Command(
    name: "search", summary: "Find cached breeds by name, origin, traits or description", operands: .text,
    takesSource: true, options: [.sort, .limit],
    examples: ["breeds search blue", "breeds search playful --sort name --limit 3"]
  ) { context in
    let text = context.invocation.operands.joined(separator: " ")
    try await printBreeds(context, ifNone: "No breed matches \"\(text.excerpt())\".") { catalog, order in
      let matches = catalog.search(text)
      let ids = Set(matches.map(\.id))
      return order.map { catalog.sorted(by: $0).filter { ids.contains($0.id) } } ?? matches
    }
  }

  private static func printBreeds(
    _ context: Context, ifNone note: String, select: (BreedCatalog, BreedCatalog.Order?) -> [Breed]
  ) async throws {
    let console = context.console
    let limit = try context.invocation.count(.limit) ?? .max
    let order = context.invocation[.sort].flatMap(BreedCatalog.Order.init)
    let all = select(try await context.catalog(of: context.cachedFeed()), order)
    if order == .popularity, !all.isEmpty, all.allSatisfy({ $0.popularity == nil }) {
      console.warn("None of these breeds has a popularity rank, so they are in order of name.")
    }
    let breeds = all.prefix(limit)
    guard !context.wantsJSON else { return try console.print(json: Array(breeds)) }
    guard !all.isEmpty else { return console.note(note) }
    let table = Table(
      titles: ["NAME", "RANK", "KNOWN FOR", "ORIGIN", "TEMPERAMENT"],
      rows: breeds.map { [$0.name, $0.popularity.map(String.init), $0.knownFor, $0.origin, $0.temperament] })
    try console.print(table.lines(width: console.width, style: console.style))
  }
}
