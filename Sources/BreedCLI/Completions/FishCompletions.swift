import Foundation

/// The fish script, made from the declarations.
enum FishCompletions {
  static var script: String {
    let preamble = """
      function __breeds_list
        set -l words (commandline -opc)
        set -l cache (string match -- '--cache-dir=*' $words)
        set -l index (contains -i -- --cache-dir $words); and set cache --cache-dir $words[(math $index + 1)]
        command breeds list $argv --color never $cache 2>/dev/null
      end

      complete -c breeds -f
      """
    return ([preamble] + Option.global.map { "complete -c breeds \(arguments(for: $0))" } + Command.all.flatMap(lines))
      .joined(separator: "\n")
  }

  private static func quote(_ text: String) -> String { "'" + text.replacingOccurrences(of: "'", with: #"\'"#) + "'" }

  private static func arguments(for option: Option) -> String {
    let value =
      switch option.value {
      case .none: ""
      case .text: " -x"
      case .file: " -r -F"
      case .directory: " -x -a '(__fish_complete_directories)'"
      case .key(_, let kind, let words):
        " -x -a '\(words.joined(separator: " ")) (__breeds_list --keys | string match \"*\(kind)\")'"
      case .choice(let choices): " -x -a '\(choices.joined(separator: " "))'"
      }
    return "-l \(option.name)\(option.letter.map { " -s \($0)" } ?? "")\(value) -d \(quote(option.help))"
  }

  private static func lines(for command: Command) -> [String] {
    let operands: [String] =
      switch command.operands {
      case .none, .text: []
      case .breedName, .breedNames: ["-a '(__breeds_list | cut -f1)'"]
      case .choice(let choices): ["-a '\(choices.joined(separator: " "))'"]
      }
    let names = Command.all.map(\.name).joined(separator: " ")
    return [
      "complete -c breeds -n 'not __fish_seen_subcommand_from \(names)' -a \(command.name) -d \(quote(command.summary))"
    ]
      + (command.specificOptions.map(arguments) + operands).map {
        "complete -c breeds -n '__fish_seen_subcommand_from \(command.name)' \($0)"
      }
  }
}
