import BreedStore

@main
enum Main {
  static func main() async {
    // A closed pipe or a file size limit becomes an error from `write`. Ctrl-C keeps its default, which ends the process
    // at once; the cache's journal makes that safe.
    signal(SIGPIPE, SIG_IGN)
    signal(SIGXFSZ, SIG_IGN)
    let variables = ProcessInfo.processInfo.environment
    let tool = Tool(
      world: .live(cache: .inMemory), variables: variables, output: Channel(descriptor: STDOUT_FILENO),
      errors: Channel(descriptor: STDERR_FILENO))
    // Nothing is buffered, and `exit` would run libcurl's and OpenSSL's clean-up while an abandoned transfer still uses
    // them.
    _exit(await tool.run(Array(CommandLine.arguments.dropFirst())))
  }
}
