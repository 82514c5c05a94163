import BreedStore
import WebGroundwork

/// The arguments, parsed and checked against the declarations. Options may appear anywhere before `--`.
struct Invocation: Sendable {
  private(set) var command: Command?
  private(set) var operands: [String] = []
  private var values: [Option: [String]] = [:]

  init(_ arguments: [String]) throws(Exit) {
    var rest = arguments[...]
    var unknownFlag: String?
    while let argument = rest.popFirst() {
      if argument == "--" {
        operands += rest
        break
      } else if argument.hasPrefix("-"), argument != "-" {
        if try !readOption(argument, rest: &rest) { unknownFlag = unknownFlag ?? String(argument.prefix { $0 != "=" }) }
      } else {
        operands.append(argument)
      }
    }
    if operands.first == "help" {
      values[.help] = []
      operands.removeFirst()
    }
    command = Command.all.first { $0.name == operands.first }
    if let unknownFlag {
      let known = command.map { $0.specificOptions + Option.global } ?? Self.knownOptions
      throw usageError("Unknown option \(unknownFlag.excerpt()).", typed: unknownFlag, candidates: known.map(\.flag))
    }
    guard let name = operands.first else { return }
    guard let command else {
      throw usageError("Unknown command \(Self.quote(name)).", typed: name, candidates: Command.all.map(\.name))
    }
    operands.removeFirst()
    if !has(.help), !has(.version) { try check(against: command) }
  }

  /// The value of `--color`, which is needed even to report that the arguments cannot be parsed.
  static func color(in arguments: [String]) -> String? {
    let words = arguments.prefix { $0 != "--" }.flatMap {
      $0.hasPrefix("--color=") ? $0.components(separatedBy: "=") : [$0]
    }
    return zip(words, words.dropFirst()).filter { $0.0 == Option.color.flag }.last?.1
  }

  /// The last value that the option was given.
  subscript(option: Option) -> String? { values[option]?.last }

  func all(_ option: Option) -> [String] { values[option] ?? [] }

  func has(_ option: Option) -> Bool { values[option] != nil }

  private static var knownOptions: [Option] { Option.global + Command.all.flatMap(\.specificOptions) }

  /// Returns false if there is no such option.
  private mutating func readOption(_ argument: String, rest: inout ArraySlice<String>) throws(Exit) -> Bool {
    let parts = argument.split(separator: "=", maxSplits: 1, omittingEmptySubsequences: false).map(String.init)
    guard let option = Self.knownOptions.first(where: { $0.flag == parts[0] || $0.letter.map { "-\($0)" } == parts[0] })
    else { return false }
    guard let placeholder = option.placeholder else {
      guard parts.count == 1 else { throw .usage("\(option.flag) takes no value.") }
      values[option] = []
      return true
    }
    let value = parts.count > 1 ? parts[1] : rest.first?.hasPrefix("--") == true ? nil : rest.popFirst()
    guard let value, !value.isEmpty else { throw .usage("\(option.flag) needs a value: \(placeholder).") }
    if case .choice(let choices) = option.value { try require(value, among: choices, for: option.flag) }
    values[option, default: []].append(value)
    return true
  }

  private func check(against command: Command) throws(Exit) {
    let usage = "Usage: \(command.usage)"
    if let stray = Self.knownOptions.first(where: { has($0) && !(command.specificOptions + Option.global).contains($0) }
    ) {
      let candidates = command.specificOptions.map(\.flag)
      throw usageError(
        "`breeds \(command.name)` has no option \(stray.flag).", typed: stray.flag, candidates: candidates)
    }
    var allowed = command.operands == .none ? 0 : Int.max
    if let placeholder = command.placeholder, operands.allSatisfy(\.trimmed.isEmpty) {
      throw .usage(
        "`breeds \(command.name)` needs \(placeholder.replacingOccurrences(of: "…", with: "")).", hint: usage)
    }
    if case .choice(let choices) = command.operands {
      try require(operands[0], among: choices, for: "`breeds \(command.name)`")
      allowed = 1
    }
    if let extra = operands.dropFirst(allowed).first {
      let hint = command.takesSource ? "To name a feed, use --url or --file." : usage
      throw .usage("`breeds \(command.name)` did not expect \(Self.quote(extra)).", hint: hint)
    }
    if let missing = command.required.first(where: { !has($0) }) {
      throw .usage("`breeds \(command.name)` needs \(missing.flag).", hint: usage)
    }
  }

  func require(_ value: String, among choices: [String], for subject: String) throws(Exit) {
    guard !choices.contains(value) else { return }
    let message = "\(subject) takes one of \(choices.joined(separator: ", ")), not \(Self.quote(value))."
    throw usageError(message, typed: value, candidates: choices)
  }

  private func usageError(_ message: String, typed: String, candidates: [String]) -> Exit {
    let nearest = Spelling.nearest(to: typed, among: candidates, limit: typed.drop { $0 == "-" }.count > 4 ? 2 : 1)
    let help = ["breeds", command?.name, "--help"].compactMap { $0 }.joined(separator: " ")
    return .usage(message, hint: nearest.map { "Did you mean \($0)?" } ?? "See `\(help)`.")
  }

  /// Quotes an argument for an error message. A URL is omitted, since it may hold a password.
  private static func quote(_ argument: String) -> String {
    argument.contains("://") ? "a URL" : "\"\(argument.excerpt())\""
  }
}
