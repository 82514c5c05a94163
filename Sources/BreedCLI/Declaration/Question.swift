import BreedStore
import WebGroundwork

/// Parses the search text, `--names`, `--where` and `--sort` into a query for one catalogue.
struct Question {
  private typealias Condition = BreedCatalog.Query.Condition
  private typealias Order = BreedCatalog.Order

  private let invocation: Invocation
  private let catalog: BreedCatalog
  /// Computed only if an option names a key.
  private let lazyKeys = Lazy<[String]>()

  init(_ invocation: Invocation, catalog: BreedCatalog) {
    self.invocation = invocation
    self.catalog = catalog
  }

  /// With no feed to check against, an order must be a fixed one or by one of TheCatAPI's ratings.
  static func checkOrder(in invocation: Invocation) throws(Exit) {
    for name in invocation[.sort]?.items.map(\.withoutMinus) ?? []
    where !Breed.Trait.ratings.contains(.init(rawValue: name)) {
      try invocation.require(name, among: Order.allCases.map(\.rawValue), for: "--sort")
    }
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
    guard let text = invocation[.sort] else { return query }
    let orders = try (keys.contains(text) || text.items.isEmpty ? [text] : text.items).map(order)
    query.order = orders.first
    query.tieBreakers = Array(orders.dropFirst())
    return query
  }

  private var keys: [String] { lazyKeys.value { catalog.keys } }

  private func order(from text: String) throws(Exit) -> Order {
    let name = keys.contains(text) ? text : text.withoutMinus
    let fixed = Order.allCases.map(\.rawValue).spelling(of: name).flatMap(Order.init(rawValue:))
    var order = if let fixed { fixed } else { try ratingOrder(named: name) }
    // A weight with no unit is kept as a detail, and still sorts lightest first.
    if order == .weight, let kept = key(named: name), kept != "weight", catalog.column(kept).hasNumbers {
      order = .rating(Breed.Trait(rawValue: kept)).reversed
    }
    return name == text ? order : order.reversed
  }

  private func ratingOrder(named name: String) throws(Exit) -> Order {
    let column = try column(named: name, or: Order.allCases.map(\.rawValue))
    guard try isComparable(column) else {
      throw .usage("--sort needs numbers, and \(column.name.excerpt()) is \(column.kind.inWords).")
    }
    return .rating(Breed.Trait(rawValue: column.name))
  }

  private func condition(from text: String) throws(Exit) -> Condition {
    let name = text.prefix { !"<>=!".contains($0) }
    let sign = String(text.dropFirst(name.count).prefix { "<>=!".contains($0) })
    let value = String(text.dropFirst(name.count + sign.count)).trimmed
    guard ["", "=", "!=", "<", "<=", ">", ">="].contains(sign), sign.isEmpty == value.isEmpty else {
      throw .usage(
        "--where takes FLAG, KEY=VALUE, KEY!=VALUE, or a comparison such as KEY<=N, not \"\(text.excerpt())\".")
    }
    let column = try column(named: String(name).trimmed)
    switch sign {
    case "":
      guard isFlag(column) else { throw wrongKind(column) }
      return Condition(column.name, .flag(true))
    case "=", "!=":
      let values = column.contains(value) || value.items.isEmpty ? [value] : value.items
      let any = Condition.anyOf(try values.map { value throws(Exit) in try equality(of: column, to: value) })
      return sign == "=" ? any : .not(any)
    default:
      return try comparison(of: column, by: sign, with: value)
    }
  }

  private func equality(of column: BreedCatalog.Column, to value: String) throws(Exit) -> Condition {
    if let flag = Breed.Detail(value).booleanValue {
      if isFlag(column) { return Condition(column.name, .flag(flag)) }
      if column.kind == .number, Int(value) == nil, !column.contains(value) { throw wrongKind(column) }
    } else if column.kind == .flag, column.isYesOrNo, !column.hasNumbers || Double(value) == nil {
      throw .usage("\(column.name.excerpt()) is yes or no, not \"\(value.excerpt())\".")
    }
    return Condition(column.name, .equals(value))
  }

  private func comparison(of column: BreedCatalog.Column, by sign: String, with value: String) throws(Exit) -> Condition
  {
    guard try isComparable(column) else { throw wrongKind(column) }
    guard let number = column.number(from: value) else {
      throw .usage(
        "--where '\(column.name.excerpt())\(sign)N' takes a number in the key's unit, not \"\(value.excerpt())\".")
    }
    let bounds: ClosedRange<Double> =
      switch sign {
      case "<": -.infinity...number.nextDown
      case "<=": -.infinity...number
      case ">": number.nextUp ... .infinity
      default: number ... .infinity
      }
    return Condition(column.name, .within(bounds))
  }

  /// A key of ones and zeros is both a flag and a number. One of TheCatAPI's ratings is never a flag.
  private func isFlag(_ column: BreedCatalog.Column) -> Bool {
    column.kind == .flag
      || (column.isYesOrNo && Breed.Field(rawValue: column.name) == nil && !Breed.Trait.isRating(column.name))
  }

  private func isComparable(_ column: BreedCatalog.Column) throws(Exit) -> Bool {
    guard column.kind == .number else { return column.kind == .flag && column.hasNumbers }
    guard column.conflictingUnits.isEmpty else {
      let units = column.conflictingUnits.prefix(5).map { $0.excerpt() }.joined(separator: ", ")
      throw .usage(
        "\(column.name.excerpt()) cannot be compared, because the breeds give it in different units: \(units).")
    }
    return true
  }

  private func wrongKind(_ column: BreedCatalog.Column) -> Exit {
    let name = column.name.excerpt()
    // A shell treats an unquoted > as a redirection, so only the key arrives here.
    let example =
      column.kind == .number ? "'\(name)>=4', with the quotes" : column.kind == .flag ? name : "\(name)=TEXT"
    return .usage("\(name) is \(column.kind.inWords).", hint: "Ask as in --where \(example).")
  }

  /// The catalogue's key for a name. The feed may have had that name for what is now a field, or a detail with a prefix.
  private func key(named name: String) -> String? {
    let field = Breed.Field.allCases.first { ($0.fallbackKeys + $0.otherKeys).spelling(of: name) != nil }
    let names = [name, "feed_" + name] + (field.map { [$0.rawValue] } ?? [])
    // Of several other spellings, a field comes before a detail.
    let fields = keys.filter { Breed.Field(rawValue: $0) != nil }
    return names.lazy.compactMap { keys.contains($0) ? $0 : fields.spelling(of: $0) ?? keys.spelling(of: $0) }.first
  }

  private func column(named name: String, or others: [String] = []) throws(Exit) -> BreedCatalog.Column {
    if let key = key(named: name) { return catalog.column(key) }
    let nearest = Spelling.nearest(to: name, among: others + keys, limit: max(name.count / 3, 1))
    throw .usage(
      "No breed has \"\(name.excerpt())\".",
      hint: nearest.map { "Did you mean \($0.excerpt())?" } ?? "`breeds list --keys` shows what they have.")
  }
}

extension String {
  fileprivate var withoutMinus: String { hasPrefix("-") ? String(dropFirst()) : self }
}

extension BreedCatalog.Column.Kind {
  fileprivate var inWords: String {
    switch self {
    case .flag: "yes or no"
    case .number: "a number"
    case .text: "text"
    }
  }
}
