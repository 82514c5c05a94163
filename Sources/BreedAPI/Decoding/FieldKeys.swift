import WebGroundwork

/// Maps a record's keys to a breed's fields, using the format's paths or else the common spellings.
struct FieldKeys: Sendable {
  /// A place in a record where a field's value may be.
  struct Source: Sendable {
    let field: Breed.Field
    let path: [String]
    /// Whether the key may mean something else, as `image` and `id` may. A list or an object there then gives no
    /// warning.
    let isAmbiguous: Bool
    /// Whether the path is spelled as release 1.0 read it, or as the format gives it. Such a source wins over any other.
    let isExact: Bool
    /// The priority among sources that are not exact. The lowest wins.
    let rank: Int
  }

  let format: BreedFeed.Format
  private var sourcesByLooseKey: [String: [Source]] = [:]
  /// Memoised lookups, since a feed's records repeat the same few keys.
  private let sourcesByKey = Locked<[String: [Source]]>([:])

  init(format: BreedFeed.Format) {
    self.format = format
    for field in Breed.Field.allCases {
      let mapped = format.fields[field]
      let isUnmappedID = field == .sourceID && mapped == nil
      let ownKeys = mapped.map { [$0] } ?? [field.rawValue] + field.fallbackKeys
      for (position, key) in (ownKeys + (mapped == nil ? field.otherKeys : [])).enumerated() {
        let isOwn = position < ownKeys.count
        let steps = key.components(separatedBy: ".")
        // A path with dots may also be one key, as in a table that was flattened.
        for path in Set([steps, [key]]) {
          let source = Source(
            field: field, path: path, isAmbiguous: !isOwn || isUnmappedID,
            isExact: isOwn && path == steps, rank: position * 2)
          sourcesByLooseKey[path[0].looseKey, default: []].append(source)
        }
      }
    }
  }

  /// The sources that a record with these members has, in the order in which to try them.
  func sources(among members: [String: Breed.Detail]) -> [Source] {
    let sources = sourcesByKey.withLock { known in
      members.keys.flatMap { key in
        if let sources = known[key] { return sources }
        known[key] = self.sources(at: key)
        return known[key] ?? []
      }
    }
    return sources.sorted { ($0.isExact ? 0 : 1, $0.rank, $0.path[0]) < ($1.isExact ? 0 : 1, $1.rank, $1.path[0]) }
  }

  /// Whether the value is an object with a name key, either directly or inside `attributes` or `fields`.
  func hasName(_ value: Breed.Detail) -> Bool {
    guard let members = unwrapped(value)?.object ?? value.object else { return false }
    return sources(among: members).contains { $0.field == .name }
  }

  /// JSON:API, Airtable and Django nest a record's members inside `attributes` or `fields`. Returns the record with
  /// those members moved to the top level, or nil if it is not nested in this way.
  func unwrapped(_ record: Breed.Detail) -> Breed.Detail? {
    guard format.fields[.name] == nil else { return nil }
    for key in ["attributes", "fields"] {
      guard let inner = record[key]?.object, var outer = record.object,
        sources(among: inner).contains(where: { $0.field == .name })
      else { continue }
      outer[key] = nil
      for shared in inner.keys.sorted() {
        if outer[shared] != nil { outer.moveToUnusedKey(shared) }
        outer[shared] = inner[shared]
      }
      return Breed.Detail(outer)
    }
    return nil
  }

  private func sources(at key: String) -> [Source] {
    (sourcesByLooseKey[key.looseKey] ?? []).map { source in
      guard source.path[0] != key else { return source }
      return Source(
        field: source.field, path: [key] + source.path.dropFirst(), isAmbiguous: source.isAmbiguous, isExact: false,
        rank: source.rank + 1)
    }
  }
}
