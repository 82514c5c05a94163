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
      return Breed(
        name: "Cat \(number)" + (below(2) == 0 ? "" : text()), knownFor: maybe(),
        popularity: pick([nil, 0, -1, 42, .max, .min]),
        photoURL: pick([nil, url("https://p.invalid/a%20b.jpg?x=%C3%A9#f")]),
        infoURL: pick([nil, url("http://[::1]:8/")]),
        credit: maybe(), license: maybe().map(Breed.License.init), description: maybe(),
        alternateNames: (0..<below(3)).map { _ in text() }, origin: maybe(), temperament: maybe(), lifeSpan: maybe(),
        weight: pick([nil, .init(metric: "3"), .init(metric: "3", imperial: "7")]))
    }
  }
}

@Suite(.timeLimit(.minutes(2))) struct PropertyTests {
  @Test(arguments: 0..<25)
  func anyCatalogueSurvivesEncodingSyncAndReading(seed: Int) async throws {
    var random = SeededGenerator(seed: seed)
    let (bench, breeds) = (try Bench(), random.breeds())
    bench.serve(.json(encoding: breeds.map(EncodedBreed.init)))
    #expect(try await bench.repository().sync().catalog?.warnings == [])
    #expect(await bench.repository().state().catalog?.breeds == breeds)
  }

  @Test(arguments: 0..<10)
  func afterAnyRunOfSyncsTheCacheIsTheLastGoodFeed(seed: Int) async throws {
    var random = SeededGenerator(seed: seed)
    let bench = try Bench()
    let (repositories, editions) = ([bench.repository(), bench.repository()], (0..<4).map { _ in random.breeds() })
    var lastGood: [Breed]?
    for _ in 0..<20 {
      let (breeds, isGood) = (random.pick(editions), random.below(3) > 0)
      let encoder = JSONEncoder()
      encoder.outputFormatting = .sortedKeys
      let whole = Stubs.Reply.json(encoding: breeds.map(EncodedBreed.init), encoder: encoder)
      bench.serve(
        isGood ? whole : random.pick([whole.failing(afterBytes: 1), .status(500), .text("["), .breeds("{}")]))
      let state = try await random.pick(repositories).sync()
      if isGood {
        let (old, new) = (Set((lastGood ?? []).map(\.id)), Set(breeds.map(\.id)))
        let updated = breeds.count { old.contains($0.id) && lastGood?.contains($0) == false }
        #expect(
          state.catalog?.changes
            == .init(added: new.subtracting(old).count, updated: updated, removed: old.subtracting(new).count))
        lastGood = breeds
      }
      #expect(state.catalog?.breeds == lastGood)
      #expect((state.error == nil) == isGood)
      #expect(await bench.repository().state().catalog?.breeds == lastGood)
    }
  }
}
