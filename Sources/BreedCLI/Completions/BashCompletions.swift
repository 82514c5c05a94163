/// The bash script, made from the declarations. It also runs on the bash 3.2 of macOS.
enum BashCompletions {
  static var script: String {
    let options = Option.global + Command.all.flatMap(\.specificOptions)
    let valued = options.indices.filter { options.firstIndex(of: options[$0]) == $0 }.map { options[$0] }
    return #"""
      _breeds_words() { COMPREPLY=($(compgen -W "$1" -- "$current")); }

      _breeds_paths() {
        local IFS=$'\n'
        compopt -o filenames 2>/dev/null
        COMPREPLY=($(compgen "$1" -- "$current"))
      }

      # Offers the names, or with --keys the keys of one kind. They come from a feed, so they are quoted and never given
      # to compgen, which would expand them.
      _breeds_cached() {
        local name kind typed=${current//[\\\"\']/} restore=$(shopt -p nocasematch)
        shopt -s nocasematch
        while IFS=$'\t' read -r name kind; do
          [[ $name == "$typed"* && $kind == "$2"* ]] || continue
          case $current in
            \'*) name=${name//\'/\'\\\'\'} ;;
            \"*) [[ $name == *[\"\$\`\\!]* ]] && continue ;;
            *) printf -v name %q "$name" ;;
          esac
          COMPREPLY+=("$name")
        done < <("${COMP_WORDS[0]}" list $1 --color never ${cache:+"--cache-dir=$cache"} 2>/dev/null)
        $restore
      }

      _breeds() {
        local current=${COMP_WORDS[COMP_CWORD]} previous= command= cache= word
        [[ $current == = ]] && current=
        for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
          [[ $word == = ]] && continue
          [[ $previous == --cache-dir ]] && cache=$word
          case $word in \#(Command.all.map(\.name).joined(separator: "|"))) command=${command:-$word} ;; esac
          previous=$word
        done
        COMPREPLY=()
        case $previous in
      \#(valued.compactMap(valueCase).joined(separator: "\n"))
        esac
        local flags='\#(flags(Option.global))'
        case $command in
      \#(Command.all.map(commandCase).joined(separator: "\n"))
          *) _breeds_words '\#(Command.all.map(\.name).joined(separator: " "))' ;;
        esac
        if [[ $current == -* ]]; then _breeds_words "$flags"; fi
      }

      complete -F _breeds breeds
      """#
  }

  private static func flags(_ options: [Option]) -> String { options.map(\.flag).joined(separator: " ") }

  private static func valueCase(_ option: Option) -> String? {
    let action: String? =
      switch option.value {
      case .none: nil
      case .text: ""
      case .file: "_breeds_paths -f; "
      case .directory: "_breeds_paths -d; "
      case .choice(let choices): "_breeds_words '\(choices.joined(separator: " "))'; "
      case .key(_, let kind, let words):
        "_breeds_words '\(words.joined(separator: " "))'; _breeds_cached --keys '\(kind)'; "
      }
    return action.map { "    \(option.flag)\(option.letter.map { "|-\($0)" } ?? "")) \($0)return ;;" }
  }

  private static func commandCase(_ command: Command) -> String {
    let action =
      switch command.operands {
      case .none, .text: ""
      case .breedName, .breedNames: "; _breeds_cached"
      case .choice(let choices): "; _breeds_words '\(choices.joined(separator: " "))'"
      }
    return "    \(command.name)) flags+=' \(flags(command.specificOptions))'\(action) ;;"
  }
}
