import TestSupport
import Testing

private typealias Query = BreedCatalog.Query

@Suite struct QueryTests {
  let catalog: BreedCatalog

  init() throws {
    let json = """
      [{"name": "Persian", "origin": "Iran (Persia)", "life_span": "14 - 15", "weight": {"metric": "4 - 6"}, "lap": 1,
        "child_friendly": 2, "hypoallergenic": 0, "description": "Long hair."},
       {"name": "Oriental Longhair", "origin": "Égypte", "life_span": "12 - 20", "weight": {"imperial": "5 - 10"},
        "lap": false, "childFriendly": "5", "hypoallergenic": true},
       {"name": "Hairless", "life_span": "9", "weight": {"metric": "Male: 4-5; female: 3-4"}, "child_friendly": 4,
        "hypoallergenic": "yes"},
       {"name": "Aegean", "alt_names": "Hair"}]
      """
    let breeds = try JSONDecoder().decode([Breed].self, from: Data(json.utf8))
    catalog = BreedCatalog(breeds: breeds, source: url("https://a.invalid"), syncedAt: Date())
  }

  private func initials(_ query: Query) -> String { catalog.breeds(matching: query).map { $0.name.prefix(1) }.joined() }

  @Test func theSketchAnswersItsQuestion() {
    let query = BreedCatalog.Query(
      text: "hair", in: .names, where: [.has(.hypoallergenic), .rating(.childFriendly, in: 4...5)], order: .lifeSpan)
    #expect(catalog.breeds(matching: query).map(\.name) == ["Oriental Longhair", "Hairless"])
    #expect(catalog.breeds(matching: Query()) == catalog.sorted(by: .name))
  }

  @Test(arguments: [
    (BreedCatalog.Query.Condition.has(.lap), "P"), (.lacks(.lap), "O"), (.rating(.childFriendly, in: 1...4), "HP"),
    (.origin("persia"), "P"), (.origin("EGYPTE"), "O"), (.origin("Ira"), ""), (.origin(""), ""),
    (.weight(in: 0...5), "HO"),
    (.weight(in: 4...5), ""), (.lifeSpan(in: 13...30), "P"), (.has(.rare), ""), (.not(.has(.lap)), "O"),
    (.not(.origin("Iran")), "O"),
    (.anyOf([.origin("Iran"), .lifeSpan(in: 0...9)]), "HP"),
    (.not(.anyOf([.origin("Iran"), .lifeSpan(in: 0...9)])), "O"),
    (.anyOf([]), ""), (.lacks(.rare), ""),
  ])
  func aRangeMeetsAConditionAsAWholeAndAnUnknownValueMeetsNone(condition: BreedCatalog.Query.Condition, found: String) {
    #expect(initials(Query(where: [condition])) == found)
  }

  @Test(arguments: [
    (BreedCatalog.Order.lifeSpan, "OPHA"), (.weight, "OHPA"), (.rating(.childFriendly), "OHPA"),
    (.rating(.grooming), "AHOP"), (.lifeSpan.reversed, "HPOA"), (.name.reversed, "POHA"), (.feed.reversed, "AHOP"),
    (.rating(.childFriendly).reversed.reversed, "OHPA"),
  ])
  func unknownValuesComeLastAndAnOrderCanBeStored(order: BreedCatalog.Order, found: String) {
    #expect(initials(Query(order: order)) == found)
    #expect(BreedCatalog.Order(rawValue: order.rawValue) == order)
  }

  @Test func textIsFoundAtTheStartOfAnyWordOrAnywhereInAName() {
    #expect(initials(Query(text: "hair")) == "HAP")
    #expect(initials(Query(text: "hair", order: .name)) == "AHP")
    #expect(["HÂIR", "tal long", "?", " "].map { initials(Query(text: $0, in: .names)) } == ["HO", "O", "", "AHOP"])
  }

  @Test func aFacetCountsWhatItsConditionFinds() {
    let origins = ["Iran (Persia, Asia)", "égypte / Iran", "Egypte", nil]
    let breeds = origins.enumerated().map {
      Breed(name: "\($0)", origin: $1, temperament: $0 < 2 ? "Calm; calm, Vocal" : "CALM")
    }
    let catalog = BreedCatalog(breeds: breeds, source: catalog.source, syncedAt: Date())
    #expect(catalog.origins.map { "\($0.name): \($0.count)" } == ["Egypte: 2", "Iran: 2", "Iran (Persia, Asia): 1"])
    #expect(catalog.temperaments.map { "\($0.name): \($0.count)" } == ["calm: 4", "vocal: 2"])
    for origin in catalog.origins {
      #expect(catalog.breeds(matching: Query(where: [.origin(origin.name)])).count == origin.count)
    }
    #expect(catalog.breeds(matching: Query(where: [.not(.temperament("vocal"))])).map(\.name) == ["2", "3"])
  }

  @Test func textDetailsAreSearchedLastAndLinksAndIDsNever() throws {
    let json = """
      [{"name": "Collie", "group": {"akc": ["Herding"]}}, {"name": "Pug", "site": "https://a.invalid/herding", "group_id": "herding"},
       {"name": "Puli", "description": "For herding."}, {"name": "Herding Cur"}]
      """
    let dogs = BreedCatalog(
      breeds: try JSONDecoder().decode([Breed].self, from: Data(json.utf8)), source: catalog.source, syncedAt: Date())
    #expect(dogs.search("herding").map(\.name) == ["Herding Cur", "Puli", "Collie"])
    #expect(dogs.search("collie herd").map(\.name) == ["Collie"])
  }
}
