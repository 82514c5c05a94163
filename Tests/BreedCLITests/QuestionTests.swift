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
    ("--sort height.cm", "VMK"),
  ])
  func anyKeyCanBeAskedAbout(options: String, found: String) async {
    #expect(await initials("list \(options)") == found)
  }

  @Test(arguments: [
    ("--where chld_friendly>=4", "Did you mean child_friendly?"), ("--where child_friendly", "with the quotes"),
    ("--where child_friendly=yes", "is a number"), ("--where origin>=3", "is text"), ("--where lap=3", "yes or no"),
    ("--where weight<5", "KEY<=N"), ("--where weight<=nan", "takes a number"), ("--where lap=", "KEY=VALUE"),
    ("--sort origin", "needs numbers"), ("--sort grooming", "--keys"), ("--csv --json", "together"),
  ])
  func aQuestionThatCannotBeAnsweredIsWrongUsage(options: String, cause: String) async {
    let run = await shell("list \(options)")
    #expect(run.status == 2)
    #expect(run.errors.contains(cause), "\(run.errors)")
  }

  @Test func aSearchTakesTheSameAndSuggestsConditions() async {
    #expect(await initials("search hair") == "")
    #expect(await initials("search hair --names --where lap=no") == "V")
    #expect(
      await shell("search child-friendly lap cats").errors.hasSuffix("list --where 'child_friendly>=4' --where lap\n"))
  }

  @Test func aSpreadsheetGetsEveryColumnAndNothingToRun() async {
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
      "questions", "list --keys", "compare manx nope", "sync", "list --where hypoallergenic --sort energy_level",
      "list --sort weight --limit 2", "compare abyssinian siamese", "compare manx")
  }
}
