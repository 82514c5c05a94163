import Foundation

/// The zsh script, made from the declarations. It works both from `fpath` and when sourced.
enum ZshCompletions {
  static var script: String {
    #"""
    #compdef breeds

    _breeds_names() {
      local -a names
      names=(${(f)"$(command breeds list --color never ${cache:+--cache-dir=$cache} 2>/dev/null | cut -f1)"})
      compadd -M 'm:{a-zA-Z}={A-Za-z}' -a names
    }

    # Offers the cached feed's keys of one kind, or of any, and the words that follow.
    _breeds_keys() {
      local -a keys
      keys=(${(f)"$(command breeds list --keys --color never ${cache:+--cache-dir=$cache} 2>/dev/null | grep "$1\$" | cut -f1)"})
      compadd -- $keys $@[2,-1]
    }

    _breeds() {
      local context state state_descr line cache
      local -A opt_args
      local -a general commands
      general=(
        \#(Option.global.map(specification).joined(separator: "\n    "))
      )
      commands=(
        \#(Command.all.map { quote("\($0.name):\($0.summary)") }.joined(separator: "\n    "))
      )
      cache=${${words[(r)--cache-dir=*]}#*=}
      (( $words[(I)--cache-dir] )) && cache=$words[$words[(I)--cache-dir]+1]
      _arguments -A '-*' $general '1: :->command' '*:: :->arguments' && return
      case $state:$words[1] in
        command:*) _describe command commands ;;
    \#(Command.all.map(commandCase).joined(separator: "\n"))
      esac
    }

    if [[ $funcstack[1] == _breeds ]]; then _breeds "$@"; else compdef _breeds breeds; fi
    """#
  }

  private static func quote(_ text: String) -> String { "'" + text.replacingOccurrences(of: "'", with: #"'\''"#) + "'" }

  private static func specification(_ option: Option) -> String {
    let value =
      switch option.value {
      case .none: ""
      case .text(let name): ":\(name): "
      case .file(let name): ":\(name):_files"
      case .directory(let name): ":\(name):_files -/"
      case .key(let name, let kind, let words): ":\(name):{_breeds_keys \"\(kind)\" \(words.joined(separator: " "))}"
      case .choice(let choices): ":\(option.name):(\(choices.joined(separator: " ")))"
      }
    return quote(
      "\([.field, .condition].contains(option) ? "*" : "")\(option.flag)\(value.isEmpty ? "" : "=")[\(option.help)]\(value)"
    )
  }

  private static func commandCase(_ command: Command) -> String {
    let operands: [String] =
      switch command.operands {
      case .none: []
      case .text: ["'*:text: '"]
      case .breedName, .breedNames: ["'*:breed:_breeds_names'"]
      case .choice(let choices): ["'1:\(command.name):(\(choices.joined(separator: " ")))'"]
      }
    let words = ["_arguments $general"] + command.specificOptions.map(specification) + operands
    return "    arguments:\(command.name)) \(words.joined(separator: " \\\n      ")) ;;"
  }
}
