import BreedStore
import BreedSupport

extension Command {
  static let list: Command = Command(
    name: "list", summary: "List the cached breeds", takesSource: true, options: [.sort, .limit],
    examples: ["breeds list --sort popularity --limit 5", "breeds list --json > feed.json"]
  ) { context in
    let order = context.invocation[.sort].flatMap(BreedCatalog.Order.init(rawValue:)) ?? .name
    try await printBreeds(context, ifNone: "The feed has no breeds.") { $0.sorted(by: order) }
  }

  static let search: Command = Command(
    name: "search", summary: "Find cached breeds by name, origin, traits or description", operands: .text,
    takesSource: true, options: [.limit], examples: ["breeds search blue", "breeds search long coat --limit 3"]
  ) { context in
    let text = context.invocation.operands.joined(separator: " ")
    try await printBreeds(context, ifNone: "No breed matches \"\(text.excerpt())\".") { $0.search(text) }
  }

  private static func printBreeds(_ context: Context, ifNone note: String, select: (BreedCatalog) -> [Breed])
    async throws
  {
    let limit = try context.invocation.count(.limit) ?? .max
    let all = select(try await context.catalog(of: context.cachedFeed()))
    let (breeds, console) = (all.prefix(limit), context.console)
    guard !context.wantsJSON else { return try console.print(json: Array(breeds)) }
    guard !all.isEmpty else { return console.note(note) }
    let table = Table(
      titles: ["NAME", "RANK", "KNOWN FOR", "ORIGIN", "TEMPERAMENT"],
      rows: breeds.map { [$0.name, $0.popularity.map(String.init), $0.knownFor, $0.origin, $0.temperament] })
    try console.print(table.lines(width: console.width, style: console.style))
  }
}
