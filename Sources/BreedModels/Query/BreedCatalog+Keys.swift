import WebGroundwork

extension BreedCatalog {
  /// A field or a detail that some breed has. One inside an object has its path, such as `weight.metric`.
  package struct Key: Sendable, Hashable {
    package enum Kind: String, Sendable {
      case flag, number, text
    }

    package let name: String
    package let kind: Kind
  }

  /// The keys of all breeds' values, the fields first.
  package var columns: [String] { Self.ordered(Set(breeds.lazy.flatMap(\.flattened.keys))) }

  /// What a condition can ask about: the columns, and `weight` in kilograms.
  package var keys: [Key] {
    var values: [String: [Breed.Detail]] = [:]
    for (name, value) in breeds.lazy.flatMap(\.flattened) { values[name, default: []].append(value) }
    let hasWeights = breeds.contains { $0.weight?.kilograms != nil }
    let names = Self.ordered(Set(values.keys)) + (hasWeights ? ["weight"] : [])
    return names.map { Key(name: $0, kind: Self.kind(of: values[$0] ?? [], under: $0)) }
  }

  /// Returns the value of the breed at a position.
  func values(under key: String) -> (Int) -> Breed.Detail? {
    if let field = Breed.Field(rawValue: key) { return { breeds[$0].value(of: field) } }
    let trait = Breed.Trait(rawValue: key)
    return key.contains(".") ? { breeds[$0].flattened[key] } : { breeds[$0].detail(for: trait) }
  }

  /// Returns the value of the breed at a position, as numbers.
  func ranges(under key: String) -> (Int) -> ClosedRange<Double>? {
    guard key != "weight", key != "life_span" else {
      let ranges = key == "weight" ? weights : lifeSpans
      return { ranges[$0] }
    }
    let value = values(under: key)
    return { value($0)?.range }
  }

  private static func ordered(_ names: Set<String>) -> [String] {
    let fields = Breed.Field.allCases.map(\.rawValue)
    return fields.filter { $0 == "name" || names.contains($0) } + names.subtracting(fields).sorted()
  }

  /// A 1 may as well be a low rating, so only a key that has nothing but yes and no is a flag.
  private static func kind(of values: [Breed.Detail], under key: String) -> Key.Kind {
    if ["weight", "life_span", "popularity"].contains(where: key.isSpelling) || Breed.Trait.isRating(key) {
      return .number
    }
    let stated = values.filter { $0.text != "" }
    if !stated.isEmpty, stated.allSatisfy({ $0.truth != nil }) { return .flag }
    return stated.contains { $0.range != nil } ? .number : .text
  }
}

extension Breed {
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
