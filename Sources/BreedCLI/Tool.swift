import BreedStore
import WebGroundwork

/// The whole program, with everything outside it injected, so that tests run it in process.
struct Tool: Sendable {
  /// The session, clock and live URLs. The cache's place comes from the arguments and the variables.
  var world: World
  var variables: [String: String]
  var output: Channel
  var errors: Channel

  /// Returns the exit status.
  func run(_ arguments: [String]) async -> Int32 {
    let console = Console(tool: self, color: Invocation.color(in: arguments))
    do {
      let invocation = try Invocation(arguments)
      if invocation.has(.version) {
        try console.print(["breeds \(releaseVersion)"])
      } else if invocation.has(.help) {
        try console.print(Help(width: console.width ?? 80, style: console.style).lines(for: invocation.command))
      } else if let command = invocation.command {
        try await command.run(Context(tool: self, invocation: invocation, console: console))
      } else {
        errors.writeIfPossible(
          Help(width: errors.width ?? 80, style: .plain).lines(for: nil).joined(separator: "\n") + "\n")
        return Exit.usage("").status
      }
      return 0
    } catch is Channel.Closed {
      return 0
    } catch {
      let exit = error as? Exit ?? .failure((error as? BreedError)?.message ?? error.localizedDescription)
      console.report(exit)
      return exit.status
    }
  }

  /// A variable's value, unless it is empty.
  func variable(_ name: String) -> String? {
    variables[name].flatMap { $0.isEmpty ? nil : $0 }
  }
}
