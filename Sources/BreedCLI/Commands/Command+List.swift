import BreedStore
import WebGroundwork

extension Command {
  static let list: Command = Command(
    name: "list", summary: "List the cached breeds, or those that meet some conditions", takesSource: true,
    options: [.condition, .sort, .limit, .csv, .keys],
    examples: [
      "breeds list --where hypoallergenic --where 'child_friendly>=4'", "breeds list --sort life_span --limit 5",
      "breeds list --csv > breeds.csv", "breeds list --json > feed.json",
    ]
  ) { context in
    try await context.invocation.has(.keys) ? printKeys(context) : printBreeds(context)
  }

  static let search: Command = Command(
    name: "search", summary: "Find cached breeds by name, origin, traits or description", operands: .text,
    takesSource: true, options: [.names, .condition, .sort, .limit, .csv],
    examples: ["breeds search blue", "breeds search hair --names", "breeds search playful --where lap --limit 3"],
    run: printBreeds)

  private static func printKeys(_ context: Context) async throws {
    let console = context.console
    let keys = try await context.catalog(of: context.cachedFeed()).keys
    guard !context.wantsJSON else {
      return try console.print(json: Dictionary(uniqueKeysWithValues: keys.map { ($0.name, $0.kind.rawValue) }))
    }
    let table = Table(titles: ["KEY", "KIND"], rows: keys.map { [$0.name, $0.kind.rawValue] })
    try console.print(table.lines(width: console.width, style: console.style))
  }

  @Sendable private static func printBreeds(_ context: Context) async throws {
    let (console, invocation) = (context.console, context.invocation)
    guard !invocation.has(.csv) || !context.wantsJSON else {
      throw Exit.usage("--csv and --json cannot be used together.")
    }
    let limit = try invocation.count(.limit) ?? .max
    let catalog: BreedCatalog
    do {
      catalog = try await context.catalog(of: context.cachedFeed())
    } catch {
      // Wrong usage is told first, as far as it shows with no feed.
      try Question.checkOrder(in: invocation)
      throw error
    }
    let query = try Question(invocation, catalog: catalog).query()
    let all = catalog.breeds(matching: query)
    if let order = query.order, ![.name, .feed].contains(order), !all.isEmpty,
      catalog.sortValues(for: order).allSatisfy({ $0 == nil })
    {
      let subject = order == .popularity ? "a popularity rank" : "a number for \(invocation[.sort] ?? "")"
      console.warn("None of these breeds has \(subject), so they are in order of name.")
    }
    let breeds = Array(all.prefix(limit))
    if context.wantsJSON { return try console.print(json: breeds) }
    if all.isEmpty { console.note(whyNone(query, in: catalog)) }
    if invocation.has(.csv) { return try context.tool.output.write(CSV.table(of: breeds, columns: catalog.columns)) }
    try console.print(
      table(of: breeds, order: query.order, console: console).lines(width: console.width, style: console.style))
  }

  /// On a terminal, the value that decides the order stands beside the name. A pipe has its fixed columns.
  private static func table(of breeds: [Breed], order: BreedCatalog.Order?, console: Console) -> Table {
    var titles = ["NAME", "RANK", "KNOWN FOR", "ORIGIN", "TEMPERAMENT"]
    var rows = breeds.map { [$0.name, $0.popularity.map(String.init), $0.knownFor, $0.origin, $0.temperament] }
    if console.width != nil, let order, ![.name, .feed, .popularity].contains(order) {
      let key = order.trait?.rawValue ?? order.rawValue
      titles.insert(key.keyAsWords.uppercased(), at: 1)
      for (row, breed) in breeds.enumerated() {
        let value = order.trait.flatMap(breed.detail)?.description
        rows[row].insert(
          order == .weight ? BreedFacts(breed).weight : order == .lifeSpan ? breed.lifeSpan : value, at: 1)
      }
    }
    return Table(titles: titles, rows: rows)
  }

  private static func whyNone(_ query: BreedCatalog.Query, in catalog: BreedCatalog) -> String {
    guard !catalog.breeds.isEmpty else { return "The feed has no breeds." }
    guard !query.text.isEmpty else { return "No breed meets the conditions." }
    let rest = query.conditions.isEmpty ? "" : " and meets the conditions"
    return "No breed matches \"\(query.text.excerpt())\"\(rest)." + Advice.after(search: query.text, in: catalog)
  }
}
