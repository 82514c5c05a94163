import TestSupport
import Testing

/// Each shell completes the same lines, with the `breeds` that was built.
@Suite(.linuxOnly, .timeLimit(.minutes(5))) struct CompletionTests {
  private static let lines: [(typed: String, offered: Set<String>)] = [
    ("s", ["sync", "show", "search", "status"]), ("sync --if", ["--if-older-than"]), ("list --color n", ["never"]),
    ("list --sort p", ["popularity", "purr"]), ("list --where p", ["purr", "paws"]),
    ("list --where lap --where pa", ["paws"]), ("--json show Ma", ["Maine Coon", "Manx $(touch hacked)"]),
    ("compare Van Mai", ["Maine Coon"]),
  ]

  /// Each prints a line for each of its arguments, with what the shell offers between bars.
  private static let drivers = [
    "bash": #"""
    eval "$(breeds completions bash)"
    for line; do
      COMP_WORDS=(breeds $line); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _breeds
      for word in "${COMPREPLY[@]}"; do eval "printf '%s|' $word"; done; echo
    done
    """#,
    "fish": #"""
    breeds completions fish | source
    for line in $argv
      printf '%s|' (complete -C "breeds $line" | cut -f1 | string match -- (string split ' ' -- $line)[-1]'*'); echo
    end
    """#,
    // zsh completes only in a terminal, so another zsh runs in one, and notes what its functions add.
    "zsh": #"""
    cat >setup <<'END'
    autoload compinit; compinit -u -D; source <(breeds completions zsh)
    compadd() {
      if (( ! ${@[(I)-[OAD]]} )); then local -a added; builtin compadd -O added "$@"; print -rn -- "${(j:|:)added}|" >>offered; fi
      builtin compadd "$@"
    }
    try() { zle complete-word; print >>offered; BUFFER=; print "completed-$((++count))." }
    zle -N try; bindkey '^I' try; unsetopt auto_list; print rea''dy.
    END
    zmodload zsh/zpty; zpty inner zsh -f -i
    zpty -w inner 'source ./setup'; zpty -r inner out '*ready.*'
    for line; do zpty -wn inner "breeds $line"$'\t'; zpty -r inner out "*completed-$((++count)).*"; done
    zpty -d inner; cat offered
    """#,
  ]

  @Test(arguments: drivers.keys.sorted())
  func aShellOffersCommandsValuesKeysAndNamesWithoutRunningThem(shell: String) async throws {
    let folder = try Folder()
    try folder.write(
      "feed.json", feed(#"{"name": "Maine Coon", "purr": 3, "paws": "big", "lap": 1}"#, "Manx $(touch hacked)", "Van"))
    try folder.write("driver", try #require(Self.drivers[shell]))
    let script =
      #"cd "$1"; PATH="${2%/*}:$PATH"; breeds sync --file feed.json >&2; shell=$3; shift 3; $shell driver "$@""#
    let result = try await Subprocess(script, [folder.url.path, Subprocess.breeds, shell] + Self.lines.map(\.typed))
      .result()
    let offered = result.output.text.split(separator: "\n").map { Set($0.split(separator: "|").map(String.init)) }
    #expect(offered == Self.lines.map(\.offered), "\(result.errors)")
    #expect(!folder.names.contains("hacked"))
  }
}
