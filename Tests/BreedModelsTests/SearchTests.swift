import TestSupport
import Testing

@testable import BreedModels

@Suite struct SearchTests {
  let breeds = catalog([
    Breed(name: "Korat", popularity: 1, description: "A silver-blue cat from Thailand’s north-east."),
    Breed(name: "Chartreux", knownFor: "blue coat", origin: "France"), Breed(name: "Russian Blue", temperament: "Shy"),
    Breed(name: "Nebelung", alternateNames: ["Longhaired Blue"]), Breed(name: "Blue"), Breed(name: "Van"),
    Breed(name: "Manx", description: "Café cat."), Breed(name: "Mandalay", description: "Nothing like a Vanx."),
  ])

  @Test(arguments: [
    ("BLUE", ["Blue", "Russian Blue", "Nebelung", "Chartreux", "Korat"]), ("thai blue", ["Korat"]),
    ("fran", ["Chartreux"]),
    ("shy", ["Russian Blue"]), ("cafe", ["Manx"]), ("east", ["Korat"]), ("manx", ["Manx"]), ("hailand", []),
    ("blue zebra", []), ("%'; --", []), ("russianblue", ["Russian Blue"]),
  ])
  func everyWordMatchesAsAPrefixAndNamesRankFirst(text: String, names: [String]) {
    #expect(breeds.search(text).map(\.name) == names)
  }

  @Test(arguments: [
    ("russain", ["Russian Blue"]), ("rusian", ["Russian Blue"]), ("russsian", ["Russian Blue"]),
    ("kussian", ["Russian Blue"]),
    ("urssian shy", ["Russian Blue"]), ("chatr", ["Chartreux"]), ("vna", ["Van"]), ("rusain", []), ("russain bleu", []),
    ("thialand", []), ("vanx", ["Mandalay", "Manx", "Van"]),
  ])
  func oneTypoInANameIsForgiven(text: String, names: [String]) {
    #expect(breeds.search(text).map(\.name) == names)
  }

  @Test func blankTextGivesEveryBreedInTheOrderAskedFor() {
    #expect(breeds.search(" ", order: .popularity) == breeds.sorted(by: .popularity))
    #expect(breeds.search("cat", order: .name).map(\.name) == ["Korat", "Manx"])
  }

  @Test func theIndexIsBuiltOnlyByASearchAndIsNoPartOfEquality() {
    _ = (breeds.sorted(by: .name), breeds.lookUp("manx"), breeds.search(""))
    var builds = 0
    for _ in 0..<2 {
      _ = breeds.searchIndex.value {
        builds += 1
        return SearchIndex(breeds.breeds, names: breeds.names)
      }
    }
    #expect(builds == 1)
    #expect(breeds == catalog(breeds.breeds))
  }

  @Test func everyStartOfEveryWordOfADescriptionIsFound() {
    let samples = BreedCatalog.sample
    for breed in samples.breeds {
      for word in FoldedText(breed.description ?? "").words.map(\.text) {
        #expect((1...word.count).allSatisfy { samples.search(String(word.prefix($0))).contains(breed) }, "\(word)")
      }
    }
  }

  @Test func theQuickTypoTestAgreesWithTheEditDistance() {
    var random = SeededGenerator(seed: 1)
    for _ in 0..<5000 {
      let words = (0..<2).map { _ in (0..<random.below(6)).map { _ in random.pick(Array("abc".unicodeScalars)) } }
      let isNear = Spelling.distance(words[0], words[1], limit: 1) <= 1
      #expect(Spelling.isOneEdit(from: words[0], to: words[1], allowsStart: false) == isNear, "\(words)")
    }
  }

  @Test func aBreedsOwnNameRanksAboveAnothersAlternateName() {
    let breeds = catalog([Breed(name: "Himalayan", alternateNames: ["Persian"]), Breed(name: "Persian")])
    for text in ["persian", "persain"] { #expect(breeds.search(text).map(\.name) == ["Persian", "Himalayan"]) }
    #expect(breeds.lookUp("persain").suggestions.map(\.name) == ["Persian", "Himalayan"])
  }
}
