import BreedSupport

/// What came of one record. A class, since a breed is large to copy from one list to the next.
final class FeedRecord: Sendable {
  enum Problem: Sendable {
    case skipped(String)
    case dropped(String)
    /// A remark on a record that was kept.
    case note(String)

    var cause: String {
      switch self {
      case .skipped(let cause), .dropped(let cause), .note(let cause): cause
      }
    }

    var warning: String {
      switch self {
      case .skipped: "skipped, as \(cause)"
      case .dropped: "\(cause), so the field was dropped"
      case .note: cause
      }
    }
  }

  /// Nil if the record has no usable name.
  let breed: Breed?
  let id: Breed.ID
  let problems: [Problem]
  let digest: UInt64

  init(_ breed: Breed?, problems: [Problem] = [], digest: UInt64) {
    self.breed = breed
    id = breed?.id ?? ""
    self.problems = problems
    self.digest = digest
  }
}

/// Reads one slice of records. Null, blank and empty values are absent; what cannot be read is absent and noted; and
/// whatever no field takes becomes the details.
struct RecordReader {
  typealias Span = JSONScanner.Span

  /// How many lists and objects deep a detail may go.
  static let depthLimit: Int = 32

  private let scanner: JSONScanner
  private let keys: KeyTable
  private let holdsNames: Bool
  private let secrets: Secrets?
  /// The last record's.
  private var plan: KeyTable.Plan = KeyTable.Plan()

  init(_ scanner: JSONScanner, keys: KeyTable, holdsNames: Bool, secrets: Secrets?) {
    self.scanner = scanner
    self.keys = keys
    self.holdsNames = holdsNames
    self.secrets = secrets
  }

  /// Reads the records, bar those whose digest `known` has a breed for.
  mutating func read(_ places: ArraySlice<(span: Span, key: String?)>, known: (UInt64) -> Breed?) throws -> [FeedRecord]
  {
    // Zero stands for a record that must be read again. A bare name is a record only in some lists.
    let digests = places.map {
      $0.span.kind == .object ? Digest.of(scanner[$0.span.range], seed: $0.key.map(Digest.of) ?? 0) : 0
    }
    let reused = digests.map { $0 == 0 ? nil : known($0) }
    let unread = zip(places, reused).filter { $1 == nil }.map(\.0.span)
    var objects = try JSONObject.decode(unread, scanner: scanner).makeIterator()
    return places.indices.enumerated().map { number, index in
      guard reused[number] == nil else { return FeedRecord(reused[number], digest: digests[number]) }
      var draft = Draft()
      draft.taken.reserveCapacity(16)
      if case let object?? = objects.next() {
        fill(&draft, from: object, key: places[index].key)
      } else {
        fill(&draft, withName: places[index].span)
      }
      if let secrets, !draft.breed.name.isEmpty { remove(secrets, from: &draft) }
      return FeedRecord(draft.breed.name.isEmpty ? nil : draft.breed, problems: draft.problems, digest: digests[number])
    }
  }

  private struct Draft {
    var breed: Breed = Breed(name: "")
    var problems: [FeedRecord.Problem] = []
    /// Where the values start that will not be details.
    var taken: [Int] = []
  }

  private func fill(_ draft: inout Draft, withName span: Span) {
    guard holdsNames, let name = scanner.decode(String.self, from: span)?.cleaned else {
      return draft.problems.append(.skipped("it is not an object with a \"name\""))
    }
    draft.breed.name = name
  }

