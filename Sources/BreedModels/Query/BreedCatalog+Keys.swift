import WebGroundwork

extension BreedCatalog {
  /// The keys of all breeds' values, the fields first.
  package var valueKeys: [String] {
    let keys = Set(breeds.lazy.flatMap(\.flattened.keys))
    let fields = Breed.Field.allCases.map(\.rawValue)
    return fields.filter { $0 == "name" || keys.contains($0) } + keys.subtracting(fields).sorted()
  }

  /// What a condition can ask about: the keys of the values, and `weight` in kilograms.
  package var keys: [String] { valueKeys + (column("weight").hasNumbers ? ["weight"] : []) }

  /// The column of a key. It is built on first use.
  package func column(_ key: String) -> Column {
    if let column = columns.withLock({ $0[key] }) { return column }
    let column = makeColumn(key)
    columns.withLock { $0[key] = column }
    return column
  }

  private func makeColumn(_ key: String) -> Column {
    switch key {
    case "weight":
      // The decoder keeps a weight that it cannot read as a detail.
      let texts = breeds.map {
        ($0.weight?.metric ?? $0.weight?.imperial).map(Breed.Detail.init) ?? $0.details["feed_weight"]
      }
      return Column(
        name: key, values: texts, numbers: .init(ranges: breeds.map(\.weight?.kilograms), unit: Quantity.kilograms))
    case "life_span":
      let numbers = Column.Numbers(ranges: breeds.map(\.lifeSpanYears), unit: Quantity.years)
      return Column(name: key, values: breeds.map { $0.value(of: .lifeSpan) }, numbers: numbers)
    default:
      return Column(name: key, values: breeds.map(Breed.reader(of: key)))
    }
  }
}

extension Breed {
  /// Returns a function that reads a breed's field or detail by its key.
  package static func reader(of key: String) -> (Breed) -> Detail? {
    if let field = Field(rawValue: key) { return { $0.value(of: field) } }
    let trait = Trait(rawValue: key)
    return key.contains(".") ? { $0.flattened[key] } : { $0.detail(for: trait) }
  }

  /// Every value by its path, as a table needs them.
  package var flattened: [String: Detail] {
    var values: [String: Detail] = [:]
    func add(_ members: [String: Detail], prefix: String) {
      for (key, value) in members.sorted(by: { $0.key < $1.key }) {
        if let inner = value.object {
          add(inner, prefix: prefix + key + ".")
          continue
        }
        // A key with a dot may be the same as another value's path.
        values[values.freeKey(for: prefix + key)] = value
      }
    }
    for field in Field.allCases { values[field.rawValue] = value(of: field) }
    add(details, prefix: "")
    return values
  }
}
