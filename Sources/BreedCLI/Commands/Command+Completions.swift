extension Command {
  static let completions: Command = Command(
    name: "completions", summary: "Print a shell's completion script", operands: .choice(["bash", "zsh", "fish"]),
    examples: [
      #"eval "$(breeds completions bash)""#, "source <(breeds completions zsh)", "breeds completions fish | source",
    ]
  ) { context in
    let script =
      switch context.invocation.operands.first {
      case "zsh": ZshCompletions.script
      case "fish": FishCompletions.script
      default: BashCompletions.script
      }
    try context.console.print([script])
  }
}
