import BreedStore
import WebGroundwork

extension Command {
  static let list: Command = Command(
    name: "list", summary: "List the cached breeds, or those that meet some conditions", takesSource: true,
    options: [.condition, .sort, .limit, .csv, .keys],
    examples: [
      "breeds list --where hypoallergenic --where 'child_friendly>=4'", "breeds list --sort life_span --limit 5",
      "breeds list --where origin=thailand,burma --where 'weight<=6' --sort -shedding_level,life_span",
      "breeds list --csv > breeds.csv", "breeds list --json > feed.json",
    ]
  ) { context in
    try await context.invocation.has(.keys) ? printKeys(context) : printBreeds(context)
  }

  static let search: Command = Command(
    name: "search", summary: "Find cached breeds by name, origin, traits or description", operands: .text,
    takesSource: true, options: [.names, .condition, .sort, .limit, .csv],
    examples: ["breeds search blue", "breeds search ese --names", "breeds search playful --where lap --limit 3"],
    run: printBreeds)

  private static func printKeys(_ context: Context) async throws {
    let console = context.console
    let catalog = try await context.catalog(of: context.cachedFeed())
    let keys = catalog.keys.map(catalog.column)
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
      // Report the usage errors that need no feed before any error about the cache.
      try Question.checkOrder(in: invocation)
      throw error
    }
    let query = try Question(invocation, catalog: catalog).query()
    let all = catalog.breeds(matching: query)
    let breeds = Array(all.prefix(limit))
    if all.isEmpty, !context.wantsJSON { console.note(explainEmptyResult(query, in: catalog)) }
    // After the results, where a person at a terminal will see them.
    defer {
      for caveat in catalog.caveats(of: query) { console.note(Advice.explain(caveat)) }
      if catalog.hasUnreadPages { console.note(Advice.onUnreadPages) }
    }
    if context.wantsJSON { return try console.print(json: breeds.map(\.asRecord)) }
    if invocation.has(.csv) { return try context.tool.output.write(CSV.table(of: breeds, columns: catalog.valueKeys)) }
    try console.print(
      table(of: breeds, query: query, in: catalog, console: console).lines(width: console.width, style: console.style))
  }

  /// On a terminal, the values that the question was about are shown beside the name. A pipe has fixed columns.
  private static func table(of breeds: [Breed], query: BreedCatalog.Query, in catalog: BreedCatalog, console: Console)
    -> Table
  {
    let asked = console.width == nil ? [] : query.conditions.flatMap(\.keys) + query.orderKeys
    var seen: Set<String> = []
    let keys = (["name"] + asked + ["popularity", "known_for", "origin", "temperament"]).filter {
      seen.insert($0).inserted
    }
    let readers = keys.map { key -> (Breed) -> String? in
      let read = Breed.reader(of: key)
      if key == "weight" { return { BreedFacts($0).weight } }
      guard asked.contains(key), catalog.column(key).kind == .flag else { return { read($0)?.description } }
      return { read($0)?.booleanValue.map(Words.yesOrNo) ?? read($0)?.description }
    }
    return Table(
      titles: keys.map { $0 == "popularity" ? "RANK" : $0.keyAsWords.uppercased() },
      rows: breeds.map { breed in readers.map { $0(breed) } })
  }

  private static func explainEmptyResult(_ query: BreedCatalog.Query, in catalog: BreedCatalog) -> String {
    guard !catalog.breeds.isEmpty else { return "The feed has no breeds." }
    guard !query.text.isEmpty else { return "No breed meets the conditions." }
    let rest = query.conditions.isEmpty ? "" : " and meets the conditions"
    return "No breed matches \"\(query.text.excerpt())\"\(rest)." + Advice.after(search: query.text, in: catalog)
      + Advice.noteIfSample(catalog)
  }
}
