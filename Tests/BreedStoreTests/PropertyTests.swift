import TestSupport
import Testing

extension SeededGenerator {
  /// Awkward text, though trimmed, since a feed's padding is not kept.
  fileprivate mutating func text() -> String {
    let pieces = [
      "a", "É", "猫", "🐈‍⬛", "\0", "\"", "\\", "'", ",", " ", "\r\n", "\u{1B}", "\u{9B}", "%", "?", "--", "null", "42",
    ]
    return "<" + (0..<below(6)).map { _ in pick(pieces) }.joined() + ">"
  }

  private mutating func maybe() -> String? { below(3) == 0 ? nil : text() }

  fileprivate mutating func breeds() -> [Breed] {
    (0..<12).shuffled(using: &self).prefix(below(12)).map { number in
      guard below(2) == 0 else { return Breed(name: "Cat \(number)") }
      var breed = Breed(
        name: "Cat \(number)" + (below(2) == 0 ? "" : text()), knownFor: maybe(),
        popularity: pick([nil, 0, -1, 42, .max, .min]),
        photoURL: pick([nil, url("https://p.invalid/a%20b.jpg?x=%C3%A9#f")]),
        infoURL: pick([nil, url("http://[::1]:8/")]),
        credit: maybe(), license: maybe().map(Breed.License.init), description: maybe(),
        alternateNames: (0..<below(3)).map { _ in text() }, origin: maybe(), temperament: maybe(), lifeSpan: maybe(),
        weight: pick([nil, .init(metric: "3"), .init(metric: "3", imperial: "7")]))
      breed.sourceID = pick([nil, "id\(number)"])
      breed.details = Dictionary((0..<below(4)).map { _ in (text(), detail(depth: 2)) }) { $1 }
      return breed
    }
  }

  private mutating func detail(depth: Int) -> Breed.Detail {
    switch below(depth > 0 ? 6 : 4) {
    case 0: .init(text())
    case 1: .init(pick([0, 1, -7, Int.max]))
    case 2: .init(pick([0.1, -2.5e-9, 1e300]))
    case 3: .init(below(2) == 0)
    case 4: .init((0..<below(3)).map { _ in below(4) == 0 ? .null : detail(depth: depth - 1) })
    default: .init(Dictionary((0..<below(3)).map { _ in (text(), detail(depth: depth - 1)) }) { $1 })
    }
  }

  /// Writes a record with each field's key in one of the spellings that are read.
  private mutating func record(_ breed: Breed) throws -> String {
    let others = [
      "name": ["breed_name", "breed"], "photo_url": ["image_url", "image_link", "image"], "origin": ["country"],
      "info_url": ["wikipedia_url"],
    ]
    var members: [String] = []
    let encoder = JSONEncoder()
    encoder.outputFormatting = pick([.sortedKeys, [.sortedKeys, .withoutEscapingSlashes]])
    let object = try JSONDecoder().decode([String: Breed.Detail].self, from: encoder.encode(breed))
    for (key, value) in object.sorted(by: { $0.key < $1.key }).shuffled(using: &self) {
      let word = pick([key] + others[key, default: []])
      let spellings = [word, word.uppercased(), word.replacingOccurrences(of: "_", with: pick(["", " ", "-"]))]
      let written = breed.details[key] == nil ? pick(spellings) : key
      members.append("\(try encoder.encode(written).text)\(pick([":", " : "]))\(try encoder.encode(value).text)")
    }
    return "{" + members.joined(separator: pick([",", ",\t"])) + "}"
  }

  /// Writes the breeds in one of the shapes that are read, with the format that it needs.
  fileprivate mutating func document(_ breeds: [Breed]) throws -> (text: String, format: BreedFeed.Format) {
    let records = try breeds.map { try record($0) }
    let list = "[" + records.joined(separator: ",\n") + "]"
    let keyed = "{" + records.enumerated().map { "\"\($0)\": \($1)" }.joined(separator: ",") + "}"
    let key = pick(["breeds", "CatBreeds", "cats", "data", "results", "items", "records"])
    return pick([
      (list, .init()), ("{\"\(key)\": \(list), \"n\": [1]}", .init()), ("{\"body\": {\"\(key)\": \(list)}}", .init()),
      (records.count > 1 ? records.joined(separator: "\r\n") : list, .init()),
      ("{\"a\": {\"b\": \(pick([list, keyed]))}}", .init(records: "a.b")),
    ])
  }
}

@Suite(.timeLimit(.minutes(2))) struct PropertyTests {
  @Test(arguments: 0..<25)
  func anyCatalogueSurvivesEncodingSyncAndReading(seed: Int) async throws {
    var random = SeededGenerator(seed: seed)
    let (harness, breeds) = (try Harness(), random.breeds())
    harness.serve(.json(encoding: breeds))
    #expect(try await harness.repository().sync().catalog?.warnings == [])
    #expect(await harness.repository().state().catalog?.breeds == breeds)
  }

  @Test(arguments: 0..<60)
  func anyCatalogueInAnyShapeAndSpellingReadsBackEqual(seed: Int) async throws {
    var random = SeededGenerator(seed: seed)
    let (harness, breeds) = (try Harness(), random.breeds())
    let (text, format) = try random.document(breeds)
    harness.serve(.json(text))
    #expect(try await harness.repository(.standard.reading(format)).sync().catalog?.warnings == [])
    #expect(await harness.repository().state().catalog?.breeds == breeds)
  }

  @Test(arguments: 0..<10)
  func afterAnyRunOfSyncsTheCacheIsTheLastGoodFeed(seed: Int) async throws {
    var random = SeededGenerator(seed: seed)
    let harness = try Harness()
    let (repositories, editions) = ([harness.repository(), harness.repository()], (0..<4).map { _ in random.breeds() })
    var lastGood: [Breed]?
    for _ in 0..<20 {
      let (breeds, isGood) = (random.pick(editions), random.below(3) > 0)
      let encoder = JSONEncoder()
      encoder.outputFormatting = .sortedKeys
      let whole = Stubs.Reply.json(encoding: breeds, encoder: encoder)
      harness.serve(
        isGood ? whole : random.pick([whole.failing(afterBytes: 1), .status(500), .text("["), .breeds("{}")]))
      let state = try await random.pick(repositories).sync()
      if isGood {
        let old = lastGood ?? []
        let kept = breeds.filter { new in
          old.contains { $0.id == new.id || $0.sourceID != nil && $0.sourceID == new.sourceID }
        }
        let changes = BreedCatalog.Changes(
          added: breeds.count - kept.count, updated: kept.count { !old.contains($0) }, removed: old.count - kept.count)
        #expect(state.catalog?.changes == changes)
        lastGood = breeds
      }
      #expect(state.catalog?.breeds == lastGood)
      #expect((state.error == nil) == isGood)
      #expect(await harness.repository().state().catalog?.breeds == lastGood)
    }
  }
}
