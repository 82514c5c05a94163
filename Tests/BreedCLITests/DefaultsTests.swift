import TestSupport
import Testing

@Suite(.timeLimit(.minutes(2))) struct DefaultsTests {
  var shell: Shell

  init() throws {
    shell = try Shell()
  }

  private func load(_ key: String, _ values: String...) async {
    let records = zip(["A", "B", "C", "D"], values).map { #"{"name": "\#($0)", "\#(key)": "\#($1)"}"# }
    shell.stubs.on(.any).reply(.json(feed(records)))
    await shell("sync --url https://a.invalid/cats")
  }

  private func names(_ line: String) async -> String {
    await shell(line).output.split(separator: "\n").map { $0.prefix { $0 != "\t" } }.joined(separator: " ")
  }

  @Test(arguments: ["sync", "sync --last", "sync --force", "sync --url https://a.invalid/cats"])
  func aFeedKeepsItsMapping(line: String) async {
    shell.stubs.on(.any).reply(.json(#"{"felines": [{"title": "Manx"}]}"#), .json(#"{"felines": [{"title": "Van"}]}"#))
    await shell("sync --url https://a.invalid/cats --records felines --field name=title")
    #expect(await shell(line).status == 0)
    #expect(await names("list") == "Van")
  }

  @Test func forceForgetsTheMappingOfANamedFeed() async {
    shell.stubs.on(.any).reply(.json(#"{"felines": [{"name": "Manx"}]}"#), .json(feed("Van")))
    await shell("sync --url https://a.invalid/cats --records felines")
    #expect(await shell("sync --url https://a.invalid/cats").errors.contains("add --force"))
    await shell("sync --url https://a.invalid/cats --force")
    #expect(await shell("sync").status == 0)
    #expect(await names("list") == "Van")
  }

  @Test(arguments: [
    (nil, "https://api.thecatapi.com/v1/breeds", true), (nil, "https://a.invalid/cats", false),
    ("https://a.invalid/other", "https://a.invalid/cats", true), ("https://a.invalid/", "http://a.invalid/", false),
    ("https://a.invalid/", "https://api.thecatapi.com/v1/breeds", false),
    ("no url", "https://api.thecatapi.com/v1/breeds", false),
  ])
  mutating func theKeyGoesOnlyToItsOwnServer(home: String?, feed: String, isSent: Bool) async {
    shell.variables["BREEDS_API_KEY"] = "test-key"
    shell.variables["BREEDS_URL"] = home
    shell.stubs.on(.any).reply(.status(403))
    #expect(await shell("sync --url \(feed)").errors.contains("BREEDS_URL"))
    #expect(shell.stubs.requests.map { $0.header("x-api-key") } == [isSent ? "test-key" : nil])
  }

  @Test func showGivesTheFirstNamesakeAndSaysHowToSeeTheOther() async {
    shell.stubs.on(.any).reply(.json(feed(#"{"id": "a", "name": "Van"}"#, #"{"id": "b", "name": "Van"}"#)))
    await shell("sync --url https://a.invalid/cats")
    let first = await shell("show van --json")
    #expect(first.json == ["id": "a", "name": "Van"])
    #expect(first.errors.contains("breeds show 'van (ID b)'"))
    #expect(await shell("show van (ID b) --json").json == ["id": "b", "name": "Van"])
  }

  @Test func commasSeparateThousandsOnlyIfAllOfThemCan() async {
    await load("price", "1,250", "900", "1,100,000", "2,100.50")
    #expect(await names("list --sort price") == "C D A B")
    #expect(await names("list --where price<1,300") == "A B")
    #expect(await names("list --where price=1,250") == "A")
    await load("price", "1,250", "900", "2,5")
    #expect(await names("list --sort price") == "B C A")
    #expect(await shell("list --sort price").errors.contains("1 breed sorted last, because its price is unknown or"))
  }

  @Test(arguments: [
    (["900", "1.250", "2.000"], "A", "were taken to separate thousands"),
    (["4", "1.250", "2.000"], "A B C", "were taken to be decimal points"), (["9", "1.250,50", "2.000"], "A", ""),
    (["9", "1.250.000", "2.000"], "A", ""), (["900", "1.250", "2.5"], "A B C", ""),
    (["900", "1.250", "0.750"], "A B C", ""),
  ])
  func anAnswerSaysHowItReadDotsThatMayBeThousands(prices: [String], cheap: String, note: String) async {
    await load("price", prices[0], prices[1], prices[2])
    #expect(await names("list --where price<1000") == cheap)
    let errors = await shell("list --sort price").errors
    #expect(note.isEmpty ? errors.isEmpty : errors.contains(note) && errors.contains("1.250"))
  }

  @Test func aTypedNumberIsReadAsTheFeedsAre() async {
    await load("price", "900", "1.250", "2.000")
    #expect(await [names("list --where price<1.300"), names("list --where price=1250")] == ["A B", "B"])
  }

  @Test(arguments: ["4.535923700000001", "4,535923700000001", "4.535923700000001 kg", "-3.5", "1e-05", "4.5E0"])
  func aNumberInTextIsReadHoweverAProgramWroteIt(light: String) async {
    await load("max_weight", "104.32624510000001", light)
    #expect(await [names("list --where max_weight<=10"), names("list --where max_weight>100")] == ["B", "A"])
  }

  @Test(arguments: [
    (#""weight": {"min_kg": 6}"#, #""weight": {"min_kg": 54}"#, "--where Weight.minKg>=40", "B"),
    (#""weight": 54"#, #""weight": 6"#, "--where weight<10", "B"),
    (#""weight": 54"#, #""weight": 6"#, "--sort weight", "B A"),
    (#""popularity": 1.5"#, #""popularity": 4.5"#, "--where popularity>4", "B"),
    (#""country": "Peru""#, #""country": "Iran""#, "--where country=iran", "B"),
  ])
  func aKeyIsFoundAsTheFeedSpellsIt(first: String, second: String, options: String, found: String) async {
    shell.stubs.on(.any).reply(.json(feed(#"{"name": "A", \#(first)}"#, #"{"name": "B", \#(second)}"#)))
    await shell("sync --url https://a.invalid/cats")
    #expect(await names("list \(options)") == found)
  }

  @Test(arguments: [
    ("low shedding", "--where 'shedding_level<=2'"), ("shedding-free cats", "--where 'shedding_level<=2'"),
    ("very high energy", "--where 'energy_level>=4'"), ("not hypoallergenic zzz", nil),
    ("non-hypoallergenic", "--where 'hypoallergenic=no'"), ("barely any shedding", "--sort shedding_level"),
    ("not low shedding", "--sort shedding_level"),
    ("low shedding and grooming", "--where 'shedding_level<=2' --sort grooming"),
    ("low energy child friendly", "--where 'child_friendly>=4' --where 'energy_level<=2'"),
  ])
  func aHintIsNeverTheOppositeOfTheSearch(text: String, options: String?) async {
    await shell("sync --variant standard")
    let errors = await shell("search \(text)").errors
    #expect(
      options.map { errors.contains("try: breeds list \($0) The bundled") } ?? !errors.contains("try:"), "\(errors)")
  }

  @Test(arguments: [
    ("offset", "offset=2"), ("$skip", "%24skip=2"), ("offset:from", "from=2"), ("number:offset", "offset=1"),
  ])
  func theNameOfAnOffsetPagesByItems(option: String, query: String) async {
    shell.stubs.on(.any).reply(.json(feed("A", "B")), .json("[]"))
    #expect(await shell("sync --url https://a.invalid/cats --page-by \(option)").status == 0)
    #expect(shell.stubs.requests.map(\.url.query) == [nil, query])
  }

  @Test func anAnswerFromAFeedWithUnreadPagesSaysSo() async throws {
    let file = try shell.folder.write("page.json", #"{"data": [{"name": "Manx"}], "total": 9}"#)
    await shell("sync --file \(file.path)")
    #expect(await shell("list").errors.contains("may lack breeds"))
  }

  @Test(arguments: ["code", "shelter"]) func aLongRandomValueIsNeitherPrintedNorStored(name: String) async throws {
    let key = "Zk3xQ9vLm2Rt7WbY4nHs8JdC1pAe6UgF0oTi5KwN"
    shell.stubs.on(.any).reply(.json(feed("Manx")), .text("Cannot GET /cats?\(name)=\(key)", status: 400))
    for status: Int32 in [0, 1] {
      let run = await shell("sync --verbose --url https://a.invalid/cats?\(name)=\(key)")
      #expect(run.status == status && !(run.output + run.errors).contains(key))
    }
    #expect(shell.stubs.requests.map { $0.query[name] } == [key, key])
    #expect(try Data(contentsOf: shell.folder["breeds.sqlite"]).range(of: Data(key.utf8)) == nil)
  }

  @Test func aRangeThatOnlyOverlapsIsCountedBesideTheMatches() async {
    await load("life_span", "15 - 18", "12 - 16", "9 - 10")
    let run = await shell("list --where life_span>=15")
    #expect(run.output == "A\n" && run.errors.contains("1 breed would meet these in part"))
  }

  @Test func anOriginOfTwoCountriesIsEither() async {
    await load("origin", "Thailand", "Burma and Thailand", "Trinidad and Tobago", "Iceland")
    #expect(await names("list --where origin=thailand") == "A B")
    #expect(await names("list --where origin!=burma") == "A C D")
  }

  @Test func aBareListOfNamesGetsAHintThatWorks() async throws {
    let file = try shell.folder.write("names.json", #"["Manx", "Korat"]"#)
    #expect(await shell("sync --file \(file.path)").errors.contains("--records . "))
    await shell("sync --file \(file.path) --records .")
    #expect(await names("list") == "Korat Manx")
  }
}
