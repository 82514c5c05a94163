/// The declaration of a command, which the parser, the help and the completions share.
struct Command: Sendable {
  enum Operands: Equatable {
    case none
    case breedName
    case breedNames
    case text
    case choice([String])
  }

  static let all: [Command] = [.sync, .list, .show, .search, .compare, .photo, .status, .clear, .completions]

  let name: String
  let summary: String
  var operands: Operands = .none
  var takesSource: Bool = false
  var options: [Option] = []
  var required: [Option] = []
  let examples: [String]
  let run: @Sendable (Context) async throws -> Void

  /// Its own options and the source options, without the global ones.
  var specificOptions: [Option] { required + options + (takesSource ? Option.sources : []) }

  var placeholder: String? {
    switch operands {
    case .none: nil
    case .breedName: "NAME…"
    case .breedNames: "NAME NAME…"
    case .text: "TEXT…"
    case .choice(let choices): choices.joined(separator: "|")
    }
  }

  var usage: String {
    let needed = required.map { "\($0.flag) \($0.placeholder ?? "")" }
    return (["breeds", name, placeholder, takesSource ? "[SOURCE]" : nil] + needed + ["[OPTIONS]"]).compactMap { $0 }
      .joined(separator: " ")
  }
}
