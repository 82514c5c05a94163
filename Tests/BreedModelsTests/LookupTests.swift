import TestSupport
import Testing

@Suite struct LookupTests {
  let breeds = catalog([
    Breed(name: "Maine Coon", alternateNames: ["Coon Cat", "Sand"]), Breed(name: "Abyssinian"), Breed(name: "Sand"),
    Breed(name: "Sand Cat"), Breed(name: "Sacré de Birmanie"), Breed(name: "Pixie-bob"), Breed(name: "Pixie Bob"),
    Breed(name: "Chausie", alternateNames: ["Nile Cat"]), Breed(name: "🐈"), Breed(name: "?!"),
  ])

  @Test(arguments: [
    (" MAINE  coon ", "Maine Coon"), ("maine-coon", "Maine Coon"), ("mainecoon", "Maine Coon"), ("aby", "Abyssinian"),
    ("sand", "Sand"), ("sand c", "Sand Cat"), ("sacre de birmanie", "Sacré de Birmanie"), ("nile cat", "Chausie"),
    ("nile", "Chausie"), ("pixie-bob", "Pixie-bob"), ("pixie bob", "Pixie Bob"), ("🐈", "🐈"), ("?!", "?!"),
    ("Sacre\u{301} de Birmanie", "Sacré de Birmanie"), ("ＡＢＹ", "Abyssinian"),
  ])
  func aNameIsFoundHoweverItIsTyped(typed: String, name: String) {
    #expect(breeds.breed(named: typed)?.name == name)
    #expect(breeds.lookUp(typed).breed?.name == name)
  }

  @Test(arguments: [("sa", ["Sacré de Birmanie", "Sand", "Sand Cat"]), ("pixiebob", ["Pixie Bob", "Pixie-bob"])])
  func anAmbiguousNameOffersAllThatFit(typed: String, names: [String]) {
    let lookup = breeds.lookUp(typed)
    #expect(lookup.breed == nil)
    #expect(lookup.isAmbiguous)
    #expect(lookup.suggestions.map(\.name) == names)
  }

  @Test(arguments: [
    ("Abysinian", "Abyssinian"), ("main coon", "Maine Coon"), ("birmanie", "Sacré de Birmanie"),
    ("Nlie Cat", "Chausie"),
  ])
  func aMissOffersTheNearestFirst(typed: String, name: String) {
    let lookup = breeds.lookUp(typed)
    #expect(lookup.breed == nil)
    #expect(!lookup.isAmbiguous)
    #expect(lookup.suggestions.first?.name == name)
  }

  @Test(arguments: ["", " ", "--"])
  func aNameWithNoLettersFindsNothing(typed: String) {
    #expect(catalog([Breed(name: "Manx")]).breed(named: typed) == nil)
  }

  @Test(arguments: ["xyzzy", "Dachshund", "dog"])
  func aWordWithNoNearNameGetsNoSuggestions(typed: String) {
    #expect(breeds.lookUp(typed).suggestions == [])
  }
}