  private mutating func fill(_ draft: inout Draft, from object: JSONObject, key: String?) {
    if !object.members.elementsEqual(plan.keys, by: { $0.key == $1 }) {
      plan = keys.plan(for: object.members.map(\.key))
    }
    var detailKeys = plan.detailKeys
    var isNamedByBreed = false
    for claims in plan.claims {
      for claim in claims {
        let member = object.members[claim.member]
        // catfact.ninja names a record by `breed`, and its `origin` is "Natural" or "Mutation" beside a `country`.
        if isNamedByBreed, claim.field == .origin, !claim.isTentative, keys.format.fields[.origin] == nil,
          object.members.member("country") != nil
        {
          detailKeys[claim.member] = plan.keys.contains("origin_type") ? detailKeys[claim.member] : "origin_type"
        } else if take(object.value(of: member), for: claim, into: &draft) {
          if claim.isTentative, claim.field == .name { isNamedByBreed = member.key.looseKey == "breed" }
          break
        }
      }
    }
    if draft.breed.name.isEmpty { draft.breed.name = key?.cleaned ?? "" }
    guard !draft.breed.name.isEmpty else {
      let name = keys.format.fields[.name]?.excerpt() ?? "name"
      let hasName = plan.claims.joined().contains { $0.field == .name && $0.rest.isEmpty }
      let cause =
        hasName
        ? "its \"\(name)\" is blank or not readable text" : "it has no \"\(name)\"; \(object.members.keysInWords)"
      draft.problems = [.skipped(cause)]
      return
    }
    var details = DetailCollector(scanner: scanner, taken: draft.taken)
    let json = Data((details.collect(object.members, renaming: detailKeys) ?? "{}").utf8)
    draft.breed.details = (try? JSONDecoder().decode(Breed.Detail.self, from: json))?.tidied.object ?? [:]
    draft.problems += details.problems
  }

  /// Returns whether the field got a value.
  private func take(_ top: JSONValue, for claim: KeyTable.Claim, into draft: inout Draft) -> Bool {
    guard let value = top.value(at: claim.rest[...]) else {
      let mustBeObject = claim.isExact && claim.field.rawValue.hasPrefix(top.key + ".")
      if top.isBlank, claim.isExact {
        draft.taken.append(top.start)
      } else if mustBeObject, top.kind != .object, !draft.taken.contains(top.start) {
        drop(top, named: top.key, expected: "an object", from: &draft)
      }
      return false
    }
    let expected = assign(claim.field, to: value, in: &draft.breed)
    if expected == nil || value.isBlank {
      draft.taken.append(value.start)
    } else if let expected, !(claim.isTentative && (value.span.isContainer || value.kind == .flag)) {
      drop(value, named: ([top.key] + claim.rest).joined(separator: "."), expected: expected, from: &draft)
    }
    return expected == nil
  }

  /// Returns what the field expects, if the value is not that.
  private func assign(_ field: Breed.Field, to value: JSONValue, in breed: inout Breed) -> String? {
    switch field.property {
    case .text(_, let set):
      let list = value.kind == .list && field == .temperament ? value.names?.joined(separator: ", ") : nil
      guard let text = list ?? (value.kind == .number && field == .name ? nil : value.text) else {
        return "readable text"
      }
      set(&breed, text)
    case .integer(_, let set):
      guard let integer = value.integer else { return "a whole number" }
      set(&breed, integer)
    case .link(_, let set):
      guard let url = value.string?.cleaned.flatMap({ URL(link: $0) }), url.isWebLink else {
        return "an http or https link"
      }
      set(&breed, url)
    case .names(_, let set):
      guard let names = value.names else { return "a list of names" }
      set(&breed, names)
    }
    return nil
  }

  private func drop(_ value: JSONValue, named name: String, expected: String, from draft: inout Draft) {
    let found = value.string.map { " (\"\($0.excerpt())\")" } ?? ""
    draft.problems.append(.dropped("\"\(name.excerpt())\" is not \(expected)\(found)"))
    draft.taken.append(value.start)
  }

  /// Hides a credential that the feed repeats. A link keeps it, since it would not work without.
  private func remove(_ secrets: Secrets, from draft: inout Draft) {
    let original = draft.breed
    // A short credential may be an ordinary word, so it is not looked for in the fields.
    let long = secrets.unmistakable
    for field in Breed.Field.allCases {
      switch field.property {
      case .text(let get, let set):
        if let text = get(original), long.appear(in: text) { set(&draft.breed, long.redact(text)) }
      case .names(let get, let set):
        set(&draft.breed, get(original).map { long.appear(in: $0) ? long.redact($0) : $0 })
      case .link(let get, _) where get(original).map({ long.appear(in: $0.absoluteString) }) == true:
        draft.problems.append(.note("\"\(field.rawValue)\" holds the feed's credential, and is stored with it"))
      case .link, .integer:
        break
      }
    }
    if !original.details.isEmpty {
      let redact: (String) -> String = { secrets.appear(in: $0) ? secrets.redact($0) : $0 }
      let details = Breed.Detail(original.details).map(texts: redact, keys: redact)
      if details.object != original.details { draft.breed.details = details.object ?? [:] }
    }
    if draft.breed != original { draft.problems.append(.note("it repeats the feed's credential, which was removed")) }
  }
}
