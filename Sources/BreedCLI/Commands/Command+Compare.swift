import BreedStore
import WebGroundwork

extension Command {
  static let compare: Command = Command(
    name: "compare", summary: "Show cached breeds side by side", operands: .breedNames, takesSource: true,
    examples: [#"breeds compare bengal "maine coon""#]
  ) { context in
    let (console, names) = (context.console, context.invocation.operands)
    guard names.count > 1 else { throw Exit.usage("`breeds compare` needs two names or more.") }
    let catalog = try await context.catalog(of: context.cachedFeed())
    let breeds = try names.map { try context.breed(named: $0, in: catalog) }
    guard !context.wantsJSON else { return try console.print(json: breeds) }
    let columns = breeds.map(BreedFacts.init).map { facts in
      let flags = facts.flags.map { (label: BreedFacts.label($0.key), value: $0.value.map { $0 ? "yes" : "no" }) }
      return facts.fields + facts.ratings(withBars: console.width != nil) + flags + facts.shortDetails
    }
    let values = columns.map { Dictionary($0.map { ($0.label, $0.value) }) { $0 ?? $1 } }
    var seen: Set<String> = []
    let rows = columns.joined().map(\.label).filter { seen.insert($0).inserted }.compactMap { label -> [String]? in
      let cells = values.map { $0[label] ?? nil }
      return cells.allSatisfy { $0 == nil } ? nil : [label] + cells.map { $0 ?? "" }
    }
    try console.print(
      TextLayout.sideBySide([["Name"] + breeds.map(\.name)] + rows, width: console.width, style: console.style))
  }
}
