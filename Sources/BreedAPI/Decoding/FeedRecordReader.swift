import WebGroundwork

/// Decodes one record into a breed. A blank value counts as absent, and every key that is not a field becomes a detail.
struct FeedRecordReader {
  /// The deepest nesting of a detail.
  private static let depthLimit: Int = 32

  private let record: JSONNode
  private let keys: FieldKeys
  private let sources: [FieldKeys.Source]
  /// What a relative link is resolved against.
  private let base: URL?
  private var breed: Breed = Breed(name: "")
  /// The members that have not been assigned to a field so far.
  private var details: [String: Breed.Detail]
  /// The values that had the wrong type for their field, with the expected type.
  private var invalidValues: [(node: JSONNode, expected: String)] = []
  private var problems: [String] = []

  /// `key` is the fallback name for a record without one.
  static func read(_ value: Breed.Detail, key: String?, keys: FieldKeys, base: URL?) -> FeedRecord {
    guard value.object != nil else { return FeedRecord(skippedAs: "it is not an object with a \"name\"") }
    var reader = FeedRecordReader(value, keys: keys, base: base)
    if reader.breed.name.isEmpty, let unwrapped = keys.unwrapped(value) {
      reader = FeedRecordReader(unwrapped, keys: keys, base: base)
    }
    if reader.breed.name.isEmpty { reader.breed.name = key?.cleaned ?? "" }
    guard !reader.breed.name.isEmpty else {
      return FeedRecord(skippedAs: reader.reasonForMissingName, id: reader.breed.sourceID)
    }
    reader.keepDetails()
    return FeedRecord(breed: reader.breed, problems: reader.problems)
  }

  private init(_ value: Breed.Detail, keys: FieldKeys, base: URL?) {
    record = JSONNode(value: value)
    self.keys = keys
    self.base = base
    details = value.object ?? [:]
    // An encoded breed has this key, but the feed's own order decides which breed is a namesake.
    if details[Breed.namesakeKey]?.flag != nil { details[Breed.namesakeKey] = nil }
    sources = keys.sources(among: details)
    for source in sources where source.field == .name && breed.name.isEmpty { take(source) }
    let kindKeys = keysOfOriginType()
    for source in sources where breed.value(of: source.field) == nil {
      if source.field != .origin || !kindKeys.contains(source.path[0]) { take(source) }
    }
    if let key = kindKeys.first, details["origin_type"] == nil {
      details["origin_type"] = details.removeValue(forKey: key)
    }
    if breed.weight == nil { takeWeightAsText() }
  }

  private var reasonForMissingName: String {
    let name = keys.format.fields[.name]?.excerpt() ?? "name"
    let hasKey = sources.contains { $0.field == .name && $0.path.count == 1 }
    return hasKey ? "its \"\(name)\" is blank or not readable text" : "it has no \"\(name)\"; \(record.keysInWords)"
  }

  /// catfact.ninja names a record by `breed`, and its `origin` is "Natural" or "Mutation" beside a `country`.
  private func keysOfOriginType() -> [String] {
    let isNamedByBreed = sources.contains {
      $0.isAmbiguous && $0.path[0].looseKey == "breed" && details[$0.path[0]] == nil
    }
    guard isNamedByBreed, keys.format.fields[.origin] == nil, record.child("country") != nil else { return [] }
    return sources.filter { $0.field == .origin && !$0.isAmbiguous }.map { $0.path[0] }
  }

  private mutating func take(_ source: FieldKeys.Source) {
    guard let node = record.node(at: source.path) else {
      let isUsualKey = source.isExact && keys.format.fields[source.field] == nil
      if isUsualKey, let top = record.child(source.path[0]), top.isBlank { details.remove(at: top.path[...]) }
      return
    }
    guard let expected = breed.assign(source.field, from: node.value, base: base), !node.isBlank else {
      return details.remove(at: node.path[...])
    }
    let isScalar = node.value.depth == 0 && node.value.flag == nil
    if isScalar || !source.isAmbiguous { invalidValues.append((node, expected)) }
  }

  /// Reads "4-6 kg" where an object with `metric` and `imperial` was expected.
  private mutating func takeWeightAsText() {
    let source = sources.first { $0.field == .metricWeight && $0.path.count > 1 && $0.path.last == "metric" }
    guard let source, let node = record.node(at: source.path.dropLast()), !node.isBlank else { return }
    let text = node.value.description
    if let weight = Breed.Weight(text: text) {
      breed.weight = weight
      // A single range for both sexes loses information, so the original text is kept as a detail.
      if !Quantity.isBySex(text) { details.remove(at: node.path[...]) }
    } else if source.isExact, node.value.object == nil {
      invalidValues.append((node, "a weight in kg or lb"))
    }
  }

  private mutating func keepDetails() {
    let unusable = details.filter { !$0.value.isReadable || $0.value.depth > Self.depthLimit }
    for (key, value) in unusable.sorted(by: { $0.key < $1.key }) {
      let fault = value.depth > Self.depthLimit ? "nested deeper than the limit of 32" : "not a readable value"
      problems.append("\"\(key.excerpt())\" is \(fault), so it was dropped")
      details[key] = nil
    }
    for (node, expected) in invalidValues where details[node.path[0]] != nil {
      let found = node.value.text.map { " (\"\($0.excerpt())\")" } ?? ""
      problems.append("\"\(node.name)\" is not \(expected)\(found), so it is kept as a detail")
      if node.path.count == 1 { details.moveToUnusedKey(node.path[0]) }
    }
    breed.details = Breed.Detail(details).normalized.object ?? [:]
  }
}

extension [String: Breed.Detail] {
  /// Removes a member, and each object that this leaves empty. A list's item is kept, since removing it would shift the
  /// others.
  fileprivate mutating func remove(at path: ArraySlice<String>) {
    guard let key = path.first else { return }
    guard path.count > 1 else {
      self[key] = nil
      return
    }
    guard var inner = self[key]?.object else { return }
    inner.remove(at: path.dropFirst())
    self[key] = inner.values.allSatisfy(\.isNull) ? nil : Breed.Detail(inner)
  }
}
