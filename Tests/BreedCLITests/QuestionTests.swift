import TestSupport
import Testing

@Suite struct QuestionTests {
  var shell: Shell

  init() async throws {
    shell = try Shell()
    shell.stubs.on(.any).reply(
      .json(
        """
        [{"name": "Manx", "lap": 1, "child_friendly": 1, "origin": "Isle of Man", "weight": {"metric": "4 - 6"},
          "height": {"cm": "20 - 25"}, "code": "NO", "life_span": "12 - 14", "colours": ["Red", "Blue"]},
         {"name": "Van Shorthair", "lap": false, "child_friendly": 5, "weight": {"imperial": "7 - 10"},
          "height": {"cm": 30}, "code": "TR", "life_span": "15"}, {"name": "Korat"}]
        """))
    await shell("sync --live")
  }

  private func initials(_ line: String) async -> String {
    await shell(line).output.split(separator: "\n").map { $0.prefix(1) }.joined()
  }

  @Test(arguments: [
    ("--where lap", "M"), ("--where LAP=no", "V"), ("--where childFriendly>=4", "V"), ("--where=child_friendly=1", "M"),
    ("--where weight<=5", "V"), ("--where weight.metric>=4", "M"), ("--where height.cm<=25", "M"),
    ("--where code=no", "M"),
    ("--where colours=blue", "M"), ("--where life_span=12-14", "M"), ("--where lap --where weight<=5", ""),
    ("--sort life_span", "VMK"), ("--sort weight", "VMK"), ("--sort child_friendly", "VMK"),
    ("--sort height.cm", "VMK"), ("--sort -life_span", "MVK"), ("--sort -name", "VMK"), ("--sort -feed", "KVM"),
    ("--sort -lap,name", "MKV"), ("--where code=tr,no", "MV"), ("--where code!=tr", "M"),
    ("--where code!=tr,no", ""), ("--where lap!=yes", "V"), ("--where life_span<15", "M"),
    ("--where life_span>12", "V"),
    ("--where weight<=10lb", "V"), ("--where child_friendly=1,5", "MV"), ("--where colours=red,green", "M"),
  ])
  func anyKeyCanBeAskedAbout(options: String, found: String) async {
    #expect(await initials("list \(options)") == found)
  }

  @Test(arguments: [("lifespan=12", "M"), ("LifeSpan=12", "V"), ("coatType=long", "V"), ("COAT_TYPE=long", "M")])
  func aKeyIsTheExactOneOrElseAFieldOrElseTheSmallestSpelling(condition: String, found: String) async {
    shell.stubs.on(.any).reply(
      .json(
        """
        [{"name": "Manx", "life_span": "12", "LifeSpan": "9", "CoatType": "long", "coatType": "short"},
         {"name": "Van Shorthair", "life_span": "9", "LifeSpan": "12", "CoatType": "short", "coatType": "long"},
         {"name": "Korat"}]
        """))
    await shell("sync --live")
    #expect(await initials("list --where \(condition)") == found)
  }

  @Test(arguments: [
    ("--where chld_friendly>=4", "Did you mean child_friendly?"), ("--where child_friendly", "with the quotes"),
    ("--where child_friendly=yes", "is a number"), ("--where origin>=3", "is text"), ("--where lap=maybe", "yes or no"),
    ("--where weight=>5", "KEY<=N"), ("--where weight<5cm", "unit"), ("--where weight<=nan", "takes a number"),
    ("--where lap=", "KEY=VALUE"),
    ("--sort origin", "needs numbers"), ("--sort grooming", "--keys"), ("--csv --json", "together"),
  ])
  func aQuestionThatCannotBeAnsweredIsWrongUsage(options: String, cause: String) async {
    let run = await shell("list \(options)")
    #expect(run.status == 2)
    #expect(run.errors.contains(cause), "\(run.errors)")
  }

  @Test(arguments: [
    ("--where origin=Isle_of_Mann", "No breed has origin \"Isle_of_Mann\". Did you mean Isle of Man?"),
    ("--where colours=red,bleu --json", "No breed has colours \"bleu\". Did you mean Blue?"),
    ("--where code!=tr", "1 breed left out, because its code is unknown."),
    ("--where life_span=13", "whole range must meet a condition. 1 breed would"),
    ("--where weight>=5", "whole range must meet a condition. 1 breed would"),
  ])
  func anAnswerSaysWhatItCouldNotJudge(options: String, note: String) async {
    let run = await shell("list \(options)")
    #expect(run.status == 0)
    #expect(run.errors.contains(note), "\(run.errors)")
  }

