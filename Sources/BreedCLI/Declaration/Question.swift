import BreedStore
import WebGroundwork

/// Reads the text, `--names`, `--where` and `--sort` as a query to one catalogue.
struct Question {
  private let invocation: Invocation
  private let catalog: BreedCatalog
  /// Made only if an option names a key.
  private let keys = Lazy<[BreedCatalog.Key]>()

  init(_ invocation: Invocation, catalog: BreedCatalog) {
    self.invocation = invocation
    self.catalog = catalog
  }

  /// With no feed to ask, an order must be a fixed one or by one of TheCatAPI's ratings.
  static func checkOrder(in invocation: Invocation) throws(Exit) {
    let orders = BreedCatalog.Order.allCases.map(\.rawValue)
    guard let name = invocation[.sort], !Breed.Trait.ratings.contains(.init(rawValue: name)) else { return }
    try invocation.require(name, among: orders, for: "--sort")
  }

  func query() throws(Exit) -> BreedCatalog.Query {
    var query = BreedCatalog.Query(text: invocation.operands.joined(separator: " "))
    if invocation.has(.names) { query.scope = .names }
    // An empty feed has no keys, and no breed to meet any condition.
    guard !catalog.breeds.isEmpty else {
      try Self.checkOrder(in: invocation)
      return query
    }
    query.conditions = try invocation.all(.condition).map(condition)
    query.order = try invocation[.sort].map(order)
    return query
  }

  private func order(named name: String) throws(Exit) -> BreedCatalog.Order {
    if let order = BreedCatalog.Order.allCases.first(where: { $0.rawValue.isSpelling(of: name) }) { return order }
    let key = try key(named: name, or: BreedCatalog.Order.allCases.map(\.rawValue))
    guard key.kind == .number else {
      throw .usage("--sort needs numbers, and \(key.name.excerpt()) is \(key.kind.inWords).")
    }
    return .rating(Breed.Trait(rawValue: key.name))
  }

  private func condition(from text: String) throws(Exit) -> BreedCatalog.Query.Condition {
    let name = text.prefix { !"<>=!".contains($0) }
    let sign = text.dropFirst(name.count).prefix { "<>=!".contains($0) }
    let value = String(text.dropFirst(name.count + sign.count)).trimmed
    guard ["", "=", "<=", ">="].contains(sign), sign.isEmpty == value.isEmpty else {
      throw .usage("--where takes FLAG, KEY=VALUE, KEY<=N or KEY>=N, not \"\(text.excerpt())\".")
    }
    let key = try key(named: String(name).trimmed)
    let shown = key.name.excerpt()
    switch (key.kind, sign) {
    case (.flag, ""), (.flag, "="):
      guard let flag = value.isEmpty ? true : Breed.Detail(value).truth else {
        throw .usage("\(shown) is yes or no, not \"\(value.excerpt())\".")
      }
      return .init(key.name, .flag(flag))
    case (.number, "<="), (.number, ">="):
      guard let number = Double(value), number.isFinite else {
        throw .usage("--where '\(shown)\(sign)N' takes a number, not \"\(value.excerpt())\".")
      }
      return .init(key.name, .within(sign == "<=" ? -.infinity...number : number ... .infinity))
    case (.text, "="):
      return .init(key.name, .equals(value))
    case (.number, "=") where Breed.Detail(value).truth == nil || Int(value) != nil:
      return .init(key.name, .equals(value))
    default:
      // A shell takes an unquoted > for a redirection, which leaves the bare key.
      let example = key.kind == .number ? "'\(shown)>=4', with the quotes" : key.kind == .flag ? shown : "\(shown)=TEXT"
      throw .usage("\(shown) is \(key.kind.inWords).", hint: "Ask as in --where \(example).")
    }
  }

  private func key(named name: String, or others: [String] = []) throws(Exit) -> BreedCatalog.Key {
    let keys = keys.value { catalog.keys }
    if let key = keys.first(where: { $0.name == name }) ?? keys.first(where: { $0.name.isSpelling(of: name) }) {
      return key
    }
    let nearest = Spelling.nearest(to: name, among: others + keys.map(\.name), limit: max(name.count / 3, 1))
    throw .usage(
      "No breed has \"\(name.excerpt())\".",
      hint: nearest.map { "Did you mean \($0.excerpt())?" } ?? "`breeds list --keys` shows what they have.")
  }
}

extension BreedCatalog.Key.Kind {
  fileprivate var inWords: String {
    switch self {
    case .flag: "yes or no"
    case .number: "a number"
    case .text: "text"
    }
  }
}