  private func sync(_ records: String...) async {
    shell.stubs.on(.any).reply(.json(feed(records)))
    await shell("sync --live --force")
  }

  @Test func numbersAreComparedOnlyInOneUnit() async {
    await sync(
      #"{"name": "Borzoi", "weight": "males - 75 to 105 pounds, females - 60 to 85 pounds", "height": "26 to 32 inches", "tail": "30 cm", "load": "10 lb"}"#,
      #"{"name": "Pug", "weight": "heavy for its size", "height": "10-13 in.", "tail": "3 inches", "load": "5 kg"}"#)
    #expect(
      await [initials("list --where weight>=27"), initials("list --where height<=14"), initials("list --where load<5")]
        == ["B", "P", "B"])
    #expect(
      await shell("list --where weight>=27").errors.contains(
        "1 breed left out, because its weight is unknown or unreadable, such as \"heavy"))
    #expect(await shell("list --where load<5").errors.contains("compared in kilograms"))
    for options in ["--where tail>4", "--sort tail"] {
      let run = await shell("list \(options)")
      #expect(run.status == 2 && run.errors.contains("different units: cm, inches"))
    }
  }

  @Test func aKeyHasOneKindEverywhere() async {
    await sync(#"{"name": "Manx", "tailless": 1, "litters": 1}"#, #"{"name": "Van", "tailless": 0, "litters": 3}"#)
    #expect(await shell("list --keys").output == "name\ttext\nlitters\tnumber\ntailless\tflag\n")
    #expect(
      await [
        initials("list --where tailless"), initials("list --where tailless>=1"), initials("search tailless"),
        initials("search litters"),
      ] == ["M", "M", "M", ""])
    #expect(await shell("show manx").output.hasPrefix("Manx\nTraits  tailless\n\nLitters  1\n"))
  }

  @Test func compareJoinsTheWordsOfANameAndDropsNoKey() async {
    await sync(
      #"{"name": "Maine Coon", "size": 1, "Size": 2, "lap": 1, "LAP": "often"}"#, #"{"name": "Ragdoll", "Size": 3}"#,
      "Rex", "Devon", "Devon Rex")
    #expect(
      await shell("compare ragdoll maine coon devon rex").output.hasPrefix("Name\tRagdoll\tMaine Coon\tDevon\tRex\n"))
    #expect(await shell("compare maine coon").status == 2)
    let rows = await shell("compare maine coon ragdoll").output.split(separator: "\n").dropFirst()
    #expect(rows == ["\"lap\"\tyes\t", "\"LAP\"\toften\t", "\"Size\"\t2\t3", "\"size\"\t1\t"])
  }

  @Test func aSearchAcceptsConditionsAndSuggestsThem() async {
    #expect(await initials("search hair") == "")
    #expect(await initials("search hair --names --where lap=no") == "V")
    #expect(
      await shell("search child-friendly lap cats").errors.hasSuffix("list --where 'child_friendly>=4' --where lap\n"))
  }

  @Test func csvHasEveryColumnAndNoFormulas() async {
    shell.stubs.on(.any).reply(
      .json(
        #"[{"name": "=A", "@k": "a;=1", "n": -2, "o": {"p": "\"\u001b\"\nz"}, "o.p": ["-1"]}, {"name": "é", "t": true}]"#
      ))
    await shell("sync --live --force")
    let lines = ["\u{FEFF}name,'@k,feed_o.p,n,o.p,t", "'=A,\"a;=1\",'-1,-2,\"\"\"\u{FFFD}\"\"\nz\",", "é,,,,,true", ""]
    #expect(await shell("list --csv").output == lines.joined(separator: "\r\n"))
  }

  @Test mutating func questionsAreAnsweredOnATerminal() async throws {
    #expect(await shell("compare manx van").output.contains("Child friendly\t1\t5\nLap\tyes\tno\n"))
    shell.width = 60
    shell.variables["NO_COLOR"] = "1"
    try await shell.expectSnapshot(
      "questions", "list --keys", "compare manx nope", "sync --variant standard",
      "list --where hypoallergenic --sort energy_level",
      "list --sort weight --limit 2",
      "list --where origin=thailand,burma --where weight<7 --sort -shedding_level,life_span",
      "show persian", "compare abyssinian siamese", "compare manx")
  }
}
